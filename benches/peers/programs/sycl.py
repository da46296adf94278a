"""dpctl's arrays, whose kernels are SYCL: they come as SPIR-V, and use unified shared memory."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from .jobs import job

with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    import dpctl
    from dpctl import tensor

QUEUE = dpctl.SyclQueue("cpu")
RANDOM = np.random.default_rng(1)


class Later:
    """A result that has been computed, and is copied to the host only if it is checked."""

    def __init__(self, array: Any) -> None:
        QUEUE.wait()
        self.array = array

    def get(self) -> Any:
        return tensor.asnumpy(self.array)


def both(name: str, work: Callable[..., Any], *shapes: tuple[int, ...]) -> None:
    """`work` takes NumPy or dpctl's module, and random arrays of these shapes."""
    arrays = [RANDOM.random(shape, np.float32) for shape in shapes]
    copies = [tensor.asarray(array, sycl_queue=QUEUE) for array in arrays]
    job(name, lambda: Later(work(tensor, *copies)), work(np, *arrays))


LINE, SQUARE = (1 << 22,), (2048, 2048)
both("a * b + a", lambda _, a, b: a * b + a, LINE, LINE)
both("exp", lambda module, a: module.exp(a), LINE)
both("a + a.T", lambda _, a: a + a.T, SQUARE)
both("sum", lambda module, a: module.sum(a), LINE)
both("sums of rows", lambda module, a: module.sum(a, axis=1), SQUARE)
both("sums of columns", lambda module, a: module.sum(a, axis=0), SQUARE)
both("running sum", lambda module, a: module.cumulative_sum(a), (1 << 20,))
both("sort", lambda module, a: module.sort(a), (1 << 18,))
both("argsort", lambda module, a: module.argsort(a, stable=True), (1 << 18,))
both("matrix product", lambda module, a, b: module.matmul(a, b), (512, 512), (512, 512))
