"""Times CLBlast and PyOpenCL's algorithms, checks their results, and prints the seconds as JSON.

It is a program of its own, which knows nothing of Kiln. Its argument is the time for each call.
"""

import ctypes
import json
import sys
import time
from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
from pyopencl.algorithm import RadixSort
from pyopencl.reduction import ReductionKernel
from pyopencl.scan import InclusiveScanKernel

ROW_MAJOR, AS_IT_IS = 101, 111

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
random = np.random.default_rng(0)

Case = tuple[Callable[[], Any], Any]
"""What enqueues the work and gives the array that it fills, and what that should hold."""


def blas(routine: str, flags: list[int], sizes: list[int], inputs: list[Any], output: Any) -> Any:
    """Calls CLBlast with alpha 1 and beta 0."""

    def operand(array: Any) -> list[Any]:
        stride = array.shape[1] if array.ndim == 2 else 1
        return [ctypes.c_void_p(array.data.int_ptr), ctypes.c_size_t(0), ctypes.c_size_t(stride)]

    function = ctypes.CDLL("libclblast.so.1")[routine]

    # It names the arrays, and so keeps their buffers alive.
    def call() -> Any:
        arguments = [*flags, *map(ctypes.c_size_t, sizes), ctypes.c_float(1)]
        arguments += [*operand(inputs[0]), *operand(inputs[1]), ctypes.c_float(0), *operand(output)]
        arguments += [ctypes.byref(ctypes.c_void_p(queue.int_ptr)), None]
        if status := function(*arguments):
            sys.exit(f"{routine} failed with status {status}")
        return output

    return call


def product(routine: str, flags: list[int], sizes: list[int], shape: tuple[int, ...]) -> Case:
    a, b = (random.random(s, np.float32) for s in ((shape[0], shape[0]), shape))
    inputs = [cl_array.to_device(queue, array) for array in (a, b)]
    output = cl_array.zeros(queue, shape, np.float32)
    # Not `a @ b`, whose threads would go on spinning.
    return blas(routine, flags, sizes, inputs, output), np.einsum("ij,j...->i...", a, b)


def reduction() -> Case:
    numbers = random.integers(0, 100, 1 << 24, np.int32)
    data = cl_array.to_device(queue, numbers)
    add = ReductionKernel(context, np.int32, "0", "a + b", "x[i]", "const int *x")
    return lambda: add(data), numbers.sum()


def scan() -> Case:
    numbers = random.integers(0, 100, 1 << 22, np.int32)
    data, sums = (cl_array.to_device(queue, numbers) for _ in range(2))
    add = InclusiveScanKernel(context, np.int32, "a + b", "0")
    return lambda: add(data, sums), numbers.cumsum()


def sort() -> Case:
    numbers = random.integers(0, 1 << 16, 1 << 20, np.int32)
    data = cl_array.to_device(queue, numbers)
    order = RadixSort(context, "int *keys", key_expr="keys[i]", sort_arg_names=["keys"])
    return lambda: order(data, key_bits=16)[0][0], np.sort(numbers)


CASES: dict[str, Callable[[], Case]] = {
    "CLBlast sgemm, 1024": lambda: product(
        "CLBlastSgemm", [ROW_MAJOR, AS_IT_IS, AS_IT_IS], [1024] * 3, (1024, 1024)
    ),
    "CLBlast sgemv, 4096": lambda: product(
        "CLBlastSgemv", [ROW_MAJOR, AS_IT_IS], [4096] * 2, (4096,)
    ),
    "PyOpenCL reduction, 2^24": reduction,
    "PyOpenCL scan, 2^22": scan,
    "PyOpenCL radix sort, 2^20": sort,
}


def seconds(name: str, budget: float) -> float:
    call, expected = CASES[name]()
    samples: list[float] = []
    # The first call compiles.
    while len(samples) < 4 or sum(samples[1:]) < budget:
        start = time.perf_counter()
        output = call()
        queue.finish()
        samples.append(time.perf_counter() - start)
    tolerance = 1e-4 if output.dtype == np.float32 else 0
    if not np.allclose(output.get(), expected, rtol=tolerance, atol=0):
        sys.exit(f"{name} gave a wrong result")
    return median(samples[1:])


print(json.dumps({name: seconds(name, float(sys.argv[1])) for name in CASES}))
