"""assay-drain beside stand-ins for Slurm's commands, for answers that a real Slurm gives only by chance."""

from os.path import exists

import pytest
from harness import read, run, write

DRAIN = "assay-drain --node one --state state"


@pytest.fixture(autouse=True)
def stand_ins(healthy_node):
    run('cp "$SOURCE/ci/drain" bin/assay-drain && cp "$BUILD/assay-cluster" bin')
    answer(sinfo="echo 'idle|gpu:1|none'", squeue=":", scontrol='echo "$*" >>drained', logger='echo "$*" >>syslog')


def answer(**scripts):
    for command, script in scripts.items():
        write(f"bin/{command}", f"#!/bin/bash\n{script}\n")


@pytest.mark.slow
def test_a_prolog_calls_no_command_of_slurm():
    answer(**dict.fromkeys(("sinfo", "squeue", "scontrol"), "touch called"))
    prolog = {"SLURM_SCRIPT_CONTEXT": "prolog_slurmd", "SLURM_JOB_ID": 9}
    drain = DRAIN.replace("one", "lone")  # a real Slurm of another test may have jobs on `one`
    assert "has no GPUs" in run(drain, **prolog)
    assert run(drain, SLURM_JOB_GPUS="0", **prolog).startswith("PASSED")
    run(f"{drain} --gpus 1 --floors absent", **prolog)
    run(f"{drain} --gpus 2", 1, **prolog)
    mistyped, faulty = read("syslog").splitlines()
    assert "daemon.err" in mistyped and "absent" in mistyped and "the node has 1 of its 2 GPUs" in faulty
    assert not exists("called")


def test_a_warning_is_no_part_of_an_answer():
    warn = "echo 'warning: a|b|c is deprecated' >&2; "
    answer(sinfo=warn + "echo 'idle|gpu:1|none'", squeue=warn)
    run(DRAIN, 1, FAKE_NVML="0:inforom=0")
    assert "InfoROM" in read("drained")

    answer(sinfo=warn + "echo 'drained|gpu:1|new fan'")
    assert "the node is drained (new fan)" in run(DRAIN)
    answer(sinfo="echo 'no controller' >&2; exit 1")
    run(DRAIN)
    assert read("state/one/log").endswith("no controller\n")


@pytest.mark.slow
def test_a_disk_that_takes_no_results_hides_no_fault():
    write("state/one/results", "in the way")
    assert run(DRAIN).startswith("PASSED")
    assert "drained: FAILED: gpu0 (GPU-10000000) has a corrupt InfoROM" in run(DRAIN, 1, FAKE_NVML="0:inforom=0")
    assert "FAILED: the node has 1 of its 2 GPUs" in run(f"trap '' XFSZ; ulimit -f 0; {DRAIN} --gpus 2", 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "variables", "is_forgiven"),
    [
        ("", {"FAKE_NVML": "0:processes=2"}, True),
        ("", {"FAKE_NVML": "0:processes=2 0:inforom=0"}, False),
        ("", {"FAKE_FAULTS": "*/Silicon*fp16=hashwrong"}, False),
        ("--gpus 2", {}, False),
    ],
)
def test_a_job_that_starts_during_the_check_excuses_only_what_a_job_can_cause(options, variables, is_forgiven):
    answer(squeue="[[ ! -e asked ]] || echo '99 RUNNING'; touch asked")
    output = run(f"{DRAIN} {options}", 0 if is_forgiven else 1, **variables)
    assert ("the job 99 started" in output) == is_forgiven
    assert exists("drained") != is_forgiven
