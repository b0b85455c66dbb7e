"""What a structure search is given and what it returns, by skill index."""

from dataclasses import dataclass

import numpy as np

from prereqflow.methods.cohort import Bools, Floats


@dataclass(frozen=True)
class Constraints:
    """K x K masks in which `[a, b]` speaks of the edge from prerequisite a to skill b."""

    required: Bools  # acyclic
    forbidden: Bools  # the course rules the edge out
    untestable: Bools  # symmetric: indistinguishable skills, or too few shared students

    @classmethod
    def none(cls, n_skills: int) -> "Constraints":
        return cls(*np.zeros((3, n_skills, n_skills), dtype=bool))


@dataclass(frozen=True)
class MasteryResult:
    """In each K x K array, `[a, b]` speaks of prerequisite a and skill b."""

    edges: Bools  # a transitively reduced DAG of either grade, with the required edges
    strong: Bools  # the edges graded strong; the other learned ones are suggestive
    confidence: Floats  # the chance that a is a prerequisite of b, directly or by a path, for every pair
    without: Floats  # of the students who have b, the share who lack a
    mastery: Floats  # (D, K) each student's chance of having each skill; never published
    reliability: Floats  # (K,) the share of each skill's variance that the responses recover
    converged: bool
    diagnostics: dict[str, float]
