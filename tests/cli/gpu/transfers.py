"""Moves parts of images and buffers about, and prints what each command leaves."""

import numpy as np
import pyopencl as cl

context = cl.create_some_context(False)
queue, flags = cl.CommandQueue(context), cl.mem_flags
form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNORM_INT8)
shape, part = (5, 4, 3), (2, 3, 2)
memory = np.arange(240, dtype=np.uint8)
a = cl.Image(context, flags.USE_HOST_PTR, form, shape, hostbuf=memory)
b = cl.Image(context, flags.COPY_HOST_PTR, form, shape, hostbuf=memory[::-1].copy())
line = np.zeros(240, np.uint8)
buffer = cl.Buffer(context, flags.USE_HOST_PTR, hostbuf=line)


def show(image):
    out = np.zeros(240, np.uint8)
    cl.enqueue_copy(queue, out, image, origin=(0, 0, 0), region=shape)
    print(out.tolist())


cl.enqueue_fill_image(queue, a, np.float32([0.2, 1.5, -1, 0.4]), (3, 1, 0), part)
cl.enqueue_copy(queue, b, a, src_origin=(2, 0, 1), dest_origin=(1, 1, 0), region=part)
show(b)
cl.enqueue_copy(queue, buffer, b, offset=8, origin=(2, 1, 1), region=part)
cl.enqueue_copy(queue, a, buffer, offset=12, origin=(0, 1, 0), region=part)
show(a)
both = cl.map_flags.READ | cl.map_flags.WRITE
for image in a, b:
    mapped, _, row, _ = cl.enqueue_map_image(
        queue, image, both, (1, 2, 1), part[:1] + (2, 1), (28,), np.uint8
    )
    mapped[row : row + 8] = mapped[:8] + 1
    mapped.base.release(queue)
    show(image)

box = {"region": (3, 2, 2), "buffer_pitches": (10, 50), "host_pitches": (7, 21)}
cl.enqueue_copy(
    queue,
    buffer,
    np.arange(99, dtype=np.uint8),
    buffer_origin=(1, 2, 1),
    host_origin=(2, 1, 0),
    **box,
)
out = np.zeros(99, np.uint8)
cl.enqueue_copy(queue, out, buffer, buffer_origin=(2, 2, 0), host_origin=(0, 1, 1), **box)
print(out.tolist())
other = cl.Buffer(context, flags.COPY_HOST_PTR, hostbuf=out)
cl.enqueue_copy(
    queue,
    buffer,
    other,
    src_origin=(0, 1, 1),
    dst_origin=(4, 1, 3),
    region=(3, 2, 2),
    src_pitches=(7, 21),
    dst_pitches=(8, 40),
)
mapped, _ = cl.enqueue_map_buffer(queue, buffer, both, 4, (236,), np.uint8)
print(line[4:].tolist())
mapped[:3] = 7
mapped.base.release(queue)
cl.enqueue_copy(queue, out, buffer)
print(out.tolist())
