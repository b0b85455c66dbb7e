"""Peers built on semopy: the CITS baseline (Scheines, Silver and Goldin 2014), and the LGLVM's own model."""

import logging
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
import semopy
from causallearn.search.ConstraintBased.PC import pc
from scipy.stats import multivariate_normal

_ALPHA = 0.05


def cits(responses: pd.DataFrame, q_matrix: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Latent correlations from semopy into the PC algorithm: the directed edges and the undirected pairs."""
    model, scores, skills = _fit(responses, q_matrix, independent=False)
    order = [model.names_psi[0].index(f"z{k}") for k in range(len(skills))]
    return pc_graph(model.mx_psi[np.ix_(order, order)], skills, len(scores))


def pc_graph(
    covariance: np.ndarray, skills: Sequence[str], students: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """causal-learn's PC takes only data, so it is given a sample with exactly this covariance."""
    values, vectors = np.linalg.eigh(covariance)
    noise = np.random.default_rng(0).normal(size=(students, len(skills)))
    white, _ = np.linalg.qr(noise - noise.mean(axis=0))
    # semopy's estimate need not be positive definite.
    sample = white * np.sqrt(values.clip(values[-1] * 1e-4)) @ vectors.T
    marks = pc(sample, _ALPHA, show_progress=False).G.graph
    directed = (marks == -1) & (marks.T == 1)
    names = np.array(skills)
    return (
        pd.DataFrame(names[np.argwhere(directed)], columns=["prerequisite", "skill"]),
        pd.DataFrame(
            names[np.argwhere(np.triu((marks != 0) & (marks == marks.T)))], columns=["skill_a", "skill_b"]
        ),
    )


def semopy_fit(responses: pd.DataFrame, q_matrix: pd.DataFrame) -> float:
    """The log-likelihood that semopy reaches for the LGLVM with independent skills, on complete responses."""
    model, scores, _ = _fit(responses, q_matrix, independent=True)
    scores = scores[model.vars["observed"]]
    return float(multivariate_normal(scores.mean(), model.calc_sigma()[0]).logpdf(scores).sum())


def _fit(
    responses: pd.DataFrame, q_matrix: pd.DataFrame, *, independent: bool
) -> tuple[semopy.Model, pd.DataFrame, list[str]]:
    """Fit with semopy's defaults, under which each skill's first loading is 1."""
    scores = responses.pivot(index="student", columns="exercise", values="score").astype(float)
    # semopy fails on the pairwise covariances of sparse data, so missing cells take their exercise's mean.
    scores = scores.fillna(scores.mean())
    # Its model language takes only plain names.
    plain = {exercise: f"x{n}" for n, exercise in enumerate(scores.columns)}
    scores.columns = list(plain.values())
    exercises = q_matrix[q_matrix["exercise"].isin(plain)].groupby("skill")["exercise"].agg(list)
    lines = [f"z{k} =~ {' + '.join(plain[e] for e in tagged)}" for k, tagged in enumerate(exercises)]
    if independent:
        lines += [f"z{a} ~~ 0*z{b}" for a, b in combinations(range(len(exercises)), 2)]
    model = semopy.Model("\n".join(lines))
    logging.disable(logging.WARNING)
    try:
        model.fit(scores)
    finally:
        logging.disable(logging.NOTSET)
    return model, scores, list(exercises.index)
