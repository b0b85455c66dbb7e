"""The matrices as pandas frames: read from a course term's database, or made from a caller's frames."""

from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection

from prereqflow import db
from prereqflow.errors import DataError
from prereqflow.matrices.build import MatrixCounts, build_tables
from prereqflow.settings.matrix import MatrixSettings


@dataclass(frozen=True)
class Matrices:
    """Each frame is sorted by its first two columns."""

    responses: pd.DataFrame  # student (a number, not the id), exercise (categorical), score
    q_matrix: pd.DataFrame  # exercise, skill
    teaching_order: pd.DataFrame  # skill_a, skill_b, students, a_first_share


def read_matrices(database: Path) -> Matrices:
    with db.connect() as connection:
        connection.execute(f"attach {db.literal(database)} as course_term (read_only); use course_term")
        return _read(connection)


def from_frames(
    responses: pd.DataFrame, q_matrix: pd.DataFrame, settings: MatrixSettings
) -> tuple[Matrices, MatrixCounts]:
    """From `student, exercise, score` (and `time`, if it holds datetimes) and `exercise, skill`."""
    _require(responses, "responses", ("student", "exercise", "score"))
    _require(q_matrix, "q_matrix", ("exercise", "skill"))
    scores = _scores(responses["score"])
    responses = responses[scores.notna().to_numpy()]
    q_matrix = q_matrix[q_matrix["skill"].notna().to_numpy()]
    given = {name: _text(responses[name], "responses") for name in ("student", "exercise")}
    given |= {"score": pa.array(scores.dropna()), "time": _times(responses)}
    tags = {name: _text(q_matrix[name], "q_matrix") for name in ("exercise", "skill")}
    if len(responses) and set(given["exercise"].unique()).isdisjoint(tags["exercise"].unique()):
        raise DataError("no exercise of responses is in q_matrix; spell their names alike in both")
    with db.connect() as connection:
        connection.register("given_responses", pa.table(given))
        connection.register("given_q_matrix", pa.table(tags))
        connection.execute(f"create table steps as {db.query('matrix/frame_steps')}")
        counts = build_tables(connection, settings)
        return _read(connection), counts


def _read(connection: DuckDBPyConnection) -> Matrices:
    exercises = connection.execute("select exercise from exercises order by exercise").df()["exercise"]
    responses = connection.execute(db.query("matrix/coded_responses")).df()
    responses["exercise"] = pd.Categorical.from_codes(responses["exercise"], exercises.rename(None))
    return Matrices(
        responses,
        connection.execute("select * from q_matrix order by all").df(),
        connection.execute("select * from teaching_order order by all").df(),
    )


def _require(frame: pd.DataFrame, name: str, columns: tuple[str, ...]) -> None:
    if not isinstance(frame, pd.DataFrame):
        raise DataError(
            f"{name} must be a pandas DataFrame of {', '.join(columns)}, not {type(frame).__name__}"
        )
    present = [str(column) for column in frame.columns]
    for column in columns:
        if present.count(column) > 1:
            raise DataError(f"{name} has several columns named {column}; keep one")
        if column not in present:
            others = {other.casefold(): other for other in present if other not in columns}
            nearest = get_close_matches(column, others, n=1)
            hint = f" (the nearest is {others[nearest[0]]!r})" if nearest else ""
            raise DataError(
                f"{name} has no column {column}{hint}; it needs {', '.join(columns)} in long form"
            )


def _scores(column: pd.Series) -> pd.Series:
    scores = pd.to_numeric(column.astype(object) if column.dtype == "category" else column, errors="coerce")
    if unreadable := int((scores.isna() & column.notna()).sum()):
        raise DataError(
            f"responses has {unreadable:,} scores that are not numbers; use NaN for a missing one"
        )
    scores = scores.astype(np.float64)
    if outside := int(((scores < 0) | (scores > 1)).sum()):
        raise DataError(
            f"responses has {outside:,} scores outside 0 to 1 (they run from {scores.min():g} to "
            f"{scores.max():g}); divide each by the highest score possible"
        )
    return scores


def _text(column: pd.Series, frame: str) -> pa.Array:
    """Names as a file would hold them: the number 7.0 is `7`, and the text `007` stays."""
    codes, values = pd.factorize(column)
    names = [
        str(int(v) if isinstance(v, float | np.floating) and v.is_integer() else v).strip() for v in values
    ]
    if blank := int(np.array([not name for name in names] + [True])[codes].sum()):
        raise DataError(f"{frame} has {blank:,} rows with no {column.name}; fill them in or drop them")
    return pa.array(names, pa.string()).take(codes)


def _times(responses: pd.DataFrame) -> pa.Array:
    if "time" in responses and pd.api.types.is_datetime64_any_dtype(responses["time"]):
        return pa.array(responses["time"]).cast(pa.timestamp("us"), safe=False)
    return pa.nulls(len(responses), pa.timestamp("us"))
