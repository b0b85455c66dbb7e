"""The export of a large tutor, whose students each work through a part of one course map."""

from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.signal import lfilter
from scipy.special import expit

from prereqflow.methods.cohort import Floats, Ints
from prereqflow.methods.cohort.episodes import changes

_UNIT, _PROBLEMS = 40, 8  # skills a unit, and problems a skill
_PLANTED, _CARRY_OVER = 0.5, 0.6  # the share of the map's links, and their correlation
# Junyi's students meet 14 of 117 skills and answer 8 times on each, both with long tails. These stay longer.
_VISITS, _TURNS = 22, 7
_SKIPPED, _REVISITS, _ELSEWHERE = 0.1, 0.15, 0.03  # shares of the visits
_WALKS, _BATCH = 200, 4096
_EXPORT = """
copy (
    select
        'u' || hex(hash(student)) as user_id,
        'p' || (100000 + problem) as problem_id,
        'Skill ' || (problem // {problems}) as skill,
        correct::int as correct,
        timestamp '2025-09-01' + to_seconds(second) as timestamp,
        seconds_taken,
        hints_used
    from log order by second, student
) to '{path}'
"""


def write_tutor_log(path: Path, *, seed: int, skills: int, responses: int) -> pd.DataFrame:
    """A CSV file in the order of time. Returns the planted `prerequisite, skill`."""
    rng = np.random.default_rng(seed)
    lead_in = _course_map(rng, skills)
    planted = (lead_in >= 0) & (rng.random(skills) < _PLANTED)
    student, skill = _visits(rng, lead_in, int(1.1 * responses / _TURNS))
    level = _levels(rng, np.where(planted, lead_in, -1), student, skill)

    visit = np.repeat(np.arange(len(skill)), rng.negative_binomial(2, 2 / (_TURNS + 1), len(skill)) + 1)
    visit = visit[:responses]
    student, problem = student[visit], skill[visit] * _PROBLEMS + rng.integers(_PROBLEMS, size=len(visit))
    ease = np.repeat(rng.normal(0.7, 0.6, skills), _PROBLEMS) + rng.normal(0, 0.4, skills * _PROBLEMS)
    practice = 0.35 * np.log1p(_running(np.ones_like(visit), visit).clip(max=12))
    form = lfilter([0.09], [1, -0.975], rng.normal(size=len(visit)))
    correct = rng.random(len(visit)) < expit(ease[problem] + level[visit] + practice - 0.5 + form)

    taken = rng.integers(4, 90, len(visit))
    pause = changes(visit) * rng.integers(60, 200_000, len(skill))[visit]
    log = {
        "student": student,
        "problem": problem,
        "correct": correct,
        "second": rng.integers(10**7, size=student[-1] + 1)[student] + _running(taken + pause, student),
        "seconds_taken": taken,
        "hints_used": ~correct * (taken % 3),
    }
    with duckdb.connect() as connection:
        connection.register("log", pa.table(log))
        connection.execute(_EXPORT.format(problems=_PROBLEMS, path=str(path).replace("'", "''")))
    ends = {"prerequisite": lead_in[planted], "skill": np.flatnonzero(planted)}
    return pd.DataFrame(ends).map("Skill {}".format)


def _course_map(rng: np.random.Generator, skills: int) -> Ints:
    """Each skill's lead-in: one just before it in its unit, or for a unit's first, one of an earlier unit."""
    skill = np.arange(skills)
    reach = np.where(skill % _UNIT > 0, (skill % _UNIT).clip(max=3), skill.clip(max=3 * _UNIT))
    return skill - 1 - (rng.random(skills) * reach).astype(int)


def _visits(rng: np.random.Generator, lead_in: Ints, count: int) -> tuple[Ints, Ints]:
    """Students follow a branch to its end and then take another, skipping, going back and straying."""
    walks = np.array([_walk(rng, lead_in) for _ in range(_WALKS)])
    stays = rng.lognormal(np.log(_VISITS) - 0.4, 0.9, 2 * count // _VISITS).astype(int) + 1
    student = np.repeat(np.arange(len(stays)), stays)[:count]
    leg = np.cumsum(changes(student) | (rng.random(count) < _ELSEWHERE)) - 1
    popularity = rng.lognormal(0, 0.7, len(lead_in)) * np.where(np.arange(len(lead_in)) % _UNIT, 1, 10)
    start = rng.choice(len(lead_in), leg[-1] + 1, p=popularity / popularity.sum())[leg]
    walk, back = rng.integers(_WALKS, size=student[-1] + 1)[student], rng.random(count) < _REVISITS
    ahead = _running(~back * (1 + (rng.random(count) < _SKIPPED)), leg) - 1
    place = np.argsort(walks)[walk, start] + (ahead - back * rng.integers(1, 6, count)).clip(0)
    return student, walks[walk, place % len(lead_in)]


def _walk(rng: np.random.Generator, lead_in: Ints) -> list[int]:
    onward: dict[int, list[int]] = {}
    for skill in rng.permutation(len(lead_in)).tolist():
        onward.setdefault(lead_in[skill], []).append(skill)
    walk, waiting = [], onward[-1]
    while waiting:
        walk.append(waiting.pop())
        waiting += onward.get(walk[-1], [])
    return walk


def _levels(rng: np.random.Generator, prerequisite: Ints, student: Ints, skill: Ints) -> Floats:
    """Each visit's log-odds from ability and standing, at the sizes that `simulate.replay` draws."""
    standings = []
    for batch in np.split(np.arange(len(student)), np.flatnonzero(changes(student // _BATCH))[1:]):
        drawn = rng.standard_normal((len(prerequisite), _BATCH), dtype=np.float32)
        for k in np.flatnonzero(prerequisite >= 0):
            drawn[k] = _CARRY_OVER * drawn[prerequisite[k]] + np.sqrt(1 - _CARRY_OVER**2) * drawn[k]
        standings.append(drawn[skill[batch], student[batch] % _BATCH])
    ability = rng.normal(0, 0.8, student[-1] + 1)[student] * rng.uniform(0.7, 1.3, len(prerequisite))[skill]
    return ability + 0.85 * np.concatenate(standings)


def _running(values: Ints, group: Ints) -> Ints:
    return pd.Series(values).groupby(group, sort=False).cumsum().to_numpy()
