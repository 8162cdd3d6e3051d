"""Several processes of a run on one card. The made-up cards log who works on them, in order."""

import itertools
import os
import signal
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, attempt, looks_green, read, results, run, wait_until, write

VALIDATE = "assay-validate quick -L '^(add|pow|potrf|lone)$'"
ADD, POW, POTRF = "Add.Matches/vendor_s_m1_n1", "Pow.Matches/vendor_s_n1_k50", "Potrf.Matches/vendor_s_U_n1_b7"
HUNTS = {"Add.Hunt/vendor_s", "Pow.Hunt/vendor_s"}
IDLE = "*:processes=0 *:free_gb=80"


@pytest.fixture(autouse=True)
def idle_card(machine):
    """The routines open the card only when all three are there, beside the probe's line in the log."""
    script = f"""#!/bin/bash
        [[ $* != *--routine\\ @(add|pow|potrf|gemm)\\ *--card-locks* ]] || export FAKE_TOGETHER=$TOGETHER
        [[ $* != *--routine\\ gemm\\ * ]] || SIZE='4200:4200:1 --batchCount 1'
        [[ $* != *--whole-card* ]] || export FAKE_GPU_BYTES=1e10
        echo "$*" >>commands
        exec "{BUILD}/assay-fake" "$@" ${{SIZE:+-N $SIZE}}
    """
    write("bin/assay", script.replace("commands", f'"{Path.cwd()}/commands"'))
    Path("tmp").mkdir()
    os.environ.update(FAKE_GPUS="1", FAKE_NVML=IDLE, FAKE_LOG=f"{Path.cwd()}/log", TMPDIR=f"{Path.cwd()}/tmp")
    os.environ.update(OMP_NUM_THREADS="8", TOGETHER="4", GTEST_FILTER=":".join([ADD, POW, POTRF, *HUNTS, "Lone.*"]))


def edges_on(card):
    """The process, its case, and whether its work begins (>) or ends (<), in order."""
    return [tuple(line.split()[1:]) for line in read("log").splitlines() if line.startswith(card)]


def work_on(card):
    """Pairs of a process and its case, in order."""
    return [(process, case) for process, case, _ in edges_on(card)]


def assert_undisturbed(card):
    """No work overlaps a timed launch, and no other process lives while a check does."""
    at_work = {}
    for process, case, edge in edges_on(card):
        at_work[process] = case
        assert len(at_work) == 1 or set(at_work.values()) <= {"open", *HUNTS}, at_work
        if edge == "<":
            del at_work[process]
    spans = spans_on(card)
    for process, case in work_on(card):
        own = spans[process]
        if case.startswith("Lone."):
            assert [span for span in spans.values() if span.start < own.stop and own.start < span.stop] == [own]


def spans_on(card):
    """For each process, the places of its work in the log."""
    spans = {}
    for place, (process, _) in enumerate(work_on(card)):
        spans[process] = range(spans[process].start if process in spans else place, place + 1)
    return spans


def launcher_of(process):
    return int(read(f"/proc/{process}/stat").rpartition(")")[2].split()[1])


def passed(card="gpu0"):
    return {name for name, case in results(f"results/{card}.xml").cases.items() if case.status == "passed"}


def test_processes_start_and_hunt_together_but_are_timed_and_checked_alone():
    run(VALIDATE, FAKE_GPUS=2, FAKE_CHECKS="lone", TOGETHER=8)
    for card in ("gpu0", "gpu1"):
        assert {ADD, POW, POTRF, *HUNTS, "Lone.Holds/third"} <= passed(card)
        assert len({process for process, _ in work_on(card)}) == 5
        assert_undisturbed(card)
    assert list(Path("tmp").iterdir()) == []


def timed_work():
    return [(process, case) for process, case in work_on("gpu0") if "Matches" in case]


