"""Numbers for which host code leaves its usual path."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

SOURCE = """
kernel void round_trip(global REAL *data) {
    data[get_global_id(0)] = (WHOLE)data[get_global_id(0)];
}

// Every register holds a sum or a mask while some lanes reduce a huge angle.
kernel void sums(global REAL *data) {
    REAL x = data[get_global_id(0)], sums[12] = {0};
    for (int round = 0; round < get_work_dim() + 2; round++, x *= 2)
        for (int i = 0; i < 12; i++)
            sums[i] += x < 0 ? (i + 1) * cos(x) : sin(x) / (i + 1);
    REAL all = 0;
    for (int i = 0; i < 12; i++) all += sums[i];
    data[get_global_id(0)] = all;
}
"""

queue = cl.CommandQueue(cl.create_some_context(interactive=False))


def run(kernel, numbers):
    data = cl_array.to_device(queue, numbers)
    kernel(queue, data.shape, None, data.data)
    return data.get()


for real, dtype in [("float", np.float32), ("double", np.float64)]:
    for whole, limit in [("int", 2.0**31), ("long", 2.0**63)]:
        program = cl.Program(queue.context, SOURCE).build([f"-DREAL={real}", f"-DWHOLE={whole}"])
        sizes = [0, 1e-40, 0.5, 1, 2.75, 8388607.5, np.nextafter(dtype(limit), dtype(0)), limit]
        sizes = np.array([*sizes, limit + 0.5, 3 * limit, np.inf, np.nan], dtype)
        numbers = np.resize(np.concatenate([sizes, -sizes]), 256)
        expected = np.where(abs(numbers) < limit, np.trunc(numbers) + 0, -limit).astype(dtype)
        assert run(program.round_trip, numbers).tobytes() == expected.tobytes(), (real, whole)

    numbers = np.random.default_rng(1).uniform(-3, 3, 256).astype(dtype)
    numbers[::23] *= 1e20
    angles, factors = np.outer(numbers.astype(np.float64), [1, 2, 4]), np.arange(1, 13)
    terms = np.where(
        angles < 0, np.cos(angles) * factors.sum(), np.sin(angles) * (1 / factors).sum()
    )
    np.testing.assert_allclose(run(program.sums, numbers), terms.sum(axis=1), atol=1e-3)
