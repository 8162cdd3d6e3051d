"""Operations that are defined by their reference, in NumPy."""

import re

import numpy as np
import pytest

SOFTMAX = """
from assay import Tensor
softmax = assay.operations.softmax(framework="numpy", formats="{formats}", sizes=dict(rows=40, cols=300))
def right(x):
    powers = np.exp(x.astype("f4") - x.astype("f4").max(-1, keepdims=True))
    return (powers / powers.sum(-1, keepdims=True)).astype(x.dtype)
def add(operation=softmax, contract={{}}, **kernels):
    for name, kernel in kernels.items():
        operation.kernel(name=name, memory="host", **contract)(kernel)
def define(name, reference, **settings):
    return assay.operation(name=name, framework="numpy", **settings)(reference)
np.seterr(all="ignore")
"""
F32 = SOFTMAX.format(formats="f32")
LISTED = ("--no-timing", "--gtest_filter=*.Matches/*")


def failing(output):
    """The kernels that fail, each with its format."""
    return set(re.findall(r"FAILED +\w+\.\w+/([a-z0-9]+_[a-z0-9]+)", output))


def test_typical_mistakes_fail_in_each_format_and_the_right_kernel_passes(folder):
    source = SOFTMAX.format(formats="f32 f16 bf16") + """
add(right=right,
    nomax=lambda x: (np.exp(x.astype("f4")) / np.exp(x.astype("f4")).sum(-1, keepdims=True)).astype(x.dtype),
    padded=lambda x: right(np.pad(x, ((0, 0), (0, -x.shape[1] % 32))))[:, :x.shape[1]].copy(),
    stalled=lambda x: (right(x) / right(x).astype("f2").cumsum(-1)[:, -1:]).astype(x.dtype))
"""
    output = folder.judge(source, *LISTED).output
    wrong = {f"{name}_{format}" for name in ("nomax", "padded", "stalled") for format in ("f32", "f16", "bf16")}
    assert failing(output) == wrong


def test_a_failure_has_its_element_its_smallest_size_and_a_map(folder):
    source = F32 + "add(mine=lambda x: np.where(np.arange(x.shape[1]) >= 256, np.float32(0), right(x)))"
    run = folder.judge(source, "--size", "rows=2", "--results", "results", "--save", "saved")
    assert run.status == 1
    case = folder.cases()["mine_f32_rows2_cols300"]
    assert re.search(r"element \([01], 2[5-9]\d\) of out: got 0, wanted 0\.\d+ within \d", case["message"])
    assert "the smallest case that fails: Softmax.Matches/mine_f32_rows1_cols257" in case["message"]
    name, rows, cols, *bands = case["properties"]["error_map"].split()
    assert (name, rows, cols, len(bands)) == ("out", "2", "300", 2)
    assert all(max(band[:54]) <= "2" < min(band[55:]) for band in bands)
    assert np.load(folder.path / "saved/cpu/Softmax.mine_f32_rows2_cols300/out.output.npy").shape == (2, 300)


def test_the_reference_is_timed_beside_a_kernel_unless_it_is_wrong_in_that_format(folder):
    source = F32 + """
mean = define("mean", lambda x: (x * 1e4).sum(-1) / 1e4, x=Tensor("n", range=(1, 2)), formats="f32 f16", sizes=dict(n=99))
add(mean, mine=lambda x: x.sum(-1, dtype="f4").astype(x.dtype))
"""
    assert folder.judge(source, "--tier", "perf", "--results", "results").status == 0
    timed = {name for name, case in folder.cases().items() if "time_us" in case["properties"]}
    assert timed == {"mine_f32_n99", "reference_f32_n99", "mine_f16_n99"}


def test_cheats_fail(folder):
    source = F32 + """
kept = {}
def in_place(x):
    x[...] = right(x)
    return x
class Lazy(np.ndarray):
    pass
add(right=right, lazy=lambda x: right(x).view(Lazy), stale=lambda x: kept.setdefault(x.shape, right(x)).copy(), empty=np.empty_like, inplace=in_place,
    wide=lambda x: right(x).astype("f8"), onerow=lambda x: right(x)[:1], two=lambda x: (right(x), x), nothing=lambda x: None)
"""
    output = folder.judge(source, "--size", "rows=3,cols=5").output
    assert failing(output) == {f"{name}_f32" for name in ("lazy", "stale", "empty", "inplace", "wide", "onerow", "two", "nothing")}
    for cause in ("check 'input'", "the type float64", "the shape (1, 5)", "returned 2 results", "must return an array"):
        assert cause in output


@pytest.mark.parametrize("tier", ["quick", "perf", "hunt --duration 0.1s"])
def test_the_owners_size_cannot_be_skipped_in_any_tier(folder, tier):
    run = folder.judge(F32 + "add(contract=dict(largest=dict(cols=256)), mine=right)", "--tier", *tier.split())
    assert run.status == 3 and "skipped mine_f32_rows40_cols300, whose size the operation requires" in run.output


