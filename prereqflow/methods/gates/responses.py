"""What each response says of each of its skills, where a student either has a skill or has not.

    P(right) = low + (high - low) * readiness

Readiness blends whether the student has all the exercise's skills with the share of them. Each exercise has
its own two rates, and the course one blend. They are fitted by EM, with the messages of belief propagation.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from prereqflow.methods.cohort import Cohort, Floats, Ints
from prereqflow.methods.students.trials import estimate_trials

SURE = 9.0  # log-odds, past which a belief is no surer
_DAMPING = 0.6
# An exercise's two rates are drawn to the course's, as if by this many more responses.
_RATE_PRIOR = 10
# Having a skill must help, or a skill's two states could change places.
_MOST_RATIO = 0.8
_BLEND_PRIOR = 10  # a precision that slows the blend where few exercises have several skills


@dataclass(frozen=True)
class Rates:
    low: Floats  # (N,)
    high: Floats  # (N,)
    trials: Floats  # (N,) how many right-or-wrong answers a score is worth
    blend: float


class Responses:
    """One message for each tag of each response, in the cohort's order."""

    def __init__(self, cohort: Cohort, rates: Rates | None = None, heard: Floats | None = None) -> None:
        """Given `rates` stay as they are. `heard`, from 0 to 1, is how much each response counts."""
        tags, mean = cohort.tags[cohort.exercise], float(np.clip(cohort.score.mean(), 0.05, 0.95))
        self.cohort, self._learning, self._start = cohort, rates is None, tags.indptr[:-1]
        self._tags = np.diff(tags.indptr)
        self._heard = np.ones(len(self._tags)) if heard is None else heard
        self.response = np.repeat(np.arange(len(self._tags)), self._tags)
        self.skill, self.student = tags.indices.astype(np.int64), cohort.student[self.response]
        self._cell = self.skill * cohort.n_students + self.student
        self.messages = np.zeros(len(self._cell))
        ones = np.ones(cohort.n_exercises)
        self.rates = rates or Rates(0.4 * mean * ones, (0.7 + 0.3 * mean) * ones, ones, 0.0)
        # By response, as the student's other responses have it:
        self.readiness, self.chance = np.full((2, len(self._tags)), mean)

    @cached_property
    def of_skill(self) -> list[Ints]:
        """Each skill's messages."""
        ends = np.bincount(self.skill, minlength=self.cohort.n_skills).cumsum()
        return np.split(np.argsort(self.skill, kind="stable"), ends[:-1])

    @property
    def evidence(self) -> Floats:
        """(K, D) the log-odds that a skill's own exercises add."""
        shape = self.cohort.n_skills, self.cohort.n_students
        return np.bincount(self._cell, self.messages, shape[0] * shape[1]).reshape(shape).astype(float)

    def update(self, beliefs: Floats) -> None:
        """From the log-odds of each skill, (K, D), renew the messages and the rates."""
        score, exercise, response, rates = self.cohort.score, self.cohort.exercise, self.response, self.rates
        low, high = rates.low[exercise], rates.high[exercise]
        has = expit((beliefs.ravel()[self._cell] - self.messages).clip(-SURE, SURE))
        every, share = np.multiply.reduceat(has, self._start), np.add.reduceat(has, self._start) / self._tags
        ready = self.readiness = every + rates.blend * (share - every)
        right = self.chance = low + (high - low) * ready
        # By how much having this skill adds to the chance of being right.
        adds = (1 - rates.blend) * every[response] / has + (rates.blend / self._tags)[response]
        adds *= (high - low)[response]
        without, own = right[response] - has * adds, score[response]
        said = own * np.log(1 + adds / without) + (1 - own) * np.log(1 - adds / (1 - without))
        self.messages += _DAMPING * ((rates.trials[exercise] * self._heard)[response] * said - self.messages)
        if not self._learning:
            return

        by_blend, noise = (high - low) * (share - every), right * (1 - right)
        step = by_blend @ ((score - right) / noise) / (by_blend @ (by_blend / noise) + _BLEND_PRIOR)
        ready_right, ready_wrong = (
            score * ready * high / right,
            (1 - score) * ready * (1 - high) / (1 - right),
        )
        new_high = self._rate(ready_right, ready_wrong)
        self.rates = Rates(
            low=np.minimum(self._rate(score - ready_right, 1 - score - ready_wrong), _MOST_RATIO * new_high),
            high=new_high,
            trials=estimate_trials(
                self._sum(score * (1 - score)), self._sum((score - right) ** 2), len(score)
            ),
            blend=float(np.clip(rates.blend + step, 0, 1)),
        )

    def _sum(self, values: Floats) -> Floats:
        return np.bincount(self.cohort.exercise, values, self.cohort.n_exercises).astype(float)

    def _rate(self, right: Floats, wrong: Floats) -> Floats:
        rights, all_ = self._sum(right), self._sum(right + wrong)
        return (rights + _RATE_PRIOR * (rights.sum() + 1) / (all_.sum() + 2)) / (all_ + _RATE_PRIOR)
