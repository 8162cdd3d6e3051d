"""CuPy as an implementation of five routines."""

import functools

import cupy

import assay

implement = functools.partial(assay.implement, name="cupy", memory="device", row_major=True)


@implement("matmul")
def matmul(args: assay.Arguments, context: assay.Context) -> assay.Launch:
    a, b, c = map(cupy.from_dlpack, (args.a, args.b, args.c))
    return lambda: cupy.matmul(a, b, out=c)


@implement("add", precisions="s", flushes_subnormals=True)  # CuPy compiles with -ftz=true
@implement("add", precisions="d")
def add(args: assay.Arguments, context: assay.Context) -> assay.Launch:
    a, b, c = map(cupy.from_dlpack, (args.a, args.b, args.c))
    return lambda: cupy.add(a, b, out=c)


@implement("fft2", precisions="sc", flushes_subnormals=True)
@implement("fft2", precisions="dz")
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


@implement("potrf", has_info=False)  # CuPy keeps cuSOLVER's to itself
def potrf(args: assay.Arguments, context: assay.Context) -> assay.Launch:
    a = cupy.from_dlpack(args.a)
    assay.support_only(a.size > 0, "batches that are not empty")
    context.allow_other_triangle()  # CuPy puts zeros there
    lower = a if args.uplo == "lower" else a.swapaxes(1, 2)
    return lambda: cupy.copyto(lower, cupy.linalg.cholesky(lower))
