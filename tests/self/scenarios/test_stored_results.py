"""What users stored with a release opens whole, and serves every command. ../format_1/README.md lists the files."""

import csv
import gc
import gzip
import json
import re
from pathlib import Path

import pytest
from harness import SOURCE, Case, Device, read, read_devices, results, run, run_failing, write

DATA = SOURCE / "tests/self/format_1"
CASE_COUNTS = {"full/gpu0.xml": 11612, "stress/gpu0.xml": 6, "stress/cpu.xml": 8, "raw/stress.xml": 11}
CASE_COUNTS |= {
    "health/gpu0.xml": 48,
    "stress-thermal/gpu0.xml": 12,
    "twice-1/gpu0.xml": 17098,
    "twice-2/gpu0.xml": 17098,
}
CASE_COLUMNS = """routine implementation precision seed batch error_ratio error_limit time_us time_mean_us
    time_stddev_us time_min_us samples first_call_us setup_us upload_us download_us gflops gbytes_per_s
    memory_limit_us cpu_time_us speedup route""".split()  # noqa: SIM905
COLUMNS = ["node", "device", "gpu_name", "gpu_uuid", "case", "status", "message", *CASE_COLUMNS]


@pytest.fixture(autouse=True)
def stored_files(machine):
    """stress-cpu.xml.gz becomes stress/cpu.xml."""
    for file in DATA.glob("results/*.xml.gz"):
        write(Path(*file.stem.rsplit("-", 1)), gzip.decompress(file.read_bytes()).decode())


def copy_as_node(node, factor):
    """Copies the burn-in's results as those of another node, on which every load took `factor` times as long."""
    text = re.sub(r'(?<="time_us" value=")[^"]*', lambda time: str(float(time[0]) * factor), read("stress/gpu0.xml"))
    write(f"nodes/{node}/gpu0.xml", re.sub(r'"(host_name|gpu_uuid)" value="[^"]*', rf"\g<0>{node}", text))


def json_value(name, text):
    if name.endswith(("_version", "_name", "_serial")) or name in ("seed", "implementation", "inputs"):
        return text
    try:
        return float(text)
    except ValueError:
        return text


def as_json(owner):
    return vars(owner) | {"properties": {name: json_value(name, text) for name, text in owner.properties.items()}}


def json_pair(file, devices):
    """This and the next two return what an export must hold, and what it does hold."""
    wanted = {}
    for label, device in devices.items():
        cases = {name: as_json(case) for name, case in device.cases.items()}
        wanted[label] = as_json(device) | {"node": device.properties["host_name"], "cases": cases}
    run(f"assay-report json {file} -o out.json")
    export = json.loads(read("out.json"))
    assert export["format_version"] == 1
    return wanted, {
        one["device"]: one | {"cases": {case["name"]: case for case in one["cases"]}} for one in export["devices"]
    }


def csv_pair(file, devices):
    rows = {}
    for label, device in devices.items():
        of_device = {name: device.properties.get(name, "") for name in ("gpu_name", "gpu_uuid")}
        of_device["node"] = device.properties["host_name"]
        for name, case in device.cases.items():
            of_case = {column: case.properties.get(column, "") for column in CASE_COLUMNS}
            rows[label, name] = of_device | of_case | {"status": case.status, "message": case.message}
    run(f"assay-report csv {file} -o out.csv")
    with open("out.csv", newline="") as export:
        reader = csv.DictReader(export)
        assert reader.fieldnames[: len(COLUMNS)] == COLUMNS
        return rows, {(row["device"], row["case"]): row for row in reader}


def junit_pair(file, devices):
    run(f"rm -rf merged && assay-report merge {file} -o merged")
    return devices, {label: results(f"merged/{label}.xml") for label in devices}


def differences(wanted, got, where=""):
    """What `got` lacks or has changed. It may hold more."""
    if isinstance(wanted, (Device, Case)) and got:
        wanted, got = vars(wanted), vars(got)
    if isinstance(wanted, dict) and isinstance(got, dict):
        for key, value in wanted.items():
            yield from differences(value, got.get(key), f"{where}/{key}")
    elif wanted != got or isinstance(got, bool):
        yield f"{where}: wanted {wanted!r:.400}, got {got!r:.400}"


@pytest.mark.slow
def test_come_back_whole_from_each_export():
    gc.disable()  # searching so many records for cycles is slow
    for file, count in CASE_COUNTS.items():
        stored = read_devices(file)
        assert sum(len(device.cases) for device in stored.values()) == count
        for pair in (json_pair, csv_pair, junit_pair):
            assert list(differences(*pair(file, stored)))[:10] == [], (file, pair)


