"""Every kernel of kernels/: run time, share of the machine's peak, and the cold first result."""

from statistics import geometric_mean

from . import chart
from .ceilings import STREAM_BYTES, Ceilings
from .markdown import duration, ratio, table
from .session import Failure, Json, Session
from .work import AWKWARD, ORDINARY, WORK


def speed_ups(launch: Json, key: str) -> list[float]:
    """Over each peer, and then over the faster one."""
    ratios = [peer[key] / launch["kiln"][key] for peer in launch["peers"]]
    return [*ratios, min(ratios)]


def share(launch: Json, ceilings: Ceilings) -> str:
    """Of the ceiling that the kernel comes nearer to."""
    work, seconds = WORK[launch["name"]], launch["kiln"]["median_seconds"]
    arithmetic = work.operations / seconds / ceilings.operations_per_second
    memory = work.bytes / seconds / ceilings.bytes_per_second
    return f"{arithmetic:.0%} FLOP/s" if arithmetic > memory else f"{memory:.0%} memory"


def row(launch: Json, ceilings: Ceilings) -> list[str]:
    kiln = launch["kiln"]
    return [
        launch["name"],
        duration(kiln["median_seconds"]),
        f"{kiln['spread']:.0%}",
        share(launch, ceilings),
        *map(ratio, speed_ups(launch, "median_seconds")),
        duration(kiln["compile_seconds"]),
        ratio(speed_ups(launch, "compile_seconds")[-1]),
    ]


def summary(title: str, launches: list[Json], key: str) -> list[str]:
    columns = list(zip(*(speed_ups(launch, key) for launch in launches), strict=True))
    least, name = min(zip(columns[-1], (launch["name"] for launch in launches), strict=True))
    means = [ratio(geometric_mean(column)) for column in columns]
    return [title, *means, f"{ratio(least)} ({name})"]


def report(session: Session) -> None:
    files = session.launch_files()
    if uncounted := [file.stem for file in files if file.stem not in WORK]:
        raise Failure(f"work.py does not count the work of {', '.join(uncounted)}")
    ceilings = Ceilings.measure(session)
    launches = session.bench(*files)
    peers = [peer["driver"] for peer in launches[0]["peers"]]

    sets = {
        kind: members
        for kind, names in {"ordinary": ORDINARY, "awkward": AWKWARD}.items()
        if (members := [launch for launch in launches if launch["name"] in names])
    }
    measures = {"Run time": "median_seconds", "First result, caches off": "compile_seconds"}
    table(
        "Kiln's speed-up, geometric mean",
        ["", *peers, "Faster peer", "Least"],
        [
            summary(f"{title}: {len(members)} {kind} kernels", members, key)
            for title, key in measures.items()
            for kind, members in sets.items()
        ],
    )
    table(
        "By kernel",
        ["Kernel", "Run", "Spread", "Of peak", *peers, "Faster peer", "First result", "Sooner"],
        [row(launch, ceilings) for launch in launches],
    )
    print(
        f"The peaks are {ceilings.operations_per_second / 1e9:.0f} GFLOP/s, and"
        f" {ceilings.bytes_per_second / 1e9:.0f} GB/s over {STREAM_BYTES >> 20} MiB.\n"
    )
    if session.chart:
        bars = {launch["name"]: speed_ups(launch, "median_seconds")[-1] for launch in launches}
        caption = f"Against the faster of {' and '.join(peers)}, kernel by kernel"
        session.chart.write_text(chart.draw(bars, caption), encoding="utf-8")
        print(f"The chart is in {session.chart}.\n")
