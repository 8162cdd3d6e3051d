"""PyTorch as an implementation of five routines, on the GPUs and on the CPU."""

from collections.abc import Callable

import torch

import assay

Prepare = Callable[[assay.Arguments, assay.Context], assay.Launch]


def implement(routine: str) -> Callable[[Prepare], None]:
    def register(prepare: Prepare) -> None:
        assay.implement(routine, name="torch", memory="device", row_major=True)(prepare)
        assay.implement(routine, name="torch", memory="host", row_major=True)(prepare)

    return register


@implement("matmul")
def matmul(args: assay.Arguments, context: assay.Context) -> assay.Launch:
    a, b, c = map(torch.from_dlpack, (args.a, args.b, args.c))
    return lambda: torch.mm(a, b, out=c)


@implement("add")
def add(args: assay.Arguments, context: assay.Context) -> assay.Launch:
    a, b, c = map(torch.from_dlpack, (args.a, args.b, args.c))
    return lambda: torch.add(a, b, out=c)


@implement("fft2")
def fft2(args: assay.Arguments, context: assay.Context) -> assay.Launch:
    assay.support_only(args.rows * args.cols > 0, "arrays that are not empty")
    image, spectrum = map(torch.from_dlpack, (args.in_, args.out))
    transform = torch.fft.fft2 if args.direction == "forward" else torch.fft.ifft2
    return lambda: spectrum.copy_(transform(image))


@implement("pow")
def power(args: assay.Arguments, context: assay.Context) -> assay.Launch:
    a, b, c = map(torch.from_dlpack, (args.a, args.b, args.c))
    second = torch.empty_like(b) if args.second is None else torch.from_dlpack(args.second)

    def launch() -> None:
        if args.second is None:
            torch.reciprocal(b, out=second)  # not in `prepare`, which sees other values
        torch.pow(a, b, out=c)
        for step in range(args.steps):
            c.pow_(b if step % 2 else second)

    return launch


@implement("potrf")
def potrf(args: assay.Arguments, context: assay.Context) -> assay.Launch:
    a, info = map(torch.from_dlpack, (args.a, args.info))
    context.allow_other_triangle()  # PyTorch puts zeros there

    def launch() -> None:
        factor, status = torch.linalg.cholesky_ex(a, upper=args.uplo == "upper")
        a.copy_(factor)
        info.copy_(status)

    return launch
