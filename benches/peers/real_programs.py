"""Unmodified programs on Kiln's driver and on each peer: once with empty caches, and once more."""

import json
import subprocess
import tempfile
import time
from collections.abc import Sequence
from math import inf
from statistics import geometric_mean
from typing import NamedTuple

from .markdown import duration, ratio, table
from .session import HERE, Failure, Session
from .under_exec import environment_for, name_of

PROGRAMS = {
    "arrays": "CLBlast and PyOpenCL",
    "templates": "C++ libraries",
    "vision": "OpenCV",
    "molecules": "OpenMM",
    "networks": "tinygrad",
    "loops": "loopy",
    "boosting": "LightGBM",
    "filters": "ffmpeg",
    "hashes": "hashcat",
}
DEVICE_CHOICES = {"DEV": "CL", "OPENCV_OPENCL_DEVICE": ":CPU:"}
SHARE_OF_BUDGET = 0.4


class Times(NamedTuple):
    """Of one program on one driver. The first two are with empty caches.

    A job that gives a wrong result takes for ever.
    """

    process: float
    first: dict[str, float]
    warm: dict[str, float]


def command_of(session: Session, program: str) -> list[object]:
    if program != "templates":
        return [
            session.tools / "programs/bin/python",
            "-B",
            "-m",
            f"{__package__}.programs.{program}",
        ]
    built, source = session.scratch / program, HERE / "programs/templates.cpp"
    subprocess.run(["c++", "-O1", "-w", "-o", built, source, "-lclFFT", "-lOpenCL"], check=True)
    return [built]


def measure(session: Session, command: Sequence[object], vendors: str) -> Times:
    with tempfile.TemporaryDirectory(dir=session.scratch) as home:
        places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"], home)
        caches = {
            "KILN_CACHE": "1",
            "KILN_CACHE_DIR": f"{home}/kiln",
            "POCL_CACHE_DIR": f"{home}/pocl",
        }
        environment = environment_for(vendors) | places | caches | DEVICE_CHOICES
        # The programs' own threads would take the kernels' cores.
        environment["OPENBLAS_NUM_THREADS"] = "1"

        def run(key: str, seconds: float) -> dict[str, float]:
            words = [str(word) for word in (*command, seconds)]
            done = subprocess.run(
                words, env=environment, capture_output=True, text=True, check=False
            )
            if done.returncode != 0:
                raise Failure(
                    f"`{' '.join(words)}` failed with OCL_ICD_VENDORS={vendors}:\n{done.stderr}"
                )
            lines = (line for line in done.stdout.splitlines() if line.startswith("{"))
            jobs = map(json.loads, lines)
            return {job["job"]: job[key] if job["is_right"] else inf for job in jobs}

        start = time.perf_counter()
        first = run("first", 0)
        return Times(
            time.perf_counter() - start, first, run("warm", SHARE_OF_BUDGET * session.budget)
        )


def speed_up(seconds: Sequence[float]) -> float:
    """Kiln's come first."""
    return min(seconds[1:]) / seconds[0]


def summary(title: str, speed_ups: dict[str, float]) -> list[str]:
    least = min(speed_ups, key=lambda name: speed_ups[name])
    return [
        title,
        ratio(geometric_mean(speed_ups.values())),
        f"{ratio(speed_ups[least])} ({least})",
    ]


def report(session: Session) -> None:
    if unknown := set(session.only or []) - set(PROGRAMS):
        raise Failure(f"there is no program {', '.join(unknown)}; they are {', '.join(PROGRAMS)}")
    compare(session, {name: PROGRAMS[name] for name in session.only or PROGRAMS}, session.peers)


def report_sycl(session: Session) -> None:
    """dpctl ends at its first sum on pocl."""
    peers = [peer for peer in session.peers if name_of(peer) == "intel"]
    if not peers:
        raise Failure("the part `sycl` needs Intel's runtime as a peer")
    compare(session, {"sycl": "dpctl"}, peers)


def compare(session: Session, programs: dict[str, str], peers: Sequence[str]) -> None:
    drivers = [session.own_vendors(), *peers]
    jobs, processes = [], []
    warm: dict[str, float] = {}
    first: dict[str, float] = {}
    whole: dict[str, float] = {}
    for program, title in programs.items():
        command = command_of(session, program)
        # Otherwise the first driver would pay for reading the program's files from the disk.
        measure(session, command, drivers[0])
        times = [measure(session, command, vendors) for vendors in drivers]
        whole[title] = speed_up([each.process for each in times])
        processes.append([title, *(duration(each.process) for each in times), ratio(whole[title])])
        for job in times[0].warm:
            name = f"{title}: {job}"
            for vendors, each in zip(drivers, times, strict=True):
                if inf in (each.first[job], each.warm[job]):
                    wrong = f"{name} gave a wrong result on {name_of(vendors)}"
                    if vendors == drivers[0]:
                        raise Failure(wrong)
                    print(f"{wrong}, which is left out for it.\n")
            warm[name] = speed_up([each.warm[job] for each in times])
            first[name] = speed_up([each.first[job] for each in times])
            own = [duration(times[0].warm[job]), ratio(warm[name])]
            jobs.append([name, *own, duration(times[0].first[job]), ratio(first[name])])
    table(
        "Kiln's speed-up over the faster peer",
        ["", "Geometric mean", "Least"],
        [
            summary("Warm calls", warm),
            summary("First calls, from cold", first),
            summary("Whole processes, from cold", whole),
        ],
    )
    table("By job", ["Job", "Warm", "Faster peer", "First call", "Sooner"], jobs)
    headings = ["Program", "Kiln", *map(name_of, peers), "Sooner"]
    table("Whole processes, from cold", headings, processes)
