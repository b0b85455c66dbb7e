"""A registrar's transcript as one log: a course is a skill and its exercise, and terms give the order."""

from prereqflow import db
from prereqflow.sources.grades import read_grades
from prereqflow.sources.names import commonest_spellings, loose
from prereqflow.sources.term_order import order_terms
from prereqflow.sources.work import Work


def read_transcript(work: Work) -> float:
    """Rewrite `loaded` as responses, and give the lowest score that passes."""
    source, name = work.source, work.name()
    grades = read_grades(work.distinct("grade"), source, name)
    rows = ((cell, *grade) for cell, grade in grades.by_cell.items())
    types = {"grade": "text", "mark": "double", "is_pass_or_fail": "bool", "reason": "text"}
    db.create_table(work.connection, "grades", rows, **types)
    careers = [terms for (terms,) in work.rows("staging/careers")]
    positions = order_terms(careers, source.term_order, name)
    db.create_table(work.connection, "terms", positions.items(), taken="text", place="int")
    courses = work.distinct("exercise")
    spellings = {cell: cell for cell in courses} if source.match_case else commonest_spellings(courses, _code)
    db.create_table(work.connection, "courses", spellings.items(), exercise="text", spelling="text")
    work.create("table", "staging/transcript", zero_is_absence=grades.zero_is_absence)
    work.run("drop view loaded; create view loaded as from transcript")
    work.texts.update(["score", "skill", "position"])
    return grades.pass_mark


def _code(course: str) -> str:
    """What MATH 101, Math-101 and math101 have in common."""
    return loose(course).replace(" ", "").replace("-", "").replace("_", "")
