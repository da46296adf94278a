"""CLBlast, and PyOpenCL's algorithms."""

import ctypes
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
from pyopencl.algorithm import RadixSort
from pyopencl.reduction import ReductionKernel
from pyopencl.scan import InclusiveScanKernel

from .jobs import job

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


def later(kind: Any, *arguments: Any) -> Callable[[], Any]:
    """Some drivers compile when the object is made, so that is part of the first call."""
    return cache(lambda: kind(context, *arguments))


def reduction() -> Case:
    numbers = random.integers(0, 100, 1 << 24, np.int32)
    data = cl_array.to_device(queue, numbers)
    add = later(ReductionKernel, np.int32, "0", "a + b", "x[i]", "const int *x")
    return lambda: add()(data), numbers.sum()


def scan() -> Case:
    numbers = random.integers(0, 100, 1 << 22, np.int32)
    data, sums = (cl_array.to_device(queue, numbers) for _ in range(2))
    add = later(InclusiveScanKernel, np.int32, "a + b", "0")
    return lambda: add()(data, sums), numbers.cumsum()


def sort() -> Case:
    numbers = random.integers(0, 1 << 16, 1 << 20, np.int32)
    data = cl_array.to_device(queue, numbers)
    order = later(RadixSort, "int *keys", "keys[i]", ["keys"])
    return lambda: order()(data, key_bits=16)[0][0], np.sort(numbers)


CASES: dict[str, Callable[[], Case]] = {
    "sgemm": lambda: product(
        "CLBlastSgemm", [ROW_MAJOR, AS_IT_IS, AS_IT_IS], [1024] * 3, (1024, 1024)
    ),
    "sgemv": lambda: product("CLBlastSgemv", [ROW_MAJOR, AS_IT_IS], [4096] * 2, (4096,)),
    "reduction": reduction,
    "scan": scan,
    "radix sort": sort,
}


def run(name: str, case: Case) -> None:
    call, expected = case

    def finished() -> Any:
        output = call()
        queue.finish()
        return output

    job(name, finished, expected, 1e-4 if expected.dtype == np.float32 else 0)


for name, make in CASES.items():
    run(name, make())
