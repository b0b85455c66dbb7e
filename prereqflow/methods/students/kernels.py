"""The loops of the student model: expectation propagation, one path of records at a time.

A record's responses share one hidden log-odds. Their likelihood is replaced by a normal stand-in, a site,
which is fitted where the student's other records, the cavity, expect that log-odds to lie. Given the sites
y, a path is normal with precision P. With the residuals r = P y, the log-likelihood's slope in any part K
of the covariance is `sum(K * (r r' - P)) / 2`.
"""

import math
from typing import NamedTuple

import numpy as np

from prereqflow.methods.cohort import Floats, Ints
from prereqflow.methods.compiled import invert, kernel, times
from prereqflow.methods.students.records import MOST_TURNS, Records

# The parts of the covariance of a student's records. A record shares `OWN` with no other.
PARTS = 6
ABILITY, STANDING, OWN, LINKS, QUICK_FORM, SLOW_FORM = range(PARTS)
SCORE, SLOPE, SQUARE, STUDENTS = range(4)  # the sums for a pair of skills
MEAN, PRECISION = range(2)

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
_LOG_WEIGHTS = np.log(_WEIGHTS) + _NODES**2 / 2
_LEAST_PRECISION = 0.01


class Covariance(NamedTuple):
    """Of a student's records: the sum of the parts, each times its weight."""

    weights: Floats  # (PARTS,)
    loadings: Floats  # (K,) on ability, about 1
    deviations: Floats  # (K,) of the standings, about 1
    correlations: Floats  # (K, K) of the standings
    links: Floats  # (K, K) 1 for the pairs that share one more covariance, either way round
    fading: Floats  # (gaps, 2) of quick and slow form; the last row holds for all longer gaps


class Answers(NamedTuple):
    """Responses of one kind are to one exercise, after about as much practice."""

    kind: Ints  # by response
    odds: Floats  # by kind: against a right answer, where the record's log-odds is 0
    trials: Floats  # by kind: how many right-or-wrong answers the score is worth


@kernel
def update_sites(records: Records, answers: Answers, cavities: Floats, sites: Floats) -> Floats:
    """Give each site, (C, 2), the moments of its cavity times the true likelihood, in place.

    Returns (kinds, 3): the sums of the chance, of its square, and of the score times it, as now expected.
    """
    start, score, kind, nodes = records.response_start, records.score, answers.kind, _NODES.size
    sums, chances = np.zeros((answers.odds.size, 3)), np.empty((MOST_TURNS, nodes))
    against, log_weight, weight = np.empty(nodes), np.empty(nodes), np.empty(nodes)
    for c in range(start.size - 1):
        mean, precision = cavities[c, MEAN], cavities[c, PRECISION]
        joint = precision + sites[c, PRECISION]
        centre = (precision * mean + sites[c, PRECISION] * sites[c, MEAN]) / joint
        width = 1.1 / math.sqrt(joint)
        for n in range(nodes):
            x = centre + width * _NODES[n]
            against[n], log_weight[n] = math.exp(-x), _LOG_WEIGHTS[n] - precision * (x - mean) ** 2 / 2
            weight[n] = 1.0
        for r in range(start[c], start[c + 1]):
            turn, right, odds, trials = r - start[c], score[r], answers.odds[kind[r]], answers.trials[kind[r]]
            for n in range(nodes):
                chances[turn, n] = 1 / (1 + odds * against[n])
            if trials == 1 and right * (1 - right) == 0:  # The same as below, without a logarithm.
                for n in range(nodes):
                    weight[n] *= 1 - right + (2 * right - 1) * chances[turn, n]
            else:
                for n in range(nodes):
                    log_weight[n] += trials * (math.log(chances[turn, n]) - (1 - right) * width * _NODES[n])
        highest, total, first, second = -1e300, 0.0, 0.0, 0.0
        for n in range(nodes):
            highest = max(highest, log_weight[n])
        for n in range(nodes):
            weight[n] = weight[n] * math.exp(log_weight[n] - highest) + 1e-300
            total += weight[n]
        for n in range(nodes):
            weight[n] /= total
            first, second = first + weight[n] * _NODES[n], second + weight[n] * _NODES[n] ** 2
        # Nodes that miss a narrow likelihood would give it no width at all.
        posterior, variance = centre + width * first, width**2 * max(second - first**2, 1 / 8)
        sites[c, PRECISION] = max(1 / variance - precision, _LEAST_PRECISION)
        sites[c, MEAN] = posterior + (posterior - mean) * precision / sites[c, PRECISION]
        for r in range(start[c], start[c + 1]):
            chance, square = 0.0, 0.0
            for n in range(nodes):
                part = weight[n] * chances[r - start[c], n]
                chance, square = chance + part, square + part * chances[r - start[c], n]
            sums[kind[r], 0] += chance
            sums[kind[r], 1] += square
            sums[kind[r], 2] += chance * score[r]
    return sums


