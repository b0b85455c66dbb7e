"""Whether each exercise behaves as its tags say, judged from what its students did on all the others.

Its scores are regressed on the chance of having its own skills, and on that of every small set of the skills
that they follow most closely. What such a line usually looks like, and how many exercises are mistagged, are
learned from the course. So difficulty counts as evidence only where the skills explain most of it.
"""

from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import comb, expit, logit

from prereqflow.methods.cohort import Bools, Cohort, Floats, Ints
from prereqflow.methods.gates.network import Gates, Network
from prereqflow.methods.gates.responses import SURE, Responses
from prereqflow.methods.students.trials import estimate_trials

# The students that an exercise needs. Where there are many exercises, the thinnest are not worth their time.
_LEAST_STUDENTS, _MANY, _LEAST_AMONG_MANY = 30, 500, 50
# More students would sharpen the model's misfit faster than its evidence.
_MOST_STUDENTS = 200
_CANDIDATE_SKILLS, _MOST_TAGS, _CANDIDATE_SETS = 12, 3, 24
# A skill that fewer of an exercise's students met would stand for who they are, and not for what they know.
_LEAST_MET = 0.75
_ROUNDS, _BATCH = 6, 100
_FLAGGED = 0.65  # the chance from which an exercise is called mistagged
_FEW = 0.03
_LEAST_FIT = 0.15
_LEAST_GAIN = 0.03  # in fit, without which a retagging would not matter


@dataclass(frozen=True)
class Tagging:
    """By exercise. A fit is the correlation of its scores with what other exercises say of some skills."""

    fit: Floats  # NaN where too few students, or no other exercises of its skills, could tell
    suggested: Ints  # the skill that its tags most likely lack, or -1 where they fit
    suggested_fit: Floats  # of the best set of skills that holds the suggested one


@dataclass(frozen=True)
class _Candidates:
    """The S sets of skills that one exercise's n scores follow most closely."""

    score: Floats  # (n,)
    ready: Floats  # (n, S + 2) the chance of having its own skills, of each set, and of the average skill
    sets: Ints  # (S, _MOST_TAGS) the skills that each adds to the tags, filled up with -1
    prior: Floats  # (S,) the log chance of each, were the tags wrong


@dataclass(frozen=True)
class _Regressions:
    """Of N exercises, each on its own skills and then on its S candidates."""

    sets: Ints  # (N, S, _MOST_TAGS)
    fit: Floats  # (N, S + 1)
    general: Floats  # (N,) the fit of all skills together
    line: Floats  # (N, S + 1, 2) the expected score without the skills, and with them
    doubt: Floats  # (N, S + 1, 2, 2) its covariance
    peak: Floats  # (N, S + 1) the log of the prior times the likelihood's integral over all lines


def judge_tags(cohort: Cohort) -> Tagging:
    result = Tagging(*(np.full(cohort.n_exercises, blank) for blank in (np.nan, -1, np.nan)))
    comparable = cohort.q @ (cohort.q.sum(axis=0) > 1) & ~cohort.q.all(axis=1)
    students = np.bincount(cohort.exercise) * comparable
    least = _LEAST_AMONG_MANY if np.sum(students >= _LEAST_STUDENTS) > _MANY else _LEAST_STUDENTS
    judged = np.flatnonzero(students >= least)
    if not len(judged):
        return result
    trust = np.ones(cohort.n_exercises)
    chance, weights = _weigh(found := _regress_all(cohort, judged, trust))
    if np.mean(chance > _FLAGGED) > _FEW:
        # So many mistakes blur the skills, which are therefore estimated again without them.
        trust[judged] = 1 - chance
        chance, weights = _weigh(found := _regress_all(cohort, judged, trust))
    result.fit[judged] = found.fit[:, 0]
    # Where tags say no more than general ability does, none can be told to be wrong.
    if np.median(found.fit[:, 0] - found.general) < _LEAST_GAIN / 3:
        return result
    # Where a skill's exercises all fit badly, the fault is not in the tags of one.
    tags = cohort.q[judged]
    coherent = found.fit[:, 0] @ tags >= _LEAST_FIT * tags.sum(axis=0)
    for row in np.flatnonzero((chance > _FLAGGED) & (tags @ coherent)):
        added = found.sets[row]
        skill = np.bincount(added.ravel() + 1, np.repeat(weights[row], _MOST_TAGS))[1:].argmax()
        fit = found.fit[row, 1:][(added == skill).any(axis=1)].max()
        if fit > max(found.fit[row, 0], found.general[row]) + _LEAST_GAIN:
            result.suggested[judged[row]], result.suggested_fit[judged[row]] = skill, fit
    return result


