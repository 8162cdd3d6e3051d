"""The fixtures of the scenarios: self-tests that type several commands, as the manual shows them.

CTest runs each function `test_<name>` of a file `test_<file>.py` as `self.<file>.<name>`; see ../add_tests.cmake.
"""

import os
import resource
import tempfile
from unittest import mock

import pytest

pytest.register_assert_rewrite("harness", "cards")
from harness import BUILD, SOURCE, cmake_setting, run, write

SKIPPED_STATUS = 77  # as in add_tests.cmake
CALLERS_SETTINGS = ("ASSAY_", "FAKE_", "GTEST_", "CTEST_", "OMP_", "GOMP_", "DESTDIR", "SIZE")
CALLERS_SETTINGS += ("SLURM", "SBATCH_", "SINFO_", "SQUEUE_", "SCANCEL_")


def pytest_sessionfinish(session):
    """CTest learns of a skip from the exit status."""
    counts = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if session.exitstatus == 0 and "skipped" in counts and "passed" not in counts:
        session.exitstatus = SKIPPED_STATUS


@pytest.fixture(autouse=True)
def scratch(monkeypatch, tmp_path):
    """Each test works in a fresh folder with a space in its path, whose bin/ leads the PATH, and may change os.environ.

    $BUILD, $SOURCE, $CMAKE and $CTEST are set. CUDA_VISIBLE_DEVICES stays: it says which real GPUs a test may use.
    """
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    kept = {name: value for name, value in os.environ.items() if not name.startswith(CALLERS_SETTINGS)}
    with tempfile.TemporaryDirectory(prefix="assay self ") as folder, mock.patch.dict(os.environ, kept, clear=True):
        monkeypatch.chdir(folder)
        os.environ.update(BUILD=str(BUILD), SOURCE=str(SOURCE), PATH=f"{folder}/bin:{os.environ['PATH']}")
        os.environ.update(CMAKE=cmake_setting("CMAKE_COMMAND"), CTEST=cmake_setting("CMAKE_CTEST_COMMAND"))
        # Many tests run at once, and idle OpenMP threads that spin would take the cores from the others.
        os.environ.update(OMP_NUM_THREADS="2", OMP_WAIT_POLICY="passive")
        os.environ["XDG_STATE_HOME"] = str(tmp_path)
        yield


@pytest.fixture
def machine():
    """assay's real commands and CTest files, on two made-up cards. ../fake_gpu.cpp lists the cards' settings.

    `assay` takes $SIZE in place of the tier's sizes, if that is set. Results go to results/, unless it runs alone.
    """
    run("""mkdir -p bin share/assay && cp "$BUILD"/ctest/install/*.cmake . && cp "$SOURCE"/ctest/*.cmake share/assay &&
        ln -s "$BUILD"/assay-{launch,report} bin && cp "$BUILD"/assay-{health,validate} bin""")
    write("bin/assay", f'#!/bin/sh\nASSAY_RESULTS= exec "{BUILD}/assay-fake" "$@" ${{SIZE:+-N $SIZE}}\n')
    # The cards' models differ so that they are not peers: a busy machine could make one look slow.
    os.environ.update(FAKE_GPUS="2", FAKE_MODEL="Model #", ASSAY_RESULTS="results", OMP_NUM_THREADS="1")


@pytest.fixture
def small_machine(machine):
    """The same with two cards of one model, and only the few cases of ../fake_assay.

    If the file once/<device>-<routine> exists, the next process of that test takes it away, and has the faults in it.
    """
    run('mkdir once && cp "$SOURCE/tests/self/fake_assay" bin/fake')
    script = """#!/bin/bash
        here=$(dirname "$0")
        once=$here/../once/$2-$4
        if [[ $1 == --dev ]] && mv "$once" "$once.taken" 2>/dev/null; then export FAKE_FAULTS=$(<"$once.taken"); fi
        [[ " $* " != *[\\ =]"stress "* ]] || exec "$BUILD/assay-fake" "$@"
        exec "$here/fake" "$@"
    """
    write("bin/assay", script)
    del os.environ["FAKE_MODEL"]


@pytest.fixture
def healthy_node(machine):
    """For assay-health: one made-up card that passes. Turing has the fewest units, so it is the quickest to play."""
    run('ln -sf "$BUILD/assay-fake" bin/assay')
    for name in ("CUDA_VISIBLE_DEVICES", "FAKE_MODEL", "ASSAY_RESULTS"):
        os.environ.pop(name, None)
    os.environ.update(FAKE_GPUS="1", FAKE_CAPABILITY="75", OMP_NUM_THREADS="2")


@pytest.fixture
def installed():
    """An installed tree, in tree/."""
    run('"$CMAKE" --install "$BUILD" --prefix "$PWD/tree"')
