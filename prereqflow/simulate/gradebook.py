"""Marks in place of right-or-wrong answers: a gradebook with no prerequisites."""

import numpy as np
import pandas as pd

from prereqflow.simulate.matrix import Simulation

_HANDED_IN = 0.93


def gradebook(*, seed: int, students: int = 400, skills: int = 20, marks: int = 3) -> Simulation:
    """Every student takes each skill's `marks` assignments in one order. Skills share only ability."""
    rng = np.random.default_rng(seed)
    level = rng.normal(size=(students, 1)) * rng.uniform(0.5, 1.1, skills) + rng.normal(0.8, 0.5, skills)
    level += rng.normal(size=level.shape) * rng.uniform(0.3, 0.7, skills)
    work = np.repeat(level, marks, axis=1) + rng.normal(0, 0.3, skills * marks)
    score = (0.62 + 0.17 * rng.normal(work, 0.4)).clip(0, 1).round(2)
    student, exercise = np.nonzero(rng.random(score.shape) < _HANDED_IN)
    names = np.array([f"a{n + 1}" for n in range(skills * marks)])
    columns = {"student": student, "exercise": names[exercise], "score": score[student, exercise]}
    return Simulation(
        pd.DataFrame(columns).assign(position=exercise + 1),
        pd.DataFrame({"exercise": names, "skill": [f"Unit {n // marks + 1}" for n in range(len(names))]}),
        pd.DataFrame({"prerequisite": [], "skill": []}, dtype=str),
    )
