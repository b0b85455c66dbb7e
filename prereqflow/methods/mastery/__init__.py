"""The default method: a search for skills that gate others. docs/mastery.md describes it."""

import copy

import numpy as np

from prereqflow.methods.cohort import Cohort
from prereqflow.methods.lglvm import LGLVMFit
from prereqflow.methods.mastery.learning import Learner
from prereqflow.methods.mastery.paths import reduction
from prereqflow.methods.mastery.rivals import Scope
from prereqflow.methods.mastery.search import search, reliability
from prereqflow.methods.mastery.start import start_chain
from prereqflow.methods.structure import Constraints, MasteryResult
from prereqflow.progress import Progress
from prereqflow.settings.mastery import MasterySettings

_WARM_UP = 25


def both(cohort, fit, required):
    progress = Progress("Searching")
    sceptic = Learner(start_chain(cohort, fit, required, 32), sceptical=True)
    for _ in range(_WARM_UP):
        sceptic.step()
    finder = Learner(copy.deepcopy(sceptic.chain), sceptical=False)
    for _ in range(10):
        finder.step()
    every = np.ones_like(required)
    found = search(finder, Scope(every, required, ~every, 4), 12, progress)
    checked = search(sceptic, Scope(every, required, found.parents, 4), 12, progress)
    return finder, found, sceptic, checked


def search_mastery(cohort, fit, settings, constraints):
    finder, found, sceptic, checked = both(cohort, fit, constraints.required)
    edges = reduction(found.parents) & ~constraints.forbidden & ~constraints.untestable | constraints.required
    strong = edges & (checked.evidence > 4 + 0.02 * checked.students) & ~constraints.required
    strong &= sceptic.chain.model.spread < 0.7
    mastery = finder.chain.particles.mastery()
    without = (1 - mastery) @ mastery.T / mastery.sum(axis=1).clip(1e-6)
    return MasteryResult(edges, strong, np.where(strong, 0.95, 0.5 * edges), without, mastery.T, reliability(mastery), True, {})
