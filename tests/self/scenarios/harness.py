"""For the scenarios: running commands as a user does, and reading result files as records."""

import os
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

SOURCE = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("BUILD", SOURCE / "build"))


def cmake_setting(name):
    """The value of a variable in the build's CMake cache."""
    return re.search(rf"^{name}:\w+=(.*)", read(BUILD / "CMakeCache.txt"), re.MULTILINE)[1]


def attempt(command, **variables):
    """Runs a bash command with further variables. Returns its exit status, and its output and errors together.

    Its cards have no record yet, unless it is given --state.
    """
    variables = {"XDG_STATE_HOME": tempfile.mkdtemp(dir=os.environ["XDG_STATE_HOME"])} | variables
    ran = subprocess.run(
        ["/bin/bash", "-o", "pipefail", "-c", command],
        env=os.environ | {name: str(value) for name, value in variables.items()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    output = ran.stdout.decode(errors="replace")
    print(f"$ {command}\n{output[-4000:]}")  # pytest shows this if the test fails
    return ran.returncode, output


def run(command, status=0, **variables):
    """Runs a command that must exit with `status`, and returns its output."""
    actual, output = attempt(command, **variables)
    assert actual == status, command
    return output


def run_failing(command, **variables):
    """Runs a command that must fail, with any status, and returns its output."""
    status, output = attempt(command, **variables)
    assert status != 0, command
    return output


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"it did not happen within {seconds} s"
        time.sleep(0.1)


def read(path):
    return Path(path).read_text(errors="replace")


def write(path, text):
    """Replaces a file or a link, and makes its folder. A text that starts with #! becomes a program."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_text(text)
    if text.startswith("#!"):
        path.chmod(0o755)


@dataclass
class Case:
    status: str = "passed"
    message: str = ""
    properties: dict = field(default_factory=dict)
    seconds: float = 0


@dataclass
class Device:
    properties: dict
    cases: dict  # by full name, such as "Add.Matches/vendor_s_m3_n3"

    def count(self, status):
        return sum(case.status == status for case in self.cases.values())

    def failures(self):
        return {name: case.message for name, case in self.cases.items() if case.status == "failed"}


def properties_of(element):
    return {one.get("name"): one.get("value") for one in element.findall("properties/property")}


def read_case(element):
    case = Case(properties=properties_of(element), seconds=float(element.get("time")))
    if failures := element.findall("failure"):
        case.status, case.message = "failed", "\n".join(one.text.removeprefix("unknown file\n") for one in failures)
    elif (skipped := element.find("skipped")) is not None:
        case.status, case.message = "skipped", skipped.get("message")
    return case


def read_devices(path):
    """Returns {label: Device} of a result file, or of GoogleTest's own XML. It shares no code with assay's reader."""
    root = ElementTree.parse(path).getroot()
    totals = {"name", "tests", "failures", "errors", "disabled", "skipped", "time", "timestamp"}
    # A run's properties are attributes of the root before GoogleTest 1.17.
    of_run = {name: value for name, value in root.items() if name not in totals} | properties_of(root)
    devices = {}
    for suite in root.iter("testsuite"):
        for element in suite.iter("testcase"):
            label, _, name = element.get("classname").replace("/", ".").rpartition(".")
            label = label or of_run["device"]
            if label not in devices:
                # GoogleTest's own XML has the properties of all devices on its root, as "gpu0.gpu_name".
                own = {key.removeprefix(label + "."): value for key, value in of_run.items()}
                own = {key: value for key, value in own.items() if "." not in key}
                devices[label] = Device(own | {"device": label} | properties_of(suite), {})
            devices[label].cases[f"{name}.{element.get('name')}"] = read_case(element)
    return devices


def results(path):
    """The one Device of a result file."""
    (device,) = read_devices(path).values()
    return device


def looks_green(folder="results"):
    """Whether a CI job that collects the folder's reports could take any of them for a pass."""
    files, summary = list(Path(folder).glob("*.xml")), Path(folder, "summary.md")
    junit_passes = bool(files) and not any("<failure" in read(file) for file in files)
    return junit_passes or (summary.exists() and "PASSED" in read(summary))
