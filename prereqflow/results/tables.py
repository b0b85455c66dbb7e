"""From arrays by skill index to the published tables, by skill name."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from prereqflow.methods.cohort import Bools, Floats
from prereqflow.methods.cohort.median_split import median_split
from prereqflow.methods.dag import closure
from prereqflow.methods.decide import thresholds
from prereqflow.methods.interface import Claims, Direction
from prereqflow.methods.published.csps import search_csps, skill_covariance
from prereqflow.methods.published.eps import search_eps
from prereqflow.methods.students.learning import learning_rates, observed_curves
from prereqflow.methods.students.summary import exercise_ease, skill_ease, weak_shares
from prereqflow.methods.study import Study
from prereqflow.results.exercises import exercise_columns, regrouping_columns
from prereqflow.results.graph import MIN_STUDENTS_SHOWN, SCHEMAS, Evidence, Verdict, empty_table
from prereqflow.results.selection import Selection
from prereqflow.results.verdicts import link_verdicts

_DECIMALS = 4


def edge_table(study: Study, claims: Claims, chosen: Selection, method: str) -> pd.DataFrame:
    required, shape = study.constraints.required, chosen.edges.shape
    grades = {Evidence.REQUIRED: required, **claims.grades}
    columns = {
        "evidence": np.select(
            list(grades.values()), [grade.value for grade in grades], Evidence.SUGGESTIVE.value
        ),
        "confidence": np.where(required, np.nan, chosen.confidence),
        "method": np.full(shape, method),
        "direction_from": np.select(
            [required, np.zeros_like(required) if claims.by_order is None else claims.by_order],
            [Direction.SETTINGS.value, Direction.ORDER.value],
            Direction.SCORES.value,
        ),
        "against_teaching_order": _against(_met_first(study)),
        "q_matrix_artifact": np.full(shape, None)
        if claims.artifacts is None
        else _blank(claims.artifacts, required),
        **dict(
            zip(("score_if_weak", "score_if_strong"), median_split(study.cohort, chosen.edges), strict=True)
        ),
    }
    return _by_pair("edges", study.cohort.skills, chosen.edges, columns)


def pair_table(study: Study, claims: Claims, chosen: Selection, verdicts: NDArray[np.str_]) -> pd.DataFrame:
    cohort, scores, met_first = study.cohort, study.scores, _met_first(study)
    directed, names = closure(chosen.edges), np.array(cohort.skills, dtype=object)
    thin = scores.students_shared < MIN_STUDENTS_SHOWN
    unmeasured = thin | study.twins
    having_b = scores.crossed(None, np.nan_to_num(claims.mastery))
    without = np.where(unmeasured | (having_b < MIN_STUDENTS_SHOWN), np.nan, claims.without)
    confidence = np.where(unmeasured | (verdicts == Verdict.REQUIRED.value), np.nan, chosen.confidence)
    q, eps = cohort.tags, study.settings.eps
    carry_over, error, in_order = _carry_over(study)
    columns = {
        "verdict": verdicts,
        "confidence": confidence,
        "reverse_confidence": confidence.T,
        "students_shared": scores.students_shared,
        "exercises_shared": (q.T @ q).toarray().astype(int),
        "correlation": np.where(unmeasured, np.nan, study.correlations),
        "b_without_a": without,
        "a_without_b": without.T,
        "csps": _blank(_csps(study), thin),
        "eps": _blank(_direction(search_eps(scores, eps.slip, eps.guess).edges), thin),
        "a_first_share": met_first,
        "against_teaching_order": _blank(_against(met_first), ~directed),
        "carry_over": carry_over,
        "carry_over_error": error,
        "students_in_order": in_order,
    }
    return _by_pair("pairs", cohort.skills, directed | ~directed.T & (names[:, None] < names), columns)


def route_table(study: Study, edges: Bools) -> pd.DataFrame:
    if study.route is None:
        return empty_table("route")
    links = study.route.links & (study.route.in_order >= MIN_STUDENTS_SHOWN)
    verdicts, needed = link_verdicts(edges, study.carry_over, links)
    columns = {"share": study.route.share, "verdict": verdicts, "students_needed": needed}
    return _by_pair("route", study.cohort.skills, links, columns)


def skill_table(study: Study, claims: Claims, well_measured: Bools) -> pd.DataFrame:
    cohort, scores = study.cohort, study.scores
    students, responses = scores.students_shared.diagonal(), scores.totals(scores.responses)
    estimated = scores.totals(np.isfinite(claims.mastery).astype(float))
    mean = scores.totals(scores.mean * scores.responses) / responses
    pulls = scores.responses * (scores.mean - mean[scores.attempted.indices])
    figures = {
        "mean_score": mean,
        "score_spread": np.sqrt(students * scores.totals(pulls**2)) / responses,
        "mastery_rate": scores.totals(np.nan_to_num(claims.mastery)) / estimated.clip(1),
        "reliability": claims.reliability,
        **{
            name: np.full(cohort.n_skills, np.nan)
            for name in (
                "ease",
                "ability_loading",
                "standing_deviation",
                "learning_rate",
                "learning_rate_error",
            )
        },
    }
    weak = 1 - figures["mastery_rate"]
    if study.route:
        standings = study.standings
        gated = ~np.isnan(claims.without.diagonal()) & (claims.chance is not None)
        weak = np.where(gated, weak, weak_shares(standings))
        figures["ease"], figures["ability_loading"] = skill_ease(standings), standings.model.loadings
        figures["standing_deviation"] = standings.model.deviations
        rate, error = learning_rates(standings, cohort.skill_sets[0])
        shown = np.where(error <= thresholds.LARGEST_LEARNING_ERROR, [rate, error], np.nan)
        figures["learning_rate"], figures["learning_rate_error"] = shown
    figures["weak_share"] = weak
    columns = {
        "skill": np.array(cohort.skills, dtype=object),
        "exercises": cohort.q.sum(axis=0),
        "students": students,
        "responses": responses.astype(int),
        **{name: np.where(students < MIN_STUDENTS_SHOWN, np.nan, values) for name, values in figures.items()},
        "well_measured": well_measured,
        **regrouping_columns(study),
        "flag": np.full(cohort.n_skills, None),  # `complete_curves` sets it
    }
    return _table("skills", columns, keys=1)


def exercise_table(study: Study) -> pd.DataFrame:
    cohort, students = study.cohort, np.bincount(study.cohort.exercise)
    figures = {
        "mean_score": np.bincount(cohort.exercise, cohort.score) / students,
        "ease": exercise_ease(study.standings, students) if study.route else np.nan,
    }
    columns = {
        "exercise": np.array(cohort.exercises, dtype=object),
        "students": students,
        **exercise_columns(study),
        **{name: np.where(students < MIN_STUDENTS_SHOWN, np.nan, values) for name, values in figures.items()},
    }
    return _table("exercises", columns, keys=1)


def curve_table(study: Study) -> pd.DataFrame:
    if study.cohort.ordered is None:
        return empty_table("curves")
    students, errors = observed_curves(study.cohort, study.cohort.ordered)
    skill, turn = shown = np.nonzero(students >= MIN_STUDENTS_SHOWN)
    columns = {
        "skill": np.array(study.cohort.skills, dtype=object)[skill],
        "opportunity": turn + 1,
        "students": students[shown].astype(int),
        "error_rate": errors[shown],
        "fitted": np.full(len(skill), np.nan),  # `complete_curves` sets it
    }
    return _table("curves", columns, keys=2)


def q_matrix_table(q_matrix: pd.DataFrame, skills: Sequence[str]) -> pd.DataFrame:
    tags = q_matrix.loc[q_matrix["skill"].isin(skills), ["exercise", "skill"]].drop_duplicates().astype(str)
    return _table("q_matrix", {name: tags[name].to_numpy() for name in tags}, keys=2)


def _met_first(study: Study) -> Floats:
    if study.route is None:
        return np.full(study.thin.shape, np.nan)
    in_order = study.route.in_order
    return np.where(in_order + in_order.T < MIN_STUDENTS_SHOWN, np.nan, study.route.first)


def _carry_over(study: Study) -> list[Floats]:
    """Each pair's estimate, error and students, in the order in which most students met it."""
    if study.route is None:
        return [np.full(study.thin.shape, np.nan)] * 3
    estimates, ahead = study.carry_over, study.route.in_order > study.route.in_order.T
    shown = ahead & (estimates.students >= study.settings.min_shared_students)
    shown &= estimates.error <= thresholds.LARGEST_ERROR
    figures = np.where(shown, [estimates.correlation.clip(-1, 1), estimates.error], np.nan)
    students = np.where(ahead & (estimates.students >= MIN_STUDENTS_SHOWN), estimates.students, np.nan)
    return [np.fmax(x, x.T) for x in (*figures, students)]


