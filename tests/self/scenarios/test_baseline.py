"""A run against a baseline."""

import os
from pathlib import Path

import pytest
from harness import BUILD, SOURCE, Case, read, results, run, run_failing, write
from made_up import checked, gemm, report, store_card, store_node, tally, timed

pytestmark = pytest.mark.usefixtures("small_machine")
CTEST = '"$CTEST" -j 16 --no-tests=error'
UNCONFIRMED = "slower but unconfirmed"
BRIEF = {"implementation": "vendor", "samples": 3}


def compare(status=0, arguments="old new"):
    return report(f"compare {arguments}", status)


def untimed(status, **properties):
    return Case(status, properties={"routine": "gemm"} | properties)


def test_a_change_must_pass_the_threshold_and_the_spread():
    def add(*time_and_spread, **properties):
        return timed("add", *time_and_spread, **properties)

    for before, now, threshold, change in [
        (add(100), add(104), 5, "same"),
        (add(51), add(56.1), 5, "slower"),
        (add(50.96), add(53.76), 5, UNCONFIRMED),  # one build on one H200, twice
        (add(1000), add(1052), 5, "slower"),
        (add(100), add(90), 5, "faster"),
        (add(100), add(110), 15, "same"),
        (add(4), add(5), 5, "same"),
        (add(100, 0.2), add(110), 5, UNCONFIRMED),
        (add(26), add(29), 5, UNCONFIRMED),  # a call of many kernels, in two processes on one H100
        (add(115.3, host_time_us=190), add(124.6, host_time_us=190), 5, UNCONFIRMED),  # 101 tiny kernels, on one H200
        (add(115.3, host_time_us=900), add(135, host_time_us=900), 5, "slower"),
        (add(80, host_time_us=70), add(89, host_time_us=70), 5, "slower"),  # a few kernels, on a slow host
        (add(80, host_time_us=200), add(89, host_time_us=50), 5, "slower"),
        (add(80, host_time_us=50), add(89, host_time_us=200), 5, "slower"),
        (add(100, **BRIEF), add(115), 5, UNCONFIRMED),
        (add(100, **BRIEF), add(125), 5, "slower"),
        (add(44.4, host_time_us=146, **BRIEF), add(54, host_time_us=146), 5, UNCONFIRMED),
        (add(652, expired_holds=3, **BRIEF), add(6311), 5, UNCONFIRMED),  # an SVD from host threads, on one H200
        (add(100), add(700, **BRIEF), 5, UNCONFIRMED),
        (add(100), add(101, 0.2), 5, "too noisy"),
        (add(100, 0.2), add(200, 0.2), 5, "slower"),
        (add(100), add(110, time_min_us=109.5, time_stddev_us=300), 5, "slower"),  # one stray sample hides nothing
        (add(100), Case("skipped"), 5, "missing"),
        (checked("scan", time_us=100), checked("scan", time_us=120), 5, "slower"),
    ]:
        store_card("old", "a", 0, {"Some.case": before})
        store_card("new", "b", 3, {"Some.case": now})
        assert tally(compare(change in ("slower", "missing"), f"old new --threshold {threshold}")) == {change: 1}


def test_brief_times_confirm_each_other_if_most_of_their_kind_are_slower():
    def cases(slowed, time=110):
        return {
            f"Gemm.{precision}{n}": timed("gemm", time if (precision, n) in slowed else 100, precision=precision, **BRIEF)
            for precision in "sdc"
            for n in range(8)
        }

    store_card("old", "a", 0, cases([]))
    store_card("new", "a", 0, cases([("d", n) for n in range(5)] + [("s", 0)]))
    assert tally(compare(1)) == {"slower": 5, UNCONFIRMED: 1, "same": 18}
    store_card("new", "a", 0, cases([(precision, n) for precision in "sdc" for n in range(4)]))
    assert tally(compare()) == {UNCONFIRMED: 12, "same": 12}
    store_card("new", "a", 0, cases([(precision, n) for precision in "sdc" for n in range(2)], 200))
    assert tally(compare(1)) == {"slower": 6, "same": 18}


