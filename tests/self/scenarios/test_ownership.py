"""A run owns its results: no retry, rerun, second run or full disk turns a failure green."""

import random
import shutil
from pathlib import Path

import pytest
from harness import attempt, looks_green, read, results, run, run_failing, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("small_machine")]
RUNNERS = ("assay-validate", '"$CTEST"')
WRONG_CASE = "Gemm.Matches/vendor_s_NN_m2_n2_k2_b2"


def fail_once(command, **variables):
    """Runs a command in which one case on gpu1 is wrong, at its first attempt only."""
    write("once/1-gemm", "*_s_*_m2_*=wrong")
    return run_failing(command, **variables)


def keeps_the_failure():
    return '<failure message="check' in read("results/gpu1.xml") and not looks_green()


def before_launcher(line):
    """Runs the line of shell, in this folder, whenever the launcher starts."""
    write("bin/assay-launch", f'#!/bin/bash\n(cd "{Path.cwd()}"; {line}) || exit\nexec "$BUILD/assay-launch" "$@"\n')


def test_a_retry_adds_to_the_record():
    for runner in RUNNERS:
        fail_once(f"{runner} --repeat until-pass:2")
        assert keeps_the_failure()
        assert results("results/gpu1.xml").cases[WRONG_CASE].properties["attempt"] == "2"
        assert "Attempt 2" in read("results/logs/gpu1-gemm.txt").partition("FAILED")[2]
    run("assay-validate -L add --repeat until-fail:2")


def test_a_rerun_continues_the_run_unless_the_program_was_built_again():
    for runner in RUNNERS:
        fail_once(runner)
        for _ in range(2):
            run_failing(f"{runner} --rerun-failed")
            assert keeps_the_failure()
            assert results("results/gpu0.xml").count("passed") == 18
            assert "FAILED" in read("results/logs/gpu1-gemm.txt")
        assert "may have found a fault" in run(f"echo >>bin/assay; {runner} --rerun-failed")
        assert results("results/gpu1.xml").properties["narrowed"] == "CTest ran 1 of 6 tests, and none on gpu0"


def test_plain_ctest_tells_a_rerun_of_all_its_tests_from_a_new_run():
    select = '"$CTEST" -L gpu1 -L gemm'
    fail_once(select)
    for retry in (f"{select} --rerun-failed", '"$CTEST" -R gpu1.gemm'):
        run_failing(retry)
        assert keeps_the_failure()
    run(select)
    run_failing('"$CTEST"', ASSAY_TIER="Quick")
    run('"$CTEST" -R gpu1.gemm')  # neither a pass nor a typing error is carried on


def test_a_rerun_under_plain_ctest_does_not_pass_in_a_fresh_folder_or_after_typing_errors():
    fail_once('"$CTEST"')
    assert "continues one that did not pass" in run_failing('"$CTEST" --rerun-failed', ASSAY_RESULTS="fresh")
    for _ in range(2):
        run_failing('"$CTEST" -R gpu1.gemm', ASSAY_SEED="x")
    run_failing('"$CTEST" -R gpu1.gemm')
    run('"$CTEST"')
    run('"$CTEST" -R gpu1.gemm', ASSAY_RESULTS="fresher")


def test_a_fault_of_an_interrupted_run_reaches_the_next_verdict():
    write("once/1-gemm", "*_s_*_m1_*=wrong *_s_*_m2_*=hang")
    run_failing("""set -m; "$CTEST" -L gpu1 -L gemm & ctest=$!
        until grep -qs '<failure message="check' results/gpu1.xml; do sleep 0.1; done
        kill -INT -- -$ctest; wait $ctest; status=$?
        while pgrep -f "^$PWD/bin/" >/dev/null; do sleep 0.05; done; exit $status""")
    assert "found a fault and was interrupted" in run_failing('"$CTEST" --rerun-failed')
    assert keeps_the_failure()
    run('"$CTEST"')


def test_new_run_does_not_pass_as_the_only_test_of_a_selection():
    write("CTestCustom.cmake", "")  # a project's own, without assay's last word
    run_failing('"$CTEST" --no-tests=error -L add -L gemm')
    assert "select no test" in str(results("results/run.xml").failures())


