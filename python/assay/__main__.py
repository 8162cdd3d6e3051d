"""Judges and times the implementations that a Python file registers.

usage: python -m assay FILE.py [--results FOLDER] [options of assay]
       python -m assay SOLUTION.py --kernelbench PROBLEM.py [--original-sizes] [the same]

Without --results or ASSAY_RESULTS it is one process on one device. With a folder, every device is tested, a crash or
a hang fails only its own case, --baseline works, and the folder gets JUnit files and report.html.
"""

import argparse
import ctypes
import io
import itertools
import os
import signal
import sys
import tempfile
import types
from pathlib import Path
from typing import NoReturn

from . import _native, _programs, _registry
from ._errors import describe
from ._runner import Runner
from ._supervisor import supervised

_FAILED = 1
_USAGE = 2


def _stop(status: int, message: str) -> NoReturn:
    print(f"assay: {message}", file=sys.stderr)
    sys.exit(status)


def _settings() -> set[tuple[str, str]]:
    """The variables that choose the tests, as the C library has them: `os.environ` misses what `os.putenv` does."""
    entries = ctypes.POINTER(ctypes.c_char_p).in_dll(ctypes.CDLL(None), "environ")
    texts = itertools.takewhile(bool, (entries[place] or b"" for place in itertools.count()))
    variables = (os.fsdecode(text).partition("=") for text in texts)
    return {(name, value) for name, _, value in variables if name.startswith(("ASSAY_", "GTEST_", "TESTBRIDGE_"))}


def _import(source: _programs.Source) -> None:
    """As `python FILE` would, but not as `__main__`. It takes no cached bytecode, which may be a second out of date."""
    file = source.file
    try:
        code = file.read_bytes()
    except OSError as error:
        _stop(_USAGE, f"cannot read {file}: {error.strerror}")
    module = sys.modules[_programs.KERNEL_MODULE] = types.ModuleType(_programs.KERNEL_MODULE)
    module.__file__ = str(file)
    sys.argv[:] = [str(file)]
    sys.path.insert(0, str(file.resolve().parent))
    settings = _settings()
    mishap = f"{file} could not be imported"
    try:
        exec(compile(code, file, "exec"), vars(module))  # noqa: S102
        if source.problem:
            from . import _kernelbench

            mishap = f"the problem {source.problem} could not be set up"
            _kernelbench.register(source.problem, vars(module), keeps_sizes=source.keeps_sizes)
    except BaseException as error:  # noqa: BLE001 - sys.exit(0) must not look like a pass
        _stop(_FAILED, f"{mishap}:\n{describe(error)}")
    if changed := sorted({name for name, _ in settings ^ _settings()}):
        _stop(_FAILED, f"{file} changes {', '.join(changed)}; a file cannot choose its own tests, so set that outside it")
    if not _registry.declared:
        _stop(_FAILED, f'{file} registers no implementation; is its decorator under `if __name__ == "__main__"`?')


def _import_quietly(source: _programs.Source) -> None:
    """The launcher reads a listing, and would take a line that the file or its subprocess prints for a part of it."""
    kept = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    with tempfile.TemporaryFile() as printed:
        for descriptor in kept:
            os.dup2(printed.fileno(), descriptor)
        has_failed = True
        try:
            _import(source)
            has_failed = False
        finally:
            for stream in (sys.stdout, sys.stderr):
                stream.flush()
            ctypes.CDLL(None).fflush(None)
            for descriptor, original in kept.items():
                os.dup2(original, descriptor)
            if has_failed:
                printed.seek(0)
                os.write(2, printed.read())


def _run(source: _programs.Source, options: list[str], *, lists: bool) -> int:
    (_import_quietly if lists else _import)(source)
    try:
        runner = Runner(_registry.declared)
    except _native.RunnerError as error:
        _stop(_FAILED, str(error))
    return runner.run(source.command(), options)


def _parser() -> argparse.ArgumentParser:
    return argparse.ArgumentParser("assay", usage=argparse.SUPPRESS, add_help=False, allow_abbrev=False)


def _source_in(words: list[str]) -> tuple[_programs.Source, list[str]]:
    """With the other words."""
    parser = _parser()
    parser.add_argument("--kernelbench")
    parser.add_argument("--original-sizes", action="store_true")
    own, others = parser.parse_known_args(words[1:])
    if own.kernelbench is None and own.original_sizes:
        _stop(_USAGE, "--original-sizes needs --kernelbench")
    if own.kernelbench is not None and not os.path.isfile(own.kernelbench):
        _stop(_USAGE, f"--kernelbench {own.kernelbench}: there is no such file")
    problem = None if own.kernelbench is None else Path(os.path.abspath(own.kernelbench))
    return _programs.Source(Path(os.path.abspath(words[0])), problem, own.original_sizes), others


def main(words: list[str]) -> int:
    # Python would turn Ctrl-C into an exception, which ends only the running case.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # the runner has a buffer of its own

    if not _native.LIBRARIES.is_dir():
        _stop(_FAILED, f"{_native.LIBRARIES} is missing: install the package with pip, and not as an editable one")
    if {"-h", "--help"} & set(words):
        print(__doc__)
        return Runner([]).run(["assay"], ["--help"])
    if words == ["--version"]:
        return Runner([]).run(["assay"], words)
    if not words or words[0].startswith("-"):
        _stop(_USAGE, "name the file first: python -m assay FILE.py [options] (see --help)")
    source, options = _source_in(words)
    lists = any(option.startswith(("--list-", "--gtest_list_tests", "--version")) for option in options)
    parser = _parser()
    parser.add_argument("--results")
    own, others = parser.parse_known_args(options)
    if own.results == "":
        _stop(_USAGE, "--results needs a folder")
    reads_variables = not any(option.startswith(("--ignore-env", "--launched-from=")) for option in options)
    if lists:
        options = others
    elif own.results or (reads_variables and os.environ.get("ASSAY_RESULTS")):
        command = _programs.launcher_command(source, options)
        os.execv(command[0], command)
    if lists or any(option.startswith("--journal=") for option in options):
        return _run(source, options, lists=lists)
    return supervised(lambda: _run(source, options, lists=False))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
