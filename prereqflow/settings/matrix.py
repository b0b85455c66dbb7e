"""How steps become the student x exercise matrix and the Q-matrix."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, StringConstraints, field_validator, model_validator

from prereqflow.settings.base import Section

Skill = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class MatrixSettings(Section):
    grain: Literal["problem_skills", "problem", "problem_view"] = "problem_skills"
    """What counts as one exercise: those steps of a problem that need the same skills, a whole problem,
    or each view of a problem."""
    score: Literal["first_attempt", "all_correct", "penalised"] = "first_attempt"
    """How an exercise is scored. `first_attempt` is the share of its steps that were right at once.
    `all_correct` is 1 if they all were, else 0. `penalised` is right / (right + incorrect attempts)."""
    repeats: Literal["mean", "first", "last", "best"] = "mean"
    """Which attempts count when a student meets a problem more than once."""
    min_students_per_exercise: PositiveInt = 10
    """An exercise with fewer students is pooled or left out."""
    pool_rare_exercises: bool = True
    """Make one exercise of all those that have too few students and the same skills."""
    min_exercises_per_student: PositiveInt = 1
    """A student with fewer exercises is left out."""
    min_students_per_skill: PositiveInt = 10
    """A skill with fewer students is left out."""
    min_exercises_per_skill: PositiveInt = 1
    """A skill with fewer exercises is left out."""
    skill_pattern: str | None = None
    """A regular expression that finds the skill's name in a longer tag, such as `"Rule: (.*)"`. Its one
    group is the name. Tags that do not match are dropped."""
    rename_skills: dict[Skill, Skill] = Field(default_factory=dict)
    """Old names mapped to new ones, such as `{ "ALT:CIRCLE-AREA" = "Circle area" }`."""
    merge_skills: dict[Skill, tuple[Skill, ...]] = Field(default_factory=dict)
    """Skills to treat as one, such as `{ Area = ["Circle area", "Square area"] }`. Renaming comes first."""
    exclude_skills: tuple[Skill, ...] = ()
    """Skills to leave out, by their old or new name."""
    fully_tagged_only: bool = False
    """Keep a student's view of a problem only if each of its steps has a skill."""
    skills_from_solved_steps: bool = False
    """Take an exercise's skills only from steps that were solved in the end (`Corrects` above 0)."""

    @property
    def retries(self) -> Literal["keep"] | None:
        """What the reading must do with retries, for `repeats` to have them to choose from."""
        return "keep" if self.repeats in ("last", "best") else None

    @field_validator("skill_pattern")
    @classmethod
    def _has_one_group(cls, pattern: str | None) -> str | None:
        try:
            if pattern is not None and re.compile(pattern).groups != 1:
                raise ValueError("needs exactly one group in parentheses, around the skill's name")
        except re.error as error:
            raise ValueError(f"is not a regular expression: {error}") from None
        return pattern

    @model_validator(mode="after")
    def _merges_are_unambiguous(self) -> Self:
        targets: dict[str, str] = {}
        for target, members in self.merge_skills.items():
            for member in members:
                if targets.setdefault(member, target) != target:
                    raise ValueError(f"merge_skills puts {member!r} in {targets[member]!r} and in {target!r}")
                if member != target and member in self.merge_skills:
                    raise ValueError(
                        f"merge_skills merges into {member!r}, and {member!r} into {target!r}; "
                        f"list them all under {target!r}"
                    )
        return self
