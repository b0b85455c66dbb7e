"""Logs in S3-compatible storage. They are copied into the private folder, and read like any others."""

import glob
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from fsspec.utils import glob_translate

from prereqflow import s3
from prereqflow.errors import DataError
from prereqflow.locations import S3Path, location
from prereqflow.settings.source import SourceSettings
from prereqflow.sources.unpack import is_log_name


def find_objects(source: SourceSettings) -> dict[S3Path, dict[str, Any]]:
    """Each log that the source's objects, prefixes and globs stand for, with its ETag and time."""
    objects: dict[S3Path, dict[str, Any]] = {}
    for entry in map(location, source.paths):
        if isinstance(entry, S3Path):
            if not (found := _expand(entry)):
                raise DataError(f"{entry} holds no log file; check the path, and that the export has arrived")
            objects |= found
    return dict(sorted(objects.items()))


def download(objects: Iterable[S3Path], folder: Path) -> list[Path]:
    paths = []
    for number, remote in enumerate(objects):
        paths.append(path := folder / f"object-{number}" / remote.name)
        path.parent.mkdir()
        with s3.connected(remote) as storage:
            storage.get_file(remote.key, str(path))
    return paths


def _expand(entry: S3Path) -> dict[S3Path, dict[str, Any]]:
    """As on a disk, the part that exists is taken literally, and only names below it may be hidden."""
    root, *rest = entry.key.split("/")
    with s3.connected(entry) as storage:
        with suppress(FileNotFoundError):
            if (facts := storage.info(entry.key))["type"] == "file":
                return {entry: facts}
        while rest and (glob.escape(rest[0]) == rest[0] or storage.isdir(f"{root}/{rest[0]}")):
            root += f"/{rest.pop(0)}"
        found = storage.find(root, detail=True)
    published = tuple(
        key.removesuffix("current.parquet") for key in found if key.endswith("/current.parquet")
    )
    pattern = re.compile(glob_translate("/".join(rest) or "**"))
    has_suffix = rest and not entry.key.endswith("*")
    return {
        S3Path(key): facts
        for key, facts in found.items()
        if facts["type"] == "file"
        and pattern.match(below := key[len(root) + 1 :])
        and not (key.startswith(published) or "/." in f"/{below}" or key.endswith("/"))
        and (has_suffix or is_log_name(Path(key)))
    }
