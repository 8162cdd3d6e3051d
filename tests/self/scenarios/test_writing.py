"""How the commands write files, and keep earlier runs: nothing of the user's or of another run is lost."""

import json
import os
from pathlib import Path

import pytest
from harness import looks_green, read, run, run_failing, write
from made_up import report, store_node

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="it needs root, to be two users")
QUICKLY = "assay-health --results results --dev cpu"
REFUSED = "assay-health --results results --typo"


@pytest.fixture(autouse=True)
def nodes(healthy_node):
    for host in "ab":
        store_node(f"nodes/{host}", host, 1)


def last_run():
    return Path("results/.runs", read("results/.runs/owner").strip())


def test_a_link_is_followed_in_one_step_and_the_mode_stays():
    write("real.txt", "mine")
    run("chmod 600 real.txt && ln -s real.txt link.txt")
    report("floors absent -o link.txt", 1)
    assert read("real.txt") == "mine"
    report("json nodes -o link.txt")
    assert len(json.loads(read("real.txt"))["devices"]) == 2
    assert run("stat -c %a real.txt; readlink link.txt; ls -A | grep -c assay-; :") == "600\nreal.txt\n0\n"

    run("echo first >all.txt; assay-report csv nodes -o /dev/stdout >>all.txt")
    assert read("all.txt").startswith("first\nnode,")
    assert "cannot be written" in run("ln -s loop loop; assay-report csv nodes -o loop", 1)
    assert "cannot be written" in report("csv nodes -o /dev/full", 1)


@as_root
def test_another_users_link_is_not_written_through():
    write("precious", "mine")
    run("mkdir results elsewhere; ln -s precious a.prom; ln -s ../elsewhere results/.runs")
    run("chown -h 4001 a.prom results/.runs")
    for command in ("assay-report csv nodes -o a.prom", "assay-health --prometheus a.prom", QUICKLY):
        assert "another user's link" in run_failing(command)
    assert read("precious") == "mine"
    assert not list(Path("elsewhere").iterdir())


def test_an_export_shows_the_files_that_it_could_not_read():
    report("csv nodes -o all.csv && assay-report json nodes -o all.json")
    write("nodes/b/gpu0.xml", "<cut")
    report("csv nodes -o all.csv", 1)
    report("json nodes -o all.json", 1)
    assert read("all.csv").splitlines()[-1].startswith("b,run,,,Assay.AccountedFor/b,failed,")
    assert json.loads(read("all.json"))["devices"][-1]["cases"][0]["status"] == "failed"


def test_peers_neither_removes_nor_replaces_a_file_of_the_users():
    for name in ("summary.md", "report.html", "fleet.xml", "nodes.txt"):
        report("peers nodes -o out --drain out/nodes.txt")
        write(f"out/{name}", "a\n")
        for arguments in ("nodes", ""):
            report(f"peers {arguments} -o out --drain out/nodes.txt", 2)
            assert [(file.name, read(file)) for file in Path("out").iterdir()] == [(name, "a\n")]
        Path("out", name).unlink()

    run(QUICKLY, 3)
    report("peers nodes -o results", 2)
    assert "CPU alone" in read("results/summary.md")


def test_the_outputs_of_peers_keep_their_modes():
    peers = "assay-report peers nodes -o out --drain out/list >/dev/null"
    modes = run(f"umask 022; {peers}; chmod 600 out/*; chmod 664 out/list; {peers}; stat -c %a out/*")
    assert modes.split() == ["600", "664", "600", "600"]


def test_a_held_lock_ends_the_check_in_time_and_leaves_nothing_green():
    run("assay-health --results results")
    assert "is locked by another process" in run(f"flock results/.runs/lock {QUICKLY} --time-limit 1", 3)
    assert not looks_green()


def test_a_shared_folder_is_open_to_the_second_user():
    run(f"umask 022; mkdir -m 2775 results; {QUICKLY}", 3)
    assert run("find results \\( -type d -o -name lock -o -name alive \\) ! -perm -g+w") == ""


@pytest.mark.slow
def test_a_suspended_check_blames_no_card():
    command = """set -m; assay-health --results results --time-limit 3 &
        until grep -qs Memory results/.runs/*/attempts/*.journal || ((SECONDS > 2)); do sleep 0.01; done
        kill -STOP -- -$!; sleep 3; kill -CONT -- -$!
        until wait $!; status=$?; ((status != 128 + 19)); do sleep 0.05; done; exit $status"""
    assert "\nUNKNOWN: " in run(command, 3, FAKE_FAULTS="*/Memory*=copyhang")


def test_a_run_that_is_still_going_on_is_not_dropped():
    command = f"""FAKE_FAULTS='*/open=hang' assay-health --results results &
        until [[ -s results/logs/gpu0-health.txt ]] || ((SECONDS > 100)); do sleep 0.05; done
        place=results/.runs/$(<results/.runs/owner)
        for _ in 1 2 3 4 5; do {REFUSED}; done; kill $!; wait $!; ls "$place/gpu0.xml.kept" """
    run(command)


def test_runs_are_dropped_in_the_order_in_which_they_came_whatever_the_clock():
    run(f"for _ in 1 2 3 4; do {REFUSED}; done", 2)
    run("cd results/.runs; for place in 20*; do mv $place 21${place#20}; done; sed -i s/^20/21/ owner")
    run(QUICKLY, 3)
    place = last_run()
    run(f"for _ in 1 2 3; do {REFUSED}; done", 2)
    assert (place / "cpu.xml.kept").exists()
    assert not list(Path("results/.runs").glob("21*"))


@pytest.mark.slow
def test_the_evidence_of_a_wrong_result_outlasts_any_number_of_other_faults():
    run("assay-health --results results", 1, FAKE_FAULTS="*/Silicon*fp16=hashwrong")
    wrong = last_run()
    run(f"{QUICKLY} --require-gpus 2", 1)
    other = last_run()
    run(f"for _ in {{1..51}}; do {QUICKLY} --require-gpus 2; done", 1)
    assert (wrong / "gpu0.xml.kept").exists()
    assert not other.exists()
