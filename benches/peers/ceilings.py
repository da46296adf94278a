"""What the machine can do at most: the best that any compiler makes of kernels written for that."""

from dataclasses import dataclass

from .session import HERE, Session, argument_flags

SOURCE = HERE / "ceilings.cl"

STREAM_BYTES = 16 << 20
"""About as much memory as the kernels that are bound by it use."""


@dataclass
class Ceilings:
    operations_per_second: float
    bytes_per_second: float

    @staticmethod
    def measure(session: Session) -> "Ceilings":
        floats = STREAM_BYTES // 4
        data = argument_flags(data=f"fill:{floats}:1")
        read = STREAM_BYTES / shortest_time(session, "read", floats // 4, data)
        update = 2 * STREAM_BYTES / shortest_time(session, "update", floats, data)
        return Ceilings(max(arithmetic(session, lanes) for lanes in (1, 8)), max(read, update))


def arithmetic(session: Session, lanes: int) -> float:
    items, rounds = 8192 // lanes, 1000
    flags = argument_flags(data=f"random:{items}", scale=0.5, shift=1, rounds=rounds)
    flags.append(f"-DREAL=float{lanes if lanes > 1 else ''}")
    return 2 * 10 * rounds * lanes * items / shortest_time(session, "arithmetic", items, flags)


def shortest_time(session: Session, kernel: str, items: int, flags: list[str]) -> float:
    [launch] = session.bench(SOURCE, f"--kernel={kernel}", f"--global={items}", *flags)
    return min(float(timing["median_seconds"]) for timing in [launch["kiln"], *launch["peers"]])
