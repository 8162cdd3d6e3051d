"""The compiled programs that the package carries: the launcher, and assay-report."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

_PROGRAMS = Path(__file__).parent / "bin"

KERNEL_MODULE = "__kernels__"
"""The name under which a file is imported to be judged."""

StrPath = str | os.PathLike[str]


def suite_command(file: StrPath) -> list[str]:
    """The words that run a file in one process."""
    return [sys.executable, "-m", "assay", os.path.abspath(file)]


def launcher_command(file: StrPath, options: Sequence[str], *, quiet: bool = False) -> list[str]:
    """The words that run a file under the launcher, which survives its crashes and writes the reports."""
    return [str(_PROGRAMS / "assay-launch"), "quiet-suite" if quiet else "suite", *suite_command(file), "--", *options]


def judge(file: StrPath, *options: str | int, results: StrPath | None = None) -> str:
    """Judges a file's implementations in another process, on every device that they run on. Returns the verdict.

    Unless that is a pass, it raises AssertionError with assay's message, which fails a test of pytest or unittest.
    `options` are those of the command line, a word each. The reports are kept only if `results` names a folder.
    """
    __tracebackhide__ = True  # pytest shows the caller
    if KERNEL_MODULE in sys.modules:
        raise RuntimeError(
            "assay.judge was called while assay judges the file, and would start itself without end; "
            'call it in a test function, or under `if __name__ == "__main__"`'
        )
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
    return verdict


def report() -> None:
    """The command assay-report."""
    os.execv(_PROGRAMS / "assay-report", ["assay-report", *sys.argv[1:]])
