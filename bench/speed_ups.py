#!/usr/bin/env python3
"""Prints `native`'s speed-up over the fastest known peer, and over `vendor`, as Markdown tables.

It reads the results of perf runs as CSV:

    assay-report csv perf.xml cusolverdx.xml | bench/speed_ups.py

The peers of a shape are all other implementations in those results, and the entry of peer_times.csv if that is for the
same model of card. `inverse` is getrf followed by getri. A forward fft2 of real input is also compared with the routine
fft at the same size, which is cuFFT's real transform and gives only the half spectrum.
"""

import argparse
import collections
import csv
import dataclasses
import re
import statistics
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from shape_search import SHORT_CALL_NOISE_US, SHORT_CALL_US

LEAST_SPEED_UP = 0.95
LEAST_LARGE_ORDER = 64
COLUMNS = {"gpu_name", "case", "status", "routine", "implementation", "precision", "time_us"}


class Problem(NamedTuple):
    card: str
    routine: str
    precision: str
    shape: str  # as at the end of a case's name, such as L_n32_b100

    @property
    def sizes(self) -> dict[str, int]:
        """The axes m, n and k, and b for the batch."""
        return {axis: int(size) for axis, size in re.findall(r"(?:^|_)([mnkb])(\d+)", self.shape)}

    def order_of_rows(self) -> tuple[str, str, list[int], str]:
        return self.routine, self.precision, list(self.sizes.values()), self.shape


Times = dict[Problem, dict[str, float]]  # in microseconds, by implementation or peer


@dataclasses.dataclass(frozen=True)
class Comparison:
    problem: Problem
    native_us: float
    peers_us: dict[str, float]

    @property
    def fastest_peer(self) -> str:
        return min(self.peers_us, key=self.peers_us.__getitem__)

    @property
    def has_only_vendor(self) -> bool:
        return set(self.peers_us) == {"vendor"}

    @property
    def over_fastest(self) -> float:
        return self.peers_us[self.fastest_peer] / self.native_us

    @property
    def over_vendor(self) -> float | None:
        return self.peers_us["vendor"] / self.native_us if "vendor" in self.peers_us else None

    @property
    def is_behind(self) -> bool:
        peer_us = self.peers_us[self.fastest_peer]
        is_noise = peer_us < SHORT_CALL_US and self.native_us - peer_us <= SHORT_CALL_NOISE_US
        return self.over_fastest < LEAST_SPEED_UP and not is_noise


def read_results(lines: Iterable[str]) -> Times:
    """A case that several files hold gets the median of its times."""
    table = csv.DictReader(lines)
    if not COLUMNS <= set(table.fieldnames or ()):
        sys.exit("speed_ups.py: the input is not the output of `assay-report csv`")
    samples: dict[tuple[Problem, str], list[float]] = collections.defaultdict(list)
    for row in table:
        name = row["implementation"]
        if not row["gpu_name"] or not row["routine"] or name == "host" or row.get("arithmetic"):
            continue
        time = row["time_us"] if row["status"] == "passed" else ""
        if name != "native":  # a peer that has a known fault still has a speed to beat
            time = time or row.get("excused_time_us", "")
        if time:
            shape = row["case"].partition(f"/{name}_{row['precision']}_")[2]
            samples[Problem(row["gpu_name"], row["routine"], row["precision"], shape), name].append(float(time))
        elif row["status"] == "failed":
            print(f"speed_ups.py: {row['case']} failed, and is left out", file=sys.stderr)
    times: Times = {}
    for (problem, name), values in samples.items():
        times.setdefault(problem, {})[name] = statistics.median(values)
    return times


def read_stored(file: Path) -> Times:
    stored: Times = {}
    for row in csv.DictReader(line for line in file.read_text().splitlines() if not line.startswith("#")):
        problem = Problem(row["card"], row["routine"], row["precision"], row["shape"])
        stored.setdefault(problem, {})[f"{row['peer']} (stored)"] = float(row["time_us"])
    return stored


def add_inverses(times: Times) -> None:
    for problem, factoring in list(times.items()):
        if problem.routine == "getrf" and (inverting := times.get(problem._replace(routine="getri"))):
            both = factoring.keys() & inverting.keys()
            times[problem._replace(routine="inverse")] = {name: factoring[name] + inverting[name] for name in both}


def add_half_spectra(times: Times) -> None:
    for problem, known in times.items():
        if problem.routine == "fft2" and problem.precision in ("s", "d"):
            half = times.get(problem._replace(routine="fft", shape=f"{problem.shape}_k1"), {})
            if problem.shape.startswith("F_") and "vendor" in half:
                known["cuFFT's real transform"] = half["vendor"]


