"""Each option and variable of a run is obeyed by every command, or refused before any work with nothing left green."""

import re
from pathlib import Path

import pytest
from harness import SOURCE, attempt, looks_green, read, results, run, run_failing

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("small_machine")]
RUNNERS = ("assay-validate", '"$CTEST" --no-tests=error')


def seeds(path):
    return {case.properties.get("seed") for case in results(path).cases.values()} - {None}


def expect_refused(command, cause):
    """After a run that passes, the command must fail for this cause, run no case and leave nothing green."""
    run("assay-validate -L '^add$'", FAKE_GPUS=1)
    assert looks_green()
    output = run_failing(command)
    assert cause in output
    assert "PASSED" not in output
    assert not looks_green()
    assert not Path("results/gpu0.xml").exists()


def test_the_manual_mentions_every_setting():
    manual = "".join(read(page) for page in (SOURCE / "docs").glob("*.md"))
    helps = run('assay-validate --help && assay-health --help && "$BUILD/assay-fake" --help')
    options = set(re.findall(r"^  (-[\w-]+)", helps, re.MULTILINE))
    assert {"--baseline", "--seed", "--link", "--duration", "--time-limit", "-N"} < options
    assert {option for option in options if not re.search(rf"(?<![\w-]){option}(?![\w-])", manual)} == set()


def test_an_option_and_its_variable_mean_the_same_in_every_command():
    alone = "assay --routine add --gtest_output=xml:results/gpu1.xml"
    for command in ("assay-validate -L add", '"$CTEST" -L add', alone):
        run(command, ASSAY_SEED=" 9\r", ASSAY_DEV=1, ASSAY_TIER="full", ASSAY_NODE="n7", ASSAY_REQUIRE_GPUS=2)
        assert not Path("results/gpu0.xml").exists()
        assert seeds("results/gpu1.xml") == {"9"}
        assert {"tier": "full", "host_name": "n7"}.items() < results("results/gpu1.xml").properties.items()
        run_failing(command, ASSAY_REQUIRE_GPUS=3)
    for command in ("assay-validate -L add", alone):
        run(f"{command} --seed 5 --dev=1 --no-timing", ASSAY_SEED=9, ASSAY_DEV=0)
        assert seeds("results/gpu1.xml") == {"5"}
        assert not any("time_us" in case.properties for case in results("results/gpu1.xml").cases.values())


def test_the_tier_is_obeyed_wherever_it_stands():
    for line in ("-L '^add$' full", "--tier full -L '^add$'", "-j --tier=full -j4 --label-regex='^add$'"):
        run(f"assay-validate {line}", ASSAY_TIER="perf")
        assert results("results/gpu1.xml").properties["tier"] == "full"
        assert results("results/gpu1.xml").count("passed") == 6
    run("assay-validate -L add -LE '^gpu1$' --test-load 9999 -- --timeout 600", FAKE_FAULTS="gpu1/*=wrong")


def test_a_failure_is_saved_excused_or_timed_out_as_they_ask():
    fault = "gpu1/Add*_s_m3*="
    run_failing('"$CTEST" -L add', ASSAY_SAVE="saved", FAKE_FAULTS=fault + "wrong")
    assert Path("saved/gpu1/Add.vendor_s_m3_n3/A.input.npy").exists()
    Path("issues").write_text("openblas 0.1 99 Add.* exact<=inf why")
    run("assay-validate -L add", ASSAY_KNOWN_ISSUES="issues", FAKE_FAULTS=fault + "wrong")
    run_failing("assay-validate -L add --timeout 1s", FAKE_FAULTS=fault + "hang")
    assert results("results/gpu1.xml").count("failed") == 1


def test_a_replay_runs_the_same_case_in_any_environment():
    program = """ASSAY_RESULTS= "$BUILD/assay-fake" --routine add"""
    fault = {"FAKE_FAULTS": "*_d_m4_*=wrong"}
    output = run(program, 1, ASSAY_SEED=7, ASSAY_SHAPES="-N 4", ASSAY_SHARED=1, ASSAY_DURATION="1s", **fault)
    replay = re.search("replay: (.*)", output)[1]
    others = {"ASSAY_SEED": 8, "ASSAY_SHAPES": "-N 5", "ASSAY_TIER": "health", "ASSAY_BASELINE": "absent"}
    run(f"{replay} --gtest_output=xml:out.xml", 1, **others, **fault)
    assert list(results("out.xml").failures()) == ["Add.Matches/vendor_d_m4_n4"]
    assert seeds("out.xml") == {"7"}


