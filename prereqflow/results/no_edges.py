"""Why a log gave no edge, and what to do about it."""

from prereqflow.methods.interface import CheckResult
from prereqflow.results.explain import has_own_edges
from prereqflow.results.graph import Finding, Graph
from prereqflow.results.map_words import MOST_COHORTS
from prereqflow.text import count

_MORE = "Add more terms: each adds its students to the course's graph."


def why_empty(graph: Graph) -> tuple[str, str]:
    """The one cause that applies, and any step that would mend it. Nothing for a graph with edges."""
    if has_own_edges(graph):
        return "", ""
    if graph.check.get("result") == CheckResult.FAILED:
        return "The links found in some students did not hold in the others.", _MORE
    if graph.finding != Finding.TOO_THIN:
        return "A prerequisite of the usual strength would probably have shown, and none did.", ""
    if graph.method in ("csps", "eps"):
        return f"The method “{graph.method}” cannot show that an edge is absent.", "Use the default method."
    blocks = graph.diagnostics.get("search", {}).get("blocks")
    if blocks is None or any(block["fits"] for block in blocks):  # Formats 1 and 2 list none.
        return _too_few_for_gates(graph)
    cause = "Students have these skills by degrees" if blocks else "Most skills have one exercise"
    if graph.method == "mastery":
        return (
            f"{cause}, so the method “mastery” does not apply.",
            "Use the default method, on a log with times.",
        )
    if not graph.diagnostics.get("form"):
        return (
            f"{cause}, so only the order of work could show a prerequisite, and the log has none.",
            "Export the log with a time or a position.",
        )
    few = "Too few students finished one skill and then began the next"
    needed, students = graph.route["students_needed"].median(), graph.skills["students"].median()
    if needed <= MOST_COHORTS * students:
        return f"{few}: a typical link needs about {needed:,.0f} more.", _MORE
    if needed > 0 or graph.route.empty:
        return (
            f"{few}: that usually takes thousands on each skill, and a typical one has {students:,.0f}.",
            "",
        )
    return "Students work on these skills side by side, so none can be seen to lead to another.", ""


def _too_few_for_gates(graph: Graph) -> tuple[str, str]:
    thin = int((~graph.skills["well_measured"]).sum())
    if 3 * thin >= len(graph.skills):
        return (
            f"For {thin:,} of {count(len(graph.skills), 'skill')}, "
            "the responses say too little about who has the skill.",
            "Give each student more exercises that need only one skill, or merge small skills.",
        )
    shared = graph.pairs["students_shared"].median()
    return (
        f"A typical pair of skills shares {count(shared, 'student')}: too few for such rough measures.",
        _MORE,
    )
