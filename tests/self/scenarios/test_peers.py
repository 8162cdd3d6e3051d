"""Cards and nodes against their peers."""

import random
import re
from pathlib import Path

import pytest
from harness import Case, attempt, read, results, run, run_failing, write
from made_up import checked, gemm, report, store_card, store_node, timed, verdict

pytestmark = pytest.mark.usefixtures("machine")
CTEST = '"$CTEST" -j 16 --no-tests=error'


def store(host, index, slowdowns=(1, 1, 1, 1), more=(), **properties):
    """A card with three long cases of one routine and a short one of another, each with its slowdown."""
    times = {"Gemm.a": 100, "Gemm.b": 200, "Gemm.c": 900, "Add.short": 10}
    cases = {name: timed(name.split(".")[0].lower(), times[name] * by) for name, by in zip(times, slowdowns)}
    store_card(f"nodes/{host}", host, index, cases | dict(more), **properties)


def suspects(options=""):
    """The messages of the failures in fleet.xml: first of the cards, then of the nodes."""
    status, _ = attempt(f"assay-report peers nodes -o fleet {options}")
    found = list(results("fleet/fleet.xml").failures().values())
    assert status == bool(found)
    return found


def test_a_slow_card_is_named_even_beside_only_one_other():
    store("a", 0, more={"Scan.Holds/x": checked("scan", time_us=100)})
    store("a", 1, (3, 3, 3, 3))
    assert suspects() == ["a gpu1 (GPU-a1) is slow: beside its peers, gemm takes 200% longer"]
    store("a", 1, more={"Scan.Holds/x": checked("scan", time_us=150)})
    assert suspects() == ["a gpu1 (GPU-a1) is slow: beside its peers, scan takes 50% longer"]
    for index, rate in enumerate([55, 45, 27, 55]):
        store("a", index, upload_gbytes_per_s=rate)
    assert suspects() == ["a gpu2 (GPU-a2) is slow: beside its peers, upload moves 27 GB/s against 55"]


def test_noise_and_other_models_fail_no_card():
    store("a", 0)
    store("b", 0, (1.09, 1.09, 1.09, 1))
    store("c", 0, (5, 1, 1, 4))
    store("d", 0, (2, 2, 2, 2), gpu_name="X50")
    assert suspects() == []
    store("b", 0, (1.12, 1.12, 1, 1))
    store("c", 0)
    (slow,) = suspects()
    assert slow.startswith("b gpu0 (GPU-b0) is slow")


def test_one_load_one_precision_or_most_of_the_cards_can_be_slow():
    def burn(index, slowdown):
        times = {"pow": 5000, "fft": 5000, "memory": 5000, "matmul_d": 5000 * slowdown, "matmul_s": 5000 * slowdown}
        loads = {f"Stress.Holds/{load}": checked("stress", load=load, time_us=time) for load, time in times.items()}
        store_card("run", "a", index, loads)

    burn(0, 1)
    burn(1, 1.12)
    verdict("run")
    burn(1, 2)
    assert "Stress.Holds/matmul_d takes 100% longer, Stress.Holds/matmul_s takes" in verdict("run", 1)

    for index in (0, 1):
        times = {"s": 100, "c": 100, "d": 200 if index == 1 else 100}
        cases = {f"Gemm.Matches/vendor_{type}_n{n}": timed("gemm", times[type]) for type in times for n in (1, 2, 3)}
        store_card("run", "a", index, cases)
    assert "vendor gemm in d takes 100% longer" in verdict("run", 1)

    for slow in (5, 7):
        for index in range(8):
            store_card("run", "a", index, gemm(2 if index < slow else 1))
        text = verdict("run", 1)
        assert text.startswith(f"FAILED on {slow} of 8 GPUs.") and "gpu7" not in text


def test_cards_that_are_all_alike_must_reach_the_floors():
    for measure, rate, status in [("download", 26, 0), ("upload", 14, 0), ("copy", 1500, 1)]:
        store_node("perf", "a", 4, gpu_name="NVIDIA H100 80GB HBM3", **{f"{measure}_gbytes_per_s": rate})
        assert (f"{measure} reaches {rate} GB/s, below its floor" in verdict("perf", status)) == status
    for rate, status in [(26, 0), (12, 1)]:
        link = checked("floors", measure="download", gbytes_per_s=rate, floor=30.72)
        for index in (0, 1):
            store_card("quick", "a", index, {"Floors.Holds/download": link})
        verdict("quick", status)


