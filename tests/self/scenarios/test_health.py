"""assay-health, and the health tier under CTest, on made-up nodes. The last line is its interface, so it is checked."""

import os
import re
from pathlib import Path

import pytest
from harness import results, run, run_failing, write


@pytest.fixture(autouse=True)
def with_floors(healthy_node):
    rates = (
        "fp32 80 TFLOP/s",
        "fp64 80 TFLOP/s",
        "bf16 1000 TFLOP/s",
        "copy 4 GB/s",
        "upload 10 GB/s",
        "download 10 GB/s",
    )
    write("our rates", "".join(f"{rate} Made-up GPU\n" for rate in rates))
    Path("tmp").mkdir()
    os.environ.update(ASSAY_FLOORS="our rates", TMPDIR=str(Path("tmp").resolve()))


UNSCANNED = "the units that the scan lacks (INT4 mma)"


def health(status, options="", **variables):
    """Runs assay-health, which must exit with `status`, and returns its last line."""
    return run(f"assay-health {options}", status, **variables).splitlines()[-1]


@pytest.mark.slow
def test_eight_healthy_cards_pass_side_by_side_and_leave_nothing_behind():
    line = health(0, FAKE_GPUS=8, FAKE_CAPABILITY=90)
    assert line.partition(" Not checked: ")[::2] == (
        "PASSED: gpu0, gpu1, gpu2, gpu3, gpu4, gpu5, gpu6, gpu7 are healthy.",
        "the units that the scan lacks (sparse mma, TMA).",
    )
    assert not list(Path("tmp").iterdir())


@pytest.mark.slow
def test_of_eight_cards_the_faulty_ones_are_named():
    faults = "gpu3/Silicon*fp16=hashwrong gpu6/Floors*fp32=time150"
    line = health(1, "--results results", FAKE_GPUS=8, FAKE_FAULTS=faults, FAKE_NVML="5:rows_pending=1")
    assert line == "FAILED: gpu3 (GPU-10000003) multiprocessor 1 computes fp16 wrongly; also faulty: gpu5, gpu6"
    assert [card for card in range(8) if results(f"results/gpu{card}.xml").failures()] == [3, 5, 6]
    evidence = results("results/gpu3.xml").properties
    assert (evidence["gpu_serial"], evidence["vbios_version"]) == ("01650003", "96.00.74.00.01")
    assert re.fullmatch(r"2\d{3}-\d\d-\d\dT[\d:]{8}Z", evidence["date"])
    assert "gpu5 (GPU-10000005) has a bad row" in run("cat results/summary.md")
    assert "FAILED on 3 of 8 GPUs. gpu3 (GPU-10000003) multiprocessor 1" in run("assay-report summary results", 1)


@pytest.mark.slow
def test_a_pass_says_what_it_could_not_check():
    assert health(0, "--shared", FAKE_NVML="0:pages=no 0:processes=2") == (
        "PASSED: gpu0 is healthy, with 1 warning. Another process was using a card. Only 50% of a card's memory was "
        f"tested. Not checked: retired pages, speed, {UNSCANNED}."
    )


@pytest.mark.slow
def test_a_busy_crashing_or_hanging_card_is_a_fault():
    assert health(1, FAKE_NVML="0:processes=2") == "FAILED: gpu0 (GPU-10000000) is in use by another process"
    assert re.match(
        "FAILED: gpu0 .* failed Memory.Holds/patterns.*signal 6", health(1, FAKE_FAULTS="*/Memory*=copyabort")
    )
    assert "made-up error" in health(1, FAKE_FAULTS="*/open=throw")


@pytest.mark.slow
def test_the_required_cards_are_the_nodes_whatever_is_selected():
    assert health(1, "--require-gpus 2") == "FAILED: the node has 1 of its 2 GPUs"
    assert health(0, "--require-gpus 2 --dev 1", FAKE_GPUS=2) == (
        f"PASSED: gpu1 is healthy. Not checked: mma16 rate, {UNSCANNED}. Narrowed: ASSAY_DEV chose gpu1."
    )
    assert health(1, "--require-gpus 8", FAKE_GPUS="broken") == "FAILED: the node has 0 of its 8 GPUs"


@pytest.mark.slow
def test_a_hung_or_slow_card_alone_gets_the_blame():
    line = health(1, "--timeout 4s", FAKE_GPUS=4, FAKE_FAULTS="gpu2/Floors*load=copyhang")
    assert line.startswith("FAILED: gpu2 ")
    assert "also faulty" not in line
    line = health(1, FAKE_GPUS=3, FAKE_FAULTS="gpu1/Floors*=time120")
    assert line == "FAILED: gpu1 (GPU-10000001) is slower than the other cards of its model"


@pytest.mark.slow
def test_a_fault_outlives_a_report_that_cannot_be_written():
    Path("results/report.html/in").mkdir(parents=True)
    assert health(3, "--results results") == "UNKNOWN: the results were not stored"
    assert "failed to remap" in health(1, "--results results", FAKE_NVML="0:rows_failed=1")


