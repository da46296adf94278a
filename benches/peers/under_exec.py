"""Unmodified programs, with and without `kiln exec`. The runs take turns."""

import json
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from .markdown import duration, ratio, table
from .session import HERE, Failure, Session

Times = dict[str, float]


def environment_for(peer: str) -> dict[str, str]:
    environment = {**os.environ, "OCL_ICD_VENDORS": peer}
    # Intel's runtime vanishes from a process that has loaded an older C++ library, as numpy does.
    own_library = Path(peer).parents[2] / "lib/libstdc++.so.6"
    if own_library.exists():
        environment["LD_PRELOAD"] = str(own_library)
    return environment


def run(session: Session, peer: str, with_kiln: bool, program: Sequence[object]) -> Times:
    environment = environment_for(peer)
    prefix = [session.kiln, "exec", "--strict", "--"] if with_kiln else []
    command = [str(word) for word in (*prefix, *program)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise Failure(f"`{' '.join(command)}` failed with OCL_ICD_VENDORS={peer}:\n{done.stderr}")
    times: Times = json.loads(done.stdout)
    return times


def medians(
    session: Session, rivals: Sequence[tuple[str, bool]], turns: int, *program: object
) -> list[Times]:
    command = [*program, session.budget / turns]
    rounds = [[run(session, *rival, command) for rival in rivals] for _ in range(turns)]
    return [
        {name: median(times[name] for times in own) for name in own[0]}
        for own in zip(*rounds, strict=True)
    ]


def name_of(peer: str) -> str:
    return Path(peer).parents[2].name


def build_host_calls(session: Session) -> Path:
    program, source = session.scratch / "host_calls", HERE / "host_calls.c"
    subprocess.run(["cc", "-O2", "-o", program, source, "-l:libOpenCL.so.1"], check=True)
    return program


def report_calls(session: Session) -> None:
    program = build_host_calls(session)
    rows = []
    for peer in session.peers:
        kiln, own = medians(session, [(peer, True), (peer, False)], 7, program)
        for name, time in kiln.items():
            figures = [duration(time), duration(own[name]), ratio(time / own[name])]
            rows.append([name_of(peer), name, *figures])
    headings = ["Driver", "Call", "Kiln's", "The driver's own", "Kiln's over that"]
    table("Calls under `kiln exec`", headings, rows)
