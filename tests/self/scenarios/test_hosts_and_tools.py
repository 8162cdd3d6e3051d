"""Hosts with a new processor, many cores or a faulty OpenBLAS, and runs for a profiler, compute-sanitizer or NumPy."""

import os
import platform
import re
from pathlib import Path

import pytest
from cards import alone, expect_properties, expect_refusal, run_case
from harness import attempt, results


def test_a_processor_that_openblas_does_not_know_gets_fast_kernels_unless_the_user_chose():
    if platform.machine() != "x86_64":
        pytest.skip("it needs an x86 processor")
    os.environ["OPENBLAS_CORETYPE"] = "Prescott"
    assert alone("--routine matmul -N 200", FAKE_GPUS=0)[0] == 0
    if "warning" not in results("out.xml").properties:
        pytest.skip("it needs AVX, and an OpenBLAS with the Prescott's kernels")
    expect_properties(results("out.xml"), openblas_core="Prescott")
    assert alone("--routine matmul -N 200", FAKE_GPUS=0, FAKE_UNKNOWN_CPU=1)[0] == 0
    unknown = results("out.xml")
    assert unknown.properties["openblas_core"] in ("SkylakeX", "Haswell", "Sandybridge")
    assert "warning" not in unknown.properties
    assert unknown.count("passed") > 0


def test_many_cores_do_not_swell_the_memory_that_a_case_needs():
    def needed(threads):
        # The case fits no machine, so its skip tells the estimate.
        options = "--routine potrf -N 8192 --batchCount 16000 -s -L"
        case = run_case("*/host_d_*", options, FAKE_GPUS=0, OMP_NUM_THREADS=threads)
        return int(re.search(r"(\d+) bytes needed", case.message)[1])

    assert needed(224) - needed(1) <= os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 32


def test_a_wrong_openblas_gets_the_blame_and_a_wrong_kernel_still_does():
    cases = "--routine={gemm,matmul,potrf,geqrf} -N 300 --batchCount 2 -s -L -NN --nruns 1 --gtest_filter='*_s_*'"
    status, output = alone(cases, FAKE_WRONG_DGEMM=1)
    assert status == 1
    assert re.search(r"check 'host' failed: the host \S+ computes wrongly", output)
    assert "check 'element' failed" not in output
    assert "check 'element' failed" in alone(cases, FAKE_WRONG_DGEMM=1, FAKE_FAULTS="*=wrong")[1]


def test_profile_takes_one_case_once():
    case = run_case("Add.Matches/vendor_s_m1_n1", "--profile", FAKE_FAULTS="*=wronglater")
    assert case.status == "passed"
    expect_properties(case, time_us=None, gflops=None)
    expect_refusal("--profile --routine add -N 4", "--profile takes one case, but 2 are selected")


def test_on_a_real_gpu_memcheck_sees_a_read_beyond_an_input_only_in_exact_allocations():
    if attempt('type compute-sanitizer && "$BUILD/assay-illegal" --list-devices --dev 0')[0] != 0:
        pytest.skip("it needs a GPU and compute-sanitizer")
    command = """compute-sanitizer "$BUILD/assay-illegal" -N 64 --no-timing --gtest_filter='*/beyond_s*'"""
    assert "ERROR SUMMARY: 0 errors" in attempt(command)[1]
    assert "Invalid __global__ read" in attempt(f"{command} --exact-allocations")[1]


def test_numpy_reads_the_saved_operands_of_each_format():
    np = pytest.importorskip("numpy")
    formats = "*f16_f16*:*bf16_bf16*:*e5m2_f32*:*i8_i32*-*_exact"
    alone(f"--routine gemmex -N 5:3:7 -NN --save saved --gtest_filter='{formats}'", FAKE_FAULTS="*=wrong")
    types = []
    for folder in sorted(Path("saved/gpu0").iterdir()):
        a, b, d, got = (np.load(folder / f"{name}.npy") for name in ("A.input", "B.input", "D.reference", "D.output"))
        scale = 0.37 * 1.9 if "e5m2" in folder.name else 1
        assert np.allclose(scale * (a.astype(float) @ b), d, rtol=0.004)
        assert np.isnan(got).all() == (d.dtype != "int32")
        types.append(f"{a.dtype} {d.dtype}")
    assert types == ["float32 float32", "float32 float32", "float16 float16", "int8 int32"]
