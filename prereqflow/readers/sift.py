"""Which lines of a text file are rows of its log, and why the others are not."""

from collections.abc import Iterator

from prereqflow.errors import DataError
from prereqflow.readers.delimited import Row
from prereqflow.readers.formats import WIDE
from prereqflow.readers.layout import Layout
from prereqflow.readers.rejects import NOTE, Reject
from prereqflow.readers.table import Table, fit, is_comment, is_summary

_TOO_FEW = "too few cells"
_MAX_FOOTER_ROWS = 5


def data_rows(table: Table, layout: Layout, rejects: list[Reject]) -> Iterator[Row]:
    """The rows that are data, as wide as the header. The others are added to `rejects`."""
    width, is_wide = len(table.header), layout.format is WIDE
    student = layout.columns["student"][0]
    exercise = layout.columns.get("exercise", [student])[0]
    # Editors and spreadsheets drop empty cells from the end of a line, but never one that a row needs.
    needed = max(2, 1 + max(layout.columns[column][0] for column in layout.format.required))
    has_short_rows = False
    # Lines of one cell, such as "Printed on Monday", which are a footer if no data follows them.
    lone_lines: list[int] = []
    for row in table.rows():
        count = len(row.cells)
        if count < width and not (row.text.endswith("\n") or has_short_rows or is_comment(row)):
            raise DataError(f"{table.name} is cut off in line {row.line}; export or copy it again")
        has_short_rows |= count < width
        cells = row.cells if count == width else fit(row.cells, width)
        may_be_note = is_wide or not (cells[student].strip() and cells[exercise].strip())
        if (may_be_note and (is_comment(row) or is_summary(cells))) or cells[1:] == table.header[1:]:
            rejects.append((row.line, NOTE))
        elif may_be_note and (count == 1 if is_wide else not any(cells[1:])):
            lone_lines.append(row.line)
        elif count < needed:
            rejects.append((row.line, _TOO_FEW))
        elif count > width and any(map(str.strip, row.cells[width:])):
            rejects.append((row.line, "too many cells"))
        else:
            if lone_lines:
                rejects.extend((line, _TOO_FEW) for line in lone_lines)
                lone_lines.clear()
            yield row if count == width else row._replace(cells=cells)
    rejects.extend((line, NOTE if len(lone_lines) <= _MAX_FOOTER_ROWS else _TOO_FEW) for line in lone_lines)
