"""What a check shares with the routines. ../fake_checks.cpp has one for a card, `lone`, and one for a node, `joint`."""

import os

import pytest
from cards import alone, expect_failed_run, expect_failures, expect_refusal, locks, stored
from harness import results, run, run_failing

CTEST = '"$CTEST" -j 16 --no-tests=error'
BOTH = f"{CTEST} -L 'lone|joint'"
CASES = ["Joint.Holds/copy", "Lone.Holds/first", "Lone.Holds/second", "Lone.Holds/third"]


@pytest.fixture(autouse=True)
def made_up_checks(small_machine):
    os.environ["FAKE_CHECKS"] = "lone joint"


def passed(device):
    return [name for name, case in stored(device).cases.items() if case.status == "passed"]


def test_each_card_gets_its_cases_in_its_own_file_and_a_check_locks_what_it_uses():
    output = run(BOTH, ASSAY_DEV="0,1")
    assert "Verdict: PASSED on 2 GPUs" in output
    assert "1 with a warning: made-up warning" in output
    assert passed("gpu0") == passed("gpu1") == CASES
    assert stored("gpu1").cases["Lone.Holds/third"].properties["routine"] == "lone"
    held = locks("-L 'lone|joint'", ASSAY_DEV="0,1,cpu", ASSAY_SPREAD=1)
    assert held == {"gpu0.lone": ["gpu0"], "gpu1.lone": ["gpu1"], "joint": ["cpu", "gpu0", "gpu1"]}


def test_a_finding_an_exception_or_a_crash_fails_the_run():
    output = run_failing(BOTH, FAKE_FAULTS="gpu1/Lone*second=time2000")
    message = expect_failed_run(output, "gpu1", "check 'patience' failed: it took too long\n")
    assert "--gtest_filter=Lone.Holds/second" in message
    expect_failures("gpu0", 0)
    run_failing(f"{CTEST} -L joint", FAKE_FAULTS="gpu1/stress=copythrow")
    assert expect_failures("gpu0", 1, "made-up error") == stored("gpu0").cases["Joint.Holds/copy"].message
    assert "FAILED, and the run is incomplete" in run_failing(f"{CTEST} -L joint", FAKE_FAULTS="gpu1/stress=copyabort")


@pytest.mark.slow
def test_a_case_that_ends_the_process_fails_alone_and_keeps_its_properties():
    for fault, cause in (("abort", "signal 6"), ("hang", "did not return within 2 s"), ("poison", "illegal memory")):
        output = run_failing(f"{CTEST} -L lone", ASSAY_TIMEOUT="2s", FAKE_FAULTS=f"gpu1/Lone*second=copy{fault}")
        expect_failed_run(output, "gpu1", cause)
        assert passed("gpu1") == ["Lone.Holds/first", "Lone.Holds/third"]
        assert stored("gpu1").cases["Lone.Holds/second"].properties["routine"] == "lone"


@pytest.mark.slow
def test_baselines_and_peers_serve_them():
    run(BOTH, ASSAY_RESULTS="old")
    assert "8 same" in run(BOTH, ASSAY_BASELINE="old")
    assert "3 same" in run(BOTH, ASSAY_BASELINE="old", GTEST_FILTER="gpu0/Joint*:*first")
    run_failing(BOTH, ASSAY_BASELINE="old", FAKE_FAULTS="*/Lone*first=time108 */stress=time108")
    expect_failures("gpu0", 2, "slower")
    assert {name.partition("Keeps/")[2] for name in stored("gpu0").failures()} == set(CASES[:2])
    expect_failed_run(run_failing(BOTH, FAKE_FAULTS="gpu1/Lone*=time200"), "gpu1", "lone takes 100% longer")


def test_without_a_launcher_they_run_beside_the_routines_and_do_not_stand_in_for_them():
    assert alone("--dev 1 --routine={lone,joint,add}", "assay", FAKE_GPUS=2)[0] == 0
    card = results("out.xml")
    assert card.properties["device"] == "gpu1"
    assert {*CASES, "Add.Matches/vendor_s_m1_n1"} < set(card.cases)
    alone("--routine={lone,add} -N 100000")
    assert "FAILED, because no routine was judged on gpu0" in run("assay-report summary out.xml", 1)


def test_what_the_tier_lacks_is_refused():
    del os.environ["ASSAY_RESULTS"]
    expect_refusal("--duration 5s", "--duration needs --tier stress")
    expect_refusal("--routine stress", "the quick tier does not have it")
    expect_refusal("--tier stress --routine add", "the stress tier does not have it")
    expect_refusal("--tier stress -N 8 -N 9", "one size at most")
    run_failing('ln -sf "$BUILD/assay-fake" bin/assay && "$CTEST"', ASSAY_TIER="stress", ASSAY_DURATION="soon")
    assert any("--duration soon: not a time" in message for message in stored("run").failures().values())
