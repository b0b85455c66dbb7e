"""Separated text, line by line. It reads what no one mode of a CSV parser does, and knows line numbers."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import chardet

from prereqflow.errors import DataError
from prereqflow.readers.limits import MAX_LINE_LENGTH

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_MAX_LINES_IN_ROW = 200


class Row(NamedTuple):
    line: int
    cells: list[str]
    # As in the file, with its line end.
    text: str


def text_encoding(path: Path) -> str | None:
    """None for a binary file. Only its start and the stretches that are not ASCII have anything to tell."""
    with path.open("rb") as stream:
        blocks = iter(lambda: stream.read(1 << 16) + stream.readline(MAX_LINE_LENGTH), b"")
        sample = next(blocks, b"") + b"".join(islice((block for block in blocks if not block.isascii()), 64))
    return chardet.detect(sample, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS)["encoding"]


def read_lines(path: Path, encoding: str, name: str) -> Iterator[str]:
    with path.open(encoding=encoding, errors="replace") as stream:
        for number, line in enumerate(iter(partial(stream.readline, MAX_LINE_LENGTH + 1), ""), 1):
            if len(line) > MAX_LINE_LENGTH:
                raise DataError(
                    f"line {number} of {name} is longer than {MAX_LINE_LENGTH:,} characters; "
                    "its line ends may be lost, so export it again"
                )
            yield line


def split_rows(lines: Iterable[str], separator: str, width: int = 0, first_line: int = 1) -> Iterator[Row]:
    """Rows of `width` cells, where possible; 0 stands for a width that is not known yet.

    A quote is CSV quoting where that makes a whole row, and otherwise plain text, so that a stray one
    never swallows the rows below it.
    """
    source, ahead, number = iter(lines), deque[str](), first_line
    while line := ahead.popleft() if ahead else next(source, ""):
        if '"' not in line:
            yield Row(number, line.rstrip("\n").split(separator), line)
            number += 1
            continue
        cells, taken = _split_line(line, separator, width), [line]
        if line.count('"') % 2 and _parse([line], separator) is None:
            ahead.extend(islice(source, _MAX_LINES_IN_ROW - len(ahead)))
            if longer := _parse([line, *ahead], separator):
                whole, count = longer
                stray = all(text.count(separator) >= width - 1 for text in (line, ahead[0]))
                if len(whole) == width and not stray:
                    cells, taken = whole, [line, *(ahead.popleft() for _ in range(count - 1))]
        yield Row(number, cells, "".join(taken))
        number += len(taken)


def _split_line(line: str, separator: str, width: int) -> list[str]:
    plain = line.rstrip("\n").split(separator)
    # Tab files quote whole cells or nothing: a tab inside quotes is the rare case, and shows in the width.
    if (separator != "\t" or len(plain) != width) and (parsed := _parse([line], separator)):
        return parsed[0]
    if len(plain) > width:
        lenient = _parse([line.rstrip("\n")], separator, strict=False)
        if lenient and len(lenient[0]) == width:
            return lenient[0]
    return [match[1].replace('""', '"') if (match := _QUOTED.fullmatch(cell)) else cell for cell in plain]


def _parse(lines: list[str], separator: str, strict: bool = True) -> tuple[list[str], int] | None:
    """The first CSV row of `lines` and how many of them it takes, or None if its quotes do not pair."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        return None
