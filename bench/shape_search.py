#!/usr/bin/env python3
"""Times two implementations on random shapes of each routine, and prints those where the first is furthest behind.

It exits with 1 if a case fails, if a shape is below the target, or if a routine had nothing to compare.
"""

import argparse
import dataclasses
import math
import random
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

# So that the judge takes no more than about a second for a case.
MOST_ELEMENTS = 2**24
MOST_MULTIPLICATIONS = 2**31

SHAPES_PER_PROCESS = 4
SHORT_CALL_US = 10
SHORT_CALL_NOISE_US = 1
VARIANTS = (("-SL", "-SR"), ("-L", "-U"), ("-DN", "-DU"), ("-NN", "-NT", "-TN", "-TT"))


@dataclasses.dataclass(frozen=True)
class Space:
    """The shapes of a routine. `cost` gives the elements and the multiplications of one matrix."""

    largest: tuple[int, ...]
    cost: Callable[..., tuple[int, int]]
    most_matrices: int = 2**14


def product_cost(m: int, n: int, k: int) -> tuple[int, int]:
    return m * k + k * n + m * n, m * n * k


def solve_cost(order: int, vectors: int) -> tuple[int, int]:
    return order * (order + vectors), order**2 * (order + vectors)


SIDED = ("trmm", "trsm", "potrs", "posv")
# gemmex, fft, geqp2 and ara are missing because each has only one implementation on a GPU.
SPACES = {
    "matmul": Space((2**17,) * 3, product_cost, most_matrices=1),
    "add": Space((2**20,) * 2, lambda m, n: (m * n, 0), most_matrices=1),
    "fft2": Space((2**16,) * 2, lambda m, n: (4 * m * n, 0), most_matrices=1),
    "pow": Space((2**22, 50), lambda n, steps: (n, 50 * n * steps), most_matrices=1),
    "gemm": Space((2**16,) * 3, product_cost),
    "syrk": Space((1024, 2**16), lambda n, k: product_cost(n, n, k)),
    **dict.fromkeys(SIDED, Space((1024, 2**16), solve_cost)),
    **dict.fromkeys(("potrf", "lauum", "trtri", "potri", "poti"), Space((1280,), lambda n: (n**2, n**3))),
    **dict.fromkeys(("geqrf", "tsqrt"), Space((2048,) * 2, lambda m, n: (m * n, m * n * min(m, n)))),
    **dict.fromkeys(("getrf", "getri"), Space((1024,), lambda n: (n**2, n**3))),
    "getrs": Space((1024, 2**16), solve_cost),
    "syev": Space((512,), lambda n: (2 * n**2, 8 * n**3)),
    "orgqr": Space((2048,) * 3, lambda m, n, k: (m * n, m * n * k), most_matrices=2**10),
    "gesvj": Space((1024,) * 2, lambda m, n: (m * n, 8 * m * n * min(m, n))),
}


@dataclasses.dataclass(frozen=True)
class Comparison:
    precision: str
    options: list[str]
    subject_us: float
    baseline_us: float

    @property
    def speed(self) -> float:
        return self.baseline_us / self.subject_us

    def misses(self, target: float) -> bool:
        is_noise = self.baseline_us < SHORT_CALL_US and self.subject_us - self.baseline_us <= SHORT_CALL_NOISE_US
        return self.speed < target and not is_noise


def up_to(largest: int, dice: random.Random) -> int:
    """Each doubling is as likely as the next, so thin and deep shapes are common."""
    return round(math.exp(dice.uniform(0, math.log(largest))))


