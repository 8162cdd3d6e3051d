"""Makes assay's stream the current one of each framework that the file has imported."""

import contextlib
import sys
from collections.abc import Iterator

from ._case import Context


@contextlib.contextmanager
def on_stream_of(context: Context) -> Iterator[None]:
    """For device memory. Triton launches on PyTorch's current stream."""
    with contextlib.ExitStack() as stack:
        if (torch := sys.modules.get("torch")) and torch.cuda.is_available():
            stack.enter_context(torch.cuda.device(context.gpu))
            stack.enter_context(torch.cuda.stream(torch.cuda.ExternalStream(context.stream, device=context.gpu)))
        if cupy := sys.modules.get("cupy"):
            stack.enter_context(cupy.cuda.Device(context.gpu))
            if hasattr(cupy.cuda.Stream, "from_external"):  # since CuPy 14, which deprecates the other
                stack.enter_context(cupy.cuda.Stream.from_external(context))
            else:
                stack.enter_context(cupy.cuda.ExternalStream(context.stream, context.gpu))
        yield
