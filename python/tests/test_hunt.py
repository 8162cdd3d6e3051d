"""The hunt, on a kernel of the user's."""

import re
import shlex

import numpy as np
import pytest

ADD = """
    import os, time
    @assay.implement("add", name="mine", memory="host", precisions="s", {contract})
    def prepare(args, context):
        a, b, c = map(np.asarray, (args.a, args.b, args.c))
        m, n = c.shape
        {check}
        def launch():
            np.add(a, b, out=c)
            if {when}:
                {fault}
        return launch
    """
HUNT = ("--tier", "hunt", "--duration", "1s")


def add(when="False", fault="pass", contract="", check=""):
    return ADD.format(when=when, fault=fault, contract=contract, check=check)


def replay(folder, output):
    return folder.run(*shlex.split(re.search("replay: (.*)", output)[1]))


def test_a_wrong_result_is_shrunk_saved_and_replayed(folder):
    run = folder.judge(add("m > 70 and n > 2", "c[70, 2] += 1"), *HUNT, "--save", "saved")
    assert run.status == 1 and run.output.count("replay:") == 1 and "mine_s_m71_n3: check 'exact'" in run.output
    assert np.load(folder.path / "saved/cpu/Add.mine_s_m71_n3/C.output.npy").shape == (1, 71, 3)
    again = replay(folder, run.output)
    assert again.status == 1 and "element (70, 2) of C" in again.output

    folder.write(add())
    assert replay(folder, run.output).status == 0


def test_a_case_with_the_scalars_of_a_contract_is_replayed(folder):
    source = """
        @assay.implement("gemm", name="mine", memory="host", precisions="s", scalars={"alpha": 1, "beta": 0})
        def prepare(args, context):
            return lambda: np.asarray(args.c).fill(0)
        """
    run = folder.judge(source, "--case", "Gemm.Matches/mine_s_NN_m2_n2_k2_b1_alpha1beta0")
    assert run.status == 1 and "check 'element' failed" in run.output


def test_a_fault_that_needs_earlier_trials_has_a_command_that_shows_it(folder):
    run = folder.judge(add("prepare.__dict__.setdefault('first', (m, n)) != (m, n)", "c[0, 0] += 1"), *HUNT)
    assert run.status == 1 and replay(folder, run.output).status == 0
    assert folder.run(*shlex.split(re.search("earlier trials: (.*)", run.output)[1])).status == 1


def test_huge_strides_are_met_in_any_precision(folder):
    listing = folder.judge(add().replace('precisions="s"', 'precisions="d"'), "--gtest_list_tests").output
    assert re.search(r"mine_d_\w+_aLd\d{8}", listing)


def test_the_verdict_counts_the_trials_that_were_refused(folder):
    run = folder.judge(add(check='assay.support_only(m % 2 == 0, "even rows")'), *HUNT, "--results", "results")
    assert run.status == 0 and re.search(r"Its hunts left out \d+ of their \d+ cases", run.output)


def test_the_quick_tier_has_a_hunt_too(folder):
    in_no_list = "max(m, n) > 64 and max(m, n) % 8 == 0 and max(m, n) % 128 != 0"
    assert folder.judge(add(in_no_list, "c[0, 0] += 1"), "--results", "results").status == 1
    assert [name for name, case in folder.cases().items() if case["status"] == "failed"] == ["mine_s"]


@pytest.mark.parametrize(
    ("fault", "cause"), [("os.abort()", "signal 6"), ("os._exit(0)", "status 0"), ("time.sleep(99)", "hang")]
)
def test_a_trial_that_ends_the_process_is_shrunk_and_the_hunt_goes_on(folder, fault, cause):
    folder.judge(add("m >= 4096", fault), *HUNT, "--results", "results", "--timeout", "1s")
    ((name, hunt),) = ((name, case) for name, case in folder.cases().items() if case["status"] != "skipped")
    assert (name, hunt["status"]) == ("mine_s", "failed")
    assert hunt["message"].startswith("mine_s_m4096_n1: ") and cause in hunt["message"]
    assert hunt["properties"]["trials"] > 10


def test_one_process_names_the_trial_that_ends_it(folder):
    run = folder.judge(add("m >= 4096", "os.abort()"), *HUNT)
    assert run.status != 0 and replay(folder, run.output).status != 0


def test_a_hunt_that_the_kernel_mostly_refuses_is_no_pass(folder):
    source = add(check='assay.support_only(m * n == 1, "one element")')
    assert folder.judge(source, *HUNT).status == 3
    assert folder.judge(source, *HUNT, "--results", "results").status != 0


def test_a_kind_of_case_can_be_declined(folder):
    in_place = ("a.ctypes.data == c.ctypes.data", "c[0, 0] += 1")
    assert "aInPlace" in folder.judge(add(*in_place), "--gtest_brief=1").output
    run = folder.judge(add(*in_place, 'declines=["in_place"]'), "--results", "results")
    assert run.status == 0 and "without in_place" in run.output
    assert "huge_strides, zero_strides" in folder.judge(add(contract='declines="inplace"')).output
