"""Chooses among the numbers of a buffer that ends where readable memory does."""

import ctypes
import mmap

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

SOURCE = """
kernel void k(global T *out, global const T *test, global const T *edge) {
    size_t i = get_global_id(0);
    T a = test[i], b = edge[i];
    out[i] = a < 1 ? b : a;
}
"""

pages = mmap.mmap(-1, 2 * mmap.PAGESIZE)
second = ctypes.addressof(ctypes.c_char.from_buffer(pages, mmap.PAGESIZE))
assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(second), mmap.PAGESIZE, 0) == 0

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
for name, dtype in [("float", np.float32), ("double", np.float64)]:
    edge = np.frombuffer(memoryview(pages)[: mmap.PAGESIZE], dtype)
    edge[:] = np.arange(edge.size)
    buffer = cl.Buffer(queue.context, cl.mem_flags.USE_HOST_PTR, hostbuf=edge)
    zeros = cl_array.to_device(queue, np.zeros_like(edge))
    out = cl_array.empty_like(zeros)
    kernel = cl.Program(queue.context, SOURCE).build(f"-DT={name}").k
    kernel(queue, edge.shape, None, out.data, zeros.data, buffer)
    assert (out.get() == edge).all()
