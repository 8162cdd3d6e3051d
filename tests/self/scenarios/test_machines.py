"""Machines that assay has not met, made up from public figures: the healthy ones pass, and the sick ones fail.

The rates are those of NVIDIA's DCGM, of nvbandwidth and of NCCL's issues, and the peaks those of each card's top clock.
"""

import os
import re
from pathlib import Path

import pytest
from burn_in import burn, load
from cards import expect_properties, fails, passes, run_case, stored, warns
from harness import read_devices, results, run

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("healthy_node")]
NO_NVLINK = "*:nvlinks=no *:fabric=0"


def model(name, capability, peaks, rates, host, nvml=""):
    """Peaks of FP32 and FP64 in TFLOP/s and of memory in GB/s; then the rates of fp32, fp64, bf16 and copy."""
    scaled = [1000 * rate for rate in (peaks[1], *rates[:3])]
    given = zip(("peak_fp64", "fp32", "fp64", "bf16", "copy", "peak_copy"), (*scaled, rates[3], peaks[2]), strict=True)
    return {
        "FAKE_MODEL": name,
        "FAKE_CAPABILITY": capability,
        "FAKE_PEAK": 1000 * peaks[0],
        "FAKE_RATES": " ".join(f"*/{measure}={rate}" for measure, rate in given),
        "FAKE_LINKS": f"*host*=rate{host}",
        "FAKE_NVML": nvml,
    }


def changed(machine, **words):
    """The machine with these words added to its variables. The first word counts, but in FAKE_NVML the last."""
    order = {name: (machine.get(name, ""), word)[:: 1 if name == "FAKE_NVML" else -1] for name, word in words.items()}
    return machine | {name: " ".join(parts) for name, parts in order.items()}


H100 = model("NVIDIA H100 80GB HBM3", 90, (66.9, 66.9, 3352), (51.3, 64.2, 785, 3016), 54)
H200 = model("NVIDIA H200", 90, (66.9, 66.9, 4814), (51.3, 64.2, 785, 4250), 54)
H100_NVL = model("NVIDIA H100 NVL", 90, (60.3, 60.3, 3938), (34.1, 40, 500, 2725), 54, "*:bridged=1 *:nvlinks_down=6")
B200 = model("NVIDIA B200", 100, (74.4, 37.2, 7672), (49.3, 35, 1400, 5430), 54, "*:nvlink5=1")
GH200 = model("NVIDIA GH200 480GB", 90, (66.9, 66.9, 4023), (50, 60, 700, 2840), 346, "*:c2c=10 *:width=1")
IN_CLOUDS = (
    model("Tesla T4", 75, (8.1, 0.25, 320), (4.2, 0.25, 0, 244), 6.2, f"{NO_NVLINK} *:best_generation=3 *:width=8"),
    model("NVIDIA A10G", 86, (35, 0.55, 600), (17, 0.45, 62, 484), 12.5, f"{NO_NVLINK} *:best_generation=4 *:width=8"),
    model("NVIDIA L4", 89, (30.3, 0.47, 300), (11.6, 0.4, 55, 235), 12.5, f"{NO_NVLINK} *:best_generation=4 *:width=8"),
    model("NVIDIA L40S", 89, (91.6, 1.4, 864), (40, 1.2, 200, 650), 12.5, f"{NO_NVLINK} *:best_generation=4 *:width=8"),
)
WITH_CUTS = (  # CUDA's attributes show neither their FP64 nor their tensor cores as they are
    model("NVIDIA H20", 90, (39.5, 39.5, 4023), (23.6, 0.5, 135, 2010), 54),
    model("NVIDIA H20-3e", 90, (39.5, 39.5, 4814), (27.4, 0.5, 135, 2233), 54),
    model("NVIDIA H800", 90, (66.9, 66.9, 3352), (51, 0.9, 750, 2560), 54),
    model("NVIDIA H800 PCIe", 90, (51.2, 51.2, 2039), (32.5, 0.7, 450, 1646), 54),
)


def health(status, machine, options=""):
    return run(f"assay-health --results results {options}", status, **machine).splitlines()[-1]


def is_healthy(machine, options=""):
    """It must pass without any warning, and its speed must have been judged. Returns the verdict."""
    line = health(0, machine, options)
    assert not re.search("warning|speed| rate[,.]", line), line
    return line


