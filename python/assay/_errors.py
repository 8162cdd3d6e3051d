"""An exception of the user's code, as a message."""

import traceback
from pathlib import Path


def describe(error: BaseException) -> str:
    """With its traceback, from the first frame that is not this package's."""
    frames = error.__traceback__
    while frames is not None and Path(frames.tb_frame.f_code.co_filename).parent == Path(__file__).parent:
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()
