"""What `prepare` gets."""

import ctypes
import keyword
import operator
import types

from . import _native
from ._native import Kind
from ._view import View


class Unsupported(Exception):
    """Raised by `prepare` for arguments that the implementation does not take. The case is then skipped."""


def support_only(supported: object, what: str) -> None:
    """Skips the case unless it is one that the implementation takes: `support_only(n <= 32, "orders up to 32")`."""
    if not supported:
        raise Unsupported(f"it takes only {what}")


class Arguments(types.SimpleNamespace):
    """The case's options, scalars and operands. An operand is a `View`, and an option is a word such as "lower"."""


def _value_of(field: _native.Field, gpu: int | None) -> object:
    match field.kind:
        case Kind.FLAG:
            return bool(field.integer)
        case Kind.INTEGER:
            return field.integer if field.is_signed else field.integer % 2**64
        case Kind.REAL:
            return field.real
        case Kind.COMPLEX:
            return complex(field.real, field.imaginary)
        case Kind.WORD:
            return field.text.decode()
        case Kind.VIEW:
            shape, strides = (tuple(axes[: field.dimensions]) for axes in (field.shape, field.strides))
            return View(field.data or 0, shape, strides, field.text.decode(), field.integer, field.is_complex, gpu)
    return None


def arguments_of(request: _native.Request, gpu: int | None) -> Arguments:
    values = {field.name.decode(): _value_of(field, gpu) for field in request.fields[: request.field_count]}
    return Arguments(**{f"{name}_" if keyword.iskeyword(name) else name: value for name, value in values.items()})


class Context:
    """What `prepare` may ask of the runner."""

    precision: str
    """As in the case's name, such as "s" or "bf16_f32"."""
    gpu: int | None
    """CUDA's index of the card, or None in host memory."""
    stream: int
    """The `cudaStream_t` on which the launch is timed, or 0 in host memory."""

    def __init__(self, library: ctypes.CDLL, request: _native.Request, gpu: int | None) -> None:
        self.precision = request.precision.decode()
        self.gpu = gpu
        self.stream = request.stream or 0
        self._library = library
        self._address: int | None = request.context

    def __cuda_stream__(self) -> tuple[int, int]:
        """NVIDIA's protocol for handing over a stream: its version, and the stream."""
        return 0, self.stream

    def workspace(self, size: int) -> View:
        """`size` bytes of scratch memory. They have guard bands, and are filled with NaN before every launch."""
        size = operator.index(size)
        if not 0 <= size < 2**63:
            raise ValueError(f"a workspace cannot have {size} bytes")
        data = ctypes.c_void_p()
        _native.check(self._library.assay_workspace(self._while_preparing(), size, ctypes.byref(data)))
        return View(data.value or 0, (size,), (1,), "u8", 1, False, self.gpu)

    def set_route(self, route: str) -> None:
        """Says which calls do the work. It becomes the property `route`."""
        _native.check(self._library.assay_set_route(self._while_preparing(), _native.encoded(route)))

    def allow_other_triangle(self) -> None:
        """Declares that the launch may write to the unreferenced triangle of a matrix that it overwrites."""
        _native.check(self._library.assay_allow_other_triangle(self._while_preparing()))

    def _while_preparing(self) -> int:
        if self._address is None:
            raise RuntimeError("only `prepare` may call the context's methods, and it has returned")
        return self._address

    def _close(self) -> None:
        self._address = None
