"""The files that the manual speaks of, for an invented algebra course."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd

from tests.fixtures import ADD, COMBINE, DISTRIBUTE, PLOT, SOLVE

# Each skill's prerequisites, in the order of teaching.
FALL = {ADD: [], COMBINE: [ADD], DISTRIBUTE: [], SOLVE: [COMBINE, DISTRIBUTE], PLOT: []}
SPRING = FALL | {DISTRIBUTE: [ADD], SOLVE: [COMBINE]}
EXERCISES = 6


def responses(needs, *, seed, students=300):
    rng, has, parts = np.random.default_rng(seed), {}, []
    for skill, prerequisites in needs.items():
        has[skill] = np.all([rng.random(students) < 0.7, *(has[one] for one in prerequisites)], axis=0)
        for number in range(EXERCISES):
            part = {
                "student": [f"s{seed}{student:03d}" for student in range(students)],
                "exercise": f"{skill} {number + 1}",
                "skill": skill,
                "score": (rng.random(students) < np.where(has[skill], 0.9, 0.15)).astype(int),
                "time": pd.Timestamp("2025-09-01 09:30") + pd.Timedelta(days=len(parts)),
            }
            parts.append(pd.DataFrame(part))
    return pd.concat(parts, ignore_index=True)


def transcript(students=120):
    rng = np.random.default_rng(0)
    ability = rng.normal(size=students)
    taken = {"MATH 101": "Fall 2021", "PHYS 101": "Fall 2021", "MATH 102": "Spring 2022"}
    rows = [
        (1001 + student, course, term, "FDCBA"[int(np.clip(3 + ability[student] + rng.normal(), 0, 4))])
        for student in range(students)
        for course, term in taken.items()
    ]
    return pd.DataFrame(rows, columns=["student", "course", "term", "grade"])


def write_files(folder):
    log = responses(FALL, seed=1)
    q_matrix = log[["exercise", "skill"]].drop_duplicates()
    links = [(prerequisite, skill) for skill in FALL for prerequisite in FALL[skill]]
    tables = {
        "log.csv": log,
        "q_matrix.csv": q_matrix,
        "map.csv": pd.DataFrame(links, columns=["prerequisite", "skill"]),
        "grades.csv": transcript(),
    }
    for name, table in tables.items():
        table.to_csv(folder / name, index=False)
    log.drop(columns="skill").to_parquet(folder / "responses.parquet")
    headings = ["Anon Student Id", "Problem Name", "KC(Textbook)", "Correct First Attempt", "Step Start Time"]
    steps = log.set_axis(headings, axis="columns").assign(**{"Step Name": "answer"})
    steps.to_csv(folder / "log.txt", sep="\t", index=False)
    (folder / "answer.txt").write_text("".join(f"{a} -> {b}\n" for a, b in links) + "END\n")
    with closing(sqlite3.connect(folder / "warehouse.sqlite")) as connection:
        log.to_sql("responses", connection, index=False)
