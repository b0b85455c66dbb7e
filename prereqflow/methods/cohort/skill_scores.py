"""Each student's raw record on each skill."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from prereqflow.methods.cohort import Bools, Cohort, Floats, Ints
from prereqflow.methods.cohort.products import crossed


@dataclass(frozen=True)
class SkillScores:
    """A response counts for every skill of its exercise. There are E entries: a student and a skill met."""

    attempted: sparse.csr_array  # (D, K) 1 at each entry
    responses: Floats  # (E,) how many
    mean: Floats  # (E,) their mean score
    students_shared: Ints  # (K, K) students with responses on both; on the diagonal, on the one

    @property
    def passed(self) -> Floats:
        """(E,) where no model estimates mastery, a student has a skill from a mean score of a half."""
        return (self.mean >= 0.5).astype(float)

    @property
    def without(self) -> Floats:
        """[a, b]: of the students who passed b and attempted a, the share who did not pass a."""
        having, both = self.crossed(None, self.passed), self.crossed(self.passed, self.passed)
        return (having - both) / np.maximum(having, 1)

    def totals(self, values: Floats) -> Floats:
        """(K,) the sum of each skill's entries."""
        return np.bincount(self.attempted.indices, values).astype(float)

    def crossed(self, on_a: Floats | None, on_b: Floats) -> Floats:
        """[a, b]: the sum over students of their entry for a, or of 1, times their entry for b."""
        return crossed(self.attempted if on_a is None else self._matrix(on_a), self._matrix(on_b))

    def estimated(self, mastery: Floats, students: Ints, skills: Bools, estimates: Floats) -> Floats:
        """`mastery` with these students' estimates on these skills, (n, K), and NaN there for the others."""
        place = np.full(self.attempted.shape[0], -1)
        place[students] = np.arange(len(students))
        row, skill = np.repeat(place, np.diff(self.attempted.indptr)), self.attempted.indices
        return np.where(skills[skill], np.where(row < 0, np.nan, estimates[row, skill]), mastery)

    def _matrix(self, values: Floats) -> sparse.csr_array:
        return sparse.csr_array((values, self.attempted.indices, self.attempted.indptr))


def skill_scores(cohort: Cohort) -> SkillScores:
    practice, lowest = cohort.practice, min(cohort.score.min(), 0)
    mean = cohort.summed(cohort.score - lowest, cohort.tags).data / practice.data + lowest
    return SkillScores(practice.sign(), practice.data, mean, cohort.students_shared)
