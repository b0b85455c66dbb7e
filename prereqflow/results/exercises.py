"""The published figures on exercises and their tags, and on skills to merge or split."""

import numpy as np
from numpy.typing import NDArray

from prereqflow.methods.cohort import Ints
from prereqflow.methods.decide import thresholds
from prereqflow.methods.interface import TagVerdict
from prereqflow.methods.students.discrimination import correlation_with, regress
from prereqflow.methods.students.tagging import judge_tags
from prereqflow.methods.study import Study
from prereqflow.results.graph import MIN_STUDENTS_SHOWN, ExerciseFlag


def exercise_columns(study: Study) -> dict[str, NDArray]:
    cohort, levels = study.cohort, study.levels
    slopes, names = regress(levels, levels.beliefs.level), _names(study)
    # The scores of an exercise with a wrong key would fit no tags.
    tagging = judge_tags(levels, ~slopes.negative)
    wrong, unweighed = tagging.verdict == TagVerdict.WRONG.value, np.isnan(tagging.chance)
    suggested = levels.level_in(tagging.suggested[cohort.exercise].clip(0))
    rough = (slopes.error > thresholds.LARGEST_DISCRIMINATION_ERROR) & ~slopes.negative
    columns = {
        "discrimination": np.where(rough, np.nan, slopes.slope),
        "discrimination_error": np.where(rough, np.nan, slopes.error),
        "flag": np.select(
            [slopes.negative, wrong],
            [ExerciseFlag.REVERSED.value, ExerciseFlag.MISTAGGED.value],
            np.array(None),
        ),
        "tag_verdict": np.where(slopes.negative, np.array(None), tagging.verdict),
        "fit": np.where(unweighed, np.nan, correlation_with(levels, levels.beliefs.level)),
        "suggested_skill": names[tagging.suggested],
        "suggested_fit": np.where(wrong, correlation_with(levels, suggested), np.nan),
        "split_from": names[study.regrouping.split_from],
    }
    return _shown(columns, np.bincount(cohort.exercise))


def regrouping_columns(study: Study) -> dict[str, NDArray]:
    found = study.regrouping
    columns = {
        "merge_with": _names(study)[found.merge_with],
        "merge_gain": found.merge_gain,
        "split": np.where(np.isnan(found.split_gain), np.array(None), True),
        "split_gain": found.split_gain,
    }
    return _shown(columns, study.cohort.students_shared.diagonal())


def _shown(columns: dict[str, NDArray], students: Ints) -> dict[str, NDArray]:
    return {
        name: np.where(students < MIN_STUDENTS_SHOWN, np.array(None, values.dtype), values)
        for name, values in columns.items()
    }


def _names(study: Study) -> NDArray:
    """By skill, and None for -1. Of skills on the same exercises, the first by name stands for all."""
    skills = np.array(study.cohort.skills, dtype=object)
    return np.array([*(skills[twins].min() for twins in study.twins), None], dtype=object)
