"""Which tests CTest makes and runs, on made-up machines and from an installed tree."""

from pathlib import Path

import pytest
from harness import read, results, run, run_failing, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("small_machine")]
CTEST = '"$CTEST" -j 16 --no-tests=error'
ALL = {"Add", "Gemm", "Potrf"}


def schedule(options="", status=0, **variables):
    """Runs CTest, and returns the routines that passed on each device."""
    run(f"{CTEST} {options}", status, **variables)
    assert not Path("bin/overlapped").exists(), "two tests held one card"
    return {
        file.stem: {name.partition(".")[0] for name, case in results(file).cases.items() if case.status == "passed"}
        for file in Path("results").glob("*.xml")
    }


def test_the_cpu_runs_only_without_a_gpu_and_says_so():
    assert schedule(FAKE_GPUS=0) == {"cpu": ALL}
    assert results("results/cpu.xml").cases["Assay.ValidatedAGpu"].status == "skipped"
    assert "PASSED on the CPU alone; no GPU was validated" in read("results/summary.md")
    assert schedule(FAKE_GPUS=1) == {"gpu0": ALL}
    assert 'classname="gpu0.Potrf"' in read("results/gpu0.xml")


def test_gpus_run_side_by_side_and_each_one_test_at_a_time():
    assert schedule(FAKE_MEET=1) == {"gpu0": ALL, "gpu1": ALL}
    assert schedule(FAKE_GPUS=12) == {f"gpu{card}": ALL for card in range(12)}


def test_labels_select_one_gpu_and_one_routine():
    assert schedule("-L '^gpu1$' -L '^potrf$'", FAKE_GPUS=12) == {"gpu1": {"Potrf"}}
    assert schedule("-L '^gpu$'", ASSAY_DEV="1,cpu") == {"gpu1": ALL}


def test_spread_deals_the_routines_round_robin():
    assert schedule(ASSAY_SPREAD=1) == {"gpu0": {"Add", "Potrf"}, "gpu1": {"Gemm"}}
    wanted = {"gpu11": {"Add", "Potrf"}, "gpu3": {"Gemm"}, "cpu": ALL}
    assert schedule(ASSAY_SPREAD=1, FAKE_GPUS=12, ASSAY_DEV="11,cpu,3") == wanted


def test_a_run_replaces_the_last_ones_files_and_no_others():
    own = ("results/notes.txt", "results/logs/mine.txt")
    for file in own:
        write(file, "mine")
    assert "Verdict: PASSED on 2 GPUs." in run(CTEST)
    assert schedule(FAKE_GPUS=1) == {"gpu0": ALL}
    assert not Path("results/logs/gpu1-add.txt").exists()
    assert all(read(file) == "mine" for file in own)
    assert "Verdict" not in run(f"{CTEST} -N")


def test_a_fault_on_one_card_fails_the_run_and_keeps_the_rest():
    assert schedule(status=8, FAKE_FAULTS="gpu1/Gemm*=wrong") == {"gpu0": ALL, "gpu1": {"Add", "Potrf"}}
    assert results("results/gpu1.xml").count("failed") == 6


def test_a_problem_of_discovery_fails_with_its_cause():
    for variables, cause in (
        ("FAKE_GPUS=broken", "cannot be used: no made-up driver"),
        ("ASSAY_REQUIRE_GPUS=3", "ASSAY_REQUIRE_GPUS is 3, but the run has 2"),
        ("ASSAY_REQUIRE_GPUS=all", "ASSAY_REQUIRE_GPUS all: 'all' is not a whole number"),
        ("ASSAY_SPREAD=2", "ASSAY_SPREAD must be 0 or 1"),
        ("ASSAY_DEV=0,99", "--dev 99: no such device"),
    ):
        assert cause in run_failing(f"{variables} {CTEST} -L '^potrf$'")
        assert [file.name for file in Path("results").glob("*.xml")] == ["run.xml"]
        (message,) = results("results/run.xml").failures().values()
        assert cause in message


def test_a_moved_installed_tree_runs_and_the_filter_narrows_it(installed):
    ctest = 'ASSAY_RESULTS= ASSAY_DEV=cpu "$CTEST" --test-dir moved --no-tests=error'
    assert "cpu.potrf (Skipped)" in run(f"mv tree moved && {ctest}", GTEST_FILTER="Add.*host_s_m3_n1")
    assert results("moved/results/cpu.xml").count("passed") == 1
    assert "nothing was judged" in run_failing(ctest, GTEST_FILTER="Nothing")