def _regress_all(cohort: Cohort, judged: Ints, trust: Floats) -> _Regressions:
    # Students are numbered by a hash, so an exercise's first are as good as random.
    early = pd.Series(cohort.exercise).groupby(cohort.exercise).cumcount().to_numpy() < _MOST_STUDENTS
    kept = (np.bincount(cohort.student, early) > 0)[cohort.student]
    student = np.unique(cohort.student[kept], return_inverse=True)[1]
    sample = Cohort(student, cohort.exercise[kept], cohort.score[kept], cohort.q, cohort.skills)
    responses, rows = (
        Responses(sample, heard=trust[sample.exercise]),
        np.argsort(sample.exercise, kind="stable"),
    )
    network = Network(responses, Gates.first(np.zeros((cohort.n_skills,) * 2, dtype=bool)))
    log_odds = logit(network.settle(2 * _ROUNDS, fit=True, shared=True).has().T).clip(-SURE, SURE)
    has_met = sample.practice.astype(bool).toarray()
    starts = np.r_[0, np.bincount(sample.exercise).cumsum()]

    widths = np.arange(1, min(_MOST_TAGS, cohort.q.sum(axis=1).max() + 1, cohort.n_skills) + 1)
    counts = (cohort.q.sum(axis=1) == widths[:, None]).sum(axis=1) + 1
    by_width = np.log(counts / counts.sum() / comb(cohort.n_skills, widths))

    def candidates(exercise: int) -> _Candidates:
        chosen = rows[starts[exercise] : starts[exercise + 1]][:_MOST_STUDENTS]
        met = has_met[student[chosen]].sum(axis=0) >= _LEAST_MET * len(chosen)
        near = np.flatnonzero(met | cohort.q[exercise])
        # Each skill's chance, from the student's other work.
        others, own = log_odds[student[chosen]][:, near], np.searchsorted(responses.response, chosen)
        others[:, cohort.q[exercise, near]] -= responses.messages[
            own[:, None] + np.arange(cohort.q[exercise].sum())
        ]
        has = expit(others)
        found = _candidates(
            sample.score[chosen], has, cohort.q[exercise, near], met[near], by_width, responses.rates.blend
        )
        return replace(found, sets=np.append(near, -1)[found.sets])

    batches = np.array_split(judged, 1 + len(judged) // _BATCH)
    parts = [vars(_regress([candidates(exercise) for exercise in batch])).values() for batch in batches]
    return _Regressions(*map(np.concatenate, zip(*parts, strict=True)))


def _candidates(
    score: Floats, has: Floats, tags: Bools, met: Bools, by_width: Floats, blend: float
) -> _Candidates:
    skills = np.flatnonzero(met | tags)
    if len(skills) > _CANDIDATE_SKILLS:
        skills = skills[
            np.argsort(-_fits(score, has[:, skills]) - 2 * tags[skills], kind="stable")[:_CANDIDATE_SKILLS]
        ]
    members, widths, sets = _subsets(len(skills), len(by_width))
    added = np.append(np.where(tags[skills], -1, skills), -1)[members]
    ready = _readiness(has[:, skills], sets, blend)
    prior = np.where(added.max(axis=1) < 0, -np.inf, by_width[widths - 1])
    promise = prior + len(score) / 2 * np.maximum(_fits(score, ready), 0) ** 2
    # A small course has fewer sets. They are repeated, with no chance, so that all exercises have as many.
    places = np.arange(_CANDIDATE_SETS)
    best = np.argsort(-promise, kind="stable")[places % len(prior)]
    own = _readiness(has[:, tags], np.ones((tags.sum(), 1), np.float32), blend)
    ready = np.column_stack([own, ready[:, best], has @ met / met.sum()])
    return _Candidates(score, ready, added[best], np.where(places < len(prior), prior[best], -np.inf))


def _readiness(has: Floats, sets: Floats, blend: float) -> Floats:
    """For each set of skills, a column of 0 and 1, as `Responses` has it."""
    every = np.exp(np.log(has, dtype=np.float32) @ sets)
    return every + blend * (has.astype(np.float32) @ (sets / sets.sum(axis=0)) - every)


def _regress(each: list[_Candidates]) -> _Regressions:
    counts = np.array([len(one.score) for one in each])
    score = np.concatenate([one.score for one in each])[:, None]
    ready = np.concatenate([one.ready for one in each])
    by_exercise = sparse.csr_array((np.ones(len(score)), np.arange(len(score)), np.r_[0, counts.cumsum()]))

    def centred(values: Floats) -> Floats:
        return values - np.repeat(by_exercise @ values / counts[:, None], counts, axis=0)

    x, y = centred(ready), centred(score)
    fits = by_exercise @ (x * y) / np.sqrt((by_exercise @ x**2) * (by_exercise @ y**2) + 1e-9)

    # Weighted least squares, whose first weights come from the mean score.
    ready, expected = ready[:, :-1], (score - y).clip(0.05, 0.95)
    # A score of several parts says more than one answer does.
    unexplained = (by_exercise @ y**2)[:, 0] * (1 - np.max(fits, axis=1) ** 2)
    trials = estimate_trials((by_exercise @ (score * (1 - score)))[:, 0], unexplained, len(score))[:, None]
    for _ in range(2):
        weight = np.repeat(trials, counts, axis=0) / (expected * (1 - expected))
        weighted = weight * ready
        total, one, two = by_exercise @ weight, by_exercise @ weighted, by_exercise @ (weighted * ready)
        right, ready_right = by_exercise @ (weight * score), by_exercise @ (weighted * score)
        information = np.stack([total - 2 * one + two + 1, one - two, one - two, two + 1], axis=-1)
        doubt = np.linalg.inv(information.reshape(*one.shape, 2, 2))
        line = np.einsum("nsij,jns->nsi", doubt, np.array([right - ready_right, ready_right]) + 0.5)
        low, high = np.repeat(line.transpose(2, 0, 1), counts, axis=1)
        expected = (low + (high - low) * ready).clip(0.05, 0.95)
    peak = trials * (by_exercise @ (score * np.log(expected) + (1 - score) * np.log(1 - expected)))
    sets, prior = np.array([one.sets for one in each]), np.array([one.prior for one in each])
    peak += np.log(np.linalg.det(doubt)) / 2 + np.pad(prior, ((0, 0), (1, 0)))
    return _Regressions(sets, fits[:, :-1], fits[:, -1], line, doubt, peak)


def _weigh(found: _Regressions) -> tuple[Floats, Floats]:
    """EM for the lines' distribution. Returns each chance of a mistake, and the candidates' weights."""
    centre, spread, share = np.median(found.line[:, 0], axis=0), 0.02 * np.eye(2), 0.05
    for _ in range(_ROUNDS):
        both, apart = found.doubt + spread, found.line - centre
        inverse = np.linalg.inv(both)
        pull = np.einsum("nsij,nsj->nsi", inverse, apart)
        evidence = found.peak - ((pull * apart).sum(axis=2) + np.log(np.linalg.det(both))) / 2
        ratio = np.logaddexp.reduce(evidence[:, 1:], axis=1) - evidence[:, 0]
        for _ in range(10):
            chance = expit(ratio + logit(share))
            share = (chance.sum() + 0.5) / (len(chance) + 20)
        sound, shift = (1 - chance) / ((1 - chance).sum() + 2), pull[:, 0] @ spread
        left = np.einsum("n,nij->ij", sound, spread - spread @ inverse[:, 0] @ spread)
        centre, spread = (
            centre + sound @ shift,
            shift.T * sound @ shift + left + (1 - sound.sum()) * 0.02 * np.eye(2),
        )
    return chance, np.exp(evidence[:, 1:] - evidence.max(axis=1, keepdims=True))


def _fits(score: Floats, predictors: Floats) -> Floats:
    centred, apart = predictors - predictors.sum(axis=0) / len(score), score - score.sum() / len(score)
    return apart @ centred / np.sqrt((apart @ apart) * np.einsum("ij,ij->j", centred, centred) + 1e-9)


@cache
def _subsets(size: int, widest: int) -> tuple[Ints, Ints, Floats]:
    """Every small set of `size` things: its members filled up with -1, its width, and a column of 0 and 1."""
    sets = [chosen for width in range(1, widest + 1) for chosen in combinations(range(size), width)]
    members = np.array([chosen + (-1,) * (_MOST_TAGS - len(chosen)) for chosen in sets])
    columns = (members == np.arange(size)[:, None, None]).any(axis=2)
    return members, columns.sum(axis=0), columns.astype(np.float32)
