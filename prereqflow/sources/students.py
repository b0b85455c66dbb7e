"""Which column names the student, and which other column must agree with it."""

import re
from itertools import pairwise

from prereqflow.sources import contents
from prereqflow.sources.columns import Columns, Names, named_places
from prereqflow.sources.table import Table

_NAMES = ("student", "name", "studentname", "fullname", "pupil", "learner")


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
        is_id = not holds_names(table, place) and len(table.values(place)) >= 0.9 * len(table.sample)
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


def holds_names(table: Table, place: int) -> bool:
    """Names, or addresses with `anonymous` among them: one may stand for several students."""
    return table.keys[place] in _NAMES or (
        "mail" in table.keys[place] and not contents.holds_addresses(table, place)
    )


def numbers_rows(table: Table, place: int) -> bool:
    """Whether a column that does not say whose ids it holds counts up the rows, as a form's responses do."""
    numbers = contents.whole_numbers(table, place) if table.keys[place] in ("id", "") else []
    is_rising = len(numbers) > 2 and all(one < other for one, other in pairwise(numbers))
    return is_rising and numbers[-1] - numbers[0] < 2 * len(numbers)
