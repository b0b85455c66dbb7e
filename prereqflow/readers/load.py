"""From a table to `source_rows`: the columns that are needed, under our names, still as text.

DuckDB reads a regular file in one strict pass. Any other is read again line by line, which is several times
slower but gives each bad row its line number.
"""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from operator import itemgetter
from pathlib import Path

import duckdb

from prereqflow import db
from prereqflow.readers import parquet
from prereqflow.readers.delimited import Row, read_lines
from prereqflow.readers.formats import WIDE
from prereqflow.readers.layout import Layout
from prereqflow.readers.limits import MAX_LINE_LENGTH
from prereqflow.readers.rejects import Rejects
from prereqflow.readers.sift import data_rows
from prereqflow.readers.table import Table, is_full_marks
from prereqflow.readers.text import clean

# What a format's query may select, besides `line`. Those that it omits are null.
_NAME_COLUMNS = ("course", "term", "student", "hierarchy", "exercise", "step", "row_id")
# Cleaning doubles the cost of a cell, so these are cleaned later, and only where they are unusual.
_VALUE_COLUMNS = (
    *("skill", "score", "max_score", "corrects", "incorrects"),
    *("problem_view", "attempt", "time", "position"),
)


def load_regular(connection: duckdb.DuckDBPyConnection, table: Table, layout: Layout, folder: Path) -> bool:
    """Load a text file that is a header and equal rows. Return False if it turns out to be anything else."""
    if table.header_line != 1 or layout.format is WIDE:
        return False
    path = table.path
    if not codecs.lookup(table.encoding).name.startswith("utf-8"):
        path = folder / "utf-8.txt"
        with path.open("w", encoding="utf-8") as stream:
            stream.writelines(read_lines(table.path, table.encoding, table.name))
    names = [f"c{place}" for place in range(len(table.header))]
    source = f"select null::bigint as line, * from ({_read_csv(path, table.separator, names)})"
    is_tabbed, is_quoted = table.separator == "\t", _has_quoted_cell(path, table.separator)
    cells = _cells(table, layout, unquote=is_tabbed and is_quoted)
    try:
        rows = _load(connection, source, cells, layout.format.query, folder / "regular.parquet")
    except duckdb.InvalidInputException:
        return False
    # Two stray quotes make one valid row of all the lines between them.
    return is_tabbed or not is_quoted or _count_lines(path) == rows + 1


def load_by_line(
    connection: duckdb.DuckDBPyConnection, table: Table, layout: Layout, folder: Path
) -> Rejects:
    """Load any table with its line numbers, and return the lines that are not rows of it."""
    rejects: Rejects = {}
    if table.separator:
        source = _rewritten(data_rows(table, layout, rejects), layout, folder / "cells.txt")
    else:
        source = parquet.as_text(connection, table.path)
    _load(connection, source, _cells(table, layout), layout.format.query, folder / "by-line.parquet")
    return rejects


def _load(
    connection: duckdb.DuckDBPyConnection, source: str, cells: dict[str, str], query: str, target: Path
) -> int:
    """Pass `source`, with columns `line`, c0, c1..., through a format's query. Return the row count."""
    named = ", ".join(f'{value} as "{name}"' for name, value in cells.items())
    connection.execute(f"create or replace view cells as select line, {named} from ({source})")
    rows = parquet.write(connection, db.query(f"staging/{query}"), target)
    present = connection.sql(f"from {parquet.scan(target)}").columns
    absent = (
        f', null::varchar as "{name}"' for name in _NAME_COLUMNS + _VALUE_COLUMNS if name not in present
    )
    select = f"select * {''.join(absent)} from {parquet.scan(target)}"
    connection.execute(f"create or replace view source_rows as {select}")
    return rows


def _cells(table: Table, layout: Layout, unquote: bool = False) -> dict[str, str]:
    """The SQL for each of the format's columns."""

    def cell(place: int, column: str) -> str:
        text = f"unquote(c{place})" if unquote else f"c{place}"
        return text if column in _VALUE_COLUMNS else f"clean({text})"

    def joined(parts: list[str], separator: str) -> str:
        return parts[0] if len(parts) == 1 else f"nullif(concat_ws('{separator}', {', '.join(parts)}), '')"

    cells = dict.fromkeys(layout.format.columns, "null::varchar")
    for column, places in layout.columns.items():
        cells[column] = joined([cell(place, column) for place in places], "~~" if column == "skill" else " ")
    if layout.levels:
        levels = [
            f"{db.literal(name.capitalize() + ' ')} || {cell(place, 'hierarchy')}"
            for name, places in layout.levels.items()
            for place in places
        ]
        cells["hierarchy"] = joined(levels, ", ")
    if layout.format is WIDE:
        places = layout.columns["score"]
        marks = next(filter(is_full_marks, table.sample), [""] * len(table.header))
        cells["score"] = f"[{', '.join(f'c{place}' for place in places)}]"
        cells["exercise"] = f"[{', '.join(db.literal(table.header[place]) for place in places)}]"
        cells["max_score"] = f"[{', '.join(db.literal(marks[place]) for place in places)}]"
    return cells


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as stream:
        yield from iter(partial(stream.read, 1 << 18), b"")


def _has_quoted_cell(path: Path, separator: str) -> bool:
    """Whether any cell may start with a quote. Real tab files have quotes further in, which are text."""
    opening = re.compile(
        rb'"(?<![^\r\n\xbf%s]")' % (b"\t" if separator == "\t" else b" " + separator.encode())
    )
    return any(b'"' in block and opening.search(block) for block in _blocks(path))


def _count_lines(path: Path) -> int:
    line_feeds, returns, block = 0, 0, b""
    for block in _blocks(path):
        line_feeds += block.count(b"\n")
        returns += 0 if line_feeds else block.count(b"\r")
    return (line_feeds or returns) + (not block.endswith((b"\n", b"\r")))


def _rewritten(rows: Iterator[Row], layout: Layout, target: Path) -> str:
    """Write the needed cells of each row as a regular tab file, and return a query for them."""
    places = sorted(
        {place for found in (*layout.columns.values(), *layout.levels.values()) for place in found}
    )
    names, needed = ["line", *(f"c{place}" for place in places)], itemgetter(*places)
    with target.open("w", encoding="utf-8", newline="") as stream:
        stream.write("\t".join(names) + "\n")
        for row in rows:
            text = "\t".join(needed(row.cells))
            if "\n" in text or text.count("\t") >= len(places):
                text = "\t".join(map(clean, needed(row.cells)))
            stream.write(f"{row.line}\t{text}\n")
    # A character takes up to four bytes.
    source = _read_csv(target, "\t", names, 4 * MAX_LINE_LENGTH)
    return f"select * replace (line::bigint as line) from ({source})"


def _read_csv(path: Path, separator: str, names: list[str], max_line_bytes: int = MAX_LINE_LENGTH) -> str:
    exact = parquet.exact_path(path)
    return db.query(
        "staging/read_csv", path=exact, separator=separator, names=names, max_line_bytes=max_line_bytes
    )
