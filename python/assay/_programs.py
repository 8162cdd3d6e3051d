"""The compiled programs that the package carries: the launcher, and assay-report."""

import dataclasses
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


@dataclasses.dataclass(frozen=True)
class Source:
    """The file that has the kernels. With a `problem` of KernelBench, it is the solution. The paths are absolute."""

    file: Path
    problem: Path | None = None
    keeps_sizes: bool = False

    def command(self) -> list[str]:
        """The words that run it in one process."""
        of_problem = [f"--kernelbench={self.problem}"] if self.problem else []
        return [sys.executable, "-m", "assay", str(self.file), *of_problem, *["--original-sizes"] * self.keeps_sizes]


def launcher_command(source: Source, options: Sequence[str], *, quiet: bool = False) -> list[str]:
    """The words that run it under the launcher, which survives its crashes and writes the reports."""
    return [str(_PROGRAMS / "assay-launch"), "quiet-suite" if quiet else "suite", *source.command(), "--", *options]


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
    source = Source(Path(os.path.abspath(file)))
    with tempfile.TemporaryDirectory(prefix="assay-") as scratch:
        run = subprocess.run(
            launcher_command(source, [*map(str, options), f"--results={os.fspath(results or scratch)}"], quiet=True),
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
