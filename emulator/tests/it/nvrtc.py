"""Prints the PTX that NVRTC makes of standard input. The argument is its library."""

import ctypes
import sys


def main() -> None:
    nvrtc = ctypes.CDLL(sys.argv[1])
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), sys.stdin.buffer.read(), b"k.cu", 0, None, None)
    options = (ctypes.c_char_p * 1)(b"--gpu-architecture=compute_90")
    failed = nvrtc.nvrtcCompileProgram(program, 1, options)
    part = "nvrtcGetProgramLog" if failed else "nvrtcGetPTX"
    getattr(nvrtc, part + "Size")(program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value)
    getattr(nvrtc, part)(program, text)
    print(text.value.decode())
    sys.exit(failed)


main()
