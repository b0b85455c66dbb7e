"""The sampler and its likelihood ratios against enumeration of a tiny model, written out afresh.

These show correctness. test_search.py shows only that the whole recovers planted graphs.
"""

import copy
import itertools

import numpy as np
import pytest
from scipy.special import expit, log_expit

from prereqflow.methods.cohort import Cohort
from prereqflow.methods.mastery import arithmetic
from prereqflow.methods.mastery.chain import Chain, conditional, sweep
from prereqflow.methods.mastery.exercise_kernels import SLOPES, by_exercise
from prereqflow.methods.mastery.model import Model, Particles
from prereqflow.methods.mastery.ratios import ratios_under
from prereqflow.methods.mastery.skill_kernels import moments, slopes

Q = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1]], dtype=bool)
SCORES = np.array([[1, 1, 0, 1, 0], [0, 1, np.nan, 0.5, 0], [0, np.nan, 1, 0, 1]])
STATES = np.array(list(itertools.product(range(4), repeat=3)))
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(15)
PARTICLES = 40_000


def tiny_model():
    return Model(
        parents=np.array([[0, 1, 0], [0, 0, 1], [0, 0, 0]], dtype=bool),
        topic=np.zeros(3, dtype=np.int64),
        skills=np.array([[0.5, 1.0, 0.8], [0.2, 0.7, 0.0], [0.8, 1.2, 0.6]]),
        exercises=np.array([[0.2, 3, 0.3], [-0.3, 2, 0], [0, 2.5, -0.4], [0.4, 3, 0.2], [0.1, 2, 0]]),
        trials=np.array([1, 1, 1, 2, 1.0]),
        shared=np.array([0.9, 0.3, 0.4]),
    )


def joint(model):
    """(D, 64): the probability of each student's scores together with each state of the three skills."""
    spread, blend, direct = model.shared
    base, gain, bend = model.exercises.T
    lowest, mean = (np.stack([f(STATES[:, tags], axis=1) for tags in Q], axis=1) for f in (np.min, np.mean))
    g = ((1 - blend) * lowest + blend * mean) / 3 - 0.5
    total = np.zeros((len(SCORES), len(STATES)))
    for (t, t_weight), (u, u_weight) in itertools.product(zip(NODES, WEIGHTS, strict=True), repeat=2):
        prior = np.full(len(STATES), t_weight * u_weight / (2 * np.pi))
        for k, theta in enumerate(model.skills):
            cap = STATES[:, model.parents[:, k]].min(axis=1, initial=3)[:, None]
            level = np.arange(1, 4)
            at_least = expit(theta @ [1, t, u] - spread * (level - 2)) * np.where(level > cap, 0.05, 1)
            prior *= -np.diff(at_least, prepend=1, append=0)[np.arange(len(STATES)), STATES[:, k]]
        logit = base + gain * g + bend * (1 - 4 * g**2) + direct * t
        x = SCORES[:, None, :]
        total += prior * np.exp(
            np.nansum(model.trials * (x * log_expit(logit) + (1 - x) * log_expit(-logit)), 2)
        )
    return total


def derivative(field, index):
    values = []
    for shift in (1e-4, -1e-4):
        model = tiny_model()
        getattr(model, field)[index] += shift
        values.append(np.log(joint(model).sum(axis=1)).sum())
    return (values[0] - values[1]) / 2e-4


@pytest.fixture(scope="module")
def chain():
    student, exercise = np.nonzero(~np.isnan(SCORES))
    cohort = Cohort(student, exercise, SCORES[student, exercise], Q, ("a", "b", "c"))
    shape = len(SCORES), PARTICLES
    particles = Particles(
        np.zeros((3, *shape), np.uint8), np.zeros(shape, np.float32), np.zeros((1, *shape), np.float32)
    )
    tagged = [np.flatnonzero(tags) for tags in Q.T]
    chain = Chain(by_exercise(cohort), tagged, tiny_model(), particles, np.random.default_rng(0))
    for _ in range(80):
        sweep(chain, lambda *_: None)
    return chain


def test_particles_follow_the_exact_posterior(chain):
    exact = joint(chain.model)
    state = np.tensordot([16, 4, 1], chain.particles.levels, axes=1)
    drawn = np.array([np.bincount(row, minlength=64) for row in state]) / PARTICLES
    np.testing.assert_allclose(drawn, exact / exact.sum(axis=1, keepdims=True), atol=0.008)


@pytest.mark.parametrize(("skill", "parents"), [(1, ()), (2, ()), (2, (0,)), (2, (0, 1))])
def test_ratio_for_other_prerequisites_is_the_exact_likelihood_ratio(chain, skill, parents):
    rival = tiny_model()
    rival.parents[:, skill] = np.isin(range(3), parents)
    rival.skills[skill] = [-0.4, 0.6, 0.3]
    evidence = conditional(chain, skill).evidence
    ratios = ratios_under(
        chain.model, chain.particles, skill, evidence, frozenset(parents), rival.skills[skill]
    )
    np.testing.assert_allclose(
        ratios[0], joint(rival).sum(axis=1) / joint(chain.model).sum(axis=1), rtol=0.03
    )


def test_skill_gradients_are_those_of_the_exact_likelihood(chain):
    factors = chain.particles.ability, chain.particles.aptitude[0]
    gradients = np.array([moments(*slopes(*conditional(chain, k)), *factors)[0] for k in range(3)])
    exact = [[derivative("skills", (k, i)) for i in range(3)] for k in range(3)]
    np.testing.assert_allclose(gradients[:, :3], exact, atol=0.015)
    assert gradients[:, 3].sum() == pytest.approx(derivative("shared", 0), abs=0.02)


def test_exercise_gradients_are_those_of_the_exact_likelihood(chain):
    gradients = sweep(copy.deepcopy(chain), lambda *_: None)[:, SLOPES] * chain.model.trials[:, None]
    exact = [[derivative("exercises", (n, i)) for i in range(3)] for n in range(5)]
    np.testing.assert_allclose(gradients[:, :3], exact, atol=0.015)
    np.testing.assert_allclose(
        gradients[:, 3:].sum(axis=0), [derivative("shared", i) for i in (1, 2)], atol=0.02
    )


def test_fast_arithmetic_is_close_to_the_library():
    logits, score = np.linspace(-40, 40, 801, dtype=np.float32), np.float32(0.25)
    exact = score * log_expit(logits) + (1 - score) * log_expit(-logits)
    np.testing.assert_allclose([arithmetic.sigmoid(x) for x in logits], expit(logits), atol=1e-5)
    np.testing.assert_allclose([arithmetic.log_likelihood(score, x) for x in logits], exact, atol=1e-3)
