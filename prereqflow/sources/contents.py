"""What a column holds, judged by the first rows of its table."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Sequence

from prereqflow.sources.moments import read_moment
from prereqflow.sources.table import Table

# With fewer rows, or fewer repeats, a pattern may be chance.
FEW = 8


def mostly(checks: Sequence[object]) -> bool:
    """True of nine in ten, which allows for a few notes and bad rows."""
    return sum(map(bool, checks)) >= 0.9 * len(checks) > 0


def spare_places(table: Table, *taken: Collection[int]) -> list[int]:
    claimed = set[int]().union(*taken)
    return [place for place in range(len(table.header)) if place not in claimed and table.values(place)]


def distinct(table: Table, place: int) -> int:
    return len(set(table.cells(place)) - {""})


def determines(table: Table, key: int, place: int) -> bool:
    """Whether rows that share the one column share the other, as an exercise's rows share its due date."""
    groups = defaultdict[str, Counter[str]](Counter)
    for one, other in zip(table.cells(key), table.cells(place), strict=True):
        if one and other:
            groups[one][other] += 1
    repeats = sum(group.total() - 1 for group in groups.values())
    return repeats >= FEW and sum(max(group.values()) - 1 for group in groups.values()) >= 0.95 * repeats


def equal_pairs(values: Sequence[Hashable]) -> int:
    return sum(count * (count - 1) // 2 for count in Counter(values).values())


def whole_numbers(table: Table, place: int) -> dict[int, int]:
    """The column's numbers by row, or nothing unless it mostly holds whole numbers."""
    cells = [cell.removesuffix(".0") for cell in table.cells(place)]
    numbers = {row: int(cell) for row, cell in enumerate(cells) if cell.isdecimal() and len(cell) < 10}
    return numbers if len(numbers) >= 0.9 * len(cells) else {}


def holds_addresses(table: Table, place: int) -> bool:
    return mostly([re.fullmatch(r"\S+@\S+", value) for value in table.values(place)])


def holds_times(table: Table, place: int) -> bool:
    """Numbers are times only if they lie within a few years, as ids and durations do not."""
    values = table.values(place)[:50]
    if not any(map(read_moment, values[:3])) or not mostly(moments := list(map(read_moment, values))):
        return False
    days = sorted(filter(None, moments))
    is_number = re.fullmatch(r"\d+(\.\d+)?|\d{1,3}([,. ]\d{3})+", values[0])
    return not is_number or ((days[-1] - days[0]).days < 4000 and not table.keys[place].endswith("id"))


def has_header(table: Table) -> bool:
    """False if the first row looks like the rest, and so may hold a student id."""
    return not any(
        name.isdigit() or "@" in name or table.values(place).count(name) > len(table.sample) / 20
        for place, name in enumerate(table.header[:500])
    )
