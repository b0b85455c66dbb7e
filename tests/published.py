"""Invented graphs, published with the real publisher."""

from dataclasses import replace
from itertools import combinations

import networkx as nx
import numpy as np
import pyarrow as pa

from prereqflow.pipeline.maps import course_map
from prereqflow.results.course_map import judge_map
from prereqflow.results.graph import SCHEMAS, Finding, Graph, Verdict
from prereqflow.results.manifest import Check, Counts, Input
from prereqflow.store.draft import Draft
from prereqflow.store.publish import publish


def frame(name, rows):
    """A table of the published schema; columns that the rows lack are null."""
    schema = SCHEMAS[name]
    return schema.empty_table().from_pylist(rows, schema).to_pandas()


def invented_graph(edges, skills=()):
    """A graph whose edges are all strong, with a pairs table to match."""
    dag = nx.DiGraph(list(edges))
    dag.add_nodes_from(skills)
    names, closure = sorted(dag), nx.transitive_closure_dag(dag)
    pairs = []
    for a, b in combinations(names, 2):
        a, b = (b, a) if closure.has_edge(b, a) else (a, b)
        ordered = closure.has_edge(a, b)
        verdict = (
            Verdict.PREREQUISITE
            if dag.has_edge(a, b)
            else Verdict.IMPLIED
            if ordered
            else Verdict.NO_EVIDENCE
        )
        pairs.append(
            {"skill_a": a, "skill_b": b, "verdict": verdict, "confidence": 0.97 if ordered else 0.02}
            | {"students_shared": 100, "exercises_shared": 0, "correlation": 0.7 if ordered else 0.1}
        )
    edge = {"evidence": "strong", "confidence": 0.97, "method": "mastery"}
    skill = {"exercises": 1, "students": 100, "responses": 100, "mastery_rate": 0.5, "well_measured": True}
    return Graph(
        edges=frame("edges", [{"prerequisite": a, "skill": b} | edge for a, b in sorted(dag.edges)]),
        pairs=frame("pairs", pairs),
        skills=frame("skills", [{"skill": name, "reliability": 0.8} | skill for name in names]),
        q_matrix=frame("q_matrix", [{"exercise": f"e{i}", "skill": name} for i, name in enumerate(names)]),
        method="mastery",
        finding=Finding.PREREQUISITES if dag.edges else Finding.NONE,
    )


def tutor_graph(skills, *, strands=None, sample=0):
    """A graph like a large tutor's, with every column filled. Students take its strands side by side.

    Another `sample` gives other figures, and loses another twentieth of the edges.
    """
    course, rng = np.random.default_rng(skills), np.random.default_rng([skills, sample])
    strands = strands or max(1, skills // 50)
    names = np.array([f"Unit {k % strands + 1:02d}, skill {k // strands + 1:04d}" for k in range(skills)])
    route = [(k - strands, k) for k in range(strands, skills)]
    later = course.integers(2 * strands, skills, skills // 4)
    route += [(k - course.integers(strands + 1, 2 * strands + 1), k) for k in later]
    route = sorted({(int(a), int(b)) for a, b in route})
    far = {(int(course.integers(0, k - strands)), int(k)) for k in later[: skills // 20]}
    links = [link for link in sorted({*route, *far}) if course.random() < 0.8]
    dag = nx.transitive_reduction(nx.DiGraph([link for link in links if rng.random() > 0.05]))
    dag.add_nodes_from(range(skills))
    direct, implied = (
        nx.to_numpy_array(each, range(skills), dtype=bool) for each in (dag, nx.transitive_closure_dag(dag))
    )

    def table(name, rows, **columns):
        for field in SCHEMAS[name]:
            if field.name not in columns and not pa.types.is_string(field.type):
                shares = rng.random(rows).round(3)
                kinds = {pa.bool_(): shares > 0.98, pa.int64(): (shares * 900).astype(int) + 100}
                columns[field.name] = kinds.get(field.type, shares)
        whole = {field.name: columns.get(field.name, [None] * rows) for field in SCHEMAS[name]}
        keys = [(column, "ascending") for column in SCHEMAS[name].names[:2]]
        return pa.table(whole, schema=SCHEMAS[name]).sort_by(keys).to_pandas()

    (a, b), (first, second), (before, after) = direct.nonzero(), np.triu_indices(skills, 1), np.array(route).T
    ordered = implied[first, second]
    is_turned = ~ordered & (names[first] > names[second])
    first, second = np.where(is_turned, second, first), np.where(is_turned, first, second)
    verdicts = np.select(
        [direct[first, second], ordered], [Verdict.PREREQUISITE, Verdict.IMPLIED], Verdict.NO_EVIDENCE
    )
    alike = 0.2 + 0.5 * (first % strands == second % strands) + rng.normal(0, 0.08, len(first))
    exercises = [f"Exercise {number:05d}" for number in range(5 * skills)]
    return Graph(
        edges=table(
            "edges",
            len(a),
            prerequisite=names[a],
            skill=names[b],
            evidence=np.array(["strong", "supported", "supported", "suggestive"])[(a + b // 3) % 4],
            confidence=rng.uniform(0.6, 1, len(a)).round(3),
            method=["combined"] * len(a),
            q_matrix_artifact=[False] * len(a),
        ),
        pairs=table(
            "pairs",
            len(first),
            skill_a=names[first],
            skill_b=names[second],
            verdict=verdicts,
            correlation=alike.clip(-1, 1).round(3),
            eps=["none"] * len(first),
        ),
        skills=table("skills", skills, skill=names, well_measured=rng.random(skills) > 0.05),
        q_matrix=table("q_matrix", len(exercises), exercise=exercises, skill=names.repeat(5)),
        exercises=table("exercises", len(exercises), exercise=exercises),
        route=table(
            "route",
            len(route),
            before=names[before],
            skill=names[after],
            verdict=np.where(
                direct[before, after], "edge", np.where(after % 3, "undecided", "no carry-over")
            ),
        ),
        method="combined",
        finding=Finding.PREREQUISITES,
    )


def with_map(graph, links):
    given = course_map([{"prerequisite": a, "skill": b} for a, b in links], set(graph.skills["skill"]))
    return replace(graph, course_map=judge_map(graph, given)) if given else graph


def invented_draft(graph, course="algebra", term="fall", *, data="data", students=100, reference=()):
    skills = len(graph.skills)
    responses = students * skills
    return Draft(
        course=course,
        term=term,
        graph=with_map(graph, reference),
        data_digest=data,
        settings={"method": graph.method},
        inputs=[Input(format="long table", sha256=data, rows=responses + 7)],
        counts=Counts(
            rows=responses + 7,
            rows_used=responses,
            rows_left_out={"no skill": 7},
            steps=responses + 7,
            students=students,
            exercises=skills,
            skills=skills,
            responses=responses,
            density=1.0,
            skills_left_out={},
        ),
        checks=[
            Check(
                suite="size",
                name="enough students",
                severity="critical",
                passed=True,
                observed=students,
                advice="",
            )
        ],
    )


def publish_graph(out, graph, *args, **kwargs):
    return publish(out, invented_draft(graph, *args, **kwargs))
