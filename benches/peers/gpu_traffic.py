"""What a kernel asks of a GPU's global memory, plain and in the variants that would be tried.

The emulator counts the sectors of 32 bytes that each request of a warp touches, and checks that
each variant leaves the same bits. As on a card, one that spills registers is left out, which here
`ptxas` tells. No card is used.
"""

import re
import statistics
import subprocess
import tempfile
import tomllib
from pathlib import Path
from typing import NamedTuple

from .markdown import ratio, table
from .session import Failure, Session

ARCH = "90"

# The emulator is slow, so only a corner of each range runs, of at most these sizes.
CORNERS = {1: [8192], 2: [128, 64], 3: [128, 32, 4]}


class Counts(NamedTuple):
    plain: int
    best: int
    tried: int
    left_out: int
    spilled: int


def corner_of(launch_file: Path) -> str:
    launch = tomllib.loads(launch_file.read_text())
    sizes, local = (
        value if isinstance(value, list) else [value]
        for value in (launch["global"], launch.get("local", [1, 1, 1]))
    )
    sides = zip(sizes, CORNERS[len(sizes)], local, strict=False)
    return ",".join(str(min(size, max(most // group, 1) * group)) for size, most, group in sides)


def spilled_bytes(session: Session, ptx: Path) -> int:
    ptxas = str(session.tools / "ptxas/bin/ptxas")
    words = [ptxas, f"-arch=sm_{ARCH}", "-v", "-o", "/dev/null", str(ptx)]
    log = subprocess.run(words, capture_output=True, text=True, check=True).stderr
    return sum(map(int, re.findall(r"(\d+) bytes spill stores", log)))


def count(session: Session, launch_file: Path) -> Counts:
    with tempfile.TemporaryDirectory(dir=session.scratch) as name:
        folder = Path(name)
        settings = {
            "KILN_COMPARE_VARIANTS": "1",
            "KILN_EMULATOR_CAPABILITY": ARCH,
            "KILN_EMULATOR_COUNTS": str(folder / "counts"),
            "KILN_EMULATOR_KEEP": name,
            # It holds the verdict of the self-test, whose launches would be counted too.
            "KILN_CACHE": "1",
            "KILN_CACHE_DIR": str(session.scratch / "emulator"),
        }
        emulator = str(session.kiln.with_name("libkiln_emulator.so").resolve())
        session.ask(["devices"], emulator, settings | {"KILN_EMULATOR_COUNTS": "/dev/null"})
        for kept in folder.glob("*.ptx"):
            kept.unlink()
        words = ["run", launch_file, "--strict", f"--global={corner_of(launch_file)}"]
        session.ask([*words, "--timeout=600"], emulator, settings)
        sectors = list(map(int, re.findall(r" sectors=(\d+)", (folder / "counts").read_text())))
        # Each variant follows a run of the plain code, which also comes last.
        variants = sectors[1::2]
        codes = (folder / f"given-{number}.ptx" for number in range(len(variants) + 1))
        spilled, *spills = (spilled_bytes(session, ptx) for ptx in codes)
        tried = [each for each, spill in zip(variants, spills, strict=True) if not spill]
        best = min([sectors[-1], *tried])
        return Counts(sectors[-1], best, len(tried), len(variants) - len(tried), spilled)


def report(session: Session) -> None:
    counts = {file.stem: count(session, file) for file in session.launch_files()}
    gains = {name: each.plain / each.best for name, each in counts.items()}
    rows = [
        [name, f"{each.plain:,}", str(each.tried), str(each.left_out), ratio(gains[name])]
        for name, each in counts.items()
    ]
    rows.append(["Geometric mean", "", "", "", ratio(statistics.geometric_mean(gains.values()))])
    table(
        "Sectors of global memory",
        ["Kernel", "Plain", "Variants", "Left out", "Plain over the best"],
        rows,
    )
    if spilling := [name for name, each in counts.items() if each.spilled]:
        raise Failure(f"`ptxas` spills registers in the plain code for {', '.join(spilling)}")
