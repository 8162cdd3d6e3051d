"""The tier hunt under its commands, and cuBLAS's known faults on a made-up card that has them."""

import os
import re

import pytest
from harness import attempt, results, run, run_failing, write

DROPPED = "Gemmex.Matches/vendor_bf16_f32_TN_m8_n8_k11528_exact"
HUGE_LD = "Gemmex.Matches/vendor_bf16_f32_TN_m64_n4_k64_bLd1073741888_exact"
BOTH = "assay-validate -L '^gemmex$' -L gpu0"


@pytest.fixture(autouse=True)
def one_card(machine):
    os.environ.update(FAKE_GPUS="1")


def cases():
    return results("results/gpu0.xml").cases


def test_the_selected_routines_share_the_duration_and_the_report_has_their_search():
    run("assay-validate hunt --duration 2s -L '^(add|pow)$'")
    hunts = cases()
    assert set(hunts) == {f"{routine}.Hunt/vendor_{letter}" for routine in ("Add", "Pow") for letter in "sd"}
    for hunt in hunts.values():
        _, *cells = hunt.properties["searched"].split()
        assert sum(int(cell.split(":")[2]) for cell in cells) == int(hunt.properties["trials"]) >= 24
        assert hunt.properties["routes"] == "0"
    assert sum(hunt.seconds for hunt in hunts.values()) > 1.5  # a share of all routines would be a tenth


def test_settings_that_a_hunt_cannot_use_are_refused():
    for options, cause in (
        ("--tier hunt -N 8", "draws its own"),
        ("--tier hunt --duration forever", "needs an end"),
        ("--duration 1s", "needs --tier"),
        ("--case Add.Matches/host_s_m1_n1 -N 8", "takes no other"),
        ("--case Add.Hunt/host_s", "full name"),
        ("--case ''", "full name"),
        ("--tier stress --case Add.Matches/host_s_m1_n1", "no routine's cases"),
        ("--dev cpu --case Add.Matches/host_s_m1_n1_chained", "only a GPU"),
    ):
        assert cause in run(f"assay {options}", 2)


def test_a_card_that_a_trial_spoils_fails_that_hunt_alone():
    run_failing("assay-validate hunt --duration 0.1s -L '^add$'", FAKE_FAULTS="*Hunt/vendor_s=poison")
    hunts = cases()
    assert {name: hunt.status for name, hunt in hunts.items()} == {"Add.Hunt/vendor_s": "failed", "Add.Hunt/vendor_d": "passed"}
    assert hunts["Add.Hunt/vendor_s"].message.startswith("vendor_s_m1_n1: an illegal memory access")
    alone = run_failing("assay --tier hunt --routine add", FAKE_FAULTS="*Hunt/vendor_s=poison")
    assert "--case Add.Matches/vendor_s_" in alone


def test_the_faults_of_cublas_are_named_in_the_verdict_until_a_version_mends_them():
    os.environ.update(GTEST_FILTER=f"{DROPPED}:{HUGE_LD}:*vendor_bf16_f32_TN_m1_n1_*", FAKE_GPU_BYTES="1e10")
    verdict = re.search("Verdict: PASSED.*", run(BOTH, FAKE_CUBLAS="13.1.0"))[0]
    assert "Known fault in cublas 13.1.0: cublasLtMatmul drops" in verdict and "13.8.0 mends it" in verdict
    assert all("known_issue" in cases()[name].properties for name in (DROPPED, HUGE_LD))

    for version, options, failed in (
        ("13.1.0", "--strict", {DROPPED}),
        ("13.1.1", "", {HUGE_LD}),
        ("13.8.0", "", {DROPPED, HUGE_LD}),
        ("12.4.5", "", {DROPPED, HUGE_LD}),
    ):
        command = f"assay --dev 0 --routine gemmex {options} --gtest_filter="
        statuses = {name: attempt(command + name, FAKE_CUBLAS=version)[0] for name in (DROPPED, HUGE_LD)}
        assert {name for name, status in statuses.items() if status not in (0, 3)} == failed


def test_another_fault_in_the_shape_of_a_known_one_still_fails():
    command = f"assay --dev 0 --routine gemmex --gtest_filter={DROPPED}"
    assert "Known fault" in run(command, 3, FAKE_CUBLAS="13.1.0")
    assert "check 'exact' failed" in run(command, 1, FAKE_CUBLAS="13.1.0", FAKE_FAULTS="*=local")
    assert "check 'exact' failed" in run(f"assay --dev 0 --case {DROPPED}", 1, FAKE_CUBLAS="13.1.0")


def test_lapacks_svd_of_thin_matrices_raises_no_false_alarm():
    for shape in ("m3_n150", "m171_n3"):
        run(f"assay --dev cpu --no-timing --case Gesvj.Matches/host_s_{shape}_b3000")


def test_a_hunt_steps_over_a_users_known_issue_and_goes_on():
    command = "assay --dev 0 --tier hunt --duration 0.1s --routine add --known-issues issues --gtest_output=xml:out.xml"
    write("issues", "openblas 0 99 routine=add,implementation=vendor exact<=inf made up\n")
    run(command, 3, FAKE_FAULTS="*=wrong")  # nothing is left to judge
    hunt = results("out.xml").cases["Add.Hunt/vendor_s"].properties
    assert hunt["excused_trials"] == hunt["trials"]
    write("issues", "openblas 0 99 routine=add,m<100 exact<=inf made up\n")
    assert "vendor_s_m100_n1: check 'exact'" in run(command, 1, FAKE_FAULTS="*=wrong")
