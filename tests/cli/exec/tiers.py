"""Launches one kernel with each of some local sizes, and checks that every work-item ran once.

With no local size, it only creates the kernel and waits for the end of its input.
"""

import os
import sys

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

# The count of rounds is in memory, so that no forecast can tell how long a launch will be.
SOURCE = """
kernel void k(global uint *data, global const uint *rounds) {
    local uint first;
    uint x = data[get_global_id(0)];
    if (get_local_id(0) == 0) first = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint n = *rounds; n > 0; n--) x = x * 3;
    data[get_global_id(0)] = x + first;
}
"""

items, rounds, *local_sizes = map(int, sys.argv[1:])
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
program = cl.Program(queue.context, SOURCE).build()
if "FROM_BINARY" in os.environ:
    program = cl.Program(queue.context, [queue.device], program.binaries).build()
kernel = program.k
if not local_sizes:
    sys.stdin.read()
numbers = np.arange(items, dtype=np.uint32)
count = cl_array.to_device(queue, np.array([rounds], np.uint32))
for size in local_sizes:
    data = cl_array.to_device(queue, numbers)
    kernel(queue, (items,), (size,), data.data, count.data)
    expected = numbers * np.uint32(pow(3, rounds, 1 << 32)) + numbers // size * size
    assert (data.get() == expected).all()