@pytest.mark.slow
def test_two_quick_runs_of_one_h100_pass_against_each_other():
    for run_number in (1, 2):
        run(f'mkdir {run_number} && zcat "$SOURCE/tests/self/format_1/results/twice-{run_number}-gpu0.xml.gz" >{run_number}/gpu0.xml')
    for order in ("1 2", "2 1"):
        assert tally(compare(0, order))[UNCONFIRMED] >= 18


@pytest.mark.slow
def test_a_run_measures_a_slower_case_again_before_it_fails():
    def add_with(status, first, later="none"):
        """A run in which the case has one fault in the first process, and another in the later ones."""
        write("once/0-add", f"*{name}={first}")
        faults = f"*{name}={later}"
        output = run(f"{CTEST} -L add; [[ $(($? != 0)) == {status} ]]", FAKE_GPUS=1, ASSAY_BASELINE="old", FAKE_FAULTS=faults)
        return output, results("results/gpu0.xml")

    name = "Add.Matches/vendor_s_m2_n2"
    run(f"{CTEST} -L add", FAKE_GPUS=1, ASSAY_RESULTS="old")
    output, device = add_with(0, "time700")
    timing = device.cases[name].properties
    assert (timing["first_time_us"], timing["time_us"], timing["remeasured"], timing["samples"]) == ("700", "100", "1", "15")
    assert "No change since the baseline" in output and "6 passed" in output

    _, device = add_with(1, "time700", "time130")
    assert device.failures() == {f"Baseline.Keeps/{name}": "slower: 100 us -> 130 us, +30.0%"}
    assert device.cases[name].properties["remeasured"] == "2"

    assert "could not be measured again" in add_with(1, "time700", "lacking")[0]
    output, _ = add_with(1, "time700", "wrong")
    assert tally(output)["newly wrong"] == 1


@pytest.mark.parametrize(("tier", "gpus", "policy"), [("quick", 1, "passive"), ("perf", 1, ""), ("perf", 2, "passive")])
def test_a_case_is_measured_again_with_idle_threads_as_quiet_as_in_any_baseline(tier, gpus, policy):
    script = f"""#!/bin/bash
        [[ $* != *--remeasure* ]] || echo "$OMP_WAIT_POLICY" >"{Path.cwd()}/policy"
        ASSAY_RESULTS= exec "{BUILD}/assay-fake" "$@" -N 8
    """
    write("bin/assay", script)
    del os.environ["OMP_WAIT_POLICY"]
    validate = f"FAKE_GPUS={gpus} assay-validate {tier} -L '^add$'"
    run(f"{validate} --results old")
    run(f"{validate} --baseline old", 8, FAKE_FAULTS="*Add.Matches/vendor_s_m8_n8=time700")
    assert read("policy") == f"{policy}\n"


def test_a_version_can_be_required():
    store_node("old", "a", 1, driver_version="570.86.10")
    store_node("new", "a", 1, driver_version="580.65.06", cublas_version="13.1.0")
    for wanted in ("driver=580", " Driver >= 580.9 , cublas==13.1", "driver_version=580.65.6", "cublas>=9"):
        compare(0, f"old new --require-version '{wanted}'")
    for wanted, cause in {
        "driver=58": "ran with driver 580.65.06, and 58 is required",
        "cublas=13,driver>=580.100": "580.100 or later is required",
        "drivr=580": "no version of 'drivr' to check, only of cublas, driver",
    }.items():
        assert cause in compare(1, f"old new --require-version '{wanted}'")
        assert cause in report(f"peers new --require-version '{wanted}'", 1)
    run("assay-report compare old new", 1, ASSAY_REQUIRE_VERSION="driver=590")
    report("peers new old --require-version driver=580", 1)
    for wanted in ("580", "driver", "driver<580", "driver=580 cublas=13", ","):
        compare(2, f"old new --require-version '{wanted}'")


@pytest.mark.slow
def test_a_run_without_its_required_version_fails():
    run("assay-validate -L add --require-version 'assay>=0.2'", FAKE_GPUS=1)
    assert "99 is required" in only_failure("gpu0", ASSAY_REQUIRE_VERSION="assay=99")
    assert "is not like driver=580" in run("assay-validate --require-version 580", 2)


