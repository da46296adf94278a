"""A suite for `pytest --kiln-check`. A test must fail with the message in its docstring."""

import numpy as np
import pyopencl as cl
import pytest

SOURCE = """
kernel void fill(global int *to, int first) { to[first + get_global_id(0)] = 1; }
kernel void copy(global int *to, global const int *from) {
    to[get_global_id(0)] = from[get_global_id(0)];
}
constant sampler_t plain = CLK_ADDRESS_NONE, edge = CLK_ADDRESS_CLAMP_TO_EDGE;
kernel void look(global int *to, read_only image2d_t from, int how) {
    int2 at = (int2)(get_global_id(0), 0);
    if (how == 0) to[at.x] = read_imagef(from, plain, at).x;
    if (how == 1) to[at.x] = read_imagef(from, edge, at).x;
    if (how == 2) to[at.x] = read_imagei(from, edge, at).x;
}
kernel void paint(write_only image2d_t to, int step) {
    write_imagef(to, (int2)(step * get_global_id(0), 0), (float4)get_global_id(0));
}
"""
FLAGS = cl.mem_flags
context = cl.create_some_context(interactive=False)
kernels = {it.function_name: it for it in cl.Program(context, SOURCE).build().all_kernels()}
queue, other_queue = cl.CommandQueue(context), cl.CommandQueue(context)


def launch(name, *args, on=queue, items=8, after=None):
    args = [np.int32(arg) if isinstance(arg, int) else arg for arg in args]
    return kernels[name](on, (items,), None, *args, wait_for=after)


def zeros(flags=0, count=8):
    return cl.Buffer(context, flags | FLAGS.COPY_HOST_PTR, hostbuf=np.zeros(count, np.int32))


def unwritten():
    return cl.Buffer(context, FLAGS.READ_WRITE, 32)


def picture():
    layout = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
    texels = np.zeros((2, 4, 4), np.float32)
    return cl.Image(context, FLAGS.COPY_HOST_PTR, layout, (4, 2), hostbuf=texels)


@pytest.fixture(autouse=True)
def _finish():
    yield
    queue.finish()
    other_queue.finish()


def test_past_the_end():
    """out-of-bounds in kernel `fill`: work-item 7 writes `to` at index 8"""
    launch("fill", zeros(), 1)


def test_is_sound():
    launch("fill", zeros(), 0)


def test_same_fault_again():
    """out-of-bounds in kernel `fill`: work-item 6 writes `to` at index 8"""
    launch("fill", zeros(), 2)


def test_buffer_that_nothing_wrote():
    """uninitialised in kernel `copy`: … a value that was never set, from `from`"""
    launch("copy", zeros(), unwritten())


def test_buffer_that_is_half_written():
    """uninitialised in kernel `copy`: work-item 6 puts out"""
    source = unwritten()
    cl.enqueue_copy(queue, source, np.zeros(4, np.int32))
    launch("fill", source, 4, items=2)
    launch("copy", zeros(), source)


def test_every_way_to_write_a_buffer():
    filled, copied, mapped, made = (unwritten() for _ in range(4))
    cl.enqueue_fill_buffer(queue, filled, np.int32(1), 0, 32)
    cl.enqueue_copy(queue, copied, filled)
    view, _ = cl.enqueue_map_buffer(queue, mapped, cl.map_flags.WRITE, 0, 8, np.int32)
    view[:] = 1
    view.base.release()
    launch("fill", made, 0)
    for source in filled, copied, mapped, made:
        launch("copy", unwritten(), source)


def test_write_to_a_read_only_buffer():
    """forbidden in kernel `fill`: … but the buffer was made with CL_MEM_READ_ONLY"""
    launch("fill", zeros(FLAGS.READ_ONLY), 0)


def test_read_of_a_write_only_buffer():
    """forbidden in kernel `copy`: … but the buffer was made with CL_MEM_WRITE_ONLY"""
    launch("copy", zeros(), zeros(FLAGS.WRITE_ONLY))


def test_write_to_a_mapped_buffer():
    """forbidden in kernel `fill`: … but the host has it mapped"""
    buffer = zeros()
    view, _ = cl.enqueue_map_buffer(queue, buffer, cl.map_flags.READ, 0, 8, np.int32)
    launch("fill", buffer, 0).wait()
    view.base.release()


def test_launches_that_nothing_orders():
    """launch-race in kernel `copy`: … and `fill` writes it at"""
    shared = zeros()
    launch("fill", shared, 0)
    launch("copy", zeros(), shared, on=other_queue)


def test_launches_on_a_queue_that_is_out_of_order():
    """launch-race in kernel `copy`"""
    loose = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    shared, on = zeros(), cl.CommandQueue(context, properties=loose)
    launch("fill", shared, 0, on=on)
    launch("copy", zeros(), shared, on=on)
    on.finish()


def test_launches_that_are_ordered_or_apart():
    shared = zeros(count=16)
    filled = launch("fill", shared, 0)
    launch("fill", shared, 8, on=other_queue)
    launch("copy", zeros(), shared, on=other_queue, after=[filled]).wait()
    launch("fill", shared, 0)
    queue.finish()
    launch("copy", zeros(), shared, on=other_queue)


def test_read_outside_an_image():
    """out-of-bounds in kernel `look`: work-item 4 reads `from` at (4, 0), but its size is 4x2"""
    launch("look", zeros(), picture(), 0)


def test_read_that_a_sampler_clamps():
    launch("look", zeros(), picture(), 1)


def test_read_of_the_wrong_type():
    """image in kernel `look`: work-item 0 reads `from` as `int`, but its channels are CL_FLOAT"""
    launch("look", zeros(), picture(), 2)


def test_write_outside_an_image():
    """out-of-bounds in kernel `paint`: work-item 4 writes `to` at (4, 0)"""
    launch("paint", picture(), 1)


def test_race_in_an_image():
    """race in kernel `paint`"""
    launch("paint", picture(), 0)
