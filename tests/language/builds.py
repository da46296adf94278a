"""Builds programs through OpenCL's API and prints what they give. builds.rs checks that."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pyopencl as cl

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)


def results(program: cl.Program, count: int) -> list[int]:
    out = np.zeros(count, np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, out.nbytes)
    cl.Kernel(program, "k")(queue, (count,), None, buffer)
    cl.enqueue_copy(queue, out, buffer)
    return [int(number) for number in out]


def macros(*lines: str) -> None:
    source = """
        #define QUOTED(...) #__VA_ARGS__
        #define TEXT(...) QUOTED(__VA_ARGS__)
        constant char text[256] = TEXT(A|B|C|D|E|F);
        kernel void k(global int *out) { out[get_global_id(0)] = text[get_global_id(0)]; }
    """
    for line in lines:
        # `Program.build` would split the line and join it again.
        program = cl._cl._Program(context, source)
        program._build(line.encode(), context.devices)
        print(bytes(results(cl.Program(program), 256)).rstrip(b"\0").decode())


def linking() -> None:
    library = """
        int declared(int); inline int declared(int x) { return 3 * x; }
        extern inline int said(int x) { return 40 * x; }
        inline int later(int x) { return 500 * x; } extern int later(int);
        inline int own(int x) { return -1; }
        __attribute__((weak)) int replaced(int x) { return -1; }
        __attribute__((overloadable)) float floor(float x) { return 2; }
        __attribute__((overloadable)) int which(global int *p) { return 11; }
        __attribute__((overloadable)) int which(const global int *p) { return 12; }
    """
    main = """
        int declared(int), said(int), later(int);
        inline int own(int x) { return 6000 * x; }
        int replaced(int x) { return 70000 * x; }
        __attribute__((overloadable)) float floor(float);
        __attribute__((overloadable)) int which(global int *), which(const global int *);
        size_t __attribute__((overloadable)) get_global_id(uint);
        kernel void k(global int *out) {
            int all[] = {declared(1), said(1), later(1), own(1), replaced(1), floor(9.5f),
                         which(out), which((const global int *)out)};
            out[get_global_id(0)] = all[get_global_id(0)];
        }
    """
    objects = [cl.Program(context, text).compile() for text in (library, main)]
    print(*results(cl.link_program(context, objects, ["-cl-no-signed-zeroes"]), 8))


def has_include() -> None:
    """One header goes after the build, and another comes."""
    source = """
        #if __has_include("before.h") && !__has_include(<after.h>)
        kernel void k(global int *out) { *out = 1; }
        #else
        kernel void k(global int *out) { *out = 2; }
        #endif
    """
    for is_linked in (False, True):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "before.h").touch()
            program, options = cl.Program(context, source), ["-I", folder]
            if is_linked:
                program = cl.link_program(context, [program.compile(options)])
            else:
                program = program.build(options)
            Path(folder, "before.h").rename(Path(folder, "after.h"))
            loaded = cl.Program(context, context.devices, program.binaries).build()
            print(*results(program, 1), *results(loaded, 1))


def encodings() -> None:
    """A source goes in as bytes, and again through its binary."""
    kernel = b'kernel void k(global int *out) { *out = (uchar)"%s"[0]; }'
    for source in (b"// caf\xe9\n" + kernel % "é".encode(), kernel % "\ufffd".encode()):
        program = cl.Program(context, source).build()
        loaded = cl.Program(context, context.devices, program.binaries).build()
        print(*results(program, 1), *results(loaded, 1))
    try:
        cl.Program(context, kernel % b"\xe9").build()
    except cl.RuntimeError as error:
        print(error)


globals()[sys.argv[1]](*sys.argv[2:])
