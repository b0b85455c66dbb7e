"""Compiled loops."""

import numpy as np

from prereqflow.methods.mastery.arithmetic import *
from prereqflow.methods.mastery.model import *


@kernel
def response_evidence(responses, skill, own, exercises, weight, blend, direct, levels, ability):
    students, width = ability.shape
    out = np.zeros((LEVELS, students, width), single)
    lowest, total = np.empty(width, single), np.empty(width, single)
    for n in own:
        tags = responses.tag[responses.tag_start[n] : responses.tag_start[n + 1]]
        base, gain, trials = single(exercises[n, 0]), single(exercises[n, 1]), single(weight[n])
        share = single(1 / len(tags))
        for r in range(responses.start[n], responses.start[n + 1]):
            d, score = responses.student[r], responses.score[r]
            for p in range(width):
                lowest[p], total[p] = TOP, 0
            for j in tags:
                if j != skill:
                    for p in range(width):
                        other = single(levels[j, d, p])
                        lowest[p] = min(lowest[p], other)
                        total[p] += other
            for level in range(LEVELS):
                height = single(level)
                for p in range(width):
                    g = command(min(lowest[p], height), (total[p] + height) * share, blend)
                    out[level, d, p] += trials * log_likelihood(score, base + gain * g + direct * ability[d, p])
    flat = out.reshape(LEVELS, -1)
    e0, e1, e2, e3 = flat[0], flat[1], flat[2], flat[3]
    for i in range(len(e0)):
        best = max(max(e0[i], e1[i]), max(e2[i], e3[i]))
        e0[i], e1[i], e2[i], e3[i] = exp(e0[i] - best), exp(e1[i] - best), exp(e2[i] - best), exp(e3[i] - best)
    return flat


@kernel
def add_child(evidence, level, cap, theta, spread, ability, aptitude):
    b, a, c = single(theta[0]), single(theta[1]), single(theta[2])
    e0, e1, e2, e3 = evidence[0], evidence[1], evidence[2], evidence[3]
    for i in range(len(level)):
        ready = readiness(b + a * ability[i] + c * aptitude[i], spread)
        w0 = e0[i] * chance(level[i], np.uint8(0), ready)
        w1 = e1[i] * chance(level[i], min(cap[i], np.uint8(1)), ready)
        w2 = e2[i] * chance(level[i], min(cap[i], np.uint8(2)), ready)
        w3 = e3[i] * chance(level[i], cap[i], ready)
        scale = ONE / (w0 + w1 + w2 + w3)
        e0[i], e1[i], e2[i], e3[i] = w0 * scale, w1 * scale, w2 * scale, w3 * scale


@kernel
def normalise(evidence, cap, theta, spread, ability, aptitude):
    b, a, c = single(theta[0]), single(theta[1]), single(theta[2])
    e0, e1, e2, e3 = evidence[0], evidence[1], evidence[2], evidence[3]
    for i in range(len(cap)):
        ready = readiness(b + a * ability[i] + c * aptitude[i], spread)
        total = ZERO
        total += e0[i] * chance(np.uint8(0), cap[i], ready)
        total += e1[i] * chance(np.uint8(1), cap[i], ready)
        total += e2[i] * chance(np.uint8(2), cap[i], ready)
        total += e3[i] * chance(np.uint8(3), cap[i], ready)
        scale = ONE / total
        e0[i], e1[i], e2[i], e3[i] = e0[i] * scale, e1[i] * scale, e2[i] * scale, e3[i] * scale


@kernel
def draw_levels(evidence, cap, theta, spread, ability, aptitude, uniform, level):
    b, a, c = single(theta[0]), single(theta[1]), single(theta[2])
    e0, e1, e2, e3 = evidence[0], evidence[1], evidence[2], evidence[3]
    scores = np.empty((4, len(cap)), single)
    s0, s1, s2, s3 = scores[0], scores[1], scores[2], scores[3]
    for i in range(len(cap)):
        u1, u2, u3 = readiness(b + a * ability[i] + c * aptitude[i], spread)
        g1, g2, g3 = gates(cap[i])
        p1, p2, p3 = g1 * u1, g2 * u2, g3 * u3
        w0 = (ONE - p1) * e0[i]
        w1 = w0 + (p1 - p2) * e1[i]
        w2 = w1 + (p2 - p3) * e2[i]
        level[i] = np.uint8(uniform[i] > w0) + np.uint8(uniform[i] > w1) + np.uint8(uniform[i] > w2)
        d1, d2, d3 = p1 * (ONE - u1) * (e1[i] - e0[i]), p2 * (ONE - u2) * (e2[i] - e1[i]), p3 * (ONE - u3) * (e3[i] - e2[i])
        s0[i], s3[i] = d1 + d2 + d3, d1 - d3
    for i in range(len(cap)):
        s1[i], s2[i] = s0[i] * ability[i], s0[i] * aptitude[i]
    return scores


