"""How students fared on a link's later skill, by how they came to it."""

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from prereqflow.results.cell_keys import CellRecords, Floats
from prereqflow.results.graph import MIN_STUDENTS_SHOWN, SCHEMAS, Taken, empty_table
from prereqflow.results.lookup import Link
from prereqflow.results.privacy import blur_table

# The lowest score of each band: of letters, with their minuses, and of other marks.
_LETTERS = {"A": 0.85, "B": 0.6, "C": 0.35, "D": 0.1, "F": 0.0}
_MOST_LETTERS = 15
_TENTHS = {f"{n}0 to {n + 1}0%": n / 10 for n in range(9, 4, -1)} | {"under 50%": 0.0}
_Group = tuple[Taken, str | None]  # and the band of the grade


def link_groups(
    records: CellRecords, skills: pd.DataFrame, links: list[Link], pass_mark: float | None
) -> pd.DataFrame:
    """As it may be shown. `pass_mark` is set for a transcript, whose students are also grouped by grade."""
    if not links or not records.is_ordered:
        return empty_table("link_groups")
    scores, met = records.mean_scores(), records.first_positions()
    so_far = _so_far(scores, met) if pass_mark else None
    bands = _LETTERS if len(np.unique(scores.data)) <= _MOST_LETTERS else _TENTHS

    rows, members = [], []
    for link in links:
        a, b = records.skills.get_indexer(link)
        students = scores.indices[scores.indptr[b] : scores.indptr[b + 1]]
        (on_a, on_b), (at_a, at_b) = (_columns(x, (a, b), students) for x in (scores, met))
        groups = _groups(at_a, at_b, on_a, bands if pass_mark else {})
        figures: list[dict[str, float]] = [
            {"students": x.sum(), "mean_score": on_b[x].mean()} for x in groups.values()
        ]
        if so_far and pass_mark:
            above, total, taken = (_columns(x, (a, b), students) for x in so_far)
            counted = np.array([at_a <= at_b, np.ones(len(students), dtype=bool)])
            ability = (total[1] - np.nansum(above * counted, axis=0)) / (taken[1] - counted.sum(axis=0) + 1)
            passed = on_b >= pass_mark - 1e-6
            for row, chosen, rate in zip(
                figures, groups.values(), _adjusted(passed, ability, groups), strict=True
            ):
                row |= {"pass_rate": passed[chosen].mean(), "adjusted_pass_rate": rate}
        for ((taken_as, grade), chosen), row in zip(groups.items(), figures, strict=True):
            rows.append(
                {
                    "prerequisite": link[0],
                    "skill": link[1],
                    "taken": taken_as,
                    "grade": grade,
                    "pass_mark": pass_mark,
                }
                | row
            )
            members.append((students[chosen], b))
    if not rows:
        return empty_table("link_groups")
    exact = pa.Table.from_pylist(rows, SCHEMAS["link_groups"]).to_pandas()
    shown = blur_table(
        "link_groups",
        exact,
        records.group_cells(members, exact[["prerequisite", "skill", "taken", "grade"]]),
        skills,
    )
    # By the count with its noise, so that a group's appearing does not show that one student joined it.
    return shown[shown["students"] >= MIN_STUDENTS_SHOWN].reset_index(drop=True)


def _columns(matrix: sparse.csc_array, skills: tuple[int, int], students: NDArray) -> Floats:
    """(2, students), NaN where a student has no entry."""
    values = np.full((2, matrix.shape[0]), np.nan)
    for row, skill in zip(values, skills, strict=True):
        entries = slice(*matrix.indptr[skill : skill + 2])
        row[matrix.indices[entries]] = matrix.data[entries]
    return values[:, students]


def _groups(at_a: Floats, at_b: Floats, on_a: Floats, bands: dict[str, float]) -> dict[_Group, NDArray]:
    """No two overlap, or their difference would be a smaller group's figure with the larger's noise."""
    groups: dict[_Group, NDArray] = {}
    first = at_a < at_b
    for grade, lowest in bands.items() or [(None, -np.inf)]:
        groups[Taken.PREREQUISITE_FIRST, grade] = chosen = first & (on_a >= lowest - 1e-6)
        first &= ~chosen
    groups |= {(Taken.TOGETHER, None): at_a == at_b, (Taken.SKILL_FIRST, None): at_b < at_a}
    groups[Taken.WITHOUT, None] = np.isnan(on_a)
    return {group: chosen for group, chosen in groups.items() if chosen.any()}


def _so_far(scores: sparse.csc_array, met: sparse.csc_array) -> list[sparse.csc_array]:
    """By student and course: the grade less the course's mean, and their sum and number up to its term.

    Later grades are left out of ability. They may rest on this course, and would explain its link away.
    """
    student, course = scores.tocoo().coords
    work = pd.DataFrame({"student": student, "term": met[student, course], "above": scores.data})
    work["above"] -= work["above"].groupby(course).transform("mean")
    terms = work.groupby(["student", "term"])["above"].agg(["sum", "size"]).groupby("student").cumsum()
    work = work.join(terms, on=["student", "term"])
    return [
        sparse.csc_array((work[x], scores.indices, scores.indptr), scores.shape)
        for x in ("above", "sum", "size")
    ]


def _adjusted(passed: NDArray, ability: Floats, groups: dict[_Group, NDArray]) -> Floats:
    """A logistic regression of passing on group and ability, averaged over all for each group."""
    design = np.column_stack([*groups.values(), (ability - ability.mean()) / (ability.std() + 1e-9)])
    slopes, ridge = np.zeros(design.shape[1]), 0.05 * np.eye(design.shape[1])
    for _ in range(10):
        chance = expit(design @ slopes)
        curvature = design.T * (chance * (1 - chance)) @ design + ridge
        slopes += np.linalg.solve(curvature, design.T @ (passed - chance) - ridge @ slopes)
    return expit(slopes[:-1, None] + slopes[-1] * design[:, -1]).mean(axis=1)
