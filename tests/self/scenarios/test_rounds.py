"""A fleet passes only if all of its files were read, and are of one round of tests."""

from pathlib import Path

import pytest
from harness import Case, read, run, write
from made_up import checked, gemm, report, store_card, store_node

pytestmark = pytest.mark.usefixtures("healthy_node")


def drained(options=""):
    """The nodes on the drain list."""
    run(f"assay-report peers nodes --drain list {options}; [[ $? == $([[ -s list ]] && echo 1 || echo 0) ]]")
    return [line.partition("\t")[0] for line in read("list").splitlines()]


def store_fleet(*properties):
    for number, own in enumerate(properties, 1):
        store_node(f"nodes/n{number}", f"n{number}", 2, **own)


def test_results_of_an_earlier_round_are_stale():
    now, days_ago, months_ago, ahead = ({"date": f"{day}T12:00:00Z"} for day in ("2025-12-30", "2025-12-24", "2025-09-30", "2125-01-01"))
    store_fleet(now, days_ago, months_ago)
    assert drained() == ["n3"]
    assert "\tUNKNOWN: gpu0 (GPU-n30) is stale" in read("list")
    assert drained("--round 5") == ["n2", "n3"]
    assert drained("--round 100") == []
    store_fleet(months_ago, now, months_ago)
    assert drained() == ["n1", "n3"]
    for node in ("n1", "n2", "n3"):
        store_node(f"fresh/{node}", node, 2, tier="health", **now)
    assert drained("fresh") == ["n1", "n3"]
    store_fleet(now, now, ahead)
    assert drained() == []


def test_a_node_that_ran_another_tier_or_a_shorter_burn_in_is_named():
    store_fleet({}, {"tier": "health"}, {})
    assert drained() == ["n2"]
    report("summary nodes", 1)
    store_fleet(*({"tier": "stress", "burn_in_seconds": seconds} for seconds in (28800, 28807, 60)))
    assert drained() == ["n3"]


def test_the_same_cards_may_come_in_a_folder_for_each_tier():
    for tier in ("health", "perf"):
        store_node(f"nodes/{tier}", "a", 2, tier=tier)
    assert drained() == []


def test_a_retest_completes_the_round_and_the_history_stays_in_view():
    wrong = gemm() | {"Gemm.Matches/a": Case("failed", "it is off", {"routine": "gemm"})}
    store_fleet({}, {}, {})
    store_card("nodes/n2", "n2", 1, wrong)
    options = "--nodes 'n[1-4]' -o fleet --retest first"
    for node in ("n2", "n4"):
        store_node(f"first/{node}", node, 2)
    assert drained(options) == []
    assert "n2. Before: n2 gpu1 (GPU-n21) is wrong" in read("fleet/summary.md")
    assert "n4. Before: n4 is missing" in read("fleet/report.html")

    store_card("first/n2", "n2", 1, wrong)
    assert drained(options) == ["n2"]
    store_node("second/n2", "n2", 2)
    assert drained(options + " --retest second") == []
    assert drained("--retest second --retest first") == ["n2"]


def test_an_older_run_is_no_retest():
    store_fleet({"date": "2025-12-30T12:00:00Z"}, {"date": "2025-12-30T12:00:00Z"})
    store_card("nodes/n2", "n2", 1, gemm(2), date="2025-12-30T12:00:00Z")
    for date, expected in (("2025-12-30T11:00:00Z", ["n2"]), ("2025-12-30T13:00:00Z", [])):
        store_node("retest/n2", "n2", 2, date=date)
        assert drained("--retest retest") == expected


def test_a_late_retest_makes_no_node_stale_and_needs_as_long_a_burn_in():
    store_fleet(*[{"date": "2025-12-01T12:00:00Z", "burn_in_seconds": 28800}] * 3)
    store_node("retest/n2", "n2", 2, date="2025-12-30T12:00:00Z", burn_in_seconds=28800)
    assert drained("--retest retest") == []
    for node in ("n1", "n2", "n3"):
        store_node(f"retest/{node}", node, 2, burn_in_seconds=60)
    assert drained("--retest retest") == ["n1", "n2", "n3"]


