"""Runs `kiln` on the peers' drivers."""

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
KERNELS = HERE.parent.parent / "kernels"

Json = dict[str, Any]


class Failure(Exception):
    """A measurement could not be made, or a result was wrong."""


def argument_flags(**values: object) -> list[str]:
    return [f"--arg={name}={value}" for name, value in values.items()]


@dataclass
class Session:
    kiln: Path
    peers: Sequence[str]
    """What `OCL_ICD_VENDORS` must be for each. Kiln's code runs in the first one's queue."""
    tools: Path
    """The folder in which scripts/setup.sh installs NVIDIA's tools and the programs."""
    only: Sequence[str] | None
    budget: float
    search_budget: float
    chart: Path | None
    scratch: Path

    def own_vendors(self) -> str:
        """The same for Kiln's driver."""
        folder = self.scratch / "kiln/etc/OpenCL/vendors"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "kiln.icd").write_text(f"{self.kiln.with_name('libkiln_opencl.so').resolve()}\n")
        return str(folder)

    def launch_files(self) -> list[Path]:
        if self.only:
            return [KERNELS / f"{name}.toml" for name in self.only]
        return sorted(KERNELS.glob("*.toml"))

    def bench(
        self, *arguments: object, peers: Sequence[str] = (), schedule: object = "default"
    ) -> list[Json]:
        """Times launches under Kiln and every peer, and fails if their results differ.

        Kiln runs on its own device, or in the queue of the first of `peers`.
        """
        first, *others = peers or [self.peers[0], *self.peers]
        flags = ["--strict", f"--budget={self.budget}", *(f"--against={peer}" for peer in others)]
        flags += [] if peers else ["--device=Kiln"]
        flags.append(f"--schedule={schedule}")
        launches: list[Json] = self.ask(["bench", *arguments, *flags], first, {})["launches"]
        return launches

    def run(self, launch_file: Path, peer: str, route: str, cache: Path) -> Json:
        """One launch in a new process, with Kiln's and pocl's caches in the folder `cache`."""
        caches = {
            "KILN_CACHE": "1",
            "KILN_CACHE_DIR": str(cache / "kiln"),
            "POCL_KERNEL_CACHE": "1",
            "POCL_CACHE_DIR": str(cache / "pocl"),
        }
        return self.ask(["run", launch_file, f"--route={route}"], peer, caches)

    def tune(self, launch_file: Path, search: str, schedule: Path) -> Json:
        """Leaves the user's stored schedules alone."""
        flags = ["--strict", "--fresh", f"--budget={self.search_budget}", f"--search={search}"]
        words = ["tune", launch_file, *flags, "-o", schedule]
        return self.ask(words, self.peers[0], {"KILN_CACHE": "0"})

    def ask(self, words: Sequence[object], peer: str, variables: Mapping[str, str]) -> Json:
        command = [str(word) for word in (self.kiln, *words, "--json")]
        environment = {**os.environ, "OCL_ICD_VENDORS": peer, **variables}
        done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=False)
        if done.returncode != 0:
            raise Failure(f"`{' '.join(command)}` failed with OCL_ICD_VENDORS={peer}")
        answer: Json = json.loads(done.stdout)
        return answer