def test_a_rerun_of_another_tier_or_of_no_run_fails():
    for runner in RUNNERS:
        fail_once(runner, ASSAY_TIER="full")
        output = run_failing(f"{runner} --rerun-failed")
        assert not looks_green()
        assert ("had the tier full" if runner == "assay-validate" else "continues one that did not pass") in output
    assert "holds no run to continue" in run_failing("assay-validate --rerun-failed --results new")


def test_a_rerun_does_not_undo_a_regression():
    run("assay-validate --results old")
    for runner in RUNNERS:
        run_failing(runner, ASSAY_BASELINE="old", FAKE_FAULTS="gpu1/Gemm*=time200")
        run_failing(f"{runner} --rerun-failed")
        assert not looks_green()


def test_the_last_runs_evidence_is_set_aside_and_a_fault_is_kept_longer():
    fail_once("assay-validate")
    for _ in range(6):
        run("assay-validate -L '^gpu0$' -L add")
    runs = sorted(path for path in Path("results/.runs").iterdir() if path.is_dir())
    assert len(runs) == 5
    assert list(results(runs[0] / "gpu1.xml.kept").failures()) == [WRONG_CASE]
    assert all("FAILED" in read(runs[0] / name) for name in ("logs/gpu1-gemm.txt", "summary.md"))
    run("assay-validate -L '^gpu0$' -L add", ASSAY_BASELINE=runs[1] / "gpu0.xml.kept")
    assert list(Path("results").rglob("*.xml")) == [Path("results/gpu0.xml")]


def test_a_failed_build_leaves_no_report_and_loses_none():
    run('mkdir ci && cp "$SOURCE/ci/validate" ci && ln -s bin build')
    for words in ("", "--results=results", "-L add --results results"):
        fail_once("assay-validate")
        write("ci/build", "#!/bin/sh\nexit 1\n")
        run_failing(f"ci/validate {words}", **({"ASSAY_RESULTS": ""} if words else {}))
        assert not [*Path("results").glob("*.xml"), *Path("results").glob("summary.md")]
    write("ci/build", "#!/bin/sh\n")
    run("ci/validate -N")
    assert keeps_the_failure()
    run_failing("ci/validate unknown")
    last = Path("results/.runs", read("results/.runs/owner").strip())
    run("assay-validate -L add")
    assert list(results(last / "gpu1.xml.kept").failures()) == [WRONG_CASE]


def test_neither_of_two_runs_in_one_folder_writes_the_others_results():
    wait = f'cd "{Path.cwd()}"; touch waiting; until [[ -e go ]]; do sleep 0.05; done'
    write("bin/assay", f'#!/bin/bash\n[[ $3 != --routine || -z $WAIT ]] || ({wait})\nexec "${{0%/*}}/fake" "$@"\n')
    for first, second in (("", "*=wrong"), ("*=wrong", "")):
        run_failing(f"""rm -f waiting go; export FAKE_GPUS=1
            WAIT=1 FAKE_FAULTS='{first}' assay-validate -L add >first.txt 2>&1 & first=$!
            until [[ -e waiting ]]; do sleep 0.05; done
            FAKE_FAULTS='{second}' assay-validate -L add
            cp results/gpu0.xml second.xml; cp results/summary.md second.md; touch go; wait $first""")
        assert "another run has taken" in read("first.txt")
        assert "PASSED" not in read("first.txt")
        assert ("check 'exact' failed" in read("first.txt")) == bool(first)
        assert (read("results/gpu0.xml"), read("results/summary.md")) == (read("second.xml"), read("second.md"))
        assert looks_green() == (not second)


def test_the_verdict_holds_the_record_to_the_plan():
    run("assay-validate")
    assert "narrowed" not in results("results/gpu0.xml").properties
    assert results("results/gpu0.xml").properties["run_devices"] == "gpu0 gpu1"
    assert "CTest ran 3 of 6 tests, and none on gpu0" in run("assay-validate -L '^gpu1$'")
    assert "each routine ran on only one GPU" in run("assay-validate --spread 1")

    before_launcher("[[ $3$4 != gpu1gemm ]]")  # a launcher that dies before it has written anything
    for words, cause in (("", "these tests left no results: gpu1.gemm"), ("-L gemm", "ctest exited with status")):
        run_failing(f"assay-validate {words}")
        assert cause in str(results("results/run.xml").failures())
    assert "CTest ran 5 of 6 tests" in run_failing('"$CTEST"')


