"""Folder names for courses and terms."""

import hashlib
import re

_PLAIN = re.compile(r"[a-z0-9]+(?:[-_.][a-z0-9]+)*")
_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?")
_MAX_LENGTH = 48


def folder_name(name: str) -> str:
    """A safe folder name that no other name has, even on a file system that ignores case.

    A short lower-case name is kept. Any other becomes a readable stem, `--` and a digest; no kept name
    holds `--`, so the two kinds never meet.
    """
    if _PLAIN.fullmatch(name) and len(name) <= _MAX_LENGTH and not _RESERVED_ON_WINDOWS.fullmatch(name):
        return name
    stem = "-".join(re.findall(r"[a-z0-9]+", name.lower()))[:_MAX_LENGTH].rstrip("-") or "x"
    return f"{stem}--{hashlib.sha256(name.encode()).hexdigest()[:16]}"
