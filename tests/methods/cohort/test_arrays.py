"""The quick ways that large cohorts take give what the plain ones do."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from prereqflow.methods.cohort import Cohort, make_cohort
from prereqflow.methods.cohort.median_split import median_split
from prereqflow.methods.cohort.numbering import order_by
from prereqflow.methods.cohort.products import crossed
from prereqflow.methods.cohort.skill_scores import skill_scores
from prereqflow.simulate import simulate


@given(st.integers(0, 999), st.sampled_from([3, 2**28]), st.sampled_from([1, 200]))
def test_the_order_is_lexsorts(seed, most, size):
    first, second, ties = np.random.default_rng(seed).integers(most, size=(3, size))
    assert order_by(first, second).tolist() == np.lexsort((second, first)).tolist()
    assert order_by(first, second, ties).tolist() == np.lexsort((ties, second, first)).tolist()


@pytest.mark.parametrize("shape", [(50, 8), (2000, 400)], ids=["dense", "by entries"])
def test_products_of_rows_equal_scipys(shape):
    rng = np.random.default_rng(0)
    left = sparse.random_array(shape, density=0.05, format="csr", rng=rng)
    right = sparse.random_array((shape[0], shape[1] // 2), density=0.01, format="csr", rng=rng)
    np.testing.assert_allclose(crossed(left, right), (left.T @ right).toarray())


@given(st.integers(0, 999))
def test_a_skill_that_was_met_has_an_entry_whatever_its_scores_add_up_to(seed):
    rng = np.random.default_rng(seed)
    seen, q = rng.random((6, 5)) < 0.5, rng.random((5, 3)) < 0.4
    seen[0] = seen[:, 0] = q[0] = True
    scores = rng.integers(-1, 2, seen.shape) * seen
    found = skill_scores(Cohort(*np.nonzero(seen), scores[seen].astype(float), q, ("a", "b", "c")))
    counts = seen.astype(int) @ q
    np.testing.assert_equal(found.attempted.toarray(), counts > 0)
    np.testing.assert_allclose(found.mean, (scores @ q)[counts > 0] / counts[counts > 0], atol=1e-12)


def test_halves_leave_out_exercises_that_need_both_skills():
    cohort = make_cohort(*simulate("independent", seed=0, students=2000, skills=2, exercises=30)[:2])
    weak, strong = median_split(cohort, np.array([[False, True], [False, False]]))[:, 0, 1]
    assert strong == pytest.approx(weak, abs=0.05)
