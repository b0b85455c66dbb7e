"""A table of any kind: where its header is, and its rows as text."""

import json
import logging
import re
import tempfile
import uuid
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from prereqflow.errors import DataError
from prereqflow.sources import delimited, reshape
from prereqflow.sources.names import MISSING, clean, column_key
from prereqflow.sources.unpack import Unpacker, open_bytes

logger = logging.getLogger(__name__)

MAX_COLUMNS, MAX_HEADER_ROW, _SAMPLE_ROWS, _HEAD_ROWS = 16_384, 50, 200, 3000
_SEPARATORS = "\t,;|"
_NO_ROW = re.compile(r"(#|```)[^\t]*\t*|(\t(-|%|[(\[].*[)\]])?)+")
T = TypeVar("T")
Rows = list[tuple[int, list[str]]]  # each with its line number


class NoTable(DataError):
    """A file or sheet with nothing like the table that is wanted. Beside a real one, it is passed over."""


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str]
    # Blocks of rows, each with the number of its first line: text, or for Parquet Arrow.
    blocks: Callable[[], Iterable[tuple[int, str | pa.RecordBatch]]]
    separator: str = ""
    # The first rows that are not blank, cleaned, and how many cells a sound row has at least.
    sample: list[list[str]] = field(default_factory=list)
    fewest_cells: int = 0
    above: list[list[str]] = field(default_factory=list)  # the rows over the header that are as wide
    head: pa.Table | None = None  # more rows than the sample, for `cells`
    _cells: dict[int, list[str]] = field(default_factory=dict)

    @cached_property
    def keys(self) -> list[str]:
        return list(map(column_key, self.header))

    def values(self, place: int) -> list[str]:
        """The sample's filled cells in one column."""
        return [cells[place] for cells in self.sample if cells[place] not in MISSING]

    def cells(self, place: int) -> list[str]:
        """One column of the first few thousand rows, with "" where a cell is missing."""
        if place not in self._cells:
            cells = self.head[str(place)].to_pylist() if self.head else []
            filled = {cell: clean(cell) for cell in set(cells) if cell and cell not in MISSING}
            self._cells[place] = [filled.get(cell, "") for cell in cells]
        return self._cells[place]

    def parse(self, line: int, block: str | pa.RecordBatch, places: Sequence[int]) -> pa.Table:
        """A block's text at `places`, under their numbers, with each row's `line` and count of `cells`."""
        if isinstance(block, str):
            return delimited.parse(block, line, self.separator, len(self.header), places)
        counts = np.full(len(block), len(self.header), np.int32)
        columns = {str(place): as_text(block.column(place)) for place in places}
        return pa.table(columns | {"line": np.arange(line, line + len(block)), "cells": counts})

    def rows(self) -> Iterator[tuple[int, int, list[str]]]:
        """The line, count of cells and clean cells of each row that is not blank."""
        for table in self.parsed():
            yield from _filled_rows(table)

    def parsed(self) -> Iterator[pa.Table]:
        return (self.parse(first, block, range(len(self.header))) for first, block in self.blocks())

    @cached_property
    def whole_rows(self) -> Rows:
        """Each row that is no comment, row of units or header. In a small table, a bad one is an error."""
        rows = []
        for line, count, cells in self.rows():
            if count > len(self.header):
                raise DataError(
                    f"line {line} of {self.name} has {count} cells under {len(self.header)} columns; "
                    "put quotes around a name that holds the separator"
                )
            if cells != self.header and not _NO_ROW.fullmatch("\t".join(cells)):
                rows.append((line, cells))
        return rows


def _filled_rows(table: pa.Table) -> Iterator[tuple[int, int, list[str]]]:
    for *cells, line, count in zip(*(column.to_pylist() for column in table.columns), strict=True):
        if any(cells := [clean(cell) if cell else "" for cell in cells]):
            yield line, count, cells


@dataclass(frozen=True)
class Opener:
    """Opens the tables of any files. What it unpacks goes to `folder`."""

    folder: Path
    known: Collection[str]  # the column keys that tell a header from the rows around it
    encoding: str | None = None
    seen: dict[str, Table] = field(default_factory=dict)  # by their header line

    def each(self, path: Path, read: Callable[[Table], T]) -> Iterator[T]:
        """What `read` makes of each sheet or member that it takes for its kind of table."""
        parts, others = Unpacker(path, self.folder).tables(), {}
        for name, part in parts:
            try:
                yield read(_open_table(name, part, self))
            except NoTable as refusal:
                others[name] = str(refusal)
        if len(others) == len(parts):
            raise NoTable("\n".join(others.values()))
        for name in others:
            logger.warning("%s holds no log, so it is not read", name)


