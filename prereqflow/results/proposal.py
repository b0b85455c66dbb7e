"""A draft map from a language model: what it is asked, and what is kept of its answer."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import networkx as nx
import pyarrow as pa

from prereqflow.names import nearest_skill
from prereqflow.sources.map_matching import Link, Spellings, as_path, listed
from prereqflow.text import count, printable, quoted

END = "END"
_REQUEST = """\
These are the skills of one course, one a line, in alphabetical order:

{skills}

For {asked}, give its direct prerequisites: the skills of the course that a student must have in order \
to learn it. Being on the same topic, or being taught earlier, is not enough. Leave out a link that you \
doubt, and one that follows from two others. Many skills have no prerequisite. No skill may come before \
itself, directly or through others.

Answer in plain text, with one link a line and no comment, in the form

prerequisite -> skill

Copy each name exactly, and use no other names. After the last link, write {end} on a line of its own. \
If you run out of room, stop after a whole line, without {end}.
"""

_ARROW = re.compile(r"-{1,3}\\?>|=>|[\u2192\u27f6\u21d2]")
_BULLET = re.compile(r"^\s*(?:[-*+\u2022]|\d+[.)])\s+")
_EMPHASIS = " \t*`\"'\u201c\u201d"
# A reasoning model's thoughts hold links that it goes on to reject. Some servers omit the opening tag.
_THOUGHTS = re.compile(r"(?s)\A.*</think>|<think>.*")
_NO_LINK = re.compile(r"(?i)\W*(|none\W*|prerequisite -> skill\W*)|\s*```\w*\s*")
_MOST_ARROWS = 50


@dataclass(frozen=True)
class Proposal:
    links: list[Link]  # sorted, and without a cycle
    messages: list[str]


def request(skills: Collection[str], asked: Sequence[str] | None = None) -> str:
    """Ask for the prerequisites of some or all skills. The order of the names tells nothing of the log."""
    some = asked is not None and len(asked) < len(skills)
    return _REQUEST.format(
        skills=_lines(skills),
        asked=f"each of the skills\n\n{_lines(asked or ())}\n\nand no other" if some else "each skill",
        end=END,
    )


def said(answer: str) -> list[str]:
    """The lines of an answer, without the model's thoughts."""
    return _THOUGHTS.sub("", answer).splitlines()


def is_end(line: str) -> bool:
    return line.strip(_EMPHASIS + ".") == END


def read_answer(lines: Iterable[str], skills: Collection[str]) -> Proposal:
    spellings = Spellings(skills)
    links, unknown, nonsense = dict[Link, None](), dict[str, None](), list[str]()
    for line in lines:
        if _NO_LINK.fullmatch(line) or is_end(line):
            continue
        if not (readings := _readings(line)):
            nonsense.append(line.strip())
            continue
        for names in readings:
            if all(found := [_skills_in(name, spellings) for name in names]):
                links |= {(a, b): None for before, after in pairwise(found) for a in before for b in after}
                break
        else:
            strangers = (name for name in readings[-1] if not _skills_in(name, spellings))
            unknown |= {name.strip(_EMPHASIS): None for name in strangers if not _NO_LINK.fullmatch(name)}
    kept, cycles = _without_cycles(links)
    about_names = (
        f"{_excerpt(name)} is not among the skills, so its links are left out.{nearest_skill(name, skills)}"
        for name in unknown
    )
    about_cycles = (f"The links of a cycle are left out: {as_path(cycle)}." for cycle in cycles)
    messages = listed(about_names, len(unknown), "other name")
    messages += listed(about_cycles, len(cycles), "other cycle")
    if nonsense:
        messages.append(
            f"Left out {count(len(nonsense), 'line')} with no link, as in {_excerpt(nonsense[0])}."
        )
    return Proposal(kept, messages)


def draft_table(links: Collection[Link], skills: Collection[str], model: str | None) -> pa.Table:
    """A row for each link and for each skill without a prerequisite, so that a teacher sees every name."""
    rows = [*links, *(("", skill) for skill in set(skills) - {skill for _, skill in links})]
    rows.sort(key=lambda row: (row[1].casefold(), row[1], row[0]))
    origin = f"model-labelled by {model}" if model else "model-labelled"
    return pa.Table.from_pylist([{"prerequisite": a, "skill": b, "origin": origin} for a, b in rows])


def _lines(skills: Iterable[str]) -> str:
    return "\n".join(sorted(map(printable, skills), key=lambda name: (name.casefold(), name)))


def _readings(line: str) -> list[list[str]]:
    """The ways to cut a line into names, the plainest last. A name may hold an arrow or start like a list."""
    readings = []
    for text in dict.fromkeys((line, _BULLET.sub("", line))):
        if 0 < len(arrows := list(_ARROW.finditer(text))) <= _MOST_ARROWS:
            readings += [[text[: arrow.start()], text[arrow.end() :]] for arrow in arrows]
            readings.append(_ARROW.split(text))
    return readings


def _skills_in(name: str, spellings: Spellings) -> list[str]:
    """As written, or else without the Markdown that assistants add."""
    plain = re.sub(r"\\([\W_])", r"\1", name)
    forms = (name.strip(), plain.strip(), plain.strip(" \t*`"), plain.strip(_EMPHASIS))
    return next(filter(None, map(spellings.find_all, forms)), [])


def _without_cycles(links: Iterable[Link]) -> tuple[list[Link], list[list[str]]]:
    """Nothing says which link of a cycle is wrong, so all of the shortest that a link closes are dropped."""
    graph, cycles = nx.DiGraph(), []
    for a, b in links:
        graph.add_nodes_from((a, b))
        if nx.has_path(graph, b, a):
            cycles.append([*nx.shortest_path(graph, b, a), b])
            graph.remove_edges_from(pairwise(cycles[-1]))
        else:
            graph.add_edge(a, b)
    return sorted(graph.edges), cycles


def _excerpt(text: str) -> str:
    return quoted(text if len(text) <= 100 else f"{text[:100]}...")
