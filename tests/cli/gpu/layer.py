"""The program of layer.rs. Its argument names the part to run."""

import random
import sys

import numpy as np
import pyopencl as cl

SOURCE = "kernel void add(global int *sums, int step) { sums[get_global_id(0)] += step; }"

context = cl.create_some_context(interactive=False)
queue, program = cl.CommandQueue(context), cl.Program(context, SOURCE).build()


def zeros(count):
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    return cl.Buffer(context, flags, hostbuf=np.zeros(count, np.int32))


def read(buffer):
    numbers = np.empty(buffer.size // 4, np.int32)
    cl.enqueue_copy(queue, numbers, buffer)
    return numbers


def handles():
    """Each object is released before the next is made, so they come to have the same handles."""
    add = cl.Kernel(program, "add")
    pixels = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
    for turn in range(40):
        if turn < 20:
            cl.Image(context, cl.mem_flags.READ_WRITE, pixels, (2, 2)).release()
        sums = zeros(1)
        add.set_args(sums, np.int32(7))
        if turn < 30:
            zeros(1).release()
        cl.enqueue_nd_range_kernel(queue, add, (1,), None)
        assert read(sums) == 7
        sums.release()


def repeats():
    """Runs of equal launches, between which one thing changes."""
    choose = random.Random(0).choice
    buffers, expected = [zeros(128), zeros(128)], np.zeros((2, 128), np.int32)
    kernels = [cl.Kernel(program, "add"), cl.Kernel(program, "add")]
    arguments = [[0, 1], [1, 2]]
    for kernel, (target, step) in zip(kernels, arguments, strict=True):
        kernel.set_args(buffers[target], np.int32(step))
    turn, size = 0, 64
    for _ in range(1500):
        match choose(range(60)):
            case 0:
                turn = 1 - turn
            case 1:
                size = choose([64, 128])
            case 2:
                arguments[turn][0] = choose([0, 1])
                kernels[turn].set_arg(0, buffers[arguments[turn][0]])
            case 3:
                arguments[turn][1] = choose([1, 2, 3])
                kernels[turn].set_arg(1, np.int32(arguments[turn][1]))
        event = cl.enqueue_nd_range_kernel(queue, kernels[turn], (size,), None)
        assert event.command_queue == queue
        assert event.command_type == cl.command_type.NDRANGE_KERNEL
        expected[arguments[turn][0], :size] += arguments[turn][1]
    assert np.array_equal([read(buffer) for buffer in buffers], expected)


{"handles": handles, "repeats": repeats}[sys.argv[1]]()
