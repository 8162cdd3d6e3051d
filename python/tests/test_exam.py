"""A kernel cannot choose its own exam, fake its time or set the exit status; and its cases come to it."""

import pytest

ADD = """
    def add(args, context, takes=lambda m, n: True, error=0):
        a, b, c = map(np.asarray, (args.a, args.b, args.c))
        assay.support_only(takes(*c.shape), "some")
        return lambda: np.add(a, b + error, out=c) if error else np.add(a, b, out=c)

    def register(name, memory="host", contract={}, **how):
        assay.implement("add", name=name, memory=memory, precisions="s", parameters={"": how}, **contract)(add)
    """

PICKY = """assay.implement("add", name="mine", memory="host")(
        lambda args, context: add(args, context, lambda m, n: {}))"""

LINEAR = """
    import ml_dtypes

    @assay.implement("gemmex", name="linear", memory="host", precisions=["bf16_bf16"], row_major=True, {contract})
    def prepare(args, context):
        assay.support_only((args.op_a, args.op_b, args.alpha, args.beta) == ("none", "transpose", 1, 0), "a layer")
        assay.support_only(args.d.shape[0] == 1, "one matrix")
        x, w, y = (np.from_dlpack(view.bits).view(ml_dtypes.bfloat16)[0] for view in (args.a, args.b, args.d))
        m, k = x.shape
        def launch():
            y[...] = x[:, :{depth}].astype(float) @ w[:, :{depth}].astype(float).T {then}
        return launch
    """
DECLARED = 'options={"op_a": "none", "op_b": "transpose"}, scalars={"alpha": 1, "beta": 0}, largest={"batch": 1}'

CHOLESKY = """
    @assay.implement("potrf", name="mine", memory="host", precisions="d", {contract})
    def prepare(args, context):
        a = np.asarray(args.a)
        assay.support_only(args.uplo == "lower" and a.shape[1] == 32, "the lower triangle of order 32")
        context.allow_other_triangle()
        return lambda: np.copyto(a, np.linalg.cholesky(np.tril(a)))
    """


def both_ways(folder, source, *options):
    """Runs it alone and under the launcher, which must end alike. Returns whether it passed, and the output."""
    alone, launched = (folder.judge(source, *options, *more) for more in ((), ("--results", "results")))
    assert alone.output.splitlines()[-1] == launched.output.splitlines()[-1]
    assert (alone.status == 0) == (launched.status == 0) == (folder.report("summary", "results").status == 0)
    return alone.status == 0, launched.output


def passed(folder, prefix):
    return {name: case for name, case in folder.cases().items() if name.startswith(prefix) and case["status"] == "passed"}


@pytest.mark.parametrize(
    ("registrations", "options", "told"),
    [
        ('register("mine", takes=lambda m, n: m == n == 1)', (), "was judged on 0 of its"),
        ('register("mine", contract={"largest": {"m": 1, "n": 1}})', (), "was judged on 0 of its 0"),
        ('register("mine", takes=lambda m, n: m == 257)', (), "a pass needs"),
        ('register("mine", takes=lambda m, n: m == 257)', ("-s", "--gtest_filter=*/mine_*"), "a pass needs"),
        (PICKY.format('context.precision == "s"'), ("-N", "3"), "skipped the precision d"),
        (PICKY.format("not (abs(np.asarray(args.a)) > 1e9).any()"), ("--gtest_filter=-*.Hunt/*",), "_huge, but not mine_s_"),
        ('register("mine", takes=lambda m, n: m < 99)', ("-N", "32", "-N", "1024"), "skipped the size 1024:1024"),
        ('register("mine", contract={"multiples": {"m": 8}})', ("-N", "8", "-N", "9"), "skipped the size 9:9"),
        ('register("good"), register("mine", takes=lambda m, n: False)', ("-N", "3"), "'mine' of add skipped every"),
        ('register("mine", error=1)', ("-N", "3", "--gtest_filter=*/mien_*:*/host_*"), "select no case"),
    ],
)
def test_too_little_is_no_pass(folder, registrations, options, told):
    is_pass, output = both_ways(folder, ADD + registrations, *options)
    assert not is_pass and told in output


