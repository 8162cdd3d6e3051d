"""Hands the declared implementations to the compiled runner, and answers its calls."""

import ctypes
import faulthandler
import inspect
import itertools
import os
import platform
import sys
from collections.abc import Sequence

from . import _native
from ._case import Context, Unsupported, arguments_of
from ._contract import ARITHMETICS
from ._errors import describe
from ._native import Status
from ._operation import defined
from ._references import References
from ._registry import Collected, Implementation, Launch
from ._streams import on_stream_of

_FRAMEWORKS = ("cupy", "numpy", "torch", "triton")


def _on_stream(launch: Launch, context: Context) -> Launch:
    def launch_on_stream() -> None:
        with on_stream_of(context):
            launch()

    return launch_on_stream


class Runner:
    """A process can have only one, since the compiled registry cannot forget an implementation."""

    def __init__(self, implementations: Sequence[Implementation]) -> None:
        self._implementations = tuple(implementations)
        self._library = _native.load(for_gpu=any(one.on_device for one in implementations))
        self._launches: dict[int, Launch] = {}
        self._launch_numbers = itertools.count()
        self._message = b""  # the runner reads it after the callback has returned
        self._callbacks = _native.Callbacks(
            _native.PrepareCallback(self._prepare),
            _native.LaunchCallback(self._launch),
            _native.ReleaseCallback(self._release),
        )
        implemented = {one.routine for one in implementations}
        self._references = References(self._library, [one for one in defined if one.name in implemented])
        for number, implementation in enumerate(implementations):
            self._declare(number, implementation)
        _native.check(self._library.assay_declare_library(b"python", platform.python_version().encode()))
        for name in _FRAMEWORKS:
            if version := getattr(sys.modules.get(name), "__version__", None):
                _native.check(self._library.assay_declare_library(name.encode(), _native.encoded(str(version))))

    def run(self, command: Sequence[str], options: Sequence[str]) -> int:
        """`command` starts this program again. Returns the exit status."""
        words = [os.fsencode(word) for word in (*command, *options)]
        return int(self._library.assay_run((ctypes.c_char_p * len(words))(*words), len(words), len(command)))

    def _declare(self, number: int, one: Implementation) -> None:
        contract = one.contract
        terms = [
            _native.Term(_native.TERM_LISTS.index(term.list), *map(_native.encoded, (term.name, term.word)), term.number)
            for term in contract.terms
        ]
        declaration = _native.Declaration(
            *map(_native.encoded, (str(one.routine), one.name, " ".join(one.precisions))),
            one.on_device,
            contract.row_major,
            contract.zeroed_output,
            contract.contiguous,
            contract.has_info,
            contract.flushes_subnormals,
            one.is_yardstick,
            ARITHMETICS.index(contract.arithmetic),
            len(terms),
            (_native.Term * len(terms))(*terms),
        )
        _native.check(self._library.assay_implement(declaration, number, self._callbacks))

    def _make_launches(self, request: _native.Request) -> list[Launch]:
        """The launch, and what collects its results if it needs that."""
        implementation = self._implementations[request.implementation]
        gpu = request.gpu if implementation.on_device else None
        context = Context(self._library, request, gpu)
        if implementation.parameters:
            context.set_route(", ".join(f"{name}={value}" for name, value in implementation.parameters.items()))

        def prepare() -> object:
            return implementation.prepare(arguments_of(request, gpu), context, **implementation.parameters)

        try:
            if gpu is None:
                launch = prepare()
            else:
                with on_stream_of(context):
                    launch = prepare()
        finally:
            context._close()
        if not callable(launch):
            raise TypeError(f"`prepare` must return the launch, a function without arguments, and not {type(launch)}")
        if inspect.iscoroutinefunction(launch) or inspect.isgeneratorfunction(launch):
            raise TypeError("the launch is a coroutine or a generator, so a call of it would do nothing")
        launches = [launch.launch, launch.collect] if isinstance(launch, Collected) else [launch]
        return [one if gpu is None else _on_stream(one, context) for one in launches]

    def _answer(self, reply: _native.Reply, status: Status, message: str) -> None:
        reply.message = self._message = _native.encoded(message)
        reply.status = status

    # A call of sys.exit in a kernel fails its case too, so these two catch everything.
    def _prepare(self, request: "ctypes._Pointer[_native.Request]", reply: "ctypes._Pointer[_native.Reply]") -> None:
        # Only now, because the runner leaves a signal alone that has a handler. This one passes it on to the runner's.
        faulthandler.enable(sys.__stderr__ or 2, all_threads=False)
        try:
            launches = self._make_launches(request.contents)
        except Unsupported as refusal:
            self._answer(reply.contents, Status.UNSUPPORTED, str(refusal))
        except BaseException as error:  # noqa: BLE001
            self._answer(reply.contents, Status.FAILED, f"`prepare` raised an exception:\n{describe(error)}")
        else:
            for field, launch in zip(("launch", "collect"), launches, strict=False):
                number = next(self._launch_numbers)
                self._launches[number] = launch
                setattr(reply.contents, field, number)
            reply.contents.status = Status.DONE

    def _launch(self, number: int, reply: "ctypes._Pointer[_native.Reply]") -> None:
        try:
            self._launches[number]()
        except BaseException as error:  # noqa: BLE001
            self._answer(reply.contents, Status.FAILED, f"the launch raised an exception:\n{describe(error)}")
        else:
            reply.contents.status = Status.DONE

    def _release(self, number: int) -> None:
        del self._launches[number]
