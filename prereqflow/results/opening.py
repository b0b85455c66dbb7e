"""How the report and `advise` open: any doubt, at most three things to do, and what the log shows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

from prereqflow.methods.interface import Direction
from prereqflow.results.answers import ToDo
from prereqflow.results.changes import Cause
from prereqflow.results.explain import doubt_of, edge_cautions, has_own_edges, summarise
from prereqflow.results.graph import Evidence, Graph, LinkStatus
from prereqflow.results.lookup import Link, Lookup, Row, records
from prereqflow.results.map_words import summarise_map
from prereqflow.results.no_edges import why_empty
from prereqflow.results.past import Past
from prereqflow.results.reteach import clearly_weak, weakest_to_do
from prereqflow.text import count, percent, quoted

_MOST = 3


@dataclass(frozen=True)
class Opening:
    doubt: str
    to_do: list[ToDo]
    on_map: str
    first_links: dict[Link, str]  # of the map, each with the reason to look at it
    findings: list[str]


def opening(graph: Graph, lookup: Lookup, rows: dict[str, list[Row]], past: Past) -> Opening:
    """`rows` are those of the views of advice."""
    return Opening(
        doubt=doubt_of(graph, "the log's own edges"),
        to_do=list(islice(_to_do(graph, lookup, rows, past), _MOST)),
        on_map=summarise_map(graph),
        first_links=dict(islice(_first_links(lookup, rows["wrong_order"]), _MOST)),
        findings=[_own_edges(graph), *_since(past)],
    )


def bottleneck_words(lookup: Lookup, row: Row) -> str:
    """Of a row of `bottlenecks`."""
    edges = "the log's edges, whose direction is untested," if _is_by_order(lookup) else "the log's edges"
    source = {"map": "the course's map", "edge": edges}.get(row["source"], f"the map and {edges}")
    return (
        f"about {percent(row['weak_share'])} of its "
        f"{count(lookup.skills[row['skill']]['students'], 'student')} "
        f"are weak in it, and by {source} it leads to {count(row['skills_resting'], 'skill')}."
    )


def _is_by_order(lookup: Lookup) -> bool:
    return any(edge["direction_from"] == Direction.ORDER for edge in lookup.edges.values())


def _to_do(graph: Graph, lookup: Lookup, rows: dict[str, list[Row]], past: Past) -> Iterator[ToDo]:
    """The most pressing first: faults in the course, then where students need help, then better data."""
    scores, doubted = rows["skill_scores"], bool(doubt_of(graph))
    by_edges, by_map = (
        [x for x in rows["wrong_order"] if x["source"] == source] for source in ("edge", "map")
    )
    if found := _with_status(lookup, LinkStatus.CONTRADICTED):
        why = f"The log contradicts it. {found[0]['reason']}{_others(found, 'link')}"
        yield ToDo(f"Review the map's link {_link(found[0])}.", why, "trust")
    if by_edges:
        a, b = quoted(by_edges[0]["prerequisite"]), quoted(by_edges[0]["skill"])
        why = f"Students rarely have the second without the first, yet {_backwards(by_edges[0])}."
        action = f"{'Consider teaching' if doubted else 'Teach'} {a} before {b}."
        yield ToDo(action, why + _others(by_edges, "link"), "order")
    if found := _real_changes(past):
        why = f"It was {found[0]['change']} since version {past.replaced}, which chance does not explain."
        yield ToDo(f"Look into the edge {_link(found[0])}.", why + _others(found, "edge"), "changes")
    if clearly_weak(scores):
        yield weakest_to_do(scores)
    if found := rows["wrong_keys"]:
        why = "Students who do well elsewhere do worse on it than the others."
        action = f"Check the answer key of exercise {quoted(found[0]['exercise'])}."
        yield ToDo(action, why + _others(found, "exercise"), "tags")
    if by_map:
        why = f"The map has them this way, but {_backwards(by_map[0])}. The log cannot say which is better."
        action = (
            f"Decide whether {quoted(by_map[0]['prerequisite'])} belongs before {quoted(by_map[0]['skill'])}."
        )
        yield ToDo(action, why + _others(by_map, "link"), "order")
    cause, step = why_empty(graph)
    if cause and not lookup.course_map:
        yield _give_a_map(graph)
    if (found := rows["bottlenecks"]) and not (doubted and found[0]["source"] != "map"):
        why = f"It is the likeliest bottleneck: {bottleneck_words(lookup, found[0])}"
        yield ToDo(f"Help the students who are weak in {quoted(found[0]['skill'])}.", why, "bottleneck")
    if found := rows["mistagged"]:
        why = f"It probably belongs to {quoted(found[0]['suggested_skill'])}.{_others(found, 'exercise')}"
        yield ToDo(f"Check the tags of exercise {quoted(found[0]['exercise'])}.", why, "tags")
    if step:
        yield ToDo(step, cause, "trust")
    if scores and not clearly_weak(scores):
        yield weakest_to_do(scores)
    if not cause and not lookup.course_map:
        yield _give_a_map(graph)


def _give_a_map(graph: Graph) -> ToDo:
    action = "Give the course's own map of prerequisites, with --reference."
    if graph.route.empty:
        return ToDo(
            action, "Even in a small class, it shows which weak skills most others rest on.", "bottleneck"
        )
    return ToDo(action, "Even in a small class, it shows which skills were met in the wrong order.", "order")


def _first_links(lookup: Lookup, wrong_order: list[Row]) -> Iterator[tuple[Link, str]]:
    """Contradicted links, then in turn those met backwards and the log's surest additions."""
    for row in _with_status(lookup, LinkStatus.CONTRADICTED):
        yield (row["prerequisite"], row["skill"]), row["status"]
    backwards = [(x, _backwards(x)) for x in wrong_order if x["source"] == "map"]
    added = sorted(_with_status(lookup, LinkStatus.MISSING), key=lambda row: -(row["confidence"] or 0))
    for row, why in filter(None, chain(*zip_longest(backwards, ((x, x["status"]) for x in added)))):
        yield (row["prerequisite"], row["skill"]), why


