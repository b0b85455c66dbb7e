"""A graph, and any pair of its skills, in plain words. The report and the terminal say the same."""

from collections import Counter
from dataclasses import dataclass

from prereqflow.methods.decide import thresholds
from prereqflow.methods.interface import CheckResult, Direction, Doubt
from prereqflow.methods.registry import method_named
from prereqflow.results.graph import Evidence, Finding, Graph, LinkStatus, LinkVerdict, Verdict
from prereqflow.results.lookup import Lookup, Row
from prereqflow.text import chance, count, percent, quoted

_OTHER_METHODS = ("csps", "eps")  # each has a column of `pairs`
_DOUBTS: dict[str | None, str] = {
    Doubt.NEIGHBOURS: "Treat these edges as leads: in held-out students, other pairs of skills did as well.",
    Doubt.TOPIC: "A shared topic would explain these edges as well as prerequisites do.",
    Doubt.REVERSE: "In held-out students, these edges fit as well the other way round.",
}
_RIVALS: dict[str | None, str] = {
    Doubt.NEIGHBOURS: "other pairs of skills",
    Doubt.TOPIC: "a shared topic",
    Doubt.REVERSE: "their reverse",
}
_NO_EDGE = {
    Verdict.RELATED: "The skills go together, but the data does not show that either comes first.",
    Verdict.INDISTINGUISHABLE: "The data cannot tell these skills apart. Consider merging them.",
    Verdict.NO_EVIDENCE: "Nothing shows that either needs the other, which does not rule it out.",
    Verdict.TOO_LITTLE_DATA: "This log cannot tell whether either needs the other.",
    Verdict.FORBIDDEN: "The course's settings forbid an edge between these skills.",
}


@dataclass(frozen=True)
class Explanation:
    """Why a pair is or is not an edge. Where the pair has a direction, `first` is the prerequisite."""

    first: str
    second: str
    meaning: str
    facts: list[str]
    cautions: list[str]
    # Each of these is a sentence, or nothing.
    confidence: str
    halves: str
    other_methods: str


def summarise(graph: Graph) -> str:
    """What was found, in a sentence or two. Any doubt that the check left comes first."""
    grades = Counter(graph.edges["evidence"])
    tally = ", ".join(f"{grades[grade]:,} {grade}" for grade in Evidence if grades[grade])
    skills = count(len(graph.skills), "skill")
    if grades.keys() - {Evidence.REQUIRED}:
        sentences = [
            _DOUBTS.get(graph.check.get("doubt")),
            f"{count(len(graph.edges), 'edge')} among {skills}: {tally}.",
        ]
        if by_order := int((graph.edges["direction_from"] == Direction.ORDER).sum()):
            which = (
                "Their directions" if by_order == len(graph.edges) else f"For {by_order:,}, the directions"
            )
            sentences.append(f"{which} come from the order of work, and are untested.")
        # Format 1 published such edges.
        if doubtful := int((graph.edges["confidence"] < 0.5).sum()):
            sentences.append(f"Confidence is under 50% for {doubtful:,}: a lead to look into, not to act on.")
        return " ".join(filter(None, sentences))
    required = f" The settings require {count(len(graph.edges), 'edge')}." if grades else ""
    if graph.finding == Finding.TOO_THIN:
        return f"This log cannot tell whether any of these {skills} needs another.{required}"
    return f"The data was enough to look, and showed no prerequisites among {skills}.{required}"


def summarise_check(graph: Graph) -> str:
    """The check on held-out students, as the manifest has it, or nothing for a method that has none."""
    if not (check := graph.check):
        return ""
    search = f"a trial search without {count(check['students'], 'student')} of the cohort found"
    if check["result"] == CheckResult.NOTHING:
        has_edges = set(graph.edges["evidence"]) - {Evidence.REQUIRED}
        more = " So these edges are unchecked, and more students would check them." if has_edges else ""
        return f"There was nothing to check: {search} no edge.{more}"
    outcome = {
        CheckResult.PASSED: ("The check passed", "they beat the other explanations that were tried"),
        CheckResult.INCONCLUSIVE: ("The check was inconclusive", "they did not clearly beat {}"),
        CheckResult.FAILED: ("The check failed", "they lost to {}"),
    }
    result, how = outcome[check["result"]]
    how = how.format(_RIVALS.get(check.get("doubt"), "chance"))
    return f"{result}: {search} {count(check['edges'], 'edge')}, and in the students left out {how}."


def summarise_route(graph: Graph) -> str:
    """The route's verdicts in a sentence or two, or nothing where the log has no order."""
    if graph.route.empty:
        return ""
    verdicts = Counter(graph.route["verdict"])
    tally = ", ".join(f"{verdicts[verdict]:,} {verdict}" for verdict in LinkVerdict if verdicts[verdict])
    needed = graph.route["students_needed"].dropna().quantile(0.5, interpolation="higher")
    more = f" About {needed:,.0f} more students on a link would decide half of those." if needed > 0 else ""
    return f"The route that students took has {count(len(graph.route), 'link')}: {tally}.{more}"