def _csps(study: Study) -> NDArray:
    if (fit := study.fits.independent) is None:
        return np.full(study.thin.shape, None)
    covariance = skill_covariance(fit.loadings, fit.noise, study.cohort.n_skills)
    found = search_csps(covariance, study.cohort.n_students, study.settings.csps.alpha)
    return np.where(found.undirected, "undirected", _direction(found.edges))


def _against(met_first: Floats) -> NDArray:
    return _blank(met_first < 0.5, np.isnan(met_first))


def _direction(edges: Bools) -> NDArray[np.str_]:
    return np.select([edges, edges.T], ["a_to_b", "b_to_a"], "none")


def _blank(values: NDArray, where: Bools) -> NDArray:
    blanked = values.astype(object)
    blanked[where] = None
    return blanked


def _by_pair(name: str, skills: Sequence[str], rows: Bools, columns: Mapping[str, NDArray]) -> pd.DataFrame:
    """One row for each `[a, b]` in `rows`, from K x K columns."""
    ends = zip(SCHEMAS[name].names, np.array(skills, dtype=object)[np.array(np.nonzero(rows))], strict=False)
    return _table(name, dict(ends) | {column: values[rows] for column, values in columns.items()}, keys=2)


def _table(name: str, columns: Mapping[str, NDArray], keys: int) -> pd.DataFrame:
    """Built through Arrow, so that the frame equals the one read back from a published file."""
    schema, arrays = SCHEMAS[name], []
    for field in schema:
        values = columns[field.name]
        rounded = values.round(_DECIMALS) + 0.0 if pa.types.is_floating(field.type) else values
        arrays.append(pa.array(rounded, field.type, from_pandas=True))
    order = [(key, "ascending") for key in schema.names[:keys]]
    return pa.table(arrays, schema=schema).sort_by(order).to_pandas()