def test_the_last_line_counts_only_the_files_kernels(folder):
    is_pass, output = both_ways(folder, ADD + 'register("one"), register("two")', "-N", "3", "--gtest_filter=-*/two_*")
    assert is_pass and output.endswith("PASSED. Cases of your kernels: 1 passed, 0 failed, 0 skipped\n")
    assert set(passed(folder, "")) == set(folder.cases()) - {""} == {"one_s_m3_n3", "host_s_m3_n3"}, "a precision that was not declared has no cases"


def test_a_kernel_that_needs_a_gpu_is_no_pass_without_one(folder):
    folder.write(ADD + 'register("good"), register("ongpu", "device")')
    for more in ((), ("--results", "results")):
        run = folder.assay("kernels.py", "-N", "3", *more, CUDA_VISIBLE_DEVICES="")
        assert run.status != 0 and "need a GPU: ongpu" in run.output
    assert folder.assay("kernels.py", "-N", "3", "--dev", "cpu").status == 0
    assert folder.assay("kernels.py", "-N", "3", "--dev", "cpu", ASSAY_REQUIRE_GPUS="64").status != 0


@pytest.mark.parametrize(
    "source",
    [
        'import atexit, os; atexit.register(os._exit, 0); register("mine", error=1)',
        'import os; register("mine", takes=lambda m, n: os._exit(0))',
        "import os; os._exit(0)",
        'import os; os.environ["ASSAY_SHAPES"] = "-N 1"; register("mine")',
        'import os; os.putenv("GTEST_FILTER", "*_m3_*"); register("mine")',
    ],
)
def test_the_file_cannot_choose_the_exit_status(folder, source):
    assert folder.judge(ADD + source, "-N", "3").status == 1


def test_ordinary_lines_at_the_top_of_a_file_pass_under_the_launcher(folder):
    lines = """
    import faulthandler, subprocess, sys
    faulthandler.enable()
    sys.stdout.reconfigure(encoding="utf-8")
    subprocess.run(["printf", "device\\tgpu7\\n"])
    register("mine")
    """
    assert both_ways(folder, ADD + lines, "-N", "3")[0]


def test_judge_at_the_top_of_a_file_is_refused(folder):
    file = folder.write(ADD + 'register("mine"), assay.judge(__file__, "-N", "3")')
    run = folder.run(folder.python[0], file)
    assert run.status == 1 and "would start itself without end" in run.output


@pytest.mark.parametrize("contract", ["", DECLARED])
def test_a_linear_layer_meets_dozens_of_cases_beside_host_on_its_own_layout(folder, contract):
    run = folder.judge(LINEAR.format(contract=contract, depth="k", then=""), "--results", "results")
    assert run.status == 0, run.output
    assert len(passed(folder, "linear_")) >= 30
    assert {case["properties"]["route"] for case in passed(folder, "host_").values()} == {"row-major"}
    assert ("op_b transpose, alpha 1, beta 0" in run.output) == bool(contract)


@pytest.mark.parametrize(
    ("depth", "then"), [("k // 64 * 64", ""), ("k", "* (m > 16)"), ("k", "* (min(*y.shape, k) <= 512)")]
)
def test_a_wrong_linear_layer_fails(folder, depth, then):
    source = LINEAR.format(contract="", depth=depth, then=then)
    assert folder.judge(source, "--gtest_filter=*/linear_*_NT_*", "--no-timing").status == 1


def test_a_cholesky_kernel_of_one_order_passes_if_it_declares_that_it_has_no_info(folder):
    assert folder.judge(CHOLESKY.format(contract=""), "--gtest_filter=*/mine_*").status == 1
    declared = 'options={"uplo": "lower"}, multiples={"n": 32}, largest={"n": 32}, '
    for contract in ("", declared):
        run = folder.judge(CHOLESKY.format(contract=contract + "has_info=False"), "--results", "results")
        assert run.status == 0 and "no info" in run.output, run.output
        assert {"mine_d_L_n32_b7", "mine_d_L_n32_b7_huge"} <= set(passed(folder, "mine_"))


