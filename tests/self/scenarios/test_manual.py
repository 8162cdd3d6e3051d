"""The operator's pages of the manual, command by command, under a real Slurm on one node with one made-up card."""

import os
import re
from pathlib import Path

import pytest
from harness import BUILD, SOURCE, read, run, write
from slurm_cluster import slurm_cluster

pytestmark = pytest.mark.slow

# The example's cluster becomes ours, and its long runs become short. The tree is built and installed already.
SMALLER = {
    r"^(ci/build|cmake --install) .*": "true",
    r"(gpus |gpu:)8": r"\g<1>1",
    r"node12,node60|'node\[01-64\]'|\$\(hostname -s\)": "one",
    r"=8h": "=1s",
    r"bf16:77": "fp16:1",
    r"/shared/assay|/opt/assay": "$HERE/tree",
    r"/shared/|/etc/slurm/|/var/lib/prometheus/node-exporter/": "$HERE/",
    r"^build/assay (.*--duration forever)": r"(sleep 3; echo q) | assay \1",
    r"ci/validate": "assay-validate",
    r"build/results": "assay-results",
    r"build/": "",
}
FOR_CONTAINERS = ("docker", "sed 's/NODE_NAME", "kubectl", "ci/templates/kubernetes")

# It runs a few small cases of each tier. While the file `broken` exists, the card is faulty.
FEW_CASES = """#!/bin/bash
    export FAKE_GPUS=1 FAKE_CAPABILITY=75 FAKE_NVML=$(cat "$HERE/broken" 2>/dev/null) ASSAY_DURATION=${ASSAY_DURATION:-1s}
    case " $* " in
      *" --list-tests "*) "$BUILD/assay-fake" "$@" | sed -E '/^test.(add|floors|state|silicon|stress)\\b/b; /^test/d'; exit "$PIPESTATUS" ;;
      *" stress "*) set -- "$@" -N 8 --gtest_filter='gpu*matmul_s' ;;
      *" health "*) set -- "$@" --gtest_filter='State.*:Silicon.*/fp16:Silicon.*/fp32:Floors.*/fp32' ;;
      *) set -- "$@" -N 3 --gtest_filter='Add.*:State.*' ;;
    esac
    exec "$BUILD/assay-fake" "$@"
"""


@pytest.fixture(autouse=True)
def site(healthy_node, installed, tmp_path):
    (tmp_path / "here").symlink_to(Path.cwd())  # the manual's paths have no spaces
    os.environ.update(HERE=str(tmp_path / "here"), PATH=f"{tmp_path}/here/tree/bin:{os.environ['PATH']}")
    write("tree/bin/assay", FEW_CASES.replace("$BUILD", str(BUILD)).replace("$HERE", os.environ["HERE"]))
    write("bin/logger", "#!/bin/sh\n")
    with slurm_cluster(cards=True):
        yield


def blocks_of(page):
    blocks = re.findall(r"```sh\n(.*?)```", read(SOURCE / "docs" / page), re.DOTALL)
    for pattern, ours in SMALLER.items():
        blocks = [re.sub(pattern, ours, block, flags=re.MULTILINE) for block in blocks]
    return blocks


def commands_of(block):
    return [command for command in re.split(r"\n(?! |done)", block) if command and not command.startswith(FOR_CONTAINERS)]


def test_a_cluster_is_accepted_after_a_repair_and_an_upgrade_is_gated():
    broken = Path("broken").absolute()
    for block in blocks_of("fleet.md"):
        for command in commands_of(block):
            if "--tier health --results health" in command:
                write(broken, "0:inforom=0")
            if "--drained" in command:
                assert run("sinfo -h -p gpu -o %E").startswith("assay: FAILED: gpu0")
                broken.unlink()
            if command.startswith("assay-report peers nodes"):
                run("cp -r final/nodes nodes")
            if command.startswith("assay-validate perf &&"):
                run("rm -r baseline")
            if command.startswith("assay-validate health"):
                run("rm -r health")
            finds_a_fault = "must fail" in command or "--tier health --results health" in command
            run(command, 1 if finds_a_fault else 0, XDG_STATE_HOME=os.environ["HERE"])
            if "&& cd " in command:
                os.chdir("accept")
    assert "PASSED on 1 GPU" in read("upgrade/summary.md")


def test_a_node_is_checked_and_watched():
    write("assay-rates.txt", "fp32 1000 GFLOP/s Made-up GPU\n")
    for block in blocks_of("check-a-node.md"):
        if not block.startswith("#!"):
            for command in commands_of(block):
                run(command, 1 if "must fail" in command else 0)
            continue
        write("assay", block)
        as_slurm_does = 'env -i HERE="$HERE" PATH="$PWD/bin:/usr/bin" SLURM_CONF="$SLURM_CONF" SLURMD_NODENAME=one ASSAY_STATE=state'
        run("sed -i 's/--dry-run/& --gpus 1/' assay")
        assert run(f"{as_slurm_does} ./assay").startswith("PASSED")
        run("sed -i 's/--fresh 30//; s/5x16/6x16/' assay")
        assert run(f"{as_slurm_does} ./assay").startswith("would drain: FAILED")
    assert "assay_health_status 0" in read("assay.prom")
