"""What a node and its cards are called: the setting `node`, and the UUIDs in replay commands."""

import os
import re
from pathlib import Path

import pytest
from harness import results, run, run_failing

pytestmark = pytest.mark.usefixtures("healthy_node")
CTEST = "ASSAY_SHAPES='-N 2' \"$CTEST\" -L '^add$'"


def replay_of(command, **variables):
    return re.search("replay: (.*)", run_failing(command, **variables))[1]


@pytest.mark.slow
def test_each_command_takes_the_nodes_name():
    burn_in = "assay-validate stress --node hot --duration 0.2 --workers 0 -N 48 --gtest_filter='*pow_d'"
    for command, variable, name in (
        ("assay-health --node Node-7.rack_2", "other", "Node-7.rack_2"),
        (CTEST, " from-a-file\r", "from-a-file"),
        (CTEST, "", os.uname().nodename),
        (burn_in, "", "hot"),
    ):
        assert "Ignored" not in run(command, ASSAY_RESULTS="results", ASSAY_NODE=variable)
        assert results("results/gpu0.xml").properties["host_name"] == name


def test_a_bad_name_is_refused_before_any_work():
    for name in ("a b", "a,b", "../a", "-a", "$(NODE)", "node[1-2]", "a" * 254):
        assert f"the node's name '{name}'" in run("assay-health --results results", 2, ASSAY_NODE=name)
        assert not Path("results/gpu0.xml").exists()
    assert "the node's name 'a/b'" in run_failing(CTEST, ASSAY_NODE="a/b")


def test_a_replay_finds_its_card_at_another_index():
    os.environ.update(FAKE_GPUS="3", FAKE_FAULTS="gpu1/*_d_*=wrong")
    for device in ("--dev 1", "--dev=gpu1"):
        replay = replay_of(f"assay --routine add -N 4 {device}")
        assert (
            replay
            == "assay --dev GPU-10000001 --ignore-env --routine add -N 4 --gtest_filter=Add.Matches/vendor_d_m4_n4"
        )
    assert "0 passed, 1 failed" in run(replay, 1, FAKE_VISIBLE="1,2")
    assert re.search(
        "no such device.*CUDA_VISIBLE_DEVICES='0,2'", run(replay, 2, CUDA_VISIBLE_DEVICES="0,2", FAKE_VISIBLE="0,2")
    )


def test_a_replay_of_the_default_card_or_of_a_crash_names_it_too():
    assert " --dev GPU-10000002 " in replay_of(
        "assay --routine add -N 4", FAKE_GPUS=3, FAKE_VISIBLE=2, FAKE_FAULTS="gpu2/*=wrong"
    )
    assert " --dev GPU-10000001 " in replay_of(CTEST, FAKE_GPUS=2, FAKE_FAULTS="gpu1/*_d_*=abort")


def test_a_replay_of_a_whole_nodes_case_finds_its_card_at_another_index():
    os.environ.update(FAKE_GPUS="2", FAKE_NVML="1:rows_failed=1")
    replay = replay_of("assay --tier stress --duration 0.1 --gtest_filter='*state_before'")
    assert re.search(" --dev GPU-10000000,GPU-10000001 .*=GPU-10000001/Stress.Holds/state_before$", replay)
    assert re.search(
        "gpu0/Stress.Holds/state_before.*0 passed, 1 failed", run(replay, 1, FAKE_VISIBLE="1,0"), re.DOTALL
    )
