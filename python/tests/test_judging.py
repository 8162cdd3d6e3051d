"""Right kernels pass, and wrong ones fail for their own cause."""

import json
import re

import pytest
from conftest import ROOT


def failed_checks(output):
    return set(re.findall(r"check '(\w+)' failed", output))


def test_the_example_passes_the_quick_tier(folder):
    run = folder.assay(ROOT / "examples/python/numpy_add.py", "--results", "results")
    assert run.status == 0, run.output
    assert "Verdict: PASSED on the CPU alone" in run.output
    cases = folder.cases()
    assert cases["numpy_d_m37_n21_padded"]["properties"]["time_us"] > 0
    hunts = {"s", "d"}
    assert {name[5:] for name in cases if name.startswith("host_")} | hunts == {
        name[6:] for name, case in cases.items() if name.startswith("numpy_") and case["status"] == "passed"
    }
    assert {"python_version", "numpy_version"} <= set(folder.device()["properties"])
    assert (folder.path / "results/report.html").stat().st_size > 0


@pytest.mark.parametrize(
    ("launch", "check"),
    [
        ("np.add(a[:-1], b[:-1], out=c[:-1])", "exact"),
        ("np.add(a, b.astype(np.float16), out=c)", "exact"),
        ("np.add(a, b, out=c), a.fill(0)", "input"),
        ("np.add(a, b, out=c), np.lib.stride_tricks.as_strided(c, (c.size + 1,), (4,))[-1:].fill(0)", "guard"),
        ("np.copyto(c, early)", "exact"),
        ("np.copyto(c, kept.setdefault(0, a + b))", "exact"),
    ],
    ids=["a row left out", "half precision", "an input overwritten", "past the end", "from prepare", "a kept result"],
)
def test_a_wrong_kernel_fails(folder, launch, check):
    source = f"""
        @assay.implement("add", name="mine", memory="host", precisions="s")
        def prepare(args, context):
            a, b, c = map(np.from_dlpack, (args.a, args.b, args.c))
            early, kept = a + b, {{}}
            return lambda: ({launch})
        """
    run = folder.judge(source, "-N", "9:5")
    assert run.status == 1
    assert check in failed_checks(run.output), run.output


def test_each_contract_is_applied_and_needed(folder):
    source = """
        def register(name, multiply, **contract):
            @assay.implement("matmul", name=name, memory="host", precisions="s", **contract)
            def prepare(args, context):
                return lambda: multiply(*map(np.asarray, (args.a, args.b, args.c)))

        def by_rows(a, b, c):
            a, b, c = (np.lib.stride_tricks.as_strided(x, x.shape, (4 * x.shape[1], 4)) for x in (a, b, c))
            c[...] = a @ b

        def in_tf32(a, b, c):
            a, b = ((x.view(np.uint32) & 0xFFFFE000).view(np.float32) for x in (a, b))
            c[...] = a @ b

        def adding(a, b, c):
            c += a @ b

        for name, multiply, contract in (
            ("rows", by_rows, {"row_major": True}),
            ("tf32", in_tf32, {"arithmetic": "tf32"}),
            ("adding", adding, {"zeroed_output": True}),
        ):
            register(name, multiply, **contract)
            register(name + "Undeclared", multiply)
        """
    assert folder.judge(source, "-N", "30:20:40", "--results", "results").status == 1
    statuses = {name.split("_")[0]: case["status"] for name, case in folder.cases().items() if name.endswith("k40")}
    for name in ("rows", "tf32", "adding"):
        assert (statuses[name], statuses[name + "Undeclared"]) == ("passed", "failed")


def test_multiples_round_the_tiers_shapes(folder):
    source = """
        @assay.implement("add", name="mine", memory="host", precisions="d", multiples={"m": 8, "n": 3})
        def prepare(args, context):
            a, b, c = map(np.asarray, (args.a, args.b, args.c))
            assert c.shape[0] % 8 == 0 and c.shape[1] % 3 == 0
            return lambda: np.add(a, b, out=c)
        """
    run = folder.judge(source, "--gtest_filter=*/mine_d_*")
    assert run.status == 0, run.output
    assert "mine_d_m40_n21_padded" in run.output


