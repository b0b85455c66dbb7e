"""Whether a table has a row for each student, and which of its columns name them and date their work."""

import re

from prereqflow.sources import columns as header
from prereqflow.sources import contents
from prereqflow.sources.columns import Columns
from prereqflow.sources.formats import Format
from prereqflow.sources.gradebook import find_exercises, repeats_students
from prereqflow.sources.order import OpenQuestion, with_order
from prereqflow.sources.q_matrix import QMatrix
from prereqflow.sources.roles import MissingColumn, Roles
from prereqflow.sources.students import could_name_students, numbers_responses, numbers_rows, with_student
from prereqflow.sources.suggest import lacking, mapping_advice
from prereqflow.sources.table import Table


def gradebook_roles(
    table: Table, kind: Format, mapping: dict[str, str], long: Columns, q_matrix: QMatrix | None
) -> Roles | None:
    """None if it is no gradebook. `long` has the columns that it would have as a long table."""
    columns = header.find_columns(table, kind.columns, mapping)
    is_long = long.keys() >= {"skill", "score"} and not q_matrix
    if is_long or any(
        theirs and ours not in columns.keys() & kind.columns for ours, theirs in mapping.items()
    ):
        return None
    numbers = [float(name) for name in table.header if re.fullmatch(r"\d+(\.\d+)?", name)]
    if len(numbers) >= len(table.header) - 1 and numbers != sorted(set(numbers)) and not columns:
        return None  # A row of data, in a table without a header.
    if "student" not in mapping:
        columns = with_student(table, kind.columns, columns, is_wide=True)
    may_be_wide = "student" in columns or "score" not in long
    if not (exercises := find_exercises(table, columns, q_matrix) if may_be_wide else []):
        return None
    scored = {place for one in exercises for place in one.scores}
    spare = contents.spare_places(table, *columns.values(), scored, [one.time or -1 for one in exercises])
    columns, doubts = with_order(table, columns, spare, mapping)
    rest = sorted(set(range(len(table.header))) - scored.union(*columns.values()))
    answers = {name for one in exercises for name in one.aliases}
    others = could_name_students(table, [place for place in rest if table.header[place] not in answers])
    for place in rest if "student" not in {**columns, **mapping} else ():
        # Under any heading, ids are R's row names, or the one column that is no exercise.
        is_unique = len(set(table.values(place))) == len(table.values(place)) > len(table.sample) / 2
        if is_unique and (rest == [place] or not table.header[place]):
            columns.setdefault("student", [place])
    roles = Roles(kind, columns, exercises=exercises, doubts=doubts)
    if "student" not in columns:
        if not (q_matrix or (exercises[3:] and all(len(set(table.values(p))) <= 3 for p in scored))):
            return None
        if not rest or "student" in mapping:
            return roles  # A bare matrix, in which a row is a student.
        if not exercises[1:] or not contents.has_header(table):
            return None
        headings = [table.header[place] for place in others]
        raise MissingColumn(
            f"{lacking(table, 'student', headings)}. {mapping_advice({'student': headings})}, "
            'or set it to "" if each row is another student'
        )
    student, is_unmarked = columns["student"][0], not q_matrix and not any(one.full_mark for one in exercises)
    if is_unmarked and (repeats_students(table, columns) or len(exercises) < (4 if "score" in long else 2)):
        return None
    if "student" not in mapping and "alias" not in columns and numbers_rows(table, student):
        if others := [place for place in others if place != student]:
            columns["alias"] = [max(others, key=lambda place: contents.distinct(table, place))]
        elif numbers_responses(table, columns):
            question = (
                f'"{table.header[student]}" in {table.name} numbers its rows, and so other students in '
                'each file. Name the column of students, as in columns = { student = "..." }, or set '
                'overlaps = "classes" if no two files share a student'
            )
            doubts.append(OpenQuestion(question, matters_alone=False, is_of_students=True))
    return roles
