"""Dates as they are written. SQL reads the time of day; the few distinct days are read here."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta

import duckdb
from dateutil import parser

from prereqflow.errors import DataError
from prereqflow.readers.lookups import create_lookup, distinct

_NUMERIC = re.compile(r"(?:[^\W\d]+\.?,? )?(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b\D*")
_ZONE = re.compile(r" +(?!OCT)[A-Z]{2,3}T$")

_Readings = tuple[datetime | None, datetime | None]


def create_days(connection: duckdb.DuckDBPyConnection, name: str, order: str | None) -> None:
    """Make the table `days`: each written day, and its other reading if the file leaves the order open."""
    readings = {text: _readings(text) for text in distinct(connection, "day_part(clean(time))")}
    if order == "year-first":
        readings |= {text: (day, day) for text, day in _year_first(readings).items()}
    elif order is None:
        _rule_out_year_first(readings, name)
        order = _evident_order(readings, name)
    swappable = order is None and any(first != second for first, second in readings.values())
    rows = (
        (text, day_first if order == "day-first" else month_first, day_first if swappable else None)
        for text, (month_first, day_first) in readings.items()
    )
    create_lookup(connection, "days", rows, cell="varchar", calendar_day="timestamp", swapped_day="timestamp")


def _year_first(texts: Iterable[str]) -> dict[str, datetime | None]:
    """Each date of three short numbers, such as 24-01-31, read as year, month and day."""
    matches = filter(None, map(_NUMERIC.fullmatch, texts))
    return {m[0]: _day(m[1], m[3], m[4]) for m in matches if len(m[4]) == 2}


def _rule_out_year_first(readings: dict[str, _Readings], name: str) -> None:
    """The year is taken to come last, unless putting it first brings the days closer together."""
    days = _year_first(readings)
    spans = [_span(readings[text][side] for text in days) for side in (0, 1)]
    if _span(days.values()) < min(spans):
        raise DataError(
            f"the dates in {name}, such as {min(days)}, may start with the year; "
            'set date_order = "year-first", "day-first" or "month-first"'
        )


def _span(readings: Iterable[datetime | None]) -> timedelta:
    """From the first day to the last; endless if any is not a day."""
    listed = list(readings)
    days = [day for day in listed if day]
    return max(days) - min(days) if days and len(days) == len(listed) else timedelta.max


def _evident_order(readings: dict[str, _Readings], name: str) -> str | None:
    month_first = [text for text, (first, second) in readings.items() if first and not second]
    day_first = [text for text, (first, second) in readings.items() if second and not first]
    if month_first and day_first:
        raise DataError(
            f"{name} has dates with the month first ({min(month_first)}) and with the day first "
            f"({min(day_first)}); export it again with one kind, or set date_order to leave the other out"
        )
    if month_first:
        return "month-first"
    # Where dates are written with dots, the day comes first.
    marks = {match[2] for match in map(_NUMERIC.fullmatch, readings) if match}
    return "day-first" if day_first or marks == {"."} else None


def _readings(text: str) -> _Readings:
    """The day read month first and day first. The two are equal unless it is all numbers, year last."""
    if match := _NUMERIC.fullmatch(text):
        first, _, second, year = match.groups()
        return _day(year, first, second), _day(year, second, first)
    if not re.search(r"^\d{4}|[^\W\d]{3}", text):
        return None, None
    with suppress(ValueError, OverflowError):
        # The parser fills in whatever is missing, which two different defaults bring to light.
        days = {parser.parse(_ZONE.sub("", text), default=datetime(n, n, n), ignoretz=True) for n in (1, 3)}
        if len(days) == 1:
            return min(days), min(days)
    return None, None


def _day(year: str, month: str, day: str) -> datetime | None:
    try:
        return datetime.strptime(f"{year} {month} {day}", "%Y %m %d" if len(year) == 4 else "%y %m %d")
    except ValueError:
        return None
