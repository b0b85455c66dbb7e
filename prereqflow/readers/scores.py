"""Scores as they are written, and the scale that brings them to between 0 and 1."""

import math
import re
import unicodedata
from typing import NamedTuple

import duckdb

from prereqflow import db
from prereqflow.errors import DataError
from prereqflow.readers.lookups import create_lookup, distinct
from prereqflow.readers.text import MISSING, clean

_RIGHT = ("correct", "right", "true", "t", "yes", "y", "pass", "passed", "ok")
_WRONG = ("incorrect", "wrong", "false", "f", "no", "n", "fail", "failed", "error", "bug")
_HINTS = ("hint", "initial_hint", "hint_level_change")
_UNGRADED = (*MISSING, "--", "none", "study", "unknown", "ungraded", "ex", "excused", "absent", "missing")
_WORDS = {
    **dict.fromkeys(_RIGHT, 1.0),
    **dict.fromkeys(_WRONG + _HINTS, 0.0),
    **dict.fromkeys(map(str.casefold, _UNGRADED)),
}
_GROUPED = {mark: rf"[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{point}\d+)?" for mark, point in (",.", ".,")}


class UnknownScale(DataError):
    """Scores that do not run from 0 to 1, with nothing to say what they run to."""

    score_range = (0.0, 1.0)


class Number(NamedTuple):
    # None when the cell says that there is no score.
    value: float | None
    # Whether it is a share of the full mark already, as `correct`, `85%` and `3/4` are.
    is_fraction: bool


def read_number(cell: str, *, thousands: str = "") -> Number | None:
    """What a score's cell means, or None if it cannot be read. `thousands` is the mark that groups digits."""
    text = unicodedata.normalize("NFKC", clean(cell)).casefold().replace("\u2212", "-")
    for word in (text, text.removesuffix(".")):
        if word in _WORDS:
            return Number(_WORDS[word], True)
    if thousands and re.fullmatch(_GROUPED[thousands], text):
        text = text.replace(thousands, "")
    text = re.sub(r"(?<=\d)[ '](?=\d{3})", "", text).replace(",", ".")
    text = re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", text)
    top, slash, bottom = text.replace("%", "/100").partition("/")
    try:
        value = float(top) / float(bottom if slash else 1)
    except (ValueError, ZeroDivisionError):
        return None
    return Number(value, bool(slash)) if math.isfinite(value) and "_" not in text else None


def create_numbers(connection: duckdb.DuckDBPyConnection) -> None:
    """Make the table `numbers` of every score and maximum that is not a plain number."""
    cells = _cells(connection, "plain_number({}) is null")
    thousands = _thousands_mark(connection, [cell.strip() for cell in cells if "," in cell])
    if thousands == ".":
        cells |= _cells(connection, "contains({}, '.')")
    numbers = ((cell, read_number(cell, thousands=thousands)) for cell in cells)
    rows = ((cell, *number) for cell, number in numbers if number)
    create_lookup(connection, "numbers", rows, cell="varchar", amount="double", is_fraction="boolean")


def _cells(connection: duckdb.DuckDBPyConnection, condition: str) -> set[str]:
    """The scores and maxima that meet a SQL condition."""
    selections = (f"if({condition.format(column)}, {column}, null)" for column in ("score", "max_score"))
    return {cell for selection in selections for cell in distinct(connection, selection)}


def _thousands_mark(connection: duckdb.DuckDBPyConnection, with_commas: list[str]) -> str:
    """1,000 is a thousand among decimal points or scores in the hundreds, and 1.000 is one beside 12,5."""
    if not with_commas:
        return ""
    if not all(re.fullmatch(_GROUPED[","], cell) for cell in with_commas):
        return "." if any(re.search(r"[1-9]\d[\d.]*,|\.\d{3},", cell) for cell in with_commas) else ""
    return "," if _cells(connection, "plain_number({0}) >= 100 or contains({0}, '.')") else ""


def infer_scale(connection: duckdb.DuckDBPyConnection, name: str, heading: str) -> float:
    """The full mark where the file leaves no doubt: 1, or 100 under a heading that says per cent.

    A stray score outside that range is a bad row. An exercise with several has a scale of its own.
    """
    [(exercises, lowest, highest)] = connection.execute(db.query("staging/off_scale")).fetchall()
    if not exercises:
        return 1.0
    if re.search(r"%|percent|pct", heading, re.IGNORECASE):
        return 100.0
    error = UnknownScale(
        f"{name} has scores from {lowest:g} to {highest:g}, not from 0 to 1. Add a max_score column, or set "
        'score_scale (--score-scale) to the full mark, such as 100; to "range", for each exercise\'s lowest '
        'to highest; or to "above-mean", for 1 above the exercise\'s mean and 0 otherwise'
    )
    error.score_range = (lowest, highest)
    raise error
