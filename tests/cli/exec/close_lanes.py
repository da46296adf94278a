"""Gathers from nearby places, and from tables of bytes, between pages that may not be read."""

import ctypes
import mmap

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

# Each reads the bytes at an offset, unless that is negative.
LOADS = {
    "one": (1, 1, "*p"),
    "two": (2, 2, "*(global const ushort *)p"),
    "pair": (2, 1, "as_ushort(vload2(0, p))"),
    "three": (3, 1, "as_uint((uchar4)(vload3(0, p), 0))"),
    "four": (4, 1, "as_uint(vload4(0, p))"),
    "word": (4, 4, "*(global const uint *)p"),
}
KERNEL = """
kernel void {name}(global uint *out, global const int *at, global const uchar *bytes) {{
    int i = get_global_id(0);
    global const uchar *p = bytes + at[i];
    if ({test}) out[i] = {load};
}}
"""
LOOK_UP = """
kernel void look_up(global uint *out, global const int *at, global const uchar *bytes) {
    int i = get_global_id(0);
    out[i] = bytes[at[i] & 255] + 256 * bytes[(uchar)(at[i] >> 8)];
}
"""

PAGE, ITEMS = mmap.PAGESIZE, 4096
pages = mmap.mmap(-1, 4 * PAGE)
for guard in [0, 3 * PAGE]:
    address = ctypes.addressof(ctypes.c_char.from_buffer(pages, guard))
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(address), PAGE, 0) == 0
random = np.random.default_rng(0)
memory = np.frombuffer(memoryview(pages)[PAGE : 3 * PAGE], np.uint8)
memory[:] = random.integers(0, 256, memory.size)

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
source = LOOK_UP + "".join(
    KERNEL.format(name=name + suffix, test=test, load=load)
    for name, (_, _, load) in LOADS.items()
    for suffix, test in [("", "true"), ("_masked", "at[i] >= 0")]
)
kernels = {k.function_name: k for k in cl.Program(queue.context, source).build().all_kernels()}


def run(name, offsets, table):
    buffer = cl.Buffer(queue.context, cl.mem_flags.USE_HOST_PTR, hostbuf=table)
    at = cl_array.to_device(queue, offsets.astype(np.int32))
    out = cl_array.to_device(queue, np.zeros(ITEMS, np.uint32))
    kernels[name](queue, (ITEMS,), None, out.data, at.data, buffer)
    return out.get()


ids = np.arange(ITEMS)
for name, (size, align, _) in LOADS.items():
    last = (memory.size - size) // align
    # Near each end of the memory and across the border of its pages, in and just out of a window.
    starts = random.choice([0, PAGE // align - 9, last - 70, last - 9], ITEMS // 16).repeat(16)
    patterns = [
        ids * last // (ITEMS - 1),
        last - ids // 3,
        starts + ids % 16 // 2,
        starts + ids % 16 % 11 + ids % 16 // 11 * 50,
        starts + np.sort(random.integers(0, 66 // align, (ITEMS // 16, 16))).ravel(),
        random.integers(0, last + 1, ITEMS),
    ]
    for pattern in patterns:
        offsets = align * np.minimum(pattern, last)
        words = sum(memory[offsets + byte].astype(np.uint32) << 8 * byte for byte in range(size))
        assert (run(name, offsets, memory) == words).all(), name
        is_active = random.random(ITEMS) < 0.8
        found = run(name + "_masked", np.where(is_active, offsets, -(1 << 29)), memory)
        assert (found == np.where(is_active, words, 0)).all(), name

for table in [memory[:256], memory[-256:], memory[-100:]]:
    low, high = random.integers(0, table.size, (2, ITEMS))
    expected = table[low] + 256 * table[high].astype(np.uint32)
    assert (run("look_up", low + 256 * high, table) == expected).all()