def grade_meaning(evidence: str, method: str) -> str:
    if evidence == Evidence.REQUIRED:
        return "The course's settings require this edge. It is not evidence from the data."
    return method_named(method).meanings[Evidence(evidence)]


def edge_flags(edge: Row) -> list[str]:
    """A few words for each caution about an edge, for tables."""
    flags = {"against_teaching_order": "against teaching order", "q_matrix_artifact": "Q-matrix artifact"}
    return [words for column, words in flags.items() if edge[column]]


def explain_pair(lookup: Lookup, one: str, other: str) -> Explanation:
    """Explain two of the graph's skills, given in either order."""
    a, b = (one, other) if (one, other) in lookup.pairs else (other, one)
    pair, edge = lookup.pairs[a, b], lookup.edges.get((a, b))
    if edge:
        meaning = grade_meaning(edge["evidence"], lookup.method)
    elif path := lookup.paths().between(a, b):
        meaning = f"The order follows from other edges: {', then '.join(map(quoted, path))}."
    else:
        meaning = _NO_EDGE[pair["verdict"]]
    opinions = [_opinion(name, pair, edge) for name in _OTHER_METHODS if name != lookup.method and pair[name]]
    return Explanation(
        a,
        b,
        meaning,
        [*_on_the_map(lookup, a, b), *_facts(pair, edge)],
        _cautions(lookup, pair, edge),
        confidence=_confidence(edge) if edge else "",
        halves=_halves(edge) if edge else "",
        other_methods=f"Other methods: {'; '.join(opinions)}." if opinions else "",
    )


def _on_the_map(lookup: Lookup, a: str, b: str) -> list[str]:
    return [
        f"The course's map puts {quoted(link[0])} first. "
        f"That link has the status “{row['status']}”. {row['reason']}"
        for link in ((a, b), (b, a))
        if (row := lookup.course_map.get(link)) and row["status"] != LinkStatus.MISSING
    ]


def _confidence(edge: Row) -> str:
    if edge["confidence"] is None:
        return ""
    return "Confidence is the chance that the edge is real and points the right way, not how much it matters."


def _halves(edge: Row) -> str:
    if edge["score_if_weak"] is None or edge["evidence"] == Evidence.REQUIRED:
        return ""
    return (
        f"The half of the students who did worse on {quoted(edge['prerequisite'])} scored "
        f"{percent(edge['score_if_weak'])} on {quoted(edge['skill'])}, and the other half "
        f"{percent(edge['score_if_strong'])}. Part of that gap is general ability."
    )


def _facts(pair: Row, edge: Row | None) -> list[str]:
    a, b = quoted(pair["skill_a"]), quoted(pair["skill_b"])
    # The search takes the settings as given, so its estimates for such a pair would only echo them.
    estimated = pair["verdict"] not in (Verdict.REQUIRED, Verdict.FORBIDDEN)
    facts = []
    if estimated and not edge and None not in (pair["confidence"], pair["reverse_confidence"]):
        forward, backward = chance(pair["confidence"]), chance(pair["reverse_confidence"])
        facts.append(f"The chance that {b} needs {a} is {forward}; the other way round, {backward}.")
    for column, has, lacks in (("b_without_a", b, a), ("a_without_b", a, b)):
        if estimated and pair[column] is not None:
            facts.append(f"Of the students who have {has}, about {percent(pair[column])} lack {lacks}.")
    students = pair["students_shared"]
    worked = "Too few students to show" if students is None else count(students, "student")
    facts.append(
        f"{worked} worked on both skills, which share {count(pair['exercises_shared'], 'exercise')}."
    )
    if pair["correlation"] is not None:
        facts.append(f"The skills' correlation is {pair['correlation']:.2f}.")
    if pair["carry_over"] is not None:
        facts.append(
            f"Beyond ability and form, how students did on the one that they met first correlates "
            f"{pair['carry_over']:.2f} with the other, "
            f"give or take {thresholds.INTERVAL * pair['carry_over_error']:.2f}."
        )
    if pair["a_first_share"] is not None:
        facts.append(f"{percent(pair['a_first_share'])} of students met {a} first.")
    return facts


def _opinion(method: str, pair: Row, edge: Row | None) -> str:
    claims = {
        "a_to_b": "agrees" if edge else f"puts {quoted(pair['skill_a'])} first",
        "b_to_a": f"puts {quoted(pair['skill_b'])} first",
        "undirected": "links them without a direction",
        "none": "finds no link",
    }
    return f"{method.upper()} {claims[pair[method]]}"


def _cautions(lookup: Lookup, pair: Row, edge: Row | None) -> list[str]:
    cautions = []
    if pair["against_teaching_order"]:
        cautions.append(
            f"This runs against the teaching order: most students met {quoted(pair['skill_b'])} first."
        )
    if edge and edge["direction_from"] == Direction.ORDER:
        cautions.append("The direction is the order in which students worked. Scores did not test it.")
    if edge and edge["q_matrix_artifact"]:
        cautions.append("CSPS draws this edge for unrelated skills too, when they share these exercises.")
    for name in (pair["skill_a"], pair["skill_b"]):
        if not lookup.skills[name]["well_measured"]:
            cautions.append(f"{quoted(name)} is too thinly measured to judge.")
    return cautions
