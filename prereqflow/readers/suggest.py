"""A guess at the column mapping of a table whose header is not one that we know."""

from pathlib import Path

from prereqflow.readers import header
from prereqflow.readers.formats import LONG
from prereqflow.readers.layout import is_numeric
from prereqflow.readers.small import read_first
from prereqflow.readers.table import Table


def suggest_columns(path: Path, encoding: str | None = None) -> dict[str, str]:
    """The required columns that a file lacks by name, each with its likeliest column, or else "..."."""
    return read_first(path, header.keys_of(LONG.columns), _suggest, encoding)


def _suggest(table: Table) -> dict[str, str]:
    found = header.find_columns(table, LONG.columns)
    missing = [column for column in LONG.required if column not in found]
    claimed = {place for places in found.values() for place in places}
    free = [place for place, name in enumerate(table.header) if name and place not in claimed]
    if not _has_header(table):
        return dict.fromkeys(missing, "...")
    guesses = {}
    # Names first. Then the score is the numeric column with fewest values, and the student comes first.
    for column in missing:
        likeness = {place: header.likeness(table.header[place], LONG.columns[column]) for place in free}
        if free and max(likeness.values()) >= header.ALIKE:
            guesses[column] = max(free, key=likeness.__getitem__)
            free.remove(guesses[column])
    numeric = [place for place in free if table.values(place) and is_numeric(table.values(place))]
    if "score" in missing and "score" not in guesses and numeric:
        guesses["score"] = min(reversed(numeric), key=lambda place: len(set(table.values(place))))
        free.remove(guesses["score"])
    guesses |= zip((column for column in missing if column not in {"score", *guesses}), free, strict=False)
    return {column: table.header[guesses[column]] if column in guesses else "..." for column in missing}


def _has_header(table: Table) -> bool:
    """False where the first row looks like the rest, and so may hold a student id."""
    return not any(
        name and (name in table.values(place) or (is_numeric([name]) and name[0].isdigit()))
        for place, name in enumerate(table.header)
    )
