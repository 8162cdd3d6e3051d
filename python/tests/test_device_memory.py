"""What can be seen of device memory without a GPU. The frameworks here are stand-ins that note their calls."""

import contextlib
import ctypes
import shutil
import sys
import types
from pathlib import Path

import pytest

import assay
from assay._streams import on_stream_of

ON_DEVICE = 'assay.implement("add", name="mine", memory="device")(print)'


def test_without_a_usable_gpu_a_device_kernel_does_not_pass(folder):
    folder.write(ON_DEVICE)
    for options in ((), ("--results", "results")):
        run = folder.assay("kernels.py", *options, CUDA_VISIBLE_DEVICES="")
        assert run.status == 1
        assert "need a GPU: " in run.output or "GPU that cannot be used: " in run.output


def test_a_cuda_library_that_cannot_be_loaded_is_named_and_the_cpu_still_works(folder):
    home = Path(assay.__file__).parent
    if not (home / "lib/assay/with_cuda.so").exists():
        pytest.skip("the package was built without CUDA")
    # `python -m` finds this copy first, and the copy looks for NVIDIA's wheels beside it.
    shutil.copytree(home, folder.path / "assay", copy_function=lambda file, copy: Path(copy).symlink_to(file))
    (folder.path / "nvidia/cufft/lib").mkdir(parents=True)
    for version in range(11, 15):
        (folder.path / f"nvidia/cufft/lib/libcufft.so.{version}").write_text("cut short")
    on_host = """
@assay.implement("add", name="mine", memory="host")
def prepare(args, context):
    return lambda: np.add(np.asarray(args.a), np.asarray(args.b), out=np.asarray(args.c))
"""
    folder.write(ON_DEVICE + on_host)
    run = folder.assay("kernels.py", "--dev", "0")
    assert run.status == 2
    assert "libcufft.so" in run.output
    assert "install NVIDIA's wheels" in run.output
    assert folder.assay("kernels.py", "--dev", "cpu", "-N", "2").status == 0


@pytest.mark.parametrize(
    ("max_version", "name", "offset"), [(None, b"dltensor", 0), ((1, 0), b"dltensor_versioned", 32)]
)
@pytest.mark.parametrize(("number_format", "size", "code"), [("bf16", 2, 4), ("e4m3", 1, 10), ("e5m2", 1, 12)])
def test_a_capsule_names_the_card_and_the_format(max_version, name, offset, number_format, size, code):
    view = assay.View(0x7000, (2, 3), (1, 5), number_format, size, False, gpu=3)
    capsule = view.__dlpack__(stream=0x1234, max_version=max_version)
    get = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    tensor = memoryview(ctypes.string_at(get(capsule, name) + offset, 48))
    data, _, _, shape, strides, byte_offset = tensor.cast("Q")
    assert (data, byte_offset) == (0x7000, 0)
    assert tuple(tensor[8:20].cast("i")) == (2, 3, 2) == (*view.__dlpack_device__(), len(view.shape))
    assert tuple(tensor[20:22]) == (code, 8 * size)
    assert [tuple((ctypes.c_int64 * 2).from_address(axes)) for axes in (shape, strides)] == [(2, 3), (1, 5)]


@pytest.mark.parametrize("cupy_14", [False, True])
def test_each_framework_is_on_the_card_and_the_stream_only_for_the_call(monkeypatch, cupy_14):
    current = {}

    @contextlib.contextmanager
    def choose(what, value):
        current[what] = value
        try:
            yield
        finally:
            del current[what]

    torch = types.SimpleNamespace(
        is_available=lambda: True,
        device=lambda index: choose("torch card", index),
        ExternalStream=lambda pointer, device: (pointer, device),
        stream=lambda stream: choose("torch stream", stream),
    )
    cupy = types.SimpleNamespace(Device=lambda index: choose("cupy card", index), Stream=types.SimpleNamespace())
    if cupy_14:
        cupy.Stream.from_external = lambda source: choose("cupy stream", source.__cuda_stream__()[1])
    else:
        cupy.ExternalStream = lambda pointer, device_id: choose("cupy stream", pointer)
    for name, cuda in (("torch", torch), ("cupy", cupy)):
        monkeypatch.setitem(sys.modules, name, types.SimpleNamespace(cuda=cuda))

    context = assay.Context(None, types.SimpleNamespace(precision=b"s", stream=0x1234, context=1), gpu=3)
    with pytest.raises(ZeroDivisionError), on_stream_of(context):
        assert current == {"torch card": 3, "torch stream": (0x1234, 3), "cupy card": 3, "cupy stream": 0x1234}
        raise ZeroDivisionError
    assert not current
