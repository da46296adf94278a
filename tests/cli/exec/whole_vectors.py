"""Sums, copies and mixes vectors of the source that lie side by side in memory."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

SOURCE = """
kernel void k(global V *sums, global V *mixed, global V *copy, global const V *a,
              global const T *b, int rounds) {
    int i = get_global_id(0), n = get_global_size(0);
    V first = a[i], second = 1, third = 0;
    for (int r = 0; r < rounds; r++) {
        V x = a[r * n + i];
        first += x * b[r];
        second = max(second - b[r], x) + x;
        third += x;
        third.s1 += 1;
    }
    sums[3 * i] = first;
    sums[3 * i + 1] = second;
    sums[3 * i + 2] = third;
    V swapped = a[i];
    swapped.s01 = swapped.s10;
    mixed[i] = swapped + first;
    copy[i] = a[i] * 2 + a[n + i];
}
"""

ITEMS, ROUNDS = 200, 5
TYPES = [("float", np.float32), ("double", np.float64), ("int", np.int32), ("short", np.int16)]
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
random = np.random.default_rng(0)
for name, dtype in TYPES:
    for length in [2, 4, 8]:
        # Small whole numbers are exact in every type.
        a = random.integers(-9, 10, (ROUNDS, ITEMS, length)).astype(dtype)
        b = random.integers(-9, 10, ROUNDS).astype(dtype)
        second = np.ones_like(a[0])
        for x, factor in zip(a, b, strict=True):
            second = np.maximum(second - factor, x) + x
        first, third, swapped = a[0] + np.tensordot(b, a, 1), a.sum(0), a[0].copy()
        third[:, 1] += ROUNDS
        swapped[:, :2] = a[0][:, 1::-1]
        expected = [np.stack([first, second, third], 1), swapped + first, 2 * a[0] + a[1]]

        outputs = [cl_array.empty(queue, array.shape, dtype) for array in expected]
        inputs = [cl_array.to_device(queue, array) for array in (a, b)]
        kernel = cl.Program(queue.context, SOURCE).build(f"-DT={name} -DV={name}{length}").k
        kernel(queue, (ITEMS,), None, *(it.data for it in outputs + inputs), np.int32(ROUNDS))
        for output, array in zip(outputs, expected, strict=True):
            assert (output.get() == array).all(), (name, length)
