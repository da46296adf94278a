"""Random bitwise functions of three numbers, of which each is an expression in C and in Python."""

import random

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array


def expression(ops):
    if ops == 0:
        return random.choice(["x", "y", "z", "~x", "~z"])
    left = random.randrange(ops)
    return f"({expression(left)} {random.choice('&|^')} {expression(ops - 1 - left)})"


random.seed(0)
FUNCTIONS = ["(x & y) | (z & (x ^ y))", *(expression(3 + row % 5) for row in range(30))]
BODY = "".join(f"out[{row} * n + i] = {function};" for row, function in enumerate(FUNCTIONS))
SOURCE = f"""
kernel void k(global T *out, global const T *in) {{
    int i = get_global_id(0), n = get_global_size(0);
    T x = in[i], y = in[n + i], z = in[2 * n + i];
    {BODY}
}}
"""

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
for name, dtype in [("ushort", np.uint16), ("uint", np.uint32), ("ulong", np.uint64)]:
    numbers = np.random.default_rng(0).integers(np.iinfo(dtype).max, size=(3, 256), dtype=dtype)
    out = cl_array.empty(queue, (len(FUNCTIONS), 256), dtype)
    kernel = cl.Program(queue.context, SOURCE).build(f"-DT={name}").k
    kernel(queue, (256,), None, out.data, cl_array.to_device(queue, numbers).data)
    variables = dict(zip("xyz", numbers, strict=True))
    for found, function in zip(out.get(), FUNCTIONS, strict=True):
        assert (found == eval(function, variables)).all(), (name, function)