@kernel
def likelihood_ratios(evidence, cap, theta, spread, ability, aptitude):
    """Per student: mean ratio, mean square, three derivatives."""
    students, width = ability.shape
    b, a, c = single(theta[0]), single(theta[1]), single(theta[2])
    out = np.empty((5, students), single)
    for d in range(students):
        total, squares, by_b, by_a, by_c = ZERO, ZERO, ZERO, ZERO, ZERO
        for p in range(width):
            u1, u2, u3 = readiness(b + a * ability[d, p] + c * aptitude[d, p], spread)
            g1, g2, g3 = gates(cap[d, p])
            e0, e1, e2, e3 = evidence[0, d, p], evidence[1, d, p], evidence[2, d, p], evidence[3, d, p]
            t1, t2, t3 = g1 * u1 * (e1 - e0), g2 * u2 * (e2 - e1), g3 * u3 * (e3 - e2)
            ratio = max(e0 + t1 + t2 + t3, single(1e-6))
            slope = t1 * (ONE - u1) + t2 * (ONE - u2) + t3 * (ONE - u3)
            total += ratio
            squares += ratio * ratio
            by_b += slope
            by_a += slope * ability[d, p]
            by_c += slope * aptitude[d, p]
        out[0, d], out[1, d] = total / width, squares / width
        out[2, d], out[3, d], out[4, d] = by_b / width, by_a / width, by_c / width
    return out


@kernel
def weigh_move(odds, level, cap, theta, spread, ability, aptitude, new_ability, new_aptitude):
    b, a, c = single(theta[0]), single(theta[1]), single(theta[2])
    for i in range(len(odds)):
        old = chance(level[i], cap[i], readiness(b + a * ability[i] + c * aptitude[i], spread))
        new = chance(level[i], cap[i], readiness(b + a * new_ability[i] + c * new_aptitude[i], spread))
        odds[i] = min(odds[i] * new / old, single(1e25))


@kernel
def exercise_statistics(responses, exercises, weight, blend, direct, levels, ability, proposed):
    students, width = ability.shape
    sums = np.zeros((len(exercises), 10))
    change = np.zeros((students, width), single)
    lowest, total = np.empty(width, single), np.empty(width, single)
    for n in range(len(exercises)):
        tags = responses.tag[responses.tag_start[n] : responses.tag_start[n + 1]]
        base, gain, trials = single(exercises[n, 0]), single(exercises[n, 1]), single(weight[n])
        share = single(1 / len(tags))
        for r in range(responses.start[n], responses.start[n + 1]):
            d, score = responses.student[r], responses.score[r]
            for p in range(width):
                lowest[p], total[p] = TOP, 0
            for j in tags:
                for p in range(width):
                    other = single(levels[j, d, p])
                    lowest[p] = min(lowest[p], other)
                    total[p] += other
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = s8 = s9 = ZERO
            for p in range(width):
                g = command(lowest[p], total[p] * share, blend)
                gap = (total[p] * share - lowest[p]) * single(1 / TOP) * gain
                t = ability[d, p]
                logit = base + gain * g + direct * t
                right = sigmoid(logit)
                error, variance = score - right, right * (ONE - right)
                s0 += error
                s1 += error * g
                s2 += error * gap
                s3 += error * t
                s4 += variance
                s5 += variance * g * g
                s6 += variance * gap * gap
                s7 += variance * t * t
                s8 += variance * g
                s9 += error * error
                change[d, p] += trials * (log_likelihood(score, logit + direct * (proposed[d, p] - t)) - log_likelihood(score, logit))
            sums[n, 0] += s0
            sums[n, 1] += s1
            sums[n, 2] += s2
            sums[n, 3] += s3
            sums[n, 4] += s4
            sums[n, 5] += s5
            sums[n, 6] += s6
            sums[n, 7] += s7
            sums[n, 8] += s8
            sums[n, 9] += s9
    return sums / width, change
