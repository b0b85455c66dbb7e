"""Which format a table is in, and which of its columns hold what."""

import re
from dataclasses import dataclass, field, replace

from prereqflow.errors import DataError, UsageError
from prereqflow.settings.reading import SKILL_LEVELS, ReadSettings
from prereqflow.sources import columns as header
from prereqflow.sources import contents
from prereqflow.sources.columns import Columns
from prereqflow.sources.flags import without_other_flags
from prereqflow.sources.formats import FORMATS, LONG, TRANSCRIPT, WIDE, Format
from prereqflow.sources.gradebook import Exercise, find_exercises
from prereqflow.sources.moments import read_moment
from prereqflow.sources.names import column_key, in_words
from prereqflow.sources.order import Doubt, is_rising, with_order
from prereqflow.sources.q_matrix import QMatrix, is_q_matrix
from prereqflow.sources.scores import read_number, split_heading
from prereqflow.sources.students import numbers_rows, with_student
from prereqflow.sources.suggest import is_exercise_of, lacking, mapping_advice, suggest_columns
from prereqflow.sources.table import NoTable, Table


class MissingColumn(DataError):
    """A log that lacks a column, as opposed to a table that is no log at all."""


class MayBeTranscript(MissingColumn):
    """A table of courses, terms and grades, with no exercises."""


@dataclass(frozen=True)
class Roles:
    format: Format
    columns: Columns
    kc_models: Columns = field(default_factory=dict)
    kc_model: str | None = None
    # A transaction export's hierarchy, a column a level, outermost first.
    levels: Columns = field(default_factory=dict)
    # A gradebook's exercises, and the full mark in the heading of a long table's scores.
    exercises: list[Exercise] = field(default_factory=list)
    full_mark: str | None = None
    doubts: list[Doubt] = field(default_factory=list)

    @property
    def names_skills(self) -> bool:
        return "skill" in self.columns or "skill_id" in self.columns or self.format is TRANSCRIPT


def known_keys(settings: ReadSettings, q_matrix: QMatrix | None) -> set[str]:
    """The column names by which a log's header is told from the rows around it."""
    names = [*settings.columns.values(), *(q_matrix.exercises if q_matrix else ()), "surname", "first name"]
    formats = [TRANSCRIPT] if settings.transcript else [*FORMATS, WIDE]
    return set(map(column_key, names)).union(*(header.keys_of(f.columns) for f in formats)) - {""}


def recognise(table: Table, settings: ReadSettings, q_matrix: QMatrix | None) -> Roles:
    """Skills come from the Q-matrix, a column, or the one KC model that is asked for or real."""
    roles = _transcript(table, settings) if settings.transcript else _find_roles(table, settings, q_matrix)
    if not table.sample:
        raise NoTable(f"{table.name} has a header but no rows")
    if q_matrix:
        return replace(roles, kc_model=q_matrix.kc_model)
    if settings.skills_from:
        return roles
    if settings.kc_model or (not roles.names_skills and len(header.real_models(roles.kc_models)) == 1):
        model = header.choose_model(table.name, roles.kc_models, settings.kc_model) or ""
        return replace(roles, columns=roles.columns | {"skill": roles.kc_models[model]}, kc_model=model)
    return roles


def _find_roles(table: Table, settings: ReadSettings, q_matrix: QMatrix | None) -> Roles:
    mapping, keys = {str(ours): theirs for ours, theirs in settings.columns.items()}, set(table.keys)
    if settings.skills_from not in (None, *SKILL_LEVELS) and not q_matrix:
        mapping["skill"] = str(settings.skills_from)
    signed = (f for f in FORMATS if f.signature and keys >= set(map(column_key, f.signature.split(", "))))
    kind = next(signed, None) or max(FORMATS[:5], key=lambda f: len(keys & header.keys_of(f.columns)))
    columns = header.find_columns(table, kind.columns, mapping)
    if "exercise" in columns and "exercise" not in mapping and q_matrix:
        # Of an id and a title, the Q-matrix tells which one is meant.
        places = header.named_places(table, kind.columns["exercise"])
        if places[1:] and not any(map(q_matrix.find, table.values(columns["exercise"][0]))):
            listed = ([p] for p in places if contents.mostly([*map(q_matrix.find, table.values(p))]))
            columns["exercise"] = next(listed, columns["exercise"])
    if kind.is_free_form and "exercise" not in columns:
        if wide := _gradebook(table, kind if kind.name == "wide" else WIDE, mapping, columns, q_matrix):
            return wide
        # A log of skills alone, as pyBKT takes, unless a column may be the exercise under another name.
        alike = header.nearest(table, [*LONG.columns["exercise"], "task"], columns)[0] >= header.ALIKE
        if "skill" in columns and not q_matrix:
            spare = contents.spare_places(table, *columns.values())
            alike = alike or any(is_exercise_of(table, place, columns["skill"][0]) for place in spare)
            columns |= (
                {"exercise": columns["skill"][:1]} if mapping.get("exercise") == "" or not alike else {}
            )
        kind = kind if kind.name == "long" else LONG
    _check_columns(table, kind, mapping, columns, q_matrix)
    columns = without_other_flags(table, columns, mapping)
    models = {} if "skill" in mapping else header.bracketed(table, "kc")
    if kind.is_free_form:
        return _long(table, Roles(kind, columns, models), mapping)
    levels = {} if "hierarchy" in {**columns, **mapping} else header.bracketed(table, "level")
    # The innermost level is the one beside the problem, whichever way round the columns are.
    outermost_first = sorted(levels.items(), key=lambda level: -abs(level[1][0] - columns["exercise"][0]))
    return Roles(kind, columns, models, levels=dict(outermost_first))


