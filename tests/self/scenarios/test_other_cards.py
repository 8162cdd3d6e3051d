"""Cards, and settings of NVIDIA's software, that differ from those on which assay was measured."""

import re

import pytest
from cards import expect_properties, passes, run_case, stored
from harness import BUILD, read, results, run, write

BURN_IN = "--tier stress --duration 1s --workers 0"


@pytest.mark.slow
def test_routines_run_in_the_users_math_modes_and_the_burn_in_does_not():
    modes = {"CUBLAS_EMULATE_SINGLE_PRECISION": 1, "NVIDIA_TF32_OVERRIDE": 1}
    for name, options, status in (
        ("*/vendor_s_*", "--routine matmul -N 8", "failed"),
        ("*Stress.Holds/matmul_s", f"{BURN_IN} -N 48", "passed"),
    ):
        assert run_case(name, options, FAKE_FAULTS="*=tf32", **modes).status == status
        assert all(f"{mode}=1" in results("out.xml").properties["math_modes"] for mode in modes)


@pytest.mark.slow
def test_the_burn_in_of_a_card_without_its_own_memory_leaves_half_to_the_host():
    def flip(word, **variables):
        return run_case("*Stress.Holds/memory", f"{BURN_IN} --flip 1:{word}:0", **variables).message

    # The load's last word can be flipped, and the next cannot.
    assert "bit 0 flipped" in flip(112499, FAKE_INTEGRATED=1)
    assert "has no bit 0 of element" in flip(112500, FAKE_INTEGRATED=1)
    assert "bit 0 flipped" in flip(224999)


@pytest.mark.slow
def test_tensor_peaks_follow_the_architecture_and_an_unknown_one_has_none():
    for capability, peak_16, peak_tf32 in ((90, 16000, 8000), (75, 8000, None), (999, None, None)):
        passes(run_case("State.Holds/inforom", FAKE_PEAK=1000, FAKE_CAPABILITY=capability))
        expect_properties(results("out.xml"), peak_gflops_16=peak_16, peak_gflops_tf32=peak_tf32)


@pytest.mark.slow
def test_single_precision_is_summed_in_fp64_only_where_that_is_fast():
    if "assay-launching" not in read(BUILD / "CMakeFiles/TargetDirectories.txt"):
        pytest.skip("it needs the CUDA toolkit")
    # Each line has the card's ratio of FP32 to FP64, the kernel, and its types of elements and of sums.
    launched = re.findall(r"(?m)^(\d+) .*\d([a-z_]+)_kernelI(..)", run('"$BUILD/assay-launching" 2 64 2'))
    cards = (("2", "fd"), ("2", "dd"), ("64", "ff"), ("64", "dd"), ("2", "fd"), ("2", "dd"))
    kernels = ("product", "factor", "hermitian_inverse")
    assert launched == [(ratio, kernel, types) for ratio, types in cards for kernel in kernels]


def test_hidden_cards_are_recorded_without_the_state_check(small_machine):
    run(""""$CTEST" -L '^add$'""", FAKE_GPUS=1, FAKE_NVML="0:cards=2", CUDA_VISIBLE_DEVICES=0)
    expect_properties(stored("gpu0"), hidden_gpus="GPU-10000001")


def test_a_build_leaves_an_old_card_out_and_gives_a_new_one_the_nearest_code():
    write("bin/nvidia-smi", "#!/bin/bash\nset -f; printf '%s\\n' $CARDS")
    write("bin/nvcc", "#!/bin/sh\nprintf 'sm_%s\\n' 61 75 80 90 86")
    script = """cmake_minimum_required(VERSION 3.25)
        include("$ENV{SOURCE}/cmake/Architectures.cmake")
        assay_architectures_of_cards(chosen)
        message(STATUS "chose <${chosen}>")"""
    write("choose.cmake", script)
    choose = 'CUDACXX=nvcc "$CMAKE" -P choose.cmake'
    assert run(choose, CARDS="9.0 8.0 9.0") == "-- chose <90;80>\n"
    for cards, chosen, cause in (
        ("6.1 8.6", "<86>", "leaving out the card of compute capability 6.1"),
        ("6.1", "<90>", ""),
        ("12.0 7.5", "<90;75>", "does not know compute capability 12.0"),
        ("[N/A]", "<90>", ""),
    ):
        output = run(choose, CARDS=cards)
        assert chosen in output
        assert cause in output
