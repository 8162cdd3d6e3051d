"""DLPack's structures, and the capsules in which a framework takes them."""

import ctypes
from ctypes import (
    POINTER,
    Structure,
    c_char_p,
    c_int32,
    c_int64,
    c_size_t,
    c_uint8,
    c_uint16,
    c_uint32,
    c_uint64,
    c_void_p,
)

CPU = 1
CUDA = 2

COMPLEX = 5
# The type codes, by the names of assay's number formats.
CODES = {
    **dict.fromkeys(("i8", "i16", "i32", "i64"), 0),
    **dict.fromkeys(("u8", "u16", "u32", "u64"), 1),
    **dict.fromkeys(("f16", "tf32", "f32", "f64"), 2),
    "bf16": 4,
    "bool": 6,
    "e4m3": 10,  # the kind without infinities, which DLPack calls e4m3fn
    "e5m2": 12,
}


class _Tensor(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class _Managed(Structure):
    _fields_ = (("tensor", _Tensor), ("manager", c_void_p), ("deleter", c_void_p))


class _Versioned(Structure):
    _fields_ = (
        ("major", c_uint32),
        ("minor", c_uint32),
        ("manager", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", _Tensor),
    )


# A capsule keeps the address of its name, so these must stay.
_NAME = b"dltensor"
_VERSIONED_NAME = b"dltensor_versioned"

destructor = c_void_p()
"""Of a capsule; it is set when the runner is loaded."""

_process = ctypes.CDLL(None)
_calloc = ctypes.CFUNCTYPE(c_void_p, c_size_t, c_size_t)(("calloc", _process))
_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))


def capsule(
    address: int,
    device: tuple[int, int],
    code: int,
    bits: int,
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    *,
    versioned: bool,
) -> object:
    """Its deleter runs no Python, since a framework may call it on any thread, or after the interpreter has ended."""
    layout = _Versioned if versioned else _Managed
    # The shape and the strides follow it in one block, so that one call of `free` is all that its deleter must do.
    axes = c_int64 * len(shape)
    block = _calloc(1, ctypes.sizeof(layout) + 2 * ctypes.sizeof(axes))
    if block is None:
        raise MemoryError
    managed = layout.from_address(block)
    if versioned:
        managed.major, managed.minor = 1, 1  # FP8 came with 1.1
    managed.deleter = ctypes.cast(_process.free, c_void_p)
    kept = [axes.from_address(block + ctypes.sizeof(layout) + place * ctypes.sizeof(axes)) for place in (0, 1)]
    kept[0][:], kept[1][:] = [*shape], [*strides]
    managed.tensor = _Tensor(address, *device, len(shape), code, bits, 1, *kept, 0)
    return _new_capsule(block, _VERSIONED_NAME if versioned else _NAME, destructor)