def links(status, machine, gpus, **words):
    """Runs the check `links` alone, and returns the cases of the first card."""
    command = "assay --tier health --routine links --gtest_output=xml:out.xml"
    assert "warning" not in run(command, status, FAKE_GPUS=gpus, **changed(machine, **words)) or status != 0
    return read_devices("out.xml")["gpu0"].cases


def floor(measure, machine, **words):
    return run_case(f"Floors.Holds/{measure}", **changed(machine, **words))


def test_an_aws_p5_passes_behind_its_switches():
    p5 = changed(H100, FAKE_LINKS="*host*=rate14.2") | {"FAKE_GPUS": 2}
    is_healthy(p5)
    run("assay-report peers results")
    fails(floor("upload", H100, FAKE_LINKS="*host*=rate3.1"), "below its floor of 6.4 GB/s")
    fails(floor("upload", H100, FAKE_LINKS="*host*=rate3.2", FAKE_NVML="0:width=1"), "below its floor")
    assert floor("upload", H100, FAKE_LINKS="*host*=rate4", FAKE_NVML="0:confidential=1").status == "skipped"


def test_cloud_cards_pass_on_eight_lanes_and_fail_well_below_their_rates():
    for machine in IN_CLOUDS:
        assert "was taken for the host's design" in is_healthy(machine)
        for measure, rate in re.findall(r"/(fp32|bf16|copy)=([1-9][\d.]*)", machine["FAKE_RATES"]):
            slow = float(rate) * (0.3 if measure == "bf16" else 0.6)
            fails(floor(measure, machine, FAKE_RATES=f"*/{measure}={slow}"), "below its floor")


def test_cards_whose_units_are_cut_pass():
    for machine in WITH_CUTS:
        run("assay --tier health --routine floors --gtest_output=xml:out.xml", **machine)
        assert results("out.xml").count("passed") == 9
    expect_properties(results("out.xml"), peak_gflops_d=800)


def test_a_grace_machine_passes_with_its_file_cache_in_the_card():
    run("assay --tier health --routine state --state state", **GH200)
    cached = GH200 | {"FAKE_GPU_TOTAL": 96e9, "FAKE_GPUS": 2}
    assert "of a card's memory was tested" in is_healthy(changed(cached, FAKE_NVML="1:free_gb=95"), "--state state")
    full = changed(cached, FAKE_FAULTS="*/Floors*=noalloc")
    assert "the file cache has filled the card's memory" in health(3, full, "--dev 0")


def test_a_grace_machine_with_a_bad_c2c_link_fails():
    fails(floor("upload", GH200, FAKE_LINKS="*host*=rate34.6"), "below its floor of 89.42 GB/s")
    passes(run_case("State.Holds/c2c_link", **GH200), c2c_links_up=10)
    for answer, fault in (("c2c_down=1", "only 9 of its 10 C2C links"), ("c2c_replays=101", "101 C2C packet errors")):
        fails(run_case("State.Holds/c2c_link", **changed(GH200, FAKE_NVML=f"0:{answer}")), fault)


def test_a_time_sliced_vgpu_passes_and_its_speed_is_not_judged():
    line = health(0, IN_CLOUDS[0] | {"FAKE_MODEL": "GRID T4-4Q", "FAKE_FAULTS": "*=sliced"})
    assert line.startswith("PASSED: gpu0 is healthy. ")
    assert "A card shared its time" in line
    assert "speed" in line


def test_a_slow_start_of_nccl_or_of_the_driver_is_no_fault():
    slow = {"FAKE_GPUS": 2, "FAKE_NCCL": "slowinit"}
    assert "NCCL did not start: it took more than" in health(3, slow | {"FAKE_NCCL": "hanginit"}, "--timeout 2s")
    assert "did not finish within" in health(3, slow | {"FAKE_NCCL": "hanginit"}, "--time-limit 6")
    assert "did not finish within" in health(3, slow | {"FAKE_FAULTS": "*/open=hang"}, "--time-limit 2")
    health(0, slow)


