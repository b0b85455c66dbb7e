"""`manifest.json`: where a version came from."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal

from pydantic import BaseModel

FORMAT_VERSION = 3
# Versions of earlier formats can be subtracted or averaged to learn how one student did.
FIRST_PROTECTED_FORMAT = 3
# Stands for the term of a course's own graph, where a key must be text. No term has an empty name.
ALL_TERMS = ""


def title_of(course: str, term: str | None) -> str:
    return f"{course} / {term or 'all terms'}"


class Input(BaseModel, frozen=True):
    """A file or a query's result, or several taken together. Its name is private: it may be a student's."""

    format: str
    sha256: str
    rows: int
    files: int = 1


class Counts(BaseModel, frozen=True):
    """`rows` is `rows_used` plus all of `rows_left_out`, whose reasons stand in the order they apply."""

    rows: int
    rows_used: int
    rows_left_out: dict[str, int]
    rows_outside_terms: dict[str, int] = {}  # rows of the same sources that belong to no course term
    steps: int
    students: int
    exercises: int
    skills: int
    responses: int
    density: float
    skills_left_out: dict[str, str]  # skill: reason


class Check(BaseModel, frozen=True):
    suite: str
    name: str
    severity: Literal["critical", "warning"]
    passed: bool
    observed: float | None
    advice: str  # what to change when it fails
    too_little_data: bool = False  # whether failing means thin data rather than unusable data

    @property
    def stops(self) -> bool:
        return self.severity == "critical" and not self.passed


class TermFit(BaseModel, frozen=True):
    """One term of a course's graph, tested against the others."""

    term: str
    students: int
    differs: bool | None = None  # None where it, or the rest, has too few students to tell
    skill: str | None = None  # where it differs most
    prerequisite: str | None = None  # set if what differs is how the skill rests on this one


class Manifest(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    course: str
    term: str | None  # None in the course's graph over all its terms
    version: int
    published_at: datetime
    package_version: str
    method: str
    finding: str
    warnings: list[str]
    identity: str  # digest of the data, the settings and the tables: the same identity adds no version
    replaces: int | None = None  # the version in force before; format 1 does not say
    accepted: list[str] = []  # what the guards found, where it was published all the same
    sources: list[str] = []  # a digest of where each source reads; format 1 does not say
    term_start: date | None = None  # from the calendar, else the log; None without either
    term_end: date | None = None
    terms: list[TermFit] = []  # of a course's graph, oldest first
    data_digest: str
    inputs: list[Input]
    settings: dict[str, Any]
    counts: Counts
    checks: list[Check]
    check: dict[str, Any] = {}  # on held-out students; format 1 has none
    map_check: dict[str, Any] = {}  # of the course's own map, from format 3
    diagnostics: dict[str, Any]
    files: dict[str, str]  # name: SHA-256

    @property
    def is_course_graph(self) -> bool:
        return self.term is None

    @property
    def names(self) -> tuple[str, str]:
        return self.course, self.term or ALL_TERMS


@dataclass(frozen=True)
class Listed:
    """A version in force. Listings get them by course: its own graph first, then its terms by date."""

    course: str
    term: str | None  # None for the course's graph
    version: int
    published_at: datetime  # UTC
    term_start: date | None
    folder: str  # the version's, within the published folder
    differs: bool | None = None  # whether the course's graph finds that this term differs from the others
