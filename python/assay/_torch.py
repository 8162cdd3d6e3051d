"""Operations in PyTorch."""

import contextlib
from collections.abc import Callable, Iterator, Sequence

import torch

from ._framework import Array, Disturbance, Function, results_of
from ._torch_steps import DefaultsOfFp32, Disturbing, memory_of
from ._view import View

_BYTE_TYPES = {"bool": "bool", "e4m3": "float8_e4m3fn", "e5m2": "float8_e5m2"}


@contextlib.contextmanager
def default_type(dtype: torch.dtype) -> Iterator[None]:
    before = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(before)


def evaluate(function: Function, inputs: Sequence[Array], disturbance: Disturbance) -> list[Array]:
    tensors = [torch.from_numpy(one) for one in inputs]
    defaults = contextlib.nullcontext() if disturbance.format == "f64" else DefaultsOfFp32()
    with default_type(torch.float64), defaults, Disturbing(disturbance, tensors):
        results = results_of(function(*tensors))
    return [(one.double() if one.is_floating_point() else one).numpy(force=True) for one in results]


def gradient_of(function: Function, differentiated: Sequence[bool]) -> Callable[..., list[Array]]:
    """The function that takes the inputs and then the gradients of the real results, and gives those of the inputs."""

    def gradient(*arrays: Array, **options: str) -> list[Array]:
        inputs = [one.detach().requires_grad_(has) for one, has in zip(arrays, differentiated, strict=False)]
        with torch.enable_grad():
            results = [one for one in results_of(function(*inputs, **options)) if one.is_floating_point()]
        pairs = [pair for pair in zip(results, arrays[len(inputs) :], strict=True) if pair[0].requires_grad]
        if not pairs:
            raise RuntimeError('autograd cannot follow the function; a kernel may declare options={"pass": "forward"}')
        leaves = [one for one in inputs if one.requires_grad]
        outputs, seeds = zip(*pairs, strict=True)
        return list(torch.autograd.grad(outputs, leaves, seeds, allow_unused=True, materialize_grads=True))

    return gradient


def take(view: View) -> Array:
    if view.format in _BYTE_TYPES:
        return torch.from_dlpack(view.bits).view(getattr(torch, _BYTE_TYPES[view.format]))
    return torch.from_dlpack(view)


def settled(result: Array, inputs: Sequence[Array]) -> Array:
    if result.is_contiguous() and not result.is_neg() and memory_of(result) not in map(memory_of, inputs):
        return result
    return result.detach().clone(memory_format=torch.contiguous_format)


def move(results: Sequence[Array], outputs: Sequence[Array]) -> None:
    with torch.inference_mode():  # the results may have been made in it
        for result, output in zip(results, outputs, strict=True):
            if result.device != output.device:
                raise TypeError(f"the result is on {result.device}, and not on {output.device}")
            output.copy_(result)
        for result in results:
            result.fill_(torch.nan) if result.is_floating_point() else result.bitwise_not_()
