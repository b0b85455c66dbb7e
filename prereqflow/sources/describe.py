"""A reading in words, for the user to check, and what could stand in for the skills that a log lacks."""

from collections import Counter

from prereqflow import db
from prereqflow.sources import contents
from prereqflow.sources.logs import Log
from prereqflow.sources.names import in_words
from prereqflow.sources.terms import TermSteps
from prereqflow.sources.work import Work
from prereqflow.text import count

_SHOWN = ("student", "exercise", "score", "max_score", "skill", "time", "position", "attempt")


def describe(work: Work, terms: list[TermSteps]) -> str:
    """Such as `40 students, in a known order; student: "Email", ...`. The columns are the largest file's."""
    if not terms:
        return ""
    [(students, is_ordered)] = work.rows("steps/ordered", steps=db.scan([term.path for term in terms]))
    headings = {name: f'"{heading[:60]}"' for name, heading in work.logs[0].headings.items()}
    headings |= {"exercise": count(len(wide), "column")} if (wide := work.logs[0].roles.exercises) else {}
    columns = ", ".join(f"{name}: {headings[name]}" for name in _SHOWN if name in headings)
    left_out = sum((Counter(term.rows_left_out) for term in terms), Counter[str]())
    reasons = ", ".join(f"{reason} ({rows:,})" for reason, rows in left_out.most_common(3))
    parts = [f"{count(students, 'student')}, in {'a' if is_ordered else 'no'} known order", columns]
    return "; ".join([*parts, *([f"left out: {reasons}"] if reasons else [])])


def skills_advice(log: Log, logs: int) -> str:
    table, roles = log.table, log.roles
    choices = ["unit"] * bool(roles.levels or "hierarchy" in roles.columns) + ["file"] * (logs > 1)
    for exercise in roles.columns.get("exercise", [])[:1]:
        choices += [
            table.header[place]
            for place in contents.spare_places(table, *roles.columns.values())
            if 1 < contents.distinct(table, place) < contents.distinct(table, exercise)
            and contents.determines(table, exercise, place)
        ][:3]
    others = in_words([f'"{choice}"' for choice in choices]).replace('" and "', '" or "')
    return (
        'give a Q-matrix with --q-matrix, or set skills_from = "exercise" (--skills-from) to take each '
        f"exercise as a skill{f'; {others} would group them' if choices else ''}"
    )
