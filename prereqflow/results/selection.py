"""Which of a method's claims become edges."""

from dataclasses import dataclass

import numpy as np

from prereqflow.methods.cohort import Bools, Floats
from prereqflow.methods.dag import add_acyclic, best_paths, closure
from prereqflow.methods.decide import thresholds
from prereqflow.methods.interface import Claims, Evidence
from prereqflow.methods.study import Study


@dataclass(frozen=True)
class Selection:
    edges: Bools  # a DAG, with the required edges
    confidence: Floats  # the chance that a comes before b, directly or by a path; NaN if the method has none


def select_edges(study: Study, claims: Claims, well_measured: Bools) -> Selection:
    required, forbidden = study.constraints.required, study.constraints.forbidden
    allowed = claims.edges & ~forbidden & ~study.constraints.untestable
    if claims.chance is None:
        return Selection(add_acyclic(required, allowed, claims.strength), np.full(required.shape, np.nan))

    # Carry-over allows for how well its skills are measured in its error, and a gate does not.
    allowed &= claims.grades[Evidence.SUPPORTED] | np.outer(well_measured, well_measured)
    edges = add_acyclic(required, allowed, claims.strength, reduced=True)
    confidence = best_paths(np.where(required, 1, claims.chance), np.multiply)
    confidence = np.where(closure(edges), confidence, confidence.clip(max=thresholds.MOST_FOR_A_LEAD))
    confidence[forbidden | closure(required).T] = 0
    return Selection(edges, confidence)
