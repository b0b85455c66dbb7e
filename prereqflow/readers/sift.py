"""Which lines of a text file are rows of its log, and why the others are not."""

from collections.abc import Iterator
from itertools import islice

from prereqflow.errors import DataError
from prereqflow.readers.delimited import Row
from prereqflow.readers.formats import WIDE
from prereqflow.readers.layout import Layout
from prereqflow.readers.rejects import NOTE, Rejects
from prereqflow.readers.table import Table, fit, is_note, is_summary

_TOO_FEW = "too few cells"
_MAX_FOOTER_ROWS = 5


def data_rows(table: Table, layout: Layout, rejects: Rejects) -> Iterator[Row]:
    """The rows that are data, as wide as the header. The others are added to `rejects`."""
    width, is_wide, fewest = len(table.header), layout.format is WIDE, _fewest_cells(table, layout)
    student = layout.columns["student"][0]
    exercise = layout.columns.get("exercise", [student])[0]
    # Lines of one cell, such as "Printed on Monday", which are a footer if no data follows them.
    lone_lines: list[int] = []
    for row in table.rows():
        count, reason = len(row.cells), None
        cells = row.cells if count == width else fit(row.cells, width)
        may_be_note = is_wide or not (cells[student].strip() and cells[exercise].strip())
        if table.repeats_header(cells) or (may_be_note and (is_note(cells) or is_summary(cells))):
            reason = NOTE
        elif not row.text.endswith("\n") and (count < fewest or _ends_in_quotes(row, table.separator)):
            raise DataError(f"{table.name} is cut off in line {row.line}; export or copy it again")
        elif may_be_note and (count == 1 if is_wide else not any(cells[1:])):
            lone_lines.append(row.line)
            continue
        elif count < fewest:
            reason = _TOO_FEW
        elif count > width and any(map(str.strip, row.cells[width:])):
            reason = "too many cells"
        if reason:
            rejects.setdefault(reason, []).append(row.line)
            continue
        if lone_lines:
            rejects.setdefault(_TOO_FEW, []).extend(lone_lines)
            lone_lines.clear()
        yield row if count == width else row._replace(cells=cells)
    if lone_lines:
        rejects.setdefault(NOTE if len(lone_lines) <= _MAX_FOOTER_ROWS else _TOO_FEW, []).extend(lone_lines)


def _ends_in_quotes(row: Row, separator: str) -> bool:
    """Whether a row's last quote opens a cell. In a tab file that may be text."""
    return (
        separator != "\t" and row.text.count('"') % 2 == 1 and row.text.rpartition('"')[0].endswith(separator)
    )


def _fewest_cells(table: Table, layout: Layout) -> int:
    """How short a sound row of this file can be.

    A row that has lost a cell would be read from the wrong columns. But editors drop the empty cells from the
    end of every line, and spreadsheets drop those of columns that are mostly empty.
    """
    width = len(table.header)
    needed = 1 + max(layout.columns[column][0] for column in layout.format.required)
    rows = [
        row.cells for row in islice(table.rows(), 1000) if len(row.cells) >= needed and row.text[-1] == "\n"
    ]
    short = sum(len(cells) < width for cells in rows)
    if short > max(1, len(rows) // 20) and all(cells[-1] for cells in rows):
        return needed
    while width > needed and short and 2 * len(table.values(width - 1)) < len(table.sample):
        width -= 1
    return width
