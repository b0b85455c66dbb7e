"""The course's own required and forbidden edges, from names to masks."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import networkx as nx
import numpy as np

from prereqflow.errors import UsageError
from prereqflow.methods.cohort import Bools
from prereqflow.names import match_skill

NamedEdges = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Constraints:
    """K x K masks in which `[a, b]` speaks of the edge from prerequisite a to skill b."""

    required: Bools  # acyclic
    forbidden: Bools  # the course rules the edge out
    untestable: Bools  # symmetric: indistinguishable skills, or too few shared students


def check_edges(required: NamedEdges, forbidden: NamedEdges) -> None:
    """Refuse edges that no graph could satisfy, whatever skills the data has."""
    if both := set(required) & set(forbidden):
        raise UsageError(
            f"the edge {' -> '.join(min(both))} is both required and forbidden; keep one of them"
        )
    graph = nx.DiGraph(sorted(required))
    if not nx.is_directed_acyclic_graph(graph):
        cycle = [prerequisite for prerequisite, _ in nx.find_cycle(graph)]
        raise UsageError(
            f"the required edges form a cycle, {' -> '.join([*cycle, cycle[0]])}; remove one of them"
        )


def respell(edges: NamedEdges, skills: Sequence[str]) -> NamedEdges:
    """A name that differs from a skill's only in letter case or spacing means that skill."""
    return [(match_skill(a, skills) or a, match_skill(b, skills) or b) for a, b in edges]


def edge_mask(edges: NamedEdges, skills: Sequence[str]) -> Bools:
    """The K x K mask of those edges whose two skills the cohort has."""
    index = {name: k for k, name in enumerate(skills)}
    mask = np.zeros((len(skills), len(skills)), dtype=bool)
    for prerequisite, skill in edges:
        if prerequisite in index and skill in index:
            mask[index[prerequisite], index[skill]] = True
    return mask


def unknown_skill_warnings(edges: NamedEdges, skills: Sequence[str]) -> list[str]:
    """An unknown name is no error, since a term may not have reached the skill yet."""
    by_folded = {name.casefold(): name for name in sorted(skills)}
    warnings = []
    for name in sorted({name for edge in edges for name in edge} - set(skills)):
        nearest = by_folded[get_close_matches(name.casefold(), by_folded, n=1, cutoff=0)[0]]
        warnings.append(
            f'"{name}" is not a skill of this graph, so its required and forbidden edges were not applied. '
            f'The nearest skill is "{nearest}".'
        )
    return warnings