@kernel
def _covariance(
    records: Records, prior: Covariance, sites: Floats, start: int, end: int,
    parts: Floats, lower: Floats, loading: Floats,
) -> None:  # fmt: skip
    """For one path, the lower triangles of each part, (n, n, PARTS), and of the covariance of its sites.

    A link joins work that ended to a skill that was met later. Work done side by side shares too much else.
    """
    is_unordered = prior.fading[0, 0] == 0
    tag_start, tag, share, count = records.tag_start, records.tag, records.share, end - start
    for i in range(count):
        loading[i] = 0.0
        for t in range(tag_start[start + i], tag_start[start + i + 1]):
            loading[i] += share[t] * prior.loadings[tag[t]]
        for j in range(i + 1):
            gap = min(records.begun[start + i] - records.begun[start + j], len(prior.fading) - 1)
            parts[i, j, ABILITY] = loading[i] * loading[j]
            parts[i, j, STANDING] = parts[i, j, OWN] = parts[i, j, LINKS] = 0.0
            parts[i, j, QUICK_FORM], parts[i, j, SLOW_FORM] = prior.fading[gap, 0], prior.fading[gap, 1]
        for t in range(tag_start[start + i], tag_start[start + i + 1]):
            a, size = tag[t], share[t] * prior.deviations[tag[t]]
            parts[i, i, OWN] += size * prior.deviations[a]
            for u in range(tag_start[start], tag_start[start + i + 1]):
                j, both = records.record[u] - start, size * share[u] * prior.deviations[tag[u]]
                parts[i, j, STANDING] += both * prior.correlations[a, tag[u]]
                if records.ended[start + j] < records.met_at[t] or (is_unordered and j < i):
                    parts[i, j, LINKS] += both * prior.links[a, tag[u]]
        for j in range(i + 1):
            total = 0.0
            for part in range(PARTS):
                total += prior.weights[part] * parts[i, j, part]
            lower[i, j] = total
        lower[i, i] += 1 / sites[start + i, PRECISION]


