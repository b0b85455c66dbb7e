"""From the matrices to a graph, in two steps that are cached apart: `fit` and `search`."""

from collections.abc import Sequence
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from prereqflow.matrices import Matrices
from prereqflow.methods.cohort import Bools, Cohort, make_cohort
from prereqflow.methods.decide.constraints import check_edges, edge_mask, respell, unknown_skill_warnings
from prereqflow.methods.decide.map_test import check_map
from prereqflow.methods.interface import Claims
from prereqflow.methods.published.fits import Fits, fit_models
from prereqflow.methods.published.lglvm import SkillFit
from prereqflow.methods.registry import method_named
from prereqflow.methods.students.summary import form_figures
from prereqflow.methods.study import Study
from prereqflow.results import tables
from prereqflow.results.cell_keys import CellRecords
from prereqflow.results.course_map import CourseMap, judge_map
from prereqflow.results.curves import complete_curves
from prereqflow.results.evaluate import edge_set
from prereqflow.results.graph import Graph
from prereqflow.results.link_groups import link_groups
from prereqflow.results.prediction import add_prediction
from prereqflow.results.privacy import blur_graph
from prereqflow.results.selection import select_edges
from prereqflow.results.verdicts import finding, measure_power, pair_verdicts
from prereqflow.settings.recipe import Recipe


def cohort_of(matrices: Matrices) -> Cohort:
    return make_cohort(matrices.responses, matrices.q_matrix, matrices.ordered)


def fit(cohort: Cohort, recipe: Recipe) -> Fits:
    # One thread: sums then come out the same on any number of cores, and so does the graph.
    with threadpool_limits(1):
        return fit_models(cohort, recipe.model, independent=method_named(recipe.method).needs_independent_fit)


def search(
    cohort: Cohort,
    fits: Fits,
    matrices: Matrices,
    recipe: Recipe,
    course_map: CourseMap | None = None,
    pass_mark: float | None = None,
) -> Graph:
    """Run one method, check it and explain its result. The edges form a DAG, whatever the method.

    They never depend on `course_map`. `pass_mark` is set for a transcript.
    """
    required, forbidden = (respell(edges, cohort.skills) for edges in (recipe.required, recipe.forbidden))
    check_edges(required, forbidden)
    with threadpool_limits(1):
        study = Study(cohort, recipe.search, required, forbidden, fits=fits)
        graph = _graph(study, matrices.q_matrix, recipe.method)
        if course_map:
            checked = check_map(study, edge_mask(course_map.links, cohort.skills))
            graph = replace(graph, map_check=checked, warnings=(*graph.warnings, *course_map.messages))
        del study  # It holds most of the memory.
        records = CellRecords(matrices)
        graph = add_prediction(complete_curves(blur_graph(graph, records)), matrices, records)
    # The links are judged from the figures with their noise, so that they agree with `pairs`.
    if course_map:
        graph = replace(graph, course_map=judge_map(graph, course_map))
    links = {*(course_map.links if course_map else ()), *(edge_set(graph.edges) if pass_mark else ())}
    return replace(graph, link_groups=link_groups(records, graph.skills, sorted(links), pass_mark))


def _graph(study: Study, q_matrix: pd.DataFrame, method: str) -> Graph:
    skills, fits, constraints = study.cohort.skills, study.fits, study.constraints
    claims = method_named(method).search(study)
    power = measure_power(study, claims)
    chosen = select_edges(study, claims, power.well_measured)
    verdicts = pair_verdicts(
        chosen.edges,
        constraints,
        power,
        indistinguishable=study.indistinguishable,
        linked=np.zeros_like(chosen.edges) if claims.undirected is None else claims.undirected,
        correlations=study.correlations,
    )
    return Graph(
        edges=tables.edge_table(study, claims, chosen, method),
        pairs=tables.pair_table(study, claims, chosen, verdicts),
        skills=tables.skill_table(study, claims, power.well_measured),
        q_matrix=tables.q_matrix_table(q_matrix, skills),
        route=tables.route_table(study, chosen.edges),
        exercises=tables.exercise_table(study),
        curves=tables.curve_table(study),
        method=method,
        finding=finding(chosen.edges & ~constraints.required, power, study.route_links),
        check=claims.check,
        diagnostics={
            **{f"{name}_fit": _convergence(fit) for name, fit in vars(fits).items() if fit},
            "search": {"converged": bool(claims.converged), **claims.diagnostics},
            **({"form": form_figures(study.standings.model)} if study.route else {}),
        },
        warnings=(
            *claims.warnings,
            *_convergence_warnings(fits, claims),
            *_merge_warnings(study.indistinguishable, study.twins, skills),
            *unknown_skill_warnings([*study.required, *study.forbidden], skills),
        ),
    )


def _convergence(fit: SkillFit) -> dict[str, float]:
    if not len(trace := fit.log_likelihood):  # a fit by moments
        return {"converged": fit.converged, "iterations": 0}
    return {
        "converged": fit.converged,
        "iterations": len(trace),
        "log_likelihood": round(float(trace[-1]), 2),
    }


def _convergence_warnings(fits: Fits, claims: Claims) -> list[str]:
    warnings = []
    if not fits.correlated.converged:
        warnings.append("The skills' correlations did not converge; raise model.max_iterations.")
    if not claims.converged:
        warnings.append("The search did not converge, so no edge is strong and some may be missing.")
    return warnings


def _merge_warnings(indistinguishable: Bools, twins: Bools, skills: Sequence[str]) -> list[str]:
    warnings = []
    for component in nx.connected_components(nx.from_numpy_array(indistinguishable)):
        members = list(component)
        if len(members) > 1:
            names = ", ".join(sorted(f'"{skills[k]}"' for k in members))
            same_tags = twins[np.ix_(members, members)].all()
            why = "are tagged on the same exercises" if same_tags else "go together in nearly every student"
            warnings.append(f"{names} cannot be told apart: they {why}. Consider merging them.")
    return sorted(warnings)
