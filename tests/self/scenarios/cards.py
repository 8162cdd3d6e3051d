"""For the scenarios of the hardware checks: running them on made-up cards, and saying how a case must end."""

import json
from pathlib import Path

from harness import attempt, results, run

FAKE = '"$BUILD/assay-fake"'


def alone(options, program=FAKE, **variables):
    """Runs the program without a launcher, by default on one card, into out.xml. Returns its status and output."""
    Path("out.xml").unlink(missing_ok=True)
    command = f"{program} --gtest_output=xml:out.xml {options}"
    return attempt(command, **{"FAKE_GPUS": 1, "ASSAY_RESULTS": ""} | variables)


def run_case(name, options="--tier health", **variables):
    """Runs the one case that a name or pattern selects, such as "State.Holds/link", and returns it."""
    status, _ = alone(f"--gtest_filter='{name}' {options}", **variables)
    (case,) = results("out.xml").cases.values()
    assert (status == 0) == (case.status == "passed")
    return case


def stored(device):
    return results(f"results/{device}.xml")


def locks(options="", **variables):
    """The tests that CTest would run and that hold devices, with those devices."""
    tests = json.loads(run(f'"$CTEST" --show-only=json-v1 {options}', **variables))["tests"]
    return {test["name"]: p["value"] for test in tests for p in test["properties"] if p["name"] == "RESOURCE_LOCK"}


def expect_failures(device, count, *causes):
    """The stored results must have this many failed cases, and each must name all causes. Returns their messages."""
    messages = list(stored(device).failures().values())
    assert len(messages) == count
    assert [(cause, message) for message in messages for cause in causes if cause not in message] == []
    return "\n".join(messages)


def expect_failed_run(output, device, cause):
    """A run's verdict must name the cause, which is that of the device's only failure."""
    assert "Verdict: FAILED" in output
    assert cause in output
    return expect_failures(device, 1, cause)


def expect_properties(owner, **wanted):
    """Numbers are compared as numbers. None stands for a property that must be absent."""
    actual = {name: owner.properties.get(name) for name in wanted}
    numbers = {name: float(text) for name, text in actual.items() if text and isinstance(wanted[name], int | float)}
    assert actual | numbers == wanted


def number(owner, name):
    return float(owner.properties[name])


def passes(case, **properties):
    assert case.status == "passed", case.message
    expect_properties(case, warning=None, **properties)


def warns(case, cause):
    assert case.status == "passed", case.message
    assert cause in case.properties["warning"]


def fails(case, fault, *details, **properties):
    """The card is at fault. The message may give further details."""
    assert case.status == "failed"
    assert fault in case.properties["fault"]
    assert [text for text in (fault, *details) if text not in case.message] == [], case.message
    expect_properties(case, **properties)


def is_unchecked(case, what):
    assert (case.status, case.properties["not_checked"]) == ("skipped", what)


def is_undecided(case, cause):
    assert case.status == "failed"
    assert "undecided" in case.properties
    assert cause in case.message


def expect_refusal(options, cause):
    assert cause in run(f"{FAKE} {options}", 2, FAKE_GPUS=1)
