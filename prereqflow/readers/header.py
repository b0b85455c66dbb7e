"""The names that columns go by, and finding them in a header."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence

from prereqflow.errors import DataError, UsageError
from prereqflow.readers.table import Table
from prereqflow.readers.text import MISSING, column_key, loose

Names = Mapping[str, Sequence[str]]


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split(", "))


# Where a header has several names of one column, the earliest here is taken.
STUDENT = _names(
    "student_id, anon_student_id, user_id, learner_id, student_number, sis_user_id, student, user, learner, "
    "username, pupil, student_name"
)
EXERCISE = _names(
    "exercise, exercise_id, problem_id, item_id, question_id, problem, item, question, problem_name, "
    "exercise_name, item_name"
)
SKILL = _names(
    "skill, skills, skill_name, kc, kcs, kc_name, knowledge_component, concept, attribute, skill_id, kc_id, "
    "concept_id"
)
SCORE = _names(
    "score, correct, is_correct, points, points_earned, mark, marks, grade, outcome, percent, percentage"
)
MAX_SCORE = _names("max_score, max_points, points_possible, max_marks, out_of, maximum_score, maximum, max")
TIME = _names("timestamp, datetime, time, submitted_at, answered_at, start_time, date")
STEP = _names("step, step_name")
HIERARCHY = _names("problem_hierarchy, hierarchy")
COURSE = _names("course, course_id, course_code, course_name")
TERM = _names("term, term_id, term_code, term_name, semester")

ALIKE = 0.7
_AUTOMATIC_MODELS = {"singlekc", "uniquestep"}


def keys_of(names: Names) -> set[str]:
    return {column_key(name) for spellings in names.values() for name in spellings}


def find_columns(table: Table, names: Names) -> dict[str, list[int]]:
    """Where each column is. Only a skill column may appear twice."""
    keys, found = table.keys, {}
    for column, spellings in names.items():
        for spelling in spellings:
            places = [place for place, key in enumerate(keys) if key == column_key(spelling)]
            if len(places) > 1 and column != "skill":
                places = [place for place in places if table.header[place] == spelling] or places
                if len(places) > 1:
                    raise DataError(f"{table.name} has {len(places)} columns named {spelling}; keep one")
            if places:
                found[column] = places
                break
    return found


def bracketed(table: Table, word: str) -> dict[str, list[int]]:
    """Columns such as `KC (Textbook)` by the name in brackets, with repeats, which pandas numbers."""
    pattern = re.compile(rf"{word}\s*\((.+)\)(?:[._]\d+)?", re.IGNORECASE)
    found: dict[str, list[int]] = {}
    for place, name in enumerate(table.header):
        if match := pattern.fullmatch(unicodedata.normalize("NFKC", name)):
            found.setdefault(match[1].strip(), []).append(place)
    return found


def real_models(models: Collection[str]) -> list[str]:
    """KC models other than the two that DataShop makes by itself."""
    return [model for model in models if column_key(model) not in _AUTOMATIC_MODELS]


def choose_model(name: str, models: Collection[str], wanted: str | None) -> str | None:
    """The KC model that is asked for, or else the only real one."""
    real = real_models(models)
    if wanted is None:
        if len(real) > 1:
            raise UsageError(f"{name} has KC models {in_words(real)}; choose one with --kc-model")
        return next(iter(real), None)
    for spell in (str, loose, column_key):
        for model in models:
            if spell(wanted) in (spell(model), spell(f"KC ({model})")):
                return model
    others = f"it has {in_words(real)}" if real else "it has none"
    raise UsageError(f"{name} has no KC model {wanted}; {others}")


def likeness(name: str, spellings: Sequence[str]) -> float:
    """From 0 to 1, how like the nearest of `spellings` a column's name is."""
    key = column_key(name)[:100]
    return max(difflib.SequenceMatcher(None, key, column_key(spelling)).ratio() for spelling in spellings)


def no_column(table: Table, name: str, spellings: Sequence[str], found: Mapping[str, Sequence[int]]) -> str:
    """A sentence that names a missing column, and the unclaimed one that is most like it.

    Until two columns are known, the header may really be a row of data, and must not be quoted freely.
    """
    claimed = {place for places in found.values() for place in places}
    is_header = len(found) >= 2
    others = [
        (likeness(other, spellings), other)
        for place, other in enumerate(table.header[:500])
        if other and place not in claimed and (is_header or not re.search(r"[\d@]", other))
    ]
    alike, nearest = max(others, default=(0.0, ""))
    hint = f'; the nearest is "{nearest}"' if nearest and (is_header or alike >= ALIKE) else ""
    return f'{table.name} has no column "{name}"{hint}'


def in_words(names: Sequence[str], most: int = 40) -> str:
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def numbered_skills(table: Table) -> list[int]:
    """Columns such as `skill 2` that name a further skill, unlike those that mark one with 0 or 1."""
    return [
        place
        for place, key in enumerate(table.keys)
        if re.fullmatch(r"(skill|kc)\d+", key) and any(mark(cell) is None for cell in table.values(place))
    ]


def mark(cell: str) -> bool | None:
    """What a cell of a wide Q-matrix says, or None if it is no mark."""
    word = re.sub(r"[.,]0+$|(?<=\d)e\+00$", "", loose(cell))
    if word in ("1", "x", "y", "yes", "true", "\u2713", "\u2714"):
        return True
    return False if word in ("0", "n", "no", "false") or cell in MISSING else None
