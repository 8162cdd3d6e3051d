"""assay-slurm, against a real Slurm and against a stand-in that keeps what is submitted."""

import os
from pathlib import Path

import pytest
from harness import read, results, run, write
from slurm_cluster import slurm_cluster

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("installed")]


def submit(options="", status=0, **variables):
    """The stand-in keeps each job's arguments and script in the folder `jobs`. It also warns, as sbatch may."""
    write("bin/scontrol", "#!/bin/sh\necho one\n")
    write("bin/sbatch", '#!/bin/sh\necho "$@" >jobs/$6.arguments; cat >jobs/$6.script; echo "7;a"; echo warning >&2\n')
    write("bin/sinfo", "#!/bin/sh\n")
    run("rm -rf r jobs && mkdir jobs")
    return run(f"tree/bin/assay-slurm --nodes one --gpus 0 --results r --tier stress {options}", status, **variables)


def test_each_node_of_a_partition_runs():
    with slurm_cluster():
        command = '"$SOURCE/ci/slurm" --tree tree --partition alive --gpus 0 --results good --wait'
        assert "no GPU was validated." in run(command, GTEST_FILTER="Add.*")
    assert results("good/fleet.xml").count("passed") == 2
    two = results("good/nodes/two/cpu.xml")
    assert two.count("passed") > 0
    assert two.properties["host_name"] == "two"


def test_a_node_that_never_answers_fails():
    with slurm_cluster():
        command = "tree/bin/assay-slurm --nodes one,three,nowhere --gpus 0 --results bad --patience 10 --wait"
        output = run(command, 1, GTEST_FILTER="Add.*")
    fleet = results("bad/fleet.xml")
    assert (fleet.count("passed"), fleet.count("failed")) == (1, 2)
    assert "three is missing: the node never answered" in output
    assert "nowhere is missing" in output
    assert "never answered" in read("bad/report.html")
    assert run("cut -f 1 bad/drain.txt | sort") == "nowhere\nthree\n"


def test_a_drained_node_is_tested_and_stays_drained():
    with slurm_cluster():
        run("scontrol update NodeName=two State=DRAIN Reason='a new fan'")
        run("sbatch -w two -o /dev/null --wrap 'touch intruded'")
        run("tree/bin/assay-slurm --nodes one,two --drained --gpus 0 --results retest", GTEST_FILTER="Add.*_n1*")
        assert run("sinfo -h -p alive -N -o '%N %T %E'") == "one idle none\ntwo drained a new fan\n"
        assert "No reservations" in run("scontrol show reservation")
    assert results("retest/fleet.xml").count("passed") == 2
    assert not Path("intruded").exists()


def test_the_time_limit_follows_the_duration():
    limits = {"": 60, "90": 62, "8h": 588, "8 Hours": 588, "1h 30min": 159, "1,5h": 159, "2days600seconds": 3239}
    for duration, minutes in limits.items():
        submit(ASSAY_DURATION=duration)
        assert f"--time={minutes} --deadline=now+{3600 + 60 * minutes}seconds" in read("jobs/assay.arguments")
    assert "warning" in submit("--time 5", ASSAY_DURATION="forever")
    assert "--dependency afterany:7 " in read("jobs/assay-fleet.arguments")


def test_a_job_has_its_settings_without_the_environment():
    run("touch floors && tree/bin/assay-validate --dev cpu --shapes '-N 3' --results old -L '^add$'")
    passed_on = {"ASSAY_DURATION": "1 h", "ASSAY_SEED": "7", "LD_LIBRARY_PATH": "/a b/$c;'d", "GTEST_FILTER": "*pow*"}
    kept_back = {"CUDA_VISIBLE_DEVICES": "3", "PASSWORD": "x"}
    submit(SBATCH_EXPORT="NONE", ASSAY_FLOORS="floors", ASSAY_BASELINE="old", **passed_on, **kept_back)
    write("tree/bin/assay-validate", "#!/bin/sh\nenv\n")
    seen = dict(line.split("=", 1) for line in run("env -i /bin/bash jobs/assay.script").splitlines())
    passed_on |= {"ASSAY_TIER": "stress", "ASSAY_FLOORS": os.path.realpath("floors"), "PATH": os.environ["PATH"]}
    assert seen["ASSAY_BASELINE"] == os.path.realpath("old")
    assert passed_on.items() <= seen.items()
    assert not kept_back.keys() & seen.keys()
    assert "LD_LIBRARY_PATH" in read("jobs/assay-fleet.script")


def test_bad_arguments_are_refused_before_anything_is_submitted():
    write("used/notes.txt", "mine")
    for options, variables, cause in [
        ("--nodes ''", {}, "--nodes or --partition"),
        ("--gpus ''", {}, "not a whole number"),
        ("--results used", {}, "used is not empty"),
        ("--tier quik", {}, "unknown tier"),
        ("--tree .", {}, "no installed assay"),
        ("--node a", {}, "unknown option"),
        ("--time", {}, "needs a value"),
        ("--time 60", {"ASSAY_DURATION": "8h"}, "before its burn-in of 480"),
        ("", {"ASSAY_DURATION": "forever"}, "needs --time"),
        ("", {"ASSAY_DURATION": "soon"}, "not a time"),
        ("", {"ASSAY_THRESHOLD": "x"}, "ASSAY_THRESHOLD"),
        ("", {"ASSAY_BASELINE": "tree/bin"}, "cannot be a baseline"),
    ]:
        assert cause in submit(options, 2, **variables)
        assert not Path("jobs/assay.script").exists()
    assert "--gpus" in run("tree/bin/assay-slurm --nodes a --results r", 2)
    assert "--patience" in run('"$SOURCE/ci/slurm" --help')
