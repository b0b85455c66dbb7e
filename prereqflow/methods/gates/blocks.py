"""The gate test on each block of skills that students take together, where its model fits the responses."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse.csgraph import connected_components

from prereqflow.methods.cohort import Bools, Cohort, Floats, Ints
from prereqflow.methods.decide import thresholds
from prereqflow.methods.gates.network import Gates, Network
from prereqflow.methods.gates.responses import Responses
from prereqflow.methods.gates.search import Rules, Searched, search
from prereqflow.methods.gates.topics import Topics, find_topics, fit_topics
from prereqflow.methods.study import Sample

# A student who met a smaller share of the skills than this, of what the usual student met, only passed by.
_LEAST_STAY = 0.25
# The model holds every skill for every student. Where they met a smaller share, carry-over does the work.
_LEAST_COVER = 0.4
# Past this many effective students a skill, more sharpen the model's misfit faster than its evidence.
_MOST_STUDENTS = 300
# One more answer on a skill alone settles about this share of the doubt that is left about it.
_ANSWER_WORTH = 0.25
# Students times skills, on which the model's fit is judged before anything is searched.
_SAMPLE = 100_000
_FIRST_STEPS = 10


@dataclass(frozen=True)
class Block:
    """Skills are numbered as in the cohort in which twins are one skill."""

    skills: Ints
    by_degrees: float  # the share of what can be predicted of a response that the model leaves out
    test: "GateTest | None"  # None where the model does not fit

    @property
    def fit(self) -> float:
        """How far the test is heeded: from 0, where skills are matters of degree, to 1."""
        return float(
            np.interp(self.by_degrees, [thresholds.LEARNED_ON_THE_WAY, thresholds.BY_DEGREES], [1, 0])
        )

    @property
    def is_all_or_nothing(self) -> bool:
        return self.by_degrees <= thresholds.ALL_OR_NOTHING


@dataclass(frozen=True)
class GateTest:
    students: Ints  # those that it took
    network: Network
    rules: Rules
    found: Searched
    order_odds: Floats  # the part of `found.direction` that is the order of work's
    effective: Floats  # the responses' worth, in students whose answers show both skills for certain
    topic: Ints  # (K,)

    @cached_property
    def topics(self) -> Topics:
        """The account without gates, fitted to the same evidence."""
        return fit_topics(self.network.said, self.topic)


def search_blocks(study: Sample) -> Iterator[Block]:
    """The largest first. Twins are searched as one skill."""
    merged, group = study.merged
    first = np.unique(group, return_index=True)[1]
    labels = connected_components(~study.thin[np.ix_(first, first)], directed=False)[1]
    for label in np.argsort(-np.bincount(labels), kind="stable"):
        wanted = labels == label
        if wanted.sum() < 2:
            return
        students = staying(merged, wanted)
        cover = merged.practice[students][:, wanted].nnz / (students.sum() * wanted.sum() + 1)
        # With one exercise a skill, having the skill cannot be told from being right on that exercise.
        if np.median(merged.q[:, wanted].sum(axis=0)) <= 1 or (study.route and cover < _LEAST_COVER):
            continue
        sample = merged.part(students & (students.cumsum() <= _SAMPLE / wanted.sum()), wanted)[0]
        block = Block(np.flatnonzero(wanted), _by_degrees(_without_edges(sample, shared=True)), None)
        if block.fit:
            students[students] = _needed(merged.part(students, wanted)[0])
            block = Block(
                block.skills, block.by_degrees, _test(study, first[wanted], *merged.part(students, wanted))
            )
        yield block


def staying(cohort: Cohort, skills: Bools) -> Bools:
    counts = cohort.practice[:, np.flatnonzero(skills)].sign().sum(axis=1)
    usual = np.quantile(counts, 0.5, weights=counts + 1e-9, method="inverted_cdf")
    return counts >= max(min(2, counts.max()), _LEAST_STAY * usual, 1)


def _test(study: Sample, skills: Ints, cohort: Cohort, students: Ints) -> GateTest:
    square, settings = np.ix_(skills, skills), study.settings.mastery
    network = _without_edges(cohort, shared=False)
    topic, known = find_topics(network), network.certainty
    effective = (known @ known.T).astype(float)

    in_order = study.route.in_order[square] if study.route else np.zeros_like(effective)
    first = (in_order + 5) / (in_order + in_order.T + 10)
    order = np.log(2 * np.interp(first, [0, 1], [thresholds.ORDER_MISLEADS, 1 - thresholds.ORDER_MISLEADS]))
    # Prior odds of 1 to K for an edge.
    prices = np.log(max(len(skills), 8)) + thresholds.PRICE_A_STUDENT * effective - order
    rules = Rules(prices, settings.max_prerequisites, settings.max_rounds)
    found = search(network, rules)
    return GateTest(students, network, rules, found, order - order.T, effective, topic)


def _without_edges(cohort: Cohort, *, shared: bool) -> Network:
    gates = Gates.first(np.zeros((cohort.n_skills,) * 2, dtype=bool))
    return Network(Responses(cohort), gates).settle(_FIRST_STEPS, fit=True, shared=shared)


def _by_degrees(network: Network) -> float:
    """Once it is known who has a skill, how well a student did elsewhere should foretell nothing more.

    Each response is regressed on the model's readiness and on the student's other scores, both overall and
    on the same skills. This is the share of the explained variance that falls to the scores.
    """
    responses, cohort = network.responses, network.responses.cohort

    def centred(values: Floats) -> Floats:
        return (
            values
            - (np.bincount(cohort.exercise, values) / np.bincount(cohort.exercise).clip(1))[cohort.exercise]
        )

    def others(group: Ints, values: Floats) -> Floats:
        return (np.bincount(group, values)[group] - values) / (np.bincount(group)[group] + 2)

    score = centred(cohort.score)
    same_skill = others(responses.skill * cohort.n_students + responses.student, score[responses.response])
    elsewhere = others(cohort.student, score) + np.bincount(responses.response, same_skill) / np.bincount(
        responses.response
    )
    columns = np.column_stack([centred(responses.readiness), centred(elsewhere)])
    slopes = np.linalg.lstsq(columns, score)[0]
    explained = columns @ slopes
    return float(slopes[1] * columns[:, 1] @ explained / (explained @ explained + 1e-9))


def _needed(cohort: Cohort) -> Bools:
    """The students who met some skill that still lacked effective students."""
    shares = cohort.tags / cohort.tags.sum(axis=1)[:, None]
    known = 1 - np.exp(-_ANSWER_WORTH * cohort.summed(np.ones(len(cohort.score)), shares.tocsr()).toarray())
    partners = known.T @ known * (1 - np.eye(cohort.n_skills))
    worth = known * (known @ (partners / partners.sum(axis=0).clip(1e-9)))
    return ((worth.cumsum(axis=0) - worth < _MOST_STUDENTS) & (known > 0)).any(axis=1)
