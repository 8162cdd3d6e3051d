"""A KernelBench problem as an operation, and its solution as a kernel."""

import ast
import functools
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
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
Start = tuple[int, int]
"""Of a weight that starts as all 0 or all 1, which a solution could ignore: that value, and its count of elements."""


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


def _start_of(tensor: object) -> Start | None:
    if not isinstance(tensor, torch.Tensor) or not tensor.is_floating_point() or not tensor.numel():
        return None
    return next(((value, tensor.numel()) for value in (0, 1) if bool((tensor == value).all())), None)


class _Training(TorchDispatchMode):  # type: ignore[misc]
    """Moves a tensor that is filled as one of `starts`, before a model renames, reshapes or packs it."""

    def __init__(self, starts: Collection[Start]) -> None:
        super().__init__()
        self._starts = starts
        self.moved: set[Start] = set()

    def __torch_dispatch__(
        self, function: Any, types: Any, arguments: Sequence[Any] = (), keywords: Mapping[str, Any] | None = None
    ) -> Any:
        result = function(*arguments, **(keywords or {}))
        is_filled = re.search("ones|zero|full|fill|lift_fresh", function.__name__)
        if is_filled and (start := _start_of(result)) and start in self._starts:
            steps = torch.rand(start[1], generator=torch.Generator().manual_seed(start[0])) - 0.5
            result.detach().add_(steps.view(result.shape).to(result))
            self.moved.add(start)
        return result


def _function_of(model_type: Any, problem: Names, samples: list[object]) -> Callable[..., Any]:
    """It takes the problem's tensors, and puts its other inputs between them."""

    def made(of_type: Any, mode: AbstractContextManager[object]) -> Any:
        torch.manual_seed(_WEIGHTS_SEED)
        arguments = problem["get_init_inputs"]()
        torch.manual_seed(_WEIGHTS_SEED)
        with mode:
            return of_type(*arguments)

    def trained() -> Any:
        weights = made(problem["Model"], nullcontext()).named_parameters()
        names = {start: name for name, weight in weights if (start := _start_of(weight))}
        model = made(model_type, training := _Training(names))
        for value, count in sorted(names.keys() - training.moved):
            print(f"{model_type.__name__} makes no tensor of {count} times {value}, and so cannot follow `{names[value, count]}`.")
        return model

    @functools.cache
    def model_in(device: Any, *, is_exact: bool, is_trained: bool) -> Any:
        with torch.utils._python_dispatch._disable_current_modes(), default_type(torch.float32):  # as for the solution
            model = (trained() if is_trained else made(model_type, nullcontext())).to(device)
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
