"""A reading in words, for the user to check, and what could stand in for the skills that a log lacks."""

from prereqflow.sources import contents
from prereqflow.sources.logs import Log
from prereqflow.sources.names import in_words
from prereqflow.sources.terms import TermSteps
from prereqflow.text import count

_SHOWN = (
    "student",
    "exercise",
    "score",
    "max_score",
    "skill",
    "time",
    "position",
    "attempt",
    "course",
    "term",
)


def columns_read(log: Log) -> str:
    headings = {name: f'"{heading[:60]}"' for name, heading in log.headings.items()}
    headings |= {"exercise": count(len(wide), "column")} if (wide := log.roles.exercises) else {}
    return ", ".join(f"{name}: {headings[name]}" for name in _SHOWN if name in headings)


def describe(columns: str, terms: list[TermSteps]) -> str:
    """Such as `40 students, in a known order; student: "Email", ...`. Each term counts its own students."""
    students, ordered = sum(term.students for term in terms), sum(term.is_ordered for term in terms)
    order = f"in {'a' if ordered else 'no'} known order"
    order += f" in {ordered} of {len(terms)} course terms" if 0 < ordered < len(terms) else ""
    return f"{count(students, 'student')}, {order}; {columns}"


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