def test_a_percentage_is_read_as_typed():
    store_node("old", "a", 1)
    store_card("new", "a", 0, gemm(1.1))
    for text in ("12", "12%", " 12 %", "12.0\n"):
        assert "threshold of 12%" in compare(0, f"old new --threshold '{text}'")
    for text in ("", "%", "-5", "12,5", "5 5", "5%%", "nan", "five"):
        compare(2, f"old new --threshold '{text}'")


def test_a_case_is_missing_only_if_it_was_selected():
    def missing(lost, **selection):
        store_card("new", "a", 1, kept, **selection)
        output = compare(bool(lost))
        assert [line.split()[2] for line in output.splitlines() if "  missing: " in line] == lost, selection

    kept = {"Add.Matches/vendor_s": timed("add", 100)}
    add, potrf = "Add.Matches/native_s", "Potrf.Matches/native_s"
    store_card("old", "a", 0, kept | {add: timed("add", 100), potrf: timed("potrf", 100)})
    missing([add, potrf], routines_left_out="")
    missing([add], routines_left_out="gemm potrf")
    missing([potrf], routines_left_out="", filter="*vendor*:Potrf.*")
    for narrowed in ({"filter": "-*native*"}, {"shape_options": "-N 4"}, {"tier": "quick"}):
        missing([], routines_left_out="", **narrowed)
    missing([add])

    scan, links = "Scan.Holds/x", "Links.Holds/x"
    checks = {scan: checked("scan", time_us=100), links: checked("links", time_us=100, on_device="gpu0")}
    store_card("old", "a", 0, kept | checks)
    missing([scan, links], routines_left_out="", filter="*")
    missing([links], routines_left_out="scan", filter="*")
    missing([links], routines_left_out="", filter="gpu1/*")
    missing([scan], routines_left_out="", filter="Scan.*:Links.*")


def test_a_card_is_compared_with_itself_or_else_with_its_model():
    store_node("old", "a", 8)
    store_card("old", "a", 3, gemm(1.08))
    store_card("old", "a", 5, gemm(0.94))
    assert tally(compare(0, "old old")) == {"same": 16}
    run("cp -r old new")
    store_card("new", "a", 3, gemm(), gpu_uuid="GPU-replacement")
    store_card("new", "a", 4, gemm(1.08), gpu_uuid="GPU-a3")
    compare()
    store_card("new", "a", 5, gemm(1.04))
    assert "2 slower. Worse or gone: a gpu5." in compare(1)

    for index, slowdown in enumerate([1, 1.01, 3]):
        store_card("three", "a", index, gemm(slowdown))
    store_card("other", "b", 1, gemm(1.2))
    assert "b gpu1 Gemm.Matches/a  slower: 101 us -> 120 us, +18.8%" in compare(1, "three other")


def test_copy_rates_are_compared():
    for name, before, now, status in [
        ("upload", 55, 12, 1),
        ("download", 55, 26, 0),
        ("copy", 3000, 2600, 1),
        ("copy", 3000, 2950, 0),
    ]:
        store_node("old", "a", 1, **{f"{name}_gbytes_per_s": before})
        store_node("new", "a", 1, **{f"{name}_gbytes_per_s": now})
        assert (f"slower: {before} GB/s -> {now} GB/s" in compare(status)) == status
    store_node("new", "a", 1, copy_gbytes_per_s=5, filter="Gemm.*")
    assert "copy rates were not compared" in compare()


def test_cards_and_nodes_that_are_gone_fail():
    store_node("old/a", "a", 8)
    store_node("new/a", "a", 1)
    output = compare(1, "old/a new/a")
    assert tally(output)["missing"] == 7 and "a gpu7 (GPU-a7)" in output
    compare(0, "old/a/gpu0.xml new/a")
    store_node("other", "c", 1)
    compare(0, "old/a other")

    store_node("new/a", "a", 8)
    store_node("old/b", "b", 8)
    assert "Worse or gone: b." in compare(1)
    assert "lack 1 of the baseline's nodes" in compare(0, "old new/a")
    report("peers new --nodes a --baseline old")


