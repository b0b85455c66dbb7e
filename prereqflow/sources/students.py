"""Which column names the student, and which other column must agree with it."""

import re
from typing import Literal

from prereqflow.sources import contents
from prereqflow.sources.columns import Columns, Names, keys_of, named_places
from prereqflow.sources.formats import WIDE
from prereqflow.sources.moments import read_moment
from prereqflow.sources.table import Table

_NAMES = ("student", "name", "studentname", "fullname", "pupil", "learner")
_KNOWN = keys_of({"student": WIDE.columns["student"]})


def with_student(table: Table, names: Names, columns: Columns, *, is_wide: bool) -> Columns:
    """The best of the columns that could name the student, and the next best as `alias`."""
    others = {name: places for name, places in columns.items() if name != "student"}
    spare = contents.spare_places(table, *others.values())
    places = [place for place in named_places(table, names["student"]) if place in spare]
    if is_wide:  # Under any heading, unless they are so few as to be the teachers'.
        places += [
            place
            for place in spare
            if place not in places
            and contents.holds_addresses(table, place)
            and 5 * contents.distinct(table, place) >= len(table.cells(place))
        ]
    if not places or len(columns.get("student", [])) > 1:
        return columns

    def rank(place: int) -> tuple[bool, bool, bool]:
        # Two students may share a name, so names never stand in for ids that merely have gaps.
        is_id = not _holds_names(table, place) and len(table.values(place)) >= 0.9 * len(table.sample)
        return contents.distinct(table, place) > 1, is_id, is_id and not numbers_rows(table, place)

    student, *rest = sorted(places, key=rank, reverse=True)
    enough = max(2, contents.distinct(table, student) / 5)
    aliases = [
        place
        for place in rest
        if contents.distinct(table, place) >= enough and not numbers_rows(table, place)
    ]
    if "score" in columns and not aliases:
        aliases = _members(table, student, columns["exercise"][0], spare)
    return others | {"student": [student]} | ({"alias": aliases[:1]} if aliases else {})


def _members(table: Table, student: int, exercise: int, spare: list[int]) -> list[int]:
    """If a "student" meets each exercise many times, and another column divides them into those who meet it
    once, that student may be a class or its teacher."""

    def meetings(place: int) -> float:
        pairs = list(zip(table.cells(place), table.cells(exercise), strict=True))
        return len(pairs) / max(1, len(set(pairs)))

    return [
        place
        for place in (spare if meetings(student) >= 3 else ())
        if not re.search("sess|attempt|submi|log|assign|time|date", table.keys[place])
        and meetings(place) < 1.02
        and 3 * contents.distinct(table, place) <= len(table.cells(place))
        and contents.determines(table, place, student)
        and not contents.holds_times(table, place)
    ]


def could_name_students(table: Table, places: list[int]) -> list[int]:
    """Of a gradebook's other columns, those that differ from row to row and hold no figures or times."""
    return [
        place
        for place in places
        if contents.mostly(cells := table.cells(place))
        and 2 * contents.distinct(table, place) > len(cells)
        and contents.mostly([not re.match(r"-?\d{1,3}\b", cell) or "@" in cell for cell in cells])
        and not (numbers_rows(table, place) or contents.holds_times(table, place))
    ]


def agreement(table: Table, columns: Columns) -> Literal["exact", "ids", "names"]:
    """How the student must agree with its alias. Students may share a name, and a few change an id."""
    [student], [alias] = columns["student"], columns["alias"]
    is_named = table.keys[alias] in _KNOWN or contents.holds_addresses(table, alias)
    if numbers_responses(table, columns) or (is_named and numbers_rows(table, student)):
        return "exact"
    return "names" if _holds_names(table, alias) or (not is_named and "score" not in columns) else "ids"


def _holds_names(table: Table, place: int) -> bool:
    """Names, or addresses with `anonymous` among them: one may stand for several students."""
    return table.keys[place] in _NAMES or (
        "mail" in table.keys[place] and not contents.holds_addresses(table, place)
    )


def numbers_rows(table: Table, place: int) -> bool:
    """Whether a column that does not say whose ids it holds gives each row the next number."""
    numbers = [] if table.keys[place] in _KNOWN - {"id"} else [*contents.whole_numbers(table, place).values()]
    is_dense = len(set(numbers)) == len(numbers) > 2 and max(numbers) - min(numbers) < 2 * len(numbers)
    return is_dense and (min(numbers) <= 2 or numbers == sorted(numbers))


def numbers_responses(table: Table, columns: Columns) -> bool:
    """Whether the student's column numbers the rows in the order of their times, as a form does."""
    if "time" not in columns or not numbers_rows(table, student := columns["student"][0]):
        return False
    times = table.cells(columns["time"][0])
    rows = sorted((number, times[row]) for row, number in contents.whole_numbers(table, student).items())
    moments = [moment for _, cell in rows[:300] if (moment := read_moment(cell))]
    # Responses are numbered as they end, so their starts are only roughly in order.
    later = [a < b for a, b in zip(moments, moments[len(moments) // 2 :], strict=False) if a != b]
    return len(later) > 2 and contents.mostly(later)
