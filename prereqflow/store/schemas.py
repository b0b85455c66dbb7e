"""The published tables, and the names under which analysts find them."""

from dataclasses import dataclass

import pyarrow as pa

from prereqflow.results.graph import SCHEMAS


def _schema(*columns: tuple[str, pa.DataType, str]) -> pa.Schema:
    return pa.schema([pa.field(name, kind, metadata={"comment": comment}) for name, kind, comment in columns])


_TEXT, _COUNT, _REAL, _FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()

KEYS = _schema(
    ("course", _TEXT, "The course's name."),
    ("term", _TEXT, "The term's name."),
    ("version", pa.int32(), "Counts from 1 within a course term, or within a course for its own graph."),
)
CHANGES = _schema(
    ("prerequisite", _TEXT, "The skill that comes first."),
    ("skill", _TEXT, "The skill that needs it."),
    ("change", _TEXT, "added, removed, regraded or reversed, since the version that this one replaced."),
    ("cause", _TEXT, "real change, or what else accounts for it, as `prereqflow diff` says."),
    ("old_evidence", _TEXT, "The grade before."),
    ("new_evidence", _TEXT, "The grade now."),
    ("old_confidence", _REAL, "The confidence before."),
    ("new_confidence", _REAL, "The confidence now."),
    ("reason", _TEXT, "The cause, in a sentence."),
)
TERMS = _schema(
    ("term", _TEXT, "A term whose students are in the course's graph."),
    ("students", _COUNT, "How many of them."),
    ("differs", _FLAG, "Whether it differs from the other terms by more than chance. Null if untested."),
    ("skill", _TEXT, "The skill in which it differs most."),
    ("prerequisite", _TEXT, "Set if what differs is how that skill rests on this one."),
)
VERSIONS = _schema(
    ("is_current", _FLAG, "Whether the version is in force."),
    # A zoned type would need pytz in DuckDB's Python client.
    ("published_at", pa.timestamp("us"), "When the version was published, in UTC."),
    ("term_start", pa.date32(), "The first day, from the calendar or else the log."),
    ("term_end", pa.date32(), "The last day."),
    ("students", _COUNT, "Students in the matrix."),
    ("responses", _COUNT, "Responses in the matrix."),
    ("skills", _COUNT, "Skills in the matrix."),
    ("method", _TEXT, "The method that the run used."),
    ("finding", _TEXT, "prerequisites found, no prerequisites found, or too thin to tell."),
    ("warnings", _TEXT, "What a reader of the graph should know, one a line."),
    ("check_result", _TEXT, "On held-out students: passed, inconclusive, failed, or nothing to check."),
    ("check_improvement", _REAL, "The share of their log loss that the edges remove."),
    ("map_result", _TEXT, "Of the course's own map: supported or not shown. Null without one."),
    ("map_z", _REAL, "By how many standard errors its links lead other pairs."),
    ("format_version", _COUNT, "The format of the version's files."),
)


_FIRST_FORMATS = {
    **dict.fromkeys(["edges", "pairs", "skills", "q_matrix", "course_map"], 1),
    **dict.fromkeys(["route", "exercises", "changes", "terms"], 2),
}


@dataclass(frozen=True)
class Table:
    """One table, either of the terms' graphs or of the courses' own."""

    file: str  # its name in a version's folder
    columns: pa.Schema
    of_course: bool

    @property
    def name(self) -> str:
        return f"course_{self.file}" if self.of_course else self.file

    @property
    def first_format(self) -> int:
        """The first that had this file."""
        return max(_FIRST_FORMATS.get(self.file, 3), 2 if self.of_course else 1)

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([*(KEYS.remove(1) if self.of_course else KEYS), *self.columns])


# Those that versions hold.
TABLES = [
    *(
        Table(file, columns, of_course)
        for of_course in (False, True)
        for file, columns in (SCHEMAS | {"changes": CHANGES}).items()
    ),
    Table("terms", TERMS, of_course=True),
]
# Made from the manifests, with a row for every version.
VERSION_TABLES = [Table("versions", VERSIONS, of_course) for of_course in (False, True)]
