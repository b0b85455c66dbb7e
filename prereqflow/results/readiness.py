"""Each student's chance on the skills ahead. This is about single students, so it is never published."""

import numpy as np
import pandas as pd
from scipy.special import logit
from threadpoolctl import threadpool_limits

from prereqflow.errors import DataError
from prereqflow.matrices import Matrices
from prereqflow.methods.cohort import Bools, Cohort, Floats, Ordered
from prereqflow.methods.students.forecast import Forecaster, implied_correlations, look_ahead
from prereqflow.results.graph import Graph
from prereqflow.results.lookup import Lookup, is_well_founded

# For a graph from a log without an order, which has no standing model: where that model's fit starts.
_LOADING, _DEVIATION, _EASE_SCALE = 0.7, 0.8, 1.2
_TYPICAL, _TYPICAL_DEVIATION = 0.3, 0.15  # of an edge's correlation
_FORM_REACH = 64
# An exercise's published ease is drawn to its skills', as if by this many students.
_EASE_PRIOR = 10


def student_readiness(graph: Graph, matrices: Matrices, students: pd.Series) -> pd.DataFrame:
    """One row for each student and each skill of the graph that the student has not begun.

    `students` holds the ids that the matrices number. No student's rows depend on another's work.
    """
    skills = pd.Index(graph.skills["skill"])
    tags = matrices.q_matrix[matrices.q_matrix["skill"].isin(skills)]
    if tags.empty:
        raise DataError(
            "no response is on a skill of this graph; check the course, and the Q-matrix or KC model"
        )
    exercises = pd.Index(tags["exercise"].unique())
    q = _tag_matrix(tags, exercises, skills)
    cohort, present = _cohort(matrices, exercises, q, skills)
    edges, correlation = _edges(Lookup.of(graph), skills)
    with threadpool_limits(1):
        model = _model(graph, exercises, q, implied_correlations(edges, correlation))
        chance, level = look_ahead(cohort, model)

    met = cohort.practice.astype(bool).toarray()
    # A prerequisite that the student has not even begun is weaker than any other.
    strength, weakest = np.where(met, level + model.skill_ease, chance - 100), np.full(chance.shape, -1)
    for skill in np.flatnonzero(edges.any(axis=0)).tolist():
        parents = np.flatnonzero(edges[:, skill])
        weakest[:, skill] = parents[strength[:, parents].argmin(axis=1)]
    student, ahead = np.nonzero(~met)
    columns = {
        "student": students.array.take(present[student]),
        "skill": skills.array.take(ahead),
        "chance": chance[~met].round(3),
        "weakest_prerequisite": skills.array.take(weakest[~met], allow_fill=True),
    }
    return pd.DataFrame(columns)


def _tag_matrix(tags: pd.DataFrame, exercises: pd.Index, skills: pd.Index) -> Bools:
    q = np.zeros((len(exercises), len(skills)), dtype=bool)
    q[exercises.get_indexer(tags["exercise"]), skills.get_indexer(tags["skill"])] = True
    return q


def _cohort(matrices: Matrices, exercises: pd.Index, q: Bools, skills: pd.Index) -> tuple[Cohort, np.ndarray]:
    """Numbered by the graph's skills, of which these students may have met only a few."""

    def known(frame: pd.DataFrame, *keys: str) -> pd.DataFrame:
        frame = frame.assign(exercise=exercises.get_indexer(frame["exercise"]))
        return frame[frame["exercise"] >= 0].sort_values(["student", *keys, "exercise", "score"])

    def arrays(frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, Floats]:
        student = np.searchsorted(present, frame["student"])
        return student, frame["exercise"].to_numpy(np.int64), frame["score"].to_numpy(np.float64)

    cells, work = known(matrices.responses), known(matrices.ordered, "position")
    present, ordered = np.unique(cells["student"]), None
    if work["student"].nunique() == len(present):
        ordered = Ordered(*arrays(work), work["position"].to_numpy(np.int64))
    return Cohort(*arrays(cells), q, tuple(skills), ordered), present


def _edges(lookup: Lookup, skills: pd.Index) -> tuple[Bools, Floats]:
    """Every edge, and the likely correlation of its standings. One not well founded carries little."""
    edges, correlation = np.zeros((len(skills),) * 2, dtype=bool), np.zeros((len(skills),) * 2)
    for (a, b), edge in lookup.edges.items():
        pair, size = lookup.pair(a, b), _TYPICAL if is_well_founded(edge) else _TYPICAL / 2
        if pair["carry_over"] is not None:
            size += (pair["carry_over"] - size) / (1 + (pair["carry_over_error"] / _TYPICAL_DEVIATION) ** 2)
        place = skills.get_loc(a), skills.get_loc(b)
        edges[place], correlation[place] = True, np.clip(size, 0, 0.9)
    return edges, correlation


def _model(graph: Graph, exercises: pd.Index, q: Bools, correlations: Floats) -> Forecaster:
    def ease_of(table: pd.DataFrame) -> pd.Series:
        return table["ease"].fillna(_EASE_SCALE * logit(table["mean_score"].clip(0.02, 0.98)))

    skills = graph.skills.set_index("skill")
    skill_ease = ease_of(skills).fillna(ease_of(skills).mean()).fillna(0)
    listed = graph.exercises.assign(ease=ease_of(graph.exercises)).dropna(subset="ease")
    sums = graph.q_matrix.merge(listed.assign(ease=listed["ease"] * listed["students"])).groupby("skill")
    usual = (sums["ease"].sum() / sums["students"].sum()).reindex(skills.index).fillna(skill_ease)
    expected = q @ usual.to_numpy(float) / q.sum(axis=1)
    own = listed.set_index("exercise").reindex(exercises)[["ease", "students"]].fillna(0)
    weight = (own["students"] / (own["students"] + _EASE_PRIOR)).to_numpy(float)

    form = graph.diagnostics.get("form", {"own_share": 0.0, "covariance": {"0": 0.0}})
    variances = skills["standing_deviation"].fillna(_DEVIATION).clip(0.1).to_numpy() ** 2
    share = min(form["own_share"], 0.9)
    deviations = np.sqrt(variances)
    return Forecaster(
        exercise_ease=expected + weight * (own["ease"].to_numpy(float) - expected),
        skill_ease=skill_ease.to_numpy(float),
        loadings=skills["ability_loading"].fillna(_LOADING).to_numpy(),
        covariance=correlations * np.outer(deviations, deviations),
        own_share=share,
        form=_form(form["covariance"]),
    )


def _form(published: dict[str, float]) -> Floats:
    """A falling, convex curve near the published points, since any such curve is a valid covariance."""
    gaps, values = zip(*sorted((int(gap), value) for gap, value in published.items()), strict=True)
    curve = np.interp(np.arange(_FORM_REACH + 1), [*gaps, _FORM_REACH], [*values, 0])
    return np.r_[np.cumsum(np.sort(-np.diff(curve)).clip(0))[::-1], 0]
