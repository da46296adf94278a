"""A kernel that does nothing, from the enqueue to the end of the wait, in each driver's queue."""

from .ceilings import SOURCE
from .markdown import duration, ratio, table
from .session import Session, argument_flags

SIZES = (1, 4096)


def row(session: Session, peer: str, items: int) -> list[str]:
    flags = ["--kernel=nothing", f"--global={items}", *argument_flags(data="zeros:1")]
    [launch] = session.bench(SOURCE, *flags, peers=[peer])
    kiln, own = (timing["median_seconds"] for timing in [launch["kiln"], *launch["peers"]])
    return [launch["kiln"]["driver"], str(items), duration(kiln), duration(own), ratio(kiln / own)]


def report(session: Session) -> None:
    table(
        "An empty launch",
        ["Driver", "Work-items", "Kiln's", "The driver's own", "Kiln's over that"],
        [row(session, peer, items) for peer in session.peers for items in SIZES],
    )