@pytest.mark.parametrize("row_major", [False, True])
def test_batches_plain_arrays_and_options_are_laid_out_rightly(folder, row_major):
    source = f"""
        import functools
        implement = functools.partial(assay.implement, name="mine", memory="host", row_major={row_major})

        @implement("fft2")
        def fft2(args, context):
            x, y = map(np.from_dlpack, (args.in_, args.out))
            transform = {{"forward": np.fft.fft2, "inverse": np.fft.ifft2}}[args.direction]
            return lambda: np.copyto(y, transform(x.astype(complex)), casting="same_kind")

        @implement("gemm")
        def gemm(args, context):
            a, b, c = map(np.from_dlpack, (args.a, args.b, args.c))
            ops = {{"none": lambda x: x, "transpose": lambda x: x.mT, "adjoint": lambda x: x.mT.conj()}}
            return lambda: np.copyto(c, args.alpha * ops[args.op_a](a) @ ops[args.op_b](b) + args.beta * c)

        @implement("potrf")
        def potrf(args, context):
            a, info = map(np.from_dlpack, (args.a, args.info))
            context.allow_other_triangle()
            lower = a if args.uplo == "lower" else a.mT
            return lambda: (np.copyto(lower, np.linalg.cholesky(np.tril(lower))), info.fill(0))

        @implement("pow")
        def power(args, context):
            a, b, c = map(np.from_dlpack, (args.a, args.b, args.c))
            def launch():
                second = 1 / b if args.second is None else np.from_dlpack(args.second)
                np.power(a, b, out=c)
                for step in range(args.steps):
                    np.power(c, b if step % 2 else second, out=c)
            return launch
        """
    run = folder.judge(source, "-N", "7:5:3", "--batchCount", "4", "--results", "results")
    assert run.status == 0, run.output
    mine = [case["properties"] | case for case in folder.device()["cases"] if "/mine_" in case["name"]]
    assert {case["routine"] for case in mine if case["status"] == "passed"} == {"fft2", "gemm", "potrf", "pow"}
    assert {case["status"] for case in mine} == {"passed"}


def test_numpy_agrees_on_what_fft_syev_and_getrs_compute(folder):
    source = """
        import functools
        implement = functools.partial(assay.implement, name="mine", memory="host", precisions="sc")

        @implement("fft")
        def fft(args, context):
            x, y = map(np.from_dlpack, (args.signal, args.spectrum))
            whole = {"s": x.shape[1:], "axes": (1, 2, 3)}
            forward, inverse = (np.fft.fftn, np.fft.ifftn) if np.iscomplexobj(x) else (np.fft.rfftn, np.fft.irfftn)
            if args.direction == "forward":
                return lambda: np.copyto(y, forward(x, **whole), casting="same_kind")
            return lambda: np.copyto(x, inverse(y, **whole, norm="forward"), casting="same_kind")

        @implement("syev")
        def syev(args, context):
            a, w, v, info = map(np.from_dlpack, (args.a, args.w, args.v, args.info))
            def launch():
                triangle = np.tril(a) if args.uplo == "lower" else np.triu(a)
                w[..., 0], v[...] = np.linalg.eigh(triangle, args.uplo[0])
                info.fill(0)
            return launch

        @implement("getrs")
        def getrs(args, context):
            lu, pivots, b = map(np.from_dlpack, (args.a, args.pivots, args.b))
            ops = {"none": lambda x: x, "transpose": lambda x: x.mT, "adjoint": lambda x: x.mT.conj()}
            def launch():
                a = (np.tril(lu, -1) + np.eye(lu.shape[1])) @ np.triu(lu)
                for matrix, exchanges in zip(a, pivots[..., 0] - 1):
                    for row, other in reversed(list(enumerate(exchanges))):
                        matrix[[row, other]] = matrix[[other, row]]
                np.copyto(b, np.linalg.solve(ops[args.op](a), b), casting="same_kind")
            return launch
        """
    run = folder.judge(source, "-N", "6:5:3", "--batchCount", "4", "--results", "results")
    assert run.status == 0, run.output
    mine = [case["properties"] | case for case in folder.device()["cases"] if "/mine_" in case["name"]]
    assert {case["routine"] for case in mine} == {"fft", "getrs", "syev"}
    assert {case["status"] for case in mine} == {"passed"}


GEMMEX = """
    import ml_dtypes
    TYPES = {"bf16": ml_dtypes.bfloat16, "e4m3": ml_dtypes.float8_e4m3fn, "e5m2": ml_dtypes.float8_e5m2, "f32": "f4"}

    @assay.implement("gemmex", name="mine", memory="host", precisions=["bf16_bf16", "e4m3_bf16", "e5m2_f32"])
    def prepare(args, context):
        a, b, c, d = (np.from_dlpack(x.bits).view(TYPES[x.format]) for x in (args.a, args.b, args.c, args.d))
        a, b = (x if op == "none" else x.mT for x, op in ((a, args.op_a), (b, args.op_b)))
        def launch():
            total = args.alpha * args.scale_a * args.scale_b * (a.astype(float) @ b.astype(float))
            d[...] = total + args.beta * c.astype(float) if args.beta else total
        return launch
    """


