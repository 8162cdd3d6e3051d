"""Cards and nodes against their fleet's own spread."""

import random
import shutil

import pytest
from harness import read
from made_up import checked, report, store_card, timed

pytestmark = pytest.mark.usefixtures("machine")


def store_fleet(nodes, gpus, spread, seed=0, planted=None):
    """Half of the variance is the node's. `planted` maps a node, or a node and a card, to changes of its figures."""
    draw = random.Random(seed).gauss
    shutil.rmtree("nodes", ignore_errors=True)
    for node in range(nodes):
        of_node = {name: draw(0, 1) for name in ("rate", "time", "link", "busy", "all_reduce", "heat")}
        for card in range(gpus):
            change = (planted or {}).get(node, {}) | (planted or {}).get((node, card), {})
            noise = {name: (shared + draw(0, 1)) / 2**0.5 for name, shared in of_node.items()}
            by = {name: (1 + spread * sigmas) * change.get(name, 1) for name, sigmas in noise.items()}
            heat = 65 + 300 * spread * noise["heat"] + change.get("degrees", 0)
            link = {"gbytes_per_s": 370 * by["link"], "together_gbytes_per_s": 50 * by["busy"] * by["link"]}
            cases = {f"Gemm.{n}": timed("gemm", n * by["time"]) for n in (100, 200, 900)} | {
                "Stress.matmul": checked("stress", load="matmul", gflops=5e4 * by["rate"], temperature_max_c=heat),
                "Links.pair": checked("links", peer=f"gpu{card ^ 1}", topology="nvswitch", **link),
                "Links.upload": checked("links", topology="pcie", gbytes_per_s=26 if card == 1 else 55),
                "Links.all_reduce": checked("links", together_gbytes_per_s=200 * by["all_reduce"]),
                "State.counters": checked("state", lifetime_corrected=change.get("corrected", card % 2)),
            }
            store_card(f"nodes/n{node}", f"n{node}", card, cases, gpu_uuid=f"GPU-{node}-{card}")


def outliers(status):
    """What is said of each card or node, by its name."""
    *lines, _ = report("peers nodes --drain list -o fleet", status).splitlines()
    return {line.partition(" stands out from the fleet: ")[0].partition(" (")[0]: line for line in lines}


@pytest.mark.slow
def test_twenty_healthy_fleets_raise_no_outlier():
    for seed in range(20):
        store_fleet((8, 12, 24, 64)[seed % 4], 4, 0.005 + 0.025 * seed / 19, seed)
        assert "stands out" not in report("peers nodes")


@pytest.mark.slow
def test_among_512_cards_each_kind_of_outlier_is_named():
    failing = {
        1: ({"all_reduce": 1 / 20}, "n1", "Links.all_reduce"),
        (2, 5): ({"busy": 1 / 10}, "n2", "together_gbytes_per_s of nvswitch links at gpu5"),
        3: ({"link": 0.72}, "n3", "gbytes_per_s of nvswitch links"),
        (4, 0): ({"rate": 0.92}, "n4 gpu0", "gflops of Stress.matmul"),
        (5, 7): ({"time": 1.08}, "n5 gpu7", "the time of gemm"),
        (6, 2): ({"degrees": 19}, "n6 gpu2", "temperature_max_c"),
        7: ({"rate": 0.92}, "n7", "gflops of Stress.matmul"),
    }
    watched = {
        (8, 1): ({"rate": 0.955}, "Watch: n8 gpu1", "gflops"),
        (9, 1): ({"corrected": 5000}, "Watch: n9 gpu1", "lifetime_corrected of State.counters is 5000"),
    }
    for planted, status in ((watched, 0), (failing | watched, 1)):
        store_fleet(64, 8, 0.005, planted={place: change for place, (change, _, _) in planted.items()})
        found = outliers(status)
        assert set(found) == {name for _, name, _ in planted.values()}
        assert [cause for _, name, cause in planted.values() if cause not in found[name]] == []
        assert [line.split()[0] for line in read("list").splitlines()] == [f"n{n}" for n in range(1, 8) if status]
        assert all("Watch: n8 gpu1" in read(f"fleet/{page}") for page in ("summary.md", "report.html"))


def test_a_few_nodes_show_no_spread_and_one_card_of_two_does_not_blame_its_node():
    planted = {(0, 0): {"rate": 0.87}}
    store_fleet(7, 2, 0.005, planted=planted)
    assert outliers(0) == {}
    store_fleet(16, 2, 0.005, planted=planted)
    assert list(outliers(1)) == ["n0 gpu0"]