def _check_columns(
    table: Table, kind: Format, mapping: dict[str, str], columns: Columns, q_matrix: QMatrix | None
) -> None:
    mapped = [ours for ours, theirs in mapping.items() if theirs]
    for column in [*mapped, "student", "exercise", "score", *["step"] * (kind.grain != "response")]:
        if column not in kind.columns:
            raise UsageError(
                f"{table.name} is in the {kind.name} format, which has no {column} column to map"
            )
        if column in columns:
            continue
        if "student" not in columns and is_q_matrix(table):
            raise NoTable(f"{table.name} is a Q-matrix, not a log; give it with --q-matrix")
        if "exercise" not in columns and _has_grades(table):
            raise MayBeTranscript(
                f'{table.name} has no column "exercise". If it is a transcript, give --transcript. '
                f"If not: {mapping_advice(suggest_columns(table, columns, q_matrix))}"
            )
        if column in mapped or not kind.is_free_form:
            spellings = [mapping[column]] if column in mapped else kind.columns[column]
            fault, found = header.no_column(table, spellings[0], spellings, columns), {column: list[str]()}
        else:
            found = suggest_columns(table, columns, q_matrix)
            fault = lacking(table, column, found[column])
        is_log = len(columns.keys() & {"student", "exercise", "score"}) > 1
        raise (MissingColumn if is_log else NoTable)(f"{fault}. {mapping_advice(found)}")
    for column, places in columns.items():
        heading, is_repeated = table.header[places[0]], len({table.keys[p] for p in places}) < len(places)
        if is_repeated and column not in ("skill", "selection"):
            raise DataError(f"{table.name} has {len(places)} columns named {heading}; keep one")


def _has_grades(table: Table) -> bool:
    """Whether a table has a transcript's columns, and about one row for each student's course and term."""
    columns = header.find_columns(table, TRANSCRIPT.columns)
    if columns.keys() != TRANSCRIPT.columns.keys():
        return False
    rows = [*zip(*(table.cells(columns[name][0]) for name in ("student", "exercise", "taken")), strict=True)]
    return 2 * len(set(rows)) > len(rows)


def _transcript(table: Table, settings: ReadSettings) -> Roles:
    ours = {"student": "student", "course": "exercise", "term": "taken", "score": "grade"}
    if others := settings.columns.keys() - ours.keys():
        raise UsageError(f"a transcript has no {min(others)} column to map; it has {in_words(ours)}")
    mapping = {ours[name]: theirs for name, theirs in settings.columns.items()}
    columns = header.find_columns(table, TRANSCRIPT.columns, mapping)
    if "student" in columns and "student" not in mapping:
        columns = with_student(table, TRANSCRIPT.columns, columns, is_wide=False)
    for name, column in ours.items():
        if column not in columns:
            spellings = [mapping.get(column) or name, *TRANSCRIPT.columns[column]]
            fault = header.no_column(table, spellings[0], spellings, columns)
            raise (MissingColumn if len(columns) > 1 else NoTable)(f"{fault}. {mapping_advice({name: []})}")
    # 101 needs its subject, and Fall its year.
    for column, is_whole, firsts in (
        ("exercise", r"\D", ("subject", "subject_code", "subj_code", "subj", "department", "dept", "prefix")),
        ("taken", r".*\d\d", ("year", "academic_year")),
    ):
        first = [place for place in header.named_places(table, firsts) if place not in columns[column]]
        if not contents.mostly([re.match(is_whole, cell) for cell in table.values(columns[column][0])]):
            columns[column] = first[:1] + columns[column]
    return Roles(TRANSCRIPT, columns)


