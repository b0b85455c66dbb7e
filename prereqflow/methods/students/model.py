"""The student model. It sets aside all that two skills share for reasons other than each other.

    logit P(right) = exercise + practice curve + loading * ability + form + standing in the skill

A student's ability, form and standings are normal, and form drifts as the student works. A mark counts as
the mean of several right-or-wrong answers. The fit maximises the marginal likelihood of the responses, as
expectation propagation approximates it, under normal priors that draw skills and exercises together.

The links of the route share one more covariance, and a pair that plainly goes together has its own. Without
those, ability and form would take what carries over for theirs, and distort every other pair.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import lsq_linear
from scipy.special import logit

from prereqflow.methods.cohort import Bools, Cohort, Floats, Ints
from prereqflow.methods.published.lglvm import correlation, nearest_covariance
from prereqflow.methods.students import kernels
from prereqflow.methods.students.kernels import (
    ABILITY,
    LINKS,
    OWN,
    QUICK_FORM,
    SCORE,
    SLOPE,
    SQUARE,
    STANDING,
    Covariance,
)
from prereqflow.methods.students.records import MOST_TURNS, Records
from prereqflow.methods.students.sites import MEAN, PRECISION, Answers, update_sites
from prereqflow.methods.students.trials import estimate_trials
from prereqflow.progress import Progress

# From nothing, from a fit to most of the same students, and for the sites alone.
_ROUNDS, _WARM_ROUNDS, _SITE_ROUNDS = 7, 2, 2
# Near pairs of records tell nearly all that the fit needs.
_PATH = 32
_DAMPING = 0.8
_PLAIN = 2.5  # standard errors
# Quick and slow form fade over these numbers of episodes.
FADING = np.exp(-np.arange(100)[:, None] / [2.0, 12.0]) * (np.arange(100) < 99)[:, None]
# The practice curve is level within each band of turns.
BAND_OF_TURN = np.digitize(np.arange(MOST_TURNS), [1, 2, 3, 5, 8, 12])
BANDS = BAND_OF_TURN[-1] + 1
# Priors, as precisions: of an exercise's ease, the common practice curve, and one set of skills' own curve;
# and of the logarithms of a skill's loading and variance.
EXERCISE_RIDGE = 1.5
_RIDGES, _LOADING_RIDGE, _VARIANCE_RIDGE = (EXERCISE_RIDGE, 1.0, 8.0), 10.0, 8.0
_START = np.array([0.5, 0.5, 0.15, 0, 0.15, 0.03])  # the parts' weights


@dataclass(frozen=True)
class StudentModel:
    """The parameters, for N exercises in G sets of skills."""

    skill_set: Ints  # (N,)
    ease: Floats  # (G,)
    effects: list[Floats]  # of each exercise, (N,); of practice, (BANDS,); and of practice in each set
    trials: Floats  # (N,)
    covariance: Covariance

    @property
    def log_odds(self) -> Floats:
        """(N, BANDS) of an average student."""
        exercise, practice, own_practice = self.effects
        by_set = self.ease[:, None] + practice + own_practice.reshape(-1, BANDS)
        return exercise[:, None] + by_set[self.skill_set]

    @property
    def loadings(self) -> Floats:
        return self.covariance.loadings * np.sqrt(self.covariance.weights[ABILITY])

    @property
    def deviations(self) -> Floats:
        """(K,) of a record's log-odds, beyond ability and form."""
        return self.covariance.deviations * np.sqrt(self.covariance.weights[[STANDING, OWN]].sum())

    @property
    def form(self) -> Floats:
        """Its covariance, by episodes apart."""
        return self.covariance.fading @ self.covariance.weights[QUICK_FORM:]

    @property
    def independent(self) -> Covariance:
        """The same with nothing carried over."""
        weights = self.covariance.weights * (np.arange(kernels.PARTS) != LINKS)
        return self.covariance._replace(weights=weights, correlations=np.eye(len(self.loadings)))

    def answers(self, kind: Ints) -> Answers:
        return Answers(kind, np.exp(-self.log_odds.ravel()), self.trials.repeat(BANDS))


@dataclass(frozen=True)
class Standings:
    """What the model makes of some students' records. This is about single students, and never published."""

    model: StudentModel
    records: Records
    sites: Floats  # (C, 2) what a record's own responses say of its log-odds
    cavities: Floats  # (C, 2) and what the student's other records say


