"""Q-matrices: long, wide, or a DataShop KC model export."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from prereqflow.errors import DataError
from prereqflow.settings.reading import ReadSettings
from prereqflow.sources import columns as header
from prereqflow.sources.columns import Columns, mark
from prereqflow.sources.formats import LONG
from prereqflow.sources.names import FULL_MARKS, MISSING, SUMMARY, loose, problem_name
from prereqflow.sources.scores import read_number
from prereqflow.sources.skills import split_skills
from prereqflow.sources.table import NoTable, Rows, Table, read_first

logger = logging.getLogger(__name__)

COLUMNS = {name: LONG.columns[name] for name in ("exercise", "hierarchy", "step", "skill")}
COLUMNS["skill"] = (*COLUMNS["skill"], "tags")
COLUMNS["value"] = ("value", "required", "q", "tagged")
_POINTS = rf"{FULL_MARKS}|points?|pts|marks?|max|weight|difficulty"
# Hierarchy, exercise, step and a cell of skills; each is empty where the file has none.
_Tag = tuple[str, str, str, str]


@dataclass(frozen=True)
class QMatrix:
    name: str
    tags: list[tuple[str, str, str, list[str]]]
    kc_model: str | None = None

    @cached_property
    def exercises(self) -> dict[str, dict[str, set[str]]]:
        """The skills of each exercise by step. The step "" stands for all of them."""
        exercises: dict[str, dict[str, set[str]]] = {}
        for hierarchy, exercise, step, skills in self.tags:
            exercises.setdefault(problem_name(hierarchy, exercise), {}).setdefault(step, set()).update(skills)
        return exercises

    def find(self, name: str, hierarchy: str | None = None, taken: Container[str] = ()) -> list[str]:
        """The spellings here of a log's problem, by its full name or else its own, the exact one first.

        Those in `taken` are the exact names of the log's problems, and stand for no other.
        """
        for wanted in (problem_name(hierarchy, name), name):
            alike = self._spellings.get(loose(wanted)) or self._spellings_in_r.get(wanted, [])
            if found := [one for one in alike if one == wanted or one not in taken]:
                return sorted(found, key=lambda one: (one != wanted, one))
        return []

    def tag(self, steps: list[tuple[str | None, str, str | None]]) -> Iterator[tuple[str, set[str]]]:
        """The spelling here, and the skills, of each hierarchy, problem and step of a log."""
        is_alike = any(step[0] for step in steps) or not any(tag[0] for tag in self.tags)
        own = self if is_alike else replace(self, tags=[("", *tag[1:]) for tag in self.tags])
        taken = {
            name for hierarchy, problem, _ in steps for name in (problem, problem_name(hierarchy, problem))
        }
        for hierarchy, problem, step in steps:
            found = own.find(problem, hierarchy, taken) or own.find(problem, hierarchy)[:1]
            skills: set[str] = set()
            for tags in map(own.exercises.__getitem__, found):
                alike = (one for one in tags if not (step and one) or loose(one) == loose(step))
                skills.update(
                    *(tags.get(one, ()) for one in ((step, "") if step and step in tags else alike))
                )
            yield (*found, problem)[0], skills

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        return self._by(loose)

    @cached_property
    def _spellings_in_r(self) -> dict[str, list[str]]:
        return self._by(lambda name: re.sub(r"\W", ".", name if name[0].isalpha() else f"X{name}"))

    def _by(self, spelling: Callable[[str], str]) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for exercise in self.exercises:
            spellings.setdefault(spelling(exercise), []).append(exercise)
        return spellings


def read_q_matrix(settings: ReadSettings) -> QMatrix | None:
    # The log's own names for its columns are tried too.
    own = {str(ours): theirs for ours, theirs in settings.columns.items()}
    names = {ours: [*COLUMNS[ours], *filter(None, [own.get(ours)])] for ours in COLUMNS}
    mapping = {str(ours): theirs for ours, theirs in settings.q_matrix_columns.items()}

    def read(table: Table) -> QMatrix:
        columns, model = header.find_columns(table, names, mapping), None
        if absent := [theirs for ours, theirs in mapping.items() if theirs and ours not in columns]:
            raise NoTable(header.no_column(table, absent[0], absent[:1], columns))
        if "skill" not in columns and header.find_columns(table, {"student": LONG.columns["student"]}):
            raise NoTable(f"{table.name} has a student column, so it is not a Q-matrix")
        if "skill" not in mapping and (models := header.bracketed(table, "kc")):
            # DataShop adds an empty model to each export, for the user to fill in.
            filled = [name for name in models if any(c[p] for _, c in table.whole_rows for p in models[name])]
            model = header.choose_model(table.name, filled, settings.kc_model)
            columns |= {"skill": models[model]} if model else {}
        elif "skill" not in mapping:
            columns = header.with_numbered_skills(table, columns)
        is_long = columns.keys() >= {"skill", "exercise"}
        tags = list((_long if is_long else _wide)(table, columns))
        skills = split_skills(Counter(cell for *_, cell in tags), settings, table.name, is_long and not model)
        if not any(skills.values()):
            raise DataError(f"{table.name} tags no exercise with a skill")
        return QMatrix(table.name, [(*tag[:3], skills[tag[3]]) for tag in tags], model)

    known = header.keys_of({**names, "": [*mapping.values()]}) - {""}
    return read_first(settings.q_matrix, known, read, settings.encoding) if settings.q_matrix else None


def is_q_matrix(table: Table) -> bool:
    """Whether a table has exercises and their skills, and no students."""
    columns = header.find_columns(table, LONG.columns)
    if "exercise" not in columns or "student" in columns or columns.keys() >= {"score", "skill"}:
        return False
    others = [place for place in range(len(table.header)) if place != columns["exercise"][0]]
    marked = sum(all(mark(cell) is not None for cell in table.values(place)) for place in others)
    return "skill" in columns or bool(header.bracketed(table, "kc")) or marked > max(1, len(others) - 2)


def _long(table: Table, columns: Columns) -> Iterator[_Tag]:
    for line, cells in table.whole_rows:
        is_tagged = "value" not in columns or _is_marked(table, line, cells, columns["value"][0])
        skills = "~~".join(cells[place] for place in columns["skill"]) if is_tagged else ""
        yield *_key(table, columns, line, cells), skills


def _wide(table: Table, columns: Columns) -> Iterator[_Tag]:
    """One row an exercise and one column a skill or, under the heading `skill`, the other way round."""
    claimed, rows = {columns[column][0] for column in columns.keys() - {"value"}}, table.whole_rows
    others = [p for p in range(len(table.header)) if p not in claimed and any(cells[p] for _, cells in rows)]
    # Under any heading or none, the first column names the exercises, if it is not one of marks.
    has_names = len(others) > 2 and any(mark(cell) is None for cell in table.values(others[0]))
    if not claimed and has_names and not all(table.header[place] in ("0", "1") for place in others[1:]):
        columns = {"exercise": [others.pop(0)]}
    names = columns.get("exercise") or columns.get("skill") or [0]
    rows = [
        (line, cells)
        for line, cells in rows
        if not re.fullmatch(SUMMARY, cells[names[0]]) or all(mark(cells[p]) is not None for p in others)
    ]
    places = [place for place in others if _is_skill(table, place, others, rows)]
    if not places or not columns.keys() & {"exercise", "skill"}:
        lacking = "skill" if "exercise" in columns else "exercise"
        raise NoTable(
            f"{header.no_column(table, lacking, COLUMNS[lacking], columns)}. A Q-matrix has the columns "
            "exercise and skill, or exercise and a column of 0 and 1 for each skill; map others with "
            f'q_matrix_columns = {{ {lacking} = "..." }}'
        )
    for line, cells in rows:
        for place in places:
            is_tagged = _is_marked(table, line, cells, place)
            if "exercise" in columns:
                yield *_key(table, columns, line, cells), table.header[place] if is_tagged else ""
            else:
                yield "", table.header[place], "", cells[names[0]] if is_tagged else ""


def _is_skill(table: Table, place: int, others: list[int], rows: Rows) -> bool:
    """A description is no skill. `Sum` or `Points` is one, unless its cells show it to be a figure."""
    heading, cells = table.header[place], Counter(cells[place] for _, cells in rows)
    if re.fullmatch(SUMMARY, heading) or re.fullmatch(_POINTS, heading):
        marks = set(map(mark, cells))
        sums = (mark(row[place]) == any(mark(row[p]) for p in others if p != place) for _, row in rows)
        lacks_zeros = "0" not in cells and any("0" in row for _, row in rows)
        if None in marks or marks == {True} or lacks_zeros or all(sums):
            logger.warning("%s: the column %s is not read as a skill", table.name, heading)
            return False
    filled = Counter({cell: count for cell, count in cells.items() if cell not in MISSING})
    numbers = sum(count for cell, count in filled.items() if mark(cell) is not None or read_number(cell))
    return bool(heading) and 2 * numbers > filled.total()


def _key(table: Table, columns: Columns, line: int, cells: list[str]) -> tuple[str, str, str]:
    key = ("hierarchy", "exercise", "step")
    hierarchy, exercise, step = (cells[columns[name][0]] if name in columns else "" for name in key)
    if not exercise:
        raise DataError(f"line {line} of {table.name} names no exercise; write it on each of its rows")
    return hierarchy, exercise, step


def _is_marked(table: Table, line: int, cells: list[str], place: int) -> bool:
    if (is_marked := mark(cells[place])) is None:
        raise DataError(
            f'line {line} of {table.name} has neither 0 nor 1 under "{table.header[place]}"; '
            "correct it, or remove that column if it is not a skill"
        )
    return is_marked
