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
        self.shift, self.scale = torch.nn.Parameter(torch.zeros(1, 8)), torch.nn.Parameter(torch.ones(8))
    def forward(self, x):
        return torch.nn.functional.layer_norm(x, [8]) * self.scale + self.shift
get_inputs = lambda: [torch.rand(4, 8)]
get_init_inputs = list
"""
    problem = folder.write(text, "1_Problem.py")
    for ignored, status in (("", 0), ("* self.scale", 1), ("+ self.shift", 1)):
        assert folder.judge(text.replace(ignored, ""), "--kernelbench", problem, "--no-timing").status == status


def test_a_kernelbench_solution_is_judged_at_reduced_sizes(folder):
    problem = folder.write(PROBLEM, "1_Problem.py")
    solution = PROBLEM.replace("class Model", "class ModelNew")
    run = folder.judge(solution, "--kernelbench", problem, "--no-timing", "--results", "results")
    assert run.status == 0 and any(name.startswith("solution_f32_reduced_given") for name in folder.cases())
    run = folder.judge(solution.replace("x.abs()", "x"), "--kernelbench", problem, "--no-timing")
    assert run.status == 1 and "65536 to 512" in run.output and "_signed_" in run.output
    assert "no class ModelNew" in folder.judge(PROBLEM, "--kernelbench", problem).output
