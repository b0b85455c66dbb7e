"""A reader keeps 120 nights of one term, and subtracts and averages them to find a late student's answers.

Each night a classmate does one more revision exercise, which makes a new version. On night 61 the late
student answers 40 exercises by tossing a coin. Every wrong answer is tried again.
"""

import json
import re
from dataclasses import replace
from io import BytesIO
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from prereqflow.results import privacy
from prereqflow.results.cell_keys import CellRecords
from prereqflow.store.version_files import version_files
from tests.pipeline.blurring import exact_and_published, matrices_of
from tests.published import invented_draft, invented_graph

pytestmark = pytest.mark.slow

NIGHTS, CLASS, SKILLS = 120, 40, 4
QUIZ = [f"quiz-{number:02d}" for number in range(40)]
NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?")


def term(seed):
    """Every first attempt, with the night on which it arrives."""
    rng = np.random.default_rng(seed)
    exercises = [*QUIZ, *(f"revision-{number}" for number in range(SKILLS))]
    log = pd.DataFrame(
        [(f"{seed}-{s:02d}", s, name, n) for s in range(CLASS + 1) for n, name in enumerate(exercises)],
        columns=["student", "number", "exercise", "position"],
    )
    skill = np.where(
        log["position"] < len(QUIZ), log["position"] * SKILLS // len(QUIZ), log["position"] % SKILLS
    )
    is_late, is_quiz = log["number"] == CLASS, log["exercise"].isin(QUIZ)
    chance = np.where(rng.integers(0, SKILLS + 1, CLASS + 1)[log["number"]] > skill, 0.8, 0.25)
    log = log.assign(
        skill=[f"skill {k}" for k in skill],
        score=1.0 * (rng.random(len(log)) < np.where(is_late, 0.5, chance)),
        night=np.where(is_late, NIGHTS // 2, 0),
    )
    log.loc[~is_quiz & log["number"].between(10, CLASS - 1), "night"] = np.arange(NIGHTS)
    return log[is_quiz | ~is_late]


def play(log):
    """Each night's files, and the exercises' figures as they would be if the noise were drawn afresh."""
    files, afresh, previous = [], [], None
    for night in range(NIGHTS):
        rows = log[log["night"] <= night]
        exact, graph = exact_and_published(rows)
        draft = invented_draft(graph, data=str(night), students=rows["student"].nunique())
        steps = len(rows) + int((rows["score"] == 0).sum())
        sizes = {"responses": len(rows), "rows_left_out": {}} | dict.fromkeys(
            ["rows", "rows_used", "steps"], steps
        )
        files.append(
            version_files(replace(draft, counts=draft.counts.model_copy(update=sizes)), night + 1, previous)
        )
        previous = night + 1, graph
        # Other ids give other keys.
        rows = rows.assign(student=rows["student"] + f" {night}")
        alone = replace(invented_graph([]), exercises=exact.exercises)
        afresh.append(privacy.blur_graph(alone, CellRecords(matrices_of(rows))).exercises)
    return files, afresh


def figures_by_exercise(files):
    """Every number that a table, or a line of any other file, puts beside an exercise's name."""
    found = []
    for name, content in files.items():
        if name.endswith(".parquet"):
            if "exercise" in (table := pd.read_parquet(BytesIO(content))):
                found.append(table.groupby("exercise").mean(numeric_only=True).add_prefix(f"{name} "))
        else:
            lines = [line for line in re.split(r"<tr|\n\s*\{", content.decode()) if line.count("quiz-") == 1]
            numbers = {
                re.search(r"quiz-\d+", line)[0]: numbers_in(re.sub(r"quiz-\d+", "", line)) for line in lines
            }
            found.append(pd.DataFrame.from_dict(numbers, orient="index").add_prefix(f"{name} "))
    return pd.concat(found, axis=1)


def numbers_in(text):
    return [float(number.replace(",", "")) for number in NUMBER.findall(text)]


def guesses(nightly):
    """(guesses, 40) one from each figure and each sum of two, over one night each side and over all."""
    figures = pd.concat([table.reindex(QUIZ) for table in nightly], keys=range(NIGHTS)).select_dtypes(
        "number"
    )
    # Times the students a mean is a total, and its change is the newcomer's score.
    totals = figures.mul(figures.filter(like="students").iloc[:, 0], axis=0)
    figures = pd.concat([figures, totals.add_suffix(" total")], axis=1)
    found, night = [], NIGHTS // 2
    for span in (1, night):
        before, after = (
            figures.loc[start : start + span - 1].groupby(level=1).mean() for start in (night - span, night)
        )
        change = (after - before).loc[:, lambda table: table.std() > 1e-9]
        change = ((change - change.mean()) / change.std()).fillna(0).to_numpy().T
        found += [*change, *(a + b for a, b in combinations(change, 2))]
    return np.array(found) > 0


def best_score(guessed, answers):
    """With hindsight, which flatters the reader."""
    return int((guessed == answers).sum(axis=1).max())


def score_by_luck(guessed):
    """What the same guesses reach 1 time in 100 against coins that the published files never saw."""
    coins = np.random.default_rng(0).random((2000, len(QUIZ))) < 0.5
    return np.quantile([best_score(guessed, answers) for answers in coins], 0.99)


def row_counts(files):
    """The manifest's and the report's numbers that are large enough to count rows."""
    counts = json.loads(files["manifest.json"])["counts"]
    shown = re.findall(
        r"\d,\d{3}\b", re.sub(r"(?s)<(script|svg|style).*?</\1>", "", files["report.html"].decode())
    )
    return [number for number in numbers_in(" ".join([json.dumps(counts), *shown])) if number > 1000]


@pytest.fixture(scope="module")
def nights():
    log = term(seed=0)
    answers = log[log["number"] == CLASS].set_index("exercise")["score"][QUIZ].to_numpy() == 1
    return answers, *play(log)


def test_all_the_files_do_no_better_than_luck_where_fresh_noise_gives_the_answers_away(nights):
    answers, files, afresh = nights
    published = guesses([figures_by_exercise(night) for night in files])
    control = guesses([table.set_index("exercise") for table in afresh])

    assert best_score(control, answers) >= 36 > score_by_luck(control)
    assert best_score(published, answers) <= score_by_luck(published)


def test_no_count_of_rows_gives_the_number_of_mistakes(nights):
    answers, files, _ = nights
    before, after = (np.array(row_counts(night)) for night in files[NIGHTS // 2 - 1 : NIGHTS // 2 + 1])
    change = after - before
    # That night's classmate may have erred too.
    mistakes = (~answers).sum() + np.arange(2)

    assert len(change) > 5
    assert not np.isin(change[:, None] - change, mistakes).any()


def test_a_cell_that_does_not_change_gives_no_second_draw(nights):
    means = pd.concat([pd.read_parquet(BytesIO(night["exercises.parquet"])) for night in nights[1]])

    assert means.groupby("exercise")["mean_score"].nunique()[QUIZ].max() == 2
