"""From a table to `source_rows`: the columns that are needed, under our names, still as text.

DuckDB reads a regular file in one strict pass. Any other is read again line by line, which is several times
slower but gives each bad row its line number.
"""

import codecs
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import duckdb

from prereqflow import db
from prereqflow.errors import DataError
from prereqflow.readers.delimited import Row, read_lines
from prereqflow.readers.formats import WIDE
from prereqflow.readers.layout import Layout
from prereqflow.readers.limits import MAX_LINE_LENGTH
from prereqflow.readers.rejects import NOTE, Reject
from prereqflow.readers.table import (
    FULL_MARKS,
    Table,
    damaged_parquet,
    duckdb_path,
    fit,
    is_comment,
    is_summary,
    label,
    parquet_text,
)

# What a format's query may select. Those that it omits are null.
_ROW_COLUMNS = (
    *("course", "term", "student", "hierarchy", "exercise", "problem_view", "step", "attempt", "skill"),
    *("score", "max_score", "corrects", "incorrects", "moment", "place", "row_id"),
)
# Two of our columns have names that SQL keeps for itself.
_SQL_NAMES = {"time": "moment", "position": "place"}
_MAX_FOOTER_ROWS = 5
_CELLS_IN_BATCH = 500_000


def load_regular(connection: duckdb.DuckDBPyConnection, table: Table, layout: Layout, folder: Path) -> bool:
    """Load a text file that is a header and equal rows. Return False if it turns out to be anything else."""
    if table.header_line != 1 or layout.format is WIDE:
        return False
    path = table.path
    if not codecs.lookup(table.encoding).name.startswith("utf-8"):
        path = folder / "utf-8.txt"
        with path.open("w", encoding="utf-8") as stream:
            stream.writelines(read_lines(table.path, table.encoding, table.name))
    source = db.query(
        "staging/read_csv",
        path=duckdb_path(path),
        separator=table.separator,
        width=len(table.header),
        max_line_length=MAX_LINE_LENGTH,
    )
    is_tabbed = table.separator == "\t"
    try:
        rows = _load(connection, source, table, layout, folder, unquote=is_tabbed)
    except duckdb.InvalidInputException:
        return False
    return is_tabbed or not _may_have_merged_rows(path, rows)


def load_by_line(
    connection: duckdb.DuckDBPyConnection, table: Table, layout: Layout, folder: Path
) -> list[Reject]:
    """Load any table with its line numbers, and return the lines that are not rows of it."""
    rejects: list[Reject] = []
    if table.separator:
        _write_cells(_data_rows(table, layout, rejects), layout, folder / "cells.parquet")
        _load(connection, f"from {_parquet(folder / 'cells.parquet')}", table, layout, folder)
        return rejects
    try:
        _load(connection, parquet_text(connection, table.path)[1], table, layout, folder)
    except (duckdb.IOException, duckdb.OutOfMemoryException):
        raise
    except duckdb.Error:
        raise damaged_parquet(table.name) from None
    return rejects


def _load(
    connection: duckdb.DuckDBPyConnection,
    source: str,
    table: Table,
    layout: Layout,
    folder: Path,
    unquote: bool = False,
) -> int:
    """Pass `source`, with columns `line`, c0, c1..., through the format's query. Return the row count."""
    cells = ", ".join(f"{value} as {name}" for name, value in _cells(table, layout, unquote).items())
    connection.execute(f"create or replace view cells as select line, {cells} from ({source})")
    target = folder / "rows.parquet"
    query = db.query(f"staging/{layout.format.query}")
    [(rows,)] = connection.execute(f"copy ({query}) to {db.literal(target)} (format parquet)").fetchall()
    present = connection.sql(f"from {_parquet(target)}").columns
    columns = (name if name in present else f"null::varchar as {name}" for name in _ROW_COLUMNS)
    connection.execute(
        f"create or replace view source_rows as select line, {', '.join(columns)} from {_parquet(target)}"
    )
    return rows