def draw_process(routine: str, dice: random.Random) -> tuple[list[str], list[str]]:
    """Gives the batch and the variant that the shapes of one process share, and their sizes."""
    space = SPACES[routine]
    batch = 1 if dice.random() < 0.25 else up_to(space.most_matrices, dice)
    variant = [dice.choice(flags) for flags in VARIANTS]
    sizes: list[str] = []
    while len(sizes) < 2 * SHAPES_PER_PROCESS:
        drawn = [up_to(largest, dice) for largest in space.largest]
        if routine == "orgqr":
            drawn.sort(reverse=True)
        elements, multiplications = space.cost(*drawn)
        if routine in SIDED and "-SR" in variant:
            drawn.reverse()
        if batch * elements <= MOST_ELEMENTS and batch * multiplications <= MOST_MULTIPLICATIONS:
            sizes += ["-N", ":".join(map(str, drawn))]
    return ["--routine", routine, "--batchCount", str(batch), "-s", *variant], sizes


def read_comparisons(file: Path, shared: list[str], subject: str, baseline: str) -> list[Comparison]:
    times: dict[tuple[str, str], dict[str, float]] = {}
    for case in ElementTree.parse(file).iter("testcase"):
        values = {one.attrib["name"]: one.attrib["value"] for one in case.iter("property")}
        # A baseline that has a known fault still has a speed to beat.
        excused = values.get("excused_time_us") if values.get("implementation") == baseline else None
        if time := values.get("time_us", excused):
            sizes = ":".join(values[size] for size in "mnk" if size in values)
            times.setdefault((values["precision"], sizes), {})[values["implementation"]] = float(time)
    return [
        Comparison(precision, [*shared, "-N", sizes], of[subject], of[baseline])
        for (precision, sizes), of in times.items()
        if subject in of and baseline in of
    ]


def search(routine: str, arguments: argparse.Namespace) -> tuple[list[Comparison], bool]:
    """Also tells whether every process passed."""
    dice = random.Random(f"{arguments.seed} {routine}")
    comparisons: list[Comparison] = []
    passed = True
    for _ in range(arguments.rounds):
        shared, sizes = draw_process(routine, dice)
        command = [*arguments.program, "--tier", "perf", "--no-cpu-time", *shared, *sizes]
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "cases.xml"
            ran = subprocess.run(
                [*command, "--gtest_brief=1", f"--gtest_output=xml:{file}"],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                check=False,
            )
            if ran.returncode != 0:
                passed = False
                print(f"FAILED with status {ran.returncode}: {shlex.join(command)}\n{ran.stdout}", flush=True)
            if file.exists():
                comparisons += read_comparisons(file, shared, arguments.subject, arguments.over)
    return comparisons, passed


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("program", nargs="*", default=["build/assay"], help="after --, with any options of its own")
    parser.add_argument("--seed", type=int, default=1, help="of the shapes")
    parser.add_argument("--rounds", type=int, default=4, help=f"of {SHAPES_PER_PROCESS} shapes, for each routine")
    parser.add_argument("--routine", action="append", choices=SPACES, help="only this one; repeatable")
    parser.add_argument("--subject", default="native", help="the implementation that should keep up")
    parser.add_argument("--over", default="vendor", help="the one that it is compared with")
    parser.add_argument("--target", type=float, default=0.9, help="the lowest speed that passes")
    parser.add_argument("--worst", type=int, default=3, help="how many cases of each routine to print")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    compared = misses = 0
    all_passed = True
    for routine in arguments.routine or SPACES:
        try:
            comparisons, passed = search(routine, arguments)
        except OSError as error:
            sys.exit(f"cannot run {arguments.program[0]}: {error.strerror}")
        all_passed &= passed and bool(comparisons)
        compared += len(comparisons)
        misses += sum(one.misses(arguments.target) for one in comparisons)
        print(f"{routine}: {len(comparisons)} cases compared", flush=True)
        for one in sorted(comparisons, key=lambda one: one.speed)[: arguments.worst]:
            times = f"{one.subject_us:.1f} against {one.baseline_us:.1f} us"
            print(f"  {one.speed:.3g} times in {one.precision}, {times}: {shlex.join(one.options)}", flush=True)
    print(f"{misses} of {compared} cases of {arguments.subject} are below {arguments.target} times {arguments.over}.")
    return 0 if all_passed and misses == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
