"""The list of nodes to drain that `assay-report peers` writes."""

import os

import pytest
from harness import Case, read, run, write
from made_up import gemm, store_card


def store(node, index, slowdown=1, failure=None):
    cases = {"State.Holds/x": Case("failed", "why\nand more", failure)} if failure else gemm(slowdown)
    store_card(f"nodes/{node}", node, index, cases)


@pytest.fixture(autouse=True)
def three_healthy_nodes(machine):
    for node in "abc":
        store(node, 0)
        store(node, 1)
    write("list", "old\tFAILED: an earlier run's\n")


def peers(arguments, status):
    return run(f"assay-report peers {arguments}", status)


def test_a_pass_leaves_it_empty_and_else_each_node_has_one_line_with_its_worst_card():
    peers("nodes --drain list", 0)
    assert read("list") == ""
    store("b", 0, slowdown=2)
    store("b", 1, failure={"fault": "has a\tcorrupt\nInfoROM"})
    store("a", 0, failure={"undecided": 1})
    os.remove("nodes/c/gpu1.xml")
    peers("nodes --gpus 2 --nodes a,b,c,d --drain list", 1)
    b, c, a, d = read("list").splitlines()
    assert b == "b\tFAILED: gpu1 (GPU-b1) has a corrupt InfoROM; also suspect: gpu0 (GPU-b0)"
    assert c == "c\tFAILED: the node has results of 1 of 2 GPUs"
    assert a == "a\tUNKNOWN: gpu0 (GPU-a0) was not judged: why"
    assert d.startswith("d\tUNKNOWN: ") and "never answered" in d


def test_an_unreadable_node_and_a_regression_are_listed():
    run("cp -r nodes old")
    store("a", 1, slowdown=1.08)
    write("nodes/b/gpu0.xml", "<cut")
    peers("nodes --baseline old --drain list", 1)
    a, b = sorted(read("list").splitlines())
    assert a.startswith("a\tFAILED: gpu1 (GPU-a1) differs from the baseline in Gemm.")
    assert b.startswith("b\t") and "nodes/b/gpu0.xml" in b


def test_a_failure_of_no_node_leaves_no_list():
    for inputs in ("absent", "nodes absent", "nodes --baseline absent"):
        write("list", "")
        assert "list was not written" in peers(f"--drain list {inputs}", 1)
        assert not os.path.exists("list")
    store("b", 0, slowdown=2)
    assert "list may lack nodes" in peers("nodes absent --drain list", 1)
    (b,) = read("list").splitlines()
    assert b.startswith("b\tFAILED: gpu0 (GPU-b0) is slow")


def test_a_refused_command_removes_the_list_and_nothing_else():
    peers("--drain list --help && test -s list", 0)
    for arguments in ("nodes --gpus eight --drain list", "--drain list", "nodes --fast --drain list"):
        write("list", "")
        peers(arguments, 2)
        assert not os.path.exists("list")
    run("mkdir folder && ln -s nodes/a/gpu1.xml link")
    for file in ("nodes/a/gpu0.xml", "folder", "link", "''"):
        assert "--drain: " in peers(f"nodes --drain {file}", 2)
    run("test -d folder -a -L link && assay-report peers nodes --gpus 2")
    assert "absent/list: cannot be written" in peers("nodes --drain absent/list", 1)