def _cells(table: Table, layout: Layout, unquote: bool) -> dict[str, str]:
    """The SQL for each of the format's columns."""

    def cell(place: int) -> str:
        return f"clean(unquote(c{place}))" if unquote else f"clean(c{place})"

    def joined(parts: list[str], separator: str) -> str:
        return parts[0] if len(parts) == 1 else f"nullif(concat_ws('{separator}', {', '.join(parts)}), '')"

    cells = dict.fromkeys(layout.format.columns, "null::varchar")
    for column, places in layout.columns.items():
        cells[column] = joined(list(map(cell, places)), "~~" if column == "skill" else " ")
    if layout.levels:
        levels = [
            f"{db.literal(name.capitalize() + ' ')} || {cell(place)}"
            for name, places in layout.levels.items()
            for place in places
        ]
        cells["hierarchy"] = joined(levels, ", ")
    if layout.format is WIDE:
        places = layout.columns["score"]
        marks = next((row for row in table.sample if label(row) in FULL_MARKS), [""] * len(table.header))
        cells["score"] = f"[{', '.join(f'c{place}' for place in places)}]"
        cells["exercise"] = f"[{', '.join(db.literal(table.header[place]) for place in places)}]"
        cells["max_score"] = f"[{', '.join(db.literal(marks[place]) for place in places)}]"
    return {_SQL_NAMES.get(column, column): value for column, value in cells.items()}


def _may_have_merged_rows(path: Path, rows: int) -> bool:
    """Two stray quotes make one valid row of all the lines between them."""
    has_quotes, line_feeds, returns, last = False, 0, 0, b""
    with path.open("rb") as stream:
        for last in iter(partial(stream.read, 1 << 18), b""):
            has_quotes |= b'"' in last
            line_feeds += last.count(b"\n")
            returns += 0 if line_feeds else last.count(b"\r")
    return has_quotes and (line_feeds or returns) - last.endswith((b"\n", b"\r")) != rows


def _data_rows(table: Table, layout: Layout, rejects: list[Reject]) -> Iterator[Row]:
    """The rows that are data, as wide as the header. The others are added to `rejects`."""
    width, columns = len(table.header), layout.columns
    is_wide = layout.format is WIDE
    ids = [columns[column][0] for column in ("student", "exercise") if column in columns]
    # Editors and spreadsheets drop empty cells from the end of a line, but never one that a row needs.
    needed = max(2, 1 + max(columns[column][0] for column in layout.format.required))
    has_short_rows, lone_cells = False, []
    for row in table.rows():
        cells = row.cells
        if len(cells) < width:
            if not row.text.endswith("\n") and not has_short_rows and not is_comment(row):
                raise DataError(f"{table.name} is cut off in line {row.line}; export or copy it again")
            has_short_rows = True
        if len(cells) != width or is_wide or not (cells[ids[0]] and cells[ids[-1]]):
            lacks_id = not all(place < len(cells) and cells[place].strip() for place in ids)
            if is_comment(row) or ((is_wide or lacks_id) and is_summary(cells)):
                rejects.append((row.line, NOTE))
                continue
            if cells[0] and not any(cells[1:]) and not is_wide:
                lone_cells.append(row.line)
                continue
            if len(cells) < needed or any(map(str.strip, cells[width:])):
                rejects.append((row.line, "too few cells" if len(cells) < needed else "too many cells"))
                continue
            row = row._replace(cells=fit(cells, width))
        if row.cells[ids[0]].strip("\ufeff ") == table.header[ids[0]] and row.cells[1:] == table.header[1:]:
            rejects.append((row.line, NOTE))
            continue
        if lone_cells:
            rejects.extend((line, "too few cells") for line in lone_cells)
            lone_cells.clear()
        yield row
    reason = NOTE if len(lone_cells) <= _MAX_FOOTER_ROWS else "too few cells"
    rejects.extend((line, reason) for line in lone_cells)


def _write_cells(rows: Iterator[Row], layout: Layout, target: Path) -> None:
    import pyarrow as pa  # Slow to import, and not needed for a regular file.
    import pyarrow.parquet as pq

    places = sorted(
        {place for found in (*layout.columns.values(), *layout.levels.values()) for place in found}
    )
    schema = pa.schema([("line", pa.int64()), *((f"c{place}", pa.string()) for place in places)])
    with pq.ParquetWriter(target, schema) as writer:
        while batch := list(islice(rows, 1 + _CELLS_IN_BATCH // (places[-1] + 1))):
            columns = [
                [row.line for row in batch],
                *([row.cells[place] for row in batch] for place in places),
            ]
            writer.write_table(pa.table(columns, schema=schema))


def _parquet(path: Path) -> str:
    return f"read_parquet({duckdb_path(path)}, hive_partitioning = false)"
