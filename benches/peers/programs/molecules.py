"""OpenMM on a box of 895 water molecules."""

from functools import cache
from pathlib import Path
from typing import Any

import openmm
from openmm import app, unit

from .jobs import job

box = app.PDBFile(str(Path(app.__file__).parent / "data/tip3p.pdb"))
system = app.ForceField("tip3p.xml").createSystem(
    box.topology, nonbondedMethod=app.PME, nonbondedCutoff=0.9 * unit.nanometer
)


@cache
def context(platform: str) -> Any:
    integrator = openmm.LangevinMiddleIntegrator(300, 1, 0.002)
    made = openmm.Context(system, integrator, openmm.Platform.getPlatformByName(platform))
    made.setPositions(box.positions)
    return made


def forces(platform: str) -> Any:
    state = context(platform).getState(getForces=True)
    return state.getForces(asNumpy=True).value_in_unit_system(unit.md_unit_system)


def energy_after_steps() -> Any:
    context("OpenCL").getIntegrator().step(10)
    energy = context("OpenCL").getState(getEnergy=True).getPotentialEnergy()
    return energy.value_in_unit_system(unit.md_unit_system)


job("forces", lambda: forces("OpenCL"), forces("Reference"), 2e-3)
job("ten steps", energy_after_steps, -36000, 0.15)
