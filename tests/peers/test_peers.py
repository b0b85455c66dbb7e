"""Each peer on a small case of its own model, and its parts against exact answers."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from benchmarks.peers import be_nmc, cmpd, didact, parm
from benchmarks.peers.common import CannotRunError
from benchmarks.peers.dina import fit_dina
from benchmarks.peers.networks import climb, orient
from prereqflow.methods.cohort import make_cohort
from prereqflow.methods.dag import closure
from prereqflow.methods.study import Study
from prereqflow.results import discovery
from prereqflow.settings.recipe import Recipe

STUDENTS = 1000
TAGS = [*"abcd" * 5, "ab", "bc", "cd", "ad"]
CHAIN = {("a", "b"), ("b", "c")}


def cohort_of(scores, tags, ordered=False):
    """`scores` is students by exercises, with NaN for a missing cell. A tag names an exercise's skills."""
    log = pd.DataFrame(scores).melt(ignore_index=False, var_name="position", value_name="score").dropna()
    log = log.reset_index(names="student").astype({"position": int})
    log["exercise"] = np.array(tags)[log["position"]] if ordered else log["position"]
    q_matrix = [(tag if ordered else n, skill) for n, tag in enumerate(tags) for skill in tag]
    cells = log.groupby(["student", "exercise"], as_index=False)["score"].mean()
    return make_cohort(cells, pd.DataFrame(q_matrix, columns=["exercise", "skill"]), log if ordered else None)


def found(method, cohort):
    claims = method.search(Study(cohort, Recipe().search, fits=discovery.fit(cohort, Recipe())))
    assert not claims.undirected.any()
    return {(cohort.skills[a], cohort.skills[b]) for a, b in np.argwhere(claims.edges)}


def chain_answers(seed, tags):
    """No one has b without a, or c without b. d stands alone."""
    rng = np.random.default_rng(seed)
    has = dict(zip("abc", np.cumprod(rng.random((3, STUDENTS)) < 0.7, axis=0), strict=True))
    has["d"] = rng.random(STUDENTS) < 0.5
    able = np.column_stack([np.prod([has[skill] for skill in tag], axis=0) for tag in tags])
    return (rng.random(able.shape) < 0.1 + 0.8 * able).astype(float)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("peer", "implied"),
    [(parm, True), (be_nmc, True), (cmpd, False), (didact, False)],
    ids=lambda x: getattr(x, "__name__", ""),
)
def test_a_chain_of_binary_skills_is_found(peer, implied, seed):
    scores = chain_answers(seed, TAGS)
    scores[np.random.default_rng(seed + 10).random(scores.shape) < 0.1] = np.nan

    assert found(peer.METHOD, cohort_of(scores, TAGS)) == CHAIN | ({("a", "c")} if implied else set())


def test_parm_reads_what_students_knew_in_the_end():
    tags = sorted("abcd" * 10)
    scores = chain_answers(0, tags)
    first_turns = np.arange(len(tags)) % 10 < 3
    scores[:, first_turns] = np.random.default_rng(1).random((STUDENTS, first_turns.sum())) < 0.1

    assert found(parm.METHOD, cohort_of(scores, tags, ordered=True)) == CHAIN | {("a", "c")}


@pytest.mark.parametrize("missing", [0, 0.2])
def test_cits_finds_two_causes_of_a_continuous_skill(missing):
    cits = pytest.importorskip("benchmarks.peers.cits", reason="CITS needs the benchmarks extra")
    rng = np.random.default_rng(0)
    a, b, own = np.linalg.qr(rng.normal(size=(STUDENTS, 3)))[0].T * np.sqrt(STUDENTS)  # uncorrelated
    scores = np.column_stack([a, b, a + b + own] * 4) + rng.normal(0, 0.4, (STUDENTS, 12))
    scores[rng.random(scores.shape) < missing] = np.nan

    assert found(cits.METHOD, cohort_of(scores, "abc" * 4)) == {("a", "c"), ("b", "c")}


def test_a_large_course_is_fitted_block_by_block():
    tags = [*TAGS, *"efghijklm"]
    scores = np.hstack([chain_answers(0, TAGS), np.random.default_rng(1).integers(2, size=(STUDENTS, 9))])
    whole, part = cohort_of(scores, tags), cohort_of(scores[:, : len(TAGS)], TAGS)

    for skill in "abcd":
        ours, alone = (np.sort(fit_dina(x).mastery[:, x.skills.index(skill)]) for x in (whole, part))
        assert ours == pytest.approx(alone, abs=1e-3)


def test_a_block_with_too_many_states_is_refused():
    with pytest.raises(CannotRunError, match=r"2\^17 states"):
        fit_dina(cohort_of(np.eye(2), ["abcdefghi", "ijklmnopq"]))


def test_the_pseudo_likelihood_of_known_states_is_exact():
    counts = np.array([40, 25, 35])
    likelihoods = np.eye(3)[np.repeat(np.arange(3), counts)]

    drawn = be_nmc.log_pseudo_likelihood(likelihoods, 4000, np.random.default_rng(0))

    assert drawn == pytest.approx(counts @ np.log(counts / (counts.sum() + 2)), abs=0.1)


def test_didact_joins_equivalent_skills_and_closes_no_cycle():
    information = np.zeros((4, 4))
    information[[0, 1, 1, 0, 2, 3], [1, 0, 2, 2, 3, 0]] = [6, 6, 5, 4, 3, 2]

    links = didact.dependency_map(information > 0, information)

    assert np.argwhere(links).tolist() == [[0, 1], [1, 0], [1, 2], [2, 3]]


def test_the_climb_leaves_a_wrong_start_for_two_parents():
    rng = np.random.default_rng(0)
    a, b, d = rng.random((3, 2000)) < 0.6
    start = np.zeros((4, 4), dtype=bool)
    start[[2, 1, 3], [0, 2, 1]] = True

    edges = climb(start, np.array([a, b, a & b & (rng.random(2000) < 0.8), d]), 2000)

    assert np.argwhere(edges).tolist() == [[0, 2], [1, 2]]


def colliders(edges):
    pairs = [(a, b) for a, b in combinations(range(len(edges)), 2) if not (edges[a, b] or edges[b, a])]
    return {(a, b, c) for a, b in pairs for c in np.flatnonzero(edges[a] & edges[b])}


@pytest.mark.parametrize("seed", range(20))
def test_free_edges_are_turned_as_a_search_of_every_equivalent_network_would(seed):
    rng = np.random.default_rng(seed)
    edges, ease = np.triu(rng.random((5, 5)) < 0.65, 1), rng.random(5)
    preference = ease[:, None] / ease
    wishes = sorted(
        map(tuple, np.argwhere((edges | edges.T) & (preference > 1))), key=lambda edge: -preference[edge]
    )

    for granted in product([True, False], repeat=len(wishes)):
        best = np.zeros_like(edges)
        for wish, kept in zip(wishes, granted, strict=True):
            best[wish if kept else wish[::-1]] = True
        if not closure(best).diagonal().any() and colliders(best) == colliders(edges):
            break

    assert (orient(edges, preference) == best).all()
