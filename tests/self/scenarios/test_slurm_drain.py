"""assay-drain as the Prolog and the HealthCheckProgram of a real Slurm, whose nodes have two made-up cards."""

from os.path import exists

import pytest
from harness import attempt, read, results, run, wait_until, write
from slurm_cluster import slurm_cluster

pytestmark = pytest.mark.slow
AS_PROLOG = "SLURM_SCRIPT_CONTEXT=prolog_slurmd SLURM_JOB_ID=9"
RESUME = "scontrol update NodeName=one State=RESUME"


@pytest.fixture(autouse=True)
def cluster(healthy_node):
    run('cp "$SOURCE/ci/drain" bin/assay-drain && cp "$BUILD/assay-cluster" bin && touch settings')
    write("bin/logger", "#!/bin/sh\n")
    # As a site's own script does, this adds the settings to Slurm's nearly empty environment.
    hook = """cd "${0%/*}"; export FAKE_CAPABILITY=75 FAKE_GPUS=2 OMP_NUM_THREADS=2 PATH=$PWD/bin:$PATH
        set -a; . ./settings; exec bin/assay-drain --state state "$@" """
    write("hook", hook)
    write("prolog", 'exec /bin/bash "${0%/*}/hook"')
    write("health", 'rm "${0%/*}/due.$SLURMD_NODENAME" && exec /bin/bash "${0%/*}/hook"')
    with slurm_cluster(cards=True, hooks=True):
        yield
    attempt("cat state/one/log")


def check(options="", status=0, environment=""):
    """Runs it on the node `one`, as a HealthCheckProgram."""
    hook = f'/bin/bash "$PWD/hook" {options}'
    return run(f'env -i SLURM_CONF="$SLURM_CONF" SLURMD_NODENAME=one {environment} {hook}', status)


def play_health(status, verdict):
    """In place of assay-health: it notes its start, waits while there is a file `hold`, and gives this verdict."""
    write("verdict", verdict + "\n")
    wait = "while [[ -e hold ]]; do sleep 0.05; done"
    write("bin/assay-health", f'#!/bin/bash\necho "$*" >>started; {wait}; cat verdict; exit {status}')


def start_held_check():
    """Slurm itself would take 10 s to start one."""
    run('rm -f started; touch hold; SLURMD_NODENAME=one /bin/bash "$PWD/hook" &>/dev/null &')
    wait_until(lambda: exists("started"))


def wait_for_log(text, node="one"):
    wait_until(lambda: exists(f"state/{node}/log") and text in read(f"state/{node}/log"))


def wait_for_queue(states):
    wait_until(lambda: run("squeue -h -o %T").split() == states)


def cancel_jobs():
    run("scancel --me")
    wait_for_queue([])


def reason_and_state(node="one"):
    return run(f"sinfo -h -p alive -n {node} -o '%E|%T'").strip()


def submit(name):
    """A job that takes one card, and runs until it is cancelled."""
    run(f"sbatch -w one --gres gpu:1 -J {name} -o /dev/null --wrap 'touch ran.{name}; sleep 600'")


def test_the_health_check_drains_a_faulty_node_with_the_verdict():
    write("settings", "[[ $SLURMD_NODENAME == two ]] || FAKE_FAULTS='gpu1/Silicon*fp16=hashwrong'")
    run("touch due.one due.two")
    wait_for_log("drained: ")
    assert reason_and_state() == "assay: FAILED: gpu1 (GPU-10000001) multiprocessor 1 computes fp16 wrongly|drained"
    assert results("state/one/results/gpu1.xml").properties["host_name"] == "one"
    wait_for_log("PASSED", node="two")
    assert reason_and_state("two") == "none|idle"

    write("settings", "FAKE_GPUS=broken")
    assert check(status=1).startswith("not checked: the node is drained")
    run(RESUME)
    check(status=1)
    assert reason_and_state().startswith("assay: FAILED: the node has 0 of its 2 GPUs")


def test_the_prolog_leaves_a_busy_node_alone_and_keeps_a_job_from_a_faulty_one():
    check("--gpus 0")  # it learns the node's Gres
    submit("first")
    wait_until(lambda: exists("ran.first"))
    assert "job 1: PASSED: gpu0, gpu1 are healthy" in read("state/one/log")

    write("settings", "FAKE_NVML=0:processes=2")
    submit("second")
    wait_until(lambda: exists("ran.second"))
    wait_for_log("job 2: not checked: the job 1 is on the node")
    assert check().startswith("not checked: the job ")

    write("settings", "FAKE_NVML=1:inforom=0")
    cancel_jobs()
    submit("third")
    wait_for_log("job 3: drained")
    wait_for_queue(["PENDING"])
    assert reason_and_state().startswith("Prolog error|drain")
    check(status=1)
    assert reason_and_state().startswith("assay: FAILED: gpu1 (GPU-10000001) has a corrupt InfoROM|drain")
    assert not exists("ran.third")


def test_a_job_that_comes_during_a_check_waits_for_its_verdict():
    def submit_during_check(name, has_come):
        cancel_jobs()
        start_held_check()
        assert check().startswith("not checked: another check is running")
        submit(name)
        wait_until(has_come)
        run("rm hold")

    play_health(0, "PASSED")
    submit_during_check("first", lambda: exists("state/one/waiting.1") and not exists("ran.first"))
    wait_until(lambda: exists("ran.first"))
    assert "job 1: not checked: it passed " in read("state/one/log")
    assert not exists("state/one/waiting.1")

    play_health(1, "FAILED: it is wrong")
    submit_during_check("second", lambda: exists("state/one/waiting.2"))
    wait_for_log("job 2: not checked: the check that it waited for found a fault: FAILED: it is wrong")
    wait_for_queue(["PENDING"])
    assert not exists("ran.second")


