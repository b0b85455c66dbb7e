"""The verdict on a course's own map, in plain words."""

from collections import Counter

from prereqflow.methods.interface import MapResult
from prereqflow.results.graph import Graph, LinkStatus
from prereqflow.results.lookup import Row, records
from prereqflow.text import count

STATUS_MEANINGS: dict[str, str] = {
    LinkStatus.CONFIRMED: "Results on the two skills go together. "
    "That does not prove that one needs the other.",
    LinkStatus.CONTRADICTED: "Students' scores speak against this link of the map.",
    LinkStatus.NO_SIGN: "Enough students took both, and their results hardly go together. "
    "That is no reason to drop the link.",
    LinkStatus.NOT_TESTABLE: "The log cannot tell. That is no reason to drop the link.",
    LinkStatus.MISSING: "The log's own addition: it gives this edge, and the map does not.",
}
# Nobody can wait for more cohorts than this, so a larger number of students is not asked for.
MOST_COHORTS = 10


def carry_over_range(row: Row) -> str:
    """A link's estimate with its 95% interval, or nothing."""
    return "" if row["carry_over"] is None else "{carry_over:.2f} ({low:.2f} to {high:.2f})".format(**row)


def summarise_map(graph: Graph) -> str:
    """Nothing where there is no map."""
    if graph.course_map.empty:
        return ""
    statuses = Counter(graph.course_map["status"])
    lacking = statuses.pop(LinkStatus.MISSING, 0)
    tally = ", ".join(f"{statuses[status]:,} {status}" for status in LinkStatus if statuses[status])
    links = f"Its {count(statuses.total(), 'link')}, each taken alone: {tally}."
    return " ".join(
        filter(
            None,
            (
                map_verdict(graph),
                links,
                f"The log adds {count(lacking, 'link')} that the map lacks." if lacking else "",
            ),
        )
    )


def map_verdict(graph: Graph) -> str:
    check = graph.map_check
    if not check:  # Formats 1 and 2 did not test the whole.
        return "The course has a map."
    if check["result"] == MapResult.SUPPORTED:
        return (
            "The log supports the course's map: its linked skills go together more than other skills that "
            "were taken as close together. That does not prove them prerequisites, or test which comes first."
        )
    if not check["links"]:
        return "The course's map cannot be tested: no student met both skills of any link."
    if check["students_needed"] == 0:
        return "The course's map is not shown to hold, though a good one probably would have been."
    if check["students_needed"] is None or check["students_needed"] > MOST_COHORTS * check["students"]:
        return "This log cannot tell whether the course's map holds: it has far too few students."
    cohorts = max(1, round(check["students_needed"] / check["students"]))
    return (
        f"This log cannot tell whether the course's map holds. About {check['students_needed']:,.0f} more "
        f"students would, or {count(cohorts, 'more cohort')} of this size."
    )


def compare_maps(old: Graph, new: Graph, version: int) -> list[str]:
    """Lines on how the new graph's map differs from that of the version in force."""
    before, after = (
        {
            (x["prerequisite"], x["skill"]): x["status"]
            for x in records(graph.course_map)
            if x["status"] != LinkStatus.MISSING
        }
        for graph in (old, new)
    )
    if not before or before.keys() == after.keys():
        return []
    was, now = (
        f"z = {z:.1f}" if (z := graph.map_check.get("z")) is not None else "untested" for graph in (old, new)
    )
    return [
        f"The map differs from that of version {version}: {now}, against {was}. "
        "The higher fits the log better.",
        *(f"  added link: {a} -> {b} ({after[a, b]})" for a, b in sorted(after.keys() - before.keys())),
        *(
            f"  removed link: {a} -> {b} (was {before[a, b]})"
            for a, b in sorted(before.keys() - after.keys())
        ),
    ]
