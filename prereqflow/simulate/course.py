"""A random course: its skills, their true prerequisites, and its exercises."""

import zlib
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pandas as pd

from prereqflow.errors import UsageError
from prereqflow.methods.cohort import Bools, Floats, Ints
from prereqflow.simulate.families import Family, family_named

UNITS = 4  # so a path has at most three edges
TOPICS = 3
LEAK = 0.05  # a missing prerequisite multiplies the chance of gaining a skill by this
_SECOND_PARENT = 0.4
_SKILL_NAMES = (
    "Add signed numbers",
    "Order of operations",
    "Simplify fractions",
    "Combine like terms",
    "Distribute a factor",
    "Evaluate an expression",
    "Remove a constant",
    "Remove a coefficient",
    "Eliminate parentheses",
    "Collect variables on one side",
    "Solve an inequality",
    "Solve a system by substitution",
)


@dataclass(frozen=True)
class Course:
    """K skills and N exercises, both in the order in which they are taught."""

    family: Family
    skills: tuple[str, ...]
    gates: Bools  # (K, K) [a, b]: a is a direct prerequisite of b
    slope: Floats  # (K,) on ability
    ease: Floats  # (K,) the log-odds that an average student with its prerequisites has the skill
    topic: Ints  # (K,)
    q: Bools  # (N, K)
    unit: Ints  # (N,) the unit of the exercise's latest skill
    guess: Floats  # (N,)
    slip: Floats  # (N,)
    parts: Ints  # (N,) separately marked parts
    difficulty: Floats  # (N,) for continuous skills
    discrimination: Floats  # (N,) for continuous skills
    problem: Ints  # (N,) rising from 0; a student attempts all of a problem's exercises or none
    popularity: Floats  # (problems,)
    leak: float = LEAK

    def reference(self) -> pd.DataFrame:
        names = np.array(self.skills)
        prerequisite, skill = np.nonzero(self.gates)
        return pd.DataFrame({"prerequisite": names[prerequisite], "skill": names[skill]})


def make_course(name: str, seed: int, exercises: int, skills: int, *, multi_step: bool) -> Course:
    """With `multi_step`, a problem holds several differently tagged exercises, of one or more steps each."""
    family = family_named(name)
    if not 2 <= skills <= exercises:
        raise UsageError(
            f"a course needs 2 or more skills and an exercise a skill, not {skills} and {exercises}"
        )
    if seed < 0:
        raise UsageError(f"seed must be 0 or more, not {seed}")
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    skill_unit = np.arange(skills) * min(UNITS, skills) // skills
    gates = _gates(rng, skill_unit) if family.prerequisites else np.zeros((skills, skills), dtype=bool)
    # Gates make later skills rarer. Without gates they are made so outright, which is what fools a method.
    ease = rng.uniform(0.3, 1.5, skills) if family.prerequisites else -np.sort(rng.uniform(-1.5, 1.5, skills))

    q = np.zeros((exercises, skills), dtype=bool)
    for n, first in enumerate(rng.permutation(exercises) % skills):
        others = rng.choice(skills - 1, rng.integers(min(family.most_skills, skills)), replace=False)
        q[n, [first, *(first + 1 + others) % skills]] = True
    unit = (q * skill_unit).max(axis=1)
    q, unit = q[np.argsort(unit, kind="stable")], np.sort(unit)

    fewest_parts, most_parts = (2, 4) if family.partial_credit else (1, 2 if multi_step else 1)
    return Course(
        family=family,
        skills=_skill_names(skills),
        gates=gates,
        slope=rng.uniform(0.6, 1.5, skills),
        ease=ease,
        topic=rng.permutation(skills) % TOPICS,
        q=q,
        unit=unit,
        guess=rng.uniform(0.05, 0.3, exercises),
        slip=rng.uniform(0.05, 0.2, exercises),
        difficulty=rng.normal(0, 0.5, exercises),
        discrimination=rng.uniform(1.5, 2.5, exercises),
        parts=rng.integers(fewest_parts, most_parts + 1, exercises),
        problem=(problem := _problems(rng, q, unit) if multi_step else np.arange(exercises)),
        popularity=rng.lognormal(0, 0.4, problem[-1] + 1),
    )


def _gates(rng: np.random.Generator, unit: Ints) -> Bools:
    """Each skill past the first unit needs one skill of the unit before, and perhaps another earlier one."""
    graph = nx.empty_graph(len(unit), create_using=nx.DiGraph)
    for skill in np.flatnonzero(unit):
        graph.add_edge(rng.choice(np.flatnonzero(unit == unit[skill] - 1)), skill)
        if rng.random() < _SECOND_PARENT:
            graph.add_edge(rng.choice(np.flatnonzero(unit < unit[skill])), skill)
    return nx.to_numpy_array(nx.transitive_reduction(graph), nodelist=range(len(unit)), dtype=bool)


def _problems(rng: np.random.Generator, q: Bools, unit: Ints) -> Ints:
    """Runs of up to four exercises of one unit, no two of them with the same skills."""
    problem = np.zeros(len(q), dtype=np.int64)
    first, size = 0, rng.integers(2, 5)
    for n in range(1, len(q)):
        if n - first == size or unit[n] != unit[first] or (q[first:n] == q[n]).all(axis=1).any():
            first, size = n, rng.integers(2, 5)
        problem[n] = problem[n - 1] + (first == n)
    return problem


def _skill_names(skills: int) -> tuple[str, ...]:
    known = len(_SKILL_NAMES)
    if skills <= known:
        return _SKILL_NAMES[:skills]
    return tuple(f"{_SKILL_NAMES[k % known]} {k // known + 1}" for k in range(skills))
