"""Keeps a kernel file from choosing the exit status of a run without a launcher, as `os._exit(0)` would."""

import ctypes
import os
import signal
import sys
from collections.abc import Callable

_PR_SET_PDEATHSIG = 1


def supervised(run: Callable[[], int]) -> int:
    """Calls `run` in a child process, and returns its status there. The parent then exits, with 0 only if both the
    child and `run` gave 0."""
    from_child, to_parent = os.pipe()
    child = os.fork()
    if child == 0:
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        status = run()
        os.write(to_parent, bytes([status]))
        return status

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: os.kill(child, received))
    ending = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if ending < 0:
        if -ending != signal.SIGKILL:
            signal.signal(-ending, signal.SIG_DFL)
        signal.raise_signal(-ending)
    os.set_blocking(from_child, False)
    try:
        sys.exit(os.read(from_child, 1)[0] or ending)
    except BlockingIOError:
        if ending == 0:
            print("assay: FAILED, because the process ended before the run did", file=sys.stderr)
        sys.exit(ending or 1)
