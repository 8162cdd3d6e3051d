"""A reader accounts for every file and every card, and its verdict says what was tested."""

import os

import pytest
from harness import SOURCE, Case, read, results, run, write
from made_up import gemm, report, store_card, store_node, timed, verdict

pytestmark = pytest.mark.usefixtures("machine")


def test_only_a_judged_run_without_failures_passes():
    store_card("run", "a", 0, {"Add.y": Case("skipped", "why")})
    verdict("run", 1)
    store_card("run", "a", 0, {"Add.x": Case(), "Add.y": Case("skipped", "why"), "Add.z": Case("skipped", "why")})
    assert "2 skipped: why" in report("summary run")
    store_card("run", "a", 1, {"Add.x": Case("failed")})
    verdict("run", 1)


def test_a_folder_must_hold_every_device_of_its_run():
    store_node("run", "a", 2, run_id=1, run_devices="gpu0 gpu1")
    for other in (".earlier/gpu0.xml", "logs/gpu0.xml", "notes/mine.txt"):
        write(f"run/{other}", "not read")
    assert verdict("run") == "PASSED on 2 GPUs. Tier: perf."
    assert "part of a run that also tested gpu1." in verdict("run/gpu0.xml")
    os.remove("run/gpu1.xml")
    assert "a gpu1 is missing" in verdict("run", 1)
    for command in ("csv", "json", "rank", "speed", "floors", "merge -o merged"):
        assert "a gpu1 is missing" in report(f"{command} run", 1)
    verdict("merged", 1)


def test_a_file_of_another_run_is_stale_unless_both_runs_are_named():
    for earlier in ({"run_id": 9, "date": "2026-01-01T00:00:00Z"}, {}):
        store_node("run", "a", 3, **earlier)
        store_node("run", "a", 2, run_id=1, run_devices="gpu0 gpu1", date="2026-01-02T00:00:00Z")
        text = verdict("run", 1)
        assert "run/gpu2.xml is stale" in text and "gpu1.xml" not in text
    store_node("one", "a", 2, run_id=1, run_devices="gpu0 gpu1")
    store_node("two", "a", 3, run_id=2, run_devices="gpu0 gpu1 gpu2", tier="quick")
    assert verdict("one two") == "PASSED on 3 GPUs. Tiers: perf, quick."
    report("merge one two -o both && assay-report summary both")


def test_nodes_with_one_host_name_stay_apart():
    for node, gpus in {"a": 2, "b": 2, "c": 1, "d": 0}.items():
        store_card(node, "vm", "cpu", gemm(), gpu_name=None, gpu_uuid=None, tier=None)
        store_node(node, node, gpus, host_name="vm")
    assert "PASSED on 4 GPUs in 2 nodes." in verdict("a b")
    assert "vm#2 is missing: the node has results of 1 of 2 GPUs" in verdict("a c", 1)
    assert "1 of 2 GPUs" in verdict("c/*.xml a/*.xml", 1)
    assert "0 of 2 GPUs" in verdict("a d", 1)


def test_a_refused_command_and_a_later_merge_leave_no_earlier_report():
    store_node("two", "a", 2, run_id=1)
    store_node("one", "a", 1, run_id=2)
    store_node("other", "b", 1, run_id=3)
    report("peers two -o out && assay-report peers --help -o out && test -s out/summary.md")
    report("peers two --gpus eight -o out", 2)
    assert os.listdir("out") == []

    report("merge two -o merged")
    report("merge one other -o merged", 1)
    assert verdict("merged", 1).startswith("FAILED")
    assert report("merge one -o merged && ls merged").split() == ["gpu0.xml", "gpu1.xml.kept", "run.xml.kept"]


def test_a_card_counts_once_and_a_copy_is_no_node():
    store_node("nodes/a", "a", 2, run_id=1)
    store_node("nodes/b", "a", 2, run_id=2)
    text = verdict("nodes")
    assert "on 2 GPUs in 2 nodes." in text and "GPU-a0 is one card, in a, b." in text
    assert "b is missing: the node has results of 0 of 2" in report("peers nodes --nodes a,b", 1)
    os.symlink("gone", "nodes/d")
    assert "d is missing" in report("peers nodes", 1)
    store_node("twins", "a", 2, run_id=1, gpu_uuid="GPU-a0")
    assert "1 of 2 GPUs" in report("peers twins --gpus 2", 1)
    run("rm nodes/d && cp -r nodes/a nodes/c")
    assert "c is missing: its results are a copy of those of a" in verdict("nodes", 1)


def test_a_fleets_report_is_never_its_input():
    store_node("nodes/a", "a", 1)
    store_node("nodes/b", "b", 1)
    os.mkdir("nodes/report")
    for folder in ("nodes/report", "nodes") * 2:
        report(f"peers nodes -o {folder}")
    store_card("nodes/b", "b", 0, gemm(2))
    assert "b gpu0 (GPU-b0) is slow" in report("peers nodes -o nodes", 1)
    assert "b gpu0 (GPU-b0) is slow" in verdict("nodes", 1)
    assert "holds no result files" in verdict("nodes/report", 1)


