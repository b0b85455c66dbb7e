"""Which column may be one that a log lacks by name. Its cells must fit, and a doubtful one is not offered."""

import json
import re
from collections.abc import Sequence
from itertools import pairwise

from prereqflow.sources import contents
from prereqflow.sources.columns import ALIKE, Columns, likeness
from prereqflow.sources.contents import FEW, determines, distinct, mostly
from prereqflow.sources.formats import LONG
from prereqflow.sources.names import in_words
from prereqflow.sources.q_matrix import QMatrix
from prereqflow.sources.scores import read_number
from prereqflow.sources.table import Table

_WORDS = {
    "score": "correct|score|result|right|grade|point|mark|outcome|success|credit|pass|solved",
    "exercise": "question|item|problem|task|activity|exercise|content",
    "student": "student|user|learner|pupil|player|candidate|participant|person|examinee|respondent|mail",
}
# A column about a student or an exercise, and not the thing itself.
_ABOUT = re.compile(r"hint|(answer|response|type|count|time|level|mode|group|class|gender|used|flag)(id)?$")


def suggest_columns(table: Table, found: Columns, q_matrix: QMatrix | None) -> dict[str, list[str]]:
    """The headings that each missing column could have. One alone is a suggestion."""
    found, missing = dict(found), [column for column in _WORDS if column not in found]
    fitting: dict[str, list[int]] = {column: [] for column in missing}
    # Once either of student and exercise is known, it helps to tell the other.
    for column in missing * 2 if contents.has_header(table) else ():
        if column not in found:
            spare = [p for p in contents.spare_places(table, *found.values())[:200] if table.header[p]]
            spare = [p for p in spare if not _ABOUT.search(table.keys[p])]
            fitting[column], is_clear = (
                _scores(table, spare) if column == "score" else _ids(table, column, spare, found, q_matrix)
            )
            if len(fitting[column]) == 1:
                found |= {column: fitting[column]} if is_clear else {}
                fitting[column] *= is_clear
    return {column: [table.header[place] for place in fitting[column]] for column in reversed(missing)}


def lacking(table: Table, column: str, headings: list[str]) -> str:
    quoted = [f'"{heading}"' for heading in headings]
    hint = (
        f"; any of {in_words(quoted, 5)} could be it"
        if quoted[1:]
        else f"; the nearest is {in_words(quoted)}"
    )
    return f'{table.name} has no column "{column}"{hint if quoted else ""}'


def as_mapping(found: dict[str, list[str]]) -> dict[str, str]:
    """What to set `columns` to, with "..." where the user must choose."""
    return {column: headings[0] if len(headings) == 1 else "..." for column, headings in found.items()}


def mapping_advice(found: dict[str, list[str]]) -> str:
    pairs = (
        f"{ours} = {json.dumps(theirs, ensure_ascii=False)}" for ours, theirs in as_mapping(found).items()
    )
    return f"Name the right one in the settings, as in columns = {{ {', '.join(pairs)} }}"


def _named(table: Table, column: str, places: Sequence[int]) -> list[int]:
    return [
        place
        for place in places
        if re.search(_WORDS[column], table.keys[place])
        or likeness(table.header[place], LONG.columns[column]) >= ALIKE
    ]


def _holds_shares(table: Table, place: int) -> bool:
    numbers = map(read_number, table.values(place))
    return mostly([number and 0 <= (number.value or 0) <= 1 for number in numbers])


def _varies(table: Table, place: int) -> bool:
    return distinct(table, place) > 1 or len(table.sample) < FEW


def _scores(table: Table, spare: list[int]) -> tuple[list[int], bool]:
    numeric = [p for p in spare if _varies(table, p) and mostly(list(map(read_number, table.values(p))))]
    shares = [place for place in numeric if _holds_shares(table, place)]
    return _named(table, "score", shares) or _named(table, "score", numeric) or shares, True


def _ids(
    table: Table, column: str, spare: list[int], found: Columns, q_matrix: QMatrix | None
) -> tuple[list[int], bool]:
    other = found.get("exercise" if column == "student" else "student", [])[:1]
    places = [
        place
        for place in spare
        if _holds_ids(table, place)
        and not any(determines(table, key, place) or determines(table, place, key) for key in other)
    ]
    if column == "student":
        evident = [place for place in places if contents.holds_addresses(table, place)]
    elif q_matrix:
        places = evident = [p for p in places if mostly(list(map(q_matrix.find, table.values(p))))]
    else:
        evident = [p for p in places if any(is_exercise_of(table, p, s) for s in found.get("skill", []))]
    crossing = [place for place in places if any(_crosses(table, place, key) for key in other)]
    named, is_clear = _named(table, column, places), False
    for telling in (evident, named, crossing):
        if kept := [place for place in places if place in telling]:
            places, is_clear = kept, True
    if is_clear and all(determines(table, places[0], p) and determines(table, p, places[0]) for p in places):
        return places[:1], True  # Such as an id and its title.
    return places, is_clear


def _holds_ids(table: Table, place: int) -> bool:
    cells = table.cells(place)
    if not mostly(cells) or contents.holds_times(table, place):
        return False
    is_measure = _holds_shares(table, place) or any(re.fullmatch(r"\d+\.\d*[1-9]\d+", c) for c in cells)
    return len(cells) < FEW or (not is_measure and 1 < distinct(table, place) < 0.9 * len(cells))


def _crosses(table: Table, place: int, key: int) -> bool:
    """Students meet an exercise about once each, or their rows come together. Durations do neither."""
    cells = table.cells(place)
    is_once = len(set(zip(cells, table.cells(key), strict=True))) >= 0.98 * len(cells)
    is_together = sum(one != other for one, other in pairwise(cells)) < distinct(table, place)
    is_repeated = 2 * distinct(table, place) <= len(cells) >= FEW
    return is_repeated and (is_once or (is_together and distinct(table, place) >= FEW))


def is_exercise_of(table: Table, place: int, skill: int) -> bool:
    """Whether a column divides each skill's rows further, as its exercises would."""
    is_finer = distinct(table, place) > distinct(table, skill) > 1
    return is_finer and determines(table, place, skill) and not contents.holds_times(table, place)
