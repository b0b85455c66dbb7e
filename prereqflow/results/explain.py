"""A graph, and any pair of its skills, in plain words. The report and the terminal say the same."""

from collections import Counter
from dataclasses import dataclass

from prereqflow.methods.decide import thresholds
from prereqflow.methods.interface import CheckResult, Direction, Doubt
from prereqflow.methods.registry import method_named
from prereqflow.results.graph import Evidence, Finding, Graph, LinkStatus, LinkVerdict, Verdict
from prereqflow.results.lookup import Lookup, Row
from prereqflow.results.map_words import carry_over_range, summarise_map
from prereqflow.results.shown_links import ShownLink, shown_link
from prereqflow.text import chance, count, percent, quoted

_OTHER_METHODS = ("csps", "eps")  # each has a column of `pairs`
_DOUBTS: dict[str | None, str] = {
    Doubt.NEIGHBOURS: "Treat {} as leads: in students set aside for a check, other pairs did as well.",
    Doubt.TOPIC: "A shared topic would explain {} as well as prerequisites do.",
    Doubt.REVERSE: "In students set aside for a check, {} fit as well the other way round.",
}
_RIVALS: dict[str | None, str] = {
    Doubt.NEIGHBOURS: "other pairs of skills",
    Doubt.TOPIC: "a shared topic",
    Doubt.REVERSE: "their reverse",
}
WEAK = "“Weak” means lacking the skill, or likely to get under two thirds of it right at first."
CARRY_OVER = (
    "Carry-over is how far results on two skills go together once general ability, and good or bad "
    f"spells, are set aside: 0 is not at all, and {thresholds.TYPICAL_CARRY_OVER} is usual for a link. "
    "The range is a 95% interval."
)
_CONFIDENCE = "Confidence is the chance that the link is real, not how much it matters."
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


def has_own_edges(graph: Graph) -> bool:
    return bool((graph.edges["evidence"] != Evidence.REQUIRED).any())


def doubt_of(graph: Graph, edges: str = "these edges") -> str:
    """The other explanation of the edges that the check left standing, or nothing."""
    return _DOUBTS.get(graph.check.get("doubt"), "").format(edges) if has_own_edges(graph) else ""


def edge_cautions(graph: Graph) -> list[str]:
    """A sentence for the edges that are unsure, and one for those whose direction is."""

    def some(number: int) -> str:
        return (
            f"For {number:,} of them" if number < len(graph.edges) else "For each" if number > 1 else "For it"
        )

    said = []
    if leads := int((graph.edges["confidence"] < thresholds.FIRM_CONFIDENCE).sum()):
        said.append(f"{some(leads)}, confidence is under {percent(thresholds.FIRM_CONFIDENCE)}: only a lead.")
    if by_order := int((graph.edges["direction_from"] == Direction.ORDER).sum()):
        said.append(
            f"{some(by_order)}, the direction is the order in which students worked, and is untested."
        )
    return said


def summarise(graph: Graph) -> str:
    """What was found, in a sentence or two. Any doubt that the check left comes first."""
    grades = Counter(graph.edges["evidence"])
    tally = ", ".join(f"{grades[grade]:,} {grade}" for grade in Evidence if grades[grade])
    skills = count(len(graph.skills), "skill")
    if has_own_edges(graph):
        found = f"{count(len(graph.edges), 'edge')} among {skills}: {tally}."
        return " ".join(filter(None, [doubt_of(graph), found, *edge_cautions(graph)]))
    required = f" The settings require {count(len(graph.edges), 'edge')}." if grades else ""
    if graph.finding == Finding.TOO_THIN:
        return f"On its own, this log cannot tell whether any of these {skills} needs another.{required}"
    return f"The data was enough to look, and showed no prerequisites among {skills}.{required}"


def summarise_all(graph: Graph) -> list[str]:
    """The map's verdict and then the edges, unless there is a doubt to say first. Then their check."""
    found = [summarise_map(graph), summarise(graph)]
    return list(filter(None, [*(reversed(found) if doubt_of(graph) else found), summarise_check(graph)]))


def summarise_check(graph: Graph) -> str:
    """The check on held-out students, as the manifest has it, or nothing for a method that has none."""
    if not (check := graph.check):
        return ""
    aside = count(check["students"], "student")
    if check["result"] == CheckResult.NOTHING:
        if not has_own_edges(graph):
            return ""
        return f"The edges are unchecked: with {aside} set aside for a check, too few were left to find any."
    outcome = {
        CheckResult.PASSED: ("The check passed", "they beat the other explanations that were tried"),
        CheckResult.INCONCLUSIVE: ("The check was inconclusive", "they did not clearly beat {}"),
        CheckResult.FAILED: ("The check failed", "they lost to {}"),
    }
    result, how = outcome[check["result"]]
    how = how.format(_RIVALS.get(check.get("doubt"), "chance"))
    return f"{result}: edges were sought again with {aside} set aside, and in those students {how}."


