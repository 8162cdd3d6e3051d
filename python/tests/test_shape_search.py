"""bench/shape_search.py, with a NumPy kernel in place of `native`."""

import re
import sys

from conftest import ROOT

KERNEL = """
    import time

    @assay.implement("add", name="mine", memory="host", precisions="s")
    def prepare(args, context):
        a, b, c = map(np.asarray, (args.a, args.b, args.c))
        return lambda: ({})
    """


def search(folder, launch, *options):
    program = (*folder.python, folder.write(KERNEL.format(launch)), "--nruns", "3")
    fixed = ("--routine", "add", "--rounds", "1", "--subject", "mine", "--over", "host")
    return folder.run(sys.executable, ROOT / "bench/shape_search.py", *fixed, *options, "--", *program)


def shapes(run):
    return re.findall(r"times in s, .* -N (\S+)", run.output)


def test_the_slowest_shapes_come_first_and_fail_the_search(folder):
    run = search(folder, "np.add(a, b, out=c), time.sleep(0.2)", "--worst", "4")
    assert run.status == 1
    speeds = [float(speed) for speed in re.findall(r"(\S+) times in s", run.output)]
    assert len(speeds) == 4
    assert speeds == sorted(speeds)
    assert "4 of 4 cases of mine are below 0.9 times host." in run.output


def test_a_seed_gives_its_own_shapes_again(folder):
    runs = [search(folder, "np.add(a, b, out=c)", "--target", "0", "--worst", "4", "--seed", seed) for seed in "112"]
    assert [run.status for run in runs] == [0, 0, 0]
    assert set(shapes(runs[0])) == set(shapes(runs[1])) != set(shapes(runs[2]))


def test_a_wrong_kernel_fails_and_earns_no_time(folder):
    run = search(folder, "np.subtract(a, b, out=c)", "--target", "0")
    assert run.status == 1
    assert "check 'exact' failed" in run.output
    assert not shapes(run)


def test_a_search_that_compares_nothing_fails(folder):
    run = search(folder, "np.add(a, b, out=c)", "--subject", "absent")
    assert run.status == 1
    assert "0 of 0 cases" in run.output
