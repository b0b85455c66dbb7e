"""`current.parquet`: which version of each course term is in force."""

import json
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from prereqflow.errors import DataError

_SCHEMA = pa.schema(
    [
        ("course", pa.string()),
        ("term", pa.string()),
        ("version", pa.int32()),
        ("published_at", pa.timestamp("us")),  # UTC; a zoned type would need pytz in DuckDB's Python client
    ]
)
# Rollbacks live in the file's metadata, so that they change in the same atomic step as its rows.
_ROLLBACKS = b"prereqflow.rolled_back_from"


@dataclass(frozen=True, order=True)
class Pointer:
    """A row of `current.parquet`."""

    course: str
    term: str
    version: int
    published_at: datetime
    # After a rollback, the version that was newest then. Its inputs are not published again.
    rolled_back_from: int | None = None


def read_parquet(path: Path) -> pa.Table:
    """Read through one handle, so that a file replaced meanwhile is still read whole."""
    try:
        with path.open("rb") as stream:
            return pq.ParquetFile(stream).read()
    except (FileNotFoundError, pa.ArrowInvalid):
        raise DataError(f"{path} is missing or damaged; restore it from a backup") from None


def current(out: Path) -> list[Pointer]:
    """The current version of every course term; none before the first is published."""
    path = out / "current.parquet"
    if not path.exists():
        return []
    table = read_parquet(path)
    listed = json.loads((table.schema.metadata or {}).get(_ROLLBACKS, "[]"))
    rollbacks = {(course, term): number for course, term, number in listed}
    rows = table.to_pylist()
    return [Pointer(**row, rolled_back_from=rollbacks.get((row["course"], row["term"]))) for row in rows]


def current_by_term(out: Path) -> dict[tuple[str, str], Pointer]:
    return {(pointer.course, pointer.term): pointer for pointer in current(out)}


def encode_current(pointers: list[Pointer]) -> bytes:
    rollbacks = [[p.course, p.term, p.rolled_back_from] for p in pointers if p.rolled_back_from]
    schema = _SCHEMA.with_metadata({_ROLLBACKS: json.dumps(rollbacks)})
    sink = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pylist([asdict(pointer) for pointer in pointers], schema), sink)
    return sink.getvalue().to_pybytes()