def compare(times: Times, stored: Times) -> list[Comparison]:
    comparisons = []
    for problem in sorted(times, key=Problem.order_of_rows):
        peers = {name: time for name, time in times[problem].items() if name != "native"} | stored.get(problem, {})
        if "native" in times[problem] and peers:
            comparisons.append(Comparison(problem, times[problem]["native"], peers))
    return comparisons


def figure(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.{2 if ratio < 10 else 1}f}"


def mean_and_range(ratios: Iterable[float | None]) -> list[str]:
    known = [ratio for ratio in ratios if ratio is not None]
    if not known:
        return ["", ""]
    return [figure(statistics.geometric_mean(known)), f"{figure(min(known))} to {figure(max(known))}"]


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    if rows:
        print(f"\n## {title}\n")
        for cells in (header, ["---"] + ["--:"] * (len(header) - 1), *rows):
            print("|", " | ".join(cells), "|")


def print_shapes(title: str, comparisons: list[Comparison]) -> None:
    header = ["Case", "`native`, µs", "Over the fastest peer", "That peer", "Over `vendor`"]
    rows = [
        [" ".join(one.problem[1:]), f"{one.native_us:.1f}", figure(one.over_fastest), one.fastest_peer]
        + [figure(one.over_vendor)]
        for one in comparisons
    ]
    print_table(title, header, rows)


def group_of(problem: Problem) -> str:
    """Small and large matrices have different kernels, and different peers."""
    if "b" not in problem.sizes:
        return problem.routine
    side = "from" if problem.sizes.get("n", 0) >= LEAST_LARGE_ORDER else "below"
    return f"{problem.routine} {side} order {LEAST_LARGE_ORDER}"


def print_means(comparisons: list[Comparison]) -> None:
    """A shape for which only `vendor` is known would flatter the mean over the fastest peer, and is kept apart."""
    contested: dict[str, list[Comparison]] = collections.defaultdict(list)
    others: dict[str, list[float | None]] = collections.defaultdict(list)
    for one in comparisons:
        if one.has_only_vendor:
            others[one.problem.routine].append(one.over_vendor)
        else:
            contested[group_of(one.problem)].append(one)
    groups = sorted(contested.items())
    if len(groups) > 1:
        groups.append(("All", [one for group in contested.values() for one in group]))
    print_table(
        "Geometric means",
        ["Routine", "Shapes", "Over the fastest peer", "Range", "Over `vendor`", "Range"],
        [
            [name, str(len(group))]
            + mean_and_range(one.over_fastest for one in group)
            + mean_and_range(one.over_vendor for one in group)
            for name, group in groups
        ],
    )
    print_table(
        "Geometric means of the shapes that have no peer but `vendor`",
        ["Routine", "Shapes", "Over `vendor`", "Range"],
        [[name, str(len(ratios)), *mean_and_range(ratios)] for name, ratios in others.items()],
    )


def print_card(card: str, comparisons: list[Comparison], stored: Times) -> None:
    print(f"# {card}")
    of_card = {problem for problem in stored if problem.card == card}
    if not of_card:
        print("\nNo times are stored for this model, so the only peers are those in the results.")
    print_shapes("Each shape", comparisons)
    print_shapes(f"Below {LEAST_SPEED_UP} times the fastest peer", [one for one in comparisons if one.is_behind])
    missing: dict[str, list[str]] = collections.defaultdict(list)
    for problem in sorted(of_card - {one.problem for one in comparisons}, key=Problem.order_of_rows):
        missing[problem.routine].append(f"{problem.precision}_{problem.shape}")
    rows = [[routine, " ".join(shapes)] for routine, shapes in missing.items()]
    print_table("Stored shapes for which the results have no time of `native`", ["Routine", "Shapes"], rows)
    print_means(comparisons)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--stored", type=Path, default=Path(__file__).with_name("peer_times.csv"), metavar="FILE")
    stored = read_stored(parser.parse_args().stored)
    times = read_results(sys.stdin)
    add_inverses(times)
    add_half_spectra(times)
    comparisons = compare(times, stored)
    if not comparisons:
        sys.exit("speed_ups.py: the results have no shape with times of `native` and of a peer on a GPU")
    for card in sorted({one.problem.card for one in comparisons}):
        print_card(card, [one for one in comparisons if one.problem.card == card], stored)


if __name__ == "__main__":
    main()
