"""Opening a source's files, or its query's result, and recognising the logs among their tables."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from prereqflow.digests import value_digest
from prereqflow.errors import DataError
from prereqflow.settings.source import SourceSettings
from prereqflow.sources import warehouse
from prereqflow.sources.q_matrix import QMatrix
from prereqflow.sources.roles import Roles, known_keys, recognise
from prereqflow.sources.table import Opener, Table
from prereqflow.sources.unpack import open_bytes


@dataclass(frozen=True)
class Log:
    table: Table
    roles: Roles
    sha256: str  # of its file, which an archive's logs share

    @property
    def content(self) -> str:
        """A file is known by its content, and a member or sheet by its name within that."""
        return value_digest(self.sha256, self.table.name.partition("/")[2])[:12]


def open_logs(
    paths: Sequence[Path],
    source: SourceSettings,
    q_matrix: QMatrix | None,
    folder: Path,
    secret: Callable[[str], str] | None = None,
) -> list[Log]:
    """Files with one header are recognised once, by the largest. Every refused file is named."""
    opener, known = Opener(folder, known_keys(source, q_matrix), source.encoding), dict[int, Roles]()

    def recognised(table: Table) -> tuple[Table, Roles]:
        if id(table.sample) not in known:
            known[id(table.sample)] = recognise(table, source, q_matrix)
        return table, known[id(table.sample)]

    files = [(path, _digest(path)) for path in paths] or [warehouse.fetch(source, folder, secret)]
    logs, refusals = [], []
    for path, digest in sorted(files, key=lambda file: (-file[0].stat().st_size, file[1])):
        try:
            logs += [Log(*found, digest) for found in opener.each(path, recognised)]
        except DataError as refusal:
            refusals.append(refusal)
    if refusals:
        raise refusals[0] if len(refusals) == 1 else combined(map(str, refusals))
    return logs


def combined(refusals: Iterable[str]) -> DataError:
    messages = sorted(set(refusals))
    lines = "".join(f"\n  {message}" for message in [*messages[:5], "..."][: len(messages)])
    return DataError(f"{len(messages)} files were refused:{lines}" if messages[1:] else messages[0])


def _digest(path: Path) -> str:
    with open_bytes(path) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]
