"""The plain matrix product of kernels/ against OpenBLAS's sgemm, with as many threads."""

import ctypes
import random
import time
from array import array
from statistics import median

from .markdown import table
from .session import KERNELS, Failure, Session, argument_flags

SIZES = (512, 1024)
TURNS = 3
ROW_MAJOR, AS_IT_IS = 101, 111
SPIN_SECONDS = 0.3
"""OpenBLAS's threads spin for less than this after a call, and would take Kiln's cores."""


def openblas_seconds(size: int, budget: float) -> float:
    try:
        sgemm = ctypes.CDLL("libopenblas.so.0").cblas_sgemm
    except OSError as error:
        raise Failure(f"cannot load OpenBLAS: {error}") from error
    a, b, c = (array("f", (random.random() for _ in range(size * size))) for _ in range(3))
    pa, pb, pc = (ctypes.c_void_p(matrix.buffer_info()[0]) for matrix in (a, b, c))
    one, zero = ctypes.c_float(1), ctypes.c_float(0)
    samples: list[float] = []
    while len(samples) < 5 or sum(samples) < budget:
        start = time.perf_counter()
        sgemm(
            ROW_MAJOR, AS_IT_IS, AS_IT_IS, size, size, size, one, pa, size, pb, size, zero, pc, size
        )
        samples.append(time.perf_counter() - start)
    if abs(c[1] - sum(a[k] * b[k * size + 1] for k in range(size))) > 1e-2:
        raise Failure("OpenBLAS's product is wrong")
    time.sleep(SPIN_SECONDS)
    return median(samples)


def kiln_seconds(session: Session, size: int) -> float:
    inputs, output = f"random:{size * size}:-1:1", f"zeros:{size * size}"
    flags = argument_flags(M=size, N=size, K=size, A=inputs, B=inputs, C=output)
    # One peer is enough to check the result, and the last is the one that takes least long.
    file, checker = KERNELS / "matmul.toml", session.peers[-1:]
    [launch] = session.bench(file, f"--global={size},{size}", *flags, peers=checker)
    return float(launch["kiln"]["median_seconds"])


def row(session: Session, size: int) -> list[str]:
    turns = [
        (kiln_seconds(session, size), openblas_seconds(size, session.budget / 2))
        for _ in range(TURNS)
    ]
    kiln, openblas = (2 * size**3 / median(times) / 1e9 for times in zip(*turns, strict=True))
    return [str(size), f"{kiln:.0f}", f"{openblas:.0f}", f"{kiln / openblas:.0%}"]


def report(session: Session) -> None:
    headings = ["Size", "Kiln, GFLOP/s", "OpenBLAS, GFLOP/s", "Share"]
    table("A three-loop matrix product", headings, [row(session, size) for size in SIZES])
