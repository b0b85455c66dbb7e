"""From cells that name skills to lists of skills."""

import re
from collections import Counter
from collections.abc import Mapping

from prereqflow.errors import DataError
from prereqflow.readers.text import MISSING, clean, commonest_spellings
from prereqflow.settings.reading import ReadSettings


def split_skills(
    cells: Mapping[str, int], settings: ReadSettings, name: str, *, free_form: bool
) -> dict[str, list[str]]:
    """The distinct, sorted skills of each cell, given how often each cell occurs in the file `name`."""
    lists = {cell: _split(cell, "~~") for cell in cells}
    separator = settings.skill_separator
    if separator is None and free_form:
        separator = _evident_separator({skill for skills in lists.values() for skill in skills}, name)
    if separator:
        lists = {cell: _split("~~".join(skills), "~~", separator) for cell, skills in lists.items()}
    counts: Counter[str] = Counter()
    for cell, skills in lists.items():
        counts.update(dict.fromkeys(skills, cells[cell]))
    spelling = {} if settings.match_case else commonest_spellings(counts)
    return {cell: sorted({spelling.get(skill, skill) for skill in skills}) for cell, skills in lists.items()}


def _split(cell: str, *separators: str) -> list[str]:
    parts = map(clean, re.split("|".join(map(re.escape, separators)), cell))
    return [part for part in parts if part not in MISSING]


def _evident_separator(names: set[str], file: str) -> str | None:
    """The mark between skills, where the pieces of some name are met in other names or alone.

    Real names hold commas, and semicolons within brackets, so a mark by itself proves nothing.
    """
    for separator in ";|,":
        pieces = {name: set(_split(name, separator)) for name in sorted(names) if not re.search("[{[]", name)}
        uses = Counter(piece for parts in pieces.values() for piece in parts)
        for name, parts in pieces.items():
            shared = [piece for piece in parts if uses[piece] > 1]
            if len(parts) < 2 or not shared:
                continue
            if separator != ",":
                return separator
            if len(shared) == len(parts) and not names.isdisjoint(parts):
                raise DataError(
                    f'"{name}" in {file} may be one skill or {len(parts)}; '
                    'set skill_separator = "," if commas separate skills, or "~~" if they do not'
                )
    return None
