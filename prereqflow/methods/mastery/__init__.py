"""The default method: a search for skills that gate others."""

import numpy as np

from prereqflow.methods.cohort import Cohort
from prereqflow.methods.lglvm import LGLVMFit
from prereqflow.methods.mastery.fitting import closure, run
from prereqflow.methods.mastery.model import MASTERED, SPREAD
from prereqflow.methods.structure import Constraints, MasteryResult
from prereqflow.settings.mastery import MasterySettings


def search_mastery(
    cohort: Cohort, fit: LGLVMFit, settings: MasterySettings, constraints: Constraints
) -> MasteryResult:
    (cautious, _), (bold, survey) = run(cohort, fit, constraints.required)
    parents, reach = bold.m.parents, closure(bold.m.parents)
    edges = parents & ~(reach @ reach) & ~constraints.forbidden & ~constraints.untestable
    edges |= constraints.required
    strong = edges & closure(cautious.m.parents) & ~constraints.required & (bold.m.shared[SPREAD] < 0.5)
    mastery = (bold.p.levels >= MASTERED).mean(axis=2).T
    rate = mastery.mean(axis=0).clip(1e-6, 1 - 1e-6)
    without = (1 - mastery).T @ mastery / len(mastery) / rate
    confidence = np.where(strong, 0.95, 0.6 * reach)
    reliability = mastery.var(axis=0) / (rate * (1 - rate))
    return MasteryResult(edges, strong, confidence, without, mastery, reliability, True, {})