@pytest.mark.slow
def test_what_is_no_fault_of_a_card_is_unknown_and_never_hides_one():
    assert health(3, FAKE_GPUS=0) == "UNKNOWN: this machine has no NVIDIA GPU"
    assert re.match("UNKNOWN: .*no made-up driver", health(3, FAKE_GPUS="broken"))
    assert health(3, "--dev cpu") == "UNKNOWN: no GPU was tested"
    assert health(3, FAKE_NVML="0:absent=1").startswith("UNKNOWN: gpu0 (GPU-10000000): the driver cannot be asked")
    assert health(3, ASSAY_RESULTS="our rates").startswith("UNKNOWN: ")
    assert "no code for the made-up card" in health(3, FAKE_FAULTS="gpu0/open=unsuited")
    line = health(1, FAKE_GPUS=2, FAKE_FAULTS="gpu0/open=unsuited", FAKE_NVML="1:inforom=0")
    assert line == "FAILED: gpu1 (GPU-10000001) has a corrupt InfoROM"


def test_an_interrupted_run_is_unknown():
    stop = "& until [[ -s results/logs/gpu0-health.txt ]] || ((SECONDS > 100)); do sleep 0.05; done; kill $!; wait $!"
    assert "interrupted" in health(3, stop, FAKE_FAULTS="*/open=hang", ASSAY_RESULTS="results")


def test_an_earlier_pass_does_not_outlive_a_run_that_could_not_tell():
    health(0, "--results results")
    health(3, "--results results", FAKE_GPUS="broken")
    run("assay-report summary results", 1)


@pytest.mark.slow
def test_a_baseline_is_checked_and_then_holds_the_run():
    assert "absent" in health(2, ASSAY_BASELINE="absent")
    health(0, "--results old", FAKE_GPUS=2)
    health(0, "--baseline old --dev 1", FAKE_GPUS=2)
    health(1, "--results results", ASSAY_BASELINE="old", FAKE_GPUS=2, FAKE_FAULTS="*/Floors*fp32=time110")
    assert list(results("results/gpu0.xml").failures()) == ["Baseline.Keeps/Floors.Holds/fp32"]


def test_the_callers_filter_and_tier_do_not_narrow_it():
    assert "InfoROM" in health(1, GTEST_FILTER="*link", ASSAY_TIER="perf", ASSAY_SHAPES="-N 8", FAKE_NVML="0:inforom=0")


@pytest.mark.slow
def test_the_seed_is_new_each_time_and_replays_the_round():
    def seed_and_round(options=""):
        health(1, f"--results results --fault fp32:2:0 {options}")
        case = results("results/gpu0.xml").cases["Silicon.Holds/fp32"]
        return case.properties["seed"], re.search("quadrant 2, round.*", case.message)[0]

    first = seed_and_round()
    assert seed_and_round()[0] != first[0]
    assert seed_and_round(f"--seed {first[0]}") == first


def test_a_bad_option_is_refused_before_any_work():
    for options, cause in (
        ("--fast", "--fast"),
        ("--routine state", "--routine"),
        ("--fault fp32", "write unit"),
        ("--duration 1h", "needs --tier stress"),
        ("--dev 4", "--dev 4"),
        ("--seed x", "--seed"),
        ("--floors absent", "cannot be read"),
        ("--timeout soon", "not a time"),
        ("--time-limit 0", "--time-limit"),
    ):
        assert cause in health(2, options, ASSAY_RESULTS="results")
        (message,) = results("results/run.xml").failures().values()
        assert cause in message
        assert not Path("results/gpu0.xml").exists()


@pytest.mark.slow
def test_ctest_runs_the_same_tier_and_the_quick_tier_speaks_for_the_card():
    output = run('"$CTEST" -j 16', ASSAY_TIER="health", FAKE_GPUS=2, ASSAY_SHARED=1, FAKE_NVML="1:processes=2")
    assert "PASSED on 2 GPUs. Another process was using a card." in output
    assert "Memory.Holds/patterns" in results("results/gpu1.xml").cases
    run_failing("\"$CTEST\" -j 16 -L 'state|silicon|floors|memory'", ASSAY_FAULT="int8:0:4")
    assert list(results("results/gpu0.xml").failures()) == ["Silicon.Holds/int8"]
    assert "Memory.Holds/patterns" not in results("results/gpu0.xml").cases


def test_sizes_select_routines_alone():
    assert re.fullmatch("add\n.*state\nsilicon\nfloors\n", run("assay --list-routines"), re.DOTALL)
    assert "silicon" not in run("assay --list-routines -N 8")


def test_a_listing_that_is_interrupted_or_cannot_start_shows_no_fault():
    write("bin/assay", "#!/bin/sh\ntouch listing; exec sleep 60\n")
    stopped = "assay-health --require-gpus 8 & until [[ -e listing ]]; do sleep 0.05; done; kill -TERM $!; wait $!"
    assert re.match("UNKNOWN: .*(signal 15|interrupted)", run(stopped, 3).splitlines()[-1])
    write("bin/assay", "#!/bin/sh\necho 'error while loading shared libraries: libcufft.so.12' >&2; exit 127\n")
    assert re.match("UNKNOWN: .*libcufft.so.12", health(3, "--require-gpus 8"))
