"""From a file as it was delivered (compressed, archived or a workbook) to plain text and Parquet files."""

import csv
import datetime
import gzip
import lzma
import re
import tarfile
import uuid
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import IO

import fsspec

from prereqflow.errors import DataError
from prereqflow.sources.names import clean

# The largest KDD Cup file unpacks to under 6 GB, and logs shrink 10 to 100 times.
MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO = 50 * 10**9, 500
# The last seven cannot be read, but may well be logs, so they are refused by name and not passed over.
_SUFFIXES = ".csv .tsv .tab .txt .jsonl .ndjson .parquet .pq .xlsx .xlsm .gz .tgz .tar .zip"
_SUFFIXES += " .xls .ods .7z .rar .bz2 .xz .zst"
_OTHER_KINDS = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file; save it as xlsx or CSV",
    rb"%PDF": "a PDF; export the table as CSV",
    rb"SQLite format 3": "an SQLite database; read it with a query",
    rb"7z\xbc\xaf|Rar!\x1a|BZh9|\xfd7zXZ|\x28\xb5\x2f\xfd": "not gzip, zip or tar; unpack it",
}
_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError)


def is_log_name(path: PurePath) -> bool:
    """Whether a file met in a folder or an archive looks like one to read."""
    is_data = not path.name.lower().startswith((".", "~$", "readme", "license", "licence"))
    return is_data and path.suffix.lower() in _SUFFIXES.split()


def open_bytes(path: Path) -> IO[bytes]:
    """The one place where a user's file is opened."""
    try:
        return path.open("rb")
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from None


class Unpacker:
    """Unpacks one file into `folder`, within one allowance. No name from an archive is used as a path."""

    def __init__(self, path: Path, folder: Path) -> None:
        self._path, self._folder, self._spent = path, folder, 0

    def tables(self) -> list[tuple[str, Path]]:
        """The name and file of each table in it. Each kind of file is known by its content."""
        try:
            if parts := list(self._parts(self._path, self._path.name, depth=0)):
                return parts
            fault = "holds no table; give CSV, tab-separated text, Parquet or xlsx"
        except _DAMAGE:
            fault = "is cut off or damaged; export or copy it again"
        except RuntimeError:
            fault = "has a password or an unusual compression; unpack it"
        raise DataError(f"{self._path.name} {fault}")

    def _parts(self, path: Path, name: str, depth: int) -> Iterator[tuple[str, Path]]:
        with open_bytes(path) as stream:
            start = stream.read(512)
            stream.seek(0)
            if kind := next((kind for mark, kind in _OTHER_KINDS.items() if re.match(mark, start)), None):
                raise DataError(f"{name} is {kind}")
            if depth > 3:
                raise DataError(f"{self._path.name} has archives within archives; unpack it")
            if start.startswith(b"\x1f\x8b"):
                yield from self._parts(self._copy(gzip.GzipFile(fileobj=stream)), name, depth + 1)
            elif (is_zip := start.startswith((b"PK\x03\x04", b"PK\x05\x06"))) or start[257:262] == b"ustar":
                archive = fsspec.filesystem("zip" if is_zip else "tar", fo=stream, skip_instance_cache=True)
                members = archive.find("", detail=True)
                self._spend(sum(member["size"] for member in members.values()), in_advance=True)
                if "xl/workbook.xml" in members:
                    yield from self._sheets(stream, name)
                    return
                for member in (member for member in members if is_log_name(PurePath(member))):
                    copy = self._copy(archive.open(member))
                    yield from self._parts(copy, f"{name}/{clean(member)}", depth + 1)
            else:
                yield name, path

    def _sheets(self, stream: IO[bytes], name: str) -> Iterator[tuple[str, Path]]:
        """Each visible sheet as a text file whose line numbers are the sheet's row numbers."""
        import openpyxl  # Slow to import, and seldom needed.

        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
                sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
                for sheet in sheets:
                    sheet.reset_dimensions()  # Some programs write a wrong size, which would cut it short.
                    target, width = self._folder / uuid.uuid4().hex, 0
                    with target.open("w", encoding="utf-8-sig", newline="") as text:
                        writer = csv.writer(text, delimiter="\t")
                        for row in sheet.iter_rows(values_only=True):
                            width = max(width, len(row))
                            self._spend(writer.writerow([*map(_sheet_cell, row), *[""] * (width - len(row))]))
                    yield f"{name}/{sheet.title}" if len(sheets) > 1 else name, target
        except (LookupError, SyntaxError, TypeError, ValueError):
            raise DataError(f"{name} is a damaged workbook; save it again") from None

    def _copy(self, packed: IO[bytes] | gzip.GzipFile) -> Path:
        target = self._folder / uuid.uuid4().hex
        with packed, target.open("wb") as stream:
            while block := packed.read(1 << 20):
                self._spend(stream.write(block))
        return target

    def _spend(self, size: int, in_advance: bool = False) -> None:
        allowance = min(MAX_UNPACKED_BYTES, max(self._path.stat().st_size, 100_000) * MAX_UNPACKED_RATIO)
        if self._spent + size > allowance:
            raise DataError(
                f"{self._path.name} unpacks to more than {MAX_UNPACKED_RATIO} times its size or "
                f"{MAX_UNPACKED_BYTES // 10**9} GB; if it is sound, unpack it and give its files"
            )
        self._spent += 0 if in_advance else size


def _sheet_cell(value: object) -> str:
    if isinstance(value, datetime.datetime | float):
        return str(value).removesuffix(" 00:00:00").removesuffix(".0")
    return "" if value is None else clean(str(value))
