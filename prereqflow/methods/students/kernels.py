"""The loops of the student model that take one path of records at a time.

Given the sites y, a path is normal with precision P. With the residuals r = P y, the log-likelihood's slope
in any part K of the covariance is `sum(K * (r r' - P)) / 2`.
"""

import math
from typing import NamedTuple

import numpy as np

from prereqflow.methods.cohort import Floats, Ints
from prereqflow.methods.compiled import invert, kernel, squares, times
from prereqflow.methods.parts import sum_parts
from prereqflow.methods.students.records import Records
from prereqflow.methods.students.sites import MEAN, PRECISION

# The parts of the covariance of a student's records. A record shares `OWN` with no other.
PARTS = 6
ABILITY, STANDING, OWN, LINKS, QUICK_FORM, SLOW_FORM = range(PARTS)
SCORE, SLOPE, SQUARE, STUDENTS = range(4)  # the sums for a pair of skills


class Covariance(NamedTuple):
    """Of a student's records: the sum of the parts, each times its weight."""

    weights: Floats  # (PARTS,)
    loadings: Floats  # (K,) on ability, about 1
    deviations: Floats  # (K,) of the standings, about 1
    correlations: Floats  # (K, K) of the standings
    links: Floats  # (K, K) 1 for the pairs that share one more covariance, either way round
    fading: Floats  # (gaps, 2) of quick and slow form; the last row holds for all longer gaps


def condition(
    records: Records, paths: Ints, prior: Covariance, sites: Floats
) -> tuple[Floats, Floats, Floats]:
    """Each record's r and P, (C, 2); its share of each part's slope, (C, PARTS); and the parts' information.

    That is the average information of Gilmour, Thompson and Cullis (1995), `(K r)' P (K r) / 2`.
    """
    means, slopes = np.empty((len(sites), 2)), np.empty((len(sites), PARTS))

    def information(low: int, high: int) -> Floats:
        return _condition(records, paths[low:high], prior, sites, *_room(paths), means, slopes)

    return means, slopes, sum_parts(information, len(paths))


def sum_pairs(records: Records, paths: Ints, prior: Covariance, sites: Floats, *, in_order: bool) -> Floats:
    """(K, K, 4): for the covariance of standings a and b, the score, its slope, its square by student.

    They count a record that holds a and not b with a later one that holds b and not a. If `in_order`, the
    first must have ended before the student met b.
    """

    def sums(low: int, high: int) -> Floats:
        found, own = np.zeros((*prior.links.shape, 4)), np.zeros(prior.links.shape)
        _sum_pairs(records, paths[low:high], prior, sites, *_room(paths), in_order, found, own)
        return found

    return sum_parts(sums, len(paths))


def from_earlier(records: Records, paths: Ints, prior: Covariance, sites: Floats) -> Floats:
    """(C, 2): each record's log-odds, as the earlier records of its path alone have it."""
    expected = np.empty_like(sites)
    _from_earlier(records, paths, prior, sites, *_room(paths), expected)
    return expected


def _room(paths: Ints) -> tuple[Floats, Floats]:
    """For the parts of one path's covariance, and for their sum."""
    room = squares(PARTS + 1, np.diff(paths).max(initial=1))
    return room[:PARTS], room[PARTS]


@kernel
def _covariance(
    records: Records, prior: Covariance, sites: Floats, start: int, end: int,
    parts: Floats, lower: Floats, loading: Floats,
) -> None:  # fmt: skip
    """For one path, the lower triangles of each part, (PARTS, n, n), and of the covariance of its sites.

    A link joins work that ended to a skill that was met later. Work done side by side shares too much else.
    """
    is_unordered, tag_start = prior.fading[0, 0] == 0, records.tag_start[start : end + 1]
    begun, ended, first = records.begun[start:end], records.ended[start:end], tag_start[0]
    tag, share, record = records.tag[first:], records.share[first:], records.record[first:]
    ability, standing, links = prior.weights[ABILITY], prior.weights[STANDING], prior.weights[LINKS]
    quick, slow = prior.weights[QUICK_FORM], prior.weights[SLOW_FORM]
    for i in range(end - start):
        low, high, loading[i], own = tag_start[i] - first, tag_start[i + 1] - first, 0.0, 0.0
        for j in range(i + 1):
            parts[STANDING, i, j] = parts[LINKS, i, j] = 0.0
        for t in range(low, high):
            a, size, met_at = tag[t], share[t] * prior.deviations[tag[t]], records.met_at[first + t]
            loading[i] += share[t] * prior.loadings[a]
            own += size * prior.deviations[a]
            for u in range(high):
                k, b = np.uint64(record[u] - start), np.uint64(tag[u])
                both, is_earlier = (
                    size * share[u] * prior.deviations[b],
                    (ended[k] < met_at) | (is_unordered & (u < low)),
                )
                parts[STANDING, i, k] += both * prior.correlations[a, b]
                parts[LINKS, i, k] += both * prior.links[a, b] * is_earlier
        for j in range(i + 1):
            gap = np.uint64(min(begun[i] - begun[j], len(prior.fading) - 1))
            parts[ABILITY, i, j] = loading[i] * loading[j]
            parts[QUICK_FORM, i, j], parts[SLOW_FORM, i, j] = prior.fading[gap, 0], prior.fading[gap, 1]
            lower[i, j] = (
                ability * parts[ABILITY, i, j] + standing * parts[STANDING, i, j] + links * parts[LINKS, i, j]
                + quick * parts[QUICK_FORM, i, j] + slow * parts[SLOW_FORM, i, j]
            )  # fmt: skip
        parts[OWN, i, i] = own
        lower[i, i] += prior.weights[OWN] * own + 1 / sites[start + i, PRECISION]


