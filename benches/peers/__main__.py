"""Kiln against its peers, in one run and with all results checked. `make bench` starts this."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import (
    checker,
    compile_cost,
    first_result,
    gpu_math,
    gpu_traffic,
    launch_cost,
    own_driver,
    profiling,
    real_programs,
    run_time,
    sgemm,
    tuning,
    under_exec,
)
from .session import Failure, Session

PARTS: dict[str, Callable[[Session], None]] = {
    "programs": real_programs.report,
    "sycl": real_programs.report_sycl,
    "kernels": run_time.report,
    "sgemm": sgemm.report,
    "warm": first_result.report_warm,
    "hashcat": first_result.report_hashcat,
    "compile": compile_cost.report,
    "launch": launch_cost.report,
    "layer": under_exec.report_calls,
    "driver": own_driver.report,
    "checker": checker.report,
    "profile": profiling.report,
    "gpu-math": gpu_math.report,
    "gpu-traffic": gpu_traffic.report,
    "tuning": tuning.report,
}
# Tuning takes more than a minute for each kernel.
USUAL_PARTS = [part for part in PARTS if part != "tuning"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench.sh", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} [all but tuning]")
    add("--only", metavar="A,B", help="the programs, kernels or math functions to take")
    add("--budget", type=float, default=1.5, metavar="SECONDS", help="for timing each launch")
    add("--search", type=float, default=30, metavar="SECONDS", help="for each run of the tuner")
    add("--chart", type=Path, metavar="FILE.svg", help="where the part `kernels` draws")
    add("--kiln", type=Path, required=True, metavar="FILE", help="the program to measure")
    add("--tools", type=Path, required=True, metavar="DIR", help="where setup.sh installs")
    add("--peer", action="append", default=[], metavar="VENDORS", help="a driver's .icd folder")
    arguments = parser.parse_intermixed_args()
    for part in set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part `{part}`")
    if not arguments.peer and arguments.parts != ["gpu-math"]:
        parser.error("--peer is needed")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        session = Session(
            kiln=arguments.kiln,
            peers=arguments.peer,
            tools=arguments.tools,
            only=arguments.only.split(",") if arguments.only else None,
            budget=arguments.budget,
            search_budget=arguments.search,
            chart=arguments.chart,
            scratch=Path(scratch),
        )
        try:
            for part in arguments.parts or USUAL_PARTS:
                print(f"kiln: measuring `{part}`", file=sys.stderr)
                PARTS[part](session)
        except Failure as failure:
            sys.exit(f"error: {failure}")


main()