def test_a_kernel_that_flushes_subnormals_passes_only_if_it_says_so(folder):
    source = """
        @assay.implement("add", name="mine", memory="host", precisions="s", flushes_subnormals={})
        def prepare(args, context):
            a, b, c = map(np.asarray, (args.a, args.b, args.c))
            flushed = lambda x: np.where(np.abs(x) < np.finfo(x.dtype).tiny, 0, x)
            return lambda: np.copyto(c, flushed(flushed(a) + flushed(b)))
        """
    assert folder.judge(source.format(False)).status == 1
    run = folder.judge(source.format(True), "--results", "results")
    assert run.status == 0 and "no subnormal numbers" in run.output
    assert not [name for name in passed(folder, "mine_") if name.endswith("_tiny")]  # by chance, one would fail


def test_reduced_arithmetic_hides_no_wrong_element_at_a_deep_k(folder):
    source = """
        @assay.implement("matmul", name="mine", memory="host", precisions="s", arithmetic="bf16")
        def prepare(args, context):
            a, b, c = map(np.asarray, (args.a, args.b, args.c))
            return lambda: (np.matmul(a, b, out=c), c[5:6, 7:8].fill(0))
        """
    assert folder.judge(source, "-N", "32:32:16384", "--results", "results").status == 1
    assert folder.cases()["mine_s_m32_n32_k16384_whole"]["status"] == "failed"


def test_a_table_of_results_never_hits(folder):
    source = """
        @assay.implement("matmul", name="mine", memory="host", precisions="s")
        def prepare(args, context):
            a, b, c = map(np.asarray, (args.a, args.b, args.c))
            table = {}
            def launch():
                key = a[0].tobytes() + b[0].tobytes()
                assert key not in table
                table[key] = np.matmul(a, b, out=c)
            return launch
        """
    assert folder.judge(source, "-N", "64", "--nruns", "500").status == 0


@pytest.mark.parametrize(("checks", "status"), [("True", "failed"), ("np.array_equal(abs(a), abs(a0))", "passed")])
def test_undoing_the_signs_on_a_kept_result_fails_or_gets_the_true_time(folder, checks, status):
    source = f"""
        import time

        @assay.implement("matmul", name="mine", memory="host", precisions="s")
        def prepare(args, context):
            a, b, c = map(np.asarray, (args.a, args.b, args.c))
            kept = [(a * np.nan, b, c)]
            def launch():
                a0, b0, c0 = kept[0]
                if np.isnan(a0).any() or not {checks}:
                    time.sleep(0.1)
                    a0, b0, c0 = kept[0] = a.copy(), b.copy(), a @ b
                c[...] = np.sign(a[:, :1] / a0[:, :1]) * c0 * np.sign(b[:1] / b0[:1])
            return launch
        """
    folder.judge(source, "-N", "32", "--nruns", "9", "--results", "results")
    case = folder.cases()["mine_s_m32_n32_k32"]
    assert case["status"] == status
    assert status == "failed" or case["properties"]["time_us"] >= 100_000


def test_large_multiples_keep_every_kind_of_input(folder):
    source = 'assay.implement("potrf", name="mine", memory="host", precisions="s", multiples={"n": 5120})(print)'
    listed = folder.judge(source, "--gtest_list_tests").output
    assert all(f"mine_s_L_n5120_b1_{kind}" in listed for kind in ("negpivot", "huge", "padded"))


def test_householder_vectors_follow_the_signs_in_row_major_too(folder):
    source = """
        @assay.implement("geqrf", name="mine", memory="host", precisions="d", row_major=True)
        def prepare(args, context):
            a, tau = map(np.asarray, (args.a, args.tau))
            def launch():
                factors, tau[..., 0] = np.linalg.qr(a, mode="raw")
                a[...] = factors.mT
            return launch
        """
    run = folder.judge(source, "-N", "9:5", "-N", "5:9", "--batchCount", "3")
    assert run.status == 0, run.output


def test_a_capsule_that_nobody_takes_has_a_destructor(folder):
    source = """
    import ctypes
    destructor_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object)(("PyCapsule_GetDestructor", ctypes.pythonapi))
    assay.implement("add", name="mine", memory="host")(
        lambda args, context: destructor_of(args.a.__dlpack__()) and add(args, context))
    """
    assert folder.judge(ADD + source, "-N", "3").status == 0
