"""One written time, in any language. SQL reads the usual ones, and leaves only the others to this."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache, lru_cache
from typing import Any

CLOCK = re.compile(r"(?<![\d+:])(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?")
_DAY = re.compile(r"\d/\d\d?/\d\d|(?<!\d)(19|20)\d\d(?!\d)|\d[-. ]\w+[-. ]\d\d\b.*\d:\d\d")
_ORDERS = {"day-first": "DMY", "month-first": "MDY", "year-first": "YMD"}


def read_moment(cell: str) -> datetime | None:
    """Near enough to tell what a column holds: the zone is dropped, and day and month may be swapped."""
    if re.fullmatch(r"\d{1,3}([,. ]\d{3}){3,}", cell):
        cell = re.sub(r"\D", "", cell)
    if re.fullmatch(r"\d+(\.\d+)?", cell):
        if "." in cell and 36526 < float(cell) < 54789:  # A spreadsheet's serial day.
            return datetime(1899, 12, 30) + timedelta(float(cell))
        seconds = (float(cell) / unit for unit in (1, 1e3, 1e6, 1e9))
        return next((datetime(1970, 1, 1) + timedelta(seconds=s) for s in seconds if 9.5e8 < s < 2.5e9), None)
    if len(cell) > 60 or len(re.findall(r"\d+", cell)) < 2 or not _DAY.search(cell):
        return None
    with suppress(ValueError):
        return datetime.fromisoformat(cell.removesuffix(" UTC")).replace(tzinfo=None)
    clock, hour = CLOCK.search(cell), parse_time(CLOCK.sub(r"\1:00", cell, count=1))
    past = timedelta(minutes=int(clock[2]), seconds=int(clock[3] or 0)) if clock else timedelta()
    return hour and hour.replace(tzinfo=None) + past


@lru_cache(maxsize=1 << 12)
def parse_time(text: str, date_order: str | None = None) -> datetime | None:
    """This takes a millisecond, so callers give whole hours and add the minutes."""
    if not any(map(str.isnumeric, text)):
        return None  # It has no day or year, and to try every language on it would take seconds.
    found: datetime | None = _parser(date_order).get_date_data(text).date_obj
    return found


@cache
def _parser(date_order: str | None) -> Any:
    from dateparser.date import DateDataParser  # Slow to import, and seldom needed.

    order = {"DATE_ORDER": _ORDERS[date_order]} if date_order else {}
    return DateDataParser(settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"], **order})
