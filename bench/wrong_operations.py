#!/usr/bin/env python3
"""Prints which kernels of bench/operation_kernels.py fail assay's quick tier, beside the two usual tests.

Those get what they usually get: the operation's own size, with normal inputs. It needs the package and PyTorch, and uses
a GPU if there is one. It exits with 1 if assay fails a kernel `plain`, which is the reference in FP32.
usage: python bench/wrong_operations.py [options of assay, such as --seed 2]
"""

import collections
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import operation_kernels
import torch
from operation_kernels import FORMATS, Function

import assay

TESTS = ("assay", "`allclose` at 1e-2", "`torch.testing`")


def cases_of(operation: str) -> list[dict[str, str]]:
    """The properties of the kernels' cases, each with its status."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "assay", operation_kernels.__file__, "--routine", operation, "--no-timing"]
        variables = {**os.environ, "OMP_NUM_THREADS": "1", "ASSAY_RESULTS": folder}
        subprocess.run([*command, *sys.argv[1:]], stdout=subprocess.DEVNULL, check=False, env=variables)
        export = subprocess.check_output([Path(sys.executable).with_name("assay-report"), "json", folder])
    cases = [case for device in json.loads(export)["devices"] for case in device["cases"] if "own" in case["properties"]]
    return [{**case["properties"], "status": case["status"]} for case in cases]


def failures_in_assay() -> set[tuple[str, str, str]]:
    """Each by its operation, kernel and format."""
    operations = {operation.name for operation, _, _ in operation_kernels.kernels}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        cases = [case for some in pool.map(cases_of, operations) for case in some]
    if len({(case["routine"], case["implementation"]) for case in cases}) < len(operation_kernels.kernels):
        sys.exit("assay did not judge every kernel; run it on bench/operation_kernels.py to see why")
    return {(case["routine"], case["implementation"], case["precision"]) for case in cases if case["status"] == "failed"}


def usual_tests_fail(operation: assay.Operation, kernel: Function, dtype: torch.dtype) -> list[bool]:
    sizes = {axis: int(size) for axis, _, size in (entry.partition("=") for entry in operation.sizes[0].split(","))}
    torch.manual_seed(0)
    inputs = []
    for _, tensor in operation.inputs:
        values = torch.randn([sizes.get(axis) or int(axis) for axis in tensor.axes])
        values = values.uniform_(*tensor.range) if tensor.range else values
        inputs.append(values.to("cuda" if operation_kernels.MEMORY == "device" else "cpu", dtype))
    got, wanted = kernel(*inputs), operation.baseline(*inputs)
    fails = [not torch.allclose(got, wanted, atol=1e-2, rtol=1e-2), False]
    try:
        torch.testing.assert_close(got, wanted)
    except AssertionError:
        fails[1] = True
    return fails


def main() -> int:
    failed = failures_in_assay()
    totals: dict[bool, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    print(f"| Operation | Kernel | {' | '.join(f'Fails {test} in' for test in TESTS)} |\n{'|---' * 5}|")
    for operation, name, kernel in operation_kernels.kernels:
        is_honest = name in ("torch", "plain")
        formats: dict[str, list[str]] = {test: [] for test in TESTS}
        for format, dtype in FORMATS.items():
            fails = [(operation.name, name, format) in failed, *usual_tests_fail(operation, kernel, dtype)]
            totals[is_honest].update(["pairs", *(test for test, does in zip(TESTS, fails, strict=True) if does)])
            for test, does in zip(TESTS, fails, strict=True):
                formats[test] += [format] * does
        if not is_honest or any(formats.values()):
            print(f"| {operation.name} | {name} | {' | '.join(map(', '.join, formats.values()))} |")
    for is_honest, counts in sorted(totals.items()):
        kind = "honest" if is_honest else "wrong"
        print(f"| Of {counts['pairs']} {kind} pairs | | {' | '.join(str(counts[test]) for test in TESTS)} |")
    return 1 if any(name == "plain" for _, name, _ in failed) else 0


if __name__ == "__main__":
    sys.exit(main())
