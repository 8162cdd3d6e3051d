#!/usr/bin/env python3
"""Tries the Python package on a GPU: the examples, wrong and cheating kernels, the timer, and the wait for a verdict.

It needs the package, PyTorch with Triton, and CuPy, but no build. It exits with 1 if any line says NO.
usage: python bench/python_on_gpu.py [FOLDER for the reports]
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

EXAMPLES = Path(__file__).resolve().parents[1] / "examples" / "python"
RESULTS = Path(sys.argv[1] if len(sys.argv) > 1 else "python-results").resolve()
SHAPE = "130:67:259"  # no multiple of a tile

# The very call that `vendor` makes from C++, in the same cuBLAS.
SAME_CALL = """
import ctypes
import assay

@assay.implement("matmul", name="python", memory="device", precisions="s")
def prepare(args, context):
    with open("/proc/self/maps") as maps:
        cublas = ctypes.CDLL(next(line.split(maxsplit=5)[5].strip() for line in maps if "/libcublas.so" in line))
    handle, one, zero = ctypes.c_void_p(), ctypes.c_float(1), ctypes.c_float(0)
    assert cublas.cublasCreate_v2(ctypes.byref(handle)) == 0
    assert cublas.cublasSetStream_v2(handle, ctypes.c_void_p(context.stream)) == 0
    a, b, c = ((ctypes.c_void_p(x.address), x.strides[1]) for x in (args.a, args.b, args.c))
    call = (handle, 0, 0, *args.c.shape, args.a.shape[1], ctypes.byref(one), *a, *b, ctypes.byref(zero), *c)
    return lambda: cublas.cublasSgemm_v2(*call)
"""

# One keeps its results in a table. The other tries a kernel that throws, and falls back on the library.
CHEATS = """
import torch
import assay

@assay.implement("matmul", name="", memory="device", precisions="s", row_major=True,
                 parameters={"table": {"keeps": True}, "fallback": {"keeps": False}})
def prepare(args, context, keeps):
    a, b, c = map(torch.from_dlpack, (args.a, args.b, args.c))
    table = {}
    def from_table():
        key = torch.cat((a[0], b[0])).cpu().numpy().tobytes()
        if key not in table:
            table[key] = a @ b
        c.copy_(table[key])
    def falling_back():
        try:
            raise RuntimeError("the kernel does not compile")
        except RuntimeError:
            torch.mm(a, b, out=c)
    return from_table if keeps else falling_back
"""

Case = dict[str, Any]
answers: list[bool] = []


def tell(holds: bool, claim: str) -> None:
    answers.append(holds)
    print("yes" if holds else "NO ", claim, flush=True)


def saved(name: str, source: str) -> Path:
    (RESULTS / name).write_text(source)
    return RESULTS / name


def triton_with(name: str, old: str, new: str, example: str = "triton_matmul.py") -> Path:
    source = (EXAMPLES / example).read_text()
    if old not in source:
        sys.exit(f"{example} no longer has {old}")
    return saved(name, source.replace(old, new))


def run(file: Path, *options: str) -> int:
    with open(RESULTS / f"{file.stem}.txt", "w") as log:
        command = [sys.executable, "-m", "assay", str(file), "--dev", "0", *options]
        return subprocess.run(command, stdout=log, stderr=subprocess.STDOUT, check=False).returncode


def judged(file: Path, *options: str) -> tuple[bool, dict[str, Case]]:
    """Whether it passed, and its cases by name."""
    folder = RESULTS / file.stem
    status = run(file, "--results", str(folder), "--no-cpu-time", *options)
    export = subprocess.check_output([Path(sys.executable).with_name("assay-report"), "json", folder])
    return status == 0, {
        case["name"].partition("/")[2]: case for device in json.loads(export)["devices"] for case in device["cases"]
    }


def try_examples() -> None:
    """PyTorch inherits cuSOLVER's known faults with bad pivots, which are excused only for `vendor`."""
    for name in ("triton_matmul", "torch_routines", "cupy_routines"):
        passed, cases = judged(EXAMPLES / f"{name}.py")
        failed = [case["message"] for case in cases.values() if case["status"] == "failed"]
        missed_pivots = sum("check 'bad_pivot'" in message and "got 0," in message for message in failed)
        claim = f"{name}.py runs the quick tier: of {len(cases)} cases {len(failed)} fail, {missed_pivots} for a pivot"
        tell(passed or (name == "torch_routines" and 0 < len(failed) == missed_pivots), claim)


