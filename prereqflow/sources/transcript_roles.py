"""The columns of a registrar's transcript."""

import re

from prereqflow.errors import UsageError
from prereqflow.settings.reading import ReadSettings
from prereqflow.sources import columns as header
from prereqflow.sources import contents
from prereqflow.sources.formats import TRANSCRIPT
from prereqflow.sources.names import in_words
from prereqflow.sources.roles import MissingColumn, Roles
from prereqflow.sources.students import with_student
from prereqflow.sources.suggest import mapping_advice
from prereqflow.sources.table import NoTable, Table


def has_grades(table: Table) -> bool:
    """Whether a table has a transcript's columns, and about one row for each student's course and term."""
    columns = header.find_columns(table, TRANSCRIPT.columns)
    if columns.keys() != TRANSCRIPT.columns.keys():
        return False
    rows = [*zip(*(table.cells(columns[name][0]) for name in ("student", "exercise", "taken")), strict=True)]
    return 2 * len(set(rows)) > len(rows)


def transcript_roles(table: Table, settings: ReadSettings) -> Roles:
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