def test_a_process_works_on_the_host_while_another_has_the_card():
    run(VALIDATE, GTEST_FILTER="*.Matches/vendor_s_*n1*-*nan*")
    processes = [process for process, _ in timed_work()]
    assert len(list(itertools.groupby(processes))) > len(set(processes)) == 3
    assert_undisturbed("gpu0")


def test_a_process_leaves_the_card_while_it_compiles_in_a_hunt_or_a_turn():
    run(f"timeout 120 {VALIDATE}", FAKE_FAULTS=f"*/Add.Hunt*=compile */{POW}=compile */{POTRF}=compile")
    assert {ADD, POW, POTRF, *HUNTS} <= passed()
    assert read("log.compiling") == "+++"
    assert_undisturbed("gpu0")


def test_a_routine_with_a_headline_workload_starts_last_however_long_it_took_before():
    cases = "Add.Matches/vendor_s_m4096_n4096:Potrf.Matches/vendor_s_L_n2_b100"
    for _ in range(2):
        output = run("assay-validate full -L '^(add|potrf)$'", TOGETHER=0, GTEST_FILTER=cases)
        assert output.index("gpu0.potrf") < output.index("gpu0.add")


def test_a_case_that_takes_much_memory_waits_until_the_others_are_idle():
    cases = "Gemm.Matches/vendor_s_NN_*_b1:Potrf.Matches/vendor_s_L*_b7"
    run("assay-validate quick -L '^(gemm|potrf)$'", GTEST_FILTER=cases, TOGETHER=3, FAKE_GPU_BYTES=1e10)
    routines = [case.partition(".")[0] for _, case in timed_work()]
    assert [routine for routine, _ in itertools.groupby(routines)] == ["Potrf", "Gemm"]


def test_a_process_that_dies_in_its_hunt_or_its_turn_fails_its_own_case_alone():
    run(VALIDATE, 8, FAKE_FAULTS=f"*/{POTRF}=kill */Add.Hunt*=segfault")
    assert set(results("results/gpu0.xml").failures()) == {POTRF, "Add.Hunt/vendor_s"}
    assert {ADD, POW, "Pow.Hunt/vendor_s"} <= passed()
    assert_undisturbed("gpu0")


def test_the_others_go_on_when_the_launcher_of_a_hung_process_is_killed():
    with subprocess.Popen(VALIDATE, shell=True, env=os.environ | {"FAKE_FAULTS": f"*/{POTRF}=hang"}) as validation:
        wait_until(lambda: Path("log").exists() and POTRF in read("log"))
        hung = next(process for process, case in work_on("gpu0") if case == POTRF)
        os.kill(launcher_of(hung), signal.SIGKILL)
        assert validation.wait(120) != 0
    assert {name.partition(".")[0] for name in results("results/gpu0.xml").failures()} == {"Potrf"}
    assert {ADD, POW, *HUNTS} <= passed()


def test_an_interruption_ends_the_waiting_tests_and_loses_no_failure():
    hung = "Potrf.Matches/vendor_s_L_n2_b7"
    faults = {"FAKE_FAULTS": f"*/{hung}=hang */{POTRF}=wrong", "GTEST_FILTER": f"{ADD}:{POW}:{POTRF}:{hung}"}
    with subprocess.Popen(VALIDATE, shell=True, env=os.environ | faults, start_new_session=True) as validation:
        wait_until(lambda: Path("log").exists() and hung in read("log"))
        os.killpg(validation.pid, signal.SIGINT)
    wait_until(lambda: attempt(f'pgrep -f "^$PWD/bin/assay-launch|^{BUILD}/assay-fake .*$PWD"')[0] == 1)
    assert POTRF in results("results/gpu0.xml").failures()
    assert POTRF in read("results/summary.md")
    assert not looks_green()


