"""A KernelBench problem as an operation, and its solution as a kernel."""

import ast
import functools
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

from ._framework import Array, results_of
from ._operation import Tensor, operation
from ._torch import default_type

# What the reference can do on the CPU in FP64, dozens of times for a result that fails.
_MOST_ELEMENTS = 2**21
_MOST_FLOPS = 2**30
# A smaller number is a stride, a window or an axis, and no size.
_LEAST_SIZE = 16

_WEIGHTS_SEED = 42  # KernelBench's. Both models are made after it, and so get the same weights
_LARGE = 100  # an exponential then overflows
_FORMATS = {
    "float32": "",
    "float16": "f16",
    "bfloat16": "bf16",
    "float64": "f64",
    "int64": "i64",
    "int32": "i32",
    "int16": "i16",
    "int8": "i8",
    "uint8": "u8",
    "bool": "bool",
}

Names = dict[str, Any]


def _sizes_in(tree: ast.Module) -> list[tuple[ast.Constant, int]]:
    """The large whole numbers in the file's top-level assignments."""
    return [
        (node, node.value)
        for statement in tree.body
        if isinstance(statement, ast.Assign | ast.AnnAssign)
        for node in ast.walk(statement)
        if isinstance(node, ast.Constant) and isinstance(node.value, int) and node.value >= _LEAST_SIZE
    ]


def _load(file: Path, sizes: Mapping[int, int]) -> Names:
    tree = ast.parse(file.read_bytes(), file)
    for node, size in _sizes_in(tree):
        node.value = sizes.get(size, size)
    names: Names = {"__name__": "__problem__", "__file__": str(file)}
    exec(compile(tree, file, "exec"), names)  # noqa: S102
    if missing := [name for name in ("Model", "get_inputs", "get_init_inputs") if name not in names]:
        raise ValueError(f"{file} is no KernelBench problem: it lacks {', '.join(missing)}")
    return names


def _is_small(file: Path, sizes: Mapping[int, int]) -> bool:
    """It raises what the problem raises at these sizes. Nothing is allocated."""
    with torch.device("meta"), FlopCounterMode(display=False) as counter:
        problem = _load(file, sizes)
        model, inputs = problem["Model"](*problem["get_init_inputs"]()), problem["get_inputs"]()
        arrays = [*inputs, *model.parameters(), *results_of(model(*inputs))]
    elements = sum(one.numel() for one in arrays if isinstance(one, torch.Tensor))
    return bool(elements <= _MOST_ELEMENTS and counter.get_total_flops() <= _MOST_FLOPS)


def _reduced_sizes(file: Path) -> dict[int, int]:
    """Halves the largest size for as long as the problem still runs. Equal sizes stay equal."""
    sizes = {size: size for _, size in _sizes_in(ast.parse(file.read_bytes(), file))}
    open_sizes = set(sizes)
    is_small = _is_small(file, sizes)
    while open_sizes and not is_small:
        largest = max(open_sizes, key=lambda size: (sizes[size], size))
        halved = {**sizes, largest: sizes[largest] // 2}
        try:
            is_small, sizes = _is_small(file, halved), halved
        except (RuntimeError, ValueError, IndexError, AssertionError):
            open_sizes.remove(largest)
        if sizes[largest] < 4:
            open_sizes.discard(largest)
    return {size: reduced for size, reduced in sizes.items() if reduced != size}


def _train(model: Any) -> None:
    """Moves each weight that starts as all 0 or all 1. Its new values follow from that and its size, and not from its name."""
    for weight in model.parameters():
        for start in (0, 1):
            if weight.is_floating_point() and bool((weight == start).all()):
                steps = torch.rand(weight.numel(), generator=torch.Generator().manual_seed(start)) - 0.5
                weight.detach().add_(steps.view(weight.shape).to(weight))


def _function_of(model_type: Any, problem: Names, samples: list[object]) -> Callable[..., Any]:
    """It takes the problem's tensors, and puts its other inputs between them."""

    @functools.cache
    def model_in(device: Any, *, is_exact: bool, is_trained: bool) -> Any:
        with torch.utils._python_dispatch._disable_current_modes(), default_type(torch.float32):  # as for the solution
            torch.manual_seed(_WEIGHTS_SEED)
            arguments = problem["get_init_inputs"]()
            torch.manual_seed(_WEIGHTS_SEED)
            model = model_type(*arguments).to(device)
            if is_trained:
                _train(model)
            return model.double() if is_exact else model

    def function(*tensors: Array, values: str, is_exact: bool = False, **_options: str) -> Any:
        model, given = model_in(tensors[0].device, is_exact=is_exact, is_trained=values != "given"), iter(tensors)
        with torch.no_grad():
            return model(*(next(given) if isinstance(one, torch.Tensor) else one for one in samples))

    return function


def _varied(values: Array, kind: str) -> Array:
    """A matrix stays triangular or symmetric."""
    if kind == "given":
        return values
    signs = torch.randint(2, values.shape) * 2 - 1
    if values.ndim == 2 and values.shape[0] == values.shape[1]:
        signs = signs.tril() + signs.tril(-1).T
    return values * signs * (_LARGE if kind == "large" else 1)


def _input_of(problem: Names, place: int, sample: Array, *, is_varied: bool) -> Tensor:
    def make(case: Any, _random: Any) -> Array:
        torch.manual_seed(case.seed)
        values = problem["get_inputs"]()[place].cpu().double()
        return _varied(values, case.values) if is_varied else values

    type_name = str(sample.dtype).removeprefix("torch.")
    if type_name not in _FORMATS:
        raise TypeError(f"input {place} of the problem has the type {type_name}, which assay cannot judge")
    return Tensor(*sample.shape, format=_FORMATS[type_name], make=make)


def register(problem_file: Path, solution: Names, *, keeps_sizes: bool) -> None:
    """`solution` has the names of the solution's file."""
    model_type = solution.get("Model" if problem_file.samefile(solution["__file__"]) else "ModelNew")
    if model_type is None:
        raise ValueError("the solution has no class ModelNew")
    torch.backends.cudnn.allow_tf32 = False  # a convolution would otherwise not be in FP32
    reduced = {} if keeps_sizes else _reduced_sizes(problem_file)
    if reduced:
        changes = ", ".join(f"{size} to {new}" for size, new in sorted(reduced.items()))
        print(f"The problem's sizes are reduced: {changes}. --original-sizes keeps them.")
    problem = _load(problem_file, reduced)
    with torch.device("meta"):
        samples = list(problem["get_inputs"]())
    tensors = {place: one for place, one in enumerate(samples) if isinstance(one, torch.Tensor)}
    varied = next((place for place, one in tensors.items() if one.is_floating_point()), None)
    inputs = {f"x{place}": _input_of(problem, place, one, is_varied=place == varied) for place, one in tensors.items()}
    reference = _function_of(problem["Model"], problem, samples)
    settings: dict[str, Any] = {
        "name": "problem_" + re.sub("[^a-z0-9]+", "_", problem_file.stem.lower()).strip("_"),
        "options": {"scale": "reduced" if reduced else "original", "values": "given signed large"},
        "baseline": reference,
    }
    judged = operation(**(settings | inputs))(functools.partial(reference, is_exact=True))
    add = judged.kernel(name="solution", memory="device" if torch.cuda.is_available() else "host")
    add(_function_of(model_type, problem, samples))
