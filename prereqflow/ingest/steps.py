"""From the graded rows of one course term to its steps."""

import shutil
from collections.abc import Iterable
from math import ceil
from pathlib import Path

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection

from prereqflow import db
from prereqflow.digests import value_digest
from prereqflow.ingest.cache import remove
from prereqflow.readers.parquet import exact_path

DELIVERED_TWICE = "delivered twice"

_ROLLED_UP = {"transaction": "a later attempt at a step", "response": "another skill of one response"}
# The lists that a roll-up gathers cannot spill to disk, so it takes about this many rows at a time.
_BATCH_ROWS = 1_500_000


def workspace(target: Path) -> DuckDBPyConnection:
    """A database in memory that spills beside the private file it makes, over what a killed run spilled."""
    spill = target.with_name(f".{target.name}.spill")
    remove(spill)
    return db.connect(spill=spill)


def file_list(paths: Iterable[Path]) -> str:
    """Files as a SQL list for `read_parquet`, which would take `a[1]` for a pattern."""
    return f"[{', '.join(map(exact_path, paths))}]"


def write_steps(connection: DuckDBPyConnection, path: Path, whole_file: Path | None) -> dict[str, int]:
    """Write the steps of `term_rows`, which came in `deliveries`, and count the rows left out by reason.

    `whole_file` is a staged file that holds those rows and no other, if there is one.
    """
    has_crowded = _find_crowded(connection)
    if whole_file and not has_crowded:
        shutil.copyfile(whole_file, path)
        return {}
    left_out = _settle_crowded(connection) if has_crowded else {}
    steps = db.query("steps/steps", has_crowded=has_crowded)
    connection.execute(f"copy ({steps}) to {db.literal(path)} (format parquet)")
    return left_out


def _find_crowded(connection: DuckDBPyConnection) -> bool:
    """Put in `crowded` the steps that have several rows: repeats, copies, corrections, attempts or skills.

    Only these need a closer look, and a collision of hashes merely gives two more steps one. Sorting the
    hashes takes a fraction of the time and memory of a `group by`.
    """
    hashes = np.sort(connection.execute(db.query("steps/step_hashes")).fetchnumpy()["step_hash"])
    repeated = hashes[1:][hashes[1:] == hashes[:-1]]
    connection.register("crowded", pa.table({"step_hash": repeated}))
    return len(repeated) > 0


def _settle_crowded(connection: DuckDBPyConnection) -> dict[str, int]:
    """Drop copies and corrected rows, and roll the rest up into `rolled_up`."""
    connection.execute(f"create or replace table overlapping as {db.query('steps/overlaps')}")
    connection.execute(f"create or replace view distinct_rows as {db.query('steps/distinct_rows')}")
    left_out = _count_by(connection, "reason", "overlapping")
    target = "create or replace table rolled_up as"
    for grain, rows in _count_by(connection, "grain", "distinct_rows").items():
        roll_up, batches, steps = db.query("steps/roll_up", grain=grain), ceil(rows / _BATCH_ROWS), 0
        for batch in range(batches):
            condition = f"grain = {db.literal(grain)} and hash(student) % {batches} = {batch}"
            connection.execute(
                f"create or replace view staged as select * from distinct_rows where {condition}"
            )
            steps += connection.execute(f"{target} {roll_up}").fetchall()[0][0]
            target = "insert into rolled_up"
        if steps < rows:
            left_out[_ROLLED_UP[grain]] = rows - steps
    return left_out


def _count_by(connection: DuckDBPyConnection, column: str, table: str) -> dict[str, int]:
    return dict(
        connection.execute(f"select {column}, count(*) from {table} group by all order by all").fetchall()
    )


def measure_steps(connection: DuckDBPyConnection, path: Path) -> tuple[int, str]:
    """The number of steps in a file, and their digest."""
    [(steps, checksum)] = connection.execute(db.query("steps/checksum", paths=file_list([path]))).fetchall()
    return steps, value_digest(steps, checksum)
