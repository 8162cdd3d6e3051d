"""The check `floors`, and the command that writes a table for it.

A made-up card takes 100 us for the FP32 product of 2 * 4096 * 4096 * 256 operations, which is 85.9 TFLOP/s.
"""

import re

import pytest
from cards import FAKE, expect_refusal, fails, is_unchecked, number, passes, run_case, warns
from harness import attempt, read, run, run_failing, write

pytestmark = pytest.mark.slow


def fp32(options="--floors rates", **variables):
    return run_case("Floors.Holds/fp32", options, **variables)


def test_a_lone_card_at_seventy_percent_fails_and_one_at_its_power_limit_does_not():
    write("rates", "fp32 85.9 TFLOP/s Made-up GPU\n")
    healthy = fp32(FAKE_FAULTS="*=time115", FAKE_NVML="0:throttle=0x4")
    passes(healthy, floor_source="rates", caveat=None)
    assert number(healthy, "floor") == pytest.approx(0.8 * 85900, abs=1)
    fails(fp32(FAKE_FAULTS="*=time143"), "60.07 TFLOP/s in fp32, below its floor of 68.72")
    fails(fp32(FAKE_FAULTS="*=wrong"), "multiplies fp32 matrices wrongly")
    is_unchecked(fp32(FAKE_NVML="0:processes=2"), "speed")
    is_unchecked(fp32("--no-timing"), "speed")


def test_each_measure_can_fail():
    measures = re.findall(r"Holds/(\w+)", run(f"{FAKE} --routine floors --gtest_list_tests", FAKE_GPUS=1))
    assert measures == ["fma32", "fma64", "mma16", "fp32", "fp64", "bf16", "copy", "upload", "download"]
    for name, unit in zip(measures, 6 * ["GFLOP/s"] + 3 * ["GB/s"], strict=True):
        write("rates", f"{name} {100 if name.endswith('load') else 1e9} {unit} Made-up GPU")
        fails(run_case(f"Floors.Holds/{name}", "--floors rates", FAKE_FAULTS="*=time300"), f"in {name}, below its floor")


def test_a_model_without_a_row_is_held_to_assays_own_table_or_to_its_attributes():
    known = fp32("", FAKE_MODEL="NVIDIA H100 80GB HBM3", FAKE_FAULTS="*=time300")
    fails(known, "below its floor")
    assert number(known, "floor") == pytest.approx(0.8 * 51260, abs=1)
    unknown = fp32("", FAKE_PEAK=1000, FAKE_MODEL="Other")
    assert unknown.status == "passed"
    assert number(unknown, "floor") == 300
    assert "loose ones from its attributes" in unknown.properties["caveat"]
    fails(fp32("", FAKE_PEAK=1000, FAKE_FAULTS="*=time30000"), "below its floor")
    is_unchecked(fp32(""), "fp32 rate")


def test_a_slow_host_link_fails_the_health_tier_and_warns_in_others():
    fails(run_case("Floors.Holds/upload", FAKE_FAULTS="*=time5000"), "below its floor of 6.4 GB/s")
    narrow = run_case("Floors.Holds/upload", "--tier quick", FAKE_FAULTS="*=time5000", FAKE_NVML="0:width=8")
    warns(narrow, "below its floor of 3.2 GB/s")


def test_a_table_is_read_as_it_was_meant_or_the_card_is_not_judged():
    write("rates", "fp32 80 TFLOP/s “Made-up GPU”")
    passes(fp32(FAKE_PEAK=90000), floor_source="rates")
    for row, cause in (
        ("80 GFLOP/s Made-up GPU", "check the unit"),
        ("80000 TFLOP/s Made-up GPU", "check the unit"),
        ("80 TFLOP/s Made-up", "no row for the model Made-up GPU"),
    ):
        write("rates", f"fp32 {row}")
        case = fp32(FAKE_PEAK=90000)
        assert (case.status, case.properties["undecided"]) == ("failed", "1")
        assert cause in case.message
    fails(fp32(FAKE_PEAK=90000, FAKE_RATES="*/fp32=10"), "below its floor")


