"""Operations in PyTorch, on the CPU. These tests are skipped where it is not installed."""

import importlib.util

import pytest
from test_operations import failing

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="it needs PyTorch")

PROBLEM = """
import torch
class Model(torch.nn.Module):
    def __init__(self, features):
        super().__init__()
        self.linear = torch.nn.Linear(features, 4)
    def forward(self, x, scale, near):
        return self.linear(x.abs() * scale).softmax(-1) + (near - near.round())[:, :1]
features = 65536
def get_inputs():
    x = torch.rand(features, features)
    return [x, 0.5, x / 4]
def get_init_inputs():
    return [features]
"""


@pytest.fixture(autouse=True)
def no_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


def test_gradients_are_judged(folder):
    source = """
        import torch
        attention = assay.operations.attention(formats="f32 bf16", gradients=True)
        attention.kernel(name="fused", memory="host")(attention.baseline)
        @attention.kernel(name="detached", memory="host")
        def detached(q, k, v, mask):
            return attention.baseline(q, k.detach(), v, mask)
        """
    output = folder.judge(source, "--no-timing", "--size", "batch=2,heads=3,group=2,queries=33,keys=65,dim=16").output
    assert failing(output) == {"detached_f32", "detached_bf16"} and "of dk" in output
    assert "12 passed, 4 failed, 0 skipped" in output.splitlines()[-1]


def test_a_reference_keeps_fp64_and_one_that_only_chooses_is_exact(folder):
    source = """
        import torch
        @assay.operation(x=assay.Tensor("n"), formats="f64")
        def thirds(x):
            return x.float() + torch.ones(len(x)) / 3
        thirds.kernel(name="right", memory="host")(lambda x: x + 1 / 3)
        largest = assay.operation(name="largest", x=assay.Tensor("n", "n"), formats="bf16")(lambda x: x.amax(-1))
        largest.kernel(name="right", memory="host")(lambda x: x.sort().values[:, -1])
        largest.kernel(name="near", memory="host")(lambda x: x.amax(-1) * 1.01)
        """
    assert failing(folder.judge(source, "-N", "50").output) == {"near_bf16"}


def test_ties_are_free_but_for_a_stable_sort_and_an_exact_comparison(folder):
    source = """
        import torch
        def add(name, reference, x=assay.Tensor("rows", "cols"), **kernels):
            operation = assay.operation(name=name, x=x, formats="f16")(reference)
            for key, kernel in kernels.items():
                operation.kernel(name=key, memory="host")(kernel)
        backwards = lambda x: x.shape[1] - 1 - x.flip(1).argsort(stable=True)
        experts = assay.Tensor("rows", "cols", format="i32", range=(0, 200))
        add("loose", lambda x: x.argsort(), experts, reversed=backwards)
        add("stable", lambda x: x.argsort(stable=True), experts, unstable=backwards)
        add("masked", lambda x: x[:, :4].masked_fill(x[:, :4] < 1, -torch.inf).argsort(),
            reversed=lambda x: backwards(x[:, :4].masked_fill(x[:, :4] < 1, -torch.inf)))
        add("equal", lambda x: x[:, :20, None] == x[:, None, 20:], never=lambda x: x[:, :20, None] > x[:, None, 20:] + 99)
        def kept(x):
            assay.support_only(x.shape[1] >= 8, "8 columns or more")
            x = x / 0.7
            return x.masked_fill(x < x.topk(8).values[:, -1:], -torch.inf).softmax(-1)
        add("kept", kept, same=kept)
        """
    output = folder.judge(source, "--no-timing", "--size", "rows=300,cols=40", "--gtest_filter=-*/reference_*").output
    assert failing(output) == {"unstable_f16", "never_f16"} and "3 passed, 2 failed" in output.splitlines()[-1]


