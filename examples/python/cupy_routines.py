"""CuPy as an implementation of five routines."""

import functools

import cupy

import assay

implement = functools.partial(assay.implement, name="cupy", memory="device", row_major=True)


@implement("matmul")
def matmul(args: assay.Arguments, context: assay.Context) -> assay.Launch:
    a, b, c = map(cupy.from_dlpack, (args.a, args.b, args.c))
    return lambda: cupy.matmul(a, b, out=c)


@implement("add")
def add(args: assay.Arguments, context: assay.Context) -> assay.Launch:
    a, b, c = map(cupy.from_dlpack, (args.a, args.b, args.c))
    return lambda: cupy.add(a, b, out=c)


@implement("fft2")
def fft2(args: assay.Arguments, context: assay.Context) -> assay.Launch:
    assay.support_only(args.rows * args.cols > 0, "arrays that are not empty")
    image, spectrum = map(cupy.from_dlpack, (args.in_, args.out))
    transform = cupy.fft.fft2 if args.direction == "forward" else cupy.fft.ifft2
    return lambda: cupy.copyto(spectrum, transform(image))


@implement("pow")
def power(args: assay.Arguments, context: assay.Context) -> assay.Launch:
    a, b, c = map(cupy.from_dlpack, (args.a, args.b, args.c))
    second = cupy.empty_like(b) if args.second is None else cupy.from_dlpack(args.second)

    def launch() -> None:
        if args.second is None:
            cupy.reciprocal(b, out=second)  # not in `prepare`, which sees other values
        cupy.power(a, b, out=c)
        for step in range(args.steps):
            cupy.power(c, b if step % 2 else second, out=c)

    return launch


@implement("potrf")
def potrf(args: assay.Arguments, context: assay.Context) -> assay.Launch:
    a, info = map(cupy.from_dlpack, (args.a, args.info))
    assay.support_only(a.size > 0, "batches that are not empty")
    context.allow_other_triangle()  # CuPy puts zeros there
    lower = a if args.uplo == "lower" else a.swapaxes(1, 2)

    def launch() -> None:
        factor = cupy.linalg.cholesky(lower)
        cupy.copyto(lower, factor)
        # CuPy keeps cuSOLVER's `info` to itself, so it is read off the diagonal.
        failed = ~(factor.diagonal(axis1=1, axis2=2).real > 0)
        info[...] = (failed.argmax(axis=1) + 1) * failed.any(axis=1)

    return launch
