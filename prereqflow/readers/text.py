"""Cells and column names as people and programs spell them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping

# What R, pandas, databases, spreadsheets and DataShop write for an empty cell.
MISSING = ("", ".", "-", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "<NA>", "NULL", "null", "\\N")

_SPACES = re.compile("[\x00-\x1f\xa0\u200b\ufeff]")
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
# Unlike NFKC, this keeps x² apart from x2.
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}


def clean(cell: str) -> str:
    """A cell without what cannot be seen. The macro `clean` in sql/staging/macros.sql does the same."""
    return _SPACES.sub(" ", unicodedata.normalize("NFC", cell)).strip(" ")


def column_key(name: str) -> str:
    """What `Student ID`, `student_id` and `STUDENT-ID` have in common."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def loose(name: str) -> str:
    """What spellings of one name have in common: not case, spacing, style of quotes or a final stop."""
    words = unicodedata.normalize("NFC", name).translate(_TYPOGRAPHY).casefold().split()
    return re.sub(r"^(\d+)\.0$|(?<=\w)\.$", r"\1", " ".join(words).translate(_FULL_WIDTH))


def commonest_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Each name mapped to the most used of the names that are loosely equal to it."""
    groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for name, count in counts.items():
        groups[loose(name)][name] = count
    chosen = {}
    for group in groups.values():
        best = min(group, key=lambda name: (-group[name], name.isupper(), len(name), name))
        chosen.update(dict.fromkeys(group, best))
    return chosen


def hierarchy_name(hierarchy: str) -> str:
    """One spelling of `Unit A, Section B`, which DataShop also exports as `unit A` and `(Unit) A`."""
    parts = (re.sub(r"^\(([^()]+)\) ", r"\1 ", part) for part in hierarchy.split(", "))
    return ", ".join(part[:1].upper() + part[1:] for part in parts)


def problem_name(hierarchy: str | None, name: str) -> str:
    return f"{hierarchy_name(hierarchy)} / {name}" if hierarchy else name