def test_a_backward_kernel_may_underflow_late_and_sum_anew(folder):
    source = """
        import torch
        def difference(x, small):
            return torch.stack([(small(x[:, 0]) - small(x[:, 1])) * 1e4, x[:, 0]]).to(x.dtype)
        pairs = assay.Tensor("rows", 2, range=(0.8, 0.86))
        late = assay.operation(name="late", x=pairs, formats="f16")(lambda x: difference(x, lambda a: a * 3e-8))
        late.kernel(name="right", memory="host")(lambda x: difference(x, lambda a: (a.float() * 3.6e-8).half().float() / 1.2))

        class Anew(torch.autograd.Function):
            forward = staticmethod(lambda context, s, v: context.save_for_backward(v) or v.clone())
            @staticmethod
            def backward(context, g):
                terms = g * context.saved_tensors[0]
                return (terms[:, 0] + terms[:, 1] + terms[:, 2] - (terms[:, 2] + terms[:, 1] + terms[:, 0]))[:, None], g
        @assay.operation(s=assay.Tensor(1, 1), v=assay.Tensor(1, 3), gradients=True)
        def single(s, v):
            return s.exp() / s.exp() * v
        single.kernel(name="right", memory="host")(Anew.apply)
        """
    assert folder.judge(source, "--routine", "late", "-N", "50", "--no-timing").status == 0
    assert folder.judge(source, "--routine", "single", "--nruns", "1500", "--gtest_filter=*/right_*backward*").status == 0


def test_the_terms_of_a_convolution_count_for_its_sums(folder):
    source = """
        import torch
        from torch.nn.functional import conv2d, unfold
        inputs = dict(x=assay.Tensor(1, 30, 30, 30, range=(-1, 1)), w=assay.Tensor(30, 30, 15, 15, range=(-1, 1)))
        @assay.operation(name="conv", **inputs)(conv2d).kernel(name="serial", memory="host")
        def serial(x, w):
            terms = zip(w.flatten(1).T, unfold(x, 15)[0])
            return sum(weight[:, None] * window for weight, window in terms).view(1, 30, 16, 16)
        """
    assert folder.judge(source, "--no-timing", "--gtest_filter=*/serial_*").status == 0


def test_gelu_may_cancel_in_its_tail(folder):
    source = """
        import torch
        gelu = assay.operation(name="gelu", x=assay.Tensor("n", range=(-6, -5)))(torch.nn.functional.gelu)
        gelu.kernel(name="erf", memory="host")(lambda x: x / 2 * (1 + (x / 2**0.5).erf()))
        """
    assert not failing(folder.judge(source, "-N", "50").output)


def test_the_default_eps_of_rms_norm_is_that_of_the_case(folder):
    source = """
        import torch
        from torch.nn.functional import rms_norm
        for name, function in dict(
            bare=lambda x: rms_norm(x, x.shape),
            module=lambda x: torch.nn.RMSNorm(x.shape, elementwise_affine=False)(x),
            aten=lambda x: torch.ops.aten.rms_norm(x, x.shape),
            given=lambda x: torch.rms_norm(x, x.shape, None, 1e-9),
        ).items():
            norm = assay.operation(name=name, x=assay.Tensor("n", range=(-1e-3, 1e-3)), formats="f64 f32 bf16")(function)
            norm.kernel(name="own", memory="host")(function)
        """
    assert not failing(folder.judge(source, "-N", "50", "--no-timing").output)


def test_a_kernelbench_solution_must_use_weights_that_start_as_1_and_0(folder):
    text = """
import torch
class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = torch.nn.LayerNorm(8)
    def forward(self, x):
        return self.norm(x)
class ModelNew(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("packed", torch.stack([torch.zeros(1, 8), torch.ones(1, 8)]))
    def forward(self, x):
        return torch.nn.functional.layer_norm(x, [8]) * self.packed[1] + self.packed[0]
get_inputs = lambda: [torch.rand(4, 8)]
get_init_inputs = list
"""
    problem = folder.write(text, "1_Problem.py")
    for ignored, status in (("", 0), ("* self.packed[1]", 1), ("+ self.packed[0]", 1)):
        assert folder.judge(text.replace(ignored, ""), "--kernelbench", problem, "--no-timing").status == status
    problem.write_text(text, encoding="utf-16")
    assert "1_Problem.py could not be set up" in folder.judge(text, "--kernelbench", problem).output


def test_a_kernelbench_solution_is_judged_at_reduced_sizes(folder):
    problem = folder.write(PROBLEM, "1_Problem.py")
    solution = PROBLEM.replace("class Model", "class ModelNew")
    run = folder.judge(solution, "--kernelbench", problem, "--no-timing", "--results", "results")
    assert run.status == 0 and any(name.startswith("solution_f32_reduced_given") for name in folder.cases())
    run = folder.judge(solution.replace("x.abs()", "x"), "--kernelbench", problem, "--no-timing")
    assert run.status == 1 and "65536 to 512" in run.output and "_signed_" in run.output
    assert "no class ModelNew" in folder.judge(PROBLEM, "--kernelbench", problem).output
