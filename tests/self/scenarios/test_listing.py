"""How CTest finds the self-tests, and learns how they ended: add_tests.cmake, main.cpp and conftest.py."""

import json
import re

import pytest
from harness import BUILD, read, run, run_failing, write

CTEST = """GTEST_FILTER='Add.*' "$CTEST" -L '^self$' --no-tests=error --output-on-failure"""


def add_tests(call):
    write("CTestTestfile.cmake", f'include("$ENV{{SOURCE}}/tests/self/add_tests.cmake")\n{call}\n')


def endings(output):
    return dict(re.findall(r"Test +#\d+: self\.(\S+) [. *]*(\w+)", output))


def test_every_self_test_is_a_ctest_test():
    wanted = set()
    for program in ("assay-self", "assay-self-device"):
        run(f'"$BUILD/{program}" --gtest_list_tests --gtest_output=json:list.json')
        for suite in json.loads(read("list.json"))["testsuites"]:
            wanted |= {f"{suite['name'].lower()}.{test['name']}" for test in suite["testsuite"]}
    collected = re.findall(r"^(.*)\.py::([^[\n]*)", run('"$SOURCE/tests/self/scenarios/run" --co'), re.MULTILINE)
    wanted |= {f"{file.removeprefix('test_')}.{test.removeprefix('test_')}" for file, test in collected}
    add_tests(f'include("{BUILD}/tests/self/self_tests.cmake")')
    assert sorted(re.findall(r"#\d+: self\.(.*)", run(CTEST + " -N"))) == sorted(wanted)


@pytest.mark.parametrize(
    "code", [None, "exit 0", "kill -ABRT $$", r"printf 'Half.\n  Listed\n'; [ $1 != --gtest_list_tests ]"]
)
def test_a_program_that_lists_no_tests_fails(code):
    if code:
        write("program", "#!/bin/sh\n" + code)
    add_tests('assay_add_tests_of("$ENV{PWD}/program")')
    assert "listed no tests" in run_failing(CTEST)


def test_a_build_without_self_tests_has_none_and_one_with_half_of_them_fails():
    add_tests('assay_add_self_tests("$ENV{PWD}" "$ENV{PWD}/scenarios")\nadd_test(routine /bin/true)')
    run('"$CTEST"')
    run_failing(CTEST)
    write("assay-self-device", "#!/bin/sh\nprintf 'Suite.\\n  Passes\\n'")
    assert endings(run_failing(CTEST)) == {
        "suite.Passes": "Passed",
        "listing.assay-self": "Failed",
        "listing.scenarios": "Failed",
    }


def test_only_the_exit_status_makes_a_skip():
    script = r"""#!/bin/sh
        case $1 in
          --gtest_list_tests) printf 'New.\n  Passes/0  # GetParam() = [;\n  Skips\n  FailsItsSetUp\n' ;;
          *=New.Passes/0) exit 0 ;;
          *=New.Skips) exit 77 ;;
          *) echo '[  SKIPPED ]'; exit 1 ;;
        esac"""
    write("program", script)
    add_tests('assay_add_tests_of("$ENV{PWD}/program")')
    assert endings(run_failing(CTEST)) == {
        "new.Passes/0": "Passed",
        "new.Skips": "Skipped",
        "new.FailsItsSetUp": "Failed",
    }


def test_a_program_that_runs_no_test_fails_and_one_that_only_skips_says_so():
    run('"$BUILD/assay-self" --gtest_filter=Nothing', 1)
    assert "it needs a GPU" in run('"$BUILD/assay-self-device" --gtest_filter=*RealGpu', 77, CUDA_VISIBLE_DEVICES="")


@pytest.mark.slow
def test_a_scenario_may_skip_but_fails_without_pytest():
    run('mkdir new && cp "$SOURCE"/tests/self/scenarios/{run,pytest.ini,conftest.py,harness.py} new')
    tests = ["@pytest.mark.slow\ndef test_passes(): pass", "def test_skips(): pytest.skip()", "def test_fails(): 1 / 0"]
    write("new/test_a.py", "\n".join(["import pytest", *tests]))
    add_tests('assay_add_scenarios("$ENV{BUILD}" "$ENV{PWD}/new")')
    assert endings(run_failing(CTEST)) == {"a.passes": "Passed", "a.skips": "Skipped", "a.fails": "Failed"}
    assert endings(run_failing(CTEST + " -LE slow", PYTHONHOME="/absent")) == {"a.skips": "Failed", "a.fails": "Failed"}
