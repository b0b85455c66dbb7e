"""A table as aligned text, CSV or JSON."""

import csv
import io
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import partial
from typing import TypeVar

import pyarrow as pa

from prereqflow.text import format_table, printable

Cell = TypeVar("Cell")

# A spreadsheet takes these for the start of a formula, in their full-width forms too, and after blanks.
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|\t")


def to_text(table: pa.Table) -> str:
    def rounded(value: object) -> object:
        return str(round(value, 4)) if isinstance(value, float) else value

    return format_table(table.column_names, _rows(_cells(column, rounded) for column in table.columns)) + "\n"


def to_csv(table: pa.Table) -> str:
    """CSV in which text that a spreadsheet would run as a formula starts with an apostrophe."""
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(_inert, table.column_names))
    writer.writerows(_rows(_cells(column, _inert) for column in table.columns))
    return stream.getvalue()


def to_json(table: pa.Table) -> str:
    """An array with one object a row."""

    def member(name: str, value: object) -> str:
        return json.dumps({name: value}, indent=2, default=str)[2:-2].replace("\n", "\n  ")

    named = zip(_distinct(table.column_names), table.columns, strict=True)
    rows = _rows(_cells(column, partial(member, name)) for name, column in named)
    objects = ",\n".join("  {\n  " + ",\n  ".join(row) + "\n  }" for row in rows)
    return f"[\n{objects}\n]\n" if objects else "[]\n"


TABLE_FORMATS = {"table": to_text, "csv": to_csv, "json": to_json}


def _rows(columns: Iterable[list[Cell]]) -> Iterator[tuple[Cell, ...]]:
    return zip(*columns, strict=True)


def _cells(column: pa.ChunkedArray, write: Callable[[object], Cell]) -> list[Cell]:
    """Each distinct value is written once: figures are rounded and names recur."""
    if not (pa.types.is_primitive(column.type) or column.type in (pa.string(), pa.large_string())):
        return [write(_plain(value)) for value in column.to_pylist()]
    coded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    written = [write(_plain(value)) for value in coded.dictionary.to_pylist()]
    return [written[code] for code in coded.indices.to_numpy().tolist()]


def _plain(value: object) -> object:
    """DuckDB's sums arrive as decimals, and JSON has no NaN."""
    match value:
        case Decimal():
            return int(value) if value == int(value) else float(value)
        case float() if not math.isfinite(value):
            return None
        case list():
            return [_plain(item) for item in value]
        case dict():
            return {key: _plain(item) for key, item in value.items()}
    return value


def _inert(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None else str(value)
    text = printable(value, keep="\t\n")
    return f"'{text}" if _FORMULA.match(text) else text


def _distinct(names: list[str]) -> list[str]:
    """Number a repeated column name, so that its values are not lost."""
    distinct: list[str] = []
    for name in names:
        candidate, repeats = name, 0
        while candidate in distinct or (repeats and candidate in names):
            repeats += 1
            candidate = f"{name}_{repeats}"
        distinct.append(candidate)
    return distinct
