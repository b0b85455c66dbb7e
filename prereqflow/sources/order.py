"""Columns that give the order of work under a heading that we do not know. Each is used or asked about."""

import re
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, time, timedelta
from itertools import combinations, pairwise
from typing import NamedTuple

from prereqflow.sources import contents
from prereqflow.sources.columns import Columns
from prereqflow.sources.contents import FEW, determines, equal_pairs, mostly
from prereqflow.sources.moments import CLOCK, read_moment
from prereqflow.sources.names import in_words
from prereqflow.sources.table import Table

# Times that differ by student just as those of work do, so that no check could tell them apart.
_NOT_OF_WORK = re.compile("birth|^dob$|enrol|regist|access|login|download|export")
_OF_ORDER = re.compile("^(date|day|week|turn|seq)(?!.*id$)|(?<!candi)(date|stamp|order|position)$")
_ROWS = 300


class OpenQuestion(NamedTuple):
    question: str
    # False if it matters only beside other logs, as the one day of a quiz does.
    matters_alone: bool = True
    is_of_students: bool = False


def with_order(
    table: Table, columns: Columns, spare: list[int], mapping: Mapping[str, str]
) -> tuple[Columns, list[OpenQuestion]]:
    doubts: list[OpenQuestion] = []
    if "time" not in mapping and not mapping.get("position"):
        columns, doubts = _with_time(table, columns, spare)
    for place in spare if "exercise" in columns else ():
        is_numeric = any(value[:1].isdecimal() for value in table.values(place)[:3])
        if not (numbers := contents.whole_numbers(table, place) if is_numeric else {}):
            continue
        if "attempt" not in {**columns, **mapping} and _counts_attempts(table, columns, numbers):
            columns = columns | {"attempt": [place]}
        elif not {**columns, **mapping}.keys() & {"time", "position"} and _may_order(table, columns, place):
            doubts.append(_ask(table, "position", [place], "may number each student's work"))
    return columns, doubts


def _with_time(table: Table, columns: Columns, spare: list[int]) -> tuple[Columns, list[OpenQuestion]]:
    named = columns.get("time", [])
    if named[1:] or any(CLOCK.search(one) and len(one) > 12 for p in named for one in table.values(p)[:9]):
        return columns, []
    dated = [place for place in named[:1] if contents.holds_times(table, place)]
    found = [p for p in spare if not _NOT_OF_WORK.search(table.keys[p]) and contents.holds_times(table, p)]
    if not found and not dated:
        return columns, []
    keys = [columns[name][0] for name in ("exercise", "student") if columns.keys() >= {name, "exercise"}]
    # The time of a response differs among an exercise's rows, and among a student's.
    own = [place for place in found if keys and not any(determines(table, key, place) for key in keys)]
    by_exercise = [
        p for p in found if keys and determines(table, keys[0], p) and contents.distinct(table, p) > 1
    ]
    moments = {place: list(map(read_moment, table.cells(place)[:_ROWS])) for place in (*dated, *found)}
    usable = [*dated, *(own or _sittings({p: moments[p] for p in found if p not in by_exercise}))]
    if usable:
        best = min(usable, key=lambda place: _coarseness(moments[place]))
        students = table.cells(columns["student"][0]) if "student" in columns else []
        if not all(_agree(students, moments[best], moments[place]) for place in usable):
            if not dated:
                return columns, [_ask(table, "time", usable, "put the work in different orders")]
            best = dated[0]
        clocks = [p for p in (*named, *spare) if _holds_clocks(table, p) and _coarseness(moments[best])[0]]
        return columns | {"time": [best, *clocks[:1]]}, []
    if "position" in columns:
        return columns, []
    is_repeated = not keys and "student" in columns and equal_pairs(table.values(columns["student"][0])) > 0
    doubt = _ask(table, "time", found, "hold times" if found[1:] else "holds times")
    return columns, [doubt._replace(matters_alone=bool(by_exercise) or is_repeated)]


def _sittings(moments: dict[int, list[datetime | None]]) -> list[int]:
    """Where a quiz has one time: a start with its end, or the time by which the rows were added."""
    for one, other in combinations(moments, 2):
        spans = [abs(a - b) for a, b in zip(moments[one], moments[other], strict=True) if a and b]
        if any(spans) and 2 * sum(span < timedelta(hours=6) for span in spans) > len(spans):
            return [one, other]
    return [place for place in moments if _is_rising(moments[place]) and not _coarseness(moments[place])[0]]


def _is_rising(moments: list[datetime | None]) -> bool:
    steps = [a < b for a, b in pairwise(filter(None, moments)) if a != b]
    return len(steps) >= FEW and mostly(steps)


def _coarseness(moments: list[datetime | None]) -> tuple[bool, int, timedelta]:
    """Least for the column with times of day, then with the fewest gaps, then with the earliest times."""
    filled = list(filter(None, moments))
    since = sum((moment - datetime(2000, 1, 1) for moment in filled), timedelta())
    return all(moment.time() == time() for moment in filled), -len(filled), since


def _agree(students: list[str], first: list[datetime | None], second: list[datetime | None]) -> bool:
    rows = sorted((who, a, b) for who, a, b in zip(students, first, second, strict=False) if a and b)
    return mostly([True, *(one[2] <= other[2] for one, other in pairwise(rows) if one[0] == other[0])])


def _holds_clocks(table: Table, place: int) -> bool:
    """Times of day, as opposed to durations, which stay small or pass 24."""
    clocks = [CLOCK.match(value) if len(value) < 16 else None for value in table.values(place)]
    hours = [int(clock[1]) for clock in clocks if clock]
    return mostly(clocks) and max(hours) < 24 and 2 * sum(hour > 5 for hour in hours) > len(hours)


def _counts_attempts(table: Table, columns: Columns, numbers: dict[int, int]) -> bool:
    if (first := min(numbers.values())) > 1 or max(numbers.values()) == first:
        return False
    groups = defaultdict[tuple[str, str], list[int]](list)
    students, exercises = (table.cells(columns[name][0]) for name in ("student", "exercise"))
    for row, number in numbers.items():
        groups[students[row], exercises[row]].append(number)
    counted = [sorted(group) == list(range(first, first + len(group))) for group in groups.values()]
    return len(numbers) - len(groups) >= FEW and sum(counted) >= len(counted) - 2


def _may_order(table: Table, columns: Columns, place: int) -> bool:
    """By its heading, or since no student has a number twice, although chance would repeat many."""
    by_row, student = contents.whole_numbers(table, place), columns["student"][0]
    numbers, students = [*by_row.values()], [table.cells(student)[row] for row in by_row]
    if contents.distinct(table, place) < 2 or determines(table, student, place):
        return False
    if _OF_ORDER.search(table.keys[place]):
        return True
    expected = equal_pairs(students) * equal_pairs(numbers) / max(1, equal_pairs([0] * len(numbers)))
    is_once = expected >= FEW and equal_pairs([*zip(students, numbers, strict=True)]) <= expected / 10
    # If each exercise has its own, it is a question's number.
    return is_once and min(numbers) <= 1 and not determines(table, columns["exercise"][0], place)


def _ask(table: Table, column: str, places: list[int], holds: str) -> OpenQuestion:
    headings = [f'"{table.header[place]}"' for place in places]
    which, name = ("one", '"..."') if places[1:] else ("that", headings[0])
    return OpenQuestion(
        f"{in_words(headings, 4)} in {table.name} {holds}. If {which} is the order of work, set "
        f'columns = {{ {column} = {name} }}; if not, set columns = {{ {column} = "" }}'
    )
