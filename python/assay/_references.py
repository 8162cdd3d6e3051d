"""Hands the operations to the compiled runner, and answers its calls of their references."""

import ctypes
import functools
import math
import threading
import types
from collections.abc import Iterable, Sequence

from . import _native
from ._case import Unsupported
from ._errors import describe
from ._framework import Array, Disturbance, framework_called
from ._native import Kind, Status
from ._operation import Operation, Tensor

# NumPy's types, in the order of Array::Kind.
_KINDS = ("float64", "int64", "bool")


def _lines(entries: Iterable[str]) -> bytes:
    return _native.encoded("\n".join(entries))


def _declaration_of(name: str, tensor: Tensor) -> _native.InputDeclaration:
    low, high = tensor.range or (0, 1)
    return _native.InputDeclaration(
        _native.encoded(name),
        _lines(tensor.axes),
        _native.encoded(tensor.format),
        tensor.range is not None,
        tensor.make is not None,
        tensor.gradient,
        low,
        *((1, _native.encoded(high)) if isinstance(high, str) else (high, b"")),
    )


def _input_of(field: _native.Field) -> Array:
    import numpy as np

    shape = tuple(field.shape[: field.dimensions])
    values = np.frombuffer((ctypes.c_double * math.prod(shape)).from_address(field.data or 0))
    return values.reshape(shape).astype(_KINDS[field.integer])


def _call(operation: Operation, question: _native.Question, disturbance: Disturbance) -> list[Array]:
    import numpy as np

    fields = question.fields[: question.field_count]
    options = {field.name.decode(): field.text.decode() for field in fields if field.kind == Kind.WORD}
    format = disturbance.format
    if question.function >= 0 and (make := operation.inputs[question.function][1].make):
        sizes = {field.name.decode(): field.integer for field in fields if field.kind == Kind.INTEGER}
        case = types.SimpleNamespace(**{"format": format, "seed": question.shared_seed, **sizes, **options})
        return [np.asarray(make(case, np.random.default_rng(question.seed)))]
    function = operation.reference
    if question.function == _native.GRADIENT:
        function = operation.gradient_of(function, format)
    return framework_called(operation.framework).evaluate(
        functools.partial(function, **options),
        [_input_of(field) for field in fields if field.kind == Kind.VIEW],
        disturbance,
    )


class References:
    """It must live as long as the runner."""

    def __init__(self, library: ctypes.CDLL, operations: Sequence[Operation]) -> None:
        self._library = library
        self._operations = tuple(operations)
        self._lock = threading.Lock()  # a user's function may have state, and the runner calls from many threads
        self._callback = _native.AskCallback(self._answer)
        for number, one in enumerate(operations):
            inputs = [_declaration_of(name, tensor) for name, tensor in one.inputs]
            declaration = _native.OperationDeclaration(
                one.name.capitalize().encode(),
                _lines(one.formats),
                _lines(one.sizes),
                _lines(" ".join((name, *words)) for name, words in one.options),
                _lines(format or "-" for format in one.returns),
                _native.encoded(one.flops),
                one.gradients,
                len(inputs),
                (_native.InputDeclaration * len(inputs))(*inputs),
            )
            _native.check(library.assay_define_operation(declaration, number, self._callback))

    def _hand_over(self, answer: int, array: Array) -> None:
        if array.dtype.kind == "c":
            raise TypeError("an operation's numbers are real; return a complex result as its two parts")
        kind = {"i": 1, "u": 1, "b": 2}.get(array.dtype.kind, 0)
        if kind == 1 and array.size and max(int(array.max()), -int(array.min())) > 2**53:
            raise OverflowError("assay takes whole numbers only up to 2^53")
        values = array.astype("float64", order="C")
        extents = (ctypes.c_int64 * values.ndim)(*values.shape)
        _native.check(self._library.assay_answer_with(answer, values.ctypes.data, extents, values.ndim, kind))
        values.fill(math.nan)  # a kernel on the CPU may be given this memory next

    def _answer(self, question: "ctypes._Pointer[_native.Question]", answer: int) -> None:
        asked = question.contents
        operation = self._operations[asked.operation]
        disturbance = Disturbance(asked.roundoff, asked.quantum, asked.seed, asked.format.decode())
        status, message = Status.DONE, ""
        try:
            with self._lock:
                for array in _call(operation, asked, disturbance):
                    self._hand_over(answer, array)
        except Unsupported as refusal:
            status, message = Status.UNSUPPORTED, f"the operation has no meaning here: {refusal}"
        except BaseException as error:  # noqa: BLE001 - sys.exit must not end the run
            status = Status.FAILED
            advice = "" if isinstance(error, TypeError) else ". If it has no meaning at a size, call assay.support_only"
            message = f"the definition of {operation.name} raised an exception{advice}:\n{describe(error)}"
        steps = (disturbance.largest_step, disturbance.longest_sum, disturbance.rounds)
        self._library.assay_end_answer(answer, status, _native.encoded(message), *steps)
