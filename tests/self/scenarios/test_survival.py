"""Crashes, hangs, interruptions, full disks and lack of memory: none may pass, and none may lose a result."""

import os
import re
from pathlib import Path

import pytest
from harness import attempt, read, results, run, run_failing, write

CTEST = '"$CTEST" -j 16 --no-tests=error'
ALONE = "assay --dev 0 --routine gemm"
SECOND_GEMM = "Gemm.Matches/vendor_s_NN_m2_n2_k2_b2"


@pytest.fixture(autouse=True)
def one_card(small_machine):
    os.environ["FAKE_GPUS"] = "1"


def in_second_gemm(fault):
    return {"FAKE_FAULTS": f"*Gemm*_s_*_m2_*={fault}"}


def failures(device="gpu0"):
    return results(f"results/{device}.xml").failures()


def passes():
    return results("results/gpu0.xml").count("passed")


@pytest.mark.slow
def test_a_case_that_ends_the_process_fails_under_its_name_and_the_rest_run():
    for fault, cause in (
        ("segfault", "its last output"),
        ("abort", "signal 6"),
        ("kill", "signal 9"),
        ("exit", "the case called exit"),
        ("_exit", "exited with status 0"),
        ("hang", "did not return within 2 s"),
        ("poison", "illegal memory access"),
        ("noalloc", "failure to allocate"),
        ("noclock", "every timing sample was discarded"),
    ):
        assert cause in run_failing(CTEST, ASSAY_TIMEOUT="2s", **in_second_gemm(fault))
        ((name, message),) = failures().items()
        assert (name, passes()) == (SECOND_GEMM, 17)
        assert cause in message
        assert "journal" not in re.search("replay: .*", message)[0]
        assert "incomplete" not in results("results/gpu0.xml").properties


@pytest.mark.slow
def test_every_case_may_crash_but_only_five_may_hang():
    run_failing(CTEST, FAKE_FAULTS="*Gemm*=abort")
    assert len(failures()) == 6
    assert "the run is incomplete" in run_failing(f"{CTEST} -L gemm", ASSAY_TIMEOUT="0.2s", FAKE_FAULTS="*Gemm*=hang")
    assert "5 cases hung" in failures()["Gemm.RanToTheEnd"]


def test_an_exit_status_that_contradicts_the_results_fails():
    run_failing(CTEST, **in_second_gemm("lie"))
    assert "status 0, which does not fit its results" in str(failures())


def test_a_card_that_cannot_be_opened_gets_one_message():
    run_failing(CTEST, FAKE_GPUS=2, FAKE_FAULTS="gpu1/open=throw")
    assert (list(failures("gpu1").values()), passes()) == (["assay: made-up error"], 18)
    output = run_failing(f"{CTEST} -FC assay_results", FAKE_FAULTS="gpu0/open=throw")
    assert re.search("made-up error.*Verdict: FAILED", output, re.DOTALL)


def test_without_a_launcher_the_program_still_fails_and_names_the_case():
    for fault in ("abort", "exit", "hang", "poison"):
        write("old.xml", "an earlier run's")
        output = run_failing(f"{ALONE} --timeout 1s --gtest_output=xml:old.xml", **in_second_gemm(fault))
        assert re.search(f"FAILED +(in )?{SECOND_GEMM}", output)
        assert not re.search("(ok|FAILED) +Gemm.Matches/vendor_s_NN_m3", output)
        assert "earlier" not in read("old.xml")


