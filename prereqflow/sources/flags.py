"""Whether a column that is named like a flag of scaffolding is one."""

from prereqflow.sources.columns import Columns, mark
from prereqflow.sources.contents import mostly
from prereqflow.sources.table import Table


def without_other_flags(table: Table, columns: Columns, mapping: dict[str, str]) -> Columns:
    flags = columns.keys() & {"original", "scaffold"} - mapping.keys()
    return {
        name: places
        for name, places in columns.items()
        if name not in flags or _is_flag(table, columns, name)
    }


def _is_flag(table: Table, columns: Columns, name: str) -> bool:
    """A scaffold is an exercise of its own or follows a response. A response that led to one is neither."""
    marks = list(map(mark, table.cells(columns[name][0])))
    if not mostly([one is not None for one in marks]):
        return False
    rows = [*zip(*(table.cells(columns[key][0]) for key in ("student", "exercise")), marks, strict=True)]
    responses = {(student, exercise) for student, exercise, is_marked in rows if not is_marked}
    main = {exercise for _, exercise in responses}
    apart = [(who, what) in responses or what not in main for who, what, is_marked in rows if is_marked]
    return name == "original" or mostly([True, *apart])
