"""What a run records: the properties that the manual lists, with values that can be worked out by hand."""

import re

import pytest
from harness import read, read_devices, results, run

pytestmark = pytest.mark.usefixtures("machine")
NUMBER = r"[0-9.]+(e[-+][0-9]+)?"


def expect(owner, numbers="", **patterns):
    """Each property's whole value must match its pattern. Those that `numbers` names may be any number."""
    for name, pattern in (dict.fromkeys(numbers.split(), NUMBER) | patterns).items():
        assert re.fullmatch(str(pattern), owner.properties[name]), name


def results_of_gpu1():
    card = results("results/gpu1.xml")
    expect(card, format_version=1, assay_version=r"\d+\.\d+\.\d+", host_name=".+", cpu_name=".+")
    expect(card, openblas_version=r"\d.*", openblas_core=".+", openblas_threads=1)
    expect(card, device="gpu1", gpu_name="Model 1", gpu_uuid="GPU-10000001", gpu_pci_id="0000:01:00.0")
    return card


def test_of_a_routine_in_the_perf_tier():
    """A made-up card takes 100 us for anything, so the rates show the counts of operations and bytes."""
    run("SIZE=8 ASSAY_DEV=1 GTEST_FILTER='*_d_L_*b100' assay-validate perf -L '^potrf$'")
    card = results_of_gpu1()
    expect(card, tier="perf", filter=r"\*_d_L_\*b100", shape_options="-N 8", routines_left_out="add .*poti potri .*")
    expect(card, copy_gbytes_per_s=5, upload_gbytes_per_s=2.5, download_gbytes_per_s=2.5)
    case = card.cases["Potrf.Matches/vendor_d_L_n8_b100"]
    expect(case, routine="potrf", implementation="vendor", precision="d", seed=1, batch=100)
    expect(case, time_us=100, time_mean_us=100, time_stddev_us=0, time_min_us=100, samples=r"\d+")
    expect(case, gflops=0.204, gbytes_per_s=0.58, memory_limit_us=20.56)
    expect(case, "error_ratio error_limit first_call_us setup_us upload_us download_us cpu_time_us speedup")
    assert 'classname="gpu1.Potrf" name="Matches/vendor_d_L_n8_b100"' in read("results/gpu1.xml")


def test_of_a_wrong_result():
    command = "FAKE_FAULTS='*_s_*=wrong' assay --tier perf --routine add -N 3 --gtest_output=xml:out.xml"
    run(command, 1)
    wrong = results("out.xml").cases["Add.Matches/vendor_s_m3_n3"]
    expect(wrong, error_ratio=r"1e\+300", error_limit=0)
    assert "time_us" not in wrong.properties
    run(f"echo 'openblas 0.1 99 Add.* exact<=inf why' >issues; {command} --known-issues issues")
    expect(results("out.xml").cases["Add.Matches/vendor_s_m3_n3"], excused_time_us=100)


def test_of_a_case_that_does_not_fit_the_card():
    run("assay --routine add -N 4096 --gtest_output=xml:out.xml", 3)
    case = results("out.xml").cases["Add.Matches/vendor_s_m4096_n4096"]
    assert case.status == "skipped"
    expect(case, routine="add", implementation="vendor", precision="s", seed=1, skip_reason=".+", skip_detail=r".*\d.*")


def test_of_the_burn_in():
    loads = "--gtest_filter='*Stress.Holds/pow_d:*Stress.Holds/worker0'"
    run(f"ASSAY_DEV=1 assay-validate stress -N 8 --workers 1 --duration 2s {loads}")
    card = results_of_gpu1()
    expect(card, "burn_in_seconds", tier="stress", filter=".*pow_d.*", shape_options="-N 8")
    expect(card, series_temperature_c="([0-9.]+:61 ?)+", series_power_w="([0-9.]+:690.5 ?)+")
    expect(card, series_sm_clock_mhz="([0-9.]+:1755 ?)+")
    load, worker = card.cases["Stress.Holds/pow_d"], results("results/cpu.xml").cases["Stress.Holds/worker0"]
    for case in (load, worker):
        expect(case, routine="stress", seed=1, iterations=r"[1-9]\d*", wrong_words=0)
        expect(case, "error_ratio error_limit time_us gflops check_share", series_rate="([0-9.]+:[0-9.e+-]+ ?)+")
    expect(worker, load="Pow.Matches/host_d_n8_k50")
    expect(load, load="Pow.Matches/vendor_d_n8_k50", temperature_max_c=61, throttle_reasons="none")
    expect(load, power_mean_w=690.5, power_max_w=690.5, power_limit_w=700, ecc_corrected=0, ecc_uncorrected=0)
    expect(load, sm_clock_mean_mhz=1755, sm_clock_min_mhz=1755, memory_clock_min_mhz=2619)


def test_of_the_burn_in_in_googletests_own_xml():
    run("assay --tier stress -N 8 --duration 1s --gtest_filter='*Stress.Holds/memory' --gtest_output=xml:out.xml")
    devices = read_devices("out.xml")
    assert devices["gpu0"].properties["gpu_name"] == "Model 0"
    assert devices["gpu1"].properties["gpu_uuid"] == "GPU-10000001"
    for text in ['classname="gpu1/Stress"', 'name="Holds/memory"', 'name="gbytes_per_s"']:
        assert " " + text in read("out.xml")