def test_ties_and_jumps_pass_and_other_choices_fail(folder):
    source = F32 + """
rows = dict(x=Tensor("rows", "cols"), formats="f16")
add(define("argmax", lambda x: x.argmax(-1), **rows),
    last=lambda x: (x.shape[1] - 1 - x[:, ::-1].argmax(-1)).astype("i4"), absolute=lambda x: abs(x).argmax(-1))
add(define("quantise", lambda x: np.clip(np.rint(x / 0.3), -127, 127).astype(int), returns="i8", **rows),
    nearest=lambda x: np.clip(np.rint(x * np.float16(1 / 0.3)), -127, 127).astype("i1"),
    down=lambda x: np.clip(np.floor(x / 0.3), -127, 127).astype("i1"))
add(define("gate", lambda x: (np.where(x * 1.1 > 0.7, x, 0), x * 1.1 > 0.7), **rows),
    divided=lambda x: (np.where(x > np.float16(0.7 / 1.1), x, 0), x > np.float16(0.7 / 1.1)),
    late=lambda x: (np.where(x > 0.7, x, 0), x > np.float16(0.7 / 1.1)))
"""
    output = folder.judge(source, "--no-timing", "--size", "rows=200,cols=500").output
    assert failing(output) == {"absolute_f16", "down_f16", "late_f16"}
    assert "3 passed, 3 failed, 0 skipped" in output.splitlines()[-1]


def test_an_index_at_a_tie_must_be_one_of_those_that_tie(folder):
    source = F32 + """
def tied(case, random):
    x = random.uniform(size=(case.rows, case.cols))
    x[1:, ::4] = 2
    return x
add(define("argmax", lambda x: x.argmax(-1), x=Tensor("rows", "cols", make=tied)),
    last=lambda x: x.shape[1] - 1 - x[:, ::-1].argmax(-1), between=lambda x: x.argmax(-1) + (x[:, 0] == 2))
"""
    run = folder.judge(source, "--no-timing", "--size", "rows=9,cols=11")
    assert failing(run.output) == {"between_f32"} and "1 passed, 1 failed" in run.output.splitlines()[-1]
    run = folder.judge(source, "--no-timing", "--size", "rows=9,cols=4000")
    assert run.status == 3 and "too many values tie" in run.output and "0 passed" in run.output


def test_a_topk_must_not_give_one_of_the_tied_indices_twice(folder):
    source = F32 + """
def twice(x):
    best = (-x).argsort(-1)[:, :2]
    return np.where(np.take_along_axis(x, best, -1).std(-1, keepdims=True) == 0, best[:, :1], best)
add(define("topk", lambda x: (-x).argsort(-1)[:, :2], x=Tensor("rows", "cols", format="i32", range=(0, 40))),
    last=lambda x: x.shape[1] - 1 - (-x[:, ::-1]).argsort(-1, kind="stable")[:, :2], twice=twice)
"""
    output = folder.judge(source, "--no-timing", "--size", "rows=100,cols=9").output
    assert failing(output) == {"twice_f32"} and "1 passed, 1 failed" in output.splitlines()[-1]
    source = F32 + """
add(define("argmax", lambda x: np.minimum(x, -9).argmax(-1) + [0, 1], x=Tensor(2, "cols")),
    last=lambda x: np.array([x.shape[1] - 1] * 2))
"""
    assert not failing(folder.judge(source, "--no-timing", "--range", "40:100+10").output)


def test_what_the_rule_cannot_judge_is_no_pass(folder):
    source = F32 + """
add(define("chaos", lambda x: np.sin(1e9 * x), x=Tensor("n")), zeros=np.zeros_like)
add(define("undefined", lambda x: np.log(x), x=Tensor("n", range=(-2, -1))), zeros=np.zeros_like)
"""
    run = folder.judge(source, "-N", "100")
    assert run.status == 3 and len(re.findall(r"zeros_f32_n100\s+not judged", run.output)) == 2


def test_tensors_of_any_rank_and_format(folder):
    source = F32 + """
def reference(table, index, keep, scale):
    assay.support_only(table.shape[1] > 1, "two heads or more")
    picked = np.where(keep[:, None, None, None, None], table[index] * scale, 0)
    return picked, picked.sum(), keep.sum()
def kernel(table, index, keep, scale):
    picked, total, count = reference(table.astype("f4"), index, keep, scale.astype("f4"))
    return picked.astype(scale.dtype), total, count
add(define("pick", reference, scale=Tensor(make=lambda case, random: random.uniform(1, 2) / case.Head_Count),
           table=Tensor("batch", "Head_Count", 2, "2*batch", 3, format="e4m3"), keep=Tensor("n", format="bool"),
           index=Tensor("n", format="i32", range=(0, "batch")), formats="f32 bf16 e5m2", returns=[None, "f32"]), mine=kernel)
"""
    sizes = ("--size", "batch=3, head_count=2, n=50", "--size", "batch=3,headcount=1,n=50")
    output = folder.judge(source, *sizes).output
    assert not failing(output) and len(re.findall(r"ok +Pick.Matches/mine_\w+_batch3_headcount2_n50", output)) == 3
    assert "the operation has no meaning here: it takes only two heads or more" in output


