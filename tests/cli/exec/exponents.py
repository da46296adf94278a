"""Exponentials and logarithms of the numbers at the ends of each type's range."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

FUNCTIONS = {
    "exp(x)": np.exp,
    "exp2(x)": np.exp2,
    "exp10(x)": lambda x: 10**x,
    "log(x)": np.log,
    "log2(x)": np.log2,
    "log10(x)": np.log10,
    "pow(x, (T)0.25)": lambda x: x**0.25,
}
BODY = "".join(f"out[{row} * n + i] = {call};" for row, call in enumerate(FUNCTIONS))
SOURCE = f"""
kernel void k(global T *out, global const T *in) {{
    int i = get_global_id(0), n = get_global_size(0);
    T x = in[i];
    {BODY}
}}
"""

np.seterr(all="ignore")
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
for name, dtype in [("float", np.float32), ("double", np.float64)]:
    info = np.finfo(dtype)
    least = info.smallest_subnormal
    sizes = [0, least, 3 * least, info.tiny / 3, info.tiny, 0.5**0.5, 1, 2**0.5, info.max, np.inf]
    # Where an exponential overflows, or passes through the subnormal numbers.
    for logarithm in [np.log, np.log2, np.log10]:
        sizes += [logarithm(end) for end in [least, 9 * least, info.tiny / 5, info.max / 2]]
        sizes += [logarithm(info.max) + 1, logarithm(least) - 2]
    x = np.resize(np.array([*sizes, *(-size for size in sizes), -0.0, np.nan], dtype), 128)
    out = cl_array.empty(queue, (len(FUNCTIONS), x.size), dtype)
    kernel = cl.Program(queue.context, SOURCE).build(f"-DT={name}").k
    kernel(queue, x.shape, None, out.data, cl_array.to_device(queue, x).data)
    for found, (call, function) in zip(out.get(), FUNCTIONS.items(), strict=True):
        expected = function(x.astype(np.longdouble)).astype(dtype)
        is_close = np.isclose(found, expected, 16 * info.eps, 2 * least, equal_nan=True)
        assert is_close.all(), (name, call, x[~is_close], found[~is_close])
