"""Small files that people keep by hand, read whole. One bad row is an error: each of them matters."""

import tempfile
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import TypeVar

from prereqflow.errors import DataError
from prereqflow.readers.table import NoTable, Table, fit, is_note, open_table
from prereqflow.readers.text import clean
from prereqflow.readers.unpack import unpack

T = TypeVar("T")


def read_first(
    path: Path,
    known: Collection[str],
    read: Callable[[Table], T],
    encoding: str | None,
    folder: Path | None = None,
) -> T:
    """What `read` makes of the first sheet or member of a file that it takes for its kind of table."""
    refusals = []
    with tempfile.TemporaryDirectory(prefix="prereqflow-", dir=folder) as scratch:
        for part in unpack(path, path.name, Path(scratch)):
            try:
                return read(open_table(part, known, encoding))
            except NoTable as refusal:
                refusals.append(refusal)
    raise NoTable("\n".join(map(str, refusals)))


def whole_rows(table: Table) -> Iterator[tuple[int, list[str]]]:
    """The line number and clean cells of each row, as wide as the header."""
    width = len(table.header)
    for row in table.rows():
        cells = [clean(cell) for cell in row.cells]
        if any(cells[width:]):
            raise DataError(
                f"line {row.line} of {table.name} has {len(cells)} cells under {width} columns; "
                "put quotes around a name that holds the separator"
            )
        if not is_note(cells) and not table.repeats_header(cells):
            yield row.line, fit(cells, width)
