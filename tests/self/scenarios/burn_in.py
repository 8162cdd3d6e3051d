"""For the scenarios of the burn-in: short ones on small matrices, with made-up cards and sensors."""

import os
import re
import subprocess
from contextlib import contextmanager

from cards import stored
from harness import read, run, wait_until, write

SHORT = {"SIZE": "48", "ASSAY_DURATION": "1s", "ASSAY_WORKERS": "1"}


def burn(status, loads="*", options="", **variables):
    """Runs a burn-in of the loads that the filter selects, and returns its output."""
    chosen = "" if loads == "*" else f"--gtest_filter='{loads}'"
    return run(f"assay-validate stress {chosen} {options}", status, **SHORT | variables)


def load(device, name):
    return stored(device).cases[f"Stress.Holds/{name}"]


@contextmanager
def started(command, pattern, times=1, **variables):
    """Starts a command that prints to the file `screen`, and yields its process once it has printed the pattern.

    Afterwards the process gets SIGTERM, if it still runs, and is waited for.
    """
    write("screen", "")
    arguments = ["/bin/bash", "-c", f"exec {command} >screen"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, bufsize=0, env=os.environ | SHORT | variables) as process:
        try:
            wait_until(lambda: len(re.findall(pattern, read("screen"))) >= times)
            yield process
        finally:
            process.terminate()
            process.wait()
            print(read("screen")[-4000:])
