"""From evidence to the chance of being right. `python -m benchmarks.calibrate` refits the coefficients."""

import json
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit

from prereqflow.methods.cohort import Floats

COEFFICIENTS = Path(__file__).with_name("calibration.json")


def gate_terms(need: Floats, students: Floats) -> Floats:
    """(K, K, 3) from an edge's log posterior odds, and the effective students behind them."""
    odds = np.sign(need) * np.log1p(np.abs(need).clip(max=20))
    return np.stack([np.ones_like(need), odds, np.log((students + 1) / 100).clip(max=0)], axis=-1)


def chance_of_gate(terms: Floats) -> Floats:
    """That the two skills are linked: a logistic regression, fitted on simulated courses."""
    return expit(terms @ list(_coefficients()["gate"].values()))


def chance_order_is_right(first: Floats) -> Floats:
    """That the skill which this share of students met first is the prerequisite, given that one is.

    The line is fitted on the maps of a log that no map steered.
    """
    return 0.5 + _coefficients()["order"]["slope"] * (np.nan_to_num(first, nan=0.5) - 0.5)


@cache
def _coefficients() -> dict[str, dict[str, float]]:
    return json.loads(COEFFICIENTS.read_bytes())