def test_bad_input_replaces_a_green_report():
    store_node("nodes/a", "a", 2)
    store_node("nodes/b", "b", 2)
    run("cp -r nodes cut && truncate -s 500 cut/b/gpu1.xml")
    for inputs in ("absent", "nodes --baseline absent", "cut"):
        report("peers nodes -o fleet")
        report(f"peers -o fleet {inputs}", 1)
        assert read("fleet/summary.md").startswith("## assay: FAILED")
        assert results("fleet/fleet.xml").count("failed") == 1
    assert "b is unreadable: cut/b/gpu1.xml: " in verdict("cut", 1)


def test_a_bad_or_joined_file_is_refused_by_name():
    store_node("run", "a", 2)
    joined = read("run/gpu0.xml") + read("run/gpu1.xml")
    root = '<testsuites tests="0" failures="0" format_version="{}" device="{}"'
    for text, cause in [
        ("", ""),
        (root.format(1, "cpu") + "><testsuite>", ""),
        ("<testsuites/>", "not a result file"),
        (root.format(1, "../x") + "/>", "not a result file"),
        (root.format(2, "cpu") + "/>", "format 2 is newer"),
        (joined, "it is several files joined"),
        (joined.replace('</testsuites><testsuites tests="2" failures="0">', ""), "it holds the results of several"),
    ]:
        write("bad.xml", text)
        assert f"is unreadable: bad.xml: {cause}" in verdict("bad.xml", 1)


def test_results_are_found_at_any_depth():
    store_node("nodes/a", "a", 1)
    store_node("nodes/b/results", "b", 1)
    os.symlink("..", "nodes/a/up")
    report("peers nodes --nodes a,b")
    store_card("nodes/b/results", "b", 0, {"Gemm.a": Case("failed", "why")})
    assert "FAILED on 1 of 2 nodes and 1 of 2 GPUs. Failing: b gpu0 (GPU-b0)." in verdict("nodes", 1)
    store_node("nodes", "c", 1)
    verdict("nodes", 1)


def test_a_node_that_differs_is_named():
    usual = {"driver_version": 580, "vbios_version": 96.1}
    for node in "ab":
        store_node(f"nodes/{node}", node, 2, **usual)
    assert "Another" not in verdict("nodes")
    for key, trait in {
        "driver_version": "driver",
        "vbios_version": "VBIOS",
        "gpu_name": "model",
        "tier": "tier",
    }.items():
        store_node("nodes/c", "c", 2, **usual | {key: "odd"})
        assert f"Another {trait} on c: odd, where others have" in verdict("nodes", key == "tier")


def test_the_verdict_says_what_was_narrowed():
    narrowed = {"filter": "Gemm.*", "shape_options": "-N 4", "narrowed": "CTest ran 1 of 23 tests"}
    remarks = ["A fault is known.", "filter Gemm.*", "options -N 4", "CTest ran 1 of 23 tests", "Left out: add, pow."]
    remarks += ["Hidden from CUDA, and not tested: GPU-7.", "Tier: perf."]
    for status, start in [("passed", "PASSED on 1 GPU. "), ("failed", "FAILED on 1 GPU. Failing: gpu0 (GPU-a0).")]:
        cases = {"Gemm.a": timed("gemm", 100, caveat="A fault is known."), "Gemm.b": Case(status)}
        store_card("run", "a", 0, cases, routines_left_out="add pow", hidden_gpus="GPU-7", **narrowed)
        text = verdict("run", status == "failed")
        assert text.startswith(start) and [remark for remark in remarks if remark not in text] == []
    store_card("run", "a", 1, gemm(), routines_left_out="fft2 pow")
    assert "Left out: pow." in verdict("run", 1), "a routine that ran on one card was not left out"


def test_each_ci_template_gates_and_keeps_junit_within_its_services_limits():
    names = ("Jenkinsfile", "github-actions.yml", "gitlab-ci.yml")
    jenkins, github, gitlab = (read(SOURCE / "ci/templates" / name) for name in names)
    assert all("ASSAY_BASELINE" in text and "assay-report baseline" in text for text in (jenkins, github, gitlab))
    assert any("junit " in line and "keepProperties: true" in line for line in jenkins.splitlines())

    # GitLab takes files under 30 MB, 100 MB of them from a job, and only the first case of each name.
    assert "merge --brief" in gitlab
    run('mkdir run && gzip -dc "$SOURCE/tests/self/format_1/results/full-gpu0.xml.gz" >run/gpu0.xml')
    report("merge run --brief -o junit")
    assert 16 * os.path.getsize("junit/gpu0.xml") < 30e6 and len(results("junit/gpu0.xml").cases) == 11612
    assert "would strip" in report("merge run --brief -o run", 1)
    store_card("run", "a", 0, [("Add.x", Case()), ("Add.x", Case("failed", "why", {"attempt": 2}))])
    report("merge run --brief -o junit")
    assert list(results("junit/gpu0.xml").cases) == ["Add.x", "Add.x (attempt 2)"]
