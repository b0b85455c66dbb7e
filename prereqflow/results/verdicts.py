"""Why each pair of skills is or is not an edge, and what the graph as a whole says."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from prereqflow.methods.cohort import Bools, Floats
from prereqflow.methods.dag import closure
from prereqflow.methods.decide import thresholds
from prereqflow.methods.decide.constraints import Constraints
from prereqflow.methods.interface import Claims
from prereqflow.methods.students.carry_over import Estimates
from prereqflow.methods.study import Study
from prereqflow.results.graph import Finding, LinkVerdict, Verdict


@dataclass(frozen=True)
class Power:
    """How much the data could have shown."""

    well_measured: Bools  # (K,)
    effective_students: Floats  # (K, K) the students shared, times both skills' reliabilities
    judged: Bools  # (K, K) a missing edge here is a result, and not a lack of data


def measure_power(study: Study, claims: Claims) -> Power:
    """A skill is told well enough in each student, or else in enough students."""
    shared, reliability = study.scores.students_shared, claims.reliability
    effective = shared * np.outer(reliability, reliability)
    told = reliability >= thresholds.LEAST_RELIABILITY
    told |= effective.diagonal() >= thresholds.LEAST_EFFECTIVE_STUDENTS
    well_measured = (shared.diagonal() >= study.settings.min_shared_students) & told
    judged = ~study.constraints.untestable & np.outer(well_measured, well_measured)
    judged &= False if claims.judged is None else claims.judged
    return Power(well_measured, effective, judged)


def pair_verdicts(
    edges: Bools,
    constraints: Constraints,
    power: Power,
    *,
    indistinguishable: Bools,
    linked: Bools,
    correlations: Floats,
) -> NDArray[np.str_]:
    """A symmetric K x K array of `Verdict` values. `linked` marks pairs that the method joins undirected."""
    size = np.abs(correlations)
    correlated = (size >= thresholds.RELATED) & (
        size * np.sqrt(power.effective_students) >= thresholds.RELATED_ERRORS
    )
    first_that_holds = [
        (Verdict.REQUIRED, constraints.required),
        (Verdict.PREREQUISITE, edges),
        (Verdict.INDISTINGUISHABLE, indistinguishable),
        (Verdict.IMPLIED, closure(edges)),
        (Verdict.FORBIDDEN, constraints.forbidden),
        (Verdict.RELATED, (linked | correlated) & ~constraints.untestable),
        (Verdict.NO_EVIDENCE, power.judged),
    ]
    masks, verdicts = [mask | mask.T for _, mask in first_that_holds], [v.value for v, _ in first_that_holds]
    return np.select(masks, verdicts, Verdict.TOO_LITTLE_DATA.value)


def link_verdicts(edges: Bools, estimates: Estimates, links: Bools) -> tuple[NDArray[np.str_], Floats]:
    """Each pair's `LinkVerdict`, and where it is undecided, about how many more students would decide it."""
    error, students, reach = estimates.error, estimates.students, closure(edges)
    ruled_out = thresholds.shows_none(estimates.correlation, error) & ~reach & ~reach.T
    verdicts = np.select(
        [edges, ruled_out],
        [LinkVerdict.EDGE.value, LinkVerdict.NO_CARRY_OVER.value],
        LinkVerdict.UNDECIDED.value,
    )
    # What one student tells, drawn to what is usual on the route.
    usual = (error[links] ** -2).sum() / students[links].sum() if students[links].any() else np.nan
    worth = (error**-2 + 20 * usual) / (students + 20)
    wanted = (thresholds.DETECTABLE / thresholds.TYPICAL_CARRY_OVER) ** 2 / worth
    more = np.maximum(wanted - students, np.maximum(students / 4, 10))
    return verdicts, np.where(edges | ruled_out, np.nan, np.ceil(more / 10) * 10)


def finding(learned: Bools, power: Power, route: Bools) -> Finding:
    """An empty graph is a result only if most pairs, or most of the route, could have shown an edge."""
    if learned.any():
        return Finding.PREREQUISITES
    asked = (power.judged[np.triu_indices_from(learned, 1)], power.judged[route])
    return Finding.NONE if any(2 * judged.sum() > len(judged) for judged in asked) else Finding.TOO_THIN
