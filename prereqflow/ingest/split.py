"""Which rows of the staged tables fall in which course term."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from duckdb import DuckDBPyConnection

from prereqflow import db
from prereqflow.digests import value_digest
from prereqflow.errors import DataError
from prereqflow.ingest.cache import Cache, Part
from prereqflow.ingest.deliveries import Delivery
from prereqflow.ingest.steps import file_list, workspace
from prereqflow.settings.source import SourceSettings

DEFAULT_NAME = "default"

CourseTerm = tuple[str, str]
# The rows of a course term, oldest delivery first.
Feed = list[tuple[Delivery, Part]]


def split(deliveries: list[Delivery], source: SourceSettings, cache: Cache) -> dict[CourseTerm, Feed]:
    """What feeds each course term. Only a table that is new, or was split under other settings, is read."""
    key = value_digest(source.course, source.term, source.calendar)
    if tables := {d.table.path: d.table for d in deliveries if d.table.split_key != key}:
        with workspace(cache.scratch / "parts") as connection:
            for path, table in tables.items():
                label_rows(connection, source, [cache.folder / path])
                rows = connection.execute(db.query("steps/parts")).fetchall()
                table.parts = [Part(**dict(zip(Part.model_fields, row, strict=True))) for row in rows]
                table.split_key = key

    feeds: dict[CourseTerm, Feed] = defaultdict(list)
    for delivery in sorted(deliveries, key=lambda delivery: delivery.age):
        for part in delivery.table.parts:
            if part.is_in_doubt:
                raise ambiguous_dates(delivery, "the term of its rows")
            if part.term is not None:
                feeds[part.course, part.term].append((delivery, part))
    return {name: feeds[name] for name in sorted(feeds)}


def label_rows(connection: DuckDBPyConnection, source: SourceSettings, paths: Sequence[Path]) -> None:
    """Make the view `labelled` of these staged files."""
    connection.execute(f"set variable paths = {file_list(paths)}")
    connection.execute(f"set variable course = {db.literal(source.course or DEFAULT_NAME)}")
    connection.execute(f"set variable term = {db.literal(source.term or DEFAULT_NAME)}")
    if source.calendar:
        connection.execute(
            "create or replace view calendar as select term, a::date as first_day, b::date as last_day "
            f"from ({values((t.term, t.start, t.end) for t in source.calendar)}) as t (term, a, b)"
        )
    labelled = db.query("steps/labelled", has_calendar=bool(source.calendar))
    connection.execute(f"create or replace view labelled as {labelled}")


def values(rows: Iterable[Sequence[object]]) -> str:
    """A `values` list, for a view, which takes no bound parameter."""
    cells = ((str(cell) if isinstance(cell, int) else db.literal(cell) for cell in row) for row in rows)
    return "values " + ", ".join(f"({', '.join(row)})" for row in cells)


def ambiguous_dates(delivery: Delivery, stake: str) -> DataError:
    return DataError(
        f"the dates in {delivery.name} could be day-first or month-first, and that decides {stake}; "
        'set date_order = "day-first" or "month-first"'
    )
