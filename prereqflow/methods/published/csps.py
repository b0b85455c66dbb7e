"""The structure search of CSPS (Yu et al. 2024): NB-Search, PMB-Search and DS-SPV."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtri

from prereqflow.methods.cohort import Bools, Floats
from prereqflow.methods.interface import Claims, Evidence, Method

if TYPE_CHECKING:
    from prereqflow.methods.published.lglvm import LGLVMFit
    from prereqflow.methods.study import Study

# Log-ratios of SPV nearer to 0 than this are rounding error, and give no direction.
_TIE = 1e-9


@dataclass(frozen=True)
class CSPSResult:
    adjacent: Bools  # (K, K) symmetric
    edges: Bools  # (K, K) `[a, b]` is a to b; acyclic, since every edge runs down in SPV
    spv: Floats  # (K,)

    @property
    def undirected(self) -> Bools:
        return self.adjacent & ~self.edges & ~self.edges.T


def _search(study: "Study") -> Claims:
    cohort, fit, alpha = study.cohort, study.fits.independent, study.settings.csps.alpha
    assert fit is not None
    covariance = skill_covariance(fit.loadings, fit.noise, cohort.n_skills)
    found = search_csps(covariance, cohort.n_students, alpha)
    return Claims(
        edges=found.edges,
        strength=np.abs(covariance),
        mastery=study.scores.passed,
        reliability=study.recovered,
        without=study.scores.without,
        undirected=found.undirected,
        artifacts=q_matrix_artifacts(fit, cohort.q, cohort.n_students, alpha),
        warnings=()
        if fit.converged
        else ("The model behind CSPS did not converge; raise model.max_iterations.",),
    )


METHOD = Method(
    _search,
    {
        Evidence.SUGGESTIVE: (
            "CSPS links the skills. It follows which skills share exercises more than what students know."
        )
    },
    needs_independent_fit=True,
)


def skill_covariance(loadings: Floats, noise: Floats, n_skills: int) -> Floats:
    """Equation 3, `(I + (Q*W)' Theta^-1 (Q*W))^-1`, as K x K.

    With T > 1, each T x T block becomes the mean absolute value of its diagonal.
    """
    precision = np.eye(loadings.shape[1]) + loadings.T @ (loadings / noise[:, None])
    covariance = np.linalg.inv(precision).astype(np.float64)
    dimensions = loadings.shape[1] // n_skills
    if dimensions == 1:
        return covariance
    blocks = covariance.reshape(n_skills, dimensions, n_skills, dimensions)
    return np.abs(blocks.diagonal(axis1=1, axis2=3)).mean(axis=2)


def search_csps(covariance: Floats, students: int, alpha: float) -> CSPSResult:
    """The graph for a K x K covariance, taken as that of a sample of `students`."""
    correlations = _positive_definite(
        covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))
    )
    skills = range(len(correlations))
    # Skills that no chain of exercises links are independent whatever is given, and need no test.
    listed, labels = np.zeros(correlations.shape, dtype=bool), connected_components(correlations != 0)[1]
    for label in np.flatnonzero(np.bincount(labels) > 1):
        square = np.ix_(labels == label, labels == label)
        among = correlations[square]
        listed[square] = [nb_search(among, skill, students, alpha) for skill in range(len(among))]
    spv = np.array([_spv(correlations, skill, pmb_search(listed, skill)) for skill in skills])
    adjacent = listed | listed.T
    return CSPSResult(adjacent, adjacent & (np.log(spv[:, None] / spv) > _TIE), spv)


def q_matrix_artifacts(fit: "LGLVMFit", q: Bools, students: int, alpha: float) -> Bools:
    """The pairs that CSPS links when skills are independent and share each exercise's signal equally.

    This is what it converges to on such students, so it needs no simulation and no second fit.
    """
    signal = np.sum(fit.loadings**2, axis=1)
    loadings = q * np.sqrt(signal / q.sum(axis=1))[:, None]
    return search_csps(skill_covariance(loadings, fit.noise, q.shape[1]), students, alpha).adjacent


def nb_search(correlations: Floats, target: int, students: int, alpha: float) -> Bools:
    """Algorithm 1. Candidates enter by falling absolute correlation with the target.

    After each entry, each member in turn leaves if Fisher's z finds it independent of the target given the
    other members. The inverse of the members' correlations is updated as they come and go.
    """
    critical = ndtri(1 - alpha / 2)
    members, precision = [target], np.ones((1, 1))
    for candidate in np.argsort(-np.abs(correlations[target]), kind="stable"):
        if candidate == target:
            continue
        precision = _with_member(precision, correlations[candidate, members])
        members.append(candidate)
        untested = 1
        while untested < len(members):
            partial = np.abs(precision[0]) / np.sqrt(precision[0, 0] * precision.diagonal())
            freedom = students - (len(members) - 2) - 3
            weakest_kept = np.tanh(critical / np.sqrt(freedom)) if freedom > 0 else np.inf
            failing = np.flatnonzero(partial[untested:] <= weakest_kept)
            if not len(failing):
                break
            untested += failing[0]
            precision = _without_member(precision, untested)
            del members[untested]
    neighbours = np.zeros(len(correlations), dtype=bool)
    neighbours[members[1:]] = True
    return neighbours


def pmb_search(listed: Bools, target: int) -> Bools:
    """Algorithm 3: the target's neighbours and theirs, without the target."""
    blanket = listed[target] | listed[listed[target]].any(axis=0)
    blanket[target] = False
    return blanket


def _spv(correlations: Floats, target: int, blanket: Bools) -> float:
    """Equation 4: the share of the target's variance that its blanket leaves unexplained."""
    shared = correlations[target, blanket]
    return float(1 - shared @ np.linalg.solve(correlations[np.ix_(blanket, blanket)], shared))


def _with_member(precision: Floats, correlations: Floats) -> Floats:
    slopes = precision @ correlations
    residual = np.append(-slopes, 1.0)
    grown = np.outer(residual, residual / (1 - correlations @ slopes))
    grown[:-1, :-1] += precision
    return grown


def _without_member(precision: Floats, position: int) -> Floats:
    kept = np.arange(len(precision)) != position
    column = precision[kept, position]
    return precision[kept][:, kept] - np.outer(column, column / precision[position, position])


def _positive_definite(correlations: Floats, least: float = 1e-6) -> Floats:
    """Lift a matrix that is singular, or that the absolute values of T > 1 have made indefinite."""
    lift = max(0.0, least - np.linalg.eigvalsh(correlations)[0])
    return (correlations + lift * np.eye(len(correlations))) / (1 + lift)
