"""Whether a term differs from its course's other terms by more than its sample of students explains.

The course's graph is fitted to all terms, with each exercise's own rates and each term's own mean ability,
so a stronger cohort or other exercises are no difference. What it did not expect of skill b is compared
between a term and the rest: over all students, and over those who lack a, where a change in whether b needs
a shows most.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtr

from prereqflow.matrices import Matrices
from prereqflow.methods.cohort import Bools, Cohort, Floats, Ints
from prereqflow.methods.dag import closure
from prereqflow.methods.decide.constraints import edge_mask
from prereqflow.methods.gates.network import Gates, Network
from prereqflow.methods.gates.responses import Responses
from prereqflow.results.manifest import TermFit

_LEVEL = 0.05  # for a term, shared among its comparisons
_LEAST_STUDENTS = 30
_LEAST_SHIFT = 0.3  # in log-odds, since enough students would show any misfit of the model
# About one surprising student's variance. A sum that is less than that is far from normal, or is misfit.
_LEAST_VARIANCE = 0.3
_STEPS = 15  # of the fit
_MOST_CELLS = 2_000_000  # students times skills, past which each term gives a sample

# By student, what each of `_sums` takes from a, (D, rows), and from b, (D, K).
_Factors = list[tuple[sparse.csr_array, sparse.csr_array]]


def fit_terms(matrices: Matrices, term: Ints, names: Sequence[str], edges: pd.DataFrame) -> list[TermFit]:
    """`term` gives the place in `names` of each student's term, by the student's number."""
    sizes = np.bincount(term[matrices.responses["student"].unique()], minlength=len(names)).tolist()
    fits = [TermFit(term=name, students=size) for name, size in zip(names, sizes, strict=True)]
    if sum(sizes) - max(sizes) < _LEAST_STUDENTS:
        return fits
    cohort, term = _sample(matrices, term, len(names))
    links = edge_mask(list(zip(edges["prerequisite"], edges["skill"], strict=True)), cohort.skills)
    paths = closure(links) | np.eye(len(links), dtype=bool)
    # The rows: those who lack each skill, all students, and those whom each edge holds back. Students who
    # lack a have less of b where a term adds that edge, and more where it drops it.
    first, then = np.nonzero(links)
    asked = np.vstack([~(paths | paths.T), np.ones(len(links), bool), np.eye(len(links), dtype=bool)[then]])
    side = np.repeat([-1.0, 0.0, 1.0], [len(links), 1, len(then)])[:, None] * asked
    prerequisites = [*cohort.skills, None, *(cohort.skills[a] for a in first)]
    factors = _factors(cohort, links, term)
    whole = _sums(factors, term >= 0)

    def judged(fit: TermFit, own: Floats) -> TermFit:
        tested = asked & (np.minimum(own[0], whole[0] - own[0]) >= _LEAST_STUDENTS)
        if not tested.any():
            return fit
        chances = _compare(own[:, tested], whole[:, tested], side[tested])
        if chances.min() * len(chances) >= _LEVEL:
            return fit.model_copy(update={"differs": False})
        a, b = np.argwhere(tested)[chances.argmin()]
        place = {"prerequisite": prerequisites[a], "skill": cohort.skills[b]}
        return fit.model_copy(update={"differs": True, **place})

    return [judged(fit, _sums(factors, term == number)) for number, fit in enumerate(fits)]


def _sample(matrices: Matrices, term: Ints, terms: int) -> tuple[Cohort, Ints]:
    """The students who are compared, and the term of each."""
    cells, tags = matrices.responses, matrices.q_matrix
    share = _MOST_CELLS / terms / tags["skill"].nunique() / np.bincount(term).clip(1)
    cells = cells[(np.random.default_rng(0).random(len(term)) < share[term])[cells["student"]]]
    cells = cells.sort_values(["student", "exercise"])
    (student, numbers), (exercise, exercises) = map(pd.factorize, (cells["student"], cells["exercise"]))
    tagged = pd.crosstab(tags["exercise"], tags["skill"]).reindex(exercises) > 0
    tagged = tagged.loc[:, tagged.any()]
    score = cells["score"].to_numpy(float)
    return Cohort(student, exercise, score, tagged.to_numpy(), tuple(tagged)), term[numbers]


def _factors(cohort: Cohort, links: Bools, term: Ints) -> _Factors:
    responses = Responses(cohort)
    network = Network(responses, Gates.first(links), term).settle(_STEPS, fit=True, shared=True)
    met = sparse.csr_array((np.ones(len(responses.skill)), (responses.student, responses.skill))).sign()
    # By the prerequisite's chance without its skill's evidence, which the gate would turn into proof of it.
    forward = [network.mean(network.forward[a, b]) for a, b in np.argwhere(links).tolist()]
    has_first = np.reshape(forward, (-1, len(term)))
    held_back = met[:, np.nonzero(links)[0]] * ((1 - has_first) / np.sqrt(network.gates.gate([has_first]))).T
    lacks = sparse.hstack([met * (1 - network.has().T), np.ones((len(term), 1)), held_back], format="csr")
    skills = range(len(links))
    scores = np.array([network.mean(network.scores(skill)[0]) for skill in skills])
    room = [network.chance[k] * (1 - network.ready(k)) ** 2 / (1 - network.chance[k]) for k in skills]
    information = np.array(list(map(network.mean, room))) * network.certainty
    score, weight = ((met * values.T).tocsr() for values in (scores, information))
    return [(lacks.sign(), weight.sign()), (lacks, weight), (lacks, score), (lacks**2, score**2)]


def _sums(factors: _Factors, students: Bools) -> Floats:
    """(4, rows, K) of those who met a and b: their number, weight, surprise and squared surprise."""
    return np.array([(of_a[students].T @ of_b[students]).toarray() for of_a, of_b in factors])


def _compare(own: Floats, whole: Floats, side: Floats) -> Floats:
    """The p-value of a term's surprise beyond its share, on one `side`, or on both where that is 0."""
    _, weight, surprise, squares = whole
    share = own[1] / weight
    excess, information = own[2] - share * surprise, share * (1 - share) * squares
    excess = np.where(side == 0, np.abs(excess), side * excess)
    chance = (2 - np.abs(side)) * ndtr(-excess / np.sqrt(information + _LEAST_VARIANCE))
    return np.where(excess >= _LEAST_SHIFT * information, chance, 1)