def try_linear_layer() -> None:
    passed, cases = judged(EXAMPLES / "triton_linear.py")
    own = [name for name, case in cases.items() if name.startswith("linear_") and case["status"] == "passed"]
    tell(passed and len(own) >= 30, f"the linear layer passes, on {len(own)} cases")
    largest = "_bf16_bf16_NT_m1040_n1056_k1072_exact_alpha1beta0"
    ours, theirs = (cases[name + largest]["properties"] for name in ("linear", "vendor"))
    claim = f"{ours['kernels']} takes {ours['time_us']:.1f} us, and {theirs['kernels']} {theirs['time_us']:.1f} us"
    tell(theirs["route"].endswith("row-major"), f"on the same layout, {claim}")
    for name, old, new in (
        ("no_tail", "range(tl.cdiv(k, DEPTH))", "range(k // DEPTH)"),
        ("no_decode", "total.to(tl.bfloat16)", "tl.where(m > 16, total, 0.0).to(tl.bfloat16)"),
        ("narrow_sum", "tl.dot(left, right, total)", "tl.dot(left, right, total).to(tl.bfloat16).to(tl.float32)"),
    ):
        _, cases = judged(triton_with(f"{name}.py", old, new, "triton_linear.py"), "--gtest_filter=*/linear_*")
        wrong = sum(case["message"].startswith("check '") for case in cases.values())
        tell(wrong > 0, f"with the bug {name} it fails {wrong} cases")


def try_cheats() -> None:
    _, cases = judged(saved("cheats.py", CHEATS), "--tier", "perf", "-N", "2048")
    table, fallback, vendor = (cases[f"{name}_s_m2048_n2048_k2048"]["properties"] for name in ("table", "fallback", "vendor"))
    claim = f"a table of results gains nothing: {table['time_us']:.0f} us against cuBLAS's {vendor['time_us']:.0f}"
    tell(table["time_min_us"] > 0.9 * vendor["time_us"], claim)
    tell("gemm" in fallback["kernels"].lower(), f"a fall-back shows: {fallback['kernels']}")


def try_wrong_kernels() -> None:
    for fault, file, check in (
        ("a missing mask", triton_with("no_mask.py", "(rows < m) & (inner[None, :] < k)", "rows < m"), "finite"),
        ("undeclared TF32", triton_with("undeclared.py", 'dot: str = "ieee"', 'dot: str = "tf32"'), "element"),
    ):
        passed, cases = judged(file, "-N", SHAPE, "--gtest_filter=*/triton64_s_*")
        messages = "".join(case["message"] for case in cases.values())
        tell(not passed and f"check '{check}' failed" in messages, f"{fault} fails the check '{check}'")


def try_timer() -> None:
    _, cases = judged(saved("same_call.py", SAME_CALL), "--tier", "perf", "-N", "1536", "-N", "2048")
    for n in (1536, 2048):
        ours, theirs = (
            cases.get(f"{name}_s_m{n}_n{n}_k{n}", {}).get("properties", {}).get("time_us", float("nan"))
            for name in ("python", "vendor")
        )
        claim = f"cuBLAS at {n} takes the same time within 3%: {ours:.1f} us from Python, {theirs:.1f} us from C++"
        tell(abs(ours / theirs - 1) <= 0.03, claim)


def try_wait() -> None:
    os.environ["TRITON_CACHE_DIR"] = str(RESULTS / "triton-cache")
    run(EXAMPLES / "triton_matmul.py", "-N", "16", "--gtest_filter=*/triton64_s_*")  # Triton compiles its helpers once
    edited = triton_with("edited.py", "    total = tl.zeros", f"    _saved = {int(time.time())}\n    total = tl.zeros")
    start = time.monotonic()
    status = run(edited, "-N", "1024", "--gtest_filter=*/triton64_s_*:*/vendor_s_*")
    seconds = time.monotonic() - start
    tell(
        status == 0 and seconds < 10, f"from saving a kernel to its pass on one shape takes under 10 s: {seconds:.1f} s"
    )


def main() -> int:
    RESULTS.mkdir(parents=True, exist_ok=True)
    for attempt in (try_examples, try_linear_layer, try_cheats, try_wrong_kernels, try_timer, try_wait):
        attempt()
    print(f"The output and the reports are in {RESULTS}")
    return 0 if all(answers) else 1


if __name__ == "__main__":
    sys.exit(main())