def store_linked_node(host, rate, topology="nvlink", **more):
    """A node of two cards, whose cases pass even if they mark their link."""
    for index in (0, 1):
        link = checked(
            "links", time_us=1e5 / rate, peer=f"gpu{1 - index}", topology=topology, gbytes_per_s=rate, **more
        )
        store(host, index, more={"Links.Holds/pair": link})


def test_a_node_whose_links_are_all_slow_is_named_but_no_card():
    store_linked_node("a", 370)
    store_linked_node("b", 370)
    run("cp -r nodes old")
    store_linked_node("b", 100, link_fault="slow")
    assert suspects("--baseline old") == []
    store_linked_node("b", 185)
    assert suspects() == ["b is slow: its cards' nvlink links move 185 GB/s against 370 on the other nodes"]
    for rate, topology in [(260, "nvlink"), (40, "pcie")]:
        store_linked_node("b", rate, topology)
        assert suspects() == []


def test_a_node_with_fewer_nvlinks_up_is_named_unless_it_may_have_no_bridges():
    for usual, usual_topology, up, topology, is_named in [
        (18, "nvswitch", 18, "nvswitch", False),
        (18, "nvswitch", 13, "nvswitch", True),
        (18, "nvswitch", 0, "pcie SYS", True),
        (12, "nvlink x12", 8, "nvlink x8", True),
        (12, "nvlink x12", 0, "pcie SYS", False),
    ]:
        store_linked_node("a", 300, usual_topology, nvlinks_up=usual)
        store_linked_node("b", 300, topology, nvlinks_up=up)
        cause = f"b is slow: its cards have {up} NVLinks up against {usual} on the other nodes"
        assert suspects() == ([cause] if is_named else [])


def test_wrong_and_missing_cards_are_named():
    store("a", 0)
    assert suspects("--gpus 8") == ["a is missing: the node has results of 1 of 8 GPUs"]
    store_card("nodes/a", "a", 1, {"Gemm.a": Case("skipped")})
    (unjudged,) = suspects()
    assert unjudged.startswith("a gpu1 (GPU-a1) is missing")
    for host, index in [("a", 1), ("b", 0), ("c", 0)]:
        store(host, index)
    store("b", 1, more={"Gemm.d": Case("failed", "why\nand more")})
    assert suspects("--nodes a,b,c,d") == [
        "b gpu1 (GPU-b1) is wrong: 1 failed, first Gemm.d: why",
        "c is missing: the node has results of 1 of 2 GPUs",
        "d is missing: the node never answered: it left no results",
    ]


@pytest.mark.slow
def test_a_node_with_several_gpus_compares_them_by_itself(small_machine):
    for faults, slow, cause in [
        ("gpu1/Potrf*=time300", "gpu1", "gpu1 (GPU-10000001) is slow: beside its peers, potrf takes 200% longer"),
        ("gpu2/stress=time200", "gpu2", "upload moves"),
    ]:
        output = run_failing(CTEST, FAKE_GPUS=3, FAKE_FAULTS=faults)
        (message,) = results(f"results/{slow}.xml").failures().values()
        assert cause in message and cause in output and "Verdict: FAILED" in output
        healthy = results("results/gpu0.xml")
        assert not healthy.failures()
        assert all(float(healthy.properties[f"{name}_gbytes_per_s"]) > 0 for name in ("copy", "upload", "download"))


@pytest.mark.slow
def test_a_folder_of_nodes_makes_a_fleets_report(small_machine):
    for node, faults in {"a": "", "b": "*Gemm*=time150", "c": ""}.items():
        run(CTEST, ASSAY_RESULTS=f"nodes/{node}", FAKE_FAULTS=faults)
    report("peers nodes/a && mkdir nodes/d")
    found = [message.partition(":")[0] for message in suspects()]
    assert found == ["b gpu0 (GPU-10000000) is slow", "b gpu1 (GPU-10000001) is slow", "d is missing"]
    assert "FAILED on 2 of 4 nodes and 2 of 2 GPUs." in read("fleet/summary.md")
    assert "50% longer" in read("fleet/summary.md")


