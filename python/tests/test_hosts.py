"""A file under pytest and under CTest, and the package as it is installed."""

import importlib.metadata
import shutil
import sys
from pathlib import Path

import pytest
from conftest import ROOT

import assay

EXAMPLE = (ROOT / "examples/python/numpy_add.py").read_text()


def test_one_call_from_pytest_judges_the_test_file_itself(folder):
    test = '\n\ndef test_add():\n    assert "PASSED" in assay.judge(__file__, "-N", 8)\n'
    folder.write(EXAMPLE + test, "test_right.py")
    folder.write(EXAMPLE.replace("np.add(", "np.subtract(") + test, "test_wrong.py")
    run = folder.run(sys.executable, "-m", "pytest", "-q")
    for text in (
        "1 failed, 1 passed",
        "test_wrong.py::test_add",
        "check 'exact' failed",
        "replay: ",
        "Verdict: FAILED",
    ):
        assert text in run.output


def test_the_call_fails_if_a_filter_misses_the_files_kernels(folder):
    file = folder.write(EXAMPLE)
    assert "Reports:" not in assay.judge(file, "-N", 8, "--gtest_filter=*/numpy_*")
    with pytest.raises(AssertionError, match="select no case of this suite"):
        assay.judge(file, "-N", 8, "--gtest_filter=*/nunpy_*:*/host_*")


def test_the_settings_apply_with_results(folder):
    folder.write(EXAMPLE)
    assert folder.assay("kernels.py", "--results", "results", ASSAY_SHAPES="-N 3", ASSAY_SEED="7").status == 0
    assert folder.cases()["numpy_s_m3_n3"]["properties"]["seed"] == "7"
    assert folder.assay("kernels.py", "--shapes", "-N 2", ASSAY_RESULTS="other", ASSAY_SHAPES="-N 3").status == 0
    assert "numpy_s_m2_n2" in folder.cases("other")
    assert folder.assay("kernels.py", ASSAY_BASELINE="results").status == 2
    for setting in ({"ASSAY_REQUIRE_GPUS": "1"}, {"ASSAY_TEIR": "full"}, {"ASSAY_BASELINE": "absent"}):
        assert folder.assay("kernels.py", "--results", "results", **setting).status != 0


def test_under_ctest_without_a_compiler(folder, tmp_path):
    project, out = tmp_path / "it's a project", tmp_path / "out"
    shutil.copytree(ROOT / "examples/python", project)
    (project / "numpy_add.py").write_text(EXAMPLE.replace("np.add(", "np.subtract("))
    for command in (
        ("--install", ROOT / "build", "--prefix", tmp_path / "tree"),
        ("-S", project, "-B", out, f"-DCMAKE_PREFIX_PATH={tmp_path}/tree", f"-DPython3_EXECUTABLE={sys.executable}"),
        ("--build", out),
    ):
        run = folder.run("cmake", *command, CXX="/bin/false")
        assert run.status == 0, run.output
    ctest = ("ctest", "--test-dir", out, "--no-tests=error")
    run = folder.run(*ctest, "-L", "^cpu$", "-L", "^add$")
    assert run.status != 0
    assert "FAILED Add.Matches/numpy_s_" in run.output

    (project / "numpy_add.py").write_text(EXAMPLE)
    assert folder.run("cmake", "--build", out).status == 0
    run = folder.run(*ctest, "--rerun-failed")
    assert run.status == 0, run.output
    assert "numpy_tests.cpu.add" in run.output
    assert folder.cases(out / "results/numpy_tests")["numpy_s_m1_n1"]["status"] == "passed"


def test_the_wheel_serves_every_python_and_needs_no_other_package(folder):
    package = importlib.metadata.distribution("assay")
    assert "Tag: py3-none-linux_" in package.read_text("WHEEL")
    assert not package.requires
    assert (Path(assay.__file__).parent / "py.typed").exists()
    assert folder.assay("--version").output == f"assay {package.version}\n"
    assert all(option in folder.assay("--help").output for option in ("--results", "--tier"))


@pytest.mark.parametrize("file", ["lib/assay/without_cuda.so", "bin/assay-launch", "bin/assay-report"])
def test_it_carries_its_host_libraries(folder, file):
    home = Path(assay.__file__).parent
    lines = folder.run("ldd", home / file, LD_LIBRARY_PATH="").output.splitlines()
    foreign = {line.split(".")[0].strip() for line in lines if "=>" in line and str(home) not in line}
    assert foreign <= {"libc", "libm", "libstdc++", "libgcc_s", "libdl", "libpthread", "librt"}