@pytest.mark.slow
def test_keep_their_verdicts():
    for files, status, tally in [
        ("full", 0, "11583 passed, 0 failed, 29 skipped"),
        ("stress/gpu0.xml stress/cpu.xml", 0, "6 passed, 0 failed"),
        ("raw/stress.xml", 1, "1 passed, 4 failed"),
        ("health", 0, "46 passed, 0 failed, 2 skipped"),
        ("stress-thermal/gpu0.xml", 1, "11 passed, 1 failed"),
        ("twice-1", 0, "16714 passed, 0 failed, 384 skipped"),
        ("twice-2", 0, "16714 passed, 0 failed, 384 skipped"),
    ]:
        output = run(f"assay-report summary {files}", status)
        assert tally in output
        assert ("Verdict: FAILED" if status else "Verdict: PASSED") in output
    assert "thermal" in run("assay-report summary stress-thermal", 1)
    run("assay-report peers raw", 1)


@pytest.mark.slow
def test_serve_as_baselines():
    assert " 11471 same" in run("assay-report compare full full")
    assert re.search(" 0 missing.* 16677 same", run("assay-report compare twice-1 twice-2 --threshold 1000"))
    assert re.search(" 0 missing.* 4 same", run("assay-report compare health health"))
    run("assay-report compare stress stress")
    run("assay-report compare stress full", 1)
    copy_as_node("slow", 2)
    run("assay-report compare stress/gpu0.xml nodes/slow", 1)
    run("assay-report compare stress/gpu0.xml nodes/slow --threshold 150")
    run("assay-report compare nodes/slow stress/gpu0.xml")


@pytest.mark.slow
def test_serve_as_the_baseline_of_a_new_run():
    command = """FAKE_GPUS=1 FAKE_MODEL='NVIDIA H100 80GB HBM3' FAKE_RATES='*/copy=3000' ASSAY_BASELINE=full \
        GTEST_FILTER='Potrf.*/vendor_d_L_n8_b100' assay-validate full -L '^potrf$'"""
    run(command, FAKE_FAULTS="*/Potrf*=time1")
    run_failing(command, FAKE_FAULTS="*/Potrf*=time1000")
    assert "Baseline.Keeps/Potrf.Matches/vendor_d_L_n8_b100" in results("results/gpu0.xml").failures()


@pytest.mark.slow
def test_serve_as_peers():
    run("assay-report peers full")
    copy_as_node("a", 1)
    copy_as_node("b", 1)
    run("assay-report peers nodes --nodes a,b --gpus 1 -o fleet && ls fleet/{fleet.xml,report.html,summary.md}")
    run("assay-report peers nodes --nodes a,b,c", 1)
    run("assay-report peers nodes --gpus 2", 1)
    copy_as_node("b", 2)
    assert "444444444444b" in run("assay-report peers nodes/a nodes/b --output fleet", 1)
    run("assay-report peers nodes/b --baseline nodes/a", 1)
    run("assay-report peers nodes/b --baseline nodes/a --threshold 150")


@pytest.mark.slow
def test_make_pages():
    copy_as_node("slow", 2)
    for command in ("assay-report html", "assay-report markdown"):
        page = run(f"{command} full")
        assert "NVIDIA H100 80GB HBM3" in page and "PASSED on" in page
        assert "Stress.Holds/fft2_z" in run(f"{command} raw -o page && cat page")
        page = run(f"{command} nodes/slow --baseline stress/gpu0.xml")
        assert "FAILED" in page and "PASSED on" not in page
        run(f"{command} nodes/slow --baseline stress/gpu0.xml --threshold 150 --output page")
        assert "PASSED on" in read("page")


def test_known_issues_are_read_in_each_encoding():
    def case_with(table, faults):
        run(f'{command} --known-issues "{DATA}/known_issues/{table}.txt"', 1 if faults else 0, FAKE_FAULTS=faults)
        return results("out.xml").cases["Add.Matches/vendor_s_m3_n3"]

    command = "assay --routine add -N 3 --gtest_output=xml:out.xml"
    for encoding in ("utf8", "utf16le", "utf16be"):
        # The row has no ceiling, so it excuses nothing.
        assert "off by 2 µ on our cards" in case_with(encoding, "*/Add*_s_*=wrong").message
    assert "our cards" in case_with("utf8", "").properties["known_issue_passes"]


def test_bad_files_and_bad_options_have_their_own_statuses():
    run("assay-report --help && head -c 5000 stress/gpu0.xml >cut.xml")
    for arguments in ("summary absent", "summary cut.xml", "json cut.xml", "speed stress"):
        run(f"assay-report {arguments}", 1)
    for arguments in ("", "nonsense", "summary", "merge stress", "compare stress stress --threshold x"):
        run(f"assay-report {arguments}", 2)
