"""What each method claims, in one shape, so that one set of tables serves them all."""

from dataclasses import dataclass, field

import numpy as np

from prereqflow.methods.cohort import Bools, Cohort, Floats
from prereqflow.methods.fits import merge_twins
from prereqflow.methods.lglvm import LGLVMFit
from prereqflow.methods.mastery import search_mastery
from prereqflow.methods.skill_scores import SkillScores
from prereqflow.methods.structure import Constraints
from prereqflow.settings.mastery import MasterySettings

# CSPS and EPS estimate no mastery, so with them a student has a skill from this mean score on it.
_PASS_MARK = 0.5


@dataclass(frozen=True)
class Claims:
    """In each K x K array, `[a, b]` speaks of prerequisite a and skill b."""

    edges: Bools  # before the constraints are applied
    strength: Floats  # of the edges in a cycle, the weakest gives way
    strong: Bools
    confidence: Floats  # NaN where the method has none
    without: Floats  # of the students who have b, the share who lack a
    mastery: Floats  # (D, K)
    reliability: Floats  # (K,)
    converged: bool = True
    diagnostics: dict[str, float] = field(default_factory=dict)


def mastery_claims(
    cohort: Cohort, fit: LGLVMFit, settings: MasterySettings, constraints: Constraints
) -> Claims:
    """Twins are searched as one skill. Each gets its edges, never as strong: they may hold for only one."""
    merged, group = merge_twins(cohort)
    first = np.unique(group, return_index=True)[1]
    alone = np.bincount(group)[group] == 1
    untwinned = np.outer(alone, alone)
    merge, spread = np.ix_(first, first), np.ix_(group, group)
    result = search_mastery(
        merged,
        fit,
        settings,
        Constraints(
            required=(constraints.required & untwinned)[merge],
            forbidden=(constraints.forbidden & untwinned)[merge],
            untestable=constraints.untestable[merge],
        ),
    )
    return Claims(
        edges=result.edges[spread],
        strength=result.confidence[spread],
        strong=result.strong[spread] & untwinned,
        confidence=result.confidence[spread],
        without=result.without[spread],
        mastery=result.mastery[:, group],
        reliability=result.reliability[group],
        converged=result.converged,
        diagnostics=result.diagnostics,
    )


def plain_claims(edges: Bools, strength: Floats, scores: SkillScores, reliability: Floats) -> Claims:
    """Edges with no grade or confidence, beside figures read from the raw scores."""
    has = (scores.attempted & (scores.mean >= _PASS_MARK)).astype(float)
    without = (scores.attempted - has).T @ has / np.maximum(scores.attempted.T @ has, 1)
    return Claims(
        edges, strength, np.zeros_like(edges), np.full(edges.shape, np.nan), without, has, reliability
    )
