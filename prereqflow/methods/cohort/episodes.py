"""Each student's work as a series of episodes: unbroken runs of responses on the same skills."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from prereqflow.methods.cohort import Bools, Cohort, Ints, Ordered


@dataclass(frozen=True)
class Episodes:
    """S episodes, numbered student by student in the order of work."""

    of_response: NDArray[np.int32]  # by row of `Ordered`
    student: Ints  # (S,)
    responses: sparse.csr_array  # (S, K) how many the episode has on each skill
    practice: Ints  # by stored entry of `responses`: the student's responses on the skill so far, with these
    begins: Bools  # (S,) whether the student meets a skill for the first time
    first: sparse.csr_array  # (D, K) the episode in which the student met the skill


def find_episodes(cohort: Cohort, ordered: Ordered) -> Episodes:
    """Responses that share a position are in one episode, so the steps of a problem are never in order."""
    q, marks = cohort.tags.astype(np.int32), pd.util.hash_array(np.arange(1, cohort.n_skills + 1))
    moments = np.flatnonzero(changes(ordered.student) | changes(ordered.position))
    skills = _by_group(moments, ordered.exercise, q)
    signature = np.add.reduceat(marks[skills.indices], skills.indptr[:-1])
    starts = moments[changes(ordered.student[moments]) | changes(signature)]

    responses, student = _by_group(starts, ordered.exercise, q), ordered.student[starts]
    episode = np.repeat(np.arange(len(starts)), np.diff(responses.indptr))
    record = student[episode] * cohort.n_skills + responses.indices
    practice = pd.Series(responses.data).groupby(record, sort=False).cumsum().to_numpy()
    new = practice == responses.data
    first = sparse.csr_array(
        (episode[new], (student[episode[new]], responses.indices[new])), (cohort.n_students, cohort.n_skills)
    )
    return Episodes(
        of_response=np.repeat(
            np.arange(len(starts), dtype=np.int32), np.diff(starts, append=len(ordered.student))
        ),
        student=student,
        responses=responses,
        practice=practice,
        begins=np.bincount(episode, new) > 0,
        first=first,
    )


def changes(values: NDArray) -> Bools:
    """Where a value differs from the one before it. The first does."""
    return np.r_[True, values[1:] != values[:-1]][: len(values)]


def _by_group(starts: Ints, exercise: Ints, q: sparse.csr_array) -> sparse.csr_array:
    """Responses by skill, for the groups of adjacent rows that open at `starts`."""
    ones = np.ones(len(exercise), dtype=np.int32)
    return sparse.csr_array((ones, exercise, np.r_[starts, len(exercise)]), (len(starts), q.shape[0])) @ q
