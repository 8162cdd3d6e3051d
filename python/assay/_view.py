"""An operand, as the frameworks take it."""

import dataclasses

from . import _dlpack

_NUMPY_KINDS = {0: "i", 1: "u", 2: "f", 6: "b", _dlpack.COMPLEX: "c"}


@dataclasses.dataclass(frozen=True)
class View:
    """Memory of assay's own, valid until the case ends. `torch.from_dlpack` and its like take it without a copy."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    """In elements."""
    format: str
    """Such as "f32" or "bf16"; of each part, if the elements are complex."""
    itemsize: int
    is_complex: bool
    gpu: int | None
    """CUDA's index of the card, or None in host memory."""

    @property
    def bits(self) -> "View":
        """The same elements as unsigned integers, for a framework that lacks their format."""
        if self.is_complex:
            raise TypeError("a complex view has no `bits`")
        return dataclasses.replace(self, format=f"u{8 * self.itemsize}")

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_dlpack.CPU, 0) if self.gpu is None else (_dlpack.CUDA, self.gpu)

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        # `stream` has nothing to wait for: the device is idle when `prepare` starts.
        device = self.__dlpack_device__()
        if copy or (dl_device is not None and tuple(dl_device) != device):
            raise BufferError("assay does not copy an operand: take it where it is, and copy it in the launch")
        versioned = max_version is not None and max_version[0] >= 1
        return _dlpack.capsule(
            self.address, device, self._code(), 8 * self.itemsize, self.shape, self.strides, versioned=versioned
        )

    @property
    def __array_interface__(self) -> dict[str, object]:
        """For `numpy.asarray`. The `from_dlpack` of NumPy 1 gives only arrays that cannot be written."""
        if self.gpu is not None:
            raise TypeError('NumPy cannot take an operand that is on a GPU; register the kernel with memory="host"')
        kind = _NUMPY_KINDS.get(self._code())
        if kind is None:
            raise TypeError(f"NumPy has no {self.format}; take the view's `bits`")
        return {
            "version": 3,
            "data": (self.address, False),
            "typestr": f"={kind}{self.itemsize}",
            "shape": self.shape,
            "strides": tuple(stride * self.itemsize for stride in self.strides),
        }

    def _code(self) -> int:
        if self.format not in _dlpack.CODES:
            raise BufferError(f"{self.format} has no type code of DLPack here; take the view's `bits`")
        return _dlpack.COMPLEX if self.is_complex else _dlpack.CODES[self.format]