def kinds(records: Records) -> Ints:
    """Each response's place in `StudentModel.log_odds`, flattened."""
    return records.exercise * BANDS + BAND_OF_TURN[records.turn]


def fit_students(
    cohort: Cohort, records: Records, route: Bools, start: StudentModel | None = None
) -> Standings:
    """`route` marks the links of the route. Each round renews the sites, and takes a Newton step."""
    kind, progress, paths = kinds(records), Progress("search"), records.paths(_PATH)
    totals = np.array(
        [np.bincount(kind, records.score**n, cohort.n_exercises * BANDS) for n in range(3)], float
    )
    model, rounds = (start, _WARM_ROUNDS) if start else (_first_model(cohort, totals), _ROUNDS)
    model = replace(model, covariance=model.covariance._replace(links=(route | route.T).astype(float)))
    state = _first_sites(model, records, kind)
    for done in range(rounds):
        progress.update(f"standings, round {done + 1} of {rounds}")
        means, slopes, information = _condition(state, paths)
        expected = update_sites(records, model.answers(kind), state.cavities, state.sites)
        model = _mean_step(model, records, totals, expected.T, means)
        covariance = _covariance_step(model.covariance, records, slopes, information)
        if done % 2 == 0:
            sums = kernels.sum_pairs(records, paths, covariance, state.sites, in_order=False)
            covariance = _correlation_step(covariance, sums + sums.transpose(1, 0, 2))
        model = replace(model, covariance=covariance)
        # A site speaks of the record's log-odds beyond the mean, which has moved.
        moved = (model.log_odds - state.model.log_odds).ravel()[kind]
        state.sites[:, MEAN] -= np.add.reduceat(moved, records.response_start[:-1]) / np.diff(
            records.response_start
        )
        state = replace(state, model=model)
    return _settle(state, kind, paths, 1)


def apply_model(model: StudentModel, records: Records) -> Standings:
    """For students whom the fit has not seen."""
    kind = kinds(records)
    return _settle(_first_sites(model, records, kind), kind, records.paths(_PATH), _SITE_ROUNDS)


def _settle(state: Standings, kind: Ints, paths: Ints, rounds: int) -> Standings:
    for _ in range(rounds):
        _condition(state, paths)
        update_sites(state.records, state.model.answers(kind), state.cavities, state.sites)
    return state


def _condition(state: Standings, paths: Ints) -> tuple[Floats, Floats, Floats]:
    """Renews the cavities in place."""
    found = kernels.condition(state.records, paths, state.model.covariance, state.sites)
    (residual, precision), sites = found[0].T, state.sites
    state.cavities[:, MEAN] = sites[:, MEAN] - residual / precision
    state.cavities[:, PRECISION] = 1 / (1 / precision - 1 / sites[:, PRECISION]).clip(1e-6)
    return found


def _first_model(cohort: Cohort, totals: Floats) -> StudentModel:
    """From each exercise's own scores. Marks vary less than right-or-wrong answers, and so do their parts."""
    (sets, skill_set), size = cohort.skill_sets, cohort.n_skills
    count, right, squares = totals.reshape(3, -1, BANDS).sum(axis=2)
    spread, partial = squares - right**2 / count.clip(1), right - squares
    scale = (spread.sum() + 1) / (spread.sum() + partial.sum() + 1)
    mean = (np.bincount(skill_set, right) + 1) / (np.bincount(skill_set, count) + 2)
    fading = FADING * (cohort.ordered is not None)
    return StudentModel(
        skill_set,
        ease=(1 + scale / 5) * logit(mean),
        effects=[np.zeros(n) for n in (cohort.n_exercises, BANDS, sets.shape[0] * BANDS)],
        trials=estimate_trials(partial, spread / 3, int(count.sum())),
        covariance=Covariance(
            _START * min(3 * scale, 1),
            np.ones(size),
            np.ones(size),
            np.eye(size),
            np.zeros((size, size)),
            fading,
        ),
    )


