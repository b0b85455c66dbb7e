"""A caller's frames or paths as a source, so that they are read as a run would read them."""

import re
from collections import Counter
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from prereqflow.errors import DataError, UsageError
from prereqflow.settings.call import CallSettings
from prereqflow.settings.reading import ReadSettings
from prereqflow.settings.source import SourceSettings
from prereqflow.sources.names import in_words, loose
from prereqflow.sources.source import ingest
from prereqflow.sources.table import as_text
from prereqflow.sources.terms import TermSteps, merge_terms

Data: TypeAlias = pd.DataFrame | str | Path
_ROUTINE = {"not graded", "a later attempt at a step", "another skill of one response"}
_ROUTINE |= {"a withdrawal", "an incomplete", "an audit or a transfer", "a retake", "a term of zeros"}


def course_steps(
    responses: Data, q_matrix: Data | None, call: CallSettings, folder: Path, *, one_term: bool = False
) -> tuple[TermSteps, list[str]]:
    """The steps of one course, over all its terms or the chosen one, and what the caller should know."""
    reading = {name: getattr(call, name) for name in (*ReadSettings.model_fields, "course", "term")}
    reading["paths"] = (as_file(responses, folder / "responses"),)
    reading["q_matrix"] = None if q_matrix is None else as_file(q_matrix, folder / "q_matrix")
    reading["retries"] = call.retries or call.matrix.retries
    try:
        ingested = ingest(SourceSettings.model_construct(**reading), folder)
    except DataError as error:
        raise type(error)(re.sub(r". They are in .*", "", str(error))) from None  # That folder is temporary.

    def is_chosen(course: str, term: str) -> bool:
        return loose(call.course or course) == loose(course) and loose(call.term or term) == loose(term)

    for *_, why in (refused for refused in ingested.refused if is_chosen(*refused[:2])):
        raise DataError(why)
    terms = [term for term in ingested.terms if is_chosen(term.course, term.term)]
    if len({term.course for term in terms}) != 1:
        found = in_words([f"{term.course} / {term.term}" for term in ingested.terms])
        raise UsageError(f"the log has the course terms {found}; choose with course= or term=")
    if one_term and terms[1:]:
        found = in_words([term.term for term in terms])
        raise UsageError(f"the log has the terms {found}; choose one with term= or --log-term")
    steps = merge_terms(terms, folder / "course.parquet")
    left_out = Counter(steps.rows_left_out) + Counter(ingested.rows_left_out)
    return steps, [
        f"{rows:,} rows are left out: {why}" for why, rows in left_out.items() if why not in _ROUTINE
    ]


def as_file(data: Data, path: Path) -> Path:
    if isinstance(data, str | Path):
        return Path(data).expanduser().absolute()
    if not isinstance(data, pd.DataFrame):
        raise DataError(f"{path.name} must be a pandas DataFrame or a path, not {type(data).__name__}")
    if any(data.index.names) or pd.api.types.is_string_dtype(data.index):
        data = data.reset_index(names=[label or "" for label in data.index.names], allow_duplicates=True)
    columns = []
    for _, column in data.items():
        try:
            values = pa.array(column, from_pandas=True)
        except pa.ArrowException:  # Values of several types.
            values = as_text(column.astype(object).where(column.notna(), None).tolist())
        columns.append(as_text(values) if column.dtype == object else values)
    table = pa.table(columns, names=list(map(str, data.columns)))
    pq.write_table(table, path, compression="none", use_dictionary=False, write_statistics=False)
    return path
