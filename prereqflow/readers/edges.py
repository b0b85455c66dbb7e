"""Reference graphs: a course's own list of prerequisites."""

from collections import Counter
from pathlib import Path

import pandas as pd

from prereqflow.errors import DataError
from prereqflow.readers import header
from prereqflow.readers.skills import split_skills
from prereqflow.readers.small import read_first, whole_rows
from prereqflow.readers.table import NoTable, Table, is_summary
from prereqflow.settings.reading import ReadSettings

_COLUMNS = {
    "prerequisite": ("prerequisite", "prerequisites", "prereq", "requires", "source", "from", "parent"),
    "skill": (*header.SKILL, "target", "to", "child"),
}


def read_edges(path: Path) -> pd.DataFrame:
    """The distinct, sorted edges of a file, as `prerequisite` and `skill`.

    A skill listed without a prerequisite is no edge.
    """
    edges = read_first(path, header.keys_of(_COLUMNS), _edges, encoding=None)
    return pd.DataFrame(sorted(edges), columns=list(_COLUMNS), dtype="str")


def _edges(table: Table) -> set[tuple[str, str]]:
    columns = header.find_columns(table, _COLUMNS)
    for column, spellings in _COLUMNS.items():
        if column not in columns:
            fault = header.no_column(table, column, spellings, columns)
            raise NoTable(f"{fault}. A graph has the columns prerequisite and skill, and a row for each edge")
    pairs = []
    for line, cells in whole_rows(table):
        before, after = (cells[columns[column][0]] for column in _COLUMNS)
        if before and not after and not is_summary(cells):
            raise DataError(f"line {line} of {table.name} has a prerequisite but no skill")
        pairs.append((before, after))
    counts = Counter(cell for pair in pairs for cell in pair)
    skills = split_skills(counts, ReadSettings(), table.name, free_form=False)
    return {(first, then) for before, after in pairs for first in skills[before] for then in skills[after]}