def _first_sites(model: StudentModel, records: Records, kind: Ints) -> Standings:
    """From each record's mean score, and then once refitted against the prior alone."""
    starts, answers = records.response_start, model.answers(kind)
    worth, right, ease = (
        np.add.reduceat(x, starts[:-1])
        for x in (answers.trials[kind], answers.trials[kind] * records.score, model.log_odds.ravel()[kind])
    )
    mean = (right + 0.5) / (worth + 1)
    sites = np.column_stack([logit(mean) - ease / np.diff(starts), worth * mean * (1 - mean)])
    cavities = np.tile([0, 1 / model.covariance.weights.sum()], (len(sites), 1))
    update_sites(records, answers, cavities, sites)
    return Standings(model, records, sites, cavities)


def _mean_step(
    model: StudentModel, records: Records, totals: Floats, expected: Floats, means: Floats
) -> StudentModel:
    """A set's ease is judged among records, and the effects and the scores' worth within them."""
    (count, right, squares), (chance, square, right_chance) = totals, expected
    exercise, band = np.divmod(np.arange(len(right)), BANDS)
    residual, information = (model.trials[exercise] * x for x in (right - chance, chance - square))
    effects, codes = [], (exercise, band, model.skill_set[exercise] * BANDS + band)
    for effect, code, ridge in zip(model.effects, codes, _RIDGES, strict=True):
        step = (np.bincount(code, residual) - ridge * effect) / (np.bincount(code, information) + ridge)
        residual = residual - information * step[code]
        effects.append(effect + step)
    pull, weight = (np.bincount(records.skill_set, x, len(model.ease)) for x in means.T)
    partial, errors = (
        np.bincount(exercise, x).astype(float) for x in (right - squares, squares - 2 * right_chance + square)
    )
    trials = estimate_trials(partial.clip(0), errors, int(count.sum()))
    return replace(model, ease=model.ease + _DAMPING * pull / (weight + 1), effects=effects, trials=trials)


def _covariance_step(old: Covariance, records: Records, slopes: Floats, information: Floats) -> Covariance:
    """The weights move together, since the parts can stand in for each other. Each skill moves by itself."""
    total = np.abs(old.weights).sum()
    root = np.linalg.cholesky(information + np.eye(len(information)) * 20 / total**2)
    lowest, highest = -0.9 * old.weights, np.full_like(old.weights, total)
    lowest[LINKS] = -total
    pull = np.linalg.solve(root, slopes.sum(axis=0))
    weights = old.weights + _DAMPING * lsq_linear(root.T, pull, (lowest, highest), "bvls").x
    shares = records.shares(len(old.loadings))

    def moved(values: Floats, by_record: Floats, ridge: float) -> Floats:
        curvature = shares.power(2).T @ by_record**2 + ridge
        step = (shares.T @ by_record - ridge * np.log(values)) / curvature
        # What all skills would do alike is the weight's step.
        logs = np.log(values) + (_DAMPING * (step - np.average(step, weights=curvature))).clip(-0.4, 0.4)
        return np.exp(logs - logs.mean())

    slopes = slopes * old.weights
    loadings = moved(old.loadings, 2 * slopes[:, ABILITY], _LOADING_RIDGE)
    variances = moved(old.deviations**2, slopes[:, STANDING] + slopes[:, OWN], _VARIANCE_RIDGE)
    # The links' weight is kept to what leaves a covariance, by a bound on their eigenvalues.
    most = weights[STANDING] / np.sqrt((old.links @ old.links.sum(axis=0)).max() + 1)
    weights[LINKS] = weights[LINKS].clip(-most, most)
    return old._replace(weights=weights, loadings=loadings, deviations=np.sqrt(variances))


def _correlation_step(old: Covariance, sums: Floats) -> Covariance:
    """Each pair's estimate is shrunk to 0 unless it is plain: James and Stein's rule, with a wide margin."""
    slope, units = (
        sums[..., SLOPE].clip(1e-9),
        old.weights[STANDING] * np.outer(old.deviations, old.deviations),
    )
    identity = np.eye(len(slope))
    estimate = ((old.correlations - identity) + sums[..., SCORE] / slope / units).clip(1e-9)
    error = np.sqrt(np.maximum(sums[..., SQUARE], slope)) / slope / units
    plain = (estimate - (_PLAIN * error) ** 2 / estimate).clip(0, 1) * (1 - identity)
    links = old.links * old.weights[LINKS] / old.weights[STANDING]
    whole = old.correlations + _DAMPING * (identity + plain - old.correlations) + links
    return old._replace(correlations=correlation(nearest_covariance(whole, 0.05)) - links)
