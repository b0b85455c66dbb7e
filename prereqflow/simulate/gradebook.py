"""Marks in place of right-or-wrong answers: a gradebook, and a college's transcripts."""

import numpy as np
import pandas as pd

from prereqflow.simulate.matrix import Simulation

_HANDED_IN, _ENROLLED = 0.93, 0.85
_TERMS = ("Fall 2021", "Spring 2022", "Fall 2022", "Spring 2023")
_GRADES = np.array(["F", "D", "C-", "C", "C+", "B-", "B", "B+", "A-", "A"])
_CUTS = np.array([-1.5, -1.1, -0.9, -0.6, -0.35, -0.1, 0.3, 0.6, 0.9])  # in deviations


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


def transcript(
    *, seed: int, students: int = 800, courses: int = 12, carry_over: float = 0.6
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`student, course, term, grade`, and the catalogue. Most courses need one of the term before."""
    rng = np.random.default_rng(seed)
    term, standing, links = (
        np.arange(courses) * len(_TERMS) // courses,
        rng.normal(size=(students, courses)),
        [],
    )
    names = np.array([f"COURSE {100 * (term[k] + 1) + k}" for k in range(courses)])
    for later in np.flatnonzero((term > 0) & (rng.random(courses) < _ENROLLED)):
        earlier = rng.choice(np.flatnonzero(term == term[later] - 1))
        standing[:, later] = (
            carry_over * standing[:, earlier] + np.sqrt(1 - carry_over**2) * standing[:, later]
        )
        links.append(names[[earlier, later]])
    form = rng.normal(0, 0.2, (students, len(_TERMS)))[:, term]
    ability = rng.normal(size=(students, 1)) * rng.uniform(0.5, 0.8, courses)
    level = rng.normal(ability + form + 0.6 * standing + rng.normal(0, 0.2, courses), 0.35)
    student, course = np.nonzero(rng.random(level.shape) < _ENROLLED)
    columns = {"student": student, "course": names[course], "term": np.array(_TERMS)[term[course]]}
    grades = pd.DataFrame(columns).assign(grade=_GRADES[np.digitize(level[student, course], _CUTS)])
    return grades, pd.DataFrame(links, columns=["prerequisite", "skill"])
