"""Opening a source's files, or its query's result, and recognising the logs among their tables."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from prereqflow.digests import value_digest
from prereqflow.errors import DataError
from prereqflow.settings.source import SourceSettings
from prereqflow.sources import warehouse
from prereqflow.sources.formats import TRANSCRIPT
from prereqflow.sources.names import in_words
from prereqflow.sources.q_matrix import QMatrix
from prereqflow.sources.recognise import known_keys, recognise
from prereqflow.sources.roles import Roles
from prereqflow.sources.table import Opener, Table
from prereqflow.sources.unpack import open_bytes


@dataclass(frozen=True)
class Log:
    table: Table
    roles: Roles
    sha256: str  # of its file, which an archive's logs share
    path: Path  # of that file

    @property
    def content(self) -> str:
        """A file is known by its content, and a member or sheet by its name within that."""
        return value_digest(self.sha256, self.table.name.partition("/")[2])[:12]

    @property
    def headings(self) -> dict[str, str]:
        """Our name of each column that is read, and the file's."""
        columns = {name: places for name, places in self.roles.columns.items() if name != "alias"}
        if self.roles.exercises:
            columns["exercise"] = [one.scores[-1] for one in self.roles.exercises]
            columns |= {"time": times} if (times := [e.time for e in self.roles.exercises if e.time]) else {}
        elif self.roles.format is TRANSCRIPT:
            names = {"exercise": "course", "taken": "term", "grade": "score"}
            columns = {names.get(name, name): places for name, places in columns.items()}
        header = self.table.header
        return {name: in_words(dict.fromkeys(header[p] for p in found), 3) for name, found in columns.items()}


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
            logs += [Log(*found, digest, path) for found in opener.each(path, recognised)]
        except DataError as refusal:
            refusals.append(refusal)
    if refusals:
        raise combined(map(str, refusals), [path.name for path, _ in files]) if refusals[1:] else refusals[0]
    return logs


def combined(refusals: Iterable[str], names: Iterable[str]) -> DataError:
    """Each cause once, however many of the files with these names have it."""
    name = re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))))
    by_cause = defaultdict[str, list[str]](list)
    for message in sorted(set(refusals)):
        by_cause[re.sub(r'"[^"]*"|\d[\d,.]*', "", name.sub("", message))].append(message)
    messages = []
    for first, *alike in by_cause.values():
        others = {found: None for one in alike for found in name.findall(one)[:1] if found not in first}
        messages.append(first + (f". The same goes for {in_words(others, 3)}" if others else ""))
    lines = "".join(f"\n  {message}" for message in [*messages[:5], "..."][: len(messages)])
    return DataError(
        f"files were refused for {len(messages)} reasons:{lines}" if messages[1:] else messages[0]
    )


def _digest(path: Path) -> str:
    with open_bytes(path) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]
