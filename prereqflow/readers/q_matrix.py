"""Q-matrices: long, wide, or a DataShop KC model export."""

from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from prereqflow.errors import DataError
from prereqflow.readers import header
from prereqflow.readers.scores import read_number
from prereqflow.readers.skills import split_skills
from prereqflow.readers.small import read_first, whole_rows
from prereqflow.readers.table import NoTable, Table, is_summary
from prereqflow.readers.text import MISSING, column_key, loose, problem_name
from prereqflow.settings.reading import ReadSettings

COLUMNS = {
    "exercise": header.EXERCISE,
    "hierarchy": header.HIERARCHY,
    "step": header.STEP,
    "skill": header.SKILL,
    "mark": ("value", "required", "q", "tagged"),
}

# Hierarchy, exercise, step and a cell of skills; each is empty where the file has none.
_Tag = tuple[str, str, str, str]
_Rows = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class QMatrix:
    name: str
    # Hierarchy, exercise, step and skills. The first and third are empty where the file has none.
    tags: list[tuple[str, str, str, list[str]]]
    kc_model: str | None = None

    @cached_property
    def exercises(self) -> dict[str, dict[str, set[str]]]:
        """The skills of each exercise by step. The step "" stands for all of them."""
        exercises: dict[str, dict[str, set[str]]] = {}
        for hierarchy, exercise, step, skills in self.tags:
            exercises.setdefault(problem_name(hierarchy, exercise), {}).setdefault(step, set()).update(skills)
        return exercises

    @cached_property
    def has_steps(self) -> bool:
        return any(step for _, _, step, _ in self.tags)

    def without_hierarchy(self) -> "QMatrix":
        return replace(self, tags=[("", exercise, step, skills) for _, exercise, step, skills in self.tags])

    def find(self, name: str, hierarchy: str | None = None, *, taken: Container[str] = ()) -> list[str]:
        """The spellings here of a log's problem, by its full name or else its own, the exact one first.

        Those in `taken` are the exact names of the log's problems, and stand for no other.
        """
        for wanted in (problem_name(hierarchy, name), name):
            found = [
                one for one in self._spellings.get(loose(wanted), []) if one == wanted or one not in taken
            ]
            if found:
                return sorted(found, key=lambda one: (one != wanted, one))
        return []

    def skills(self, spellings: list[str], step: str | None) -> list[str]:
        """The skills of one step of an exercise or, without a step, of all its steps."""
        skills: set[str] = set()
        for steps in map(self.exercises.__getitem__, spellings):
            if step in steps:
                skills.update(steps[step], steps.get("", ()))
            else:
                skills.update(
                    *(steps[one] for one in steps if not (step and one) or loose(one) == loose(step))
                )
        return sorted(skills)

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for exercise in self.exercises:
            spellings.setdefault(loose(exercise), []).append(exercise)
        return spellings


def read_q_matrix(path: Path, settings: ReadSettings, folder: Path | None = None) -> QMatrix:
    """Read a Q-matrix, with any temporary files in `folder`."""
    names = dict(COLUMNS)
    for ours, theirs in settings.columns.items():
        if theirs and ours in names:
            names[ours] = (*names[ours], theirs)

    def read(table: Table) -> QMatrix:
        tags, model = _tags(table, header.find_columns(table, names), settings)
        cells = Counter(cell for *_, cell in tags)
        skills = split_skills(cells, settings, table.name, free_form=model is None)
        if not any(skills.values()):
            raise DataError(f"{table.name} tags no exercise with a skill")
        return QMatrix(table.name, [(*tag[:3], skills[tag[3]]) for tag in tags], model)

    return read_first(path, header.keys_of(names), read, settings.encoding, folder)


def is_q_matrix(table: Table) -> bool:
    """Whether a table has exercises and their skills, and no students."""
    columns = header.find_columns(table, {**COLUMNS, "student": header.STUDENT, "score": header.SCORE})
    if "exercise" not in columns or columns.keys() & {"student", "score"}:
        return False
    if "skill" in columns or header.bracketed(table, "kc"):
        return True
    others = [place for place in range(len(table.header)) if place != columns["exercise"][0]]
    return len(others) > 1 and all(header.mark(cell) is not None for p in others for cell in table.values(p))