def test_a_card_that_hangs_while_its_sibling_finishes_or_inside_a_case_is_a_fault():
    line = health(1, {"FAKE_GPUS": 2, "FAKE_FAULTS": "gpu1/open=hang"}, "--time-limit 9")
    assert re.fullmatch(r"FAILED: gpu1 .* did not finish within 9 s \(see --time-limit\)", line)
    assert "State.Holds" in health(1, {"FAKE_FAULTS": "*/State*=copyhang"}, "--time-limit 5")


def test_a_faulty_installation_is_no_lost_card_and_hides_no_sick_one():
    no_cuda = {"FAKE_GPUS": "broken"}
    for present in ({"FAKE_NVML": "0:cards=8"}, {"FAKE_NVML": "0:absent=1", "FAKE_ON_BUS": 8}):
        assert "no made-up driver" in health(3, no_cuda | present, "--require-gpus 8")
    for answers in ("0:cards=7", "0:cards=8 3:lost=1", "0:absent=1"):
        line = health(1, no_cuda | {"FAKE_NVML": answers, "FAKE_ON_BUS": 7}, "--require-gpus 8")
        assert line == "FAILED: the node has 7 of its 8 GPUs"
    for answer, fault in (("lost=1", "not answer"), ("recovery=2", "10000003 needs a reboot"), ("status=15", "lost")):
        assert fault in health(1, no_cuda | {"FAKE_NVML": f"0:cards=8 3:{answer}"})
    for answer in ("rows_failed=1", "uncorrected=4", "fabric_error=999"):
        health(1, no_cuda | {"FAKE_NVML": f"0:cards=2 1:{answer}"}, "--require-gpus 2")
    health(3, no_cuda | {"FAKE_NVML": "0:cards=2 *:fabric=1"}, "--require-gpus 2")
    assert "CUDA offers only 1" in health(3, {"FAKE_NVML": "0:cards=2", "CUDA_VISIBLE_DEVICES": 0}, "--require-gpus 2")
    assert "not yet joined" in health(3, {"FAKE_GPUS": 2, "FAKE_NVML": "*:fabric=2"}, "--dev 0")


def test_mig_instances_pass_but_do_not_stand_in_for_a_lost_card():
    instances = {"FAKE_GPUS": 3, "FAKE_BUSES": "0,1,1", "FAKE_NVML": "1:mig=1 2:mig=1 *:nvlinks=no"}
    assert "warning" not in health(0, instances, "--require-gpus 2")
    assert "MIG instances" in stored("gpu0").cases["Links.Holds/all_reduce"].message
    # The driver lists a partitioned card once.
    instances["FAKE_NVML"] += " 0:cards=2"
    assert health(1, instances, "--require-gpus 3") == "FAILED: the node has 2 of its 3 GPUs"
    assert "3 GPUs are required, but there are 2" in run("assay --require-gpus 3", 1, **instances)


def test_heat_fails_a_burn_in_by_what_it_costs():
    def hot(status, answers):
        return burn(status, "gpu0*pow_d", "-N 48", ASSAY_DURATION="5s", ASSAY_RESULTS="results", FAKE_NVML=answers)

    assert "warning" not in hot(0, "0:throttle=0x24 0:temperature=77 0:clock=1715")
    assert "lost 15% of its clock to heat, at 91 °C" in hot(1, "0:throttle=0x20 0:temperature=91 0:clock=1492")


def test_the_burn_in_counts_corrected_errors_and_keeps_the_lifetime_counters():
    os.environ.update(ASSAY_RESULTS="results", ASSAY_SHAPES="-N 48")
    burn(1, "gpu0*pow_d", FAKE_NVML="0:corrected_later=1000000 0:temperature=92")
    fails(load("gpu0", "pow_d"), "1000000 corrected ECC errors", ecc_corrected=1000000)
    burn(0, "gpu0*pow_d", FAKE_NVML="0:corrected_later=100")
    warns(load("gpu0", "pow_d"), "100 corrected ECC errors")
    for answers, fault in (("memory_temperature=103", "memory at 103 °C"), ("status=15", "is lost")):
        assert fault in burn(1, "gpu0*pow_d", ASSAY_DURATION="2s", FAKE_NVML=f"0:{answers}")
    burn(0, "gpu0*pow_d:gpu0*state_before", FAKE_NVML="0:replays=150")
    passes(load("gpu0", "state_before"), pcie_replays=150, lifetime_corrected=0)


