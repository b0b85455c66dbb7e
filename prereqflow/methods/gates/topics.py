"""The account that gates must beat: skills go together through ability and shared topics alone.

    P(has skill) = sigmoid(ease + slope * ability + loading * aptitude for the skill's topic)

Ability and aptitudes are standard normal, and are summed out on grids. The fit maximises the likelihood of
the same evidence on skills as the gate model reads, under a weak ridge.
"""

from dataclasses import dataclass
from functools import reduce
from operator import imul

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from prereqflow.methods.cohort import Floats, Ints
from prereqflow.methods.gates.network import ABILITY, LOG_PRIOR, Network, Singles, lift_of, sigmoid

_APTITUDE, _WEIGHTS = (x.astype(np.float32) for x in np.polynomial.hermite_e.hermegauss(5))
# (3, abilities x aptitudes): what ease, slope and loading multiply.
_DESIGN = np.array([x.ravel() for x in np.broadcast_arrays(1, ABILITY[:, None], _APTITUDE)], np.float32)
_DEVIATION, _ITERATIONS = 10.0, 40
# Logarithms are slow. This many likelihoods, each within `exp(SURE)` of 1, multiply in single precision.
_FACTORS = 8


@dataclass(frozen=True)
class Topics:
    topic: Ints  # (K,)
    skills: Floats  # (K, 3)

    def log_likelihoods(self, said: Singles) -> tuple[Floats, Floats]:
        """Each student's, from the evidence on each skill, (K, D); and their sum's slopes in `skills`."""
        chance, lift = sigmoid(self.skills.astype(np.float32) @ _DESIGN), lift_of(said)
        by_ability, aptitudes = LOG_PRIOR + np.zeros(said.shape[1], np.float32), []
        for topic in range(self.topic.max() + 1):
            skills = np.flatnonzero(self.topic == topic)
            groups = np.split(skills, range(_FACTORS, len(skills), _FACTORS))
            total = sum(np.log(reduce(imul, (1 + np.outer(chance[k], lift[k]) for k in x))) for x in groups)
            total = np.reshape(total, (len(ABILITY), len(_APTITUDE), -1))
            highest = total.max(axis=1, keepdims=True)
            weights = np.exp(total - highest) * (_WEIGHTS / _WEIGHTS.sum())[:, None]
            by_ability += highest[:, 0] + np.log(weights.sum(axis=1))
            aptitudes.append(weights / weights.sum(axis=1, keepdims=True))
        ability = softmax(by_ability, axis=0)[:, None]
        posteriors = [(ability * aptitude).reshape(_DESIGN.shape[1], -1) for aptitude in aptitudes]
        slopes = [
            _DESIGN @ (p * (1 - p) * ((posteriors[topic] / (1 + np.outer(p, own))) @ own))
            for p, own, topic in zip(chance, lift, self.topic, strict=True)
        ]
        return logsumexp(by_ability, axis=0).astype(float), np.array(slopes)


def find_topics(network: Network) -> Ints:
    """Group the skills that go together, on average, more than a network without edges expects."""
    missed = np.array([network.mean(network.scores(skill)[0]) for skill in range(len(network.said))])
    missed /= np.linalg.norm(missed, axis=1, keepdims=True) + 1e-9
    distances = (2 - missed @ missed.T)[np.triu_indices(len(missed), 1)]
    return fcluster(linkage(distances, "average"), 2, "distance").astype(np.int64) - 1


def fit_topics(said: Singles, topic: Ints) -> Topics:
    scale = np.sqrt(said.shape[1]) / 10  # which makes the curvature about 1

    def loss(point: Floats) -> tuple[float, Floats]:
        skills = point.reshape(-1, 3) / scale
        values, slopes = Topics(topic, skills).log_likelihoods(said)
        pull = skills / _DEVIATION**2
        return np.sum(pull * skills) / 2 - values.sum(), (pull - slopes).ravel() / scale

    start = np.tile([0, 1.5, 1], len(topic)) * scale
    fitted = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxfun": _ITERATIONS}).x
    return Topics(topic, fitted.reshape(-1, 3) / scale)
