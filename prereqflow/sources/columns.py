"""Finding columns in a header, by their names and by what they hold."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence

from prereqflow.errors import UsageError
from prereqflow.sources.names import MISSING, column_key, in_words, loose
from prereqflow.sources.scores import is_numeric, split_heading
from prereqflow.sources.table import Table

# Our name of each column, and the names that it may have, best first. `a | b` reads a, or b where a is empty.
Names = Mapping[str, Sequence[str]]
Columns = dict[str, list[int]]
ALIKE = 0.7


def keys_of(names: Names) -> set[str]:
    return {
        column_key(part) for spellings in names.values() for name in spellings for part in name.split(" | ")
    }


def find_columns(table: Table, names: Names, mapping: Mapping[str, str] | None = None) -> Columns:
    """Where each column is. A mapping comes first; then the best name whose cells suit the column."""
    by_key, mapping, found = _by_key(table), mapping or {}, {}
    taken = set(map(column_key, mapping.values()))
    for column in {**names, **mapping}:
        spellings = [name for name in names.get(column, ()) if column_key(name) not in taken]
        candidates = []
        for name in filter(None, [mapping[column]]) if column in mapping else spellings:
            parts = [name] if column in mapping else name.split(" | ")
            places = [place for part in parts for place in by_key.get(column_key(part), [])]
            exact = [place for place in places if table.header[place] == name and column != "skill"]
            candidates += [exact or places] if places else []
        if candidates:
            found[column] = max(candidates, key=lambda places: _suits(table, column, places))
    return found


def named_places(table: Table, spellings: Sequence[str]) -> list[int]:
    """Every column that has one of these names, best first."""
    by_key = _by_key(table)
    return list(dict.fromkeys(place for name in spellings for place in by_key.get(column_key(name), [])))


def _by_key(table: Table) -> Columns:
    by_key: Columns = {}
    for place, heading in enumerate(table.header):
        for key in {column_key(heading), column_key(split_heading(heading)[0])}:
            by_key.setdefault(key, []).append(place)
    return by_key


def _suits(table: Table, column: str, places: list[int]) -> tuple[bool, bool]:
    values = [value for place in places for value in table.values(place)]
    if column == "time":
        durations = sum(
            bool(re.fullmatch(r"\d{1,4}([.,]\d+)?|0?0:[\d:.]+|[1-5]:\d\d", value)) for value in values
        )
        return bool(values), durations < len(values) / 4
    return bool(values), column != "score" or is_numeric(values)


def bracketed(table: Table, word: str) -> Columns:
    """Columns such as `KC (Textbook)`, or R's `KC..Textbook.`, by the inner name. pandas numbers repeats."""
    pattern, found = (
        re.compile(rf"(?i){word}(?:\s*\((.+)\)|\.\.?(?!Category\.)(.+?)\.)(?:[._]\d+)?"),
        Columns(),
    )
    for place, name in enumerate(table.header):
        if match := pattern.fullmatch(unicodedata.normalize("NFKC", name)):
            found.setdefault((match[1] or match[2]).strip(), []).append(place)
    return found


def real_models(models: Iterable[str]) -> list[str]:
    """KC models other than the two that DataShop makes by itself."""
    return [model for model in models if column_key(model) not in ("singlekc", "uniquestep")]


def choose_model(name: str, models: Collection[str], wanted: str | None) -> str | None:
    """The KC model that is asked for, or else the only real one."""
    real = real_models(models)
    if wanted is None:
        if len(real) > 1:
            raise UsageError(f"{name} has KC models {in_words(real)}; choose one with --kc-model")
        return next(iter(real), None)
    for spell in (str, loose, column_key):
        for model in models:
            if spell(wanted) in (spell(model), spell(f"KC ({model})")):
                return model
    raise UsageError(f"{name} has no KC model {wanted}; it has {in_words(real) or 'none'}")


def nearest(table: Table, spellings: Sequence[str], found: Columns) -> tuple[float, str]:
    """The unclaimed heading that is most like one of `spellings`, and its likeness from 0 to 1."""
    claimed = {place for places in found.values() for place in places}
    # Until two columns are known, the header may really be a row of data, and must not be quoted freely.
    headings = (
        heading
        for place, heading in enumerate(table.header[:500])
        if heading and place not in claimed and (len(found) > 1 or not re.search(r"[\d@]", heading))
    )
    return max(((likeness(heading, spellings), heading) for heading in headings), default=(0.0, ""))


def likeness(heading: str, spellings: Sequence[str]) -> float:
    key = column_key(heading)[:100]
    return max(difflib.SequenceMatcher(None, key, column_key(name)).ratio() for name in spellings)


def no_column(table: Table, name: str, spellings: Sequence[str], found: Columns) -> str:
    alike, heading = nearest(table, spellings, found)
    hint = f'; the nearest is "{heading}"' if alike >= (0.4 if len(found) > 1 else ALIKE) else ""
    return f'{table.name} has no column "{name}"{hint}'


def with_numbered_skills(table: Table, columns: Columns) -> Columns:
    """Add columns such as `skill 2` that name a further skill, unlike those that mark one with 0 or 1."""
    places = (place for place, key in enumerate(table.keys) if re.fullmatch(r"(skill|kc)\d+", key))
    more = [place for place in places if any(mark(cell) is None for cell in table.values(place))]
    return columns | {"skill": columns.get("skill", []) + more} if more else columns


def mark(cell: str) -> bool | None:
    """What a cell of a wide Q-matrix says, or None if it is no mark."""
    word = re.sub(r"[.,]0+$|(?<=\d)e\+00$", "", re.sub(r"(?<=\d)[.,]0+e", "e", loose(cell)))
    if word in ("1", "x", "y", "yes", "true", "\u2713", "\u2714"):
        return True
    return False if word in ("0", "n", "no", "false") or cell in MISSING else None
