"""The check `silicon`, with the host's model in the place of a card. ../device/scan_test.cpp has a real one."""

import re

import pytest
from cards import FAKE, expect_refusal, fails, is_unchecked, is_undecided, passes, run_case
from harness import run


def scan(fault="none", unit="bf16", options="--tier health", **variables):
    return run_case(f"Silicon.Holds/{unit}", options, FAKE_FAULTS=f"*={fault}", **variables)


def units(capability):
    listing = run(f"{FAKE} --routine silicon --gtest_list_tests", FAKE_GPUS=1, FAKE_CAPABILITY=capability)
    return set(re.findall(r"Holds/(\w+)", listing)) - {"other_units"}


def test_a_pass_says_what_was_reached_and_how_it_was_judged():
    operations = 12 * 16 * 2 * (32 * 2 * 16 * 8 * 16)  # quadrants, rounds, steps, and a warp's operations in a step
    reach = {"quadrants": 12, "quadrants_reached": 12, "operations": operations}
    passes(scan(), reference="model", faulty_sms=None, slow_sms=None, **reach)
    passes(scan(unit="special"), reference="vote")
    passes(scan(FAKE_CAPABILITY=80), reference="vote")
    assert units(75) & {"fp16", "int8", "bf16", "tf32", "wgmma_bf16", "wgmma_tf32"} == {"fp16", "int8"}
    assert {unit for unit in units(120) if unit == "bf16" or "wgmma" in unit} == {"bf16"}
    assert [capability for capability in (86, 87, 89, 90, 121) if "e5m2" in units(capability)] == [89, 90, 121]
    is_unchecked(scan(unit="other_units"), "the units that the scan lacks (sparse mma, TMA)")


@pytest.mark.slow
def test_the_lowest_and_highest_bit_of_every_unit_are_found_and_located():
    hopper = units(90)
    assert len(hopper) == 23
    for unit in hopper:
        for bit in (0, 63 if unit.startswith("fp64") else 31):
            case = run_case(f"Silicon.Holds/{unit}", f"--dev cpu --fault {unit}:1:{bit}")
            fails(case, f"multiprocessor 1 computes {unit} wrongly")
            place = rf"multiprocessor 1, quadrant 2, round \d+, wrong bits 0x0*{1 << bit:x}; 1 wrong"
            assert re.search(place, case.message)


def test_quadrants_that_are_wrong_absent_or_slow_are_named():
    first = "multiprocessor 0, quadrant 0, round 0, wrong bits 0x00000002; 2 wrong"
    second = "multiprocessor 2, quadrant 3, round 7, wrong bits 0x00000004"
    fails(scan("twowrong"), "multiprocessor 0 and 1 more compute bf16 wrongly", first, second, faulty_sms="0,2")
    fails(scan("hashwrong"), "bf16 wrongly", "multiprocessor 1, quadrant 3, round 1, wrong bits that cancel")
    for unit in ("bf16", "special"):
        fails(scan("allwrong", unit), "unlike the host's model")
    fails(scan("unreached"), "only 11 of its 12 quadrants", quadrants_reached=11)
    fails(scan("slow"), "multiprocessor 2 needs 24% more cycles for bf16", slow_sms="2", faulty_sms=None)
    passes(scan("slow", options="--shared", FAKE_NVML="0:processes=2"), not_checked="speed", slow_sms="2")


def test_a_unit_that_the_build_lacks_or_a_fault_that_cannot_be_injected_is_no_pass():
    is_undecided(scan("unbuilt"), "-DCMAKE_CUDA_ARCHITECTURES=90")
    is_unchecked(scan("unbuilt", options="--tier quick"), "bf16")
    is_undecided(scan(unit="fp32", options="--fault fp32:3:0"), "multiprocessors are 0 to 2")
    is_undecided(scan(unit="fp32", options="--fault BF16:0:0", FAKE_CAPABILITY=75), "no unit bf16")
    for words, cause in (
        ("bf16:77", "write unit:multiprocessor:bit"),
        ("bf16::1:2", "write unit"),
        ("''", "write unit"),
        ("fp8:1:2", "the units are fp32, "),
        ("fp32:1:32", "--fault's bit"),
        ("fp32:-1:3", "--fault's multiprocessor"),
        ("fp32:1:1 --fault fp64:1:1", "only once"),
        ("fp32:1:1 --routine add", "needs --routine silicon"),
        ("fp32:1:1 --tier perf", "needs --tier health"),
    ):
        expect_refusal(f"--fault {words}", cause)
