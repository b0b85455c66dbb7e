"""The order of a registrar's terms: by their names, checked against the terms that students attended."""

import calendar
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from prereqflow.errors import DataError
from prereqflow.sources.names import in_words, loose

# The month in which each starts.
_SEASONS = {
    1.0: "winter, win, wi, wn, w, ws, wise, wintersemester, hiver, invierno, intersession, lent, hilary",
    2.5: "spring, spr, sp, s, printemps, primavera, vt",
    4.5: "easter, trinity, maymester",
    6.5: "summer, sum, su, sm, ss, u, sose, sommersemester, été, verano",
    8.5: "fall, fa, fl, f, autumn, aut, au, automne, otoño, herbst, michaelmas, ht",
}
_MONTHS = {word: month for month, words in _SEASONS.items() for word in words.split(", ")}
_MONTHS |= {
    names[month].lower(): month
    for names in (calendar.month_name, calendar.month_abbr)
    for month in range(1, 13)
}
_ORDINALS = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "first": 1, "second": 2, "third": 3, "a": 1, "b": 2, "c": 3}
_SPAN = re.compile(r"(?<!\d)((?:19|20)?\d\d) ?[-/] ?((?:19|20)?\d\d)(?![-/]?\d)")
_Key = tuple[float, ...]


class _Term(NamedTuple):
    year: int | None
    is_span: bool  # whether that is the first of an academic year's two
    month: float | None
    numbers: tuple[int, ...]
    words: tuple[str, ...]  # the others, which must be the same in all


def order_terms(careers: Sequence[Collection[str]], given: Sequence[str], name: str) -> dict[str, int]:
    """Each term's position from 1, given the terms of each student and any order in the settings."""
    terms = sorted(set[str]().union(*careers))
    if given:
        places = {loose(term): place for place, term in enumerate(given, 1)}
        if unlisted := [term for term in terms if loose(term) not in places]:
            raise DataError(f"term_order lacks {in_words(unlisted, 8)}, which {name} has; list every term")
        return {term: places[loose(term)] for term in terms}
    spans = [span for term in terms if (span := _SPAN.search(loose(term)))]
    has_spans = all((int(span[2]) - int(span[1])) % 100 == 1 for span in spans)
    parts = {term: _parse(loose(term), has_spans) for term in terms}
    shapes = {
        (p.year is None, p.month is None, () if p.month else (len(p.numbers), p.words))
        for p in parts.values()
    }
    is_clear = len(shapes) == 1 and all(p.year or (p.numbers and not p.month) for p in parts.values())
    if is_clear or not terms[1:]:
        usual, *others = (
            _ranks({term: _key(part, way) for term, part in parts.items()})
            for way in ("usual", "fall first", "winter last", "reversed")
        )
        gaps = _gaps(careers, usual)
        if gaps < max(10, len(careers) / 5) or all(2 * _gaps(careers, other) > gaps for other in others):
            return usual
    raise DataError(
        f"the order of the terms in {name} is not clear from their names: {in_words(terms, 8)}. "
        'List them all from first to last, as in term_order = ["...", "..."]'
    )


def _parse(term: str, has_spans: bool) -> _Term:
    span = _SPAN.search(term) if has_spans else None
    rest = re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", term.replace(span[0], " ") if span else term)
    # S1 is a semester's number, and S21 is a spring.
    tokens = re.findall(r"\d+|[^\W\d_]+", re.sub(r"\bs ?(?=\d(?!\d))|(?<=\d)s(?=\d\b)", " ", rest))
    month = next((_MONTHS[token] for token in tokens if token in _MONTHS), None)
    digits = [token for token in tokens if token.isdecimal()]
    years = [one for one in digits if re.fullmatch(r"(19|20)\d\d", one)] or [
        one for one in digits if month and len(one) == 2
    ]
    year = span[1] if span else digits.pop(digits.index(years[-1])) if years else None
    if not year and (code := re.fullmatch(r"((?:19|20)\d\d)(\d+)|(\d\d?)((?:19|20)\d\d)", "".join(digits))):
        year, digits = code[1] or code[4], [code[2] or code[3]]
    numbers = (*map(int, digits), *(_ORDINALS[token] for token in tokens if token in _ORDINALS))
    words = (token for token in tokens if token.isalpha() and token not in _MONTHS and token not in _ORDINALS)
    full_year = int(year) + (len(year) == 2) * (2000 if year < "70" else 1900) if year else None
    return _Term(full_year, bool(span), month, numbers, tuple(words))


def _key(term: _Term, way: str) -> _Key:
    """Some colleges name a fall by its academic year's end, and some a winter by the year it starts in."""
    year, month = term.year or 0, term.month or 0
    if term.is_span:
        year += 0 < month < 8
    elif way == "fall first":
        year -= month >= 8
    elif way == "winter last":
        year += month == 1
    return year, month, *(term.numbers[::-1] if way == "reversed" else term.numbers)


def _ranks(keys: dict[str, _Key]) -> dict[str, int]:
    ranks = {key: rank for rank, key in enumerate(sorted(set(keys.values())), 1)}
    return {term: ranks[key] for term, key in keys.items()}


def _gaps(careers: Sequence[Collection[str]], positions: dict[str, int]) -> float:
    """How many terms students skip in this order. One that few attend, as a summer, counts for little."""
    attended, sizes = [{positions[term] for term in career} for career in careers], defaultdict[int, int](int)
    for position in (position for career in attended for position in career):
        sizes[position] += 1
    skipped = (n for career in attended for n in range(min(career), max(career)) if n not in career)
    return sum(sizes[position] for position in skipped) / max(sizes.values(), default=1)
