"""A table of any kind of file: where its header is, and its rows as text."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from prereqflow.errors import DataError
from prereqflow.readers import limits, parquet
from prereqflow.readers.delimited import Row, read_lines, split_rows, text_encoding
from prereqflow.readers.text import MISSING, clean, column_key
from prereqflow.readers.unpack import Part

_SEPARATORS = "\t,;|"
_SAMPLE_ROWS = 200
_SUMMARIES = {"total", "totals", "grandtotal", "sum", "average", "classaverage", "avg", "mean", "median"}
_FULL_MARKS = {"pointspossible", "maxscore", "maxpoints", "maxmarks", "maximum", "outof", "fullmarks"}


class NoTable(DataError):
    """A file or sheet with nothing like the table that is wanted. Beside a real one, it is passed over."""


@dataclass(frozen=True)
class Table:
    path: Path
    name: str
    header: list[str]
    # The first rows below the header that are not blank, cleaned, and as wide as it.
    sample: list[list[str]]
    # These are empty and 0 for Parquet.
    separator: str = ""
    encoding: str = ""
    header_line: int = 0

    @property
    def keys(self) -> list[str]:
        return [column_key(name) for name in self.header]

    def values(self, column: int) -> list[str]:
        """The sample's filled cells in one column."""
        return [cells[column] for cells in self.sample if cells[column]]

    def repeats_header(self, cells: list[str]) -> bool:
        """As a row does where two files were joined."""
        return cells[-1].strip() == self.header[-1] and list(map(clean, cells)) == self.header

    def rows(self) -> Iterator[Row]:
        """Every row below the header that is not blank."""
        if self.separator:
            lines = islice(read_lines(self.path, self.encoding, self.name), self.header_line, None)
            rows = split_rows(lines, self.separator, len(self.header), self.header_line + 1)
        else:
            rows = parquet.read_rows(self.path, self.name)
        return (row for row in rows if not _is_blank(row))


def open_table(part: Part, known: Collection[str], encoding: str | None = None) -> Table:
    """Find the separator and the header: the row with most `known` column keys, or the first full one."""
    if part.is_parquet:
        header = parquet.read_header(part.path, part.name)
        table = Table(part.path, part.name, [_column_name(name) for name in header], [])
    else:
        table = _text_table(part, known, encoding)
    if len(table.header) > limits.MAX_COLUMNS:
        raise DataError(
            f"{table.name} has more than {limits.MAX_COLUMNS:,} columns; "
            "if its line ends were lost, export it again"
        )
    for row in islice(table.rows(), _SAMPLE_ROWS):
        table.sample.append(fit([clean(cell) for cell in row.cells], len(table.header)))
    return table


def fit(cells: list[str], width: int) -> list[str]:
    return cells[:width] + [""] * (width - len(cells))


def is_summary(cells: list[str]) -> bool:
    """Whether a row starts as the totals, averages or full marks of a spreadsheet do."""
    return _label(cells) in _SUMMARIES or is_full_marks(cells)


def is_full_marks(cells: list[str]) -> bool:
    return _label(cells) in _FULL_MARKS


def is_note(cells: list[str]) -> bool:
    """Whether a row is a comment, or the units below a header."""
    if not cells[0]:
        return all(cell in MISSING or re.fullmatch(r"[(\[].*[)\]]|%", cell) for cell in cells)
    return cells[0].startswith(("#", "```")) and not any(cells[1:])


def _text_table(part: Part, known: Collection[str], encoding: str | None) -> Table:
    encoding = encoding or text_encoding(part.path)
    if encoding is None:
        raise DataError(f"{part.name} is not a table; give CSV, tab-separated text, Parquet or xlsx")
    lines = enumerate(read_lines(part.path, encoding, part.name), 1)
    start = list(
        islice((pair for pair in lines if pair[1].strip(' \n"' + _SEPARATORS)), limits.MAX_HEADER_ROW)
    )
    if not start:
        raise NoTable(f"{part.name} is empty")
    if re.match(r'\s*(<[!?a-zA-Z]|\{\s*["\n]|\[\s*[{\n])', start[0][1]):
        raise DataError(f"{part.name} is JSON, XML or a web page; export the table as CSV")
    _, separator, line, header = max(_best_header(start, separator, known) for separator in _SEPARATORS)
    return Table(part.path, part.name, [_column_name(name) for name in header], [], separator, encoding, line)


def _best_header(
    start: list[tuple[int, str]], separator: str, known: Collection[str]
) -> tuple[tuple[int, int, int], str, int, list[str]]:
    """How well `separator` suits the first lines, and the header that it gives."""
    rows = {number: next(split_rows([line], separator)).cells for number, line in start}
    usual, agreeing = Counter(map(len, rows.values())).most_common(1)[0]

    def rank(number: int) -> tuple[int, int, bool]:
        cells = rows[number]
        names = len({key for key in map(column_key, cells) if key in known})
        filled = max((place for place, cell in enumerate(cells, 1) if cell.strip()), default=0)
        # One known word proves little: `correct` is also a score, and `Course` also starts a title.
        return names if names > 1 else 0, min(filled, usual), _label(cells) in known

    line = max(rows, key=rank)
    return (rank(line)[0], agreeing * (usual > 1), usual), separator, line, rows[line]


def _label(cells: list[str]) -> str:
    """The key of a row's first filled cell."""
    return column_key(next((cell for cell in cells if cell.strip()), ""))


def _column_name(name: str) -> str:
    """A column's name, or none where pandas has made one up for its index."""
    return "" if re.fullmatch(r"Unnamed: \d+|__index_level_\d+__", name) else clean(name)


def _is_blank(row: Row) -> bool:
    return not row.cells[0].isalnum() and not clean("".join(row.cells))
