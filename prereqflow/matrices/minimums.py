"""Leaving out the students, exercises and skills that are too thin, until none is left."""

from collections import Counter

from duckdb import DuckDBPyConnection

from prereqflow import db
from prereqflow.settings.matrix import MatrixSettings


def apply_minimums(
    connection: DuckDBPyConnection, settings: MatrixSettings
) -> tuple[dict[str, int], dict[str, str]]:
    """Thin out `cells` and `needs`. Gives the steps left out by reason, and the reason for each skill.

    A removal can never bring anything back above its minimum, so the result is the one largest matrix that
    meets them all. A skill that is left out is taken off its exercises, which stay if they have another.
    """
    rules = {
        "in an exercise with too few students": _fewer_than(
            "exercise_id", settings.min_students_per_exercise
        ),
        "by a student with too few exercises": _fewer_than("student_id", settings.min_exercises_per_student),
        "in an exercise with no skill left": "exercise_id not in (select exercise_id from needs)",
    }
    steps = Counter(dict.fromkeys(rules, 0))
    skills: dict[str, str] = {}
    while True:
        removed = {reason: _remove_cells(connection, rule) for reason, rule in rules.items() if rule}
        steps.update(removed)
        if any(removed.values()):
            continue
        counts = connection.execute(db.query("matrix/skill_counts", **settings.model_dump())).fetchall()
        thin = {skill: reason for skill, *count in counts if (reason := _why_left_out(settings, *count))}
        if not thin:
            break
        skills |= thin
        connection.execute("delete from needs where skill in (select unnest(?))", [list(thin)])
    if steps.total():
        connection.execute("delete from needs where exercise_id not in (select exercise_id from cells)")
    return dict(+steps), skills


def _fewer_than(key: str, minimum: int) -> str:
    rare = f"select {key} from cells group by {key} having count(*) < {minimum}"
    return f"{key} in ({rare})" if minimum > 1 else ""


def _remove_cells(connection: DuckDBPyConnection, condition: str) -> int:
    [(steps,)] = connection.execute(f"select coalesce(sum(steps), 0) from cells where {condition}").fetchall()
    if steps:
        connection.execute(f"delete from cells where {condition}")
    return int(steps)


def _why_left_out(settings: MatrixSettings, has_students: bool, exercises: int) -> str | None:
    """Never a score: a skill that appeared when one more student erred would publish that answer."""
    if not has_students:
        return f"fewer than {settings.min_students_per_skill} students (min_students_per_skill)"
    if exercises < settings.min_exercises_per_skill:
        return f"fewer than {settings.min_exercises_per_skill} exercises (min_exercises_per_skill)"
    return None
