"""Tests against formulas show correctness. Those on drawn scores show only that errors are calibrated."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import multivariate_normal, norm

from benchmarks.real_logs import read_log
from prereqflow.methods.cohort.episodes import find_episodes
from prereqflow.methods.compiled import invert
from prereqflow.methods.students import kernels
from prereqflow.methods.students.carry_over import excess
from prereqflow.methods.students.records import MOST_TURNS, make_records
from prereqflow.methods.students.sites import Answers, update_sites
from prereqflow.methods.study import Sample
from prereqflow.settings.methods import SearchSettings
from prereqflow.simulate import replay
from prereqflow.simulate.gradebook import gradebook
from tests.methods.cohorts import branches, cohort_of, practice

RNG = np.random.default_rng(0)
SITES = np.column_stack([RNG.normal(size=4), RNG.uniform(0.5, 2, 4)])
LINK = np.array([[0, 1.0, 0], [1, 0, 0], [0, 0, 0]])
PRIOR = kernels.Covariance(
    np.array([0.4, 0.5, 0.2, 0.1, 0.3, 0.1]),
    RNG.uniform(0.7, 1.3, 3),
    RNG.uniform(0.7, 1.3, 3),
    np.eye(3) + 0.3 * LINK[::-1, ::-1],
    LINK,
    np.array([[1, 1], [0.5, 0.9], [0.2, 0.8], [0, 0]]),
)


@given(st.integers(1, 12), st.integers(0, 999))
def test_the_inverse_equals_lapacks(size, seed):
    factor = np.random.default_rng(seed).normal(size=(size, size + 2))
    matrix = factor @ factor.T
    inverse = matrix.copy()
    assert invert(inverse, size, *np.empty((2, size))) == pytest.approx(np.linalg.slogdet(matrix)[1])
    np.testing.assert_allclose(inverse @ matrix, np.eye(size), atol=1e-8)


def one_student():
    cohort = cohort_of(*practice(["abca"], each=3))
    return make_records(cohort, find_episodes(cohort, cohort.ordered))


def covariance(records, prior):
    """Of the sites of one student's records, each on one skill, written out afresh."""
    ability, standing, own, linked, *form = prior.weights
    skills = ability * np.outer(prior.loadings, prior.loadings)
    skills += standing * prior.correlations * np.outer(prior.deviations, prior.deviations)
    in_order = records.ended[:, None] < records.met_at
    links = (prior.links * np.outer(*[prior.deviations] * 2))[np.ix_(records.tag, records.tag)]
    shared = skills[np.ix_(records.tag, records.tag)] + linked * links * (in_order | in_order.T)
    shared += (prior.fading @ form)[abs(records.begun[:, None] - records.begun)]
    return shared + np.diag(own * prior.deviations[records.tag] ** 2 + 1 / SITES[:, 1])


def slope(records, part):
    def log_likelihood(change):
        prior = PRIOR._replace(weights=PRIOR.weights + change * np.eye(kernels.PARTS)[part])
        return multivariate_normal(cov=covariance(records, prior)).logpdf(SITES[:, 0])

    return (log_likelihood(1e-5) - log_likelihood(-1e-5)) / 2e-5


@pytest.mark.parametrize("trials", [1.0, 3.0])
def test_a_site_gives_the_moments_of_the_exact_posterior(trials):
    records = one_student()
    answers = Answers(np.zeros(12, dtype=int), np.exp([-0.5]), np.full(1, trials))
    cavities, sites = np.tile([0.3, 0.8], (4, 1)), np.tile([0.0, 0.5], (4, 1))
    for _ in range(3):
        update_sites(records, answers, cavities, sites)
    x = np.linspace(-8, 8, 4001)
    exact = norm.pdf(x, 0.3, 0.8**-0.5) * (expit(x + 0.5) ** 2 * expit(-x - 0.5)) ** trials
    mean, precision = np.average(x, weights=exact), 0.8 + sites[0, 1]
    assert (0.3 * 0.8 + sites[0].prod()) / precision == pytest.approx(mean, abs=0.005)
    assert 1 / precision == pytest.approx(np.average((x - mean) ** 2, weights=exact), abs=0.005)


