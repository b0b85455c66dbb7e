"""A graph's rows by name, with plain Python values and None for a missing figure."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from prereqflow.results.graph import Evidence, Graph

Row = dict[str, Any]
Link = tuple[str, str]  # prerequisite, skill

_MIRRORED = {
    "skill_a": "skill_b",
    "confidence": "reverse_confidence",
    "b_without_a": "a_without_b",
}
_MIRRORED_CLAIM = {"a_to_b": "b_to_a", "b_to_a": "a_to_b"}


def records(frame: pd.DataFrame) -> list[Row]:
    """A frame's rows, with None for every kind of null."""
    columns = [column.to_numpy(dtype=object, na_value=None) for _, column in frame.items()]
    names = list(frame.columns)
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


class Pairs(Mapping[Link, Row]):
    """Each pair once, the way round that it was published. A row is made only when it is asked for."""

    def __init__(self, frame: pd.DataFrame, skills: Iterable[str]) -> None:
        self._frame, self._numbers = frame, {skill: number for number, skill in enumerate(skills)}

    @cached_property
    def places(self) -> NDArray[np.int32]:
        """K x K: the place in the frame of the row whose `skill_a` and `skill_b` these are, or -1."""
        names, places = pd.Index(self._numbers), np.full((len(self._numbers),) * 2, -1, np.int32)
        coded = (pd.factorize(self._frame[end]) for end in ("skill_a", "skill_b"))
        a, b = (names.get_indexer(found)[codes] for codes, found in coded)
        places[a, b] = np.arange(len(self))
        return places

    @cached_property
    def _columns(self) -> dict[str, pa.Array]:
        return {name: pa.array(column, from_pandas=True) for name, column in self._frame.items()}

    def __getitem__(self, link: Link) -> Row:
        if (place := int(self.places[self._numbers[link[0]], self._numbers[link[1]]])) < 0:
            raise KeyError(link)
        return {name: column[place].as_py() for name, column in self._columns.items()}

    def __iter__(self) -> Iterator[Link]:
        return zip(self._frame["skill_a"], self._frame["skill_b"], strict=True)

    def __len__(self) -> int:
        return len(self._frame)


@dataclass(frozen=True)
class Lookup:
    method: str
    skills: dict[str, Row]
    edges: dict[Link, Row]
    pairs: Pairs
    route: dict[Link, Row]
    course_map: dict[Link, Row]

    @classmethod
    def of(cls, graph: Graph) -> Self:
        return cls(
            method=graph.method,
            skills={row["skill"]: row for row in records(graph.skills)},
            edges={(row["prerequisite"], row["skill"]): row for row in records(graph.edges)},
            pairs=Pairs(graph.pairs, graph.skills["skill"]),
            route={(row["before"], row["skill"]): row for row in records(graph.route)},
            course_map={(row["prerequisite"], row["skill"]): row for row in records(graph.course_map)},
        )

    def pair(self, a: str, b: str) -> Row:
        """The row of `pairs` for two of the graph's skills, turned so that `a` is its `skill_a`."""
        if row := self.pairs.get((a, b)):
            return row
        row = self.pairs[b, a]
        turned = dict(row)
        for one, other in _MIRRORED.items():
            turned[one], turned[other] = row[other], row[one]
        for method in ("csps", "eps"):
            turned[method] = _MIRRORED_CLAIM.get(row[method], row[method])
        if row["a_first_share"] is not None:
            turned["a_first_share"] = 1 - row["a_first_share"]
        return turned

    def relative_lack(self, a: str, b: str) -> float | None:
        """How often students who have `b` lack `a`, relative to all students.

        It is near 0 where `b` needs `a`, and 1 where the skills are unrelated.
        """
        share, mastery_rate = self.pair(a, b)["b_without_a"], self.skills[a]["mastery_rate"]
        return None if share is None or mastery_rate in (None, 1) else share / (1 - mastery_rate)

    def paths(self, keep: Callable[[Row], bool] = lambda edge: True) -> "Paths":
        """The paths that run along the edges for which `keep` is true."""
        return Paths(link for link, edge in self.edges.items() if keep(edge))


def is_learned(edge: Row) -> bool:
    """Whether an edge comes from what students did, and not from the settings or the Q-matrix alone."""
    return edge["evidence"] != Evidence.REQUIRED and not edge["q_matrix_artifact"]


def is_well_founded(edge: Row) -> bool:
    """Whether an edge is learned, and has more behind it than that one skill is harder."""
    return is_learned(edge) and edge["evidence"] in (Evidence.STRONG, Evidence.SUPPORTED)


class Paths:
    """Shortest paths along some links."""

    def __init__(self, links: Iterable[Link]) -> None:
        import networkx as nx  # It would slow the start of the commands that follow no path.

        self._nx, self._graph = nx, nx.DiGraph(sorted(links))

    def between(self, start: str, end: str) -> list[str] | None:
        """The skills from `start` to `end`, both included, or None where no path joins them."""
        try:
            return self._nx.bidirectional_shortest_path(self._graph, start, end)
        except (self._nx.NetworkXNoPath, self._nx.NodeNotFound):
            return [start] if start == end else None

    def after(self, start: str) -> dict[str, int]:
        """The skills that `start` leads to, each with the fewest links that it takes."""
        return self._depths(self._graph, start)

    def before(self, end: str) -> dict[str, int]:
        """The same for the skills that lead to `end`."""
        return self._depths(self._graph.reverse(copy=False), end)

    def _depths(self, graph: Any, start: str) -> dict[str, int]:
        depths = self._nx.single_source_shortest_path_length(graph, start) if start in graph else {}
        depths.pop(start, None)
        return depths
