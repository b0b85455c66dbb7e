"""A map's names matched to a log's skills, and what its author should be told."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import networkx as nx
import pandas as pd

from prereqflow.names import nearest_skill
from prereqflow.sources.names import clean, in_words, loose
from prereqflow.text import count, printable, quoted

Link = tuple[str, str]
ENDS = ("prerequisite", "skill")
OTHER_NAMES = ("prerequisite_names", "skill_names")
# The search for a nearest name reads every skill, so it is made for no more names than a person would read.
MOST_LISTED = 20

_LIST_MARKS = (";", r"\|", ",", r",? and |[,;]| & ")


@dataclass(frozen=True)
class MatchedMap:
    links: list[Link]  # between two of the log's skills, in its spelling
    acyclic: list[Link]  # those of `links` that lie on no cycle
    left_out: list[Link]  # with an unknown end, or from a skill to itself
    unknown: list[str]
    messages: list[str]


class Spellings:
    """A log's skills, under the names that people and exports give them."""

    def __init__(self, skills: Collection[str]) -> None:
        self._skills, self._alike = set(skills), dict[str, list[str]]()
        for skill in self._skills:
            self._alike.setdefault(_key(skill), []).append(skill)

    def find(self, name: str) -> str | None:
        """The skill of that name, or else the only one that is loosely equal to it."""
        alike = [name] if name in self._skills else self._alike.get(_key(name), [])
        return alike[0] if len(alike) == 1 else None

    def find_all(self, name: str) -> list[str] | None:
        """The skills in a cell. It is a list only where the log has each part, and lacks the whole."""
        for parts in ([name], *(re.split(mark, name) for mark in _LIST_MARKS)):
            found = [self.find(part.strip()) for part in parts if part.strip()]
            if found and all(found):
                return list(filter(None, found))
        return None


def match_map(reference: pd.DataFrame, skills: Collection[str]) -> MatchedMap:
    """Hold a frame from `read_edges` against a log's skills."""
    spellings, found, unknown = Spellings(skills), dict[str, list[str]](), dict[str, Sequence[str]]()
    rows = reference.to_dict("records")
    others = {
        row[end]: row.get(more, ()) for row in rows for end, more in zip(ENDS, OTHER_NAMES, strict=True)
    }
    for name, more in others.items():
        skill = next(filter(None, map(spellings.find, (name, *more))), None)
        # An item of a standard is one skill, whatever commas its statement has.
        matches = [skill] if skill else None if len(more) else spellings.find_all(name)
        if matches is None:
            unknown[name] = more
        found[name] = [name] if matches is None else matches
    every = sorted({(a, b) for row in rows for a in found[row["prerequisite"]] for b in found[row["skill"]]})
    links = [(a, b) for a, b in every if a != b and a not in unknown and b not in unknown]
    graph = nx.DiGraph(every)
    groups = sorted(map(sorted, nx.strongly_connected_components(graph)))
    group_of = {name: number for number, group in enumerate(groups) for name in group}
    left_out = sorted(set(every) - set(links))

    messages = listed(
        (
            f"The map names {quoted(name)}, which is not among the skills analysed."
            + next(filter(None, (nearest_skill(one, skills) for one in (name, *unknown[name]))), "")
            for name in sorted(unknown)
        ),
        len(unknown),
        "other name",
    )
    if unknown and len(unknown) == len(others) and len(skills):
        example = f"it has {quoted(min(unknown))}, and the log has {quoted(min(skills))}"
        messages.insert(0, f"The map names none of the skills: {example}.")
    cyclic = [group for group in groups if group[1:] or graph.has_edge(group[0], group[0])]
    messages += listed((_cycle(graph.subgraph(group)) for group in cyclic), len(cyclic), "other cycle")
    acyclic = [(a, b) for a, b in links if group_of[a] != group_of[b]]
    return MatchedMap(links, acyclic, left_out, sorted(unknown), messages)


def listed(sentences: Iterator[str], total: int, noun: str) -> list[str]:
    """The first few of `total` sentences, and a count of the rest."""
    shown = [sentence for _, sentence in zip(range(MOST_LISTED), sentences, strict=False)]
    return shown + [f"The same goes for {count(total - MOST_LISTED, noun)}."] * (total > MOST_LISTED)


def as_path(names: Iterable[str]) -> str:
    return " before ".join(map(quoted, names))


def _cycle(group: nx.DiGraph) -> str:
    """The shortest cycle through the first of some skills that all lead to each other."""
    first = min(group)
    if len(group) == 1:
        return f"The map puts {quoted(first)} before itself."
    paths = nx.single_source_shortest_path(nx.DiGraph(sorted(group.edges)), first)
    cycle = min((paths[last] for last in group.pred[first] if last != first), key=lambda p: (len(p), p))
    rest = [quoted(name) for name in sorted(set(group) - set(cycle))]
    more = f" Cycles join these to {in_words(rest, 10)} too." if rest else ""
    return f"The map has a cycle: {as_path([*cycle, first])}.{more}"


def _key(name: str) -> str:
    """Exports spell out the characters that could steer a terminal."""
    return loose(printable(clean(name)))
