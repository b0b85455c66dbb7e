"""Which way round a source's dates are written. SQL reads each distinct day in every way."""

import re
from datetime import date, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

from prereqflow.errors import DataError
from prereqflow.sources.moments import parse_time
from prereqflow.sources.work import Work

# SQL reads 20070522T211000. Taken for a word, its T would be tried in every language.
_COMPACT = re.compile(r"^\d{8}T\d{6}$")
_Days = dict[str, date | None]


def read_times(work: Work) -> tuple[str, str | None]:
    """How times are written. If their days may be day-first too, also what that would change, or else ""."""
    if "time" not in work.texts:
        return "typed", None
    work.rows("staging/clock")
    if not (rows := work.rows("staging/days")):
        return "iso", None
    if work.is_free_form and work.rows("staging/counts_up")[0][0]:
        return "counted", None
    source, orders = work.source, ("month-first", "day-first", "year-first")
    readings = {order: {row[0]: row[1] or row[2 + n] for row in rows} for n, order in enumerate(orders)}
    order = source.date_order or _evident_order([row[0] for row in rows if not row[1]], readings, work.name())
    work.choices["date_order"] = order
    days = readings[order or "month-first"]
    foreign = {
        cell: None if sure or not days[cell] else order or "month-first"
        for cell, sure, *_ in rows
        if re.search(r"[^\W\d]", _COMPACT.sub("", cell)) and not (days[cell] and cell.isascii())
    }
    usual = [(cell, str(day)) for cell, day in days.items() if day and cell not in foreign]
    work.look_up(["day_part(time)"], usual, day="text")
    work.look_up(["hour_part(time)"], _foreign_hours(work, foreign), local_hour="text")
    if order or days == readings["day-first"]:
        return "written", None
    pairs = {(day, readings["day-first"][cell] or day) for cell, day in days.items() if day}
    pairs |= {*work.run("select distinct iso_time(time)::date as day, day from loaded where day is not null")}
    if any((t.start <= a <= t.end) != (t.start <= b <= t.end) for t in source.calendar for a, b in pairs):
        return "written", "the term of its rows"
    is_in_order = all(a < c and b < d for (a, b), (c, d) in pairwise(sorted(pairs)))
    return "written", "" if is_in_order else "the order of its rows"


def _foreign_hours(work: Work, days: dict[str, str | None]) -> list[tuple[str, str]]:
    """Each hour of the days that are written in another language, given the order of any that is numbers."""
    hours, failures, zone = list[tuple[str, str]](), 0, ZoneInfo(work.source.time_zone)
    written = (
        "select distinct hour_part(time), day_part(time) from loaded where time is not null order by all"
    )
    for hour, day in (row for row in (work.run(written) if days else ()) if row[1] in days):
        if moment := parse_time(hour, days[day]):
            hours.append(
                (hour, str((moment.astimezone(zone) if moment.tzinfo else moment).replace(tzinfo=None)))
            )
        elif (failures := failures + 1) > 20 + len(hours):
            break  # The column holds something else, and each failure tries every language.
    return hours


def _evident_order(cells: list[str], readings: dict[str, _Days], name: str) -> str | None:
    month_first, day_first, year_first = readings.values()
    # A short year is taken to come last, unless putting it first brings the days closer together.
    short = [cell for cell in cells if year_first[cell] or len(cell) < 9]
    if _span(year_first, short) < min(_span(month_first, short), _span(day_first, short)):
        raise DataError(
            f"the dates in {name}, such as {min(short)}, may start with the year; "
            'set date_order = "year-first", "day-first" or "month-first"'
        )
    by_month = [cell for cell in cells if month_first[cell] and not day_first[cell]]
    by_day = [cell for cell in cells if day_first[cell] and not month_first[cell]]
    if by_month and by_day:
        raise DataError(
            f"{name} has dates with the month first ({min(by_month)}) and with the day first "
            f"({min(by_day)}); export it again with one kind, or give each kind a source of its own"
        )
    # Where dates are written with dots, the day comes first.
    has_dots = all(cell.count(".") > 1 for cell in cells if day_first[cell])
    return "month-first" if by_month else "day-first" if by_day or has_dots else None


def _span(days: _Days, cells: list[str]) -> timedelta:
    """From the first day to the last; endless if any is not a day."""
    read = [day for cell in cells if (day := days[cell])]
    return max(read) - min(read) if read and len(read) == len(cells) else timedelta.max
