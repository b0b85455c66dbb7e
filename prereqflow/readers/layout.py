"""Which format a table is in, and which of its columns hold what."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from prereqflow.errors import DataError, UsageError
from prereqflow.readers import header
from prereqflow.readers.formats import FORMATS, LONG, WIDE, Format
from prereqflow.readers.q_matrix import QMatrix, is_q_matrix
from prereqflow.readers.scores import read_number
from prereqflow.readers.table import NoTable, Table, is_summary
from prereqflow.readers.text import column_key
from prereqflow.settings.reading import ReadSettings

logger = logging.getLogger(__name__)

Columns = dict[str, list[int]]


class MissingColumn(DataError):
    """A log that lacks a column, as opposed to a table that is no log at all."""


@dataclass(frozen=True)
class Layout:
    format: Format
    # The places in the header of each of our columns. In a wide gradebook, `score` has one an exercise.
    columns: Columns
    kc_models: Columns = field(default_factory=dict)
    # A transaction export's hierarchy, a column a level.
    levels: Columns = field(default_factory=dict)

    @property
    def has_skill_column(self) -> bool:
        return bool(self.columns.keys() & {"skill", "skill_id"})


def known_keys(settings: ReadSettings, q_matrix: QMatrix | None) -> set[str]:
    """The column names by which a log's header is told from the rows around it."""
    names = [*settings.columns.values(), *(q_matrix.exercises if q_matrix else ())]
    known = set(map(column_key, names)).union(*(header.keys_of(kind.columns) for kind in (*FORMATS, WIDE)))
    return known - {""}


def _likeliest_format(table: Table) -> Format:
    """The format whose signature the header has, or else most of whose columns."""
    keys = set(table.keys)

    def rank(kind: Format) -> tuple[bool, int]:
        signed = bool(kind.signature) and keys.issuperset(map(column_key, kind.signature))
        return signed, len(keys & header.keys_of(kind.columns))

    return max(FORMATS, key=rank)


def find_layout(table: Table, settings: ReadSettings, q_matrix: QMatrix | None) -> Layout:
    mapping = {str(ours): theirs for ours, theirs in settings.columns.items()}
    kind = _likeliest_format(table)
    columns = _find(table, kind, mapping)
    missing = [column for column in kind.required if column not in columns]
    if missing and kind is LONG and (wide := _wide_columns(table, mapping, columns, q_matrix)):
        return Layout(WIDE, wide)
    if missing or any(theirs and ours not in columns for ours, theirs in mapping.items()):
        raise _missing_column(table, kind, mapping, columns)
    if unused := [ours for ours, theirs in mapping.items() if theirs and ours not in kind.columns]:
        raise UsageError(f"{table.name} is in the {kind.name} format, which has no {unused[0]} column to map")
    if kind is LONG:
        columns = _with_numbered_skills(table, _with_times(table, columns, mapping), mapping)
    models = {} if "skill" in mapping else header.bracketed(table, "kc")
    has_levels = kind.grain == "transaction" and "hierarchy" not in columns and "hierarchy" not in mapping
    levels = header.bracketed(table, "level") if has_levels else {}
    # The innermost level is the one beside the problem, whichever way round the columns are.
    outermost_first = sorted(levels.items(), key=lambda level: -abs(level[1][0] - columns["exercise"][0]))
    return Layout(kind, columns, models, dict(outermost_first))


def _find(table: Table, kind: Format, mapping: Mapping[str, str]) -> Columns:
    """Mapped columns first, then the usual names of the columns that are left."""
    taken = set(map(column_key, mapping.values()))
    names = {
        column: [name for name in spellings if column_key(name) not in taken]
        for column, spellings in kind.columns.items()
    }
    names |= {ours: [theirs] if theirs else [] for ours, theirs in mapping.items()}
    return header.find_columns(table, names)


def _missing_column(table: Table, kind: Format, mapping: Mapping[str, str], columns: Columns) -> DataError:
    wanted = [*(ours for ours, theirs in mapping.items() if theirs), *kind.required]
    column = next(column for column in wanted if column not in columns)
    spellings = [mapping[column]] if mapping.get(column) else kind.columns[column]
    name = column if kind is LONG and not mapping.get(column) else spellings[0]
    if "student" not in columns and is_q_matrix(table):
        return NoTable(f"{table.name} is a Q-matrix, not a log; give it with --q-matrix")
    is_log = len(columns.keys() & {"student", "exercise", "score"}) >= 2
    return (MissingColumn if is_log else NoTable)(
        f"{header.no_column(table, name, spellings, columns)}. Name the right one in the settings, as in "
        f'columns = {{ {column} = "..." }}; `prereqflow init` suggests a mapping'
    )


def _wide_columns(
    table: Table, mapping: Mapping[str, str], long: Columns, q_matrix: QMatrix | None
) -> Columns | None:
    """A gradebook's columns, or None if the table is not one."""
    if "exercise" in long or any(theirs and ours not in WIDE.columns for ours, theirs in mapping.items()):
        return None
    columns = _find(table, WIDE, mapping)
    if "student" not in columns and "student" not in mapping:
        # Under any heading or none, the students are in the one column that is not an exercise.
        rest = [place for place, name in enumerate(table.header) if not (q_matrix and q_matrix.find(name))]
        if rest == [0] or table.header[0] == "":
            columns["student"] = [0]
    if "student" not in columns:
        return None
    claimed = {place for places in columns.values() for place in places}
    others = [place for place, name in enumerate(table.header) if name and place not in claimed]
    numeric = [place for place in others if is_numeric(table.values(place))]
    numeric = [place for place in numeric if not is_summary([table.header[place]])]
    if q_matrix is None:
        return columns | {"score": numeric} if len(numeric) >= (4 if "score" in long else 2) else None
    exercises = [place for place in others if q_matrix.find(table.header[place])]
    if not exercises and "score" not in long and numeric:
        raise NoTable(
            f"no column of {table.name} is an exercise of {q_matrix.name}; give them the same names"
        )
    if exercises and (unread := [table.header[place] for place in numeric if place not in exercises]):
        logger.warning("%s: not in the Q-matrix, so not read: %s", table.name, header.in_words(unread, 10))
    return columns | {"score": exercises} if exercises else None


def is_numeric(values: list[str]) -> bool:
    """Whether most of a column's first cells could be scores."""
    return 2 * sum(read_number(value) is None for value in values[:20]) < max(len(values[:20]), 1)


def _with_times(table: Table, columns: Columns, mapping: Mapping[str, str]) -> Columns:
    """Join a time of day to its date column, and take a time that merely counts up as a position."""
    if "time" not in columns or not (times := table.values(columns["time"][0])):
        return columns
    if "date" in table.keys and all(re.match(r"\d\d?:\d\d", time) for time in times):
        return columns | {"time": [table.keys.index("date"), *columns["time"]]}
    if "position" in columns or "position" in mapping or not all(time.isdecimal() for time in times):
        return columns
    # Durations, unlike positions, soon repeat for one student.
    places = [columns[column][0] for column in ("student", "time", "exercise")]
    moments = {tuple(cells[place] for place in places) for cells in table.sample}
    if min(map(len, times)) < 5 and len({moment[:2] for moment in moments}) == len(moments):
        return {"position" if column == "time" else column: found for column, found in columns.items()}
    return columns


def _with_numbered_skills(table: Table, columns: Columns, mapping: Mapping[str, str]) -> Columns:
    numbered = [] if "skill" in mapping else header.numbered_skills(table)
    return columns | {"skill": columns.get("skill", []) + numbered} if numbered else columns
