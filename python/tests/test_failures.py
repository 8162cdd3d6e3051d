"""Exceptions, crashes, interruptions and mistakes in a file."""

import signal

import pytest

# `where` is the function that misbehaves, in the cases with 2 rows.
MISBEHAVING = """
    import ctypes, os, signal, sys, time

    def misbehave(args, where):
        if args.c.shape[0] == 2 and where == "{where}":
            {deed}

    @assay.implement("add", name="mine", memory="host", precisions="s")
    def prepare(args, context):
        a, b, c = map(np.asarray, (args.a, args.b, args.c))
        misbehave(args, "prepare")
        return lambda: (np.add(a, b, out=c), misbehave(args, "launch"))
    """
SIZES = ("--range", "1:3:1", "--gtest_filter=*/mine_s_*")


@pytest.mark.parametrize(
    ("where", "deed", "told"),
    [
        ("prepare", "1 / 0", ["`prepare` raised", 'kernels.py", line 8, in misbehave', "1 / 0", "ZeroDivisionError"]),
        ("launch", "raise ValueError('<b>\\0\\udc80 end')", ["the launch raised", "ValueError: <b>\\0\\udc80 end"]),
        ("launch", "sys.exit(0)", ["SystemExit: 0"]),
        ("launch", "assay.support_only(False, 'too late')", ["Unsupported: it takes only too late"]),
        ("launch", "ctypes.string_at(1, 1000)", ["signal 11", "in misbehave"]),
        ("launch", "os._exit(0)", ["exited with status 0"]),
        ("launch", "time.sleep(100)", ["hang"]),
    ],
)
def test_it_fails_only_its_own_case(folder, where, deed, told):
    limit = ["--timeout", "2s"] if "sleep" in deed else []
    run = folder.judge(MISBEHAVING.format(where=where, deed=deed), *SIZES, *limit, "--results", "results")
    assert run.status == 1
    cases = folder.cases()
    assert [cases[f"mine_s_m{n}_n{n}"]["status"] for n in (1, 2, 3)] == ["passed", "failed", "passed"]
    for text in told:
        assert text in cases["mine_s_m2_n2"]["message"]


def test_the_replay_command_repeats_the_failure_alone(folder):
    run = folder.judge(MISBEHAVING.format(where="launch", deed="1 / 0"), *SIZES, "--results", "results")
    replay = next(line for line in run.output.splitlines() if "replay: " in line).partition("replay: ")[2]
    again = folder.run("sh", "-c", f"cd / && {replay}")
    assert again.status == 1
    assert "ZeroDivisionError" in again.output
    assert "_runner.py" not in again.output
    assert "mine_s_m1_n1" not in again.output


def test_ctrl_c_ends_the_run_and_not_just_the_case(folder):
    folder.write(MISBEHAVING.format(where="launch", deed="os.kill(os.getpid(), signal.SIGINT)"))
    run = folder.run("env", "--default-signal=INT", *folder.python, "kernels.py", *SIZES)
    assert run.status == -signal.SIGINT
    assert "mine_s_m3_n3" not in run.output


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("pass", "must return the launch"),
        ("return lambda: (yield)", "a generator"),
        ("return lambda: context.workspace(8)", "only `prepare` may call"),
        ("context.workspace(-1)", "cannot have -1 bytes"),
        ("np.from_dlpack(args.c, copy=True)", "does not copy"),
    ],
)
def test_a_misused_interface_is_named(folder, body, told):
    run = folder.judge(
        f'@assay.implement("add", name="mine", memory="host")\ndef prepare(args, context): {body}', "-N", "2"
    )
    assert run.status == 1
    assert told in run.output


def test_a_kernel_that_skips_every_case_does_not_pass(folder):
    source = 'assay.implement("add", name="mine", memory="host")(lambda *_: assay.support_only(False, "nothing"))'
    assert folder.judge(source, "-N", "2").status == 3
    assert folder.judge(source, "-N", "2", "--results", "results").status == 1


