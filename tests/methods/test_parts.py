"""Large cohorts are worked in parts, side by side. Here small ones are."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from prereqflow.methods import compiled
from prereqflow.methods.published.fits import fit_models
from prereqflow.methods.students.neighbours import windows
from prereqflow.methods.study import Study
from prereqflow.settings.methods import ModelSettings, SearchSettings
from prereqflow.simulate import replay
from tests.methods.cohorts import branches, cohort_of, practice


def test_parts_change_only_the_rounding_and_cores_not_even_that(monkeypatch):
    cohort = cohort_of(*replay(*branches(120), seed=0)[:2])

    def figures():
        study = Study(cohort, SearchSettings(), fits=fit_models(cohort, ModelSettings(max_iterations=5)))
        found = study.correlations, study.carry_over.correlation, study.levels.beliefs.chance
        return np.concatenate([values.ravel() for values in found])

    whole, by_cores = figures(), []
    monkeypatch.setattr(compiled, "_LEAST_PART", 5)
    for cores in (1, 5):
        monkeypatch.setattr(compiled.os, "cpu_count", lambda cores=cores: cores)
        by_cores.append(figures())

    np.testing.assert_array_equal(*by_cores)
    assert not np.array_equal(whole, by_cores[0])
    np.testing.assert_allclose(by_cores[0], whole, atol=1e-6)


@given(st.lists(st.text("abc", min_size=2, max_size=9), min_size=1, max_size=5), st.integers(1, 7))
def test_a_window_holds_adjacent_responses_of_one_student(paths, width):
    cohort = cohort_of(*practice(paths, 2))
    work = pd.DataFrame(vars(cohort.ordered))
    window = (work.groupby("student").cumcount() + work["student"]) // width
    expected = pd.crosstab([work["student"], window], work["exercise"])
    np.testing.assert_array_equal(windows(cohort, width).toarray(), expected)
