"""Staging each file of a source, or its query's result, unless an earlier run has."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from prereqflow.digests import code_digest, value_digest
from prereqflow.errors import DataError, TransientError, UsageError
from prereqflow.ingest.cache import Cache, Table, remove, signature
from prereqflow.ingest.paths import find_logs
from prereqflow.progress import Progress
from prereqflow.readers.stage import stage_file
from prereqflow.settings.reading import ReadSettings
from prereqflow.settings.source import SourceSettings
from prereqflow.warehouse import fetch

_REFUSALS_SHOWN = 5


@dataclass(frozen=True)
class Delivery:
    """A table as one file delivered it. Copies of a file share the table."""

    name: str
    sha256: str
    modified_ns: int
    table: Table
    was_parsed: bool

    @property
    def age(self) -> tuple[int, datetime, int, str]:
        """Later deliveries correct earlier ones: by modification time, then by reach, then by length."""
        parts = self.table.parts
        latest = max((part.latest for part in parts if part.latest), default=datetime.min)
        return self.modified_ns, latest, sum(part.rows for part in parts), self.sha256


def stage_source(source: SourceSettings, cache: Cache, secret: Callable[[str], str] | None) -> list[Delivery]:
    """One refused file fails the source: nothing tells which course terms its rows were meant for."""
    reading = _reading_key(source, cache)
    if source.query:
        result = cache.scratch / "query.parquet"
        fetch(source, result, secret)
        logs = {result: "query"}
    else:
        logs = {path: path.name for path in find_logs(source)}

    deliveries: list[Delivery] = []
    refusals: dict[str, DataError] = {}
    progress = Progress("ingest")
    for done, (path, name) in enumerate(logs.items()):
        progress.update(f"{done} of {len(logs)} files")
        before = _signature_of(path)
        try:
            sha256, modified_ns = cache.digest(path), path.stat().st_mtime_ns
        except (FileNotFoundError, PermissionError) as error:
            raise DataError(f"cannot read {path}: {error.strerror}") from None
        key = value_digest(sha256, reading)[:32]
        try:
            was_parsed = _stage(path, name, key, source, cache)
            deliveries += [
                Delivery(name + t.member, sha256, modified_ns, t, was_parsed) for t in cache.new.files[key]
            ]
        except DataError as refusal:
            refusals[key] = refusal
        finally:
            # Checked after a failure too, since a file that is half written looks truncated.
            if _signature_of(path) != before:
                _forget(key, cache)
                raise TransientError(
                    f"{name} changed while it was read; run again once it is written"
                ) from None
    if _reading_key(source, cache) != reading:
        for key in list(cache.new.files):
            _forget(key, cache)
        raise TransientError(f"{source.q_matrix} changed while it was read; run again once it is written")
    if refusals:
        # A refused file's folder holds its rejected rows.
        cache.keep_files(cache.new.files.keys() | refusals.keys())
        raise _combined(list(refusals.values()))
    return deliveries


def _reading_key(source: SourceSettings, cache: Cache) -> str:
    try:
        q_matrix = cache.digest(source.q_matrix) if source.q_matrix else None
    except OSError as error:
        raise UsageError(f"cannot read the Q-matrix {source.q_matrix}: {error.strerror}") from None
    settings = source.model_dump(include=set(ReadSettings.model_fields) - {"q_matrix"})
    return value_digest(settings, q_matrix, code_digest())


def _stage(path: Path, name: str, key: str, source: SourceSettings, cache: Cache) -> bool:
    """Put a file's tables in the new index, and say whether it had to be parsed."""
    if key in cache.new.files:
        return False
    tables = None if cache.refresh else cache.old.files.get(key)
    if tables and all(map(cache.is_intact, tables)):
        cache.new.files[key] = [table.model_copy() for table in tables]
        return False
    folder = cache.folder / "files" / key
    remove(folder)
    folder.mkdir(mode=0o700)
    cache.new.files[key] = [
        Table(
            path=str(staged.path.relative_to(cache.folder)),
            sha256=cache.digest(staged.path),
            member=staged.name.removeprefix(name),
            format=staged.format,
            grain=staged.grain,
            rows_left_out=staged.rows_left_out,
        )
        for staged in stage_file(path, source, folder, label=name)
    ]
    return True


def _forget(key: str, cache: Cache) -> None:
    cache.new.files.pop(key, None)
    remove(cache.folder / "files" / key)


def _signature_of(path: Path) -> str | None:
    return signature(path) if path.exists() else None


def _combined(refusals: list[DataError]) -> DataError:
    messages = list(dict.fromkeys(map(str, refusals)))
    if len(messages) == 1:
        return refusals[0]
    lines = "".join(f"\n  {message}" for message in messages[:_REFUSALS_SHOWN])
    rest = "\n  ..." if len(messages) > _REFUSALS_SHOWN else ""
    return DataError(f"{len(refusals)} files were refused:{lines}{rest}")
