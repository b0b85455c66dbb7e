"""A curriculum lead's questions, answered from one graph. The rows come from `sql/advice/`."""

from dataclasses import dataclass

from prereqflow.methods.decide import thresholds
from prereqflow.results import exercise_advice, reteach
from prereqflow.results.advice_rows import advice_rows
from prereqflow.results.answers import Answer, Listing
from prereqflow.results.explain import WEAK, doubt_of, has_own_edges, summarise_check
from prereqflow.results.graph import Evidence, Graph, LinkStatus, Taken
from prereqflow.results.lookup import Lookup, Row, records
from prereqflow.results.no_edges import why_empty
from prereqflow.results.opening import Opening, bottleneck_words, opening
from prereqflow.results.past import Past
from prereqflow.text import count, percent, quoted

_A_MAP = "The course's own map would do: give it with --reference."


@dataclass(frozen=True)
class Advice:
    opening: Opening
    answers: list[Answer]


def advise(graph: Graph, lookup: Lookup, past: Past | None = None) -> Advice:
    rows = advice_rows(graph, "wrong_order", "bottlenecks", "skill_scores", *exercise_advice.VIEWS)
    past = past or Past()
    return Advice(opening(graph, lookup, rows, past), _answers(graph, lookup, rows, past))


def _answers(graph: Graph, lookup: Lookup, rows: dict[str, list[Row]], past: Past) -> list[Answer]:
    return [
        Answer("trust", "Can I trust this?", _trust(graph, lookup), _judged(lookup)),
        reteach.weakest(graph, rows["skill_scores"]),
        *reteach.moves(past),
        Answer("order", "Is anything taught in the wrong order?", *_order(graph, rows["wrong_order"])),
        Answer(
            "bottleneck",
            "Which skill is the bottleneck?",
            *_bottleneck(graph, lookup, rows["bottlenecks"], bool(rows["links"])),
        ),
        *_pass_rates(graph),
        Answer("tags", "Which exercises are mistagged, or faulty?", *_tags(rows)),
        Answer(
            "readiness",
            "Who is not ready for the next skill?",
            "Nothing about a single student is published. Whoever holds the log can run "
            "“prereqflow readiness” for a private list of each student's chance and weakest prerequisite.",
        ),
    ]


def _trust(graph: Graph, lookup: Lookup) -> str:
    said = []
    if links := graph.map_check.get("links"):
        said.append(
            f"The map was tested as a whole, on the {count(links, 'link')} that students met. "
            "One link alone takes far more students, so a map can be supported while few of "
            "its links are confirmed."
        )
    if any(row["status"] == LinkStatus.CONFIRMED for row in lookup.course_map.values()):
        said.append(f"Up to {percent(thresholds.FALSE_DISCOVERIES)} of confirmed links may be chance.")
    if has_own_edges(graph):
        unchecked = "Treat the edges as leads: this method is not checked on students who were set aside."
        said.append(summarise_check(graph) or unchecked)
    else:
        said += ["The log has no edge of its own.", *why_empty(graph), summarise_check(graph)]
    return " ".join(filter(None, said))


def _judged(lookup: Lookup) -> list[Listing]:
    listings = []
    for status, verb, columns in (
        (LinkStatus.CONTRADICTED, "contradicts", {"reason": "Why"}),
        (LinkStatus.CONFIRMED, "confirms", {"confidence": "Confidence", "students": "Students"}),
    ):
        if rows := [row for row in lookup.course_map.values() if row["status"] == status]:
            rows.sort(key=lambda row: -(row["confidence"] or 0))
            columns = {"prerequisite": "Prerequisite", "skill": "Skill"} | columns
            listings.append(Listing(f"Links of the map that the log {verb}", columns, rows))
    return listings


