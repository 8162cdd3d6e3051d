"""What a kernel needs of its caller. The runner checks the names against the routine."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping

ARITHMETICS = ("full", "tf32", "bf16")  # in the order of assay::Arithmetic
_LARGEST_MULTIPLE = 65536
_LARGEST_SIZE = 2**40


@dataclasses.dataclass(frozen=True)
class Term:
    """An entry of one of the lists `multiples`, `largest`, `options`, `scalars` and `declines`."""

    list: str
    name: str
    word: str = ""
    number: float = 0


@dataclasses.dataclass(frozen=True)
class Contract:
    row_major: bool
    zeroed_output: bool
    contiguous: bool
    has_info: bool
    flushes_subnormals: bool
    arithmetic: str
    terms: tuple[Term, ...]

    def __post_init__(self) -> None:
        if self.arithmetic not in ARITHMETICS:
            raise ValueError(f"`arithmetic` is one of {', '.join(ARITHMETICS)}, and not {self.arithmetic!r}")
        for flag in ("row_major", "zeroed_output", "contiguous", "has_info", "flushes_subnormals"):
            if getattr(self, flag) not in (True, False):
                raise ValueError(f"`{flag}` is True or False, and not {getattr(self, flag)!r}")


def _size(kind: str, most: int) -> Callable[[str, object], Iterable[Term]]:
    def terms(axis: str, size: object) -> Iterable[Term]:
        if not isinstance(size, int) or not 1 <= size <= most:
            raise ValueError(f"`{kind}` has {size!r} for {axis}; it must be from 1 to {most}")
        yield Term(kind, axis, number=size)

    return terms


def _words(option: str, given: object) -> Iterable[Term]:
    words = list(given) if isinstance(given, list | tuple | set | frozenset) else [given]
    if not words or not all(isinstance(word, str) for word in words):
        raise ValueError(f'`options` has {given!r} for {option}; it must be a word such as "lower", or a list of them')
    return (Term("options", option, word) for word in sorted(map(str, words)))


def _value(scalar: str, value: object) -> Iterable[Term]:
    if not isinstance(value, int | float) or abs(value) > _LARGEST_SIZE:
        raise ValueError(f"`scalars` has {value!r} for {scalar}; it must be one number, such as 1")
    yield Term("scalars", scalar, number=value)


_LISTS = {
    "multiples": (_size("multiples", _LARGEST_MULTIPLE), '{"m": 128}'),
    "largest": (_size("largest", _LARGEST_SIZE), '{"n": 32}'),
    "options": (_words, '{"uplo": "lower"}'),
    "scalars": (_value, '{"beta": 0}'),
}


def terms_of(**lists: Mapping[str, object] | None) -> tuple[Term, ...]:
    terms: list[Term] = []
    for kind, entries in lists.items():
        read, example = _LISTS[kind]
        if entries is not None and not (isinstance(entries, Mapping) and all(isinstance(key, str) for key in entries)):
            raise ValueError(f"`{kind}` gives its entries by name, as in {example}, and not as {entries!r}")
        for name, value in (entries or {}).items():
            terms.extend(read(name, value))
    return tuple(terms)


def declined_terms(kinds: str | Iterable[str] | None) -> tuple[Term, ...]:
    if kinds is None:
        return ()
    words = kinds.replace(",", " ").split() if isinstance(kinds, str) else kinds
    if not isinstance(words, list | tuple | set | frozenset) or not all(isinstance(word, str) for word in words):
        raise ValueError(f'`declines` is a word such as "graph", or a list of them, and not {kinds!r}')
    return tuple(Term("declines", word) for word in sorted(set(words)))