def summarise_route(graph: Graph) -> str:
    """The route's verdicts in a sentence or two, or nothing where the log has no order."""
    if graph.route.empty:
        return ""
    verdicts = Counter(graph.route["verdict"])
    return (
        f"The route, the order in which students took the skills, has {count(len(graph.route), 'link')}: "
        f"{count(verdicts[LinkVerdict.EDGE], 'edge')}, {verdicts[LinkVerdict.NO_CARRY_OVER]:,} "
        f"on which results hardly go together, and {verdicts[LinkVerdict.UNDECIDED]:,} undecided."
    )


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
    ways = [(one, other), (other, one)]
    a, b = next(
        way for known in (lookup.edges, lookup.course_map, lookup.pairs) for way in ways if way in known
    )
    return explain_link(lookup, a, b)


def explain_link(lookup: Lookup, a: str, b: str) -> Explanation:
    """The same, from `a` to `b`. A link of the map is given the map's verdict, and no other."""
    pair, edge, shown = lookup.pair(a, b), lookup.edges.get((a, b)), shown_link(lookup, (a, b))
    if shown and shown.is_on_map:
        meaning = _on_the_map(lookup, a, b)
    elif edge:
        meaning = grade_meaning(edge["evidence"], lookup.method)
    elif path := lookup.paths().between(a, b):
        meaning = f"The order follows from other edges: {', then '.join(map(quoted, path))}."
    else:
        meaning = _NO_EDGE[pair["verdict"]]
    # These methods miss most true edges, so their silence says nothing.
    opinions = [
        _opinion(name, pair, edge)
        for name in _OTHER_METHODS
        if name != lookup.method and pair[name] not in (None, "none")
    ]
    return Explanation(
        a,
        b,
        meaning,
        [*filter(None, [_on_the_map(lookup, b, a)]), *_facts(pair, shown)],
        _cautions(lookup, pair, shown),
        confidence=_CONFIDENCE if shown and shown.confidence is not None else "",
        halves=_halves(edge) if edge else "",
        other_methods=f"Other methods: {'; '.join(opinions)}." if opinions else "",
    )


def _on_the_map(lookup: Lookup, a: str, b: str) -> str:
    if not (row := lookup.course_map.get((a, b))) or row["status"] == LinkStatus.MISSING:
        return ""
    return f"The course's map puts {quoted(a)} first, and that link is “{row['status']}”. {row['reason']}"


def _halves(edge: Row) -> str:
    if edge["score_if_weak"] is None or edge["evidence"] == Evidence.REQUIRED:
        return ""
    return (
        f"The half of the students who did worse on {quoted(edge['prerequisite'])} scored "
        f"{percent(edge['score_if_weak'])} on {quoted(edge['skill'])}, and the other half "
        f"{percent(edge['score_if_strong'])}. Part of that gap is general ability."
    )


def _facts(pair: Row, shown: ShownLink | None) -> list[str]:
    a, b = quoted(pair["skill_a"]), quoted(pair["skill_b"])
    # The search takes the settings as given, so its estimates for such a pair would only echo them.
    estimated = pair["verdict"] not in (Verdict.REQUIRED, Verdict.FORBIDDEN)
    facts = []
    if estimated and not shown and None not in (pair["confidence"], pair["reverse_confidence"]):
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
    if (size := pair["carry_over"]) is not None:
        reach = thresholds.INTERVAL * pair["carry_over_error"]
        own = {"carry_over": size, "low": max(size - reach, -1), "high": min(size + reach, 1)}
        row = shown.mapped if shown and shown.mapped and shown.mapped["carry_over"] is not None else own
        facts.append(f"Their carry-over is {carry_over_range(row)}. {CARRY_OVER}")
    if pair["a_first_share"] is not None:
        facts.append(f"{percent(pair['a_first_share'])} of students met {a} first.")
    return facts


def _opinion(method: str, pair: Row, edge: Row | None) -> str:
    claims = {
        "a_to_b": "agrees" if edge else f"puts {quoted(pair['skill_a'])} first",
        "b_to_a": f"puts {quoted(pair['skill_b'])} first",
        "undirected": "links them without a direction",
    }
    return f"{method.upper()} {claims[pair[method]]}"


def _cautions(lookup: Lookup, pair: Row, shown: ShownLink | None) -> list[str]:
    cautions, edge = [], shown.edge if shown else None
    if shown and shown.is_lead:
        cautions.append("This is only a lead: look into it, but do not reorder a course on it.")
    if pair["against_teaching_order"] and (pair["skill_a"], pair["skill_b"]) in lookup.pairs:
        cautions.append(
            f"This runs against the teaching order: most students met {quoted(pair['skill_b'])} first."
        )
    if edge and edge["direction_from"] == Direction.ORDER:
        cautions.append("The direction is the order in which students worked. Scores did not test it.")
    elif (
        shown
        and not edge
        and shown.mapped
        and shown.mapped["evidence"] == Evidence.SUPPORTED
        and shown.verdict == LinkStatus.CONFIRMED
    ):
        cautions.append(
            "The direction is the map's, and that in which most students worked. Scores did not test it."
        )
    if edge and edge["q_matrix_artifact"]:
        cautions.append("CSPS draws this edge for unrelated skills too, when they share these exercises.")
    for name in (pair["skill_a"], pair["skill_b"]):
        if not lookup.skills[name]["well_measured"]:
            cautions.append(f"{quoted(name)} is too thinly measured to judge.")
    return cautions