def test_the_scores_are_the_slopes_of_the_likelihood():
    records, path = one_student(), np.array([[0, 4]])
    slopes = kernels.condition(records, path, PRIOR, SITES)[1].sum(axis=0)
    pairs = kernels.sum_pairs(records, path, PRIOR, SITES, in_order=True)[..., kernels.SCORE]
    assert slopes == pytest.approx([slope(records, part) for part in range(kernels.PARTS)], rel=1e-4)
    assert (pairs[0, 1] + pairs[1, 0]) * PRIOR.deviations[:2].prod() == pytest.approx(slopes[kernels.LINKS])


def test_a_record_is_foretold_by_the_normal_regression_on_the_earlier_ones():
    records = one_student()
    whole = covariance(records, PRIOR)
    slopes = np.linalg.solve(whole[:3, :3], whole[3, :3])
    variance = whole[3, 3] - slopes @ whole[3, :3] - 1 / SITES[3, 1]
    expected = kernels.from_earlier(records, np.array([[0, 4]]), PRIOR, SITES)[3]
    assert expected == pytest.approx([slopes @ SITES[:3, 0], 1 / variance])


@given(st.lists(st.text("abc", min_size=2, max_size=9), min_size=1, max_size=5), st.integers(1, 12))
def test_a_skill_has_a_record_until_the_next_new_one_and_another_after(paths, each):
    cohort = cohort_of(*practice(paths, each))
    work, expected, turns, met = cohort.ordered, {}, Counter(), set()
    for student, exercise in zip(work.student, work.exercise, strict=True):
        if (student, exercise) not in met:
            met.add(newest := (student, exercise))
        turns[student, exercise] += 1
        if turns[student, exercise] <= MOST_TURNS:
            key = student, exercise, newest == (student, exercise)
            expected.setdefault(key, []).append(turns[student, exercise] - 1)
    records = make_records(cohort, find_episodes(cohort, work))
    starts = records.response_start
    keys = zip(records.student, records.exercise[starts[:-1]], records.early, strict=True)
    assert list(zip(keys, map(list, np.split(records.turn, starts[1:-1])), strict=True)) == list(
        expected.items()
    )


@given(st.lists(st.text("abcdef", min_size=2, max_size=9), min_size=1, max_size=5), st.integers(1, 6))
def test_paths_cut_each_students_records_into_the_fewest_equal_runs(paths, longest):
    cohort = cohort_of(*practice(paths, 2))
    records = make_records(cohort, find_episodes(cohort, cohort.ordered))
    found = [np.arange(*path) for path in sorted(records.paths(longest).tolist())]
    assert np.concatenate(found).tolist() == list(range(len(records.student)))
    for student, size in enumerate(np.bincount(records.student)):
        sizes = [len(path) for path in found if (records.student[path] == student).all()]
        assert (sum(sizes), len(sizes)) == (size, np.ceil(size / longest)) and np.ptp(sizes) <= 1


def part_of(responses, q_matrix, *_):
    return Sample(cohort_of(responses, q_matrix), SearchSettings())


@pytest.mark.parametrize(
    "draw",
    [
        lambda seed: replay(*branches(600), seed=seed),
        lambda seed: gradebook(seed=seed, marks=1),
        lambda seed: gradebook(seed=seed, marks=3),
    ],
    ids=["right or wrong", "one mark a skill", "three marks a skill"],
)
def test_with_nothing_planted_an_estimate_over_its_error_is_standard_normal(draw):
    found = (part_of(*draw(seed)).carry_over for seed in range(4))
    z = np.concatenate([(x.correlation / x.error)[x.students >= 100] for x in found])
    assert len(z) > 300
    assert abs(z.mean()) < 0.2 and 0.8 < z.std() < 1.15 and abs(z).max() < 4


def test_neighbours_that_share_only_form_have_no_excess():
    parts = (part_of(*replay(*branches(300), seed=seed)) for seed in range(12))
    z = pd.Series([np.divide(*excess(part.standings, part.route.links)) for part in parts])
    assert abs(z.mean()) < 0.7 and 0.5 < z.std() < 1.5


def test_skills_that_are_tagged_together_do_not_make_the_standings_diverge(public_data):
    log = replay(*read_log(public_data / "assist09"), seed=1, planted=0.5)
    assert part_of(*log).standings.model.deviations.max() < 2
