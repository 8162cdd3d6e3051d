"""Outside projects, built against an installed assay as the manual tells."""

import os
import re
from pathlib import Path

import pytest
from harness import SOURCE, attempt, cmake_setting, read, results, run, run_failing, write

pytestmark = pytest.mark.slow
CTEST = '"$CTEST" --test-dir out -j 8 --no-tests=error'


@pytest.fixture(autouse=True)
def examples(installed):
    run("cp -r tree/share/assay/examples/* .")


def build(project, options=""):
    run(f'"$CMAKE" -DCMAKE_PREFIX_PATH="$PWD/tree" -B out -S {project} {options} && "$CMAKE" --build out -j 2')


def has_cuda():
    return Path("tree/lib/cmake/assay/kernels.cmake").exists()


def nvcc():
    return Path(cmake_setting("CMAKE_CUDA_COMPILER")) if has_cuda() else pytest.skip("it needs the CUDA toolkit")


def has_usable_gpu():
    return attempt("tree/bin/assay --list-devices --dev 0")[0] == 0


def has_nvidia_hardware():
    kinds = [read(device / "vendor") + read(device / "class")[:4] for device in Path("/sys/bus/pci").glob("devices/*")]
    return "0x10de\n0x03" in kinds or any(map(os.path.exists, ["/dev/nvidiactl", "/usr/lib/wsl/lib/libcuda.so.1"]))


def test_the_tutorials_bug_is_caught_and_its_fix_passes_without_cuda():
    run("sed -i 's/ld = a.ld/ld = n/' cholesky/cholesky.hpp")
    build("cholesky", "-DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON")
    assert "saved: " in run_failing(CTEST, ASSAY_SAVE="saved")
    failures = results("out/results/my_tests/cpu.xml").failures()
    assert sum(".Matches/" in name for name in failures) == 52 < len(failures)
    assert "Potrf.Matches/naive_s_L_n7_b7_scattered" in failures

    run('cp "$SOURCE/examples/cholesky/cholesky.hpp" cholesky && "$CMAKE" --build out')
    output = run(CTEST)
    assert "my_tests.cpu.potrf" in output and "gemm" not in output
    assert "only in s and d" in output
    assert "skipped: unsupported: it takes only the lower triangle" in output
    assert "Verdict: PASSED" in output
    assert "| potrf |" in run("tree/bin/assay-report speed out/results/my_tests --of naive --over host")

    # `host` passes these, but that says nothing of the kernel.
    output = run_failing(CTEST, GTEST_FILTER="*_U_n3_*")
    assert "own implementation of a routine skipped every case" in output and "Verdict: FAILED" in output
    run("out/my_tests -N 3 -U", 3)

    np = pytest.importorskip("numpy")
    saved = "saved/cpu/Potrf.naive_s_L_n7_b7_scattered"
    a, got, wanted = (np.tril(np.load(f"{saved}/A.{kind}.npy")) for kind in ("input", "output", "reference"))
    assert (a.shape, a.dtype, np.load(f"{saved}/info.reference.npy").sum()) == ((7, 7, 7), np.float32, 0)
    assert [np.allclose(np.tril(x @ x.transpose(0, 2, 1)), a, atol=1e-5) for x in (wanted, got)] == [True, False]


def test_a_new_routine_is_one_file_and_suites_live_side_by_side():
    project = read("new_routine/CMakeLists.txt")
    suite = re.search(r"assay_add_suite\((\w+)", project)[1]
    second = read("operation/CMakeLists.txt").partition("find_package(assay REQUIRED)")[2]
    write("new_routine/CMakeLists.txt", project + second.replace("rmsnorm.cpp", "../operation/rmsnorm.cpp"))
    build("new_routine")
    output = run(CTEST)
    cpu = results(f"out/results/{suite}/cpu.xml")
    (routine,) = {case.properties["routine"] for case in cpu.cases.values() if case.status == "passed"}
    assert cpu.count("passed") == 142
    padded = cpu.cases["Cumsum.Matches/loops_d_right_heads2_rows3_cols4_padded"].properties
    assert (padded["sizes"], padded["variant"]) == ("heads=2 rows=3 cols=4", "right")
    assert "2 passed" in run(f"out/{suite} -N 3:4:70 --option from=left")
    for text in (f"{suite}.cpu.{routine}", f"results/{suite}\n", "results/rmsnorm_tests\n"):
        assert text in output
    assert results("out/results/rmsnorm_tests/cpu.xml").cases["Rmsnorm.Matches/loops_bf16_rows64_cols4096"].status == "passed"


def test_the_kernels_build_alone_and_on_a_real_gpu_run():
    build(
        "kernels_alone",
        f"-DCMAKE_DISABLE_FIND_PACKAGE_{{GTest,Eigen3,fmt}}=ON -DCUDAToolkit_ROOT='{nvcc().parents[1]}'",
    )
    assert not re.search("blas|gtest|gomp", run("ldd out/factor"))
    assert ("2 1 3" if has_usable_gpu() else "factor: ") in attempt("out/factor")[1]


def test_the_tutorial_builds_with_cuda_and_on_a_real_gpu_passes():
    build("cholesky", f"-DWITH_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES=75 -DCMAKE_CUDA_COMPILER='{nvcc()}'")
    # A card can be there and be hidden, as by an empty CUDA_VISIBLE_DEVICES.
    otherwise = "GPU that cannot be used" if has_nvidia_hardware() else "need a GPU"
    assert re.search(r"PASSED on \d+ GPU" if has_usable_gpu() else otherwise, attempt(CTEST)[1])


def test_each_public_header_compiles_alone_and_no_other_is_installed_without_need():
    manual = "".join(read(page) for page in Path("tree/share/assay/docs").glob("*.md"))
    table = re.search(r"^#+ Public headers$.*?((^\|[^\n]*\n)+)", manual, re.MULTILINE | re.DOTALL)[1]
    public = []
    for name in re.findall(r"[a-z_/*]+\.hpp", table):
        name = name if "/" in name else f"{Path(public[-1]).parent}/{name}"  # in the folder of the name before it
        headers = [str(file.relative_to(SOURCE)) for file in SOURCE.glob(name)]
        assert headers, name
        public += headers
    assert "tests/support/batched.hpp" in public
    write("public", "\n".join(name for name in public if has_cuda() or not name.startswith("kernels/native/")))

    os.chdir("tree/include/assay")
    compiler = cmake_setting("CMAKE_CXX_COMPILER")
    flags = f"-std=c++20 -fsyntax-only -I. -isystem '{cmake_setting('Eigen3_DIR')}/../../../include/eigen3'"
    run(f"xargs -a ../../../public -P 2 -I{{}} '{compiler}' {flags} -MMD -MF {{}}.d -x c++ {{}}")
    needed = {name for file in Path().rglob("*.d") for name in re.findall(r"[a-z][a-z_/]+\.hpp", read(file))}
    assert {str(file) for file in Path().rglob("*.hpp")} == needed


def test_an_installed_tree_writes_only_to_the_users_folder():
    command = "touch stamp && tree/bin/assay-validate quick -L '^add$'"
    assert run(command, ASSAY_DEV="cpu", ASSAY_RESULTS="my results").endswith("/my results\n")
    assert run("find tree -newer stamp") == ""
    assert results("my results/cpu.xml").count("passed") > 0
