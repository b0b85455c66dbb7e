"""Advice, and the explanation of a pair, as plain text."""

import textwrap
from collections.abc import Mapping

from prereqflow.errors import UsageError
from prereqflow.names import match_skill, nearest_skill
from prereqflow.results.advice import Advice
from prereqflow.results.explain import explain_pair
from prereqflow.results.lookup import Lookup
from prereqflow.results.shown_links import shown_link
from prereqflow.text import chance, format_table, printable, quoted

_MOST_LISTED = 10


def format_advice(advice: Advice, most: int | None = _MOST_LISTED) -> str:
    blocks = _opening(advice)
    for answer in advice.answers:
        parts = [textwrap.fill(printable(answer.answer), 100)]
        for listing in answer.listings:
            rows = listing.rows[:most]
            table = format_table(list(listing.columns.values()), map(listing.cells, rows))
            more = f"\nand {len(listing.rows) - len(rows):,} more" if len(rows) < len(listing.rows) else ""
            parts.append(f"{listing.title}:\n{table}{more}")
        blocks.append(f"{answer.question}\n" + textwrap.indent("\n\n".join(parts), "  "))
    return "\n\n".join(blocks)


def _opening(advice: Advice) -> list[str]:
    def block(heading: str, paragraphs: list[str]) -> str:
        lines = (
            textwrap.fill(printable(text), 100, initial_indent="  ", subsequent_indent="     ")
            for text in paragraphs
            if text
        )
        return "\n".join([heading, *lines])

    opening = advice.opening
    places = {answer.key: f"“{answer.question}”" for answer in advice.answers} | {
        "changes": "“prereqflow diff”."
    }
    to_do = [f"{n}. {x.action} {x.why} See {places[x.evidence]}" for n, x in enumerate(opening.to_do, 1)]
    links = [
        f"Look first at {quoted(a)} -> {quoted(b)}: {why}." for (a, b), why in opening.first_links.items()
    ]
    blocks = [
        opening.doubt,
        block("What to do", to_do) if to_do else "",
        block("What the log shows", [opening.on_map, *links, *opening.findings]),
    ]
    return list(filter(None, blocks))


def format_pair(lookup: Lookup, one: str, other: str) -> str:
    if one == other:
        raise UsageError("name two different skills")
    why = explain_pair(lookup, one, other)
    first, second = quoted(why.first), quoted(why.second)
    if shown := shown_link(lookup, (why.first, why.second)):
        confidence = "" if shown.confidence is None else f", confidence {chance(shown.confidence)}"
        kind = "a link of the map" if shown.is_on_map else "an edge"
        heading = f"{first} -> {second} is {kind}: {shown.verdict}{confidence}."
    else:
        heading = f"{first} and {second} have no edge: {lookup.pair(one, other)['verdict']}."
    facts = filter(None, (why.confidence, why.halves, *why.facts, why.other_methods))
    lines = [heading, why.meaning, "", *(f"- {fact}" for fact in facts)]
    lines += [f"Caution: {caution}" for caution in why.cautions]
    return "\n".join(map(printable, lines))


def find_skill(typed: str, lookup: Lookup, left_out: Mapping[str, str]) -> str:
    """The graph's spelling of a skill. `left_out` gives the reason for each that the graph lacks."""
    if name := match_skill(typed, lookup.skills):
        return name
    if name := match_skill(typed, left_out):
        raise UsageError(printable(f"{quoted(name)} was left out of the graph: {left_out[name]}"))
    hint = nearest_skill(typed, lookup.skills) or f" It has {shortened(list(map(quoted, lookup.skills)))}."
    raise UsageError(printable(f"the graph has no skill {quoted(typed)}.{hint}"))


def shortened(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + more
