"""Which format a table is in, and which of its columns hold what."""

import re
from dataclasses import replace

from prereqflow.errors import DataError, UsageError
from prereqflow.settings.reading import SKILL_LEVELS, ReadSettings
from prereqflow.sources import columns as header
from prereqflow.sources import contents
from prereqflow.sources.columns import Columns
from prereqflow.sources.flags import without_other_flags
from prereqflow.sources.formats import FORMATS, LONG, TRANSCRIPT, WIDE, Format
from prereqflow.sources.gradebook_roles import gradebook_roles
from prereqflow.sources.names import column_key
from prereqflow.sources.order import with_order
from prereqflow.sources.q_matrix import QMatrix, is_q_matrix
from prereqflow.sources.roles import MayBeTranscript, MissingColumn, Roles
from prereqflow.sources.scores import read_number, split_heading
from prereqflow.sources.students import with_student
from prereqflow.sources.suggest import is_exercise_of, lacking, mapping_advice, suggest_columns
from prereqflow.sources.table import NoTable, Table
from prereqflow.sources.transcript_roles import has_grades, transcript_roles


def known_keys(settings: ReadSettings, q_matrix: QMatrix | None) -> set[str]:
    """The column names by which a log's header is told from the rows around it."""
    names = [*settings.columns.values(), *(q_matrix.exercises if q_matrix else ()), "surname", "first name"]
    formats = [TRANSCRIPT] if settings.transcript else [*FORMATS, WIDE]
    return set(map(column_key, names)).union(*(header.keys_of(f.columns) for f in formats)) - {""}


def recognise(table: Table, settings: ReadSettings, q_matrix: QMatrix | None) -> Roles:
    """Skills come from the Q-matrix, a column, or the one KC model that is asked for or real."""
    roles = (
        transcript_roles(table, settings) if settings.transcript else _find_roles(table, settings, q_matrix)
    )
    roles = replace(roles, columns=without_other_flags(table, roles.columns, settings))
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
        if wide := gradebook_roles(table, kind if kind.name == "wide" else WIDE, mapping, columns, q_matrix):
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
        if "exercise" not in columns and has_grades(table):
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
