"""What the burn-in's changing data find on one card, and what it says of that which it could not test."""

import os
import re

import pytest
from burn_in import SHORT, burn, load, started
from cards import alone, expect_failed_run, expect_failures, expect_properties, number, stored
from harness import read, results, run, run_failing

pytestmark = pytest.mark.slow
ROUTINE_LOADS = "-*state*:*silicon:*links:*memory"


@pytest.fixture(autouse=True)
def lone_card(machine, monkeypatch):
    os.environ["FAKE_GPUS"] = "1"
    monkeypatch.setitem(SHORT, "ASSAY_WORKERS", "0")


def test_a_right_card_passes_on_many_data_sets_of_any_size():
    loads = "--tier stress --workers 0 --duration 2s --gtest_filter='*matmul*:*bf16:*fp8:*fft*'"
    for size in ("2", "9", "37:21:300"):
        assert alone(f"{loads} -N {size}")[0] == 0
        assert results("out.xml").count("passed") == 5
        for case in results("out.xml").cases.values():
            assert number(case, "data_sets") > number(case, "iterations") / 128
            assert number(case, "start_seconds") > 0


def test_the_lowest_bit_is_caught_in_every_kind_of_iteration():
    # Iterations 3 and 32 give the results that are kept, and 31 is the last of a data set.
    for iteration in (3, 4, 31, 32, 33):
        burn(1, ROUTINE_LOADS, f"--flip {iteration}:47:0")
        expect_failures("gpu0", 6, "element 47 ", "bit 0 flipped")
        assert all(re.search(f"iteration {iteration}[, ]", text) for text in stored("gpu0").failures().values())
        if iteration == 3:  # No multiprocessor is blamed for a kept result that was wrong.
            assert "or iteration 3 was wrong" in load("gpu0", "matmul_d").message
            assert "multiprocessor" not in load("gpu0", "matmul_d").message


def test_an_error_that_repeats_is_found_by_another_order_the_host_or_a_guard():
    burn(1, ROUTINE_LOADS, FAKE_FAULTS="gpu0/stress=local")  # One place always makes it.
    assert "check 'bits'" not in expect_failures("gpu0", 6, "check 'reordered' failed")
    burn(1, ROUTINE_LOADS, FAKE_FAULTS="gpu0/stress=biased")  # All places make it.
    assert "reordered" not in expect_failures("gpu0", 6, "(data set 1)")
    burn(1, ROUTINE_LOADS, FAKE_FAULTS="gpu0/stress=overrun")
    expect_failures("gpu0", 6, "a write just outside")
    burn(1, "*matmul_s", "--seed 2", FAKE_FAULTS="gpu0/stress=huge")  # This seed's first data set has no huge result.
    assert "(data set 1)" not in expect_failures("gpu0", 1, "(data set ")


def test_in_a_long_run_the_host_judges_the_first_result_whole():
    # A short run judges a sample of 32 x 32 elements, which does not have the wrong one.
    for duration, whole in (("1m", True), ("1s", False)):
        command = f"assay --tier stress --gtest_filter='*matmul_d' --duration {duration}"
        with started(command, r"data set 1\)|passed", FAKE_FAULTS="gpu0/stress=local"):
            pass
        assert bool(re.search(r"element \(46, 47\) of C: got .*\(data set 1\)", read("screen"))) == whole


def test_the_scan_is_judged_by_vote_and_by_model():
    output = burn(1, "*silicon", FAKE_FAULTS="gpu0/stress=hashwrong")
    expect_failed_run(output, "gpu0", "computed by quadrant 3 of multiprocessor 1")
    expect_properties(load("gpu0", "silicon"), faulty_sms="1")
    expect_failed_run(burn(1, "*silicon", FAKE_FAULTS="gpu0/stress=allwrong"), "gpu0", "unlike the host's model")
    assert "Not checked: the load silicon." in burn(1, "*silicon", FAKE_FAULTS="gpu0/stress=unbuilt")


def test_the_verdict_names_what_was_not_tested_and_a_good_state_alone_is_no_pass():
    output = burn(0, "*fp8:*memory", FAKE_GPU_TOTAL="2e6", FAKE_FAULTS="gpu0/stress=lacking")
    assert "Only 45% of a card's memory was tested. Not checked: the load fp8." in output
    assert "this card lacks the made-up format" in output
    expect_properties(load("gpu0", "memory"), tested_bytes=9e5)
    assert "nothing was judged" in burn(1, "*fp8:*state*", FAKE_FAULTS="gpu0/stress=lacking")
    expect_failed_run(burn(1, "*state_before", FAKE_NVML="0:rows_failed=1"), "gpu0", "failed to remap")


def test_a_card_in_use_fails_unless_that_is_allowed():
    os.environ.update(SHORT, FAKE_NVML="0:processes=2", GTEST_FILTER="*state*:*memory", ASSAY_TIER="stress")
    for command, allowed in (("assay-validate stress", "{} --shared"), ('"$CTEST"', "ASSAY_SHARED=1 {}")):
        assert "is in use by another process" in run_failing(command)
        expect_failures("gpu0", 2, "check 'sole_use'")
        assert list(stored("gpu0").failures()) == ["Stress.Holds/state_before", "Stress.Holds/state_after"]
        assert "PASSED on 1 GPU. Another process was using a card." in run(allowed.format(command))
        expect_failures("gpu0", 0)