def _long(table: Table, roles: Roles, mapping: dict[str, str]) -> Roles:
    columns = dict(roles.columns if "skill" in mapping else header.with_numbered_skills(table, roles.columns))
    if "student" not in mapping:
        columns = with_student(table, roles.format.columns, columns, is_wide=False)
    times = table.values(columns["time"][0]) if "time" in columns else []
    if times and "date" in table.keys and all(re.match(r"\d\d?:\d\d", time) for time in times):
        columns["time"] = [table.keys.index("date"), *columns["time"]]
    columns, doubts = with_order(table, columns, contents.spare_places(table, *columns.values()), mapping)
    heading = table.header[columns["score"][0]]
    full_mark, scores = split_heading(heading)[1], map(read_number, table.values(columns["score"][0]))
    if re.search(r"(?i)%|percent|pct", heading):
        # Whatever maximum stands beside a percentage belongs to another column.
        full_mark = "100" if any(score and (score.value or 0) > 1 for score in scores) else None
        columns = {name: places for name, places in columns.items() if name != "max_score" or name in mapping}
    return replace(roles, columns=columns, full_mark=full_mark, doubts=doubts)


def _gradebook(
    table: Table, kind: Format, mapping: dict[str, str], long: Columns, q_matrix: QMatrix | None
) -> Roles | None:
    columns = header.find_columns(table, kind.columns, mapping)
    is_long = long.keys() >= {"skill", "score"} and not q_matrix
    if is_long or any(
        theirs and (ours not in kind.columns or ours not in columns) for ours, theirs in mapping.items()
    ):
        return None
    numbers = [float(name) for name in table.header if re.fullmatch(r"\d+(\.\d+)?", name)]
    if len(numbers) >= len(table.header) - 1 and numbers != sorted(set(numbers)) and not columns:
        return None  # A row of data, in a table without a header.
    if "student" not in mapping:
        columns = with_student(table, kind.columns, columns, is_wide=True)
    exercises = (
        find_exercises(table, columns, q_matrix) if "student" in columns or "score" not in long else []
    )
    scored = {place for one in exercises for place in one.scores}
    spare = contents.spare_places(table, *columns.values(), scored, [one.time or -1 for one in exercises])
    columns, doubts = with_order(table, columns, spare, mapping) if exercises else (columns, [])
    taken = scored.union(*columns.values())
    rest = [place for place in range(len(table.header)) if place not in taken]
    # Under any heading, ids are R's row names, or the one column that is no exercise.
    ids = [p for p in rest if len(set(table.values(p))) == len(table.values(p)) > len(table.sample) / 2]
    for place in ids if "student" not in {**columns, **mapping} else ():
        if rest == [place] or not table.header[place]:
            columns.setdefault("student", [place])
    if "student" not in columns:
        # A bare matrix, in which a row is a student.
        is_bare = q_matrix or (len(exercises) > 3 and all(len(set(table.values(p))) <= 3 for p in taken))
        if not exercises or not is_bare:
            return None
        if not rest or "student" in mapping:
            return Roles(kind, columns, exercises=exercises, doubts=doubts)
        if not exercises[1:] or not contents.has_header(table):
            return None
        headings = [table.header[place] for place in ids if not contents.holds_times(table, place)]
        raise MissingColumn(
            f"{lacking(table, 'student', headings)}. {mapping_advice({'student': headings})}, "
            'or set it to "" if each row is another student'
        )
    students = table.values(student := columns["student"][0])
    if not q_matrix and not any(one.full_mark for one in exercises):
        is_repeated = len(students) > 2 * len(set(students))
        exercises = [] if is_repeated or len(exercises) < (4 if "score" in long else 2) else exercises
    if exercises and "student" not in mapping and "alias" not in columns and numbers_rows(table, student):
        times = (p for p in (*columns.get("time", []), *spare) if contents.holds_times(table, p))
        if any(is_rising([*map(read_moment, table.cells(p))]) for p in times):
            question = (
                f'"{table.header[student]}" in {table.name} numbers its rows, and so other students in '
                'each file. Name the column of students, as in columns = { student = "..." }, or set '
                'overlaps = "classes" if no two files share a student'
            )
            doubts.append(Doubt(question, matters_alone=False, is_of_students=True))
    return Roles(kind, columns, exercises=exercises, doubts=doubts) if exercises else None