def test_emulated_fp64_is_never_held_to_the_floor_of_the_real_units():
    def fp64(emulated, options):
        return run_case("Floors.Holds/fp64", f"--floors rates {options}", CUBLAS_EMULATE_DOUBLE_PRECISION=emulated)

    write("rates", "fp64 1e9 GFLOP/s Made-up GPU")
    for emulated, options in ((1, "--tier health"), (1, "--tier quick --routine floors"), (0, "--tier quick")):
        fails(fp64(emulated, options), "below its floor")
    is_unchecked(fp64(1, "--tier quick"), "fp64 rate")


def test_a_fleet_gives_a_table_that_fails_its_slow_card_and_a_missing_or_empty_one_is_refused():
    fleet = {"FAKE_GPUS": 4, "FAKE_NVML": "3:inforom=0", "FAKE_FAULTS": "gpu1/*=time104 gpu2/*=time150 gpu3/*=time10"}
    for card in range(4):
        options = f"--dev {card} --tier health --gtest_filter='*inforom:Floors*fp32'"
        attempt(f"{FAKE} {options} --gtest_output=xml:fleet/gpu{card}.xml", **fleet)
    run('"$BUILD/assay-report" floors fleet -o rates')
    assert re.search("gpu3, .* State.Holds/inforom\nfp32 +82595.5 GFLOP/s Made-up GPU  # of 3\n", read("rates"))
    passes(fp32())
    fails(fp32(FAKE_FAULTS="*=time150"), "below its floor")
    assert "failed a check" in run('"$BUILD/assay-report" floors out.xml', 1)  # it failed only its floor
    write("empty", "# nothing yet\n")
    expect_refusal("--floors <(cat rates)", "cannot be a pipe")
    expect_refusal("--floors absent", "absent: cannot be read")
    expect_refusal("--floors empty", "empty: holds no rates")


@pytest.mark.slow
def test_your_own_rate_of_the_memory_holds_in_a_tier_without_the_check(machine):
    write("rates", "copy 4500 GB/s Model 0\n")
    perf = {"ASSAY_TIER": "perf", "ASSAY_FLOORS": "rates", "SIZE": 3, "FAKE_GPUS": 1, "FAKE_GPU_BYTES": 1e7}
    run("assay-validate -L add", FAKE_RATES="*/copy=4000", **perf)
    assert "below its floor of 3600" in run_failing("assay-validate -L add", FAKE_RATES="*/copy=2900", **perf)


def test_a_program_without_cublas_judges_each_rate_by_its_own_kernel():
    case = run_case("Floors.Holds/fp32", FAKE_FAULTS="*=noproduct")
    assert case.status == "skipped" and "not_checked" not in case.properties
    fails(run_case("Floors.Holds/fma32", FAKE_FAULTS="*=wrong"), "multiplies fma32 matrices wrongly")


def test_a_table_of_cublas_rates_gives_floors_to_our_own_kernels():
    def floor(measure, model):
        return number(run_case(f"Floors.Holds/{measure}", "--floors rates", FAKE_MODEL=model), "floor")

    h100 = "NVIDIA H100 80GB HBM3"
    write("rates", f"fp32 25630 GFLOP/s {h100}\nfp32 10 TFLOP/s Other\nfp64 10 TFLOP/s Other\nmma16 90 TFLOP/s Other\nbf16 1 TFLOP/s Other")
    shipped = number(run_case("Floors.Holds/fma32", FAKE_MODEL=h100), "floor")
    assert floor("fma32", h100) == pytest.approx(shipped / 2, rel=1e-4)  # the table has half of that model's rate
    assert [floor(measure, "Other") for measure in ("fma32", "fma64", "mma16")] == pytest.approx([9200, 3440, 72000])


def test_the_record_raises_a_floor_that_follows_from_the_row_of_another_measure():
    write("rates", "bf16 100 TFLOP/s Made-up GPU")
    options = "--tier health --state state --floors rates"
    passes(run_case("Floors.Holds/mma16", options, FAKE_RATES="*/mma16=200000"), floor_source="rates")
    fails(run_case("Floors.Holds/mma16", options, FAKE_RATES="*/mma16=100000"), "below its floor of 160")


def test_an_unlisted_turing_card_may_lack_tensor_cores():
    turing = {"FAKE_CAPABILITY": 75, "FAKE_PEAK": 5000, "FAKE_RATES": "*/mma16=3000"}
    is_unchecked(run_case("Floors.Holds/mma16", **turing), "mma16 rate")
    fails(run_case("Floors.Holds/mma16", FAKE_MODEL="Tesla T4", **turing), "below its floor")