def test_a_word_that_cannot_be_obeyed_is_refused():
    for words, cause in (
        ("quick --require-gpus 8", "ASSAY_REQUIRE_GPUS is 8, but the run has 2"),
        ("--require-gpus 1 --dev cpu", "ASSAY_REQUIRE_GPUS is 1, but the run has 0"),
        ("quick --require-gpu 8", "--require-gpu is neither"),
        ("--rerun-faild", "--rerun-faild is neither"),
        ("quick --tier full", "these stand as tiers: full, quick"),
        ("-V potrf", "unknown tier"),
        ("--duration 8h", "--duration needs --tier stress"),
        ("--shapes '-N 8 --seed 2'", "takes only sizes"),
        ("quick -N 64", "these stand as tiers"),
        ("-T Start", "select no test"),
        ("-L '^ad$'", "select no test"),
        ("--baseline .", "holds this run's own results"),
        ("--baseline a --baseline b", "only once"),
        ("-L", "-L needs a value"),
        ("stress --tier quick", "these stand as tiers"),
        ("stress --duration soon", "--duration soon"),
    ):
        expect_refused(f"assay-validate {words}", cause)
    expect_refused("assay-health --nonsense", "--nonsense")
    expect_refused("assay-health --tier full", "--tier")


def test_the_program_alone_refuses_what_needs_a_launcher():
    for words in ("ASSAY_RESULTS=a", "ASSAY_RESULTS= ASSAY_BASELINE=a"):
        assert "needs a launcher" in run(f'{words} "$BUILD/assay-fake"', 2)
        run(f'{words} "$BUILD/assay-fake" --list-devices')
    assert "--threshold needs a launcher" in run("assay --threshold 5", 2)


def test_a_misspelt_variable_is_refused_and_an_unrelated_one_is_named():
    expect_refused("ASSAY_REQUIRE_GPU=8 assay-validate", "Write ASSAY_REQUIRE_GPUS")
    expect_refused('ASSAY_TEIR=full "$CTEST"', "Write ASSAY_TIER")
    expect_refused("ASSAY_DURATON=8h assay-validate stress", "Write ASSAY_DURATION")
    expect_refused("ASSAY_REQUIRE_GPU=8 assay-health", "Write ASSAY_REQUIRE_GPUS")
    assert "Write ASSAY_SEED" in run("assay", 2, ASSAY_SEDE=3)
    for command in ("assay-validate -L add", "assay --routine add"):
        output = run(command, ASSAY_HOME="/opt", ASSAY_DURATION="1s")
        assert "no such setting: ASSAY_HOME\n" in output


def test_a_refused_run_leaves_nothing_green():
    for runner in ("assay-validate", '"$CTEST"'):
        expect_refused(f"ASSAY_TIER=Quick {runner} -R potrf", "unknown tier")
        expect_refused(f"FAKE_GPUS=broken {runner} -R potrf", "no made-up driver")
        expect_refused(f"FAKE_GPUS=0 ASSAY_REQUIRE_GPUS=8 {runner} -E verdict", "is 8, but the run has 0")
        assert not Path("results/cpu.xml").exists()
        expect_refused(f"{runner} -L add -FS assay_results", "left out the test `begin`")
        expect_refused(f"{runner} -L gpu0 -L gpu1", "select no test")


def test_the_baseline_and_its_threshold_are_checked_before_any_work():
    for command in ("assay-validate quick", "assay-validate stress"):
        expect_refused(f"ASSAY_BASELINE=absent {command}", "absent")
        expect_refused(f"ASSAY_THRESHOLD=much {command}", "ASSAY_THRESHOLD must be")
    run("assay-validate -L add --results old")
    slower = {"FAKE_FAULTS": "*/Add*=time110", "ASSAY_BASELINE": "old"}
    run("assay-validate -L add --threshold 20%", **slower)
    for command in ("assay-validate --threshold 5%", "assay-validate -E verdict", '"$CTEST" -FC assay_results'):
        run_failing(f"{command} -L add", **slower)
        assert not looks_green()


