"""The compiled runner. This mirrors python/native/interface.hpp."""

import ctypes
import enum
from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_uint8,
    c_uint64,
    c_void_p,
)
from pathlib import Path

from . import _dlpack

LIBRARIES = Path(__file__).parent / "lib" / "assay"


class Kind(enum.IntEnum):
    FLAG = 0
    INTEGER = 1
    REAL = 2
    COMPLEX = 3
    WORD = 4
    VIEW = 5
    ABSENT = 6


class Status(enum.IntEnum):
    FAILED = 0
    DONE = 1
    UNSUPPORTED = 2


class Field(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("kind", c_uint8),
        ("is_complex", c_bool),
        ("is_signed", c_bool),
        ("text", c_char_p),
        ("integer", c_int64),
        ("real", c_double),
        ("imaginary", c_double),
        ("data", c_void_p),
        ("dimensions", c_int64),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
    )


class Request(Structure):
    _fields_ = (
        ("implementation", c_int64),
        ("precision", c_char_p),
        ("fields", POINTER(Field)),
        ("field_count", c_int64),
        ("context", c_void_p),
        ("stream", c_void_p),
        ("gpu", c_int64),
    )


class Reply(Structure):
    _fields_ = (("status", c_uint8), ("launch", c_int64), ("collect", c_int64), ("message", c_char_p))


PrepareCallback = CFUNCTYPE(None, POINTER(Request), POINTER(Reply))
LaunchCallback = CFUNCTYPE(None, c_int64, POINTER(Reply))
ReleaseCallback = CFUNCTYPE(None, c_int64)


class Callbacks(Structure):
    _fields_ = (("prepare", PrepareCallback), ("launch", LaunchCallback), ("release", ReleaseCallback))


TERM_LISTS = ("multiples", "largest", "options", "scalars", "declines")


class Term(Structure):
    _fields_ = (("list", c_uint8), ("name", c_char_p), ("word", c_char_p), ("number", c_double))


class Declaration(Structure):
    _fields_ = (
        ("routine", c_char_p),
        ("name", c_char_p),
        ("precisions", c_char_p),
        ("on_device", c_bool),
        ("row_major", c_bool),
        ("zeroed_output", c_bool),
        ("contiguous", c_bool),
        ("has_info", c_bool),
        ("flushes_subnormals", c_bool),
        ("is_yardstick", c_bool),
        ("arithmetic", c_uint8),
        ("term_count", c_int64),
        ("terms", POINTER(Term)),
    )


class InputDeclaration(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("axes", c_char_p),
        ("format", c_char_p),
        ("has_range", c_bool),
        ("has_make", c_bool),
        ("has_gradient", c_bool),
        ("low", c_double),
        ("high", c_double),
        ("below", c_char_p),
    )


class OperationDeclaration(Structure):
    _fields_ = (
        ("suite", c_char_p),
        ("formats", c_char_p),
        ("sizes", c_char_p),
        ("options", c_char_p),
        ("returns", c_char_p),
        ("flops", c_char_p),
        ("has_gradient", c_bool),
        ("input_count", c_int64),
        ("inputs", POINTER(InputDeclaration)),
    )


REFERENCE = -1
GRADIENT = -2


class Question(Structure):
    _fields_ = (
        ("operation", c_int64),
        ("function", c_int64),
        ("format", c_char_p),
        ("fields", POINTER(Field)),
        ("field_count", c_int64),
        ("roundoff", c_double),
        ("quantum", c_double),
        ("seed", c_uint64),
        ("shared_seed", c_uint64),
    )


AskCallback = CFUNCTYPE(None, POINTER(Question), c_void_p)


class RunnerError(RuntimeError):
    """The runner has refused a call."""


def encoded(text: str) -> bytes:
    """Whatever it holds. A NUL would end it early."""
    return text.replace("\0", "\\0").encode(errors="backslashreplace")


def check(message: bytes | None) -> None:
    """Takes the result of a function that can fail."""
    if message is not None:
        raise RunnerError(message.decode(errors="replace"))


def _open(name: str) -> ctypes.CDLL:
    library = ctypes.CDLL(str(LIBRARIES / name))
    library.assay_run.argtypes = (POINTER(c_char_p), c_int64, c_int64)
    library.assay_run.restype = c_int
    library.assay_end_answer.argtypes = (c_void_p, c_uint8, c_char_p, c_int64, c_int64, c_bool)
    library.assay_end_answer.restype = None
    for function, arguments in (
        (library.assay_implement, (POINTER(Declaration), c_int64, POINTER(Callbacks))),
        (library.assay_define_operation, (POINTER(OperationDeclaration), c_int64, AskCallback)),
        (library.assay_answer_with, (c_void_p, c_void_p, POINTER(c_int64), c_int64, c_uint8)),
        (library.assay_declare_library, (c_char_p, c_char_p)),
        (library.assay_workspace, (c_void_p, c_int64, POINTER(c_void_p))),
        (library.assay_set_route, (c_void_p, c_char_p)),
        (library.assay_allow_other_triangle, (c_void_p,)),
    ):
        function.argtypes = arguments
        function.restype = c_char_p
    _dlpack.destructor.value = ctypes.cast(library.assay_drop_capsule, c_void_p).value
    return library


def load(*, for_gpu: bool) -> ctypes.CDLL:
    """The runner with CUDA, if it is wanted and can be had. The other one gives the reason when a GPU is asked for."""
    if not for_gpu:
        obstacle = 'the file has no implementation with memory="device"'
    elif not (LIBRARIES / "with_cuda.so").exists():
        obstacle = "this package was built without CUDA; install the CUDA toolkit, and build it again"
    else:
        try:
            return _open("with_cuda.so")
        except OSError as error:
            obstacle = (
                f"{error}. This package needs cuBLAS, cuSOLVER and cuFFT of the major version of CUDA that it was built "
                "with: install NVIDIA's wheels of them, or name their folder in LD_LIBRARY_PATH"
            )
    library = _open("without_cuda.so")
    library.assay_set_obstacle(encoded(obstacle))
    return library
