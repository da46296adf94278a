"""The work in each launch file of kernels/, as reckoned from its source.

Operations are those on data, floating-point or integer, with a multiply-add as two. A division, a
root or a transcendental function counts as one, so kernels that are full of them show a low share.
Bytes count each number that must be read or written once, however often the kernel does so.
"""

from typing import NamedTuple


class Work(NamedTuple):
    operations: float
    bytes: float


def each(count: float, operations: float, bytes_: float) -> Work:
    return Work(count * operations, count * bytes_)


ORDINARY = {
    "atax": each(1536 * 2048, 2, 4),
    "bfs": each(262144, 0.5 * 6, 1 + 1 + 8 + 0.5 * 6 * 4 + 0.5 * 5),
    "bilateral": each(320 * 240, 25 * 20 + 4, 32),
    "binomial": each(256, 3 * 255 * 256 / 2 + 5 * 256, 16),
    "bitonic_sort": each(262144, 36, 8),
    "black_scholes": each(500000, 61, 20),
    "convolve": each(1024 * 768, 2 * 25, 8),
    # About half of the atoms are within the cut-off.
    "coulomb": each(256 * 192, 256 * (9 + 0.5 * 7), 4),
    "covariance": each(512 * 513 / 2, 2 * 256, 12),
    "fdtd": each(1024 * 1024, 6, 20),
    "fft": each(131072, 8 * 14, 32),
    "gemm": each(384 * 384, 2 * 384, 16),
    "gemv": each(4096 * 1000, 2, 4),
    "gesummv": each(1280 * 1280, 4, 8),
    "heat3d": each(128**3, 9, 8),
    "histogram": each(2097152, 1, 1),
    "hotspot": each(64 * 64, 15 * (14 * 14 + 12 * 12), 12 * 12 * 12),
    "jacobi": each(2048 * 1024, 6, 12),
    # The mean escape times of the two pictures are 34 and 78 steps.
    "julia": each(640 * 400, 11 * 34, 2),
    "kmeans": each(100000, 16 * (3 * 12 + 1), 52),
    "lavamd": each(1600, 1900 * 23, 52),
    "mandelbrot": each(800 * 512, 11 * 78, 4),
    "matmul": each(384 * 384, 2 * 384, 12),
    "matmul_tiled": each(384 * 384, 2 * 384, 12),
    "median": each(1280 * 720, 4 * 30, 8),
    "monte_carlo": each(32768, 32 * 22, 8),
    "murmur3": each(524288, 6 * 7 + 10, 32),
    "nbody": each(2048, 2048 * 19, 64),
    "nearest": each(1500000, 6, 12),
    "pagerank": each(65536, 2 * 23.5, 20 + 4 * 23.5),
    "pathfinder": each(100000, 3 * 20, 4 * 22),
    "reduce": each(1048576, 1, 4),
    "saxpy": each(4194304, 2, 12),
    "scan": each(1048576, 8, 8),
    "sha256": each(65536, 48 * 13 + 64 * 22, 64),
    "sobel": each(1920 * 1080, 19, 2),
    "spmv_csr": each(131072, 2 * 21, 12 + 8 * 21),
    "spmv_ell": each(131072, 2 * 15, 8 + 8 * 16),
    "srad": each(502 * 916, 33, 24),
    "syrk": each(384 * 384, 2 * 256, 11),
    "transpose": each(2000 * 1500, 0, 8),
}

# Shapes from public suites on which a vectoriser easily loses. They have a mean of their own.
AWKWARD = {
    "chunked_rows": each(524288, 2, 12),
    "clamped_tile": each(64 * 64, 5 * (14**2 + 12**2 + 10**2 + 8**2), 256 * 8),
    "few_active_lanes": each(262144, 1 + 6 / 8, 1 + (8 + 6 * 5 + 3 * 5) / 8),
    "lifted_rows": each(1024 * 256, 12, 48),
    "line_of_records": each(1020 * 64, 5 + 5 * (2 + 3 + 4 + 13), 5 * 8 * 4),
    "mostly_idle": each(256 * 256, 2, 8),
    "narrow_groups": each(8192, 1024 * 14, 4),
    "native_roots": each(4096, 2048 * 10, 12),
    "phasor_sum": each(8192, 512 * 7, 12),
    "pointer_two_steps": each(4096 * 256, 2, 4),
    "relaxed_sum": each(1048576, 2, 8),
    "row_recurrence": each(1024 * 1024, 5, 20),
    "same_in_every_group": each(131072 * 7, 10, 16),
    "small_table_search": each(2048, 1024 * 6, 68),
    "split_ids": each(1048576, 8, 8),
}

WORK = ORDINARY | AWKWARD
