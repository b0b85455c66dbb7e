"""A simulated cohort as the frames that `prereqflow.discover` takes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from prereqflow.simulate.course import LEAK, make_course
from prereqflow.simulate.families import DEFAULT_FAMILY
from prereqflow.simulate.students import attempts, cohort_generator


class Simulation(NamedTuple):
    responses: pd.DataFrame  # student, exercise, score, position
    q_matrix: pd.DataFrame  # exercise, skill
    reference: pd.DataFrame  # prerequisite, skill: the true graph, transitively reduced


def simulate(
    family: str = DEFAULT_FAMILY,
    *,
    seed: int,
    students: int = 438,
    exercises: int = 185,
    skills: int = 12,
    density: float = 0.21,
    sample: int = 0,
    leak: float = LEAK,
) -> Simulation:
    """`seed` fixes the course, and each `sample` is another cohort of it.

    A missing prerequisite multiplies the chance of gaining a skill by `leak`.
    """
    course = replace(make_course(family, seed, exercises, skills, multi_step=False), leak=leak)
    rng = cohort_generator(seed, sample, students, density)
    student_ids = pd.Index([f"s{d + 1}" for d in range(students)])
    exercise_ids = pd.Index([f"e{n + 1}" for n in range(exercises)])
    batches = []
    for batch in attempts(course, rng, students, density):
        parts = course.parts[batch.exercise]
        columns = {
            "student": student_ids[batch.student],
            "exercise": exercise_ids[batch.exercise],
            "score": rng.binomial(parts, batch.chance) / parts,
            "position": np.arange(len(parts)) - np.searchsorted(batch.student, batch.student) + 1,
        }
        batches.append(pd.DataFrame(columns))
    exercise, skill = np.nonzero(course.q)
    q_matrix = pd.DataFrame({"exercise": exercise_ids[exercise], "skill": np.array(course.skills)[skill]})
    return Simulation(pd.concat(batches, ignore_index=True), q_matrix, course.reference())
