"""What each column of a log is read as."""

from dataclasses import dataclass, field

from prereqflow.errors import DataError
from prereqflow.sources.columns import Columns
from prereqflow.sources.formats import TRANSCRIPT, Format
from prereqflow.sources.gradebook import Exercise
from prereqflow.sources.order import OpenQuestion


class MissingColumn(DataError):
    """A log that lacks a column, as opposed to a table that is no log at all."""


class MayBeTranscript(MissingColumn):
    """A table of courses, terms and grades, with no exercises."""


@dataclass(frozen=True)
class Roles:
    format: Format
    columns: Columns
    kc_models: Columns = field(default_factory=dict)
    kc_model: str | None = None
    # A transaction export's hierarchy, a column a level, outermost first.
    levels: Columns = field(default_factory=dict)
    # A gradebook's exercises, and the full mark in the heading of a long table's scores.
    exercises: list[Exercise] = field(default_factory=list)
    full_mark: str | None = None
    doubts: list[OpenQuestion] = field(default_factory=list)

    @property
    def names_skills(self) -> bool:
        return "skill" in self.columns or "skill_id" in self.columns or self.format is TRANSCRIPT
