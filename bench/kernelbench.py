#!/usr/bin/env python3
"""Tries assay on each KernelBench problem in a folder: the problem as its own solution must pass, and zeros must fail.

It needs the package and PyTorch. It takes one problem for each core, and exits with 1 if that does not hold for over a tenth
of them.
usage: python bench/kernelbench.py FOLDER [options of assay]
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ZEROS = """

class ModelNew(Model):
    def forward(self, *inputs):
        return torch.zeros_like(super().forward(*inputs))
"""


def output_of(solution: Path, problem: Path, *options: str) -> tuple[int, str]:
    command = [sys.executable, "-m", "assay", str(solution), "--kernelbench", str(problem), *options, *sys.argv[2:]]
    variables = {**os.environ, "OMP_NUM_THREADS": "1"}
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False, env=variables)
    return run.returncode, run.stdout


def obstacle_of(problem: Path) -> str | None:
    status, output = output_of(problem, problem, "--gtest_brief=1", "--no-timing")
    if status != 0:
        return f"as its own solution it does not pass:\n{output}"
    with tempfile.TemporaryDirectory() as folder:
        zeros = Path(folder, "zeros.py")
        zeros.write_bytes(problem.read_bytes() + ZEROS.encode())
        status, output = output_of(zeros, problem, "--gtest_filter=*/solution_*", "--gtest_fail_fast")
    return None if status == 1 and "check '" in output else f"zeros do not fail a check:\n{output}"


def main() -> int:
    problems = sorted(Path(sys.argv[1]).glob("*.py")) if len(sys.argv) > 1 else []
    if not problems:
        sys.exit(__doc__)
    judged = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for problem, obstacle in zip(problems, pool.map(obstacle_of, problems), strict=True):
            print(f"{problem.name}: {obstacle or 'judged'}", flush=True)
            judged += not obstacle
    print(f"{judged} of {len(problems)} problems can be judged")
    return 0 if 10 * judged >= 9 * len(problems) else 1


if __name__ == "__main__":
    sys.exit(main())
