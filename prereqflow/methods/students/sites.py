"""The sites of the student model, which expectation propagation fits.

A record's responses share one hidden log-odds. Their likelihood is replaced by a normal stand-in, a site,
which is fitted where the student's other records, the cavity, expect that log-odds to lie.
"""

import math
from typing import NamedTuple

import numpy as np

from prereqflow.methods.cohort import Floats, Ints
from prereqflow.methods.compiled import kernel
from prereqflow.methods.parts import sum_parts
from prereqflow.methods.students.records import MOST_TURNS, Records

MEAN, PRECISION = range(2)

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
_LOG_WEIGHTS = np.log(_WEIGHTS) + _NODES**2 / 2
_LEAST_PRECISION = 0.01


class Answers(NamedTuple):
    """Responses of one kind are to one exercise, after about as much practice."""

    kind: Ints  # by response
    odds: Floats  # by kind: against a right answer, where the record's log-odds is 0
    trials: Floats  # by kind: how many right-or-wrong answers the score is worth


def update_sites(records: Records, answers: Answers, cavities: Floats, sites: Floats) -> Floats:
    """Give each site, (C, 2), the moments of its cavity times the true likelihood, in place.

    Returns (kinds, 3): the sums of the chance, of its square, and of the score times it, as now expected.
    """

    def sums(low: int, high: int) -> Floats:
        start = records.response_start[low : high + 1]
        return _update_sites(start, records.score, answers, cavities[low:high], sites[low:high])

    return sum_parts(sums, len(sites))


@kernel
def _update_sites(start: Ints, score: Floats, answers: Answers, cavities: Floats, sites: Floats) -> Floats:
    kind, nodes = answers.kind, _NODES.size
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
