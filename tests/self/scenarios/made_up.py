"""Made-up result files, and assay-report on them, for the tests of the reports."""

import re
from xml.etree.ElementTree import Element, SubElement, tostring

from harness import Case, attempt, run, write


def timed(routine, time, spread=0.002, **properties):
    """A case that passed. Its 15 samples have a deviation of `spread` times its time."""
    timing = {"time_us": time, "time_stddev_us": time * spread, "time_min_us": time * (1 - 2 * spread), "samples": 15}
    return Case(properties={"routine": routine} | timing | properties)


def checked(check, **properties):
    """A check's case, which has failed if it names a fault."""
    status, message = ("failed", "the evidence") if "fault" in properties else ("passed", "")
    return Case(status, message, {"routine": check} | properties)


def gemm(slowdown=1):
    return {"Gemm.Matches/a": timed("gemm", 100 * slowdown), "Gemm.Matches/b": timed("gemm", 900 * slowdown)}


def add_properties(owner, properties):
    parent = SubElement(owner, "properties")
    for name, value in properties.items():
        if value is not None:
            SubElement(parent, "property", name=name, value=str(value))


def store_card(folder, host, index, cases, **properties):
    """Writes <folder>/gpu<index>.xml. An index such as "cpu" is the device's whole name.

    `cases` maps full names to Cases, or is a list of such pairs. A property that is None is left out.
    """
    device = index if isinstance(index, str) else f"gpu{index}"
    cases = cases.items() if isinstance(cases, dict) else cases
    failures = sum(case.status == "failed" for _, case in cases)
    root = Element("testsuites", tests=str(len(cases)), failures=str(failures))
    suite = SubElement(root, "testsuite")
    card = {"host_name": host, "gpu_name": "X100", "gpu_uuid": f"GPU-{host}{index}", "tier": "perf", "device": device}
    add_properties(suite, {"format_version": 1} | card | properties)
    for name, case in cases:
        suite_name, _, case_name = name.partition(".")
        element = SubElement(suite, "testcase", classname=f"{device}.{suite_name}", name=case_name, time="0")
        add_properties(element, case.properties)
        if case.status != "passed":
            SubElement(element, "failure" if case.status == "failed" else "skipped", message=case.message)
    write(f"{folder}/{device}.xml", tostring(root, encoding="unicode"))


def store_node(folder, host, gpus, **properties):
    for index in range(gpus):
        store_card(folder, host, index, gemm(), **properties)


def report(arguments, status=0):
    return run(f"assay-report {arguments}", status)


def verdict(results, status=0):
    """The verdict, on which `summary`, `peers` and both pages must agree."""
    text = report(f"summary {results}", status).rpartition("Verdict: ")[2]
    assert report(f"peers {results}", status).rpartition("Verdict: ")[2] == text
    for page in ("html", "markdown"):
        assert text.partition(".")[0] in attempt(f"assay-report {page} {results}")[1]
    return text.strip()


def tally(output):
    """The counts of a comparison with a baseline that are not 0, such as {"slower": 2, "same": 14}."""
    line = re.search("Against the baseline: (.*) at a threshold", output)[1]
    return {change: int(count) for count, change in re.findall(r"(\d+) ([a-z ]+),", line) if count != "0"}