def test_an_upgrade_says_what_changed():
    known = untimed("skipped", known_issue="cublas: a fault")
    known_in_release = untimed("skipped", skip_reason="known issue in cublas: a fault")
    cases = {
        "Gemm.breaks": (timed("gemm", 100), untimed("failed")),
        "Gemm.untimed": (untimed("passed"), known),
        "Gemm.mended": (known_in_release, timed("gemm", 100)),
        "Gemm.known": (known_in_release, known),
        "Gemm.stays": (untimed("failed"), untimed("failed")),
        "Gemm.slows": (timed("gemm", 100), timed("gemm", 120)),
        "Gemm.gains": (timed("gemm", 100), timed("gemm", 80)),
    }
    for side, (folder, driver) in enumerate([("old", 570.1), ("new", 580.2)]):
        of_side = {name: pair[side] for name, pair in cases.items()}
        store_card(folder, "a", 0, of_side, driver_version=driver, cublas_version=13)
    output = compare(1)
    assert "Since the baseline: 2 newly wrong, 1 newly right, 2 wrong before too, 1 slower, 1 faster." in output
    assert "untimed  newly wrong: right -> excused by a known fault" in output
    assert "stays  wrong before too: failed -> failed" in output
    assert "changed: driver_version: 570.1 -> 580.2" in output and "cublas_version" not in output
    assert "Verdict: FAILED on 1 GPU." in compare(1, "new new")
    store_card("known", "a", 0, gemm() | {"Gemm.known": known})
    assert tally(compare(0, "known known"))["wrong before too"] == 1


def test_a_run_that_failed_was_killed_or_was_retried_fails():
    store_node("old", "a", 1)
    first = {"Gemm.Matches/a": untimed("failed"), "Gemm.Matches/b": timed("gemm", 2000)}
    again = {"Gemm.Matches/a": timed("gemm", 100, attempt=2), "Gemm.Matches/b": timed("gemm", 900, attempt=2)}
    for cases, properties, cause in [
        (gemm(), {"incomplete": 1}, "Verdict: FAILED, and the run is incomplete."),
        (gemm() | {"Gemm.new": untimed("failed")}, {}, "newly wrong: not judged -> failed"),
        ([*first.items(), *again.items()], {}, "Since the baseline: 1 newly wrong, 1 slower."),
        (gemm(), {"gpu_name": "X200"}, "is a 'X200' and the baseline has 'X100'"),
        ({"Add.other": timed("add", 1)}, {"tier": "quick"}, "no timed case in common"),
    ]:
        store_card("new", "a", 0, cases, **properties)
        assert cause in compare(1)


def test_the_verdict_says_what_the_baseline_cannot_gate():
    store_node("new", "a", 1)
    for cases, properties, caveat in [
        (gemm(), {"incomplete": 1}, "The baseline is incomplete"),
        (gemm() | {"Gemm.Matches/b": untimed("failed")}, {}, "The baseline has 1 failure"),
        ({"Gemm.Matches/a": timed("gemm", 100)}, {}, "lacks 1 of this run's times"),
    ]:
        store_card("old", "a", 0, cases, **properties)
        assert caveat in compare().splitlines()[-1]

    store_card("runs/old", "a", 0, gemm(), run_id=1)
    store_card("runs/new", "a", 0, gemm(2), run_id=2)
    assert tally(compare(1, "runs runs/new")) == {"slower": 2}, "a baseline that holds the run must still gate it"


def test_an_unusable_baseline_is_refused():
    store_card("untimed", "a", 0, {"Gemm.Matches/a": untimed("passed")})
    for folder in ("new", "nested", "nested/results", "cut"):
        store_node(folder, "a", 1)
    write("cut/gpu1.xml", "<testsuites>")
    write("empty/notes.txt", "")
    for folder, cause in {
        "absent": "does not exist",
        "untimed": "none of its cases has a time",
        "nested": "a second `cp -r`",
        "cut": "cut/gpu1.xml: ",
        "empty": "holds no result files",
    }.items():
        assert cause in compare(1, f"{folder} new")
    compare(0, "cut/gpu0.xml new")
    first_format = f'"{SOURCE}/tests/self/format_1"'
    assert "2 passed, 0 failed, 1 skipped" in report(f"summary {first_format}")
    assert tally(compare(0, f"{first_format} {first_format}")) == {"same": 2}