def _order(graph: Graph, wrong: list[Row]) -> tuple[str, list[Listing]]:
    if graph.pairs["a_first_share"].isna().all():
        if graph.diagnostics.get("form"):
            return "Cannot tell: too few students met both skills of any pair.", []
        return (
            "Cannot tell: the log does not say in which order students worked. "
            "Export it with a time or a position.",
            [],
        )
    said, listings = [], []
    columns = {
        "prerequisite": "Prerequisite",
        "skill": "Skill",
        "met_skill_first": "Met them the other way",
    }
    strong = int((graph.edges["evidence"] == Evidence.STRONG).sum())
    if by_edges := [row for row in wrong if row["source"] == "edge"]:
        said.append(
            f"Yes: in {count(len(by_edges), 'case')}, most students met a skill before its prerequisite."
        )
        listings.append(
            Listing("Taught in the wrong order", columns | {"confidence": "Confidence"}, by_edges)
        )
    elif strong:
        said.append(f"Students met none of the {count(strong, 'strong edge')} clearly the wrong way round.")
    mapped = graph.course_map[graph.course_map["status"] != LinkStatus.MISSING]
    ordered = count(mapped["met_backwards"].count(), "link")
    if by_map := [row for row in wrong if row["source"] == "map"]:
        said.append(
            f"By the course's map, most students met a skill before its prerequisite on {len(by_map):,} of "
            f"{ordered}. Either the order or the map should change. Their scores cannot say which, since "
            "students who struggle go back to earlier skills."
        )
        fared = {
            "students": "Students",
            "score_if_backwards": "Their score",
            "score_if_in_order": "The others'",
        }
        listings.append(Listing("Met against the map's order", columns | fared, by_map))
    elif mapped["met_backwards"].count() and not by_edges:
        said.append(f"On none of the map's {ordered} did a clear majority meet the later skill first.")
    if said:
        return " ".join(said), listings
    if len(mapped):
        return "Cannot tell: too few students met both skills of any link of the map.", []
    return f"Cannot tell: scores give no edge a sure direction to hold the order against. {_A_MAP}", []


def _bottleneck(graph: Graph, lookup: Lookup, rows: list[Row], has_links: bool) -> tuple[str, list[Listing]]:
    if not rows:
        if has_links and all(skill["weak_share"] is None for skill in lookup.skills.values()):
            return "Cannot tell: this version does not say how many students are weak in each skill.", []
        if lookup.course_map:
            return "Cannot tell: no skill that the map builds on has enough students.", []
        return f"Cannot tell: no edge is sure enough to say what rests on what. {_A_MAP}", []
    doubt = "" if rows[0]["source"] == "map" else doubt_of(graph, "the log's edges")
    said = f"{doubt} {quoted(rows[0]['skill'])}: {bottleneck_words(lookup, rows[0])} {WEAK}".strip()
    columns = {
        "skill": "Skill",
        "weak_students": "Weak students",
        "weak_share": "Share",
        "skills_resting": "Skills that rest on it",
    }
    return said, [Listing("Ranked by weak students times skills that rest on it", columns, rows)]


def _pass_rates(graph: Graph) -> list[Answer]:
    """Only a transcript has them."""
    if not (rows := records(graph.link_groups.dropna(subset="pass_rate"))):
        return []
    others = {Taken.SKILL_FIRST: "taken later", Taken.TOGETHER: "same term", Taken.WITHOUT: "not taken"}
    columns = {
        "prerequisite": "Earlier course",
        "skill": "Later course",
        "grade": "Grade in the earlier",
        "students": "Students",
        "pass_rate": "Passed the later",
        "adjusted_pass_rate": "With other grades alike",
    }
    said = (
        "Compare each link's pass rates across grades. A gap that is left once students' other grades so far "
        "are made alike speaks for the link. "
        f"A pass is {percent(rows[0]['pass_mark'])} of the top grade or more, "
        "which `pass_grade` changes."
    )
    rows = [row | {"grade": row["grade"] or others[row["taken"]]} for row in rows]
    return [
        Answer(
            "grades", "Does the grade in a prerequisite matter?", said, [Listing("Pass rates", columns, rows)]
        )
    ]


def _tags(rows: dict[str, list[Row]]) -> tuple[str, list[Listing]]:
    said, listings = exercise_advice.answer(rows)
    return said, [Listing(*listing) for listing in listings]
