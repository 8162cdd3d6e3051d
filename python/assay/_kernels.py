"""Makes `prepare` of an operation's kernel, which is a plain function that returns its results."""

import dataclasses
import functools
from collections.abc import Callable

from ._case import Arguments, Context, Unsupported
from ._framework import Array, Framework, Function, results_of
from ._registry import Collected
from ._view import View


@dataclasses.dataclass(frozen=True)
class Call:
    function: Function
    backward_in: Callable[[str], Function] | None
    """It takes the case's format."""
    framework: Framework
    input_count: int
    option_names: tuple[str, ...]
    is_yardstick: bool


def _require_like(result: Array, output: Array, name: str, *, takes_any_type: bool) -> None:
    # A subclass could put off its work until it is read, which is not timed.
    if type(result) is not type(output):
        raise TypeError(f"its result `{name}` must be a plain {type(output).__name__}, and not {type(result)}")
    if tuple(result.shape) != tuple(output.shape):
        raise TypeError(f"its result `{name}` has the shape {tuple(result.shape)}, and not {tuple(output.shape)}")
    is_index = "int64" in str(output.dtype) and "int" in str(result.dtype)
    if result.dtype != output.dtype and not is_index and not takes_any_type:
        raise TypeError(
            f"its result `{name}` has the type {result.dtype}, and not {output.dtype}. "
            "If that is meant, give the operation its formats as `returns`"
        )


def _prepare(call: Call, args: Arguments, context: Context) -> Collected:
    operands = [(name, call.framework.take(one)) for name, one in vars(args).items() if isinstance(one, View)]
    function, count = call.function, call.input_count
    if call.backward_in and args.pass_ == "backward":
        function = call.backward_in(context.precision)
        count += sum(name.rstrip("0123456789") == "dout" for name, _ in operands)
    inputs, outputs = [array for _, array in operands[:count]], dict(operands[count:])
    options = {name: getattr(args, name) for name in call.option_names}
    returned: list[list[Array]] = []

    def launch() -> None:
        returned.append([call.framework.settled(one, inputs) for one in results_of(function(*inputs, **options))])

    def collect() -> None:
        results = returned.pop()
        if len(results) != len(outputs):
            raise TypeError(f"it returned {len(results)} results, and not {len(outputs)}: {', '.join(outputs)}")
        for result, (name, output) in zip(results, outputs.items(), strict=True):
            _require_like(result, output, name, takes_any_type=call.is_yardstick)
        call.framework.move(results, list(outputs.values()))

    if call.is_yardstick:
        try:
            launch()
            collect()
        except Exception as error:
            raise Unsupported(f"the reference does not run in this format: {str(error).partition(chr(10))[0]}") from error
    return Collected(launch, collect)


def preparer_of(call: Call) -> Callable[[Arguments, Context], Collected]:
    return functools.partial(_prepare, call)
