"""The gate model and its rival against enumeration, which shows correctness."""

import itertools

import numpy as np
import pytest
from scipy.special import expit, logsumexp

from prereqflow.methods.cohort import make_cohort
from prereqflow.methods.dag import closure
from prereqflow.methods.decide.constraints import edge_mask
from prereqflow.methods.gates.moves import other_parents, turned
from prereqflow.methods.gates.network import ABILITY, LOG_PRIOR, Gates, Network
from prereqflow.methods.gates.responses import Responses
from prereqflow.methods.gates.topics import Topics
from tests.methods.gates.cohorts import answers, gated

EDGES = ("ab", "ac", "bd", "ed")
COHORT = make_cohort(*answers(gated(EDGES, 5), each=2))
STATES = np.array(list(itertools.product([False, True], repeat=5)))
A, B, C = map(COHORT.skills.index, "abc")


@pytest.fixture(scope="module")
def network():
    return Network(Responses(COHORT), Gates.first(edge_mask(EDGES, COHORT.skills))).settle(
        40, fit=True, shared=True
    )


def joint(gates, said):
    """(states, D): the chance of each set of skills, times its evidence."""
    chance = expit(gates.skills[:, 0] + np.outer(ABILITY, gates.skills[:, 1]))[:, None]
    chance = chance * np.where(~STATES @ gates.edges, gates.leak, 1)
    return (np.exp(LOG_PRIOR) * np.where(STATES, chance, 1 - chance).prod(axis=2)).sum(axis=0)[
        :, None
    ] * np.exp(STATES @ said)


def test_beliefs_and_the_likelihood_on_a_tree_are_exact(network):
    weight = joint(network.gates, network.said)
    np.testing.assert_allclose(network.has(), STATES.T @ weight / weight.sum(axis=0), atol=0.005)
    np.testing.assert_allclose(network.log_likelihoods, np.log(weight.sum(axis=0)), atol=0.01)


def test_a_move_gains_what_the_changed_model_does(network):
    reach = closure(network.gates.edges)
    moves = [
        *other_parents(network, C, [frozenset({A}), frozenset(), frozenset({B})], reach)[1:],
        turned(network, A, C, reach)[1],
    ]
    for move in moves:
        gates = Gates(network.gates.edges.copy(), network.gates.skills.copy(), leak=network.gates.leak)
        for (skill, parents), values in zip(move.parents.items(), move.skills.reshape(-1, 2), strict=True):
            gates.edges[:, skill], gates.skills[skill] = np.isin(range(5), list(parents)), values
        exact = np.log(
            joint(gates, network.said).sum(axis=0) / joint(network.gates, network.said).sum(axis=0)
        )
        assert move.by_student.sum() == pytest.approx(exact.sum(), rel=0.02)


def test_the_topics_likelihood_is_the_integral_and_its_slopes_are_its_own(network):
    rng = np.random.default_rng(0)
    topics, said = Topics(np.array([0, 0, 1, 1, 1]), rng.uniform(0, 1, (5, 3))), network.said[:, :20]
    values, slopes = topics.log_likelihoods(said)
    aptitude = rng.normal(size=(2, 1, 4000))[topics.topic]
    ease, slope, loading = topics.skills.T[..., None, None]
    chance = expit(ease + slope * ABILITY[:, None] + loading * aptitude)[..., None]
    drawn = np.log1p(chance * np.expm1(said)[:, None, None]).sum(axis=0) + LOG_PRIOR[..., None]
    np.testing.assert_allclose(values, logsumexp(drawn, axis=(0, 1)) - np.log(4000), atol=0.05)
    step = 0.01 * rng.normal(size=(5, 3))
    up, down = (Topics(topics.topic, topics.skills + x).log_likelihoods(said)[0].sum() for x in (step, -step))
    assert (up - down) / 2 == pytest.approx(np.sum(slopes * step), abs=0.002)


def test_a_student_with_everything_right_has_the_highest_mastery(network):
    totals, mastery = np.bincount(COHORT.student, COHORT.score), network.has().mean(axis=0)
    assert mastery[totals == 10].min() >= mastery.max() - 0.01