@kernel
def _solve(
    records: Records, prior: Covariance, sites: Floats, start: int, end: int,
    parts: Floats, precision: Floats, residual: Floats, room: Floats,
) -> None:  # fmt: skip
    """One path's parts, P and r."""
    _covariance(records, prior, sites, start, end, parts, precision, room)
    invert(precision, end - start, residual, room)
    for i in range(end - start):
        room[i] = sites[start + i, MEAN]
    times(precision, room, end - start, residual)


@kernel
def _condition(
    records: Records, paths: Ints, prior: Covariance, sites: Floats,
    parts: Floats, precision: Floats, means: Floats, slopes: Floats,
) -> Floats:  # fmt: skip
    residual, answered = np.empty(len(precision)), np.empty(len(precision))
    moved, information = np.empty((PARTS, len(precision))), np.zeros((PARTS, PARTS))
    for path in range(len(paths)):
        start, count = paths[path, 0], paths[path, 1] - paths[path, 0]
        _solve(records, prior, sites, start, start + count, parts, precision, residual, answered)
        for i in range(count):
            for j in range(i):
                for part in range(PARTS):
                    parts[part, j, i] = parts[part, i, j]
        for i in range(count):
            means[start + i, MEAN], means[start + i, PRECISION] = residual[i], precision[i, i]
            for part in range(PARTS):
                product = trace = 0.0
                for j in range(count):
                    product += parts[part, i, j] * residual[j]
                    trace += parts[part, i, j] * precision[i, j]
                moved[part, i], slopes[start + i, part] = product, (residual[i] * product - trace) / 2
        for i in range(count):
            for part in range(PARTS):
                answer = 0.0
                for j in range(count):
                    answer += precision[i, j] * moved[part, j]
                for other in range(PARTS):
                    information[part, other] += moved[other, i] * answer / 2
    return information


@kernel
def _sum_pairs(
    records: Records, paths: Ints, prior: Covariance, sites: Floats,
    parts: Floats, precision: Floats, in_order: bool, sums: Floats, own: Floats,
) -> None:  # fmt: skip
    residual, room, holds = (
        np.empty(len(precision)),
        np.empty(len(precision)),
        np.zeros((len(own), len(precision))),
    )
    for path in range(len(paths)):
        start, end = paths[path, 0], paths[path, 1]
        _solve(records, prior, sites, start, end, parts, precision, residual, room)
        first, last = records.tag_start[start], records.tag_start[end]
        tag, record = (
            records.tag[first:last].astype(np.uint64),
            (records.record[first:last] - start).astype(np.uint64),
        )
        share, met_at, answer = records.share[first:last], records.met_at[first:last], np.empty(last - first)
        for t in range(tag.size):
            holds[tag[t], record[t]] = share[t]
        # How each record's residual answers to a rise in one of its own standings.
        for t in range(tag.size):
            total = 0.0
            for j in range(end - start):
                total += holds[tag[t], j] * precision[record[t], j]
            answer[t] = total * share[t]
        for t in range(tag.size):
            a, i, ended = tag[t], record[t], records.ended[records.record[first + t]] if in_order else -1
            for u in range(np.uint64(t + 1), np.uint64(tag.size)):
                b, j = tag[u], record[u]
                if ended >= met_at[u] or holds[a, j] + holds[b, i] > 0:
                    continue
                score = share[t] * share[u] * (residual[i] * residual[j] - precision[i, j]) + 1e-100
                before = own[a, b]
                sums[a, b, SCORE] += score
                sums[a, b, SLOPE] += answer[t] * answer[u]
                sums[a, b, SQUARE] += score * (2 * before + score)
                sums[a, b, STUDENTS] += before == 0
                own[a, b] = before + score
        for t in range(tag.size):
            holds[tag[t], record[t]] = 0.0
            for u in range(np.uint64(t + 1), np.uint64(tag.size)):
                own[tag[t], tag[u]] = 0.0


@kernel
def _from_earlier(
    records: Records, paths: Ints, prior: Covariance, sites: Floats,
    parts: Floats, factor: Floats, expected: Floats,
) -> None:  # fmt: skip
    whitened = np.empty(len(factor))
    for path in range(len(paths)):
        start, end = paths[path, 0], paths[path, 1]
        # The Cholesky factor of the covariance grows by a row a record, in place.
        _covariance(records, prior, sites, start, end, parts, factor, whitened)
        for i in range(end - start):
            c, mean, variance = start + i, 0.0, factor[i, i]
            for j in range(i):
                total = factor[i, j]
                for k in range(j):
                    total -= factor[i, k] * factor[j, k]
                total = factor[i, j] = total / factor[j, j]
                mean, variance = mean + total * whitened[j], variance - total * total
            expected[c, MEAN], expected[c, PRECISION] = mean, 1 / (variance - 1 / sites[c, PRECISION])
            factor[i, i] = math.sqrt(variance)
            whitened[i] = (sites[c, MEAN] - mean) / factor[i, i]
