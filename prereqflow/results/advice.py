"""A curriculum lead's questions, answered from one graph. The rows come from `sql/advice/`."""

from dataclasses import dataclass, field

from prereqflow.methods.interface import CheckResult
from prereqflow.results import exercise_advice
from prereqflow.results.advice_rows import advice_rows
from prereqflow.results.explain import summarise_check
from prereqflow.results.graph import Evidence, Finding, Graph, LinkStatus, Taken
from prereqflow.results.lookup import Lookup, Row, is_learned, records
from prereqflow.results.map_words import summarise_map
from prereqflow.text import chance, count, percent, quoted

_OR_A_MAP = "Or test the course's own map, which takes far fewer students: give it with --reference."
_MORE = "More students would help, and every term adds its own to the course's graph."


@dataclass(frozen=True)
class Listing:
    """The evidence for an answer. Each row has a value for each of `columns`, which maps it to a heading."""

    title: str
    columns: dict[str, str]
    rows: list[Row]

    def __post_init__(self) -> None:
        self.rows[:] = [{column: row[column] for column in self.columns} for row in self.rows]

    def cells(self, row: Row) -> list[str]:
        return [
            _FORMATS.get(column, str)(row[column]) if row[column] is not None else ""
            for column in self.columns
        ]


@dataclass(frozen=True)
class Answer:
    key: str
    question: str
    answer: str
    listings: list[Listing] = field(default_factory=list)


_FORMATS = {
    "confidence": chance,
    **dict.fromkeys(
        [
            "met_skill_first",
            "weak_share",
            "score_if_backwards",
            "score_if_in_order",
            "pass_rate",
            "adjusted_pass_rate",
        ],
        percent,
    ),
    **dict.fromkeys(["fit", "suggested_fit", "discrimination"], "{:.2f}".format),
    "gain": "{:.1%}".format,
    **dict.fromkeys(["students", "weak_students"], "{:,.0f}".format),
}


def advise(graph: Graph, lookup: Lookup) -> list[Answer]:
    rows = advice_rows(graph, "wrong_order", "bottlenecks", *exercise_advice.VIEWS)
    return [
        Answer("trust", "Can I trust this?", _trust(graph, lookup), _confirmed(lookup)),
        Answer("order", "Is anything taught in the wrong order?", *_order(graph, rows["wrong_order"])),
        Answer(
            "bottleneck",
            "Which skill is the bottleneck?",
            *_bottleneck(lookup, rows["bottlenecks"], bool(rows["links"])),
        ),
        *_pass_rates(graph),
        Answer("tags", "Which exercises are mistagged?", *_tags(rows)),
        Answer(
            "readiness",
            "Who is not ready for the next skill?",
            "Nothing about a single student is published. Whoever holds the log can run "
            "“prereqflow readiness” for a private list of each student's chance and weakest prerequisite.",
        ),
    ]


def why_empty(graph: Graph, lookup: Lookup) -> tuple[str, str] | None:
    """For a graph with no edge from the data: the one cause that applies, and the next step."""
    if any(edge["evidence"] != Evidence.REQUIRED for edge in lookup.edges.values()):
        return None
    if graph.check.get("result") == CheckResult.FAILED:
        return "The links found in some students did not hold in the others.", _MORE
    if graph.finding != Finding.TOO_THIN:
        return (
            "A prerequisite of the usual strength would probably have shown, and none did.",
            "This log gives no reason to change the order that you have.",
        )
    if graph.method in ("csps", "eps"):
        return f"The method “{graph.method}” cannot show that an edge is absent.", "Use the default method."
    blocks = graph.diagnostics.get("search", {}).get("blocks")
    if blocks is None or any(block["fits"] for block in blocks):  # Formats 1 and 2 list none.
        return _too_few_for_gates(graph, lookup)
    if graph.method == "mastery" or graph.pairs["a_first_share"].isna().all():
        cause = "Students have these skills by degrees" if blocks else "Most skills have one exercise"
        if graph.method == "mastery":
            return (
                f"{cause}, so the gate test does not apply.",
                "Use the default method, on a log with times.",
            )
        return (
            f"{cause}, so only the order of work could show a prerequisite, and the log has none.",
            f"Export the log with a time or a position. {_OR_A_MAP}",
        )
    if (needed := graph.route["students_needed"].median()) > 0:
        return (
            "Too few students finished one skill and then began the next: "
            f"a typical link needs about {needed:,.0f} more.",
            f"{_MORE} {_OR_A_MAP}",
        )
    return (
        "Students work on these skills side by side, so none can be seen to carry over to another.",
        _OR_A_MAP.replace("Or test", "Test"),
    )


def _too_few_for_gates(graph: Graph, lookup: Lookup) -> tuple[str, str]:
    thin = [skill for skill in lookup.skills.values() if not skill["well_measured"]]
    if 3 * len(thin) >= len(lookup.skills):
        return (
            f"For {len(thin):,} of {count(len(lookup.skills), 'skill')}, "
            "the responses say too little about who has the skill.",
            "Give each student more exercises that need only one of those skills, or merge small skills.",
        )
    shared = graph.pairs["students_shared"].median()
    return (
        f"A typical pair of skills shares {count(shared, 'student')}: too few for such rough measures.",
        _MORE,
    )


def _trust(graph: Graph, lookup: Lookup) -> str:
    if not (edges := summarise_check(graph)):
        edges = "There is no edge from the data, so there was nothing to check."
        if any(is_learned(edge) for edge in lookup.edges.values()):
            edges = "Treat them as leads: this method is not checked on held-out students."
    return f"{mapped} As for the log's own edges: {edges}" if (mapped := summarise_map(graph)) else edges


def _confirmed(lookup: Lookup) -> list[Listing]:
    rows = [row for row in lookup.course_map.values() if row["status"] == LinkStatus.CONFIRMED]
    rows.sort(key=lambda row: -(row["confidence"] or 0))
    columns = {
        "prerequisite": "Prerequisite",
        "skill": "Skill",
        "confidence": "Confidence",
        "students": "Students",
    }
    return [Listing("Links of the map that the log confirms", columns, rows)] if rows else []


def _order(graph: Graph, wrong: list[Row]) -> tuple[str, list[Listing]]:
    if graph.pairs["a_first_share"].isna().all():
        return (
            "Cannot tell: the log does not say in which order students worked. "
            "Export it with a time or a position.",
            [],
        )
    said, listings = [], []
    columns = {
        "prerequisite": "Teach this",
        "skill": "Before this",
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
        said.append(f"No strong edge, of {strong:,}, runs against the order in which students worked.")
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
        said.append(f"On none of the map's {ordered} did most students meet the later skill first.")
    return " ".join(
        said
    ) or "Cannot tell: only a strong edge, or the course's own map, could show it.", listings


def _bottleneck(lookup: Lookup, rows: list[Row], has_links: bool) -> tuple[str, list[Listing]]:
    if not rows:
        if has_links and all(skill["weak_share"] is None for skill in lookup.skills.values()):
            return "Cannot tell: this version does not say how many students are weak in each skill.", []
        return f"Cannot tell: no edge is sure enough to say what rests on what. {_MORE} {_OR_A_MAP}", []
    top = rows[0]
    source = {"map": "the course's map", "edge": "the log's edges"}.get(
        top["source"], "the map and the log's edges"
    )
    said = (
        f"{quoted(top['skill'])}: about {percent(top['weak_share'])} of its "
        f"{count(lookup.skills[top['skill']]['students'], 'student')} are weak in it, "
        f"and by {source} it leads to {count(top['skills_resting'], 'skill')}."
    )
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
