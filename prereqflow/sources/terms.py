"""The steps of a course term as the rest of the library gets them, and joining those of several sources."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from prereqflow import db
from prereqflow.digests import value_digest
from prereqflow.sources.skills import respelled


@dataclass(frozen=True, order=True)
class Input:
    name: str  # a file's name without its folder; or `query rows` and `query text`
    format: str
    sha256: str
    rows: int


@dataclass(frozen=True)
class TermSteps:
    """The graded steps of one course term, as a private Parquet file."""

    course: str
    term: str
    path: Path
    steps: int
    # Follows the steps' content: not row order, file names, or rows delivered twice.
    digest: str
    inputs: list[Input]
    rows: int
    rows_left_out: dict[str, int]
    # Whether the term is not over yet, as far as the calendar or the log's times tell; None if unknown.
    in_progress: bool | None
    match_case: bool = False
    # The term's first and last day, from the calendar or else the log.
    start: date | None = None
    end: date | None = None
    # None unless this is a transcript; then the lowest score with which a course is passed.
    pass_mark: float | None = None
    students: int = 0
    is_ordered: bool = False  # whether half of the steps are by students whose work has a known order


def measure_steps(connection: DuckDBPyConnection, path: Path, pass_mark: float | None) -> dict[str, Any]:
    """The fields of `TermSteps` that a file of steps gives by itself."""
    measures = db.query("steps/measures", steps=db.scan([path]))
    [(steps, total, *rest)] = connection.execute(measures).fetchall()
    facts = dict(zip(("start", "end", "students", "is_ordered"), rest, strict=True))
    digest = value_digest(steps, total, *filter(None, [pass_mark]))
    return facts | {"path": path, "steps": steps, "digest": digest, "pass_mark": pass_mark}


def merge_terms(parts: list[TermSteps], path: Path) -> TermSteps:
    """One course term from several sources. Equal steps count once, and no source corrects another.

    Where the parts are of several terms, a student of one is not taken for a student of another.
    """
    if len(parts) == 1:
        return parts[0]
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    partial, terms = path.with_name(f".{path.name}.partial"), sorted({part.term for part in parts})
    files, places = [part.path for part in parts], [terms.index(part.term) for part in parts if terms[1:]]
    with db.workspace(path, reads=files) as connection:
        cells = dict(
            connection.execute(f"select skills, count(*) from {db.scan(files)} group by all").fetchall()
        )
        lists = respelled({cell: cell.split("\t") for cell in cells}, cells, any(p.match_case for p in parts))
        tags = ((cell, "\t".join(skills)) for cell, skills in lists.items())
        db.create_table(connection, "tags", tags, written="text", skills="text")
        merged = db.query("steps/merged", steps=db.scan(files), terms=places)
        connection.execute(f"copy ({merged}) to {db.literal(partial)} (format parquet)")
        whole = replace(parts[0], **measure_steps(connection, partial.replace(path), parts[0].pass_mark))
    twice = Counter({"delivered twice": sum(part.steps for part in parts) - whole.steps})
    return replace(
        whole,
        inputs=sorted(item for part in parts for item in part.inputs),
        rows=sum(part.rows for part in parts),
        rows_left_out=dict(sum((Counter(part.rows_left_out) for part in parts), Counter[str]()) + twice),
        in_progress=max((part.in_progress for part in parts if part.in_progress is not None), default=None),
        start=min((part.start for part in parts if part.start), default=None),
        end=max((part.end for part in parts if part.end), default=None),
    )
