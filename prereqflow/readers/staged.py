"""What every reader makes of a file or a query's result: one private Parquet file with these columns."""

from dataclasses import dataclass
from pathlib import Path

# One row per data row of the source; in a wide gradebook, one per filled cell.
STAGED_COLUMNS = {
    "course": "varchar",  # null where the source has no such column
    "term": "varchar",
    "student": "varchar",
    "problem": "varchar",  # with its hierarchy, where the source has one
    "problem_view": "integer",  # which meeting with the problem; null where the source does not say
    "step": "varchar",  # null where a row is a whole problem
    "attempt": "integer",  # transactions only: the attempt at the step
    "skills": "varchar[]",  # distinct and sorted, after the KC model or Q-matrix; empty when untagged
    "score": "double",  # from 0 to 1, at the first attempt for a step row; null when not graded
    "corrects": "integer",  # 1 or 0 for a transaction, where a hint is neither correct nor incorrect
    "incorrects": "integer",
    "time": "timestamp",  # local time in the source's zone
    # The time with day and month the other way round. Null unless nothing in the file tells which is meant.
    "swapped_time": "timestamp",
    "position": "bigint",  # an order that the source states without times, never the line number
    "row_id": "varchar",  # an id that the source keeps stable across exports, such as order_id
}


@dataclass(frozen=True)
class Staged:
    """`rows` is the rows of `path` plus all of `rows_left_out`. Blank lines are not rows."""

    path: Path
    format: str
    # "step": a row is a step. "transaction": rows roll up to a step's first graded attempt.
    # "response": rows that share a row_id, or are equal but for their skill, are one response.
    grain: str
    rows: int
    rows_left_out: dict[str, int]
    kc_model: str | None
    # The file's name in messages, with the member or sheet where it holds several logs.
    name: str = ""
