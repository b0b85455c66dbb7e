"""A Q-matrix with planted mistakes."""

from collections.abc import Collection

import numpy as np
import pandas as pd


def mistag(
    q_matrix: pd.DataFrame,
    share: float,
    *,
    seed: int,
    one_tag: bool = False,
    among: Collection[str] | None = None,
) -> tuple[pd.DataFrame, set[str]]:
    """The Q-matrix with other skills on a share of its exercises, or of those `among`, and the chosen.

    Each loses all its tags, or with `one_tag` only one, to as many skills that it does not need.
    """
    rng, skills = np.random.default_rng(seed), set(q_matrix["skill"])
    tags = q_matrix.groupby("exercise")["skill"].agg(list).to_dict()
    pool = list(tags if among is None else among)
    chosen = rng.choice(pool, round(share * len(pool)), replace=False).tolist()
    for exercise in chosen:
        own = rng.permutation(tags[exercise]).tolist()
        others = rng.permutation(sorted(skills - set(own))).tolist()[: 1 if one_tag else len(own)]
        tags[exercise] = others + own[len(others) :]
    rows = [(exercise, skill) for exercise, names in tags.items() for skill in names]
    return pd.DataFrame(rows, columns=["exercise", "skill"]), set(chosen)
