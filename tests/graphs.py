"""Invented graphs in the states that the outputs must tell apart."""

import random
from dataclasses import replace

from tests.published import frame, invented_graph

HOSTILE_NAMES = [
    "</script><script>window.attacked = 1</script>",
    '<img src="x" onerror="window.attacked = 1">',
    "<!-- <b>",
    'say "to" & a\'b &amp;',
    "../../up",
    "=1+1",
    "@SUM(A1)",
    "denom (10^n)-1",
    "[SkillRule: Remove constant; {ax+b=c, positive}]",
    "back\\slash \\N\\",
    "{{ 7 * 7 }} `x` $$y$$ %%z #35;",
    "1. direction TB",
    "分数の引き算",
    "الكسور",
    "'; drop view edges; --",
]
CONTROL_NAME = "red\x1b[31m\x07\x9b\u202eline\rbreak"


def random_dag(seed, skills, density, name="skill {}".format):
    """The skills and edges of a DAG whose order is not that of its names."""
    rng = random.Random(seed)
    names = [name(number) for number in range(skills)]
    rng.shuffle(names)
    return names, [(a, b) for i, a in enumerate(names) for b in names[i + 1 :] if rng.random() < density]


def random_graph(*args, **kwargs):
    names, links = random_dag(*args, **kwargs)
    return complete_graph(links, names)


def complete_graph(links, skills=()):
    """An invented graph with a confidence in both directions for each pair."""
    graph = invented_graph(links, skills)
    return replace(graph, pairs=graph.pairs.assign(reverse_confidence=0.01))


def advised_graph():
    """A chain from a to d, a route that goes on to e, and something to say on every question."""
    graph = with_suggestive(complete_graph(["ab", "bc", "cd"], "e"), "c", "d")
    graph = with_edge(graph, "a", "b", score_if_weak=0.31, score_if_strong=0.78)
    graph = with_pair(graph, "a", "b", a_first_share=0.25, csps="none", eps="none")
    graph = with_pair(graph, "c", "d", a_first_share=0.1)
    graph = with_pair(
        graph, "d", "e", a_first_share=0.9, carry_over=0.01, carry_over_error=0.04, students_in_order=90
    )
    route = [
        {"before": "b", "skill": "a", "verdict": "undecided", "students_needed": 300},
        {"before": "b", "skill": "c", "verdict": "edge"},
        {"before": "d", "skill": "e", "verdict": "no carry-over"},
    ]
    exercises = [
        {"exercise": "e0", "students": 100, "fit": 0.5, "tag_verdict": "fit"},
        {"exercise": "e1", "students": 100, "fit": 0.05, "suggested_skill": "c", "suggested_fit": 0.6}
        | {"flag": "mistagged", "tag_verdict": "mistagged"},
    ]
    return replace(
        graph,
        skills=graph.skills.assign(weak_share=[0.4, 0.6, 0.9, 0.1, 0.1]),
        route=frame("route", [link | {"share": 0.9} for link in route]),
        exercises=frame("exercises", exercises),
        check={"result": "passed", "students": 25, "edges": 4, "edges_held": 3},
    )


def with_edge(graph, a, b, **columns):
    chosen = (graph.edges["prerequisite"] == a) & (graph.edges["skill"] == b)
    return replace(graph, edges=_changed(graph.edges, chosen, columns))


def with_pair(graph, a, b, **columns):
    chosen = (graph.pairs["skill_a"] == a) & (graph.pairs["skill_b"] == b)
    return replace(graph, pairs=_changed(graph.pairs, chosen, columns))


def with_skill(graph, name, **columns):
    return replace(graph, skills=_changed(graph.skills, graph.skills["skill"] == name, columns))


def with_required(graph, a, b):
    return with_pair(with_edge(graph, a, b, evidence="required", confidence=None), a, b, verdict="required")


def with_suggestive(graph, a, b, confidence=0.6):
    graph = with_edge(graph, a, b, evidence="suggestive", confidence=confidence)
    return with_pair(graph, a, b, confidence=confidence)


def _changed(frame, chosen, columns):
    assert chosen.sum() == 1
    return frame.assign(**{name: frame[name].mask(chosen, value) for name, value in columns.items()})
