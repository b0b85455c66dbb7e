"""Responses gathered into records: one student's early work on one set of skills."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from prereqflow.methods.cohort import Bools, Cohort, Floats, Ints, starts_of
from prereqflow.methods.cohort.episodes import Episodes, changes
from prereqflow.methods.cohort.numbering import order_by

# Later responses say more about a student's patience than about the skill.
MOST_TURNS = 20


class Records(NamedTuple):
    """C records, each student's in the order in which they were begun. A tag is one skill of one record."""

    student: Ints  # (C,)
    skill_set: Ints  # (C,)
    early: Bools  # (C,) whether it is the student's first record on its skills
    begun: Ints  # (C,) the episode of the first response; 0 without an order
    ended: Ints  # (C,) and of the last
    response_start: Ints  # by record, into the responses
    tag_start: Ints  # by record, into the tags
    # By tag:
    tag: Ints  # the skill
    record: Ints
    share: Floats  # a record on several skills takes their mean
    met_at: Ints  # the episode in which the student met the skill
    # By response:
    exercise: NDArray[np.int32]
    score: Floats
    turn: NDArray[np.int8]  # the student's earlier responses on the same skills

    def shares(self, skills: int) -> sparse.csr_array:
        """(C, K)."""
        return sparse.csr_array((self.share, self.tag, self.tag_start), (len(self.student), skills))

    def opening(self) -> Ints:
        """The tags with which a student meets a skill."""
        return np.flatnonzero(~pd.Index(self.student[self.record] << 32 | self.tag).duplicated())

    def paths(self, longest: int) -> Ints:
        """(P, 2) starts and ends: each student's records, cut so the work grows no faster than the log.

        Paths that share their lowest skill come together, so that their other skills stay in the cache.
        """
        size = np.bincount(self.student)
        cuts = -(-size // longest)
        student = np.repeat(np.arange(len(size)), cuts)
        place = np.arange(len(student)) - starts_of(cuts)[student]
        start = starts_of(size)[student] - np.floor_divide(-place * size[student], cuts[student])
        order = np.argsort(np.minimum.reduceat(self.tag, self.tag_start[start]), kind="stable")
        return np.column_stack([start, np.r_[start[1:], len(self.student)]])[order]


def make_records(cohort: Cohort, episodes: Episodes | None) -> Records:
    """A student has up to two records on a set of skills: until the next new skill is begun, and after.

    The first thus ends before that skill starts, even if the student comes back. With no order there is one.
    """
    work, (sets, set_of_exercise) = cohort.ordered or cohort, cohort.skill_sets
    episode = episodes.of_response if episodes else np.zeros_like(work.student)
    skill_set = set_of_exercise[work.exercise]

    # A run is some adjacent responses of one episode and one set. There are far fewer runs than responses.
    runs = np.flatnonzero(changes(work.student) | changes(episode) | changes(skill_set))
    sizes, pair = np.diff(runs, append=len(episode)), work.student[runs] * sets.shape[0] + skill_set[runs]
    lesson = np.cumsum(episodes.begins)[episode[runs]] if episodes else np.zeros_like(runs)
    order = order_by(work.student[runs], skill_set[runs])
    runs, sizes, pair, lesson = runs[order], sizes[order], pair[order], lesson[order]
    first_run, before = _opener(changes(pair)), starts_of(sizes)[:-1]
    turn, early = before - before[first_run], lesson == lesson[first_run]
    opens = runs[_opener(changes(pair) | changes(early))]

    order = np.flatnonzero(turn < MOST_TURNS)
    order = order[np.argsort(opens[order], kind="stable")]
    runs, turn, early, new = runs[order], turn[order], early[order], changes(opens[order])
    sizes = np.minimum(sizes[order], MOST_TURNS - turn)
    run_start = starts_of(sizes)
    response_start = run_start[np.r_[new, True]]
    within = np.arange(run_start[-1]) - np.repeat(run_start[:-1], sizes)
    rows = np.repeat(runs, sizes) + within
    opening, closing = runs[new], rows[response_start[1:] - 1]

    student, tags = work.student[opening], sets[skill_set[opening]]
    widths = np.diff(tags.indptr)
    record = np.repeat(np.arange(len(widths)), widths)
    return Records(
        student=student,
        skill_set=skill_set[opening],
        early=early[new],
        begun=episode[opening].astype(np.int64),
        ended=episode[closing].astype(np.int64),
        response_start=response_start,
        tag_start=starts_of(widths),
        tag=tags.indices.astype(np.int64),
        record=record,
        share=1 / widths[record],
        met_at=episodes.first[student[record], tags.indices] if episodes else np.zeros_like(record),
        exercise=work.exercise[rows].astype(np.int32),
        score=work.score[rows],
        turn=(np.repeat(turn, sizes) + within).astype(np.int8),
    )


def _opener(opens: Bools) -> Ints:
    """For each item, the place of the latest that opens a run."""
    return np.flatnonzero(opens)[np.cumsum(opens) - 1]