def _own_edges(graph: Graph) -> str:
    if not has_own_edges(graph):
        return f"{summarise(graph)} {why_empty(graph)[0]}"
    required = int((graph.edges["evidence"] == Evidence.REQUIRED).sum())
    found = (
        f"On its own, the log shows {count(len(graph.edges) - required, 'edge')} among "
        f"{count(len(graph.skills), 'skill')}. An edge says that one skill probably needs another."
    )
    settings = [f"The settings require {required:,} more."] if required else []
    return " ".join([found, *edge_cautions(graph), *settings])


def _since(past: Past) -> list[str]:
    if past.changes is None:
        return []
    if past.changes.empty:
        return [f"No edge changed since version {past.replaced}."]
    return [
        f"Since version {past.replaced}, {count(len(past.changes), 'edge')} changed. A real change in what "
        f"students did is shown for {len(_real_changes(past)) or 'none'}."
    ]


def _real_changes(past: Past) -> list[Row]:
    return [] if past.changes is None else [x for x in records(past.changes) if x["cause"] == Cause.REAL]


def _with_status(lookup: Lookup, status: LinkStatus) -> list[Row]:
    return [row for row in lookup.course_map.values() if row["status"] == status]


def _link(row: Row) -> str:
    return f"from {quoted(row['prerequisite'])} to {quoted(row['skill'])}"


def _backwards(row: Row) -> str:
    return f"{percent(row['met_skill_first'])} of students met them the other way round"


def _others(rows: list[Row], noun: str) -> str:
    return (
        f" There {'are' if rows[2:] else 'is'} {count(len(rows) - 1, f'more such {noun}')}."
        if rows[1:]
        else ""
    )
