"""From the graded rows of one course term to its steps."""

import glob
import shutil
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from duckdb import DuckDBPyConnection

from prereqflow import db
from prereqflow.digests import value_digest
from prereqflow.ingest.cache import remove

DELIVERED_TWICE = "delivered twice"

_ROLLED_UP = {"transaction": "a later attempt at a step", "response": "another skill of one response"}


def workspace(target: Path) -> DuckDBPyConnection:
    """A database in memory that spills beside the private file it makes, over what a killed run spilled."""
    spill = target.with_name(f".{target.name}.spill")
    remove(spill)
    return db.connect(spill=spill)


def file_list(paths: Iterable[Path]) -> str:
    """Files as a SQL list for `read_parquet`, which would take `a[1]` for a pattern."""
    return f"[{', '.join(db.literal(glob.escape(str(path.absolute()))) for path in paths)}]"


def write_steps(connection: DuckDBPyConnection, path: Path, whole_file: Path | None) -> dict[str, int]:
    """Write the steps of `term_rows`, which came in `deliveries`, and count the rows left out by reason.

    `whole_file` is a staged file that holds those rows and no other, if there is one.
    """
    [(crowded,)] = connection.execute(
        f"create or replace table crowded as {db.query('steps/crowded')}"
    ).fetchall()
    if whole_file and not crowded:
        shutil.copyfile(whole_file, path)
        return {}
    left_out = _settle_crowded(connection) if crowded else {}
    steps = db.query("steps/steps", has_crowded=crowded > 0)
    connection.execute(f"copy ({steps}) to {db.literal(path)} (format parquet)")
    return left_out


def _settle_crowded(connection: DuckDBPyConnection) -> dict[str, int]:
    """Drop copies and corrected rows, and roll the rest up into `rolled_up`."""
    connection.execute(f"create table judged as {db.query('steps/overlaps')}")
    left_out: Counter[str] = Counter()
    target = "create or replace table rolled_up as"
    tally = "select left_out, grain, count(*) from judged group by all order by left_out nulls last, grain"
    for reason, grain, rows in connection.execute(tally).fetchall():
        if reason:
            left_out[reason] += rows
            continue
        kept = f"select * from judged where left_out is null and grain = {db.literal(grain)}"
        connection.execute(f"create or replace view staged as {kept}")
        [(steps,)] = connection.execute(f"{target} {db.query('steps/roll_up', grain=grain)}").fetchall()
        target = "insert into rolled_up"
        if steps < rows:
            left_out[_ROLLED_UP[grain]] = rows - steps
    connection.execute("drop table judged")
    return dict(left_out)


def measure_steps(connection: DuckDBPyConnection, path: Path) -> tuple[int, str]:
    """The number of steps in a file, and their digest."""
    [(steps, checksum)] = connection.execute(db.query("steps/checksum", paths=file_list([path]))).fetchall()
    return steps, value_digest(steps, checksum)
