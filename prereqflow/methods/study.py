"""One cohort as the methods see it. What several of them need is worked out once, when first asked for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prereqflow.methods.cohort import Bools, Cohort, Floats, Ints
from prereqflow.methods.cohort.episodes import Episodes, find_episodes
from prereqflow.methods.cohort.skill_scores import SkillScores, skill_scores
from prereqflow.methods.decide.constraints import Constraints, NamedEdges, edge_mask
from prereqflow.methods.published.fits import Fits, merge_twins
from prereqflow.methods.route import Route, find_route
from prereqflow.methods.students.carry_over import Estimates, carry_over
from prereqflow.methods.students.levels import Levels, find_levels
from prereqflow.methods.students.model import Standings, StudentModel, fit_students
from prereqflow.methods.students.records import make_records
from prereqflow.methods.students.regrouping import Regrouping, regroup
from prereqflow.settings.methods import SearchSettings


@dataclass(frozen=True)
class Sample:
    """Some students of a cohort. Nothing here is fitted on, or chosen by, any others."""

    cohort: Cohort
    settings: SearchSettings
    required: NamedEdges = ()
    forbidden: NamedEdges = ()

    @cached_property
    def merged(self) -> tuple[Cohort, Ints]:
        """The cohort in which twins are one skill, and each skill's index in it."""
        return merge_twins(self.cohort)

    @cached_property
    def twins(self) -> Bools:
        """Pairs that are tagged on the same exercises, and each skill with itself."""
        _, group = self.merged
        return group[:, None] == group

    @cached_property
    def thin(self) -> Bools:
        return self.cohort.students_shared < self.settings.min_shared_students

    @cached_property
    def indistinguishable(self) -> Bools:
        return self.twins

    @cached_property
    def constraints(self) -> Constraints:
        required, forbidden = (
            edge_mask(edges, self.cohort.skills) for edges in (self.required, self.forbidden)
        )
        return Constraints(required, forbidden, self.indistinguishable | self.thin)

    @cached_property
    def episodes(self) -> Episodes | None:
        return find_episodes(self.cohort, self.cohort.ordered) if self.cohort.ordered else None

    @cached_property
    def route(self) -> Route | None:
        return find_route(self.episodes) if self.episodes else None

    @property
    def route_links(self) -> Bools:
        return self.route.links if self.route else np.zeros_like(self.thin)

    @cached_property
    def standings(self) -> Standings:
        return self._fit(None)

    @cached_property
    def carry_over(self) -> Estimates:
        return carry_over(self.standings)

    def _fit(self, start: StudentModel | None) -> Standings:
        return fit_students(self.cohort, make_records(self.cohort, self.episodes), self.route_links, start)


@dataclass(frozen=True, kw_only=True)
class Study(Sample):
    """All the students."""

    fits: Fits

    @cached_property
    def searched(self) -> Sample:
        """Without the held-out students."""
        return self._among(~self.cohort.held_out)

    @cached_property
    def held_out(self) -> Sample:
        return self._among(self.cohort.held_out)

    @cached_property
    def standings(self) -> Standings:
        return self._fit(self._searched_model)

    @cached_property
    def _searched_model(self) -> StudentModel:
        return self.searched.standings.model

    def release_samples(self) -> None:
        """Once the check is done. Each sample holds a copy of its students' work."""
        _ = self._searched_model
        for name in ("searched", "held_out"):
            vars(self).pop(name, None)

    @cached_property
    def levels(self) -> Levels:
        return find_levels(self.cohort, self.standings.model)

    @cached_property
    def regrouping(self) -> Regrouping:
        return regroup(self.levels)

    @cached_property
    def scores(self) -> SkillScores:
        return skill_scores(self.cohort)

    @cached_property
    def correlations(self) -> Floats:
        _, group = self.merged
        return self.fits.correlated.covariance[np.ix_(group, group)]

    @cached_property
    def recovered(self) -> Floats:
        """Each skill's reliability in the LGLVM: the variance of the estimates of a standard latent."""
        return self.fits.correlated.recovered[self.merged[1]].clip(0, 1)

    @cached_property
    def indistinguishable(self) -> Bools:
        return self.twins | ~self.thin & (self.correlations > self.settings.indistinguishable_correlation)

    def _among(self, students: Bools) -> Sample:
        return Sample(self.cohort.among(students), self.settings, self.required, self.forbidden)
