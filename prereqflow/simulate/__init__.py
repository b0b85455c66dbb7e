"""Simulated courses whose true prerequisite graph is known."""

from prereqflow.simulate.families import DEFAULT_FAMILY, FAMILIES
from prereqflow.simulate.log import SimulatedLog, simulate_log
from prereqflow.simulate.matrix import Simulation, simulate

__all__ = ["DEFAULT_FAMILY", "FAMILIES", "SimulatedLog", "Simulation", "simulate", "simulate_log"]
