"""Small cohorts, and the search run on them."""

import numpy as np
import pandas as pd

from prereqflow.matrices import Matrices
from prereqflow.results import discovery
from prereqflow.settings.recipe import Recipe


def answers(mastered, exercises=8, seed=0):
    """Responses and a Q-matrix for one-skill exercises, from each skill's masteries. NaN is not attempted."""
    rng = np.random.default_rng(seed)
    parts = []
    for skill, has in mastered.items():
        has = np.asarray(has, dtype=float)
        student = np.flatnonzero(~np.isnan(has))
        for n in range(exercises):
            score = (rng.random(len(student)) < 0.15 + 0.75 * has[student]).astype(float)
            parts.append(
                pd.DataFrame({"student": student, "exercise": f"{skill}{n}", "score": score, "skill": skill})
            )
    log = pd.concat(parts, ignore_index=True)
    return log[["student", "exercise", "score"]], log[["exercise", "skill"]].drop_duplicates()


def chain(students=600, seed=0):
    """Masteries in which a comes before b and b before c, while d stands alone."""
    a, b, c, d = np.random.default_rng(seed).random((4, students)) < 0.65
    return {"a": a, "b": a & b, "c": a & b & c, "d": d}


def matrices_of(responses, q_matrix):
    cells = responses.groupby(["student", "exercise"], as_index=False)["score"].mean()
    return Matrices(cells, q_matrix, responses if "position" in responses else cells[:0].assign(position=0))


def cohort_of(responses, q_matrix):
    return discovery.cohort_of(matrices_of(responses, q_matrix))


def graph_of(responses, q_matrix, method="combined", **settings):
    matrices, recipe = matrices_of(responses, q_matrix), Recipe(method=method, **settings)
    cohort = discovery.cohort_of(matrices)
    return discovery.search(cohort, discovery.fit(cohort, recipe), matrices, recipe)


def practice(paths, each=6):
    """An ordered log and its Q-matrix, from each student's skills in order. A skill has one exercise."""
    rows = [(student, skill) for student, path in enumerate(paths) for skill in path for _ in range(each)]
    log = pd.DataFrame(rows, columns=["student", "exercise"])
    log = log.assign(score=(log.index % 3 > 0).astype(float), position=log.groupby("student").cumcount())
    skills = log["exercise"].unique()
    return log, pd.DataFrame({"exercise": skills, "skill": skills})


def branches(students):
    """Four branches of three skills after a first one. Students take some of them, in any order."""
    rng, names = np.random.default_rng(0), ["bcd", "efg", "hij", "klm"]
    return practice(["a" + "".join(rng.permutation(names)[: rng.integers(2, 5)]) for _ in range(students)], 8)


def pair(graph, one, other):
    both = graph.pairs["skill_a"].isin([one, other]) & graph.pairs["skill_b"].isin([one, other])
    (row,) = graph.pairs[both].itertuples()
    return row