def read_first(path: Path, known: Collection[str], read: Callable[[Table], T], encoding: str | None) -> T:
    with tempfile.TemporaryDirectory(prefix="prereqflow-") as scratch:
        return next(Opener(Path(scratch), known, encoding).each(path, read))


def _open_table(name: str, path: Path, opener: Opener) -> Table:
    with open_bytes(path) as stream:
        if stream.read(4) == b"PAR1":
            header = next(_parquet_blocks(name, path))[1].schema.names
            return _sampled(Table(name, header, partial(_parquet_blocks, name, path)))
    if not (encoding := opener.encoding or delimited.text_encoding(path)):
        raise DataError(f"{name} is not a table; give CSV, tab-separated text, Parquet or xlsx")
    start = next(delimited.read_blocks(path, encoding, name), (1, ""))[1]
    if reshaped := reshape.reader_of(start):
        blocks = delimited.read_blocks(path, encoding, name)
        lines_of = (line for _, text in blocks for line in text.removesuffix("\n").split("\n"))
        return _open_table(name, _as_parquet(name, reshaped(name, lines_of), opener.folder), opener)

    def below(lines: int) -> Iterator[tuple[int, str]]:
        for first, text in delimited.read_blocks(path, encoding, name):
            yield (first, text) if first > 1 else (lines + 1, "".join(text.split("\n", lines)[lines:]))

    first_line, _, rest = start.partition("\n")
    if first_line in opener.seen and rest.strip():
        return replace(opener.seen[first_line], name=name, blocks=partial(below, 1))
    separator, lines, header = _find_header(name, start, set(opener.known))
    table = Table(name, header, partial(below, lines), separator)
    if lines > 1:
        over = table.parse(1, "\n".join(start.split("\n", lines)[: lines - 1]) + "\n", range(len(header)))
        table = replace(table, above=[cells for *_, cells in _filled_rows(over)])
    table = _sampled(table)
    if reshape.holds_sequences(table.keys):
        responses = reshape.padded_sequences(name, table.keys, table.rows())
        return _open_table(name, _as_parquet(name, responses, opener.folder), opener)
    return opener.seen.setdefault(first_line, table) if lines == 1 and table.sample else table


def _as_parquet(name: str, rows: Iterator[reshape.Row], folder: Path) -> Path:
    batches = [
        pa.table({key: as_text([row[key] for row in batch]) for key in batch[0]})
        for batch in iter(lambda: list(islice(rows, 1 << 16)), [])
    ]
    if not batches:
        raise NoTable(f"{name} holds no response")
    pq.write_table(pa.concat_tables(batches), path := folder / uuid.uuid4().hex)
    return path


def as_text(values: pa.Array | Sequence[object]) -> pa.Array:
    """Typed values as a file would hold them: 7.0 is `7`, and a list has `~~` between its items."""
    if isinstance(values, pa.Array):
        whole = [pa.int64()] if pa.types.is_floating(values.type) else []
        for kind in [] if isinstance(values, pa.ExtensionArray) else [*whole, pa.string()]:
            try:
                return values.cast(kind).cast(pa.string())
            except pa.ArrowException:
                continue
        values = values.to_pylist()
    return pa.array(map(_text, values), pa.string(), size=len(values))


def _text(value: object) -> str | None:
    match value:
        case None | str():
            return value
        case bytes() | memoryview():
            return value.hex()
        case list() | tuple() | set() | np.ndarray():
            return "~~".join(filter(None, map(_text, value)))
        case dict():
            return json.dumps(value, default=str)
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _parquet_blocks(name: str, path: Path) -> Iterator[tuple[int, pa.RecordBatch]]:
    try:
        with open_bytes(path) as stream, pq.ParquetFile(stream) as file:
            line = 1
            yield line, pa.RecordBatch.from_pylist([], file.schema_arrow)
            for batch in file.iter_batches():
                yield line, batch
                line += len(batch)
    except (pa.ArrowException, OSError):
        raise DataError(f"{name} is a cut-off or damaged Parquet file; export or copy it again") from None


