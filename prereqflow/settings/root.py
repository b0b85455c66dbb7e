"""The whole settings file."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from prereqflow.settings.base import AnchoredLocation, AnchoredPath
from prereqflow.settings.database import DATABASE_KEYS
from prereqflow.settings.matrix import MatrixSettings
from prereqflow.settings.methods import DEFAULT_METHOD, MethodName, ModelSettings, SearchSettings
from prereqflow.settings.operations import (
    CheckSettings,
    DestinationSettings,
    ExecutionSettings,
    GuardSettings,
    PrivateDestinationSettings,
    ScheduleSettings,
)
from prereqflow.settings.reading import ReadSettings
from prereqflow.settings.recipe import CourseSettings, Recipe
from prereqflow.settings.source import SourceSettings


class Settings(ReadSettings):
    """The keys of ReadSettings stand for every source that does not set its own."""

    out: AnchoredLocation = Field(default=Path("published"), validate_default=True)
    """The published folder, or an `s3://bucket/prefix` URL."""
    work: AnchoredPath = Field(default=Path(".prereqflow"), validate_default=True)
    """The private folder, which holds student data and caches."""
    method: MethodName = DEFAULT_METHOD
    """The [method](methods.md) that finds the edges."""
    course: str | None = Field(default=None, min_length=1)
    """Run only this course. If the logs and sources name no course, this gives theirs its name."""
    term: str | None = Field(default=None, min_length=1)
    """The same for the term."""
    sources: tuple[SourceSettings, ...] = ()
    matrix: MatrixSettings = MatrixSettings()
    model: ModelSettings = ModelSettings()
    search: SearchSettings = SearchSettings()
    courses: dict[str, CourseSettings] = Field(default_factory=dict)
    checks: CheckSettings = CheckSettings()
    guards: GuardSettings = GuardSettings()
    destination: DestinationSettings = DestinationSettings()
    private_destination: PrivateDestinationSettings = PrivateDestinationSettings()
    schedule: ScheduleSettings = ScheduleSettings()
    execution: ExecutionSettings = ExecutionSettings()

    @model_validator(mode="after")
    def _folders_apart(self) -> Self:
        if not isinstance(self.out, Path):
            return self
        out, work = self.out.resolve(), self.work.resolve()
        if out.is_relative_to(work) or work.is_relative_to(out):
            raise ValueError("out and work must not lie inside one another: work holds student data")
        return self

    @model_validator(mode="after")
    def _students_stay_private(self) -> Self:
        private, place = self.private_destination, {*DATABASE_KEYS, "db_schema"}
        if private.is_set and private.model_dump(include=place) == self.destination.model_dump(include=place):
            raise ValueError(
                "private_destination names students, so it needs a db_schema or database of its own"
            )
        return self

    def recipe(self, course: str) -> Recipe:
        own = self.courses.get(course, CourseSettings())
        changed = {name: getattr(own.matrix, name) for name in own.matrix.model_fields_set}
        return Recipe(
            method=self.method,
            matrix=self.matrix.model_copy(update=changed),
            model=self.model,
            search=self.search,
            required=own.required,
            forbidden=own.forbidden,
        )
