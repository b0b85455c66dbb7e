"""The likelihood and posterior are checked against direct formulas; the rest shows consistency only."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from prereqflow.errors import DataError
from prereqflow.methods.cohort import Cohort, make_cohort
from prereqflow.methods.published.acceleration import accelerated_em
from prereqflow.methods.published.fits import fit_models, load_fits, save_fits
from prereqflow.methods.published.lglvm import fit_lglvm
from prereqflow.methods.published.lglvm_posterior import make_design, posterior
from prereqflow.methods.published.moments import fit_moments
from prereqflow.settings.methods import ModelSettings
from tests.methods.cohorts import answers, chain


def gaussian_cohort(seed, students=40, exercises=30, density=0.8, correlation=0.0):
    """Three skills, with each student's pattern of missing cells shared by one other student."""
    rng = np.random.default_rng(seed)
    q = rng.random((exercises, 3)) < 0.2
    q[np.arange(exercises), np.arange(exercises) % 3] = True
    loadings = q * rng.uniform(0.6, 1.2, q.shape)
    skills = rng.multivariate_normal(np.zeros(3), correlation + (1 - correlation) * np.eye(3), students)
    scores = 5 + skills @ loadings.T + rng.normal(0, 0.7, (students, exercises))
    seen = np.repeat(rng.random((students // 2, exercises)) < density, 2, axis=0)
    seen[:, 0] = seen[0] = True
    return Cohort(*np.array(np.nonzero(seen)), scores[seen], q, ("a", "b", "c")), loadings


def direct(cohort, fit):
    """The log-likelihood and posterior means, from each student's own multivariate normal."""
    total, means = 0.0, []
    for student in range(cohort.n_students):
        seen, scores = (column[cohort.student == student] for column in (cohort.exercise, cohort.score))
        loadings = fit.loadings[seen]
        covariance = loadings @ fit.covariance @ loadings.T + np.diag(fit.noise[seen])
        total += multivariate_normal(fit.intercepts[seen], covariance).logpdf(scores)
        means.append(fit.covariance @ loadings.T @ np.linalg.solve(covariance, scores - fit.intercepts[seen]))
    return total, np.array(means)


@given(st.integers(0, 999), st.integers(1, 3), st.sampled_from([0.2, 0.8, 1.0]))
def test_likelihood_and_means_equal_the_direct_computation_under_missing_cells(seed, dimensions, density):
    cohort, _ = gaussian_cohort(seed, density=density)
    fit = fit_lglvm(cohort, dimensions=dimensions, max_iterations=15)
    log_likelihood, means = direct(cohort, fit)
    assert fit.log_likelihood[-1] == pytest.approx(log_likelihood, rel=1e-9)
    np.testing.assert_allclose(fit.means, means, atol=1e-7)


def test_the_posterior_under_a_correlated_prior_equals_the_direct_computation():
    cohort, _ = gaussian_cohort(0, correlation=0.6)
    fit = fit_lglvm(cohort, learn_covariance=True)
    np.testing.assert_allclose(fit.means, direct(cohort, fit)[1], atol=1e-8)
    found = posterior(
        make_design(cohort, 1), fit.loadings[cohort.q], fit.intercepts, fit.noise, fit.covariance
    )
    assert found.log_likelihood == pytest.approx(direct(cohort, fit)[0], rel=1e-9)


@given(st.integers(0, 999), st.booleans(), st.sampled_from([2, 6, 40]))
def test_the_objective_never_falls(seed, learn_covariance, students):
    cohort, _ = gaussian_cohort(seed, students, density=0.4, correlation=0.5)
    trace = fit_lglvm(cohort, learn_covariance=learn_covariance, max_iterations=60).log_likelihood
    assert np.diff(trace).min() > -1e-7


def test_the_fit_is_a_maximum_of_the_direct_likelihood():
    cohort, _ = gaussian_cohort(1, students=200, exercises=12)
    fit = fit_lglvm(cohort, tolerance=1e-11)
    best = direct(cohort, fit)[0]
    for name in ("loadings", "intercepts", "noise"):
        for factor in (0.995, 1.005):
            assert direct(cohort, replace(fit, **{name: getattr(fit, name) * factor}))[0] < best


def test_planted_loadings_and_correlations_are_recovered():
    cohort, loadings = gaussian_cohort(2, students=4000, density=0.5, correlation=0.6)
    fit = fit_lglvm(cohort, learn_covariance=True)
    assert fit.converged
    np.testing.assert_allclose(fit.covariance, 0.6 + 0.4 * np.eye(3), atol=0.04)
    np.testing.assert_allclose(fit.loadings, loadings, atol=0.12)
    np.testing.assert_allclose(fit.noise, 0.49, atol=0.08)


def test_moments_recover_a_close_pair_among_skills_that_share_exercises():
    rng, planted = np.random.default_rng(0), 0.3 + 0.7 * np.eye(8)
    planted[0, 1] = planted[1, 0] = 0.8
    q = np.eye(8, dtype=bool)[np.arange(80) % 8] | (rng.random((80, 8)) < 0.1)
    skills = rng.multivariate_normal(np.zeros(8), planted, 4000)
    scores = skills @ q.T / q.sum(axis=1) + rng.normal(size=(4000, 80))
    seen = rng.random(scores.shape) < 0.3
    cohort = Cohort(*np.array(np.nonzero(seen)), scores[seen], q, tuple("abcdefgh"))
    fit, exact = fit_moments(cohort), fit_lglvm(cohort, learn_covariance=True)
    assert fit.covariance[0, 1] == pytest.approx(0.8, abs=0.05)
    assert np.abs(fit.covariance - planted).mean() < 0.05
    np.testing.assert_allclose(fit.recovered, exact.recovered, atol=0.05)
    assert np.std(fit.means - exact.means) < 0.1


@pytest.mark.parametrize("scores", [[1, 1, 1, 1, 1, 1], [0, 0, 1, 1, 0, 0], [1, 0, 1, 1, 1, 0]])
@pytest.mark.parametrize("students", [[0, 0, 1, 1, 2, 2], range(6)])
def test_moments_are_finite_where_the_scores_say_nothing(students, scores):
    responses = pd.DataFrame({"student": students, "exercise": ["x", "y"] * 3, "score": scores})
    fit = fit_moments(make_cohort(responses, pd.DataFrame({"exercise": ["x", "y"], "skill": ["a", "b"]})))
    assert np.isfinite(fit.means).all() and np.linalg.eigvalsh(fit.covariance).min() > 0


@pytest.mark.parametrize("fit", [fit_moments, partial(fit_lglvm, learn_covariance=True)])
def test_a_part_of_a_cohort_may_have_a_skill_that_none_of_its_students_met(fit):
    cohort, _ = gaussian_cohort(0)
    found = fit(replace(cohort, q=np.pad(cohort.q, ((0, 0), (0, 1))), skills=tuple("abcd")))
    assert np.isfinite(found.means).all() and found.means.shape == (40, 4)
    assert found.recovered[3] == 0


def test_a_second_dimension_is_used():
    cohort, _ = gaussian_cohort(3, students=300, correlation=0.7)
    one, two = (fit_lglvm(cohort, dimensions=t, max_iterations=100) for t in (1, 2))
    assert two.log_likelihood[-1] > one.log_likelihood[-1] + 5
    assert np.linalg.matrix_rank(two.loadings, tol=0.05) == 6


def test_three_shared_students_who_agree_do_not_make_a_correlation_of_one():
    has = np.arange(403) % 2.0
    mastered = {
        "a": np.where(np.arange(403) < 203, has, np.nan),
        "b": np.where(np.arange(403) >= 200, has, np.nan),
    }
    fit = fit_lglvm(make_cohort(*answers(mastered)), learn_covariance=True, tolerance=1e-10)
    assert abs(fit.covariance[0, 1]) < 0.8


@pytest.mark.parametrize("learn_covariance", [False, True])
@pytest.mark.parametrize("scores", [[1, 1, 1, 1, 1, 1], [0, 0, 1, 1, 0, 0], [1, 0, 1, 1, 1, 0], [0.1] * 6])
def test_constant_and_duplicate_exercises_give_a_finite_fit(scores, learn_covariance):
    responses = pd.DataFrame({"student": [0, 0, 1, 1, 2, 2], "exercise": ["x", "y"] * 3, "score": scores})
    cohort = make_cohort(responses, pd.DataFrame({"exercise": ["x", "y"], "skill": ["a", "b"]}))
    fit = fit_lglvm(cohort, learn_covariance=learn_covariance)
    assert all(np.isfinite(values).all() for values in (vars(fit) | {"weights": fit.means}).values())
    assert (fit.noise > 0).all()


def test_acceleration_reaches_a_slow_fixed_point_in_few_steps():
    rates = np.array([0.999, 0.99, 0.5])
    ascent = accelerated_em(lambda x: (-x @ x, rates * x), np.ones(3), max_iterations=40, tolerance=1e-12)
    assert ascent.converged
    np.testing.assert_allclose(ascent.point, 0, atol=1e-4)


def test_csps_is_refused_where_it_would_not_finish_and_is_not_fitted_unasked():
    student, exercise = np.indices((40, 1000)).reshape(2, -1)
    score = np.random.default_rng(0).integers(2, size=len(student)).astype(float)
    cohort = Cohort(student, exercise, score, np.eye(1000, dtype=bool), tuple(map(str, range(1000))))
    with pytest.raises(DataError, match="give it at most 29 of the students"):
        fit_models(cohort, ModelSettings(), independent=True)
    fits = fit_models(cohort.part(np.ones(40, dtype=bool), np.arange(1000) < 200)[0], ModelSettings())
    assert fits.independent is None
    assert np.abs(fits.correlated.covariance - np.eye(200)).mean() < 0.1


def test_saved_fits_load_unchanged(tmp_path):
    fits = fit_models(make_cohort(*answers(chain(60))), ModelSettings(dimensions=2, max_iterations=5))
    save_fits(fits, tmp_path / "fits.partial")
    loaded = load_fits(tmp_path / "fits.partial")
    for name, fit in vars(fits).items():
        again = getattr(loaded, name)
        for key in vars(again).keys() - {"weights"} | {"means"}:
            np.testing.assert_equal(getattr(again, key), getattr(fit, key))
    assert loaded.independent.converged is False
