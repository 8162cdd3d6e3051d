"""`assay` from the outside, on the CPU."""

import re

import pytest
from harness import results, run

BAD_OPTIONS = {
    "--range 9:1": "ends before it starts",
    "--range 1:9:0": "the step is 0",
    "--dev 99": "--dev 99: no such device",
    "--tier quik": "unknown tier",
    "--routine potr": "unknown routine",
    "--frobnicate": "--frobnicate",
    "--seed": "--seed",
    "--dev cpu --routine potrf -N 17179869184": "above the limit of 2^40 elements",
    "--dev cpu --routine syrk -N 2000000:1": "above the limit of 2^40 elements",
    "--dev cpu --routine trsm -SR -N 1:2000000": "above the limit of 2^40 elements",
    "--dev cpu --gtest_filtre=x": "--gtest_filtre=x: not a GoogleTest flag",
    "--dev cpu --range 1:9000:1 --batchCount 1:9000:1": "more than 100000 shapes",
    "--dev cpu --range 1:2000:1": "more than 500000 cases",
    "--timeout soon": "not a time",
    "--known-issues absent.txt": "absent.txt: cannot be read",
    "--known-issues .": ".: cannot be read",
    "--known-issues /dev/zero": "above the limit",
}


def assay(arguments, status=0, **variables):
    return run(f'"$BUILD/assay" {arguments}', status, **variables)


def first_case(arguments, **variables):
    """The properties of a run's first case. The whole run is in out.xml."""
    assay(f"--dev cpu --gtest_output=xml:out.xml {arguments}", **variables)
    return next(iter(results("out.xml").cases.values())).properties


@pytest.mark.slow
def test_a_bad_option_gets_one_line_and_status_2():
    for arguments, cause in BAD_OPTIONS.items():
        (line,) = assay(arguments, 2).splitlines()
        assert cause in line


def test_one_long_size_is_within_the_limit_of_elements():
    for arguments in ("gemm -N 1:1:2000000", "syrk -N 1:2000000", "trsm -SL -N 1:2000000"):
        assert "2000000_b100" in assay(f"--dev cpu --gtest_list_tests --routine {arguments}")


def test_it_prints_its_options_and_its_version():
    text = assay("--help")
    assert all(
        one in text for one in ("--dev", "--tier", "--range", "--batchCount", "--nruns", "-SL", "--gtest_filter")
    )
    assert re.fullmatch(r"assay \d+\.\d+\.\d+\n", assay("--version"))


def test_timing_can_be_left_out():
    assert "time_us" not in first_case("--tier perf --routine add -N 3 --no-timing")
    without_cpu = first_case("--tier perf --routine add -N 3 --nruns 1 --no-cpu-time")
    assert "time_us" in without_cpu and "cpu_time_us" not in without_cpu


def test_a_run_that_judged_nothing_fails():
    for arguments in ("--gtest_filter=Nothing", "--routine add --gtest_repeat=0"):
        assert "nothing was judged" in assay(f"--dev cpu {arguments}", 3)


def test_it_records_every_property():
    case = first_case(
        "--tier perf --routine potrf -N 24 --batchCount 3 -s -U --nruns 4 --seed 9 --gtest_filter='*_d_*'"
    )
    device = results("out.xml")
    assert list(device.cases) == ["Potrf.Matches/host_d_U_n24_b3"]
    assert {"assay_version", "host_name", "openblas_version", "openblas_core", "openblas_threads"} <= set(
        device.properties
    )
    identity = {"routine": "potrf", "implementation": "host", "precision": "d", "seed": "9", "samples": "4"}
    assert case.items() >= identity.items()
    times = ["time", "time_mean", "time_stddev", "time_min", "first_call", "setup", "upload", "download", "cpu_time"]
    for name in ["error_ratio", "error_limit", "speedup", *(time + "_us" for time in times)]:
        assert float(case[name]) > 0, name
    # n^3/3 + n^2/2 + n/6 = 4,900 operations a matrix; 300 doubles in and out, and an int.
    for rate, work in {"gflops": 4900, "gbytes_per_s": 2 * 300 * 8 + 4}.items():
        assert float(case[rate]) * float(case["time_us"]) * 1000 == pytest.approx(3 * work, abs=1)


def test_inputs_depend_on_the_seed_and_the_name_alone():
    def error(arguments, **variables):
        return first_case(f"{arguments} --gtest_filter='Potrf*_z_L_n33_b100'", **variables)["error_ratio"]

    first = error("--tier full", OMP_NUM_THREADS=1)
    assert error("--range 30:40:3", OMP_NUM_THREADS=5) == first != error("--tier full --seed 2")


@pytest.mark.slow
def test_a_headline_workload_gets_the_whole_account():
    output = assay("--dev cpu --tier full --routine add")
    parts = ["making the inputs", "upload", "cold call", " ± ", "TFLOP/s", "download", "CPU time", "speed-up"]
    assert [part for part in ["Add.Matches/host_s_m4096_n4096", *parts] if part not in output] == []


def test_a_failure_ends_with_a_command_that_replays_it():
    machine = {"FAKE_GPUS": 1, "FAKE_FAULTS": "*_d_m4_*=wrong"}
    output = run("\"$BUILD/assay-fake\" --routine add --range '2:4*2'", 1, **machine)
    assert "3 passed, 1 failed" in output
    again = run(re.search("replay: (.*)", output)[1], 1, **machine)
    assert "FAILED  Add.Matches/vendor_d_m4_n4" in again and "0 passed, 1 failed" in again


def test_a_few_large_matrices_get_the_same_ratio_on_many_threads():
    ratios = set()
    for threads in (1, 8):
        case = "Potri.Matches/host_d_L_n300_b2"
        run(f'"$BUILD/assay-fake" --no-timing --case {case} --gtest_output=xml:out.xml', OMP_NUM_THREADS=threads)
        ratios.add(results("out.xml").cases[case].properties["error_ratio"])
    assert len(ratios) == 1