def test_storing_can_be_repeated():
    store_node("first/a", "a", 2)
    store_node("first/b/results", "b", 2)
    store_card("second", "a", 0, gemm(2))
    write("base/notes.txt", "mine")
    for folder in ("first", "first/", "second"):
        report(f"baseline {folder} -o base/")
        compare(0, f"base {folder}")
    assert run("LC_ALL=C ls -A base").split() == ["baseline-files.txt", "gpu0.xml", "notes.txt"]


def test_storing_loses_nothing():
    store_node("good", "a", 1)
    store_node("killed", "a", 1, incomplete=1)
    report("baseline good -o base")
    assert "only with --force" in report("baseline killed -o base", 1)
    assert "killed/gpu0.xml was not stored by this command" in report("baseline good -o killed", 1)
    for folder in ("good", "good/", "good/base"):
        assert "within the results" in report(f"baseline good -o {folder}", 1)
    run("cmp base/gpu0.xml good/gpu0.xml && mkdir base/.incoming-baseline")
    assert "half stored" in compare(1, "base good")
    report("baseline killed -o base --force && cmp base/gpu0.xml killed/gpu0.xml")
    compare(0, "base good")


def only_failure(device, **variables):
    """The message of the device's one failure in a run of one GPU, which must fail and print it."""
    output = run_failing(CTEST, FAKE_GPUS=1, **variables)
    (message,) = results(f"results/{device}.xml").failures().values()
    assert "Verdict: FAILED" in output and message in output
    return message


@pytest.mark.slow
def test_a_regression_is_a_junit_failure():
    run(CTEST, FAKE_GPUS=1, ASSAY_RESULTS="old")
    assert tally(run(CTEST, ASSAY_BASELINE="old"))["same"] == 36
    assert tally(run(f"{CTEST} -L 'add|potrf'", FAKE_GPUS=1, ASSAY_BASELINE="old", GTEST_FILTER="*_d_*")) == {"same": 6}
    compare(0, "old results")

    slow = {"ASSAY_BASELINE": "old", "FAKE_FAULTS": "*Add*_s_m2_*=time125"}
    run(CTEST, FAKE_GPUS=1, ASSAY_THRESHOLD=27, **slow)
    assert only_failure("gpu0", **slow) == "slower: 100 us -> 125 us, +25.0%"
    assert "Add.Matches/vendor_s_m2_n2  slower" in compare(1, "old results")


@pytest.mark.slow
def test_a_baseline_that_cannot_serve_fails_the_run():
    run(CTEST, FAKE_GPUS=1, ASSAY_RESULTS="old")
    assert "another model is not compared" in only_failure("run", ASSAY_BASELINE="old", FAKE_MODEL="Other")
    assert "does not exist" in only_failure("run", ASSAY_BASELINE="absent")
    stored = read("old/gpu0.xml")
    for baseline in ("old", "old/", "old/gpu0.xml"):
        output = run_failing(CTEST, FAKE_GPUS=1, ASSAY_RESULTS="old", ASSAY_BASELINE=baseline)
        assert "would clear" in output and "Verdict: FAILED" in output
    assert read("old/gpu0.xml") == stored


def test_the_verdict_tells_of_an_unconfirmed_slowdown_and_of_the_versions():
    def verdict_with(time, deviation, **versions):
        case = timed("gemm", time, time_min_us=99, time_stddev_us=deviation, samples=3)
        store_card("new", "a", 0, {"Gemm.a": case}, **{"driver_version": "570"} | versions)
        return report("compare old new").splitlines()[-1]

    store_card("old", "a", 0, {"Gemm.a": timed("gemm", 100)}, driver_version="570")
    assert verdict_with(100, 1).endswith("No change since the baseline. Every version is the same as in the baseline.")
    assert verdict_with(300, 115, driver_version="580").endswith(
        "Since the baseline: 1 slower but unconfirmed. Changed: driver_version: 570 -> 580."
    )