def test_it_counts_slurms_cards_and_drains_nothing_for_a_bad_set_up():
    def expect_refusal(options, cause):
        assert cause in check(options, 2)
        check(options, 0, AS_PROLOG)

    expect_refusal("--gpu 8", "--gpu is no option")
    assert "job 9: not checked: assay-health: --gpu is no option" in read("state/one/log")
    expect_refusal("--gpus=eight", "not a whole number")
    expect_refusal("--node 'node[1-9]'", "not the name of one node")
    expect_refusal("--state hook", "cannot be written")
    expect_refusal("-- --floors absent", "cannot be read")
    assert "--fresh MINUTES" in check("--help")
    assert check("--node nowhere").startswith("not checked: sinfo tells nothing")
    assert check("--gpus 0").startswith("not checked: the node has no GPUs")

    # The private cluster has only one kind of card, so a stand-in for sinfo tells of the others.
    play_health(0, "PASSED")
    for gres, gpus, answer in [
        ("gpu:8(S:0-1)", 8, "PASSED"),
        ("gpu:h100:4(S:0,2),gpu:a100:2(S:1),shard:64", 6, "PASSED"),
        ("(null)", None, "has no GPUs"),
        ("gpu:a100:1,gpu:nvidia_a100_1g.10gb:7", 0, "has MIG instances"),
    ]:
        write("other/sinfo", f"#!/bin/sh\necho 'idle|{gres}|none'")
        write("started", "")
        assert answer in check(environment='PATH="$PWD/other:/bin"')
        options = f"--require-gpus={gpus} --time-limit=45{' --passive' if gpus == 0 else ''}"
        assert read("started") == ("" if gpus is None else f"--node one --state state {options}\n")

    write("bin/assay-health", "#!/bin/sh\nkill -SEGV $$")
    expect_refusal("", "killed by signal 11")
    write("bin/assay", "#!/bin/sh\necho no libcublas; exit 127")
    expect_refusal("", "not checked: assay does not start: no libcublas\n")
    write("bin/assay-cluster", "#!/bin/sh\necho crashed; kill -ABRT $$")
    expect_refusal("", "crashed")
    assert reason_and_state() == "none|idle"


def test_a_node_that_cannot_be_checked_says_so_in_its_comment():
    def comment():
        return run("sinfo -h -p alive -n one -O Comment:0").strip()

    check("--gpus 2 --floors absent", 0, AS_PROLOG)
    play_health(0, "PASSED")
    check()
    assert comment().startswith("assay: not checked: ") and "absent" in comment()
    check("", 0, AS_PROLOG)
    check()
    assert comment() in ("", "(null)")

    play_health(3, "UNKNOWN: no NVML")
    check()
    assert comment() == "assay: UNKNOWN: no NVML"
    run("scontrol update NodeName=one Comment=mine")
    check()
    assert comment() == "mine"


def test_each_ending_of_the_check_has_its_effect():
    def reason_for(options=""):
        check(options, 1)
        reason = reason_and_state().partition("|")[0]
        run(RESUME)
        return reason

    play_health(0, "PASSED")
    assert check("--fresh 5") == "PASSED\n"
    assert check("--fresh 5").startswith("not checked: it passed")

    play_health(3, "UNKNOWN: no NVML")
    check()
    assert reason_for("--fresh 5 --drain-unknown") == "assay: UNKNOWN: no NVML"

    awkward = r"""FAILED: it's $(touch x) `y` \n %s {} * State=DOWN "z" """.strip()
    play_health(1, awkward)
    assert check("--dry-run") == f"would drain: {awkward}\n"
    run("ln -sf /dev/full state/one/output")  # a full disk hides no fault
    assert reason_for() == f"assay: {awkward}"

    write("broken/scontrol", "#!/bin/sh\nexit 1")
    assert check("", 1, 'PATH="$PWD/broken:/bin"').startswith("Slurm did not drain the node")
    play_health(0, "PASSED")
    assert reason_for() == f"assay: {awkward}"

    run("touch hold")
    assert "did not end within 3 s" in check("--time-limit 0")
    write("bin/assay-health", "#!/bin/sh\nkill -KILL $$")
    assert "was killed" in reason_for("--drain-unknown")

    play_health(1, "FAILED")
    start_held_check()
    run("scontrol update NodeName=one State=DRAIN Reason='new fan'; rm hold started; flock state/one/lock true")
    wait_for_log("already drained (new fan), and: FAILED")
    check()
    assert not exists("started")
    assert reason_and_state().startswith("new fan|drained")


def test_a_wrong_result_drains_a_resumed_node_again_until_it_is_cleared():
    check("--gpus 1 -- --dev 0", 1, "FAKE_FAULTS='*/Memory*=stuck'")
    run(RESUME)
    assert "is flagged" in check("--gpus 1 -- --dev 0", 1)
    run(f"{RESUME} && assay-health --state state --clear GPU-10000000")
    assert check("--gpus 1 -- --dev 0").startswith("PASSED")
