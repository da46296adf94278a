"""Source to SPIR-V, as whole processes: against clang, and against a source a tenth the size."""

import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from . import hashcat, markdown
from .session import KERNELS, Failure, Session

# Without optimisation clang is at its fastest and smallest.
CLANG = ["clang-22", "--target=spirv64", "-cl-std=CL1.2", "-O0", "-c"]
ROUNDS = 5


class Cost(NamedTuple):
    seconds: float
    kibibytes: int


def run(command: Sequence[object]) -> float:
    words = [str(word) for word in command]
    start = time.perf_counter()
    done = subprocess.run(words, env={**os.environ, "KILN_CACHE": "0"}, check=False)
    if done.returncode != 0:
        raise Failure(f"`{' '.join(words)}` failed")
    return time.perf_counter() - start


def measure(session: Session, *commands: Sequence[object]) -> list[Cost]:
    """The commands take turns, and each one's best time counts."""
    output = ["-o", session.scratch / "out.spv"]
    rounds = [[run([*command, *output]) for command in commands] for _ in range(ROUNDS)]
    costs, peak = [], session.scratch / "peak"
    for command, times in zip(commands, zip(*rounds, strict=True), strict=True):
        # A child of Python's would start with Python's own peak.
        run(["/usr/bin/time", "-f%M", "-o", peak, *command, *output])
        if command[0] == session.kiln:
            run(["spirv-val", output[1]])
        costs.append(Cost(min(times), int(peak.read_text())))
    return costs


def row(name: str, small: Cost, large: Cost) -> list[str]:
    return [
        name,
        *(markdown.duration(cost.seconds) for cost in (small, large)),
        markdown.ratio(large.seconds / small.seconds),
        *(f"{cost.kibibytes / 1024:.1f} MiB" for cost in (small, large)),
        markdown.ratio(large.kibibytes / small.kibibytes),
    ]


def geometric_mean(costs: Sequence[Cost]) -> Cost:
    seconds, kibibytes = map(statistics.geometric_mean, zip(*costs, strict=True))
    return Cost(seconds, round(kibibytes))


def against_clang(session: Session) -> None:
    def both(source: Path, options: Sequence[str]) -> list[Cost]:
        words = [source, *options]
        return measure(session, [session.kiln, "compile", *words], [*CLANG, *words])

    small = {source.stem: both(source, ["-w"]) for source in sorted(KERNELS.glob("*.cl"))}
    worst = min(small, key=lambda name: small[name][1].seconds / small[name][0].seconds)
    rows = [
        row("kernels/, geometric mean", *map(geometric_mean, zip(*small.values(), strict=True))),
        row(f"kernels/, the worst: {worst}", *small[worst]),
    ]
    for attack in hashcat.ATTACKS:
        source = hashcat.SOURCES / f"{attack.mode}_a0-pure.cl"
        costs = both(source, hashcat.build_options(attack, digest_words=8))
        rows.append(row(f"hashcat's {attack.algorithm}", *costs))
    headings = ["Source", "Kiln", "clang", "Ratio", "Kiln's memory", "clang's memory", "Ratio"]
    markdown.table("Source to SPIR-V", headings, rows)


def step(number: int) -> str:
    return (
        f"for (int i = 0; i < n; i++) {{ if (p[i] > {number}) x += p[i + {number}] * x;"
        f" else q[i] = x = sqrt(x + {number}); }}\n"
    )


def many_kernels(count: int) -> str:
    return "".join(one_kernel(10, f"k{number}") for number in range(count // 10))


def one_kernel(count: int, name: str = "k") -> str:
    steps = "".join(map(step, range(count)))
    return f"kernel void {name}(global float *p, global float *q, int n, float x) {{\n{steps}}}\n"


def growth(session: Session) -> None:
    rows = []
    for name, generate in (("many kernels", many_kernels), ("one kernel", one_kernel)):
        sources = [session.scratch / "small.cl", session.scratch / "large.cl"]
        for source, count in zip(sources, (500, 5000), strict=True):
            source.write_text(generate(count))
        costs = measure(session, *([session.kiln, "compile", source] for source in sources))
        rows.append(row(name, *costs))
    headings = ["Source", "500 loops", "5,000 loops", "Ratio", "Memory", "Memory", "Ratio"]
    markdown.table("A source ten times as large", headings, rows)


def report(session: Session) -> None:
    against_clang(session)
    growth(session)