def test_an_xid_is_judged_by_nvidias_catalogue():
    assert "warning" not in health(0, {"FAKE_NVML": "0:xid=94"})
    assert health(1, {"FAKE_NVML": "0:xid=109"}).endswith("reported Xid 109")


def test_what_the_driver_knows_fails_the_node():
    line = health(1, {"FAKE_GPUS": 2, "FAKE_NVML": "1:recovery=1"})
    assert line == "FAILED: gpu1 (GPU-10000001) needs a reset, as the driver says"
    assert health(1, {"FAKE_NVML": "0:handle_status=15"}).endswith("is lost, as the driver says")


def test_high_lifetime_counters_warn_and_reach_the_results_and_the_metrics():
    worn = {"FAKE_NVML": "0:lifetime_corrected=90000000 0:rows=7 0:replays=5000000 0:sram=1"}
    assert "with 1 warning" in health(0, worn, "--prometheus card.prom")
    case = stored("gpu0").cases["State.Holds/lifetime_counters"]
    expect_properties(case, lifetime_corrected=90e6, remapped_rows=7, pcie_replays=5e6, lifetime_sram_errors=1)
    for count in ("90000000 corrected", "7 remapped rows", "5000000 PCIe replays"):
        warns(case, count)
    assert re.search(r"assay_case_pcie_replays\{.*\} 5000000\n", Path("card.prom").read_text())


def test_an_h200_or_an_unknown_card_with_slow_tensor_cores_fails():
    is_healthy(H200)
    for name in ("NVIDIA H200", "NVIDIA H300"):
        passes(floor("bf16", H200 | {"FAKE_MODEL": name}))
        fails(floor("bf16", H200 | {"FAKE_MODEL": name}, FAKE_RATES="*/bf16=27000"), "27 TFLOP/s in bf16, below")


def test_nvlinks_are_held_to_their_kind_of_board():
    links(0, H100, 8, FAKE_LINKS="g*-g*=rate371")
    dead_switch = links(1, H100, 8, FAKE_NVML="*:nvlinks_down=4", FAKE_LINKS="g*-g*=rate290")
    fails(dead_switch["Links.Holds/nvlink"], "has 14 NVLinks up, and its board has 18")
    fails(links(1, H100, 2, FAKE_LINKS="g*-g*=rate280")["Links.Holds/to_gpu1"], "slow link", "floor of 296.6 GB/s")
    links(1, H100, 8, FAKE_NVML="*:nvlinks_down=18", FAKE_LINKS="g*-g*=pcie")
    links(0, H100, 2, FAKE_NVML="*:nvlinks_down=18", FAKE_LINKS="g*-g*=pcie")  # a virtual machine without switches

    links(0, H100_NVL, 2, FAKE_LINKS="g*-g*=rate257")
    links(0, H100_NVL, 2, FAKE_NVML="*:nvlinks_down=18", FAKE_LINKS="g*-g*=pcie")
    links(1, H100_NVL, 2, FAKE_NVML="*:nvlinks_down=10", FAKE_LINKS="g*-g*=rate171")


def test_a_b200_passes_and_the_verdict_names_what_was_not_scanned():
    assert "the units that the scan lacks (tcgen05, tensor memory, FP6, FP4" in is_healthy(B200)
    links(0, B200, 2, FAKE_LINKS="g*-g*=rate720")
    for answer, fault in (("nvlink_crc=101", "101 NVLink packet errors"), ("nvlink_recoveries=1", "had to retrain")):
        fails(links(1, B200, 2, FAKE_LINKS="g*-g*=rate720", FAKE_NVML=f"0:{answer}")["Links.Holds/nvlink"], fault)


def test_an_ada_card_has_its_fp8_scanned():
    assert health(1, IN_CLOUDS[2], "--fault e4m3:1:0").endswith("multiprocessor 1 computes e4m3 wrongly")


def test_newer_drivers_and_wsl_leave_nothing_unknown():
    assert "clock" not in health(0, {"FAKE_NVML": "0:driver=595"})
    if not Path("/proc/driver/nvidia/version").exists():
        expect_properties(stored("gpu0"), driver_version="580.82.07")