def test_gemmex_in_bf16_and_fp8(folder):
    only = "--gtest_filter=*/mine_bf16_bf16_*_m128_n256_*:*/mine_e4m3_bf16_*_m128_n256_*:*/mine_e5m2_f32_*_m67_*"
    run = folder.judge(GEMMEX, only, "--no-timing", "--results", "results")
    assert run.status == 0, run.output
    passed = {case["properties"]["precision"] for case in folder.cases().values() if case["status"] == "passed"}
    assert passed == {"bf16", "e4m3", "e5m2"}

    run = folder.judge(GEMMEX.replace(" * args.scale_b", ""), only, "--no-timing")
    assert run.status == 1
    assert "element" in failed_checks(run.output)


def test_every_routine_in_every_precision_has_its_structs_members(folder):
    refusal = folder.judge('assay.implement("?", name="mine", memory="host")(print)')
    routines = refusal.output.strip().partition("the routines are ")[2].split(", ")
    assert len(routines) >= 21
    source = f"""
        import json
        for routine in {routines}:
            @assay.implement(routine, name="mine", memory="host")
            def prepare(args, context):
                for view in vars(args).values():
                    if isinstance(view, assay.View) and not view.is_complex:
                        np.from_dlpack(view.bits).sum()
                raise assay.Unsupported(json.dumps(list(vars(args))))
        """
    folder.judge(source, "-N", "3", "-s", "--batchCount", "2", "--gtest_filter=*/mine_*", "--results", "results")
    seen = {
        (case["properties"]["routine"], case["properties"].get("skip_reason", case["message"]))
        for case in folder.device()["cases"]
        if "/mine_" in case["name"]
    }
    assert sorted(routine for routine, _ in seen) == routines, seen

    headers = "".join(header.read_text() for header in (ROOT / "kernels/api").glob("*.hpp"))
    for routine, reason in seen:
        struct = "Triangular" if routine in ("trmm", "trsm") else routine.capitalize()
        body = re.search(rf"struct {struct}Args {{(.*?)\n}};", headers, re.DOTALL)[1]
        members = re.findall(r"^  (?!static)\w[\w:<>, ]*?\*? (\w+)(?: = [^;]+|{\d})?;", body, re.MULTILINE)
        assert {name.rstrip("_") for name in json.loads(reason.removeprefix("unsupported: "))} == set(members)


def test_a_workspace_is_poisoned_and_guarded(folder):
    source = """
        @assay.implement("add", name="", memory="host", precisions="s", parameters={
            "right": {}, "unset": {"clears": False}, "beyond": {"extra": 1}, "huge": {"size": 2**60}})
        def prepare(args, context, clears=True, extra=0, size=4):
            a, b, c = map(np.asarray, (args.a, args.b, args.c))
            scratch = np.asarray(context.workspace(size)).view(np.float32)
            def launch():
                if clears:
                    np.lib.stride_tricks.as_strided(scratch, (1 + extra,)).fill(0)
                c[...] = a + b + scratch[0]
            return launch
        """
    folder.judge(source, "-N", "4", "--results", "results")
    cases = {name.split("_")[0]: case for name, case in folder.cases().items() if "_s_" in name}
    assert (cases["right"]["status"], cases["huge"]["status"]) == ("passed", "skipped")
    assert "nan" in cases["unset"]["message"]
    assert "just outside the workspace" in cases["beyond"]["message"]


def test_rank_names_the_best_parameter_set_and_the_first_launch_is_no_sample(folder):
    source = """
        import itertools, time

        @assay.implement("add", name="mine", memory="host", precisions="s",
                         parameters={"Slow": {"first": 0, "later": 0.02}, "Tuned": {"first": 0.2, "later": 0}})
        def prepare(args, context, first, later):
            a, b, c = map(np.asarray, (args.a, args.b, args.c))
            pauses = itertools.chain([first], itertools.repeat(later))
            return lambda: (time.sleep(next(pauses)), np.add(a, b, out=c))
        """
    assert folder.judge(source, "-N", "4", "--nruns", "5", "--gtest_filter=*/mine*", "--results", "results").status == 0
    assert re.findall(r"(mine\w+)\W+\| \d", folder.report("rank", "results").output) == ["mineTuned", "mineSlow"]
    tuned = folder.cases()["mineTuned_s_m4_n4"]["properties"]
    assert tuned["first_call_us"] >= 200_000 > tuned["time_mean_us"] * tuned["samples"]
    assert tuned["route"] == "first=0.2, later=0"