def test_an_interrupted_run_keeps_what_ended_and_is_marked_incomplete():
    for runner in ('"$CTEST"', "assay-validate"):
        for signal in ("-INT -- -$run", "-TERM -- -$run", "-TERM $run"):
            # Without its files of earlier runs, CTest starts the tests in order.
            script = f"""rm -rf results Testing; set -m; {runner} -j 1 & run=$!
                until grep -qs 'm2_n2.*replay' results/.runs/*/attempts/gpu0-gemm.1.journal; do sleep 0.05; done
                kill {signal}; wait $run; status=$?
                for _ in {{1..100}}; do grep -qsaF "$PWD/results" /proc/[0-9]*/cmdline || exit $status; sleep 0.1; done"""
            run_failing(script, **in_second_gemm("hang"))
            assert passes() == 7
            assert failures()["Gemm.RanToTheEnd"] == f"the test was interrupted, in {SECOND_GEMM}"
            assert "the run is incomplete" in run("assay-report summary results", 1)


def test_a_run_that_stops_between_two_tests_is_incomplete_too():
    run_failing(f"{CTEST} -L add -FC assay_results")
    assert list(failures("gpu0")) == list(failures("run")) == ["Assay.RanToTheEnd"]


@pytest.mark.slow
def test_ctests_timeout_keeps_what_ended():
    assert "FAILED, and the run is incomplete" in run_failing(f"{CTEST} --timeout 3", **in_second_gemm("hang"))
    assert passes() == 13
    assert failures()[SECOND_GEMM].startswith("the test was interrupted")


def test_a_folder_that_cannot_be_written_fails_the_run():
    write("file", "")
    for runner in (CTEST, "assay-validate"):
        for folder in ("file/results", "/proc/results"):
            assert re.search(f"{folder}.*Verdict: FAILED", run_failing(runner, ASSAY_RESULTS=folder), re.DOTALL)


def test_a_full_disk_fails_the_run():
    # A limit on file size stands in for a full disk: the write fails in the same way, and it needs no root.
    for kibibytes in (1, 4, 12):
        output = run_failing(f"trap '' XFSZ; ulimit -f {kibibytes}; {CTEST}")
        assert "Verdict: FAILED" in output
        assert "PASSED" not in output
        run("assay-report summary results", 1)
    assert "out.xml was not written whole" in run("trap '' XFSZ; ulimit -f 4; assay --gtest_output=xml:out.xml", 1)


def test_a_case_that_cannot_fit_is_skipped_before_it_allocates():
    for card, reason in (("1e9", "not enough memory on the card"), ("1e18", "not enough host memory")):
        output = run(f"{ALONE} -N 500000 --gtest_output=xml:out.xml", FAKE_GPU_BYTES=card)
        assert re.search(reason + r": \d{13,} bytes needed, \d+ free", output)
        assert "2 skipped: not enough" in run("assay-report summary out.xml")
    only_skips = 'ASSAY_RESULTS= "$BUILD/assay-fake" --routine add -N 9000'
    assert "only cases that were skipped" in run(only_skips, 3, FAKE_GPU_BYTES="1e6")


@pytest.mark.slow
def test_a_card_with_only_skips_fails_even_if_another_passes():
    write("issues", "openblas 0 99 */vendor_* element<=inf made up\n")
    for cards, device in ((2, "gpu0"), (1, "run")):
        run_failing(f"{CTEST} -L gemm", ASSAY_KNOWN_ISSUES="issues", FAKE_FAULTS="gpu0/*=wrong", FAKE_GPUS=cards)
        assert list(failures(device)) == ["Assay.JudgedSomething"]


def test_on_a_real_gpu_an_illegal_address_fails_its_case_alone():
    if attempt('"$BUILD/assay-illegal" --list-devices --dev 0')[0] != 0:
        pytest.skip("it needs a GPU")
    Path("bin/assay").unlink()
    Path("bin/assay").symlink_to(os.environ["BUILD"] + "/assay-illegal")
    run_failing(f"{CTEST} -L add", ASSAY_DEV=0, ASSAY_SHAPES="--range 1:3:1", GTEST_FILTER="*/illegal_*")
    assert (list(failures()), passes()) == ([f"Add.Matches/illegal_{letter}_m2_n2" for letter in "sd"], 4)
    assert "cudaErrorIllegalAddress" in failures()["Add.Matches/illegal_s_m2_n2"]
