"""The tier fabric, with a process for each made-up node."""

import os

import pytest
from harness import attempt, read, results, run, write
from slurm_cluster import slurm_cluster

NODE = "assay-validate fabric --meeting meeting"


@pytest.fixture(autouse=True)
def nodes(healthy_node):
    os.mkdir("wire")
    os.environ.update(FAKE_WIRE=os.path.abspath("wire"), OMP_NUM_THREADS="1")


def job(count=4, timeout="60s", **settings):
    """Runs the nodes n0, n1 and so on, each with its own variables, or not at all for None. Returns the drain list."""
    run("rm -rf meeting nodes wire/*")
    script = ""
    for rank in range(count):
        if (own := settings.get(f"n{rank}", "")) is not None:
            script += f"RANK={rank} FAKE_FIRST_UUID=2000{rank}000 FAKE_ROOT=root{rank} {own} {NODE} --timeout {timeout} "
            script += f"--node n{rank} --results nodes/n{rank} >n{rank}.txt 2>&1 &\n"
    run(script + "wait; tail -n 8 n?.txt", WORLD_SIZE=count)
    status, job.output = attempt("assay-report peers nodes -o fleet --drain drain.txt")
    assert (status == 0) == (os.path.exists("drain.txt") and not read("drain.txt"))
    return dict(line.split("\t") for line in read("drain.txt").splitlines()) if os.path.exists("drain.txt") else None


def port(rank, name, state="4: ACTIVE", rate="400 Gb/sec (4X NDR)", layer="InfiniBand"):
    for file, text in (("state", state), ("rate", rate), ("link_layer", layer), ("counters/symbol_error", "7"), ("counters/link_downed", "0")):
        write(f"root{rank}/sys/class/infiniband/{name}/ports/1/{file}", text + "\n")


def test_healthy_nodes_pass_with_the_bus_bandwidth_of_nccl_tests():
    os.environ.update(FAKE_GPUS="2", FAKE_GPU_BYTES="384000")
    assert job(3) == {} and "PASSED on 6 GPUs in 3 nodes" in job.output
    cases = results("nodes/n2/run.xml").cases
    rates = [float(cases[f"Fabric.Holds/{name}"].properties["gbytes_per_s"]) for name in ("all_reduce", "all_gather", "all_to_all")]
    assert rates == pytest.approx([0.8, 0.4, 0.4])  # 6 ranks make two calls with 24,000 bytes in 100 us
    assert "an earlier run" in run(f"{NODE} --results again", 1, RANK=0, WORLD_SIZE=3)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("ASSAY_SABOTAGE=corrupt", "FAILED: the node gets wrong data in NCCL with n0, n1"),
        ("FAKE_FAULTS='*=time200'", "FAILED: the node is slow between nodes"),
        ("FAKE_NCCL=badsumabove4", "FAILED: the node gets wrong data in NCCL with all others together"),
    ],
)
def test_the_one_bad_node_is_named(fault, reason):
    drained = job(5, n2=fault)
    assert list(drained) == ["n2"] and drained["n2"].startswith(reason) and "gpu0" not in drained["n2"].partition(";")[2]
    assert "On n2, the node " in job.output
    assert results("nodes/n4/run.xml").count("passed") == 4 and "a fault of n2" in read("n4.txt")


def test_a_network_that_is_slow_only_for_all_nodes_together_is_no_pass():
    drained = job(5, n1="FAKE_NCCL=slowabove4")
    assert len(drained) == 5 and all("UNKNOWN" in reason and "all nodes together reach" in reason for reason in drained.values())


def test_wrong_data_that_only_the_run_of_all_shows_fails_its_sender():
    assert job(5, n4="FAKE_NCCL=wrongabove4")["n4"].startswith("FAILED: the node gets wrong data")


@pytest.mark.slow
@pytest.mark.parametrize(("fault", "evidence"), [("hanginit", "did not end within"), ("dieinit", "signal 9")])
def test_a_node_that_hangs_fails_or_dies_is_named(fault, evidence):
    assert list(job(3, "3s", n1=f"FAKE_NCCL={fault}")) == ["n1"]
    assert evidence in read("n1.txt")


@pytest.mark.slow
def test_a_rank_that_never_arrives_keeps_the_fleet_from_passing():
    assert job(4, "3s", n2=None) is None
    assert "rank:2" in job.output and "never arrived" in job.output
    run("assay-report peers nodes --nodes 'n[0-3]' --drain drain.txt", 1)
    assert read("drain.txt").startswith("n2\tUNKNOWN") and read("drain.txt").count("\n") == 1


