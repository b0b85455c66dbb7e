"""Other tools' predictions for held-out students: `python baselines.py NAME IN.csv OUT.csv`.

The log has `student, exercise, skill, score, position, held_out`, with one skill an exercise.
pyBKT 1.4 does not import beside today's scikit-learn, so this runs in an environment of its own:
`pip install pyBKT lightgbm "scikit-learn<1.6" "numpy<2" "pandas<2.3"`.
"""

import os
import runpy
import sys
import time

import numpy as np
import pandas as pd
from pyBKT.models import Model
from scipy import sparse
from sklearn.linear_model import LogisticRegression


def bkt(log: pd.DataFrame) -> pd.DataFrame:
    # pyBKT takes a skill's name for a pattern, so it gets numbers.
    names = [f"k{code:04d}" for code in pd.factorize(log["skill"])[0]]
    log = log.assign(user_id=log["student"], skill_name=names, order_id=log.index)
    log["correct"] = log["score"].round().astype(int)
    model = Model(seed=0, num_fits=1, parallel=False)
    model.fit(data=log[~log["held_out"]].copy())
    return model.predict(data=log[log["held_out"]].copy()).rename(columns={"correct_predictions": "chance"})


def logistic(log: pd.DataFrame) -> pd.DataFrame:
    """After Gervet et al. (2020): the exercise, the skill, and counts of attempts and of right answers."""

    def by(column: str, values: pd.Series) -> sparse.csr_matrix:
        return sparse.csr_matrix((values, (log.index, pd.factorize(log[column])[0])))

    blocks = [by(column, np.ones(len(log))) for column in ("exercise", "skill")]
    for within in (["skill"], ["exercise"], []):
        scores = log.groupby(["student", *within])["score"]
        for count in map(np.log1p, (scores.cumcount(), scores.cumsum() - log["score"])):
            blocks.append(by("skill", count) if within == ["skill"] else sparse.csr_matrix(count.to_frame()))
    design, held_out = sparse.hstack(blocks).tocsr(), log["held_out"].to_numpy()
    model = LogisticRegression(max_iter=1000).fit(design[~held_out], log["score"][~held_out].round())
    return log[held_out].assign(chance=model.predict_proba(design[held_out])[:, 1])


def script(log: pd.DataFrame) -> pd.DataFrame:
    """The file in BASELINE_SCRIPT defines `forecast(log, students)`: their first attempts, with `chance`."""
    forecast = runpy.run_path(os.environ["BASELINE_SCRIPT"])["forecast"]
    return forecast(log, log["student"][log["held_out"]].unique())


if __name__ == "__main__":
    name, given, target = sys.argv[1:]
    log = pd.read_csv(given).sort_values(["student", "position"], ignore_index=True)
    start = time.process_time()
    rows = {"bkt": bkt, "logistic": logistic, "script": script}[name](log)
    rows = rows[["student", "position", "chance"]].assign(seconds=time.process_time() - start)
    rows.to_csv(target, index=False)
