"""A burn-in that is killed, suspended, or stopped by a key or a signal."""

import json
import signal
import time

import pytest
from burn_in import started
from cards import expect_failures, number, stored
from harness import read, results

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("machine")]
ONE_LOAD = "assay --tier stress --workers 0 --gtest_filter='gpu1*pow_d'"


def status_if_stopped_after(seconds, duration, **variables):
    with started("assay-validate stress --workers 0 <&-", "Starting", ASSAY_DURATION=duration, **variables) as process:
        time.sleep(seconds)
        assert process.poll() is None
    return process.returncode


def test_an_error_is_in_the_journal_before_the_run_is_killed():
    with started(f"{ONE_LOAD} --duration 1h --flip 2:0:0 --journal=journal", "wrong word") as process:
        process.kill()
    assert process.returncode == -signal.SIGKILL
    case = json.loads(read("journal").splitlines()[-1])[1]["so_far"]
    assert (case["suite"], case["name"], case["status"]) == ("gpu1/Stress", "Holds/pow_d", 1)  # 1 is `failed`
    assert "bit 0 flipped" in case["message"]
    assert "replay: " in case["message"]
    wanted = {"on_device": "gpu1", "routine": "stress", "fault": "gave wrong bits under the load pow_d"}
    assert wanted.items() <= dict(case["properties"]).items()


def test_time_in_which_it_is_suspended_does_not_count():
    with started(f"{ONE_LOAD} --duration 3s --gtest_output=xml:out.xml", "left") as process:
        process.send_signal(signal.SIGSTOP)
        time.sleep(6)
        process.send_signal(signal.SIGCONT)
        assert process.wait() == 0
    (case,) = results("out.xml").cases.values()
    assert 2 < number(case, "iterations") * number(case, "time_us") / 1e6 < 6
    assert "The burn-in was suspended for" in case.properties["caveat"]


def test_on_a_terminal_q_and_ctrl_c_end_it_with_whole_reports():
    command = """script -qfc 'trap : INT; assay-validate stress; echo "status $?"; stty -a' /dev/null"""
    for keys in (b"xq", b"x\x03"):
        with started(command, "GFLOP/s", 6, ASSAY_DURATION="forever", TERM="xterm", SHELL="/bin/bash") as process:
            process.stdin.write(keys)
            process.wait(100)
        for text in ("\033[3A", "q quits", "status 0", " icanon", " echo "):
            assert text in read("screen")
        assert (stored("gpu0").count("passed"), stored("gpu0").count("skipped")) == (3, 8)


def test_closed_input_does_not_end_it_and_sigterm_does():
    assert status_if_stopped_after(2, "forever") == 0
    # A run of a set length that is stopped has not shown what it was asked to.
    assert status_if_stopped_after(2, "8h") == 1
    expect_failures("gpu0", 9, "stopped after", "of 28800 s")


def test_a_stop_does_not_excuse_a_card_that_hangs():
    for seconds, duration, cause in ((2, "1s", "the burn-in is incomplete"), (8, "forever", "the burn-in was stopped")):
        assert status_if_stopped_after(seconds, duration, FAKE_FAULTS="gpu1/stress=hanglater") == 1
        assert any(cause in message for message in stored("gpu1").failures().values())
    expect_failures("gpu0", 0)
