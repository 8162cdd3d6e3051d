"""These tests need the package installed, as .ci/python does it. They judge NumPy kernels on the device `cpu`."""

import dataclasses
import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
HEADER = "import numpy as np\nimport assay\n"


@dataclasses.dataclass
class Run:
    status: int
    output: str


class Folder:
    python = (sys.executable, "-m", "assay")

    def __init__(self, path):
        self.path = path

    def write(self, source, name="kernels.py"):
        (self.path / name).write_text(HEADER + textwrap.dedent(source))
        return self.path / name

    def run(self, *command, **environment):
        done = subprocess.run(
            command,
            cwd=self.path,
            env={**os.environ, "PWD": str(self.path), **environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        return Run(done.returncode, done.stdout)

    def assay(self, *words, **environment):
        return self.run(*self.python, *words, **environment)

    def judge(self, source, *options):
        return self.assay(self.write(source), *options)

    def report(self, *words):
        return self.run(Path(sys.executable).with_name("assay-report"), *words)

    def device(self, results="results"):
        return json.loads(self.report("json", results).output)["devices"][0]

    def cases(self, results="results"):
        return {case["name"].partition("/")[2]: case for case in self.device(results)["cases"]}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for variable in list(os.environ):
        if variable.startswith(("ASSAY_", "GTEST_")):
            monkeypatch.delenv(variable)
    path = tmp_path / "it's a földer"
    path.mkdir()
    return Folder(path)
