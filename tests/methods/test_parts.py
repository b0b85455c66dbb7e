"""Large cohorts are worked in parts, side by side. Here small ones are."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from prereqflow.methods import parts
from prereqflow.methods.gates.blocks import search_blocks
from prereqflow.methods.published.fits import fit_models
from prereqflow.methods.students.neighbours import windows
from prereqflow.methods.study import Sample, Study
from prereqflow.settings.methods import ModelSettings, SearchSettings
from prereqflow.simulate import replay, simulate
from tests.methods.cohorts import branches, cohort_of, practice


def test_parts_change_only_the_rounding_and_cores_not_even_that(monkeypatch):
    cohort = cohort_of(*replay(*branches(120), seed=0)[:2])

    def figures():
        study = Study(cohort, SearchSettings(), fits=fit_models(cohort, ModelSettings(max_iterations=5)))
        found = study.correlations, study.carry_over.correlation, study.levels.beliefs.chance
        return np.concatenate([values.ravel() for values in found])

    whole, by_cores = figures(), []
    monkeypatch.setattr(parts, "_LEAST_PART", 5)
    for cores in (1, 5):
        monkeypatch.setattr(parts.os, "cpu_count", lambda cores=cores: cores)
        by_cores.append(figures())

    np.testing.assert_array_equal(*by_cores)
    assert not np.array_equal(whole, by_cores[0])
    np.testing.assert_allclose(by_cores[0], whole, atol=1e-6)


def test_the_gate_search_is_the_same_side_by_side(monkeypatch):
    cohort = cohort_of(*simulate(seed=0, students=150, exercises=24, skills=4, density=0.7)[:2])
    [alone] = search_blocks(Sample(cohort, SearchSettings()))
    monkeypatch.setattr(parts, "_LEAST_PART", 5)
    [together] = search_blocks(Sample(cohort, SearchSettings()))

    assert alone.test.network.gates.edges.any()
    np.testing.assert_array_equal(together.test.found.need, alone.test.found.need)
    np.testing.assert_array_equal(together.test.found.direction, alone.test.found.direction)


@given(st.lists(st.text("abc", min_size=2, max_size=9), min_size=1, max_size=5), st.integers(1, 7))
def test_a_window_holds_adjacent_responses_of_one_student(paths, width):
    cohort = cohort_of(*practice(paths, 2))
    work = pd.DataFrame(vars(cohort.ordered))
    window = (work.groupby("student").cumcount() + work["student"]) // width
    expected = pd.crosstab([work["student"], window], work["exercise"])
    np.testing.assert_array_equal(windows(cohort, width).toarray(), expected)