def test_a_right_kernel_does_not_cover_for_a_routine_that_was_skipped(folder):
    source = """
        assay.implement("matmul", name="mine", memory="host")(lambda *_: assay.support_only(False, "nothing"))
        assay.implement("add", name="mine", memory="host")(lambda x, _: lambda: np.add(x.a, x.b, out=np.asarray(x.c)))
    """
    run = folder.judge(source, "-N", "2")
    assert run.status == 3
    assert "'mine' of matmul skipped every case" in run.output


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({"routine": "matmull"}, "no routine 'matmull'; the routines are add, "),
        ({"precisions": "float32"}, "add has no precision 'float32'; it has s, d"),
        ({"precisions": "sz"}, "no precision 'z'"),
        ({"precisions": []}, "`precisions` is empty"),
        ({"name": "my_add"}, "letters and digits"),
        ({"name": "vendor"}, "assay's own"),
        ({"memory": "cuda"}, '"device" or "host"'),
        ({"multiples": (8, 8)}, "by name"),
        ({"multiples": {"m": 2**64 + 8}}, "from 1 to 65536"),
        ({"multiples": {"k": 8}}, "the sizes of add are m, n"),
        ({"arithmetic": "tf32"}, "add has no limits"),
        ({"options": {"uplo": "lower"}}, "the options of add are none"),
        ({"routine": "potrf", "options": {"uplo": "L"}}, "are uplo=lower, uplo=upper"),
        ({"routine": "potrf", "options": {"uplo": []}}, "a list of them"),
        ({"routine": "gemm", "scalars": {"gamma": 1}}, "the scalars of gemm are alpha, beta"),
        ({"routine": "gemm", "scalars": {"alpha": 0}}, "can be 1 or -1"),
        ({"routine": "gemm", "scalars": {"beta": "0"}}, "one number"),
        ({"largest": {"batch": 1}}, "the sizes of add are m, n"),
        ({"largest": {"m": 4}, "multiples": {"m": 8}}, "at least 8"),
        ({"has_info": "no"}, "True or False"),
        ({"has_info": False}, "neither has the routine"),
        ({"parameters": [{"tile": 8}]}, "named sets"),
        ({"parameters": {}}, "named sets"),
    ],
)
def test_a_bad_registration_is_refused(folder, changes, told):
    run = folder.judge(
        f"assay.implement(**{ ({'routine': 'add', 'name': 'mine', 'memory': 'host'} | changes) })(print)"
    )
    assert run.status == 1
    assert told in run.output


@pytest.mark.parametrize(
    ("source", "told"),
    [("", "registers no implementation"), ("def (", "SyntaxError"), ("raise SystemExit(0)", "could not be imported")],
)
def test_a_file_that_cannot_be_judged_replaces_an_earlier_pass(folder, source, told):
    assert folder.judge(MISBEHAVING.format(where="", deed="pass"), *SIZES, "--results", "results").status == 0
    run = folder.judge(source, "--results", "results")
    assert run.status == 1
    assert told in run.output
    assert folder.report("summary", "results").status == 1


@pytest.mark.parametrize(
    ("words", "told"),
    [
        ((), "name the file first"),
        (("-N", "4", "kernels.py"), "name the file first"),
        (("absent.py",), "cannot read"),
        (("kernels.py", "--results"), "--results"),
        (("kernels.py", "--tier", "slow"), "unknown tier"),
        (("kernels.py", "--tier", "slow", "--results", "results"), "unknown tier"),
        (("kernels.py", "--dev", "0"), 'no implementation with memory="device"'),
    ],
)
def test_a_bad_command_line_exits_with_2(folder, words, told):
    folder.write(MISBEHAVING.format(where="", deed="pass"))
    run = folder.assay(*words)
    assert run.status == 2
    assert told in run.output


def test_a_file_as_windows_saves_it_with_a_neighbour_and_chatter(folder):
    folder.write("def add(a, b, c): np.add(a, b, out=c)", "neighbour.py")
    source = """import assay, numpy, neighbour
print("größe\\tnot a device")
@assay.implement("add", name="mine", memory="host", precisions=" S, d ")
def prepare(args, context):
    return lambda: neighbour.add(*map(numpy.asarray, (args.a, args.b, args.c)))
"""
    (folder.path / "my kernels.py").write_text(source, encoding="utf-8-sig", newline="\r\n")
    run = folder.run(
        "env", "-C", "/", *folder.python, folder.path / "my kernels.py", "-N2", f"--results={folder.path}/r"
    )
    assert run.status == 0, run.output
    assert [folder.cases("r")[f"mine_{precision}_m2_n2"]["status"] for precision in "sd"] == ["passed"] * 2
