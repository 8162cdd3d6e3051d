"""assay-health --prometheus, and the rule of node-problem-detector that reads its file."""

import json
import shutil
import time

import pytest
from harness import SOURCE, read, run, write

pytestmark = pytest.mark.usefixtures("healthy_node")


def store(status, verdict, hours_ago=0):
    lines = [f"status {status}", f"timestamp_seconds {int(time.time()) - 3600 * hours_ago}"]
    lines.append(f"verdict_info{{verdict={json.dumps(verdict)}}} 1")
    write("a.prom", "".join(f"assay_health_{line}\n" for line in lines))


def expect_stored(status, verdict):
    assert f"\nassay_health_status {status}\n" in "\n" + read("a.prom")
    assert '{verdict="' + verdict in read("a.prom")


def expect_plugin(status, output, hours="48"):
    assert run(f'env -i "$SOURCE/ci/templates/node-problem-plugin" a.prom {hours}', status).startswith(output)


@pytest.mark.skipif(not shutil.which("promtool"), reason="it needs promtool")
@pytest.mark.slow
def test_promtool_accepts_the_file_and_the_alerts():
    run("assay-health --require-gpus 3 --prometheus a.prom", 1, FAKE_GPUS=2)
    run('promtool check metrics <a.prom && promtool test rules "$SOURCE/tests/self/alert_cases.yml"')


def test_each_run_replaces_the_verdict():
    run("assay-health --node n7 --prometheus a.prom")
    expect_stored(0, "PASSED: gpu0 is healthy")
    assert 'host_name="n7"' in read("a.prom") and 'gpu_serial="01650000"' in read("a.prom")
    expect_plugin(0, "PASSED: gpu0 is healthy")

    run("assay-health --fault fp32:2:0 --prometheus a.prom", 1)
    assert 'assay_case_failed{gpu="gpu0",gpu_uuid="GPU-10000000",case="Silicon.Holds/fp32"} 1' in read("a.prom")
    expect_plugin(1, "FAILED: gpu0 (GPU-10000000) multiprocessor 2 computes fp32 wrongly\n")


def test_no_pass_outlives_a_run_that_was_refused_or_killed():
    for options in ("--fast --prometheus a.prom", "--time-limit 0 --prometheus=a.prom", "--prometheus a.prom --seed"):
        store(0, "PASSED")
        run(f"assay-health {options}", 2)
        expect_stored(2, "assay")
    store(0, "PASSED")
    run("assay-health --prometheus a.prom --help")
    expect_stored(0, "PASSED")
    run("assay-health --prometheus a.prom --dev 4", 2)
    expect_stored(2, "assay")
    run("assay-health --prometheus a.prom", 3, FAKE_GPUS=0)
    expect_stored(3, "UNKNOWN: this machine has no NVIDIA GPU")

    store(0, "PASSED")
    kill_once_started = """set -m; assay-health --prometheus a.prom &
        until [[ -s results/logs/gpu0-health.txt ]] || ((SECONDS > 100)); do sleep 0.05; done; kill -KILL -- -$!"""
    run(kill_once_started, FAKE_FAULTS="*/open=hang", ASSAY_RESULTS="results")
    expect_stored(3, "UNKNOWN: the check has not ended")


@pytest.mark.slow
def test_a_file_that_cannot_be_written_spoils_a_pass_but_hides_no_fault():
    store(0, "PASSED")
    run("ulimit -f 0; assay-health --prometheus a.prom", 3)  # as on a full disk
    run("ls a.prom*", 2)
    command = "flock . assay-health --prometheus a.prom"
    assert run(command, 3).endswith("\nUNKNOWN: the metrics were not stored\n")
    run(command, 1, FAKE_NVML="0:inforom=0")


@pytest.mark.slow
def test_a_fault_stays_until_its_card_is_judged_again():
    def check(options, status, **variables):
        run(f"assay-health --prometheus a.prom {options}", status, **{"FAKE_GPUS": 2} | variables)

    check("", 1, FAKE_NVML="1:inforom=0")
    for options, status, variables in (
        ("--dev 0", 0, {}),
        ("", 0, {"CUDA_VISIBLE_DEVICES": 0, "FAKE_VISIBLE": 0}),
        ("", 0, {"FAKE_NVML": "1:inforom=no"}),
        ("--typo", 2, {}),
        ("", 3, {"FAKE_GPUS": "broken"}),
    ):
        check(options, status, **variables)
        expect_plugin(1, "FAILED: gpu1 (GPU-10000001) has a corrupt InfoROM")
    check("--dev 1", 0)
    expect_plugin(0, "PASSED: gpu1 is healthy")

    check("--dev cpu --require-gpus 3", 1)
    check("--dev 0", 0)
    expect_plugin(1, "FAILED: the node has 2 of its 3 GPUs")
    check("", 0)
    expect_plugin(0, "PASSED")


@pytest.mark.slow
def test_a_run_that_began_earlier_does_not_replace_a_later_fault():
    run("""assay-health --prometheus a.prom & until [[ -e a.prom ]] && flock . kill -STOP $!; do sleep 0.01; done
        assay-health --dev cpu --require-gpus 2 --prometheus a.prom; kill -CONT $!; wait $!""")
    expect_stored(1, "FAILED: the node has 1 of its 2 GPUs")


def test_the_file_is_readable_whatever_the_umask_and_keeps_a_mode_that_it_was_given():
    command = "umask 077; assay-health --typo --prometheus a.prom &>/dev/null; stat -c %a a.prom"
    assert run(command) == "644\n"
    assert run("chmod 640 a.prom; " + command) == "640\n"


def test_another_kind_of_file_is_refused_and_kept():
    write("rates.txt", "mine")
    write("folder.prom/file", "mine")
    write("fans.prom", "fans 4")
    causes = {"rates.txt": "ends in .prom", "absent/a.prom": "no such folder", "folder.prom": "not a plain file"}
    causes["fans.prom"] = "assay did not write"
    for file, cause in causes.items():
        assert cause in run(f"assay-health --prometheus {file}", 2)
    assert (read("rates.txt"), read("fans.prom")) == ("mine", "fans 4")


def test_the_detector_takes_only_a_recent_pass_for_no_problem():
    expect_plugin(2, "UNKNOWN: assay-health has left no a.prom")
    store(0, "PASSED", hours_ago=49)
    expect_plugin(2, "UNKNOWN: the last pass of assay-health is ")
    expect_plugin(2, "UNKNOWN: the rule must give", hours="2d")
    store(1, r'FAILED: "a\b" $(c) *', hours_ago=49)
    expect_plugin(1, 'FAILED: "a\\b" $(c) *\n')
    for status in (2, 3):
        store(status, "no verdict")
        expect_plugin(2, "no verdict")
    write("a.prom", "assay_health_status 0\n")
    expect_plugin(2, "UNKNOWN: a.prom holds no verdict")


def test_the_rule_agrees_with_its_condition_and_with_the_job():
    """The detector ends at once on a rule without its condition. The plugin must read the file that the Job writes."""
    detector = json.loads(read(SOURCE / "ci/templates/node-problem-detector.json"))
    assert [rule["condition"] for rule in detector["rules"]] == [one["type"] for one in detector["conditions"]]
    rule = detector["rules"][0]
    assert rule["path"].endswith("/node-problem-plugin")
    assert f"--prometheus, {rule['args'][0]}]" in read(SOURCE / "ci/templates/kubernetes-job.yml")
