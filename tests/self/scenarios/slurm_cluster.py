"""A private Slurm cluster on loopback, as the current user."""

import contextlib
import getpass
import os
import shlex
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import attempt, read, wait_until, write


def configure(home, cards, hooks, more_nodes):
    host, user, port = socket.gethostname().partition(".")[0], getpass.getuser(), 20000 + os.getpid() % 2000 * 5
    resources = "CPUs=2 Gres=gpu:made_up:2" if cards else "CPUs=1"
    settings = f"""
        ClusterName=assay SlurmctldHost={host}(127.0.0.1) SlurmctldPort={port} SlurmUser={user} SlurmdUser={user}
        AuthInfo=socket={home}/munge.socket CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
        StateSaveLocation={home}/state SlurmdSpoolDir={home}/%n
        SlurmctldPidFile={home}/slurmctld.pid SlurmdPidFile={home}/%n.pid
        SlurmdParameters=config_overrides ProctrackType=proctrack/linuxproc
        TaskPlugin=task/none MpiDefault=none MailProg=/bin/true
        SchedulerParameters=sched_interval=1,batch_sched_delay=0,nohold_on_prolog_fail
    """
    if hooks:
        settings += f"PrologFlags=Alloc Prolog={home}/prolog HealthCheckProgram={home}/health HealthCheckInterval=1"
        for hook in ("prolog", "health"):
            script = shlex.quote(os.path.abspath(hook))
            write(home / hook, f"#!/bin/bash\nSLURM_CONF={home}/slurm.conf exec /bin/bash {script}\n")
    if cards:
        settings += " GresTypes=gpu SelectType=select/cons_tres SelectTypeParameters=CR_CPU"
        for card in ("card0", "card1"):
            write(home / card, "")
        write(home / "gres.conf", f"Name=gpu Type=made_up File={home}/card[0-1]\n")
    lines = settings.split()
    for offset, node in enumerate(["one", "two", "three", *more_nodes], 1):
        lines.append(f"NodeName={node} NodeHostname={host} NodeAddr=127.0.0.1 {resources} Port={port + offset}")
    lines += ["PartitionName=gpu Nodes=one", "PartitionName=alive Nodes=one,two"]
    lines += [f"PartitionName=all Nodes={','.join(['one', 'two', 'three', *more_nodes])} Default=YES", ""]
    write(home / "slurm.conf", "\n".join(lines))
    write(home / "cgroup.conf", "CgroupPlugin=cgroup/v1\n")
    (home / "munge.key").touch(0o600)
    (home / "munge.key").write_bytes(os.urandom(128))


@contextlib.contextmanager
def slurm_cluster(cards=False, hooks=False, more_nodes=()):
    """Runs munged, slurmctld, and a slurmd for each of the nodes `one`, `two` and `more_nodes`. The node `three` never starts.

    With `hooks`, the scripts `prolog` and `health` in the current folder are the Prolog and the HealthCheckProgram.
    With `cards`, each node has two cards, which two jobs can share.
    """
    os.environ["PATH"] += ":/usr/sbin"
    if attempt("type slurmctld slurmd munged sbatch")[0] != 0:
        pytest.skip("it needs slurm-wlm and munge")
    with contextlib.ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))  # slurm.conf cannot hold a path with a space
        home.chmod(0o755)
        configure(home, cards, hooks, more_nodes)
        os.environ["SLURM_CONF"] = str(home / "slurm.conf")
        log = stack.enter_context(open(home / "log", "a"))
        daemons = []

        def start(*command):
            daemons.append(stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log)))
            stack.callback(daemons[-1].terminate)

        def wait_for_daemons(condition):
            wait_until(lambda: any(daemon.poll() is not None for daemon in daemons) or condition())
            assert all(daemon.poll() is None for daemon in daemons), read(home / "log")

        files = [f"--{name}-file={home}/munge.{name}" for name in ("key", "pid", "seed")]
        start("munged", "--foreground", "--force", f"--socket={home}/munge.socket", *files)
        wait_for_daemons((home / "munge.socket").exists)
        start("slurmctld", "-D")
        for node in ("one", "two", *more_nodes):
            start("slurmd", "-D", "-N", node)
        idle = f"{2 + len(more_nodes)} idle\n"
        wait_for_daemons(lambda: attempt("sinfo -h -p all -o '%D %T' 2>/dev/null")[1].count(idle) == 1)
        stack.callback(attempt, "scancel --me")
        yield
