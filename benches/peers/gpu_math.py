"""The machine instructions of `x[i] = f(x[i])` on sm_90, from Kiln's PTX and from NVRTC's.

Both go through the same `ptxas`, and every instruction counts, those of rare paths too.
"""

import ctypes
import statistics
import struct
import subprocess
from collections.abc import Sequence
from pathlib import Path

from . import markdown
from .session import Failure, Session

ARCH = "sm_90"
INSTRUCTION = struct.Struct("<H14x")
NOP = 0x7918
UNARY = [
    *("exp", "exp2", "exp10", "expm1", "log", "log2", "log10", "log1p", "sqrt", "rsqrt", "cbrt"),
    *("sin", "cos", "tan", "sinpi", "cospi", "asin", "acos", "atan"),
    *("sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "erf", "erfc"),
]
BINARY = ["pow", "atan2", "hypot", "fmod"]
# The type, and whether fast math is on.
COLUMNS = [("float", False), ("float", True), ("double", False), ("double", True)]


def output(*command: object) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        raise Failure(f"`{' '.join(words)}` failed")
    return done.stdout


def statement(function: str, suffix: str = "") -> str:
    return f"x[i] = {function}{suffix}(x[i]{', y[i]' if function in BINARY else ''});"


def kiln_ptx(session: Session, functions: Sequence[str], real: str, is_fast: bool) -> str:
    source = session.scratch / "k.cl"
    source.write_text(
        "".join(
            f"kernel void k_{function}(global {real} *x, global {real} *y) "
            f"{{ int i = get_global_id(0); {statement(function)} }}\n"
            for function in functions
        )
    )
    options = ["-cl-fast-relaxed-math"] if is_fast else []
    return output(session.kiln, "compile", source, "--emit=ptx", f"--arch={ARCH}", *options)


def nvrtc_ptx(nvrtc: ctypes.CDLL, functions: Sequence[str], real: str, is_fast: bool) -> str:
    source = "".join(
        f'extern "C" __global__ void k_{function}({real} *x, {real} *y) {{ '
        "int i = blockIdx.x * blockDim.x + threadIdx.x; "
        f"{statement(function, 'f' if real == 'float' else '')} }}\n"
        for function in functions
    )
    # By default CUDA rounds division and square roots correctly, which OpenCL need not.
    options = [b"--use_fast_math"] if is_fast else [b"--prec-div=false", b"--prec-sqrt=false"]
    options.append(f"--gpu-architecture={ARCH.replace('sm', 'compute')}".encode())
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"k.cu", 0, None, None)
    if nvrtc.nvrtcCompileProgram(program, len(options), (ctypes.c_char_p * len(options))(*options)):
        raise Failure(f"NVRTC refuses this:\n{source}")
    nvrtc.nvrtcGetPTXSize(program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetPTX(program, text)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    return text.value.decode()


def count_instructions(session: Session, ptx: str, functions: Sequence[str]) -> list[int]:
    """A kernel's section also holds what it calls, and is padded with `NOP`."""
    source, binary = session.scratch / "k.ptx", session.scratch / "k.cubin"
    source.write_text(ptx)
    output(session.tools / "ptxas/bin/ptxas", f"-arch={ARCH}", "-o", binary, source)
    sections = [f"--dump-section=.text.k_{name}={session.scratch / name}" for name in functions]
    output("llvm-objcopy-22", *sections, binary, "/dev/null")
    codes = [(session.scratch / name).read_bytes() for name in functions]
    return [sum(opcode != NOP for (opcode,) in INSTRUCTION.iter_unpack(code)) for code in codes]


def load_nvrtc(tools: Path) -> ctypes.CDLL:
    folder = tools / "nvrtc/libraries"
    # NVRTC looks for this by name alone.
    ctypes.CDLL(str(next(folder.glob("libnvrtc-builtins.so.*"))))
    return ctypes.CDLL(str(folder / "libnvrtc.so.12"))


def report(session: Session) -> None:
    nvrtc, functions = load_nvrtc(session.tools), session.only or [*UNARY, *BINARY]
    columns = []
    for real, is_fast in COLUMNS:
        both = (
            kiln_ptx(session, functions, real, is_fast),
            nvrtc_ptx(nvrtc, functions, real, is_fast),
        )
        pairs = list(
            zip(*(count_instructions(session, ptx, functions) for ptx in both), strict=True)
        )
        mean = statistics.geometric_mean(ours / theirs for ours, theirs in pairs)
        columns.append([*(f"{ours} / {theirs}" for ours, theirs in pairs), markdown.ratio(mean)])
    rows = zip([*functions, "Geometric mean"], *columns, strict=True)
    headings = ["Function", *(f"{real}{', fast' * is_fast}" for real, is_fast in COLUMNS)]
    markdown.table(f"Machine instructions on {ARCH}, Kiln's / NVRTC's", headings, rows)
