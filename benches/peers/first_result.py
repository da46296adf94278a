"""From source to first result in a new process, with empty caches and then with full ones."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

from . import hashcat
from .markdown import duration, ratio, table
from .session import Session

WARM_RUNS = 3
EVERY = 3
"""The part `warm` takes one in so many of kernels/, as each costs the peers a cold build."""


class Times(NamedTuple):
    compiler: str
    cold: float
    warm: float


def measure(session: Session, launch_file: Path, peer: str, route: str) -> Times:
    with tempfile.TemporaryDirectory(dir=session.scratch) as folder:
        cache = Path(folder)
        cold = session.run(launch_file, peer, route, cache)
        # A driver that wrote no file has no cache, and would take as long again.
        has_cache = any(path.is_file() for path in cache.rglob("*"))
        runs = [session.run(launch_file, peer, route, cache) for _ in range(WARM_RUNS * has_cache)]
    warm = median(run["compile_seconds"] for run in runs or [cold])
    return Times(cold["driver"] if route == "driver" else "Kiln", cold["compile_seconds"], warm)


def contest(session: Session, launch_file: Path) -> list[Times]:
    """Kiln comes first."""
    kiln = measure(session, launch_file, session.peers[0], "native")
    return [kiln, *(measure(session, launch_file, peer, "driver") for peer in session.peers)]


def row(name: str, seconds: Sequence[float]) -> list[str]:
    return [name, *map(duration, seconds), ratio(min(seconds[1:]) / seconds[0])]


def headings(times: list[Times]) -> list[str]:
    return ["", *(entry.compiler for entry in times), "Sooner than the faster peer"]


def report_warm(session: Session) -> None:
    files = session.launch_files()[:: 1 if session.only else EVERY]
    contests = [contest(session, file) for file in files]
    warm = [[times.warm for times in contest] for contest in contests]
    rows = [row(file.stem, seconds) for file, seconds in zip(files, warm, strict=True)]
    means = [geometric_mean(column) for column in zip(*warm, strict=True)]
    table("First result, caches warm", headings(contests[0]), [*rows, row("Geometric mean", means)])


def report_hashcat(session: Session) -> None:
    rows = []
    for attack in hashcat.ATTACKS:
        times = contest(session, hashcat.write_launch_file(attack, session.scratch))
        rows.append(row(f"{attack.algorithm}, cold", [entry.cold for entry in times]))
        rows.append(row(f"{attack.algorithm}, warm", [entry.warm for entry in times]))
    table("First result of a hashcat kernel", headings(times), rows)