def test_an_interrupted_test_leaves_the_pages_to_those_that_still_run():
    faults = {"FAKE_FAULTS": "*.Matches/*=hang", "GTEST_FILTER": f"{ADD}:{POW}:{POTRF}"}
    with subprocess.Popen(VALIDATE, shell=True, env=os.environ | faults, start_new_session=True) as validation:
        wait_until(lambda: Path("log").exists() and "Matches" in read("log"))
        _probe, *routines = dict(work_on("gpu0")).items()
        launcher = launcher_of(next(process for process, case in routines if case == "open"))
        before = read("results/summary.md")
        os.kill(launcher, signal.SIGTERM)
        wait_until(lambda: not Path(f"/proc/{launcher}").exists())
        after = read("results/summary.md")
        os.killpg(validation.pid, signal.SIGINT)
    assert after == before
    wait_until(lambda: "the test was interrupted, in" in read("results/summary.md"))


@pytest.mark.slow
def test_finished_cases_reach_the_disk_within_seconds():
    faults = {"FAKE_FAULTS": "*/Potrf.Matches/vendor_s_L_n2_b7=hang", "TOGETHER": "0"}
    faults["GTEST_FILTER"] = f"{POTRF}:Potrf.Matches/vendor_s_L_n2_b7"
    command = "assay-validate quick -L '^potrf$'"
    with subprocess.Popen(command, shell=True, env=os.environ | faults, start_new_session=True) as validation:
        try:
            wait_until(lambda: Path("results/gpu0.xml").exists() and POTRF in passed(), 45)
        finally:
            os.killpg(validation.pid, signal.SIGINT)
    assert "--card-locks" in read("commands")


# A process looks for Xids after each case, and before and after its wait to be alone, which a headline needs.
def test_an_xid_counts_unless_it_came_while_the_process_waited_to_be_alone():
    def validate(tier, case, looks, status, **variables):
        nvml = f"{IDLE} 0:xid=79 0:xid_after={looks}"
        run(f"assay-validate {tier} -L '^add$'", status, FAKE_NVML=nvml, TOGETHER=0, GTEST_FILTER=case, **variables)
        return "".join(results("results/gpu0.xml").failures().values())

    headline = "Add.Matches/vendor_s_m4096_n4096"
    assert "reported Xid 79" in validate("quick", ADD, 0, 8)
    assert "reported Xid 79" in validate("full", headline, 0, 8)
    assert validate("full", headline, 1, 0) == ""
    assert "reported Xid 79" in validate("full", headline, 2, 8)


def test_a_case_that_does_not_fit_beside_the_others_gets_the_whole_card():
    run("assay-validate quick -L '^add$'", SIZE=1500, TOGETHER=0, GTEST_FILTER="Add.*vendor_s_*")
    assert passed() == {"Add.Matches/vendor_s_m1500_n1500"}
    assert read("commands").count("--whole-card") == 1


def test_a_card_is_not_shared_if_that_could_do_harm():
    def lanes(options="", nvml="", **variables):
        listing = run(f"assay --list-tests {options}", FAKE_NVML=f"{IDLE} {nvml}", **variables)
        return int(listing.partition("lanes\t")[2].split()[0])

    assert (lanes(), lanes(FAKE_GPUS=4), lanes(nvml="0:free_gb=14")) == (16, 4, 5)
    for nvml in ("0:free_gb=5", "1:processes=1", "0:processes=no", "0:compute_mode=3", "0:compute_mode=no"):
        assert lanes(nvml=nvml, FAKE_GPUS=2) == 1
    for options in ("--tier perf", "--tier hunt", "--tier health", "--timeout 5s"):
        assert lanes(options) == 1
    write("small/proc/meminfo", "MemTotal: 10000000 kB\nMemAvailable: 9000000 kB\n")
    assert lanes(FAKE_ROOT=Path("small").absolute()) == 3
    run("assay-validate quick -L '^potrf$' -- --timeout 100")
    run("assay-validate quick -L '^potrf$'", TMPDIR="/absent")
    assert "--card-locks" not in read("commands")
