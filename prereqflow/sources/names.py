"""Cells and column names as people and programs spell them."""

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache

# What R, pandas, databases, spreadsheets and DataShop write for an empty cell.
MISSING = ("", ".", "-", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "<NA>", "NULL", "null", "\\N")
# How rows that are no student's are labelled. Python and DuckDB both read these patterns.
SUMMARY = r"(?i)\W*((grand|class|overall|group) )?(totals?|sum|count|average|avg|mean|median)\W*"
FULL_MARKS = r"(?i)\W*(points.?possible|max(imum)?.?(score|points|marks)|maximum|out.?of|full.?marks)\W*"

_SPACES = re.compile("[\x00-\x1f\xa0\u200b\ufeff]")
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
# Unlike NFKC, this keeps x² apart from x2.
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}


def clean(cell: str) -> str:
    """A cell without what cannot be seen."""
    is_plain = cell.isascii() and cell.isprintable()
    return (cell if is_plain else _SPACES.sub(" ", unicodedata.normalize("NFC", cell))).strip(" ")


@lru_cache(maxsize=1 << 16)
def column_key(name: str) -> str:
    """What `Student ID`, `student_id` and `STUDENT-ID` have in common."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


@lru_cache(maxsize=1 << 16)
def loose(name: str) -> str:
    """What spellings of one name have in common: not case, spacing, style of quotes or a final stop."""
    words = unicodedata.normalize("NFC", name).translate(_TYPOGRAPHY).casefold().split()
    return re.sub(r"^(\d+)\.0$|(?<=\w)\.$", r"\1", " ".join(words).translate(_FULL_WIDTH))


def commonest_spellings(counts: Mapping[str, int], key: Callable[[str], str] = loose) -> dict[str, str]:
    """Each name mapped to the most used of the names that are loosely equal to it."""
    best: dict[str, str] = {}
    ranked = sorted(counts, key=lambda name: (-counts[name], name.isupper(), len(name), name))
    return {name: best.setdefault(key(name), name) for name in ranked}


def hierarchy_name(hierarchy: str) -> str:
    """One spelling of `Unit A, Section B`, which DataShop also exports as `unit A` and `(Unit) A`."""
    parts = (re.sub(r"^\(([^()]+)\) ", r"\1 ", part) for part in re.split(", |~~", hierarchy) if part)
    return ", ".join(part[:1].upper() + part[1:] for part in parts)


def problem_name(hierarchy: str | None, name: str) -> str:
    return f"{hierarchy_name(hierarchy)} / {name}" if hierarchy else name


def in_words(names: Collection[str], most: int = 40) -> str:
    shown = [*names] if len(names) <= most else [*[*names][:most], f"{len(names) - most} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
