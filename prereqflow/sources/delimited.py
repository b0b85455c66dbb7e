"""Separated text. Arrow is the one parser; what it would misread is first rewritten as regular CSV."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import chain, islice, zip_longest
from pathlib import Path

import chardet
import numpy as np
import pyarrow as pa
from pyarrow import csv

from prereqflow.errors import DataError
from prereqflow.sources.unpack import open_bytes

MAX_LINE_LENGTH = 2_000_000
_ENCODINGS = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be cp874 cp932 cp949 gb18030 big5"
# A whole line of UTF-8 that is not ASCII.
_UTF8 = re.compile(
    rb"(?m)^[^\n\x80-\xff]*+(?:(?:[\xc3-\xc5\xce-\xd1]|\xe2\x80)[\x80-\xbf][^\n\x80-\xff]*+)++$"
)
_MAX_LINES_IN_ROW = 200
# Stands for a line break inside a cell, so that a row is a line. `clean` makes it a space.
_BREAK = "\v"
_BLANK = ' \t,;|"\xa0\x00\x1a\ufeff'


def text_encoding(path: Path) -> str | None:
    """None for a binary file. Only its start and the stretches that are not ASCII have anything to tell."""
    with open_bytes(path) as stream:
        blocks = iter(lambda: stream.read(1 << 16) + stream.readline(MAX_LINE_LENGTH), b"")
        start, telling = stream.readline(1024), (block for block in blocks if not block.isascii())
        sample = start + b"".join(islice(telling, 16))
        encoding = _detect(sample)
        # A code page decodes any bytes, so a file that is UTF-8 in part would pass with garbled names.
        is_code_page = re.match("(?i)(cp|windows-)125", encoding or "")
        return "utf-8-sig" if is_code_page and any(map(_UTF8.search, chain([sample], telling))) else encoding


@lru_cache(maxsize=1)  # Of ASCII files only the header is a sample, and many files share it.
def _detect(sample: bytes) -> str | None:
    known = [*_ENCODINGS.split(), *(f"cp{page}" for page in range(1250, 1257))]
    return chardet.detect(sample, max_bytes=len(sample) + 1, include_encodings=known)["encoding"]


@contextmanager
def _decoded(path: Path, encoding: str, name: str) -> Iterator[io.TextIOWrapper]:
    def opened(errors: str) -> io.TextIOWrapper:
        return io.TextIOWrapper(open_bytes(path), encoding, errors)

    try:
        with opened("strict") as stream:
            yield stream
    except UnicodeError:
        # The error tells only the place in a buffer.
        with opened("replace") as marked, opened("ignore") as unmarked, suppress(UnicodeError):
            line = next(n for n, (a, b) in enumerate(zip_longest(marked, unmarked), 1) if a != b)
            name = f"line {line} of {name}"
        raise DataError(
            f"{name} is not {encoding.removesuffix('-sig')} text; save the whole file as UTF-8, "
            'or name its encoding, as in encoding = "cp1252"'
        ) from None


def read_blocks(path: Path, encoding: str, name: str) -> Iterator[tuple[int, str]]:
    """The number of its first line and the text of each block of whole rows, with LF for line ends."""
    line = 1
    with _decoded(path, encoding, name) as stream:
        while text := stream.read(1 << 20) + stream.readline(MAX_LINE_LENGTH):
            if len(text) - text.rfind("\n", 0, -1) > MAX_LINE_LENGTH + 2:
                raise DataError(
                    f"a line of {name} is longer than {MAX_LINE_LENGTH:,} characters; "
                    "its line ends may be lost, so export it again"
                )
            quotes, more = '"' in text and text.count('"'), list[str]()
            while quotes % 2 and len(more) < _MAX_LINES_IN_ROW:
                more.append(stream.readline(MAX_LINE_LENGTH))
                quotes += more[-1].count('"')
            yield line, (text := text + "".join(more))
            line += text.count("\n")


def regular(text: str, separator: str, width: int) -> str:
    """CSV with a row a line. A quote that opens no whole cell is text, and so never swallows a row."""
    if '"' not in text:
        return text
    sep, inside = re.escape(separator), '[^"\n]*+(?:""[^"\n]*+)*+'
    start, end = f"(?<![^{sep}\n])", f"(?![^{sep}\n])"
    # Whole cells in quotes, and quotes within a word, are what the parser expects.
    sound = re.compile(f'(?:[^"]*+(?:{start}"{inside}"{end}|(?<=[^{sep}\n ])"))*+[^"]*+')
    quoted = re.compile(f' *("{inside}(?:\n{inside}){{0,{_MAX_LINES_IN_ROW}}}") *{end}')
    plain, pieces, done = re.compile(f"[^{sep}\n]*"), [], 0
    while (match := sound.match(text, done)) and (quote := match.end()) < len(text):
        row = text.rfind("\n", 0, quote) + 1
        first = max(row, text.rfind(separator, row, quote) + 1)
        cell = quoted.match(text, first)
        if cell and "\n" in cell[1]:
            lines = text[row : cell.end() + 100 * width].split("\n", 2)[:2]
            cell = None if all(line.count(separator) >= width - 1 for line in lines) else cell
        cell = cell or plain.match(text, first)
        assert cell
        mended = cell[1].replace("\n", _BREAK) if cell.groups() else '"' + cell[0].replace('"', '""') + '"'
        pieces += [text[done:first], mended]
        done = cell.end()
    return "".join([*pieces, text[done:]])


def parse(text: str, first_line: int, separator: str, width: int, places: Sequence[int]) -> pa.Table:
    """The cells at `places`, with each row's `line` and its count of `cells`, negative if it is cut off."""
    rows, ragged = regular(text, separator, width), defaultdict[int, dict[int, str]](dict)
    names = list(map(str, places))

    def set_aside(row: csv.InvalidRow) -> str:
        ragged[row.actual_columns][row.number - 1] = row.text
        return "skip"

    parsing = csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, invalid_row_handler=set_aside)
    cells = csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), include_columns=names)
    cells.null_values, cells.strings_can_be_null, cells.include_missing_columns = [""], True, True
    cells.check_utf8 = False

    def read(text: str, count: int) -> pa.Table:
        data, columns = text.encode(), list(map(str, range(count)))
        reading = csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=columns)
        return csv.read_csv(pa.BufferReader(data), reading, parsing, cells)

    table = read(rows or "\n", width)
    counts = np.full(len(table) + sum(map(len, ragged.values())), width, np.int32)
    if ragged:
        indices = [index for texts in ragged.values() for index in texts]
        table = pa.concat_tables([table, *(read("\n".join(ragged[n].values()), n) for n in ragged)])
        table = table.take(np.argsort(np.append(np.delete(np.arange(len(counts)), indices), indices)))
        for count, texts in ragged.items():
            for index, row in texts.items():
                is_spare = count > width and row.replace(" ", "").endswith(separator * (count - width))
                counts[index] = count if row.strip(_BLANK) and not is_spare else width
    last = text[text.rfind("\n") + 1 :]
    if separator != "\t" and last.count('"') % 2 and last.rpartition('"')[0].endswith(separator):
        counts[-1] = -1
    elif last and counts[-1] < width and not last.startswith(("#", "```")):
        counts[-1] *= -1
    lines = np.arange(first_line, first_line + len(counts))
    if _BREAK in rows and _BREAK not in text:
        lines[1:] += np.cumsum([row.count(_BREAK) for row in rows.split("\n")])[: len(lines) - 1]
    return table.append_column("line", [lines]).append_column("cells", [counts])