# By node: the setting of its made-up machine, the card at fault, and the cause.
PLANTED_FAULTS = {
    "node60": ("FAKE_FAULTS='gpu3/Silicon*fp16=hashwrong'", "gpu3", "multiprocessor 1 computes fp16 wrongly"),
    "node02": ("FAKE_FAULTS='gpu0/Silicon*fp64=slow'", "gpu0", "multiprocessor 2 needs 24% more cycles for fp64"),
    "node09": ("FAKE_FAULTS='gpu7/Memory*=stuck'", "gpu7", "has memory that changes what is written to it"),
    "node17": ("FAKE_NVML=4:rows_failed=1", "gpu4", "failed to remap"),
    "node23": ("FAKE_NVML=1:width=8", "gpu1", "has a PCIe link of 5x8"),
    "node31": ("FAKE_NVML='6:throttle=0x20 6:clock=1400'", "gpu6", "lost 20% of its clock to heat"),
    "node38": ("FAKE_FAULTS='gpu2/Floors*=time120'", "gpu2", "is slower than the other cards of its model"),
    "node44": ("FAKE_GPUS=7", "", "7 of 8 GPUs"),
    "node51": ("FAKE_LINKS='g*-gpu5=corrupt'", "gpu5", "has corrupt links with 7 cards"),
    "node64": ("FAKE_NVML=0:processes=2", "gpu0", "is in use by another process"),
}


def check_health(setting=""):
    status, _ = attempt(
        f"rm -rf results && ASSAY_FLOORS=rates ASSAY_RESULTS=results FAKE_GPUS=8 {setting} assay-health"
    )
    assert status in (0, 1)


def copy_results_as(node):
    """Copies results/ as those of another node, whose cards differ in speed by up to 2%."""
    run(f"rm -rf nodes/{node}")
    for file in Path("results").glob("*.xml"):
        speed = random.Random(node + file.name).uniform(0.98, 1.02)
        text = re.sub(r'"(host_name|run_id|gpu_uuid)" value="[^"]*', rf"\g<0>-{node}", read(file))
        for name, factor in {"time_us": 1 / speed, "gflops": speed, "gbytes_per_s": speed}.items():
            text = re.sub(f'(?<="{name}" value=")[^"]*', lambda value, by=factor: str(float(value[0]) * by), text)
        write(f"nodes/{node}/{file.name}", text)


@pytest.mark.slow
def test_64_nodes_pass_and_ten_planted_faults_give_exactly_ten_suspects(healthy_node):
    write("rates", "fp32 80 TFLOP/s Made-up GPU\nfp64 80 TFLOP/s Made-up GPU\ncopy 4 GB/s Made-up GPU\n")
    peers = "peers nodes --gpus 8 -o fleet --drain drain.txt"
    check_health()
    for node in range(1, 65):
        copy_results_as(f"node{node:02}")
    assert report(peers).splitlines()[-1].startswith("Verdict: PASSED on 512 GPUs in 64 nodes.")
    assert read("drain.txt") == ""

    for node, (setting, _, _) in PLANTED_FAULTS.items():
        check_health(setting)
        copy_results_as(node)
    # A made-up card's scan runs on this busy machine, so its rates may be watched.
    *printed, last = (line for line in report(peers, 1).splitlines() if not line.startswith("Watch: "))
    assert last.startswith("Verdict: FAILED on 10 of 64 nodes and 9 of 511 GPUs.")
    drained = read("drain.txt").splitlines()
    assert len(printed) == len(drained) == results("fleet/fleet.xml").count("failed") == 10
    for node, line, reason in zip(sorted(PLANTED_FAULTS), sorted(printed), sorted(drained)):
        _, card, cause = PLANTED_FAULTS[node]
        assert line.startswith(f"{node} {card}") and cause in line
        assert reason.startswith(f"{node}\tFAILED: {card}") and cause in reason and "also suspect" not in reason
