"""Each student's chance on each skill. This is about single students, so it is never published.

In both tables, `students` holds the ids that the matrices number.
"""

from collections import defaultdict

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from prereqflow.matrices import Matrices
from prereqflow.methods.cohort import Bools, Floats, Ints
from prereqflow.methods.decide import thresholds
from prereqflow.results.graph import Graph
from prereqflow.results.prediction import Predictor
from prereqflow.results.relied_on import relied_on


def student_mastery(graph: Graph, matrices: Matrices, students: pd.Series) -> pd.DataFrame:
    """One row for each student and each skill of the graph that the student has begun."""
    predictor = Predictor.of(graph, matrices)
    responses = predictor.responses()
    begun = responses > 0
    chance = _chances(predictor, begun, first=False)
    return _rows(predictor, students, begun).assign(responses=responses[begun], chance=chance)


def student_readiness(graph: Graph, matrices: Matrices, students: pd.Series) -> pd.DataFrame:
    """One row for each student and each skill of the graph that the student has not begun."""
    predictor = Predictor.of(graph, matrices)
    begun = predictor.responses() > 0
    chance = np.empty(begun.shape)
    chance[begun], chance[~begun] = (
        _chances(predictor, begun, first=False),
        _chances(predictor, ~begun, first=True),
    )
    # A prerequisite that the student has not even begun is weaker than any other.
    weakest = _weakest(graph, chance - ~begun)[~begun]
    return _rows(predictor, students, ~begun).assign(
        chance=chance[~begun],
        weakest_prerequisite=graph.skills["skill"].array.take(weakest, allow_fill=True),
        ready=weakest < 0,
    )


def _chances(predictor: Predictor, wanted: Bools, *, first: bool) -> Floats:
    student, skill = np.nonzero(wanted)
    with threadpool_limits(1):
        return predictor.chances_now(student, skill, first=first).round(3)


def _rows(predictor: Predictor, students: pd.Series, wanted: Bools) -> pd.DataFrame:
    student, skill = np.nonzero(wanted)
    ids, skills = students.array.take(predictor.students), predictor.graph.skills["skill"].array
    return pd.DataFrame({"student": ids.take(student), "skill": skills.take(skill)})


def _weakest(graph: Graph, strength: Floats) -> Ints:
    """(D, K) the lowest of each skill's weak prerequisites, or -1."""
    skills, before = pd.Index(graph.skills["skill"]), defaultdict(list)
    for prerequisite, skill in sorted(relied_on(graph)):
        before[skills.get_loc(skill)].append(skills.get_loc(prerequisite))
    weakest = np.full(strength.shape, -1)
    for place, parents in before.items():
        theirs = strength[:, parents]
        weakest[:, place] = np.where(
            theirs.min(axis=1) < thresholds.WEAK, np.take(parents, theirs.argmin(axis=1)), -1
        )
    return weakest
