"""`--check` against Oclgrind with race detection, on launches cut down until Oclgrind can end."""

import statistics
from pathlib import Path

from .markdown import duration, table
from .session import KERNELS, Failure, Session, argument_flags

OCLGRIND = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")

ITEMS = 1 << 16
DATA, ROOM = f"random:{ITEMS}", f"zeros:{ITEMS}"

# Oclgrind pays for every byte of a buffer, so buffers shrink with their launches.
LAUNCHES: dict[str, tuple[str, dict[str, object]]] = {
    "bitonic_sort": ("4096", {"keys": "random:8192", "sorted": "zeros:8192"}),
    "gemm": ("96,32", {}),
    "histogram": ("8192", {"data": "random:262144", "n": 262144}),
    "mandelbrot": ("128,64", {"picture": "zeros:8192", "width": 128, "height": 64}),
    "matmul": ("96,48", {}),
    "matmul_tiled": ("64,48", {}),
    "nbody": ("384", {}),
    "reduce": (f"{ITEMS}", {"data": DATA, "n": ITEMS}),
    "saxpy": (f"{ITEMS}", {"x": DATA, "y": DATA, "n": ITEMS}),
    "scan": (f"{ITEMS}", {"in": f"{DATA}:0:1000", "out": ROOM, "n": ITEMS}),
    "sobel": ("256,256", {"src": DATA, "dst": ROOM, "width": 256, "height": 256}),
    "transpose": ("256,256", {"in": DATA, "out": ROOM, "width": 256, "height": 256}),
}


def seconds(session: Session, kernel: str, oclgrind: Path) -> tuple[float, float]:
    """The launch alone, under Kiln's checker and under Oclgrind."""
    size, arguments = LAUNCHES[kernel]
    run = ["run", KERNELS / f"{kernel}.toml", f"--global={size}", *argument_flags(**arguments)]
    checked = [session.ask([*run, "--check"], session.peers[0], {}) for _ in range(3)]
    simulated = session.ask([*run, "--route=driver"], str(oclgrind), {"OCLGRIND_DATA_RACES": "1"})
    return statistics.median(one["run_seconds"] for one in checked), simulated["run_seconds"]


def report(session: Session) -> None:
    if not OCLGRIND.exists():
        raise Failure(f"{OCLGRIND} is missing: install Oclgrind")
    oclgrind = session.scratch / "oclgrind.icd"
    oclgrind.write_text(f"{OCLGRIND}\n")
    kernels = [kernel for kernel in LAUNCHES if kernel in (session.only or LAUNCHES)]
    if not kernels:
        raise Failure(f"the part `checker` has only {', '.join(LAUNCHES)}")
    times = {kernel: seconds(session, kernel, oclgrind) for kernel in kernels}
    rows = [
        [kernel, duration(ours), duration(theirs), f"{theirs / ours:.0f}"]
        for kernel, (ours, theirs) in times.items()
    ]
    mean = statistics.geometric_mean(theirs / ours for ours, theirs in times.values())
    table(
        "The checker",
        ["Kernel", "`--check`", "Oclgrind", "Times as fast"],
        [*rows, ["Geometric mean", "", "", f"{mean:.0f}"]],
    )