def test_an_nccl_that_starts_nowhere_proves_no_fault():
    os.environ["FAKE_NCCL"] = "noinit"
    assert {reason.partition(":")[0] for reason in job(3).values()} == {"UNKNOWN"}


def test_a_port_is_held_to_the_other_nodes_and_to_its_own_start():
    os.environ["NCCL_IB_DISABLE"] = "1"
    port(1, "mlx5_3", layer="Ethernet")
    for rank in range(6):
        port(rank, "mlx5_0")
        port(rank, "mlx5_1")
        port(rank, "mlx5_2", "1: DOWN")
    port(1, "mlx5_1", "1: DOWN")
    port(2, "mlx5_0", rate="200 Gb/sec (2X NDR)")
    counter = "root3/sys/class/infiniband/mlx5_1/ports/1/counters/link_downed"
    write("flap", f'#!/bin/bash\n(until [[ -e meeting/round0 ]]; do sleep 0.01; done; echo 1 >{counter}) &\nexec "$@"\n')
    drained = job(6, n3="./flap")
    assert sorted(drained) == ["n1", "n2", "n3"]
    assert "mlx5_1:1 down" in drained["n1"] and "mlx5_0:1 at 200 Gbit/s" in drained["n2"]
    assert "link_downed on its port mlx5_1:1" in drained["n3"]


def test_rates_far_below_the_ports_are_no_pass():
    for rank in range(2):
        port(rank, "mlx5_0")
    assert all("seems not to use the ports" in reason for reason in job(2).values()) and "FAILED" in job.output


def test_a_job_that_is_started_wrongly_is_refused():
    for variables, cause in (({}, "with srun"), ({"RANK": 2, "WORLD_SIZE": 2}, "rank 2 of 2"), ({"RANK": "x", "WORLD_SIZE": 2}, "RANK")):
        assert cause in run(NODE, 2, **variables)
    assert "needs --meeting" in run("assay-validate fabric", 2, SLURM_PROCID=0, SLURM_NTASKS=2)
    same = f"for r in 0 1; do RANK=$r WORLD_SIZE=2 {NODE} --results $r & done; wait"
    assert run(same).count("two ranks are on") >= 2


@pytest.mark.slow
def test_slurm_runs_it_as_one_job_and_names_a_node_that_is_down(installed):
    write("tree/bin/assay", '#!/bin/sh\nFAKE_FIRST_UUID=2000${SLURM_PROCID}000 exec "$BUILD/assay-fake" "$@"\n')
    with slurm_cluster(cards=True):
        run("scontrol update NodeName=three State=DOWN Reason=absent")
        run("tree/bin/assay-slurm --partition all --gpus 2 --tier fabric --results all --wait", 1, FAKE_GPUS=2)
    assert read("all/drain.txt").startswith("three\tUNKNOWN") and read("all/drain.txt").count("\n") == 1
    assert results("all/nodes/two/run.xml").count("passed") == 4


@pytest.mark.slow
@pytest.mark.skipif("WHOLE_FLEET" not in os.environ, reason="it takes minutes; set WHOLE_FLEET")
def test_slurm_finds_exactly_the_three_bad_nodes_of_64(installed):
    faults = {"n07": "ASSAY_SABOTAGE=corrupt", "n30": "FAKE_FAULTS='*=time200'", "n52": "FAKE_NCCL=dieinit"}
    choice = "".join(f"{node}) export {fault} ;; " for node, fault in faults.items())
    script = 'FAKE_FIRST_UUID=$((20000000 + 10 * SLURM_PROCID)) exec "$BUILD/assay-fake" "$@"'
    write("tree/bin/assay", f"#!/bin/sh\ncase $SLURMD_NODENAME in {choice}esac\n{script}\n")
    with slurm_cluster(cards=True, more_nodes=[f"n{number:02}" for number in range(64)]):
        command = "tree/bin/assay-slurm --nodes 'n[00-63]' --gpus 2 --tier fabric --results all --wait"
        output = run(command, 1, FAKE_GPUS=2, FAKE_GPU_BYTES=1e5, ASSAY_TIMEOUT="30s")
    assert sorted(line.split("\t")[0] for line in read("all/drain.txt").splitlines()) == sorted(faults)
    assert "FAILED on 3 of 64 nodes" in output