def _find_header(name: str, text: str, known: set[str]) -> tuple[str, int, list[str]]:
    """The separator, the header's last line, and its cells: the row with most known names, or a full one."""
    if not text.strip():
        raise NoTable(f"{name} is empty")
    if re.match(r'\s*(<[!?a-zA-Z]|\{\s*["\n]|\[\s*[{\n])', text):
        raise DataError(
            f"{name} is JSON, XML or a web page; export the table as CSV, or give xAPI statements"
        )

    def best(separator: str, most: int) -> tuple[tuple[int, int, int], int, str, str, int]:
        start = "\n".join(text.split("\n", 10 * most)[: 10 * most])
        widest = max(line.count(separator) for line in start.split("\n")) + 1
        lines = delimited.regular(start, separator, widest).split("\n")
        filled = islice((n for n, line in enumerate(lines) if line.strip(' "' + _SEPARATORS)), most)
        # Only the letters and digits of a cell matter here, so a separator within quotes can go.
        bare = {
            n: re.sub(r'"[^"]*"', lambda m: m[0].replace(separator, ""), lines[n]) for n in [*filled] or [0]
        }
        rows = {n: list(map(column_key, line.split(separator))) for n, line in bare.items()}
        usual, agreeing = Counter(map(len, rows.values())).most_common(1)[0]
        uses = Counter(cell for keys in set(map(tuple, rows.values())) for cell in enumerate(keys))

        def rank(number: int) -> tuple[int, int, bool]:
            keys = rows[number]
            # A number is a name only by chance, and so is a word that recurs below, as an exercise's does.
            words = {key for place, key in enumerate(keys) if uses[place, key] == 1 and not key.isdecimal()}
            names = sum(key in known or re.sub(r"(points|score)\d+$", r"\1", key) in known for key in words)
            last = len("\t".join(keys).rstrip().split("\t"))
            last += number == 0 and last == len(keys) == usual - 1 > 2  # As R writes it.
            # One known word proves little: `correct` is also a score, and `Course` also starts a title.
            return names * (names > 1), min(last, usual), next(filter(None, keys), "") in words & known

        row = max(rows, key=rank)
        line = row + 1 + "".join(lines[: row + 1]).count("\v")
        return (rank(row)[0], agreeing * (usual > 1), usual), line, separator, lines[row], len(rows[row])

    (names, *_), line, separator, row, width = max(best(mark, MAX_HEADER_ROW) for mark in _SEPARATORS)
    if not names and (further := max(best(mark, 1000) for mark in _SEPARATORS))[0][0] > 2:
        raise DataError(
            f"the header of {name} is on line {further[1]}, past the limit of {MAX_HEADER_ROW} rows"
        )
    if width > MAX_COLUMNS:
        raise DataError(
            f"{name} has more than {MAX_COLUMNS:,} columns; if its line ends were lost, export it again"
        )
    cells = delimited.parse(row + "\n", line, separator, width, range(width)).columns[:width]
    return separator, line, [cell[0].as_py() or "" for cell in cells]


def _sampled(table: Table) -> Table:
    rows, width, head = list[tuple[int, int, list[str]]](), len(table.header), None
    for block in table.parsed():
        head = head if rows else block[:_HEAD_ROWS]
        rows += islice(_filled_rows(block[: 2 * _SAMPLE_ROWS]), _SAMPLE_ROWS - len(rows))
        if len(rows) == _SAMPLE_ROWS:
            break
    if len({cells[0] for _, count, cells in rows if count == width + 1}) == len(rows) > 2:
        return _sampled(replace(table, header=["", *table.header]))  # R gives its row names no heading.
    # A row that has lost a cell would be read from the wrong columns. But editors drop the empty cells from
    # the end of every line, and spreadsheets drop those of columns that are mostly empty.
    short = sum(1 < count < width for _, count, _ in rows)
    is_trimmed = short > max(1, len(rows) // 20) and all(
        cells[min(n, width) - 1] for _, n, cells in rows if n > 0
    )
    while (
        short and width > 2 and (is_trimmed or 2 * sum(bool(row[2][width - 1]) for row in rows) < len(rows))
    ):
        width -= 1
    # pandas makes up a name for its index.
    header = [re.sub(r"^(Unnamed: \d+|__index_level_\d+__)$", "", clean(name)) for name in table.header]
    if head:
        is_filled = sum(head[place].is_valid().to_numpy() for place in range(len(header))) > 1
        head = head.filter(is_filled & (head["cells"].to_numpy() >= width))
    sample = [cells for *_, cells in rows]
    return replace(table, header=header, sample=sample, fewest_cells=width, head=head, _cells={})
