"""assay-health --passive, and what uses it. Asking CUDA or opening a card would end the made-up machine's process."""

import json
import os
import time
from os.path import exists

import pytest
from harness import read, results, run, run_failing, write

PASSIVE = "assay-health --passive --state state"
CUDA = {"FAKE_FAULTS": ""}


@pytest.fixture(autouse=True)
def node(healthy_node):
    os.environ.update(FAKE_GPUS="2", FAKE_FAULTS="cuda=abort */open=abort", FAKE_ROOT=os.path.abspath("root"))
    os.environ["FAKE_NVML"] = "*:processes=3"
    boot("first")


def boot(name):
    write("root/proc/sys/kernel/random/boot_id", name + "\n")
    write("root/dev/kmsg", "6,0,0,-;Linux version 6.8\n SUBSYSTEM=pci\n")


def log(line, xid, address="0000:01:00"):
    write("root/dev/kmsg", read("root/dev/kmsg") + f"4,{line},95211,-;NVRM: Xid (PCI:{address}): {xid}, pid=7 (x): 13\n")


def verdict(options="", status=0, **variables):
    return run(f"{PASSIVE} {options}", status, **variables).splitlines()[-1]


def test_it_judges_the_driver_and_the_count_of_cards_without_cuda():
    output = run(f"{PASSIVE} --require-gpus 2 --results results --link 5x16 --baseline absent")
    assert "no use for --link 5x16 --baseline" in output
    assert output.splitlines()[-1].startswith("PASSED: a passive look found no fault in gpu0, gpu1.")
    assert results("results/gpu1.xml").properties["tier"] == "passive"
    assert "gpu1 (GPU-10000001) has a corrupt InfoROM" in verdict(status=1, FAKE_NVML="1:inforom=0")
    assert verdict("--require-gpus 3", 1) == "FAILED: the node has 2 of its 3 GPUs"
    assert verdict(status=3, FAKE_GPUS=0).startswith("UNKNOWN")
    assert "the kernel's log" in verdict(FAKE_ROOT="absent")


def test_a_fatal_xid_stands_until_a_reboot_or_a_test_of_the_card():
    log(5, 79)
    for _ in range(2):
        assert "fatal error 79" in verdict(status=3)
    assert "earlier reported Xid 79" in run("assay-health --state state --dev 1", FAKE_NVML="", **CUDA)
    log(6, 13)
    log(7, 48, "0000:07:00")
    assert "warning" not in verdict()
    log(8, 48, "0000:01:00 GPU-I:05 GPU-CI:00")
    assert verdict(status=1) == "FAILED: gpu1 (GPU-10000001) reported Xid 48"
    boot("first")  # the log has been overwritten
    verdict(status=1)
    boot("second")
    verdict()
    log(1, 74)
    verdict(status=1)
    verdict(status=1, FAKE_ROOT="absent")
    full = "assay-health --state state --dev 1"
    assert "in use" in run(full, 1, **CUDA)
    verdict(status=1)
    assert "earlier reported Xid 74" in run(full, FAKE_NVML="", **CUDA)
    verdict()


def test_a_fatal_error_of_an_nvswitch_fails_the_node():
    switch = "4,{},1,-;nvidia-nvswitch3: SXid (PCI:0000:c1:00.0): {}, Link 30 error\n"
    write("root/dev/kmsg", switch.format(1, "28006, Non-fatal"))
    verdict()
    write("root/dev/kmsg", switch.format(2, "20034, Fatal"))
    assert "fatal SXid 20034" in verdict(status=1)


def plug(card, kind="0x030200", model="0x2330"):
    for name, value in {"class": kind, "vendor": "0x10de", "device": model}.items():
        write(f"root/sys/bus/pci/devices/0000:0{card}:00.0/{name}", value + "\n")


def test_a_card_on_the_bus_that_the_driver_never_started_fails_a_first_check():
    last = "0000:02:00.0"
    for card in range(3):
        plug(card)
    assert f"a GPU at {last} that the driver does not list" in verdict(status=1)
    assert last in run("assay-health", 1, FAKE_NVML="", **CUDA)
    assert last in run_failing("assay-validate health --results results", FAKE_NVML="", **CUDA)
    assert results("results/gpu1.xml").cases
    run("assay-report peers results -o fleet --drain drain.txt", 1)
    assert "FAILED: the node has a GPU" in read("drain.txt")
    assert "does not answer" in verdict(status=1, FAKE_GPUS=3, FAKE_NVML="2:lost=1")
    verdict("--require-gpus 1", 1)
    verdict("--require-gpus 2")
    verdict(status=3, FAKE_GPUS=0)  # the installation is at fault
    plug(2, kind="0x030000")
    verdict(status=1)
    plug(2, kind="0x030000", model="0x128b")  # a display card that is too old for the driver
    verdict()
    write("root/dev/nvidia2", "")
    for excluded, status in (("No", 1), ("Yes", 0)):
        write(f"root/proc/driver/nvidia/gpus/{last}/information", f"Device Minor: \t 2\nGPU Excluded:\t {excluded}\n")
        verdict(status=status)
    plug(3)
    os.symlink("../0000:01:00.0", "root/sys/bus/pci/devices/0000:03:00.0/physfn")
    verdict()


