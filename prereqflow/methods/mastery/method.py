"""The order of work: fit without gates, find a graph, challenge it, and grade its edges."""

import copy
from dataclasses import replace

import numpy as np

from prereqflow.methods.cohort import Bools, Cohort, Floats
from prereqflow.methods.lglvm import LGLVMFit
from prereqflow.methods.mastery.effort import effort_for
from prereqflow.methods.mastery.grading import count_witnesses, edge_prices, grade
from prereqflow.methods.mastery.learning import Learner
from prereqflow.methods.mastery.model import MASTERED
from prereqflow.methods.mastery.paths import closure
from prereqflow.methods.mastery.search import Rules, challenge, find
from prereqflow.methods.mastery.stances import FINDER, PLAIN, SCEPTIC
from prereqflow.methods.mastery.start import start_chain
from prereqflow.methods.structure import Constraints, MasteryResult
from prereqflow.progress import Progress
from prereqflow.settings.mastery import MasterySettings

_WARM_UP_SWEEPS, _ADAPTING_SWEEPS, _SUMMARY_SWEEPS = 25, 10, 8
# Where skills are this graded and a pair this correlated, ability leaves a gate next to nothing to explain.
_GRADED_SPREAD, _ALIKE = 1.5, 2 / 3
_PLAIN_ROUNDS = 2


def search_mastery(
    cohort: Cohort, fit: LGLVMFit, settings: MasterySettings, constraints: Constraints
) -> MasteryResult:
    """`fit` is the LGLVM with a learned covariance and one dimension a skill."""
    effort = effort_for(cohort)
    width = settings.particles or effort.particles
    progress = Progress("search")
    sceptic = Learner(start_chain(cohort, fit, constraints.required, width), SCEPTIC)
    for done in range(_WARM_UP_SWEEPS):
        progress.update(f"fitting without gates, sweep {done + 1} of {_WARM_UP_SWEEPS}")
        sceptic.step()
    witnesses = count_witnesses(cohort, sceptic.chain.model.trials)
    rules = Rules(
        required=constraints.required,
        prices=edge_prices(witnesses),
        most_parents=settings.max_prerequisites,
        most_rounds=settings.max_rounds,
        effort=effort,
        progress=progress,
    )

    finder = Learner(copy.deepcopy(sceptic.chain), FINDER)
    finder.settle(_ADAPTING_SWEEPS)
    found = find(finder, rules)
    checked = challenge(sceptic, rules, found)

    reach = closure(found.parents)
    alike = (fit.covariance > _ALIKE) & ~reach & ~reach.T & ~constraints.untestable
    np.fill_diagonal(alike, False)
    extra = np.zeros_like(alike)
    if checked.spread > _GRADED_SPREAD and alike.any():
        plain = Learner(start_chain(cohort, fit, constraints.required, width), PLAIN)
        plain.settle(_WARM_UP_SWEEPS)
        offered = find(plain, replace(rules, most_rounds=_PLAIN_ROUNDS))
        extra = _fitting_edges(found.parents, offered.parents & alike, offered.evidence)

    grades = grade(found, checked, extra, witnesses, constraints)
    mastery, without = _summarise(finder)
    rate = mastery.mean(axis=0)
    return MasteryResult(
        edges=grades.edges,
        strong=grades.strong,
        confidence=grades.confidence,
        without=without,
        mastery=mastery,
        reliability=mastery.var(axis=0) / np.maximum(rate * (1 - rate), 1e-9),
        converged=grades.converged,
        diagnostics={
            "particles": width,
            "spread": round(checked.spread, 2),
            "unsettled_skills": int(grades.unsettled.sum()),
        },
    )


def _fitting_edges(edges: Bools, offered: Bools, evidence: Floats) -> Bools:
    """The offered edges, best first, that join skills which no path joins yet."""
    grown = edges.copy()
    for a, b in np.argwhere(offered)[np.argsort(-evidence[offered], kind="stable")]:
        reach = closure(grown)
        grown[a, b] = not (reach[a, b] or reach[b, a])
    return grown & ~edges


def _summarise(learner: Learner) -> tuple[Floats, Floats]:
    """Each student's chance of each skill, (D, K), and [a, b] the share of b's masters who lack a."""
    levels = learner.chain.particles.levels
    mastery, both = np.zeros(levels.shape[:2]), np.zeros((len(levels), len(levels)))
    for _ in range(_SUMMARY_SWEEPS):
        learner.step()
        has = (levels >= MASTERED).astype(np.float32)
        mastery += has.mean(axis=2) / _SUMMARY_SWEEPS
        both += has.reshape(len(has), -1) @ has.reshape(len(has), -1).T
    masters = np.diag(both)
    return mastery.T, (masters - both) / np.maximum(masters, 1)
