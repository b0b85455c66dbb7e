"""The route: which skill leads into which, as students took the course. It never looks at a score."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from prereqflow.methods.cohort import Bools, Floats, Ints
from prereqflow.methods.cohort.episodes import Episodes
from prereqflow.methods.cohort.products import crossed
from prereqflow.methods.dag import add_acyclic
from prereqflow.methods.decide import thresholds

# An episode counts half as much as the one after it, and not at all from this far back.
_LOOK_BACK = 6


@dataclass(frozen=True)
class Route:
    links: Bools  # (K, K) a DAG
    rank: Ints  # (K, K) a's place among b's lead-ins, from 0; K where most met b first
    in_order: Floats  # (K, K) the students who met a before b
    share: Floats  # (K, K) their share of b's students
    inflow: Floats  # (K, K) the share of b's students who began it soon after practising a
    returns: Floats  # (K, K) returns from b to a, for each such start

    @property
    def first(self) -> Floats:
        """Of the students who met a and b at different moments, the share who met a first, or NaN."""
        both = self.in_order + self.in_order.T
        return self.in_order / np.where(both > 0, both, np.nan)


def find_route(episodes: Episodes) -> Route:
    """Students move on from a lead-in, and seldom return to it. Between siblings they go to and fro."""
    work, new = episodes.responses, episodes.practice == episodes.responses.data

    def marked(values: Floats) -> sparse.csr_array:
        return sparse.csr_array((values.astype(float), work.indices, work.indptr), work.shape)

    # A glance at a skill leads nowhere: it counts in full once practised as much as skills usually are.
    practised, recent = marked(np.minimum(episodes.practice * new.sum() / work.sum(), 1)), _recency(episodes)
    onward = crossed(recent @ practised, marked(new))
    back = crossed(marked(~new), recent @ marked(np.ones(len(new))))
    before = _before(episodes.first).astype(float)
    students, ahead = np.bincount(episodes.first.indices, minlength=len(before)).clip(1), before > before.T

    score = np.where(ahead, onward**2 / (back + 1 + 0.02 * students), -1)
    rank = np.where(ahead, np.argsort(np.argsort(-score, axis=0, kind="stable"), axis=0), len(students))
    links = ahead & (score >= thresholds.CLOSE_SECOND * score.max(axis=0)) & (rank < 2)
    links &= onward >= thresholds.LEAST_INFLOW * students
    links = add_acyclic(np.zeros_like(links), links, score / students)
    return Route(links, rank, before, before / students, onward / students, (back + 1) / (onward + 1))


def _recency(episodes: Episodes) -> sparse.csr_array:
    """(S, S): for each episode, the weights of the same student's last few."""
    student = episodes.student
    lags = range(1, min(_LOOK_BACK, len(student) - 1) + 1)
    bands = [0.5 ** (lag - 1) * (student[lag:] == student[:-lag]) for lag in lags]
    return sparse.diags_array(
        [np.zeros(len(student)), *bands], offsets=[0, *(-lag for lag in lags)], format="csr"
    )


def _before(first: sparse.csr_array) -> Ints:
    """Each student's skills are paired with the next in the row, then with the one after, and so on."""
    size, skill, met = first.shape[1], first.indices.astype(np.int64), first.data
    counts, entries, lag = np.zeros(size**2, dtype=np.int64), np.arange(first.nnz), 1
    following = np.repeat(first.indptr[1:], np.diff(first.indptr)) - entries - 1
    while len(entries := entries[following[entries] >= lag]):
        a, b, later = skill[entries], skill[entries + lag], met[entries + lag] - met[entries]
        np.add.at(counts, np.where(later > 0, a * size + b, b * size + a)[later != 0], 1)
        lag += 1
    return counts.reshape(size, size)
