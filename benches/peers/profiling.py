"""What `kiln exec --profile` costs the real programs, against Kiln's driver alone."""

from statistics import geometric_mean

from .markdown import ratio, table
from .real_programs import PROGRAMS, Times, command_of, measure
from .session import Session

ROUNDS = 2


def best(runs: list[Times]) -> tuple[dict[str, float], dict[str, float]]:
    jobs = runs[0].warm
    warm = {job: min(run.warm[job] for run in runs) for job in jobs}
    return warm, {job: min(run.first[job] for run in runs) for job in jobs}


def report(session: Session) -> None:
    wrapper = [session.kiln, "exec", "--own-driver", f"--profile={session.scratch}/profile", "--"]
    costs: dict[str, list[float]] = {}
    for program in session.only or PROGRAMS:
        command = command_of(session, program)
        runs = [
            measure(session, words, session.own_vendors())
            for words in [command, [*wrapper, *command]] * ROUNDS
        ]
        pairs = zip(best(runs[::2]), best(runs[1::2]), strict=True)
        costs[PROGRAMS[program]] = [
            geometric_mean(profiled[job] / plain[job] for job in plain) for plain, profiled in pairs
        ]
    costs["Geometric mean"] = list(map(geometric_mean, zip(*costs.values(), strict=True)))
    rows = [[name, *map(ratio, cost)] for name, cost in costs.items()]
    table("Time with the profiler, over time without", ["Program", "Warm", "First calls"], rows)
