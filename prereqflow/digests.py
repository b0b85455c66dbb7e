"""Digests of files, values and the package's own code, from which every cache key is made."""

import hashlib
import json
from functools import cache
from importlib.resources import files
from pathlib import Path

from pydantic_core import to_jsonable_python

_MAPPED_FOLDERS = ("expectations", "flows", "sql", "tasks")
_SOURCE_SUFFIXES = {".py", ".sql", ".json", ".jinja", ".css", ".js"}


def file_digest(path: Path) -> str:
    """SHA-256 of a file's bytes."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def value_digest(*values: object) -> str:
    """SHA-256 of plain values, dataclasses and settings."""
    return hashlib.sha256(json.dumps(to_jsonable_python(values), sort_keys=True).encode()).hexdigest()


@cache
def code_digest() -> str:
    """A digest of every source file, query and suite.

    It is deliberately broad: a list of the files behind each stage would go stale and serve old results.
    """
    roots = [Path(__file__).parent, *(Path(str(files(f"prereqflow.{name}"))) for name in _MAPPED_FOLDERS)]
    sources = {path for root in roots for path in root.rglob("*") if path.suffix in _SOURCE_SUFFIXES}
    return value_digest(sorted((path.name, file_digest(path)) for path in sources))
