"""An ordinary PyOpenCL program: a kernel of its own, and some that PyOpenCL writes."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
source = "kernel void square(global int *a) { a[get_global_id(0)] *= a[get_global_id(0)]; }"
numbers = np.arange(1000, dtype=np.int32)
on_device = cl_array.to_device(queue, numbers)
cl.Program(context, source).build().square(queue, numbers.shape, None, on_device.data)
assert cl_array.sum(on_device + 1).get() == (numbers**2 + 1).sum()