def test_a_node_is_held_to_the_cards_that_it_has_had():
    last = "0000:02:00.0"
    for card in range(3):
        plug(card)
    write(f"root/proc/driver/nvidia/gpus/{last}/information", "Model: \t\t Unknown\nDevice Minor: \t 5\n")
    verdict(FAKE_GPUS=3)
    verdict()  # a container hides the card
    write("root/dev/nvidia5", "")
    assert f"a GPU at {last} that" in verdict(status=1)  # the driver could not start it
    run(f"rm -r root/dev/nvidia5 root/proc/driver/nvidia/gpus/{last}")
    verdict(status=1)  # no driver has it
    os.symlink("vfio-pci", f"root/sys/bus/pci/devices/{last}/driver")
    verdict()
    run(f"rm -r root/sys/bus/pci/devices/{last}; cp -r state copy")
    run("assay-health --passive --state copy --node smaller-machine")
    verdict("--require-gpus 3", 1)
    verdict("--require-gpus 1", 1)
    assert f"has lost its GPU at {last}" in run("assay-health --state state", 1, FAKE_NVML="", **CUDA)
    verdict("--require-gpus 2")
    verdict()


def test_a_steady_rise_of_errors_adds_up_over_many_looks():
    for count in (9, 0, 4, 8):
        verdict(FAKE_NVML=f"0:lifetime_uncorrected={count}")
    assert "12 more uncorrected ECC errors" in verdict(status=1, FAKE_NVML="0:lifetime_uncorrected=12")


def test_it_keeps_a_cards_flag_and_the_metrics_of_a_full_check():
    full = "assay_health_status 3\n"
    write("a.prom", full)
    verdict("--prometheus a.prom")
    record = json.loads(read("state/GPU-10000000.json"))
    record["wrong_results"] = [{"date": "2026-01-01", "fault": "computes fp32 wrongly"}]
    write("state/GPU-10000000.json", json.dumps(record))
    assert "is flagged since 2026-01-01" in verdict("--prometheus a.prom", 1)
    verdict("--prometheus a.prom --dev 1")
    assert read("a.prom") == full and "\nassay_passive_health_status 1\n" in read("a.passive.prom")
    assert "is flagged" in run('"$SOURCE/ci/templates/node-problem-plugin" a.passive.prom 1', 1)


def test_a_busy_node_is_drained_for_what_a_passive_look_finds():
    run('cp "$SOURCE/ci/drain" bin/assay-drain && cp "$BUILD/assay-cluster" bin')
    slurm = {"sinfo": "echo 'mixed|gpu:2|none'", "squeue": "echo 7 RUNNING", "scontrol": 'echo "$*" >>drained', "logger": ":"}
    for command, script in slurm.items():
        write(f"bin/{command}", f"#!/bin/bash\n{script}\n")
    drain = "assay-drain --node one --state state --floors absent"
    assert "the job 7 is on the node. PASSED: a passive look" in run(drain)
    assert not exists("drained") and not exists("state/one/passed")
    log(3, 79)
    run(drain, 1)
    assert "reported Xid 79" in read("drained")
    write("state/one/passed", f"{int(time.time())}\n")
    run(f"{drain} --fresh 30", 1)
    write("bin/sinfo", "#!/bin/bash\necho 'mixed|gpu:1g.10gb:14|none'\n")
    run(drain, 1)


def test_the_results_of_a_kubernetes_cluster_are_collected():
    verdict("--node a --results pod-a")
    verdict("--node b --results pod-b", 1, FAKE_GPUS=3, FAKE_NVML="2:inforom=0")
    kubectl = "[[ $1 == get ]] && exec printf 'pod-%s   %s\\n' a a b b c c; cd $2 && tar -c *.xml"
    write("bin/kubectl", f"#!/bin/bash\n{kubectl}\n")
    collect = '"$SOURCE/ci/templates/kubernetes-collect" passive fleet --gpus 2'
    run(collect, 1)
    assert {line.split()[0] for line in read("fleet/drain.txt").splitlines()} >= {"b", "c"}
    assert "exists" in run(collect, 2)