@kernel
def condition(
    records: Records, path_start: Ints, longest: int, prior: Covariance, sites: Floats
) -> tuple[Floats, Floats, Floats]:
    """Each record's r and P, (C, 2); its share of each part's slope, (C, PARTS); and the parts' information.

    That is the average information of Gilmour, Thompson and Cullis (1995), `(K r)' P (K r) / 2`.
    """
    means, slopes = np.empty((len(sites), 2)), np.zeros((len(sites), PARTS))
    parts, precision = np.empty((longest, longest, PARTS)), np.empty((longest, longest | 7))
    residual, moved, answered = np.empty(longest), np.empty((PARTS, longest)), np.empty(longest)
    information, values = np.zeros((PARTS, PARTS)), sites[:, MEAN].copy()
    for path in range(path_start.size - 1):
        start, count = path_start[path], path_start[path + 1] - path_start[path]
        _covariance(records, prior, sites, start, start + count, parts, precision, residual)
        invert(precision, count, residual)
        times(precision, values[start:], count, residual)
        for i in range(count):
            means[start + i, MEAN], means[start + i, PRECISION] = residual[i], precision[i, i]
            for part in range(PARTS):
                moved[part, i] = parts[i, i, part] * residual[i]
                slopes[start + i, part] = parts[i, i, part] * (residual[i] ** 2 - precision[i, i]) / 2
            for j in range(i):
                excess = (residual[i] * residual[j] - precision[i, j]) / 2
                for part in range(PARTS):
                    moved[part, i] += parts[i, j, part] * residual[j]
                    moved[part, j] += parts[i, j, part] * residual[i]
                    slopes[start + i, part] += parts[i, j, part] * excess
                    slopes[start + j, part] += parts[i, j, part] * excess
        for part in range(PARTS):
            times(precision, moved[part], count, answered)
            for other in range(PARTS):
                for i in range(count):
                    information[part, other] += moved[other, i] * answered[i] / 2
    return means, slopes, information


@kernel
def sum_pairs(
    records: Records, path_start: Ints, longest: int, prior: Covariance, sites: Floats, in_order: bool
) -> Floats:
    """(K, K, 4): for the covariance of standings a and b, the score, its slope, its square by student.

    They count a record that holds a and not b with a later one that holds b and not a. If `in_order`, the
    first must have ended before the student met b.
    """
    tag_start, tag, share, skills = records.tag_start, records.tag, records.share, prior.loadings.size
    parts, precision = np.empty((longest, longest, PARTS)), np.empty((longest, longest | 7))
    residual, answer, holds = np.empty(longest), np.empty(tag.size), np.zeros((skills, longest))
    sums, own, values = np.zeros((skills, skills, 4)), np.zeros((skills, skills)), sites[:, MEAN].copy()
    for path in range(path_start.size - 1):
        start, end = path_start[path], path_start[path + 1]
        _covariance(records, prior, sites, start, end, parts, precision, residual)
        invert(precision, end - start, residual)
        times(precision, values[start:], end - start, residual)
        first, last = tag_start[start], tag_start[end]
        for t in range(first, last):
            holds[tag[t], records.record[t] - start] = share[t]
        # How each record's residual answers to a rise in one of its own standings.
        for t in range(first, last):
            total, i = 0.0, records.record[t] - start
            for j in range(end - start):
                total += holds[tag[t], j] * precision[i, j]
            answer[t] = total * share[t]
        for t in range(first, last):
            a, i = tag[t], records.record[t] - start
            for u in range(tag_start[start + i + 1], last):
                b, j = tag[u], records.record[u] - start
                if holds[a, j] + holds[b, i] > 0 or (
                    in_order and records.ended[start + i] >= records.met_at[u]
                ):
                    continue
                score = share[t] * share[u] * (residual[i] * residual[j] - precision[i, j]) + 1e-100
                slope = answer[t] * answer[u]
                sums[a, b, SCORE] += score
                sums[a, b, SLOPE] += slope
                sums[a, b, SQUARE] += score * (2 * own[a, b] + score)
                sums[a, b, STUDENTS] += own[a, b] == 0
                own[a, b] += score
        for t in range(first, last):
            holds[tag[t], records.record[t] - start] = 0.0
            for u in range(t + 1, last):
                own[tag[t], tag[u]] = 0.0
    return sums


@kernel
def from_earlier(
    records: Records, path_start: Ints, longest: int, prior: Covariance, sites: Floats
) -> Floats:
    """(C, 2): each record's log-odds, as the earlier records of its path alone have it."""
    parts, factor = np.empty((longest, longest, PARTS)), np.empty((longest, longest | 7))
    expected, whitened = np.empty_like(sites), np.empty(longest)
    for path in range(path_start.size - 1):
        start, end = path_start[path], path_start[path + 1]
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
    return expected
