"""A curriculum lead's five questions, answered from one graph. The rows come from `sql/advice/`."""

from dataclasses import dataclass, field

from prereqflow.methods.interface import CheckResult
from prereqflow.results.advice_rows import advice_rows
from prereqflow.results.explain import summarise_check
from prereqflow.results.graph import Evidence, Finding, Graph
from prereqflow.results.lookup import Lookup, Row, is_learned, is_well_founded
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
    **dict.fromkeys(["met_skill_first", "weak_share"], percent),
    **dict.fromkeys(["fit", "suggested_fit"], "{:.2f}".format),
    **dict.fromkeys(["students", "weak_students"], "{:,.0f}".format),
}


def advise(graph: Graph, lookup: Lookup) -> list[Answer]:
    rows = advice_rows(graph, "wrong_order", "bottlenecks", "mistagged")
    return [
        Answer("trust", "Can I trust this?", _trust(graph, lookup)),
        Answer("order", "Is anything taught in the wrong order?", *_order(graph, rows["wrong_order"])),
        Answer("bottleneck", "Which skill is the bottleneck?", *_bottleneck(lookup, rows["bottlenecks"])),
        Answer("tags", "Which exercises are mistagged?", *_tags(graph, rows["mistagged"])),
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
    if sentence := summarise_check(graph):
        return sentence
    if not any(is_learned(edge) for edge in lookup.edges.values()):
        return "There is no edge from the data, so there was nothing to check."
    return "Treat it as a lead only: it was not checked on held-out students, which the default method does."


def _order(graph: Graph, wrong: list[Row]) -> tuple[str, list[Listing]]:
    if graph.pairs["a_first_share"].isna().all():
        return (
            "Cannot tell: the log does not say in which order students worked. "
            "Export it with a time or a position.",
            [],
        )
    if wrong:
        columns = {
            "prerequisite": "Teach this",
            "skill": "Before this",
            "confidence": "Confidence",
            "met_skill_first": "Met them the other way",
        }
        said = f"Yes: in {count(len(wrong), 'case')}, most students met a skill before its prerequisite."
        return said, [Listing("Taught in the wrong order", columns, wrong)]
    if strong := int((graph.edges["evidence"] == Evidence.STRONG).sum()):
        return f"No strong edge, of {strong:,}, runs against the order in which students worked.", []
    return "Cannot tell: only a strong edge, or the course's own map, could show a wrong order.", []


def _bottleneck(lookup: Lookup, rows: list[Row]) -> tuple[str, list[Listing]]:
    if not rows:
        if any(map(is_well_founded, lookup.edges.values())):
            return "This version does not say who is weak in what. The next run will.", []
        return (
            f"Cannot tell: no edge is strong or supported. {_MORE}",
            [],
        )
    top = rows[0]
    said = (
        f"{quoted(top['skill'])}: about {percent(top['weak_share'])} of its "
        f"{count(lookup.skills[top['skill']]['students'], 'student')} are weak in it, "
        f"and it leads to {count(top['skills_resting'], 'skill')}."
    )
    columns = {
        "skill": "Skill",
        "weak_students": "Weak students",
        "weak_share": "Share",
        "skills_resting": "Skills that rest on it",
    }
    return said, [Listing("Ranked by weak students times skills that rest on it", columns, rows)]


def _tags(graph: Graph, rows: list[Row]) -> tuple[str, list[Listing]]:
    exercises = graph.exercises
    if exercises.empty:
        return "This version does not judge exercises. The next run will.", []
    judged, needs = (
        int(exercises["fit"].count()),
        "needs 30 to 50 students, and other exercises on its skills",
    )
    if not judged:
        return f"Cannot tell: to be judged, an exercise {needs}.", []
    said = f"None of the {count(judged, 'exercise')} judged clearly fits another skill better."
    if rows:
        said = f"Another skill fits better for {len(rows):,} of the {count(judged, 'exercise')} judged."
        said += " Read each before you retag it."
    if judged < len(exercises):
        said += f" Not judged: {len(exercises) - judged:,}, since an exercise {needs}."
    columns = {
        "exercise": "Exercise",
        "tags": "Tagged",
        "fit": "Fit",
        "suggested_skill": "Suggested",
        "suggested_fit": "Fit then",
        "students": "Students",
    }
    return said, [Listing("Exercises to look at", columns, rows)] if rows else []