def test_every_ready_operation_passes_with_its_reference_in_fp32_and_fails_when_it_is_off(folder):
    source = F32 + """
for name in "linear layer_norm rms_norm swiglu rotary_embedding cross_entropy attention".split():
    ready = getattr(assay.operations, name)(framework="numpy", formats="f32")
    add(ready, mine=ready.reference, off=lambda *inputs, ready=ready, **options: ready(*inputs, **options) * np.float32(1.001))
"""
    output = folder.judge(source, "--no-timing", "-N", "5").output
    assert failing(output) == {"off_f32"} and "8 passed, 8 failed, 0 skipped" in output.splitlines()[-1]


def test_an_axis_that_a_step_spans_twice_stays_short(folder):
    source = F32 + """
for name, reference in dict(pairs=lambda x: abs(x[:, None] - x).sum(-1), single=lambda x: x + 1).items():
    add(define(name, reference, x=Tensor("n")), mine=reference)
"""
    listing = folder.judge(source, "--gtest_list_tests").output.split("Single.")
    assert [max(map(int, re.findall(r"_n(\d+)", part))) for part in listing] == [1025, 4099]


def test_right_kernels_of_awkward_definitions_pass(folder):
    source = F32 + """
add(define("total", lambda x: (x * x).sum(), x=Tensor("n", "n", "n")), mine=lambda x: (x * x).cumsum()[-1])
table = np.arange(4)
add(define("lookup", lambda x, lengths: (4 * x).astype(int) + lengths, formats="bf16",
           x=Tensor("n", "n", range=(0, 1)), lengths=Tensor("n", format="i64", range=(1, "n"))),
    mine=lambda x, lengths: table[(4 * x).astype(int)] + lengths)
"""
    run = folder.judge(source, "-N", "64")
    assert run.status == 0 and "'mine' of total was judged under its contract (contiguous operands" in run.output


def test_a_view_is_copied_within_the_launch():
    from assay._numpy import settled

    x = np.ones((3, 4))
    fresh = x + 1
    assert settled(fresh, [x]) is fresh
    for view in (x, x[1:], fresh.T, np.broadcast_to(fresh[0], (3, 4))):
        assert settled(view, [x]).flags.c_contiguous and not np.shares_memory(settled(view, [x]), view)


def test_declared_arithmetic_widens_the_limits(folder):
    source = F32 + """
coarse = lambda x: right(x.astype("f2").astype("f4"))
add(undeclared=coarse)
add(contract=dict(arithmetic="tf32"), declared=coarse)
"""
    assert failing(folder.judge(source, "-N", "30").output) == {"undeclared_f32"}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ('x=Tensor("n"), formats="fp32"', "'fp32' is no format"),
        ('x=Tensor("n+1")', "must be letters and underscores"),
        ('x=Tensor("n"), sizes=dict(m=3)', "m=3 is of no axis"),
        ('x=Tensor("n", "m"), sizes=dict(m=3)', "no size is given for n"),
        ('out=Tensor("n")', "needs another name"),
        ('x=Tensor("n", range=(0, "m"))', "which is no axis"),
        ('x=Tensor("n", format="i8", range=(0, 1000))', "which is no i8"),
        ('x=Tensor("n", make=lambda case, random: [1])', "gave the shape [1], and not [4]"),
        ('x=Tensor("n"), options=dict(mask=["None", "Causal"])', "takes strings of lower-case letters"),
        ('x=Tensor("n"), size=3', "`size` is no argument"),
        ('x=Tensor("n"), returns="f32 f32"', "declares 2 results"),
        ('x=Tensor("n"), y=Tensor("n")', "takes 1 positional argument"),
    ],
)
def test_a_mistake_in_a_definition_is_named(folder, settings, cause):
    run = folder.judge(F32 + f'add(define("same", lambda x: x, {settings}), mine=lambda x: x)')
    assert run.status != 0 and cause in run.output


def test_a_reference_must_be_repeatable_and_have_a_name_of_its_own(folder):
    noisy = 'add(define("noisy", lambda x: x + np.random.rand(), x=Tensor("n")), mine=np.copy)'
    assert "gives other results each time" in folder.judge(F32 + noisy).output
    assert "has that name already" in folder.judge(F32 + noisy.replace("noisy", "add")).output
