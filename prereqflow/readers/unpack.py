"""From a file as it was delivered (compressed, archived or a workbook) to plain text and Parquet files."""

import csv
import datetime
import gzip
import lzma
import tarfile
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePath
from typing import IO

from prereqflow.errors import DataError
from prereqflow.readers import limits
from prereqflow.readers.text import clean

_SUFFIXES = {
    *(".csv", ".tsv", ".tab", ".txt", ".parquet", ".pq", ".xlsx", ".xlsm", ".gz", ".tgz", ".tar", ".zip"),
    # These cannot be read, but may well be logs, so they are refused by name and not passed over.
    *(".xls", ".ods", ".7z", ".rar", ".bz2", ".xz", ".zst"),
}
_NOT_DATA = (".", "~$", "readme", "license", "licence")
_OTHER_KINDS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file; save it as xlsx or CSV",
    b"%PDF": "a PDF; export the table as CSV",
    b"SQLite format 3": "an SQLite database; read it with a query",
    b"7z\xbc\xaf": "a 7z archive; unpack it",
    b"Rar!\x1a": "a RAR archive; unpack it",
    b"BZh9": "compressed with bzip2; unpack it",
    b"\xfd7zXZ": "compressed with xz; unpack it",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it",
}
# zipfile raises RuntimeError for a password, and its subclass NotImplementedError for Deflate64.
_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError)
# Enough for a workbook in a compressed tar, and an end to an archive that holds itself.
_MAX_DEPTH = 3
_BLOCK = 1 << 20


@dataclass(frozen=True)
class Part:
    """One table's file, and its name in messages."""

    path: Path
    name: str
    is_parquet: bool = False


def is_log_name(path: PurePath) -> bool:
    """Whether a file met in a folder or an archive looks like one to read."""
    return path.suffix.lower() in _SUFFIXES and not path.name.lower().startswith(_NOT_DATA)


def unpack(path: Path, name: str, folder: Path) -> list[Part]:
    """The tables in a file, known by its content and not its suffix. What is unpacked goes to `folder`."""
    if not path.is_file():
        raise DataError(f"{name} is not a file" if path.exists() else f"{name} does not exist")
    try:
        parts = list(_Unpacker(name, path.stat().st_size, folder).parts(path, name, depth=0))
    except _DAMAGE:
        raise DataError(f"{name} is cut off or damaged; export or copy it again") from None
    if not parts:
        raise DataError(f"{name} holds no table; give CSV, tab-separated text, Parquet or xlsx")
    return parts


class _Unpacker:
    """Unpacks one file within one allowance. No name from an archive is ever used as a path."""

    def __init__(self, name: str, size: int, folder: Path) -> None:
        self._name = name
        self._allowance = _allowance(size)
        self._paths = (folder / f"part-{number}" for number in count())

    def parts(self, path: Path, name: str, depth: int) -> Iterator[Part]:
        with path.open("rb") as stream:
            start = stream.read(512)
        for mark, kind in _OTHER_KINDS.items():
            if start.startswith(mark):
                raise DataError(f"{name} is {kind}")
        if depth > _MAX_DEPTH:
            raise DataError(f"{self._name} has archives within archives; unpack it")
        if start.startswith(b"\x1f\x8b"):
            yield from self.parts(self._gunzip(path), name, depth + 1)
        elif start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            yield from self._zip(path, name, depth)
        elif start[257:263] in (b"ustar\0", b"ustar "):
            yield from self._tar(path, name, depth)
        else:
            yield Part(path, name, is_parquet=start.startswith(b"PAR1"))

    def _zip(self, path: Path, name: str, depth: int) -> Iterator[Part]:
        with zipfile.ZipFile(path) as archive:
            members = sorted(archive.infolist(), key=lambda member: member.filename)
            self._check(sum(member.file_size for member in members), self._allowance)
            if "xl/workbook.xml" in archive.namelist():
                yield from self._sheets(path, name)
                return
            for member in members:
                if member.is_dir() or not is_log_name(PurePath(member.filename)):
                    continue
                try:
                    packed = archive.open(member)
                except RuntimeError:
                    raise DataError(f"{name} has a password or an unusual compression; unpack it") from None
                with packed:
                    yield from self.parts(self._copy(packed), f"{name}/{clean(member.filename)}", depth + 1)

    def _tar(self, path: Path, name: str, depth: int) -> Iterator[Part]:
        with tarfile.open(path, "r:") as archive:
            for member in archive:
                wanted = member.isfile() and is_log_name(PurePath(member.name))
                if wanted and (packed := archive.extractfile(member)):
                    yield from self.parts(self._copy(packed), f"{name}/{clean(member.name)}", depth + 1)

    def _sheets(self, path: Path, name: str) -> Iterator[Part]:
        """Each visible sheet as a CSV file whose line numbers are the sheet's row numbers."""
        import openpyxl  # Slow to import, and seldom needed.

        with path.open("rb") as stream, warnings.catch_warnings(action="ignore", category=UserWarning):
            try:
                book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
                sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
                for sheet in sheets:
                    # Some programs write a wrong size, which would cut the sheet short.
                    sheet.reset_dimensions()
                    target = self._write_sheet(sheet.iter_rows(values_only=True))
                    yield Part(target, f"{name}/{sheet.title}" if len(sheets) > 1 else name)
            except (LookupError, SyntaxError, TypeError, ValueError):
                raise DataError(f"{name} is a damaged workbook; save it again") from None

    def _write_sheet(self, rows: Iterator[tuple[object, ...]]) -> Path:
        target, width = next(self._paths), 0
        with target.open("w", encoding="utf-8", newline="") as stream:
            writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
            for row in rows:
                # A sheet omits empty cells at the end of a row, which must not pass for a broken line.
                width = max(width, len(row))
                self._spend(writer.writerow([*map(_sheet_cell, row), *[""] * (width - len(row))]))
        return target

    def _gunzip(self, path: Path) -> Path:
        target = next(self._paths)
        with path.open("rb") as source, gzip.open(source) as packed, target.open("wb") as stream:
            while block := packed.read(_BLOCK):
                self._spend(stream.write(block))
                # Unlike zip, gzip does not state its size, so its ratio is checked on the way.
                self._check(stream.tell(), _allowance(source.tell()))
        return target

    def _copy(self, packed: IO[bytes]) -> Path:
        target = next(self._paths)
        with target.open("wb") as stream:
            while block := packed.read(_BLOCK):
                self._spend(stream.write(block))
        return target

    def _spend(self, size: int) -> None:
        self._check(size, self._allowance)
        self._allowance -= size

    def _check(self, size: int, allowance: int) -> None:
        if size > allowance:
            raise DataError(
                f"{self._name} unpacks to more than {limits.MAX_UNPACKED_RATIO} times its size or "
                f"{limits.MAX_UNPACKED_BYTES // 10**9} GB; if it is sound, unpack it and give its files"
            )


def _allowance(packed_size: int) -> int:
    return min(limits.MAX_UNPACKED_BYTES, max(packed_size, 100_000) * limits.MAX_UNPACKED_RATIO)


def _sheet_cell(value: object) -> str:
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else clean(str(value))
