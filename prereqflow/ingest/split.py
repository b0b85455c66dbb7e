"""Which rows of the staged tables fall in which course term."""

import glob
from collections.abc import Iterator, Sequence
from pathlib import Path

from duckdb import DuckDBPyConnection

from prereqflow import db
from prereqflow.ingest.cache import Part
from prereqflow.settings.source import SourceSettings

DEFAULT_NAME = "default"


def label_rows(connection: DuckDBPyConnection, source: SourceSettings, paths: Sequence[Path]) -> None:
    """Make the view `labelled` of these staged files."""
    connection.execute("set variable paths = ?", [[glob.escape(str(path)) for path in paths]])
    connection.execute("set variable course = ?", [source.course or DEFAULT_NAME])
    connection.execute("set variable term = ?", [source.term or DEFAULT_NAME])
    if source.calendar:
        connection.execute(
            "create or replace table calendar as "
            "select unnest(?) as term, unnest(?) as first_day, unnest(?) as last_day",
            [[getattr(entry, key) for entry in source.calendar] for key in ("term", "start", "end")],
        )
    labelled = db.query("steps/labelled", has_calendar=bool(source.calendar))
    connection.execute(f"create or replace view labelled as {labelled}")


def count_parts(connection: DuckDBPyConnection) -> list[Part]:
    rows = connection.execute(db.query("steps/parts")).fetchall()
    return [Part(**dict(zip(Part.model_fields, row, strict=True))) for row in rows]


def each_term(connection: DuckDBPyConnection, terms: Sequence[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Point the view `term_rows` at the graded rows of each course term in turn, in one pass over `labelled`."""
    if len(terms) == 1:
        course, term = map(db.literal, terms[0])
        rows = [f"labelled where course = {course} and term = {term} and score is not null"]
    else:
        connection.execute(
            "create table wanted as select unnest(?) as term_id, unnest(?) as course, unnest(?) as term",
            [list(range(len(terms))), *map(list, zip(*terms, strict=True))],
        )
        connection.execute(f"create table pending as {db.query('steps/pending')}")
        rows = [f"pending where term_id = {term_id}" for term_id in range(len(terms))]
    for course_term, selection in zip(terms, rows, strict=True):
        connection.execute(f"create or replace view term_rows as select * from {selection}")
        yield course_term
