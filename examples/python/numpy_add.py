"""The smallest kernel file. It needs no GPU: python -m assay numpy_add.py"""

import numpy as np

import assay


@assay.implement("add", name="numpy", memory="host")
def prepare(args: assay.Arguments, context: assay.Context) -> assay.Launch:
    a, b, c = map(np.asarray, (args.a, args.b, args.c))
    return lambda: np.add(a, b, out=c)
