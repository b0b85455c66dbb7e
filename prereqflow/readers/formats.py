"""The formats of a log. A new one is an entry here and a query in sql/staging/."""

from dataclasses import dataclass

from prereqflow.readers import header
from prereqflow.readers.header import Names


@dataclass(frozen=True)
class Format:
    name: str
    # The file in sql/staging/ that turns `columns` into rows.
    query: str
    grain: str
    # Our name of each column, and the names that it has in this format.
    columns: Names
    # Column names that together tell this format from every other.
    signature: tuple[str, ...] = ()
    required: tuple[str, ...] = ("student", "exercise", "score")
    # Whether people make such files, with their own scale of scores and their own way to list skills.
    free_form: bool = False


_COMMON = {
    "student": header.STUDENT,
    "exercise": header.EXERCISE,
    "skill": header.SKILL,
    "course": header.COURSE,
    "term": header.TERM,
}
_DATASHOP = {
    **_COMMON,
    "student": ("Anon Student Id", *header.STUDENT),
    "exercise": ("Problem Name", *header.EXERCISE),
    "step": ("Step Name",),
    "hierarchy": ("Problem Hierarchy",),
    "problem_view": ("Problem View",),
}
_STEPS = {
    **_DATASHOP,
    "time": ("First Transaction Time", "Step Start Time", "Step End Time"),
    "corrects": ("Corrects",),
    "incorrects": ("Incorrects",),
}
_WITH_STEPS = ("student", "exercise", "step", "score")

LONG = Format(
    "long",
    "long",
    "response",
    {
        **_COMMON,
        "score": header.SCORE,
        "max_score": header.MAX_SCORE,
        "time": header.TIME,
        "hierarchy": header.HIERARCHY,
        "step": header.STEP,
        "attempt": ("attempt", "attempt_number", "attempt_no", "problem_view"),
        "position": ("position", "order", "order_id"),
        "row_id": ("response_id", "row_id"),
    },
    free_form=True,
)
# Its exercises are the columns that the Q-matrix names.
WIDE = Format(
    "wide",
    "wide",
    "response",
    {"student": (*header.STUDENT, "id", "email", "name"), "course": header.COURSE, "term": header.TERM},
    required=("student",),
    free_form=True,
)
FORMATS = (
    LONG,
    Format(
        "kdd",
        "steps",
        "step",
        {**_STEPS, "score": ("Correct First Attempt",)},
        signature=("Correct First Attempt",),
        required=_WITH_STEPS,
    ),
    Format(
        "datashop-steps",
        "steps",
        "step",
        {**_STEPS, "score": ("First Attempt",)},
        signature=("First Attempt", "Problem Name"),
        required=_WITH_STEPS,
    ),
    Format(
        "datashop-transactions",
        "transactions",
        "transaction",
        {
            **_DATASHOP,
            "score": ("Outcome",),
            "time": ("Time",),
            "attempt": ("Attempt At Step",),
            "row_id": ("Transaction Id",),
        },
        signature=("Outcome", "Step Name"),
        required=_WITH_STEPS,
    ),
    Format(
        "assistments",
        "assistments",
        "response",
        {
            **_COMMON,
            "student": ("user_id",),
            "exercise": ("problem_id",),
            "score": ("correct",),
            "skill": ("skill_name", "skill"),
            "skill_id": ("skill_id",),
            "time": ("start_time",),
            "row_id": ("order_id",),
        },
        signature=("order_id", "user_id", "problem_id", "correct"),
    ),
)
