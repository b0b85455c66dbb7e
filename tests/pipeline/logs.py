"""Small invented logs in which adding comes before multiplying, and that before powers."""

import json
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

SKILLS = ["add", "multiply", "powers"]
STUDENT = "zq81xk"  # in every student id, so that a leak can be searched for


def responses(students=150, seed=0, **columns):
    rng = np.random.default_rng(seed)
    level = rng.integers(0, 4, students)
    rows = [
        (f"{STUDENT}{s:04d}", f"{skill}-{n}", skill, int(rng.random() < (0.9 if level[s] > k else 0.15)))
        for s in range(students)
        for k, skill in enumerate(SKILLS)
        for n in range(6)
    ]
    return pd.DataFrame(rows, columns=["student", "exercise", "skill", "score"]).assign(**columns)


def write_log(path="log.csv", *frames):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pd.concat(frames or [responses()]).to_csv(path, index=False)
    return Path(path)


def write_settings(*logs, extra=""):
    sources = "".join(f'[[sources]]\npaths = ["{log}"]\n' for log in logs)
    Path("prereqflow.toml").write_text(f"{sources}{extra}")
    return Path("prereqflow.toml").absolute()


def in_force(out="published"):
    """`current.parquet`, as plain DuckDB reads it."""
    rows = duckdb.connect().sql(f"select course, term, version from '{out}/current.parquet'").fetchall()
    return {(course, term): version for course, term, version in rows}


def versions(out="published"):
    return sorted(str(path.relative_to(f"{out}/graphs")) for path in Path(out).glob("graphs/*/*/*"))


def manifest(version="default/default/v0001"):
    return json.loads(Path("published/graphs", version, "manifest.json").read_text())


def files_holding(text, folder):
    """Files in which the text stands, Parquet's compressed pages included."""
    found = []
    for path in filter(Path.is_file, Path(folder).rglob("*")):
        content = pd.read_parquet(path).to_csv().encode() if path.suffix == ".parquet" else b""
        if text.encode() in content + path.read_bytes():
            found.append(path)
    return found