def test_a_baseline_tells_a_card_that_was_left_out_from_one_that_is_gone():
    run("assay-validate -L add --results old")
    run("assay-validate -L add --baseline old --dev 1")
    run("assay-validate -L add --baseline old -L '^gpu0$'")
    run_failing("assay-validate -L add --baseline old", FAKE_GPUS=1)


def test_help_listings_and_other_tests_touch_nothing():
    run("assay-validate -L add")
    before = read("results/gpu0.xml")
    for command in (
        "assay-validate full --help",
        "assay-validate -N",
        "assay-validate stress --list-routines",
        "\"$CTEST\" -N -L '^ad$'",
        '"$CTEST" --print-labels',
        "assay-health --help",
        "assay --help --gtest_output=xml:results/gpu0.xml",
        "echo 'add_test(other /bin/true)' >>CTestTestfile.cmake && FAKE_GPUS=broken \"$CTEST\" -R other",
    ):
        run(command)
        assert read("results/gpu0.xml") == before


def test_the_program_alone_sets_its_last_report_aside_before_it_refuses():
    for bad in ("--dev 77", "--nonsense"):
        run("bin/fake --dev 0 --routine add --gtest_output=xml:out.xml")
        green = read("out.xml")
        run(f"bin/fake {bad} --gtest_output=xml:out.xml", 2)
        assert (read("out.xml"), read("out.xml.kept")) == ("", green)


def test_a_ci_jobs_shards_do_not_drop_cases():
    shards = {"GTEST_TOTAL_SHARDS": 8, "GTEST_SHARD_INDEX": 0}
    run("assay-validate", TESTBRIDGE_TEST_ONLY="none", **shards)
    assert results("results/gpu0.xml").count("passed") == 18
    assert "only shard 0" in run("bin/fake --dev 0 --gtest_output=xml:out.xml", **shards)
    assert "only shard 0" in attempt("assay-report summary out.xml")[1]


def test_any_path_works_as_the_results_folder_and_the_baseline():
    run("assay-validate -L add --results run")
    other = read("run/gpu0.xml")
    for name in ("run;2", "r[1", 'a]==]b "${x}" @y@', "[a,b]", "-r\udcff\n2"):
        for runner in RUNNERS:
            run(f"{runner} -L add", ASSAY_RESULTS=name)
            assert looks_green(name)
        run_failing("assay-validate -L add", FAKE_FAULTS="*=time200", ASSAY_RESULTS=name + "x", ASSAY_BASELINE=name)
        assert "Keeps/" in read(name + "x/gpu0.xml")
    assert read("run/gpu0.xml") == other
    run('"$CTEST" -L add', ASSAY_RESULTS="a\\b")
    assert "has a backslash" in run_failing("assay-validate", ASSAY_RESULTS="a\\b")
    assert not looks_green("a\\b")


def test_ctest_takes_sizes_and_variants_from_assay_shapes():
    ctest = """ln -sf "$BUILD/assay-fake" bin/assay; FAKE_GPUS=1 GTEST_FILTER='*_d_*' "$CTEST" -L potrf"""
    run(ctest, ASSAY_SHAPES="--range 8:16*2 -U -s --batchCount 3")
    assert list(results("results/gpu0.xml").cases) == [f"Potrf.Matches/vendor_d_U_n{n}_b3" for n in (8, 16)]
    assert "potrf d_U_n16_b3" in run("assay-report rank results")
    for shapes, cause in (("-N 8 --no-timing", "and not --no-timing"), ("-N x", "-N x")):
        assert cause in run_failing(ctest, ASSAY_SHAPES=shapes)
        assert not looks_green()


def test_a_setting_that_weakens_the_judge_is_named_in_the_verdict():
    for variable, limit in (("ASSAY_NO_TIMING", "only once"), ("ASSAY_EXACT_ALLOCATIONS", "guard bands")):
        run('"$CTEST" -L gpu0 -L add', **{variable: 1})
        assert limit in results("results/gpu0.xml").properties["narrowed"]


def test_an_option_of_one_routine_does_not_fail_the_others():
    run('ln -sf "$BUILD/assay-fake" bin/assay')
    run("assay-validate --shapes '-N 4 --option uplo=upper' -L gpu0 -L '^(add|potrf)$'")
    run("assay-validate --shapes '-N 4 --option uplo=left'", 2)


def test_asking_for_ctests_version_starts_no_run():
    assert "ctest version" in run("assay-validate --version")
    assert not list(Path("results").glob("*.xml"))
