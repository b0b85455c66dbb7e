"""Planted faults in exercises, tags and skills, each beside what the untouched log gives."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import prereqflow
from benchmarks.accuracy.plan import ABSENT, Plan, Record, table
from benchmarks.real_logs import read_log
from prereqflow.methods.cohort import make_cohort
from prereqflow.methods.students.levels import find_levels
from prereqflow.methods.students.tagging import judge_tags
from prereqflow.methods.study import Sample
from prereqflow.results.graph import ExerciseFlag
from prereqflow.settings.methods import SearchSettings
from prereqflow.simulate import DEFAULT_FAMILY, simulate
from prereqflow.simulate.mistag import mistag

_MISTAKES = {"none": (0.0, False), "all tags": (0.15, False), "one tag": (0.15, True)}
_FAMILIES = (DEFAULT_FAMILY, "single-skill", "partial-credit", "syllabus", "continuous")
_LOGS = ("assist09", "statics")
_CLASS, _BUSY = 150, 50  # students


def mistagged(plan: Plan) -> Iterator[str]:
    results = plan.run(_simulated_trial, _FAMILIES, _MISTAKES, plan.seeds)
    yield _mistag_table(f"Mistakes in 15% of the exercises, {len(plan.seeds)} seeds:", results)


def real_tags(plan: Plan) -> Iterator[str]:
    if not (logs := [plan.data / name for name in _LOGS if (plan.data / name).is_dir()]):
        yield ABSENT
        return
    results = [
        plan.run(_real_trial, logs, [0.0], [0]),
        plan.run(_real_trial, logs, [0.1], plan.some_seeds(3)),
    ]
    yield _mistag_table("Mistakes in a tenth of the busy exercises:", pd.concat(results))
    results = plan.run(_class_trial, logs, _FAULTS, plan.seeds)
    yield table(
        f"One fault among {_CLASS} students who met it, {len(plan.seeds)} samples. The control is the share "
        "of the other skills or exercises with the same flag:",
        ["Log", "Fault", "Found", "Control"],
        (
            [*key, x["found"].mean(), f"{x['control'].mean():.1%}"]
            for key, x in results.groupby(["log", "fault"])
        ),
    )


def _mistag_table(title: str, results: pd.DataFrame) -> str:
    return table(
        title,
        ["Course", "Wrong", "Any flag", "Recall", "Precision", "Suggestion right"],
        (
            [
                *key,
                f"{x['any'].mean():.1%}",
                x.loc[x["wrong"], "flagged"].mean(),
                *(x.loc[x["flagged"] & x["wrong"].any(), ["wrong", "right"]].mean()),
            ]
            for key, x in results.groupby(["course", "mistake"], sort=False)
        ),
    )


def _discover(responses: pd.DataFrame, q_matrix: pd.DataFrame) -> prereqflow.Graph:
    with warnings.catch_warnings(action="ignore"):
        # These columns are the same under every method, and this is the quickest.
        return prereqflow.discover(responses, q_matrix, "eps", progress=False)


def _flags(found: pd.DataFrame, true: pd.DataFrame, wrong: set[str]) -> pd.DataFrame:
    tags = set(true[["exercise", "skill"]].astype(str).itertuples(index=False))
    columns = {
        "wrong": found["exercise"].isin(map(str, wrong)),
        "any": found["flag"].notna(),
        "flagged": found["flag"] == ExerciseFlag.MISTAGGED,
        "right": [tag in tags for tag in zip(found["exercise"], found["suggested_skill"], strict=True)],
    }
    return pd.DataFrame(columns)


def _simulated_trial(family: str, mistake: str, seed: int) -> list[Record]:
    responses, true, _ = simulate(family, seed=seed)
    share, one_tag = _MISTAKES[mistake]
    q_matrix, wrong = mistag(true, share, seed=seed, one_tag=one_tag)
    cohort = make_cohort(responses, q_matrix)  # With no order, so that scores alone decide.
    levels = find_levels(cohort, Sample(cohort, SearchSettings()).standings.model)
    suggested = np.array([*cohort.skills, None])[judge_tags(levels, cohort.q.any(axis=1)).suggested]
    flag = np.where(pd.isna(suggested), None, ExerciseFlag.MISTAGGED.value)
    found = pd.DataFrame({"exercise": cohort.exercises, "flag": flag, "suggested_skill": suggested})
    return _flags(found, true, wrong).assign(course=family, mistake=mistake).to_dict("records")


def _real_trial(folder: Path, share: float, seed: int) -> list[Record]:
    responses, true = read_log(folder)
    students = responses.groupby("exercise")["student"].nunique()
    q_matrix, wrong = mistag(true, share, seed=seed, among=students.index[students >= _BUSY])
    flags = _flags(_discover(responses, q_matrix).exercises, true, wrong)
    return flags.assign(course=folder.name, mistake=f"{share:.0%}").to_dict("records")


def _class_trial(folder: Path, fault: str, seed: int) -> list[Record]:
    responses, q_matrix = read_log(folder)
    found, control = _FAULTS[fault](responses, q_matrix.astype({"skill": str}), np.random.default_rng(seed))
    return [{"log": folder.name, "fault": fault, "found": found, "control": control}]


def _class_of(
    work: pd.DataFrame, column: str, size: int, rng: np.random.Generator
) -> tuple[list, np.ndarray]:
    """That many random skills or exercises, and a class of students who met them all."""
    met = work.groupby(column)["student"].agg(set)
    met = met[met.map(len) >= _CLASS]
    while True:
        chosen = rng.choice(met.index, size, replace=False).tolist()
        if len(students := sorted(set.intersection(*met[chosen]))) >= _CLASS:
            return chosen, rng.choice(students, _CLASS, replace=False)


def _halved(responses: pd.DataFrame, q_matrix: pd.DataFrame, rng: np.random.Generator) -> tuple[bool, float]:
    divisible = q_matrix.groupby("skill").filter(lambda tags: len(tags) >= 6)
    [skill], students = _class_of(responses.merge(divisible), "skill", 1, rng)
    tags = rng.permutation(q_matrix.index[q_matrix["skill"] == skill])
    q_matrix.loc[tags[::2], "skill"] = "other half"
    skills = _discover(responses[responses["student"].isin(students)], q_matrix).skills
    planted = skills["skill"].isin([skill, "other half"])
    found = skills.loc[planted, "merge_with"].isin([skill, "other half"]).any()
    return found, skills.loc[~planted, "merge_with"].notna().mean()


def _lumped(responses: pd.DataFrame, q_matrix: pd.DataFrame, rng: np.random.Generator) -> tuple[bool, float]:
    both, students = _class_of(responses.merge(q_matrix), "skill", 2, rng)
    q_matrix = q_matrix.replace({"skill": dict.fromkeys(both, "both")}).drop_duplicates()
    skills = _discover(responses[responses["student"].isin(students)], q_matrix).skills
    split = skills.set_index("skill")["split"].notna()
    return split["both"], split.drop("both").mean()


def _reversed(
    responses: pd.DataFrame, q_matrix: pd.DataFrame, rng: np.random.Generator
) -> tuple[bool, float]:
    [exercise], students = _class_of(responses, "exercise", 1, rng)
    responses.loc[responses["exercise"] == exercise, "score"] = 1 - responses["score"]
    exercises = _discover(responses[responses["student"].isin(students)], q_matrix).exercises
    flagged = exercises.set_index("exercise")["flag"] == ExerciseFlag.REVERSED
    return flagged[str(exercise)], flagged.drop(str(exercise)).mean()


def _shuffled(
    responses: pd.DataFrame, q_matrix: pd.DataFrame, rng: np.random.Generator
) -> tuple[bool, float]:
    """The control is whether the shuffled tags win by two errors."""
    students = rng.choice(responses["student"].unique(), _CLASS, replace=False)
    shuffled, tags = q_matrix.copy(), q_matrix.sample(frac=0.2, random_state=rng)["skill"]
    shuffled.loc[tags.index, "skill"] = rng.permutation(tags)
    models = {"shuffled": shuffled.drop_duplicates(), "true": q_matrix}
    with warnings.catch_warnings(action="ignore"):
        true = (
            prereqflow.compare(responses[responses["student"].isin(students)], models)
            .set_index("model")
            .loc["true"]
        )
    return true["difference"] == 0, true["difference"] > 2 * true["error"]


_FAULTS = {
    "a skill split at random": _halved,
    "two skills lumped": _lumped,
    "a key reversed": _reversed,
    "a fifth of the tags shuffled": _shuffled,
}
