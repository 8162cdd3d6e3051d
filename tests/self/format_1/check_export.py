"""Checks that an export of assay-report holds everything in a result file of format 1.

usage: check_export.py RESULTS.xml EXPORT.json|EXPORT.csv|MERGED_FOLDER

It shares no code with assay. It prints how many cases it compared, or the first differences and then exits 1.
"""

import csv
import json
import sys
from pathlib import Path
from xml.etree import ElementTree

DEVICE_COLUMNS = ["gpu_name", "gpu_uuid"]
CASE_COLUMNS = """routine implementation precision seed batch error_ratio error_limit time_us time_mean_us
    time_stddev_us time_min_us samples first_call_us setup_us upload_us download_us gflops gbytes_per_s
    memory_limit_us cpu_time_us speedup route""".split()  # noqa: SIM905
COLUMNS = ["node", "device", *DEVICE_COLUMNS, "case", "status", "message", *CASE_COLUMNS]
GOOGLETEST_ATTRIBUTES = {"name", "tests", "failures", "errors", "disabled", "skipped", "time", "timestamp"}


def properties_of(element):
    return {one.get("name"): one.get("value") for one in element.findall("properties/property")}


def read_case(element):
    properties = properties_of(element)
    status, message = "passed", ""
    if element.find("failure") is not None:
        status, message = "failed", element.find("failure").text.removeprefix("unknown file\n")
    elif element.find("skipped") is not None:
        status, message = "skipped", element.find("skipped").get("message")
    return {"status": status, "message": message, "seconds": float(element.get("time")), "properties": properties}


def read_xml(path):
    """Returns {device: {"properties": ..., "cases": {name: case}}}."""
    root = ElementTree.parse(path).getroot()
    of_run = {name: value for name, value in root.items() if name not in GOOGLETEST_ATTRIBUTES}
    devices = {}
    for suite in root.iter("testsuite"):
        for element in suite.iter("testcase"):
            device, name = element.get("classname").replace("/", ".").split(".")
            if device not in devices:
                # GoogleTest's own XML has the properties of all devices on its root, as "gpu0.gpu_name".
                own = {key.removeprefix(device + "."): value for key, value in of_run.items()}
                own = {key: value for key, value in own.items() if "." not in key}
                devices[device] = {"properties": own | {"device": device} | properties_of(suite), "cases": {}}
            devices[device]["cases"][f"{name}.{element.get('name')}"] = read_case(element)
    return devices


def json_value(name, text):
    if name.endswith(("_version", "_name", "_serial")) or name in ("seed", "implementation", "inputs"):
        return text
    try:
        return float(text)
    except ValueError:
        return text


def json_pair(devices, path):
    for device in devices.values():
        device["node"] = device["properties"]["host_name"]
        for owner in (device, *device["cases"].values()):
            owner["properties"] = {name: json_value(name, text) for name, text in owner["properties"].items()}
    export = json.loads(path.read_text(encoding="utf-8"))
    export["devices"] = {
        device["device"]: device | {"cases": {case["name"]: case for case in device["cases"]}}
        for device in export["devices"]
    }
    return {"format_version": 1, "devices": devices}, export


def csv_pair(devices, path):
    rows = {}
    for label, device in devices.items():
        of_device = {name: device["properties"].get(name, "") for name in DEVICE_COLUMNS}
        of_device["node"] = device["properties"]["host_name"]
        for name, case in device["cases"].items():
            of_case = {column: case["properties"].get(column, "") for column in CASE_COLUMNS}
            rows[label, name] = of_device | of_case | {"status": case["status"], "message": case["message"]}
    with path.open(newline="", encoding="utf-8") as file:
        reader = csv.DictReader(file)
        got = {(row["device"], row["case"]): row for row in reader}
        return {"columns": COLUMNS, "rows": rows}, {"columns": reader.fieldnames[: len(COLUMNS)], "rows": got}


def junit_pair(devices, folder):
    return devices, {label: read_xml(folder / f"{label}.xml")[label] for label in devices}


def differences(wanted, got, where=""):
    """What `got` lacks or has changed. It may hold more."""
    if isinstance(wanted, dict) and isinstance(got, dict):
        for key, value in wanted.items():
            yield from differences(value, got.get(key), f"{where}/{key}")
    elif wanted != got or isinstance(got, bool):
        yield f"{where}: wanted {wanted!r:.400}, got {got!r:.400}"


def main():
    results, export = map(Path, sys.argv[1:])
    devices = read_xml(results)
    pair = {".json": json_pair, ".csv": csv_pair, "": junit_pair}[export.suffix]
    if found := list(differences(*pair(devices, export))):
        sys.exit("\n".join(found[:10]))
    print(sum(len(device["cases"]) for device in devices.values()), "cases")


if __name__ == "__main__":
    main()
