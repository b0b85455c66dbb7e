"""Why each pair of skills is or is not an edge, and what the graph as a whole says."""

import numpy as np
from numpy.typing import NDArray

from prereqflow.graph import Finding, Verdict
from prereqflow.methods.cohort import Bools, Floats, Ints
from prereqflow.methods.dag import paths
from prereqflow.methods.structure import Constraints

# A pair's effective students are those it shares, times both skills' reliabilities. With fewer than this,
# the default method misses most true edges in simulation, so a missing edge says nothing.
_EFFECTIVE_STUDENTS = 40
# Related skills have at least this correlation, and lie this many standard errors from none.
_RELATED_CORRELATION, _RELATED_ERRORS = 0.3, 3.0


def pair_verdicts(
    edges: Bools,
    constraints: Constraints,
    *,
    indistinguishable: Bools,
    linked: Bools,
    correlations: Floats,
    students_shared: Ints,
    reliability: Floats,
) -> NDArray[np.str_]:
    """A symmetric K x K array of `Verdict` values. `linked` marks pairs that the method joins undirected."""
    effective = students_shared * np.outer(reliability, reliability)
    size = np.abs(correlations)
    related = linked | (size >= _RELATED_CORRELATION) & (size * np.sqrt(effective) >= _RELATED_ERRORS)
    first_that_holds = [
        (Verdict.REQUIRED, constraints.required),
        (Verdict.PREREQUISITE, edges),
        (Verdict.INDISTINGUISHABLE, indistinguishable),
        (Verdict.IMPLIED, paths(edges)),
        (Verdict.FORBIDDEN, constraints.forbidden),
        (Verdict.TOO_LITTLE_DATA, constraints.untestable),
        (Verdict.RELATED, related),
        (Verdict.TOO_LITTLE_DATA, effective < _EFFECTIVE_STUDENTS),
    ]
    masks, verdicts = [mask | mask.T for _, mask in first_that_holds], [v.value for v, _ in first_that_holds]
    return np.select(masks, verdicts, Verdict.NO_EVIDENCE.value)


def finding(learned: Bools, untestable: Bools, students_shared: Ints, reliability: Floats) -> Finding:
    """An empty graph shows that there are no prerequisites only if most pairs could have shown one."""
    if learned.any():
        return Finding.PREREQUISITES
    judged = ~untestable & (students_shared * np.outer(reliability, reliability) >= _EFFECTIVE_STUDENTS)
    pairs = judged[np.triu_indices_from(judged, 1)]
    return Finding.NONE if 2 * pairs.sum() > len(pairs) else Finding.TOO_THIN
