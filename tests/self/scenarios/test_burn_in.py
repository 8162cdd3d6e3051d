"""The burn-in on two cards: its results, its sensors, and cards that stop working."""

import re

import pytest
from burn_in import SHORT, burn, load
from cards import alone, expect_failed_run, expect_failures, expect_properties, locks, number, passes, stored
from harness import read, results, run

pytestmark = pytest.mark.usefixtures("machine")
UNWATCHED = "not watched: temperature, power, clocks, slowdowns, ECC counts, because"


def test_every_load_runs_on_every_card_and_results_are_per_device():
    output = burn(0)
    assert "Verdict: PASSED on 2 GPUs." in output
    assert re.search("0 s  gpu1 .* 0 errors.* left", output, re.DOTALL)
    assert "\033" not in output
    for name in ("pow_d", "matmul_s", "matmul_d", "bf16", "fp8", "fft2_z", "silicon", "memory", "links"):
        assert number(load("gpu1", name), "iterations") > 1
    expect_properties(stored("gpu1"), gpu_uuid="GPU-10000001")
    assert stored("cpu").count("passed") == 1
    assert number(load("cpu", "worker0"), "gflops") > 0
    assert "11 passed" in read("results/logs/run-stress.txt")


def test_one_flipped_bit_is_caught_and_located():
    burn(1, "gpu1*matmul_d", "--flip 2:300:52", ASSAY_WORKERS=0)
    assert 0 <= float(load("gpu1", "matmul_d").properties["failed_at_seconds"]) < 60
    place = "iteration 2, element 300 = (12, 6) of C: bit 52 flipped"
    expect_failures("gpu1", 1, "1 wrong word\n", place, "computed by multiprocessor 101\n")
    burn(1, "*", "--flip 1:47:0")
    expect_failures("gpu0", 9)
    flips = "element 47 .*bit 0 flipped|round 0 of fp32: wrong bits 0x00000001, .* of multiprocessor 2"
    for message in stored("gpu0").failures().values():
        assert re.search(f"iteration 1, ({flips})", message)
    expect_failures("cpu", 1)


def test_one_reading_with_a_slowdown_is_only_recorded():
    burn(0, "*pow_d", ASSAY_DURATION="2s", FAKE_NVML="1:throttle_once=0x48")
    passes(load("gpu1", "pow_d"), throttle_reasons="hardware hardware_thermal")


@pytest.mark.slow
def test_under_ctest_it_is_one_test_that_holds_every_card():
    assert locks("-L '^gpu1$'", ASSAY_TIER="stress") == {"stress": ["cpu", "gpu0", "gpu1"]}
    assert "PASSED on 2 GPUs" in run(""""$CTEST" -L '^gpu1$'""", ASSAY_TIER="stress", **SHORT)


@pytest.mark.slow
def test_it_says_what_it_had_to_leave_out():
    output = burn(1, ASSAY_REQUIRE_GPUS=3)
    assert "ASSAY_REQUIRE_GPUS is 3, but the run has 2" in output
    assert "Verdict: FAILED" in output
    assert "PASSED on the CPU alone; no GPU was validated" in burn(0, FAKE_GPUS=0)
    assert stored("cpu").count("passed") == 8
    assert "sensors under load (temperature, power" in burn(0, FAKE_NVML="0:absent=1").partition("Verdict")[2]
    output = burn(1, "gpu1*matmul_d", "--flip 9000000000:0:0")
    expect_failed_run(output, "gpu1", "iteration 9000000000 never came")


@pytest.mark.slow
def test_the_turn_of_a_load_that_does_not_fit_is_made_up_for():
    alone("--tier stress -N 2048 --duration 2s --workers 0 --gtest_filter='gpu1*pow_d:gpu1*fft2_z'", FAKE_GPUS=2)
    card = results("out.xml")
    assert sorted(case.status for case in card.cases.values()) == ["passed", "skipped"]
    assert number(card, "burn_in_seconds") >= 1.8


@pytest.mark.slow
def test_a_card_that_is_wrong_or_stops_fails_and_the_other_goes_on():
    for fault, cause in (
        ("stress=wronglater", "bits 0 to 31 not written"),
        ("stress=hanglater", "hang: no iteration ended within 3 s"),
        ("stress=poisonlater", "illegal memory access"),
        ("stress=noalloc", "failure to allocate"),
        ("open=throw", "made-up error"),
    ):
        burn(1, ASSAY_TIMEOUT="3s", ASSAY_WORKERS="0", FAKE_FAULTS=f"gpu1/{fault}")
        assert cause in stored("gpu1").failures()["Stress.Holds/pow_d"]
        assert stored("gpu0").count("passed") == 11
    burn(1, FAKE_FAULTS="gpu1/stress=wrong")
    expect_failures("gpu0", 0)
    expect_failures("gpu1", 6)
    assert "check 'finite' failed" in load("gpu1", "matmul_s").message
    for fault in ("abort", "exit", "_exit"):
        assert "Verdict: FAILED, and the run is incomplete" in burn(1, FAKE_FAULTS=f"gpu1/stress={fault}later")


@pytest.mark.slow
def test_sensors_are_joined_by_uuid():
    output = burn(0, "*pow_d", FAKE_GPUS=4, ASSAY_DEV="3,2,1", FAKE_NVML="1:uncorrected=7 2:mig=1 2:ecc=no 3:unknown=1")
    readings = {"temperature_max_c": 61, "power_max_w": 690.5, "power_limit_w": 700, "sm_clock_min_mhz": 1755}
    expect_properties(load("gpu1", "pow_d"), ecc_uncorrected=0, **readings)
    assert ":690.5 " in stored("gpu1").properties["series_power_w"]
    expect_properties(load("gpu2", "pow_d"), temperature_max_c=62)
    expect_properties(load("gpu2", "pow_d"), not_checked="sensors under load (ECC counts)")
    assert f"gpu3: {UNWATCHED} NVML has no card" in output


@pytest.mark.slow
def test_a_slowdown_or_an_ecc_error_fails_and_the_power_cap_does_not():
    burn(0, "*pow_d", FAKE_NVML="1:throttle=0x4")
    expect_properties(load("gpu1", "pow_d"), throttle_reasons="power_cap")
    expect_failed_run(burn(1, "*pow_d", ASSAY_DURATION="4s", FAKE_NVML="1:throttle=0x84"), "gpu1", "(power_brake)")
    assert "an uncorrected ECC error" in burn(1, "*pow_d:*state_after", FAKE_NVML="1:uncorrected_later=2")
    expect_failures("gpu0", 0)
    expect_failures("gpu1", 2)
    under_load, afterwards = stored("gpu1").failures().values()
    assert "an uncorrected ECC error" in under_load
    assert "2 uncorrected ECC errors since the driver loaded" in afterwards
