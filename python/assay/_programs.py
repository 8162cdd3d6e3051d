"""The compiled programs that the package carries: the launcher, and assay-report."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

_PROGRAMS = Path(__file__).parent / "bin"

StrPath = str | os.PathLike[str]


def suite_command(file: StrPath) -> list[str]:
    """The words that run a file in one process."""
    return [sys.executable, "-m", "assay", os.path.abspath(file)]


def launcher_command(file: StrPath, options: Sequence[str], *, quiet: bool = False) -> list[str]:
    """The words that run a file under the launcher, which survives its crashes and writes the reports."""
    return [str(_PROGRAMS / "assay-launch"), "quiet-suite" if quiet else "suite", *suite_command(file), "--", *options]


def _has_own_case(results: StrPath) -> bool:
    """A filter may have left only `vendor` or `host`."""
    export = json.loads(subprocess.check_output([_PROGRAMS / "assay-report", "json", os.path.abspath(results)]))
    return any("own" in case["properties"] for device in export["devices"] for case in device["cases"])


def judge(file: StrPath, *options: str | int, results: StrPath | None = None) -> str:
    """Judges a file's implementations in another process, on every device that they run on. Returns the verdict.

    Unless that is a pass, it raises AssertionError with assay's message, which fails a test of pytest or unittest.
    `options` are those of the command line, a word each. The reports are kept only if `results` names a folder.
    """
    __tracebackhide__ = True  # pytest shows the caller
    with tempfile.TemporaryDirectory(prefix="assay-") as scratch:
        run = subprocess.run(
            launcher_command(file, [*map(str, options), f"--results={os.fspath(results or scratch)}"], quiet=True),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        verdict = run.stdout.replace(f"Reports: {scratch}\n", "").strip()
        if run.returncode != 0:
            raise AssertionError(verdict or f"assay's launcher ended with status {run.returncode}")
        if not _has_own_case(results or scratch):
            raise AssertionError(f"the options select no case of an implementation in {file}:\n{verdict}")
    return verdict


def report() -> None:
    """The command assay-report."""
    os.execv(_PROGRAMS / "assay-report", ["assay-report", *sys.argv[1:]])
