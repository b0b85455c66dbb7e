"""The links that a reader sees, the map's and the log's, each with its one verdict."""

from dataclasses import dataclass

from prereqflow.methods.decide import thresholds
from prereqflow.results.graph import LinkStatus
from prereqflow.results.lookup import Link, Lookup, Row


@dataclass(frozen=True)
class ShownLink:
    verdict: str  # its status on the map, or else its edge's grade
    confidence: float | None  # of that verdict
    edge: Row | None
    mapped: Row | None  # its row of `course_map`

    @property
    def is_on_map(self) -> bool:
        return self.mapped is not None and self.verdict != LinkStatus.MISSING

    @property
    def is_lead(self) -> bool:
        """Whether it is too unsure to act on."""
        return self.confidence is not None and self.confidence < thresholds.FIRM_CONFIDENCE


def shown_link(lookup: Lookup, link: Link) -> ShownLink | None:
    edge, mapped = lookup.edges.get(link), lookup.course_map.get(link)
    if mapped:
        is_found = mapped["status"] in (LinkStatus.CONFIRMED, LinkStatus.MISSING)
        # Formats 1 and 2 give a confidence to edges alone.
        confidence = mapped["confidence"] or (edge or mapped)["confidence"]
        return ShownLink(mapped["status"], confidence if is_found else None, edge, mapped)
    return ShownLink(edge["evidence"], edge["confidence"], edge, None) if edge else None


def shown_links(lookup: Lookup) -> dict[Link, ShownLink]:
    """The edges, then the map's other links between two of the graph's skills."""
    return {
        (a, b): shown
        for a, b in (*lookup.edges, *lookup.course_map)
        if a != b and a in lookup.skills and b in lookup.skills and (shown := shown_link(lookup, (a, b)))
    }