def test_the_history_tells_of_a_regression_that_a_retest_mended():
    store_fleet({}, {})
    run("cp -r nodes baseline && mkdir retest && cp -r nodes/n2 retest")
    store_card("nodes/n2", "n2", 1, gemm(1.07))
    history = report("peers nodes --baseline baseline --retest retest").partition("Before: ")[2]
    assert history.startswith("n2 gpu1")


def test_a_node_that_judged_fewer_cases_is_named():
    store_fleet({}, {}, {})
    for card in (0, 1):
        store_card("nodes/n2", "n2", card, {"Gemm.Matches/a": gemm()["Gemm.Matches/a"]})
    assert drained() == ["n2"]


def test_a_packed_node_is_named_unless_it_was_unpacked_too():
    store_fleet({}, {}, {})
    run("tar -C nodes -czf nodes/n3.tar.gz n3")
    assert drained() == []
    run("rm -r nodes/n3")
    assert "n3.tar.gz" in report("peers nodes", 1)


def test_a_lone_card_is_held_to_its_floors():
    h100 = {"gpu_name": "NVIDIA H100 80GB HBM3"}
    store_node("one", "a", 1, copy_gbytes_per_s=3000, **h100)
    report("summary one")
    store_node("one", "a", 1, copy_gbytes_per_s=100, **h100)
    assert "below its floor" in report("summary one", 1)
    store_node("one", "a", 1, copy_gbytes_per_s=1500, copy_floor=1200, **h100)
    report("summary one")
    for of_check, of_file in ((100, None), (3000, 100)):
        floors = {"Floors.Holds/copy": checked("floors", measure="copy", gbytes_per_s=of_check, floor=2400)}
        store_card("one", "a", 0, floors, copy_gbytes_per_s=of_file, **h100)
        assert "copy reaches 100 GB/s" in report("summary one", 1)


def test_a_retest_must_repeat_what_it_replaces():
    store_fleet({}, {})
    store_card("nodes/n2", "n2", 1, gemm() | {"Gemm.Matches/a": Case("failed", "it is off", {"routine": "gemm"})})
    for case in ({}, {"Gemm.Matches/a": Case("skipped", "no room")}):
        store_node("retest/n2", "n2", 2)
        store_card("retest/n2", "n2", 1, {"Gemm.Matches/b": gemm()["Gemm.Matches/b"]} | case)
        assert drained("--retest retest") == ["n2"]
        assert "such as gpu1 Gemm.Matches/a" in read("list")
    store_fleet({}, {})
    for path in ("retest/n2", "absent"):
        assert "a results folder for each of its nodes" in report(f"peers nodes --retest {path}", 1)


def test_what_file_systems_leave_in_a_folder_is_passed_over():
    store_fleet({}, {})
    Path("nodes/lost+found").mkdir()
    write("nodes/n1/._gpu0.xml", "\0\5\26\7 Mac OS X")
    assert drained() == []


def test_a_compressed_file_is_named_unless_it_was_unpacked_too():
    store_node("one", "a", 2)
    run("gzip -k one/gpu1.xml && assay-report summary one && rm one/gpu1.xml")
    assert "gpu1.xml.gz: it is compressed" in report("summary one", 1)


def test_a_run_that_failed_does_not_pass_without_its_run_xml():
    run("assay-health --results results --require-gpus 2", 1)
    Path("results/run.xml").unlink()
    for results in ("results", "results/gpu0.xml"):
        assert "run.xml is missing" in report(f"summary {results}", 1)


def test_nodes_are_named_as_in_slurm():
    store_fleet({}, {})
    for nodes in ("'n1, n2'", "'n[1-2]'", "'n[1, 2],'", "'n1 n2'", "n1 --nodes n2", "$'n1\\r\\nn2'"):
        assert drained(f"--nodes {nodes}") == []
    assert drained("--nodes 'n[1-3],r[1-2]n[09-10]'") == ["n3", "r1n09", "r1n10", "r2n09", "r2n10"]
    for nodes in ("n[1-", "n1]", "n[2-1]", "n[a]", "n[]", "n[1-2-3]", ",", "n[0-99999999999]", "n[0-9999][0-9999]"):
        assert "--nodes" in report(f"peers nodes --nodes '{nodes}'", 2)
