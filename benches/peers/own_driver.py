"""Kiln's own driver, beside the peers and beside the layer over them. The runs take turns."""

import json
import subprocess
import time
from pathlib import Path
from statistics import geometric_mean, median

from .markdown import duration, ratio, table
from .session import Session
from .under_exec import build_host_calls, medians, name_of

TURNS = 7


def seconds_to_context(program: Path, vendors: str) -> float:
    """The program reads the same clock once it has its context."""
    start = time.monotonic()
    printed = subprocess.check_output([program], env={"OCL_ICD_VENDORS": vendors})
    return float(json.loads(printed)["context"]) - start


def report_calls(session: Session, driver: str) -> None:
    program, drivers = build_host_calls(session), [driver, *session.peers]
    columns = medians(session, [(each, False) for each in drivers], TURNS, program)
    starts = [[seconds_to_context(program, each) for each in drivers] for _ in range(TURNS)]
    for times, own_starts in zip(columns, zip(*starts, strict=True), strict=True):
        times["From process start to a context"] = median(own_starts)
    rows = []
    for name in columns[0]:
        kiln, *peers = (times[name] for times in columns)
        rows.append([name, *map(duration, [kiln, *peers]), ratio(min(peers) / kiln)])
    headings = ["Call", "Kiln", *map(name_of, session.peers), "The faster over Kiln"]
    table("Calls on Kiln's driver", headings, rows)


def report_kernels(session: Session, driver: str) -> None:
    """Under `kiln exec`, what `kiln bench` takes for a peer's own compiler is the layer."""
    against = [f"--against={each}" for each in (driver, *session.peers)]
    flags = ["--device=kiln", "--schedule=default", f"--budget={session.budget}", *against]
    bench = [session.kiln, "bench", *session.launch_files(), *flags]
    results = session.ask(["exec", "--strict", "--quiet", "--", *bench], session.peers[0], {})
    times = {
        launch["name"]: [peer["median_seconds"] for peer in launch["peers"]]
        for launch in results["launches"]
    }
    rows = []
    for column, peer in enumerate(session.peers, start=1):
        gains = sorted((each[column] / each[0], name) for name, each in times.items())
        ends = [f"{ratio(gain)} ({name})" for gain, name in (gains[0], gains[-1])]
        rows.append([name_of(peer), ratio(geometric_mean(gain for gain, _ in gains)), *ends])
    headings = ["The layer over", "Geometric mean", "Least", "Most"]
    table(f"The driver's speed-up over the layer, on {len(times)} kernels", headings, rows)


def report(session: Session) -> None:
    driver = session.own_vendors()
    report_calls(session, driver)
    report_kernels(session, driver)