def test_the_reports_agree_if_the_disk_fills_at_the_end():
    # A folder in the way of one report stands in for a disk that has room for only the others.
    before_launcher("[[ $1 != finish ]] || mkdir results/.runs/$(<results/.runs/owner)/gpu1.xml.kept")
    output = run_failing("assay-validate")
    assert "the results were not stored" in output
    assert "PASSED" not in output
    assert "FAILED" in read("results/summary.md")
    assert "PASSED on" not in read("results/report.html")
    assert all("incomplete" in results(f"results/gpu{card}.xml").properties for card in (0, 1))


def test_a_failure_is_on_disk_within_seconds_though_all_processes_are_killed():
    for words in ("-L gemm", "stress -N 8 --duration 1h --workers 0 --flip 1:3:20"):
        shutil.rmtree("results", ignore_errors=True)
        script = f"""setsid assay-validate {words} >/dev/null & session=$!
            for _ in {{1..300}}; do grep -qs '<failure message="check' results/gpu0.xml && break; sleep 0.1; done
            pkill -STOP -s $session; pkill -KILL -s $session; assay-report summary results"""
        output = run(script, 1, FAKE_GPUS=1, FAKE_FAULTS="*_s_*_m1_*=wrong *_s_*_m2_*=hang")
        assert "the run is incomplete" in output
        assert "check '" in output


def some_run(draw, name, reruns):
    """Shell code for a run that may be killed. Its output goes to NAME.txt, and its status to NAME.status."""
    options = "--rerun-failed" if reruns else draw.choice(["", "", "-L gemm", "-E verdict", "--stop-on-failure"])
    repeat = draw.choice(["", "--repeat until-pass:2", "--repeat until-pass:3"])
    # After a run that was killed before any fault, plain CTest has no list of failed tests, and starts anew.
    runner = draw.choice(
        RUNNERS if not reruns or Path("Testing/Temporary/LastTestsFailed.log").exists() else RUNNERS[:1]
    )
    signal = draw.choice(["", "", "", "INT", "TERM", "KILL"])
    kill = f"sleep {draw.random():.2f}; kill -{signal} -- -$run;" if signal else ""
    command = f"NAME={name} {runner} -j 4 {options} {repeat} >{name}.txt 2>&1"
    return f"(set -m; env {command} & run=$!; {kill} wait $run; echo $? >{name}.status) 2>/dev/null &"


def test_no_history_of_one_folder_is_green_after_a_failure():
    draw = random.Random(1)
    # Each process that has a fault notes its run before it starts; the fault is in its first case.
    write("bin/assay", read("bin/assay").replace("then export", 'then touch "$here/../$NAME.faulty"; export'))
    run("assay-validate")
    failures = 0
    for _ in range(24):
        kind = draw.choice(["alone", "overlapped", "rerun"])
        was_green, owner_before = looks_green(), attempt("cat results/.runs/owner")
        run("rm -f once/* [ab].*")
        if draw.random() < 2 / 3:
            write(f"once/{draw.randrange(2)}-gemm", "*=" + draw.choice(["wrong", "abort", "_exit", "poison"]))
        script = some_run(draw, "a", kind == "rerun")
        if kind == "overlapped":
            script += f" sleep {0.6 * draw.random():.2f}; {some_run(draw, 'b', False)}"
        run(script + ' wait; while pgrep -f "^$PWD/bin/" >/dev/null; do sleep 0.05; done')

        one_may_pass = was_green and attempt("cat results/.runs/owner") == owner_before
        for status in Path().glob("[ab].status"):
            if status.with_suffix(".faulty").exists() or (kind == "rerun" and not was_green):
                failures += 1
                assert read(status) != "0\n"
                assert "PASSED" not in read(status.with_suffix(".txt"))
            else:
                one_may_pass = True
        if not one_may_pass:
            assert not looks_green()
            run_failing("assay-report summary results")
    assert failures > 0
