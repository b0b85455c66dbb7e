"""The student model as a graph holds it. Its figures carry noise, and any of them may be null."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import nnls
from scipy.special import logit

from prereqflow.methods.cohort import Bools, Floats
from prereqflow.methods.decide import thresholds
from prereqflow.methods.students.model import FADING
from prereqflow.methods.students.records import MOST_TURNS
from prereqflow.methods.students.tracing import Course
from prereqflow.results.graph import Graph

# For a graph without the model's figures, as from a log without an order: where the model's fit starts.
_LOADING, _DEVIATION, _EASE_SCALE = 0.7, 0.8, 1.2
# How far the links of a course differ in their carry-over, and its skills in their learning rates.
_CARRY_OVER_SPREAD, _RATE_SPREAD = 0.15, 0.2
# A mean is drawn to what is expected of it, as if by this many students.
_PRIOR_STUDENTS = 10
# With this many students, the noise on an exercise's ease is as large as exercises differ.
_NOISY_STUDENTS = 15


def course_of(graph: Graph, exercises: pd.Index, q: Bools) -> Course:
    """`q` tags the N exercises with the graph's K skills. Two sets of K follow them in the result: each
    skill's usual first exercise, and then its usual later one."""
    skills = graph.skills.set_index("skill")
    first = _ease(skills).fillna(_ease(skills).mean()).fillna(0)
    ease, usual = _exercise_ease(graph, first, exercises, q)
    practice, class_odds = _curves(graph, skills)
    tags = sparse.vstack([sparse.csr_array(q), *[sparse.eye_array(len(skills))] * 2], format="csr")
    deviations = skills["standing_deviation"].fillna(_DEVIATION).clip(0.1).to_numpy()
    carried = _carried(graph, skills.index, deviations)
    return Course(
        ease=np.r_[ease, first - practice[:, 0], usual],
        skill_set=np.add.reduceat(pd.util.hash_array(tags.indices + 1), tags.indptr[:-1]).astype(np.int64),
        tag_start=tags.indptr.astype(np.int64),
        tag=tags.indices.astype(np.int64),
        practice=practice,
        class_odds=class_odds,
        loadings=np.array(skills["ability_loading"].fillna(_LOADING)),
        variances=deviations**2,
        before_start=carried.indptr.astype(np.int64),
        before=carried.indices.astype(np.int64),
        carried=carried.data,
        shared=np.r_[1, _form(graph)],
        fading=np.r_[1, FADING[1]],
    )


def _ease(table: pd.DataFrame) -> pd.Series:
    return table["ease"].fillna(_EASE_SCALE * logit(table["mean_score"].clip(0.02, 0.98)))


def trust(students: Floats) -> Floats:
    """The weight of a mean of so many students, against what was expected of it."""
    return students / (students + _PRIOR_STUDENTS)


def _exercise_ease(graph: Graph, first: pd.Series, exercises: pd.Index, q: Bools) -> tuple[Floats, Floats]:
    """Of these exercises, and of each skill's usual one.

    `ease` and `mean_score` each have noise of their own, so the two together say more than either.
    """
    listed = graph.exercises.assign(ease=_ease(graph.exercises)).dropna(subset="ease")
    listed = listed.assign(raw=_ease(listed.assign(ease=np.nan)).fillna(listed["ease"]))
    tagged, columns = graph.q_matrix.merge(listed), ["ease", "raw"]
    sums = tagged[columns].mul(tagged["students"], axis=0).groupby(tagged["skill"]).sum()
    means = sums.div(tagged.groupby("skill")["students"].sum(), axis=0).reindex(first.index)
    usual = means.fillna(dict.fromkeys(columns, first)).to_numpy(float)
    expected = sparse.csr_array(q) @ usual / q.sum(axis=1)[:, None]
    own = listed.set_index("exercise").reindex(exercises)[[*columns, "students"]].fillna(0).to_numpy(float)
    weight = own[:, 2] ** 2 / (own[:, 2] ** 2 + _NOISY_STUDENTS**2)
    return expected[:, 0] + weight * (own[:, :2] - expected).mean(axis=1), usual[:, 0]


def _curves(graph: Graph, skills: pd.DataFrame) -> tuple[Floats, Floats]:
    """(K, MOST_TURNS) each: what practice adds to the mean ease, and the class's log-odds less their mean."""
    students, right = np.zeros((2, len(skills), MOST_TURNS))
    curves = graph.curves.dropna(subset="error_rate")
    points = skills.index.get_indexer(curves["skill"]), curves["opportunity"].to_numpy(int) - 1
    students[points], right[points] = curves["students"], 1 - curves["error_rate"]
    mean = skills[["mean_score"]].fillna(0.5).to_numpy()
    odds = logit((mean + trust(students) * (right - mean)).clip(0.02, 0.98))

    rate, weight = skills["learning_rate"], 1 / (skills["learning_rate_error"] ** 2 + _RATE_SPREAD**2)
    common = (rate * weight).sum() / (weight.sum() + _RATE_SPREAD**-2)
    rate = (common + (rate - common) * weight * _RATE_SPREAD**2).fillna(common).to_numpy()
    doublings, students = np.log2(np.arange(MOST_TURNS) + 1), students + 1e-6
    practice = rate[:, None] * (doublings - (students @ doublings / students.sum(axis=1))[:, None])
    return practice, odds - np.average(odds, weights=students)


def _carried(graph: Graph, skills: pd.Index, deviations: Floats) -> sparse.csr_array:
    """`[b, a]`: the slope of b's standing on a's, along the edges and the route."""
    route, edges = (
        pd.Series(size, pd.MultiIndex.from_frame(links.iloc[:, :2], names=["a", "b"]), float)
        for links, size in ((graph.route, 0.5), (graph.edges, 2))
    )
    expected = thresholds.TYPICAL_CARRY_OVER * edges.combine_first(route)
    pairs = graph.pairs.dropna(subset="carry_over").set_index(["skill_a", "skill_b"])
    pairs = pd.concat([pairs, pairs.swaplevel()]).reindex(expected.index)
    step = (pairs["carry_over"] - expected) / (1 + (pairs["carry_over_error"] / _CARRY_OVER_SPREAD) ** 2)
    a, b = (skills.get_indexer(expected.index.get_level_values(end)) for end in "ab")
    size = (expected + step.fillna(0)).to_numpy(float).clip(0, 0.9)
    # Several skills before one tell much the same.
    size = size / np.maximum(1, np.bincount(b, size))[b]
    return sparse.csr_array((size * deviations[b] / deviations[a], (b, a)), (len(skills),) * 2)


def _form(graph: Graph) -> Floats:
    """The variances of quick and slow form that come nearest to the published covariances."""
    published = graph.diagnostics.get("form", {"covariance": {"0": 0.0}})["covariance"]
    return nnls(FADING[[int(gap) for gap in published]], np.array([*published.values()], float))[0]
