"""The log files that a source's files, folders and globs stand for."""

import glob
from collections.abc import Iterator
from pathlib import Path

from prereqflow.errors import DataError, UsageError
from prereqflow.ingest.cache import INDEX
from prereqflow.readers.stage import is_log_name
from prereqflow.settings.source import SourceSettings

# A folder that holds one of these is our own output, however much its files look like logs.
_OUTPUT_MARKERS = ("current.parquet", "CACHEDIR.TAG", INDEX)


def find_logs(source: SourceSettings) -> list[Path]:
    """Each file once. Every entry must give one, or a share that is not mounted would pass for no data."""
    q_matrix = source.q_matrix.resolve() if source.q_matrix else None
    logs: dict[Path, Path] = {}
    for entry in source.paths:
        try:
            found = {path.resolve(): path for path in _expand(entry)}
        except OSError as error:
            raise DataError(f"cannot read {error.filename}: {error.strerror}") from None
        if not found:
            raise DataError(f"{entry} holds no log file; check the path, and that the export has arrived")
        logs |= found
    if not logs.keys() - {q_matrix}:
        raise DataError(f"{source.paths[0]} gives only the Q-matrix; name the log of responses as well")
    return [path for real, path in sorted(logs.items()) if real != q_matrix]


def _expand(entry: Path) -> Iterator[Path]:
    if entry.is_dir():
        yield from _walk(entry, set())
    elif entry.is_file():
        yield entry
    elif entry.exists():
        raise UsageError(f"{entry} is not a regular file; save the log to a file first")
    else:
        yield from _match(entry)


def _match(entry: Path) -> Iterator[Path]:
    # The part that exists is taken literally, so a folder called `[2024]` is no pattern.
    root = next(parent for parent in entry.parents if parent.exists())
    pattern = str(entry.relative_to(root))
    if glob.escape(pattern) == pattern:
        raise UsageError(f"{entry} does not exist; check the path")
    for name in glob.iglob(pattern, root_dir=root, recursive=True):  # noqa: PTH207 (skips hidden names)
        path = root / name
        if any(_is_output(root / folder) for folder in (Path(name), *Path(name).parents[:-1])):
            continue
        if path.is_dir():
            yield from _walk(path, set())
        # A pattern with a suffix of its own, such as `*.dat`, asks for files that are not named as logs.
        elif is_log_name(path) or not (pattern.endswith("*") or is_log_name(Path("log" + path.suffix))):
            yield path


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    seen.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if not path.is_dir():
            if is_log_name(path):
                yield path
        elif path.resolve() not in seen and not _is_output(path):
            yield from _walk(path, seen)


def _is_output(folder: Path) -> bool:
    return folder.is_dir() and any((folder / marker).exists() for marker in _OUTPUT_MARKERS)
