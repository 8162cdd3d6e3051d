"""Made-up result files, for the tests of the reports."""

from xml.etree.ElementTree import Element, SubElement, tostring

from harness import Case, write


def timed(routine, time, **properties):
    """A case that passed. Its 15 samples have a deviation of 0.2% of its time."""
    timing = {"time_us": time, "time_stddev_us": time / 500, "time_min_us": time * 0.996, "samples": 15}
    return Case(properties={"routine": routine} | timing | properties)


def add_properties(owner, properties):
    parent = SubElement(owner, "properties")
    for name, value in properties.items():
        SubElement(parent, "property", name=name, value=str(value))


def store_card(folder, host, index, cases, **properties):
    """Writes <folder>/gpu<index>.xml. `cases` maps full names to Cases."""
    device = f"gpu{index}"
    failures = sum(case.status == "failed" for case in cases.values())
    root = Element("testsuites", tests=str(len(cases)), failures=str(failures))
    suite = SubElement(root, "testsuite")
    card = {"host_name": host, "gpu_name": "X100", "gpu_uuid": f"GPU-{host}{index}", "tier": "perf", "device": device}
    add_properties(suite, {"format_version": 1} | card | properties)
    for name, case in cases.items():
        suite_name, _, case_name = name.partition(".")
        element = SubElement(suite, "testcase", classname=f"{device}.{suite_name}", name=case_name, time="0")
        add_properties(element, case.properties)
        if case.status != "passed":
            SubElement(element, "failure" if case.status == "failed" else "skipped", message=case.message)
    write(f"{folder}/{device}.xml", tostring(root, encoding="unicode"))
