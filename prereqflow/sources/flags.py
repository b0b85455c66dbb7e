"""Whether a column that is named like a flag of scaffolds, retries or hints marks such rows."""

from prereqflow.settings.reading import ReadSettings
from prereqflow.sources.columns import Columns, mark
from prereqflow.sources.contents import mostly
from prereqflow.sources.names import column_key
from prereqflow.sources.table import Table

# What each flag says of a row that is no response.
_FLAGS = {"original": False, "scaffold": True, "first": False, "retry": True, "hint": True}


def without_other_flags(table: Table, columns: Columns, settings: ReadSettings) -> Columns:
    unread = {"first", "retry", "hint"} if settings.retries == "keep" else set()
    # Where its place is known, a hint before the answer is a wrong first attempt, as it is in DataShop.
    unread |= {"hint"} if columns.keys() & {"time", "position"} else set()
    flags = columns.keys() & _FLAGS.keys() - settings.columns.keys() - unread
    unread |= {name for name in flags if not _is_flag(table, columns, name)}
    if "answer_type" in columns.keys() - settings.columns.keys() and _marks_open_responses(table, columns):
        unread.add("answer_type")
    return {name: places for name, places in columns.items() if name not in unread}


def _marks_open_responses(table: Table, columns: Columns) -> bool:
    """ASSISTments calls them all correct. Elsewhere a teacher may give them real marks."""
    rows = zip(*(table.cells(columns[name][0]) for name in ("answer_type", "score")), strict=True)
    scores = [score for kind, score in rows if score and column_key(kind).endswith("openresponse")]
    return "original" not in columns and not mostly(list(map(mark, scores)))


def _is_flag(table: Table, columns: Columns, name: str) -> bool:
    """Such a row has a response beside it, unless it is a scaffold, which may be an exercise of its own.

    A flag on the response itself, that it led to a scaffold or was right at the first attempt, has neither.
    """
    marks = list(map(mark, table.cells(columns[name][0])))
    if not mostly([one is not None for one in marks]):
        return False
    rows = [*zip(*(table.cells(columns[key][0]) for key in ("student", "exercise")), marks, strict=True)]
    responses = {(student, exercise) for student, exercise, one in rows if one != _FLAGS[name]}
    main = {exercise for _, exercise in responses}
    beside = [
        (student, exercise) in responses or (name == "scaffold" and exercise not in main)
        for student, exercise, one in rows
        if one == _FLAGS[name]
    ]
    return name == "original" or mostly([True, *beside])
