"""What `kiln tune` gains over the default, and over a random search with the same budget."""

from pathlib import Path
from statistics import geometric_mean, median

from . import markdown
from .session import Json, Session

SEARCHES = ("guided", "random")
# How often each winner and the default are measured afresh, in turn.
ROUNDS = 5


def fresh_speedups(session: Session, launch_file: Path, winners: list[Path]) -> list[float]:
    def seconds(schedule: object) -> float:
        (launch,) = session.bench(launch_file, peers=session.peers[:1], schedule=schedule)
        return float(launch["kiln"]["median_seconds"])

    schedules = ["default", *winners]
    rounds = [[seconds(each) for each in schedules] for _ in range(ROUNDS if winners else 0)]
    places = range(1, len(schedules))
    return [median(times[0] / times[place] for times in rounds) for place in places]


def compare(session: Session, launch_file: Path) -> list[tuple[Json, float]]:
    """The findings and the speed-up of each search. One with no winner leaves the default."""
    files = [session.scratch / f"{search}.mlir" for search in SEARCHES]
    found = [session.tune(launch_file, *pair) for pair in zip(SEARCHES, files, strict=True)]
    winners = [file for file, each in zip(files, found, strict=True) if each["winner"]]
    speedups = iter(fresh_speedups(session, launch_file, winners))
    return [(each, next(speedups) if each["winner"] else 1.0) for each in found]


def report(session: Session) -> None:
    results = {file.stem: compare(session, file) for file in session.launch_files()}
    rows = []
    for name, searches in results.items():
        winner = searches[0][0]["winner"] or {}
        settings = " ".join(f"{key}={value}" for key, value in winner.items())
        figures = [markdown.ratio(speedup) for _, speedup in searches]
        rows.append([name, *figures, str(len(searches[0][0]["trials"])), settings or "default"])
    columns = zip(*results.values(), strict=True)
    means = [geometric_mean(speedup for _, speedup in column) for column in columns]
    rows.append(["geometric mean", *map(markdown.ratio, means), "", ""])
    markdown.table(
        f"Speed-up over the default after {session.search_budget:g} seconds of tuning",
        ["Kernel", "Guided", "Random", "Candidates", "The guided search's winner"],
        rows,
    )
