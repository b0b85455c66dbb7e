"""A course over several terms: its own graph, the test of each term against it, and steadiness within one."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.accuracy.plan import Plan, Record, table
from prereqflow import discover
from prereqflow.matrices import Matrices
from prereqflow.results.evaluate import edge_set, evaluate
from prereqflow.results.term_fit import fit_terms
from prereqflow.simulate import DEFAULT_FAMILY
from prereqflow.simulate.course import Course, make_course
from prereqflow.simulate.students import attempts

_SHIFTS = (-0.5, -0.15, 0.15, 0.5)  # of each term's mean ability, in deviations
_OFFERED = 0.8  # the share of the exercises that a term uses


def terms(plan: Plan) -> Iterator[str]:
    pooled, steady = plan.run(_pooled, plan.seeds, [False, True]), plan.run(_steady, plan.seeds)
    many = plan.more_seeds(5)
    same, planted = plan.run(_same, many, [90, 438], [False, True]), plan.run(_planted, many)
    kind = {False: "alike", True: "differing in ability and exercises"}
    yield table(
        f"Terms of one simulated course; {len(plan.seeds)} seeds, and {len(many)} for the test of terms:",
        ["Measure", "Found", "Target"],
        [
            *(
                [f"Directed F1 of four terms of 90, {kind[varied]}", x["f1"].mean(), "0.92"]
                for varied, x in pooled.groupby("varied")
            ),
            *(
                [f"Terms of {students} called changed, {kind[varied]}", f"{x['differs'].mean():.1%}", "5%"]
                for (students, varied), x in same.groupby(["students", "varied"])
            ),
            *(
                [f"One edge {change} in a term of 438, found", f"{x['differs'].mean():.0%}", "80%"]
                for change, x in planted.groupby("change")
            ),
            ["Edges in a term of 100", steady["edges"].mean(), ""],
            ["Edges changed by 5% more responses there", steady["changed"].mean(), "1"],
        ],
    )


def draw_terms(courses: list[Course], students: int, seed: int, *, varied: bool) -> pd.DataFrame:
    """A term from each course, with students numbered through all of them."""
    frames = []
    for number, course in enumerate(courses):
        rng = np.random.default_rng([seed, number])
        shifted = replace(course, ease=course.ease + varied * _SHIFTS[number] * course.slope)
        [cells] = attempts(shifted, rng, students, 0.21 / (_OFFERED if varied else 1))
        offered = rng.random(len(course.q)) < (_OFFERED if varied else 1)
        parts = course.parts[cells.exercise]
        columns = {
            "student": number * students + cells.student,
            "exercise": cells.exercise.astype(str),
            "score": rng.binomial(parts, cells.chance) / parts,
        }
        frames.append(pd.DataFrame(columns).assign(term=number)[offered[cells.exercise]])
    return pd.concat(frames, ignore_index=True)


def differing(courses: list[Course], students: int, seed: int, *, varied: bool) -> list[bool | None]:
    """Each term's verdict. The first course's true edges stand in for a search, which is slow."""
    log = draw_terms(courses, students, seed, varied=varied)
    matrices = Matrices(log, _q_matrix(courses[0]), pd.DataFrame())
    term, names = np.repeat(np.arange(len(courses)), students), list(map(str, range(len(courses))))
    return [fit.differs for fit in fit_terms(matrices, term, names, courses[0].reference())]


def course_of(seed: int) -> Course:
    return make_course(DEFAULT_FAMILY, seed, 185, 12, multi_step=False)


def _q_matrix(course: Course) -> pd.DataFrame:
    exercise, skill = np.nonzero(course.q)
    return pd.DataFrame({"exercise": exercise.astype(str), "skill": np.array(course.skills)[skill]})


def _pooled(seed: int, varied: bool) -> list[Record]:
    course = course_of(seed)
    graph = discover(draw_terms([course] * 4, 90, seed, varied=varied), _q_matrix(course))
    return [{"varied": varied, "f1": evaluate(graph.edges, course.reference()).f1_or}]


def _same(seed: int, students: int, varied: bool) -> list[Record]:
    verdicts = differing([course_of(seed)] * 4, students, seed, varied=varied)
    return [{"students": students, "varied": varied, "differs": bool(verdict)} for verdict in verdicts]


def _planted(seed: int) -> list[Record]:
    course, rng, records = course_of(seed), np.random.default_rng(seed), []
    paths = np.linalg.matrix_power(course.gates | np.eye(len(course.gates), dtype=bool), len(course.gates))
    for change, choices in {"removed": course.gates, "added": np.triu(~paths)}.items():
        gates = course.gates.copy()
        gates[tuple(rng.choice(np.argwhere(choices)))] ^= True
        verdicts = differing([course] * 3 + [replace(course, gates=gates)], 438, seed, varied=False)
        records.append({"change": change, "differs": bool(verdicts[-1])})
    return records


def _steady(seed: int) -> list[Record]:
    course = course_of(seed)
    log = draw_terms([course], 100, seed, varied=False)
    fewer = log.sample(frac=1 / 1.05, random_state=seed)
    before, after = (edge_set(discover(rows, _q_matrix(course)).edges) for rows in (fewer, log))
    return [{"edges": len(after), "changed": len({frozenset(edge) for edge in before ^ after})}]