def _tags(
    table: Table, columns: dict[str, list[int]], settings: ReadSettings
) -> tuple[list[_Tag], str | None]:
    if header.find_columns(table, {"student": header.STUDENT}) and "skill" not in columns:
        raise NoTable(f"{table.name} has a student column, so it is not a Q-matrix")
    rows = [(line, cells) for line, cells in whole_rows(table) if not is_summary(cells)]
    model = None
    if models := header.bracketed(table, "kc"):
        # DataShop adds an empty model to each export, for the user to fill in.
        filled = [name for name, places in models.items() if any(c[p] for _, c in rows for p in places)]
        if model := header.choose_model(table.name, filled, settings.kc_model):
            columns = columns | {"skill": models[model]}
    elif numbered := header.numbered_skills(table):
        columns = columns | {"skill": columns.get("skill", []) + numbered}
    if "skill" in columns and "exercise" in columns:
        return list(_long(table, columns, rows)), model
    return list(_wide(table, columns, rows)), None


def _long(table: Table, columns: dict[str, list[int]], rows: _Rows) -> Iterator[_Tag]:
    for line, cells in rows:
        tagged = header.mark(cells[columns["mark"][0]]) if "mark" in columns else True
        if tagged is None:
            raise _not_a_mark(table, line, columns["mark"][0])
        skills = "~~".join(cells[place] for place in columns["skill"]) if tagged else ""
        yield (*_key(table, columns, line, cells), skills)


def _wide(table: Table, columns: dict[str, list[int]], rows: _Rows) -> Iterator[_Tag]:
    """One row an exercise and one column a skill or, under the heading `skill`, the other way round."""
    claimed = {columns[column][0] for column in columns.keys() - {"mark"}}
    others = [
        place
        for place in range(len(table.header))
        if place not in claimed and any(cells[place] for _, cells in rows)
    ]
    marks = [place for place in others if _is_marked(table, place, rows)]
    # Under any heading or none, the first column names the exercises, if it is not one of marks.
    has_names = len(others) > 2 and any(header.mark(cell) is None for cell in table.values(others[0]))
    if not claimed and has_names and not all(table.header[place] in ("0", "1") for place in others[1:]):
        columns, marks = {"exercise": others[:1]}, [place for place in marks if place != others[0]]
    if not marks or not columns.keys() & {"exercise", "skill"}:
        lacking = "skill" if "exercise" in columns else "exercise"
        raise NoTable(
            f"{header.no_column(table, lacking, COLUMNS[lacking], columns)}. A Q-matrix has the columns "
            "exercise and skill, or exercise and a column of 0 and 1 for each skill"
        )
    for line, cells in rows:
        for place in marks:
            tagged = header.mark(cells[place])
            if tagged is None:
                raise _not_a_mark(table, line, place)
            if "exercise" in columns:
                yield (*_key(table, columns, line, cells), table.header[place] if tagged else "")
            else:
                yield "", table.header[place], "", cells[columns["skill"][0]] if tagged else ""


def _is_marked(table: Table, place: int, rows: _Rows) -> bool:
    """Whether a column is mostly marks or numbers. A description or a total beside them is no skill."""
    if column_key(table.header[place]) in ("", "total", "sum", "count"):
        return False
    cells = Counter(cells[place] for _, cells in rows if cells[place] not in MISSING)
    marks = (count for cell, count in cells.items() if header.mark(cell) is not None or read_number(cell))
    return 2 * sum(marks) > cells.total()


def _key(table: Table, columns: dict[str, list[int]], line: int, cells: list[str]) -> tuple[str, str, str]:
    hierarchy, exercise, step = (
        cells[columns[column][0]] if column in columns else "" for column in ("hierarchy", "exercise", "step")
    )
    if not exercise:
        raise DataError(f"line {line} of {table.name} names no exercise; write it on each of its rows")
    return hierarchy, exercise, step


def _not_a_mark(table: Table, line: int, place: int) -> DataError:
    return DataError(
        f'line {line} of {table.name} has neither 0 nor 1 under "{table.header[place]}"; '
        "correct it, or remove that column if it is not a skill"
    )
