"""The implementations that a file declares."""

import dataclasses
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Literal, TypeVar

from ._contract import Contract, declined_terms, terms_of

Launch = Callable[[], object]
"""Does the routine's work, or queues it on the current stream. It is called many times, and timed."""


@dataclasses.dataclass(frozen=True)
class Collected:
    """A launch that leaves its results in memory of its own, and the call that moves them into the operands."""

    launch: Launch
    collect: Launch

    def __call__(self) -> object:
        return self.launch()


_Prepare = TypeVar("_Prepare", bound=Callable[..., Launch])


@dataclasses.dataclass(frozen=True)
class Implementation:
    routine: str
    name: str
    on_device: bool
    precisions: tuple[str, ...]  # empty for all
    contract: Contract
    prepare: Callable[..., Launch]
    parameters: Mapping[str, object]
    is_yardstick: bool = False


declared: list[Implementation] = []


def _precision_names(precisions: str | Iterable[str] | None) -> tuple[str, ...]:
    if precisions is None:
        return ()
    text = precisions if isinstance(precisions, str) else " ".join(precisions)
    names: list[str] = []
    for word in text.lower().replace(",", " ").split():
        names.extend(word if set(word) <= set("sdcz") else [word])
    if not names:
        raise ValueError("`precisions` is empty; leave it out to take all of the routine's")
    return tuple(dict.fromkeys(names))


def _checked_name(name: str) -> str:
    if not re.fullmatch("[A-Za-z0-9]+", name):
        raise ValueError(f"the name {name!r} must be letters and digits, since it becomes part of the cases' names")
    if name in ("host", "vendor"):
        raise ValueError(f"the name {name!r} belongs to one of assay's own implementations")
    return name


def implement(
    routine: str,
    *,
    name: str,
    memory: Literal["device", "host"],
    precisions: str | Iterable[str] | None = None,
    multiples: Mapping[str, int] | None = None,
    row_major: bool = False,
    zeroed_output: bool = False,
    arithmetic: Literal["full", "tf32", "bf16"] = "full",
    options: Mapping[str, str | Iterable[str]] | None = None,
    scalars: Mapping[str, float] | None = None,
    largest: Mapping[str, int] | None = None,
    contiguous: bool = False,
    has_info: bool = True,
    flushes_subnormals: bool = False,
    declines: str | Iterable[str] | None = None,
    parameters: Mapping[str, Mapping[str, object]] | None = None,
) -> Callable[[_Prepare], _Prepare]:
    """Registers `prepare(args, context)`, which is not timed and returns the launch.

    `precisions` are written as in case names, such as "sd" or ["bf16_f32"]; by default they are all of the routine's.
    The arguments from `multiples` to `declines` are the kernel's contract. Each entry of `parameters` is an
    implementation of its own: its key is added to `name`, and `prepare` gets its value as keyword arguments.
    """
    if memory not in ("device", "host"):
        raise ValueError(f'`memory` is "device" or "host", and not {memory!r}')
    if parameters is not None and not (
        isinstance(parameters, Mapping) and parameters and all(isinstance(one, Mapping) for one in parameters.values())
    ):
        raise ValueError('`parameters` needs one or more named sets, as in {"small": {"tile": 32}}')
    sets = {_checked_name(f"{name}{suffix}"): dict(values) for suffix, values in (parameters or {"": {}}).items()}
    names = _precision_names(precisions)
    terms = terms_of(multiples=multiples, largest=largest, options=options, scalars=scalars) + declined_terms(declines)
    contract = Contract(row_major, zeroed_output, contiguous, has_info, flushes_subnormals, arithmetic, terms)

    def register(prepare: _Prepare) -> _Prepare:
        declared.extend(
            Implementation(routine, full_name, memory == "device", names, contract, prepare, values)
            for full_name, values in sets.items()
        )
        return prepare

    return register
