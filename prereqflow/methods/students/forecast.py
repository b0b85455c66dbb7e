"""How much the edges add to what the student model expects of held-out students' first attempts."""

import networkx as nx
import numpy as np
from scipy.special import expit, xlogy

from prereqflow.methods.cohort import Bools, Floats
from prereqflow.methods.decide import thresholds
from prereqflow.methods.students import kernels
from prereqflow.methods.students.carry_over import Estimates
from prereqflow.methods.students.model import Standings
from prereqflow.methods.students.summary import response_ease

# A student's records are cut into paths, so that the work grows no faster than the log.
_MOST_RECORDS = 256


def first_attempt_losses(standings: Standings, edges: Bools, sizes: Estimates) -> dict[str, float]:
    """The log loss of first attempts on skills that have a prerequisite, and what the edges remove of it.

    Each is foretold from the first work on earlier skills, with the edges' correlations as in `sizes`.
    """
    records, prior, opens = standings.records, standings.model.independent, standings.records.opening()
    targets = np.unique(records.record[opens][edges.sum(axis=0).astype(bool)[records.tag[opens]]])
    if not len(targets):
        return {"first_attempts": 0}
    # A later record may end after the first attempt, so it is not heard.
    sites = np.where(records.early[:, None], standings.sites, [0, 1e-6])
    response = records.response_start[targets]
    ease, score = response_ease(standings)[response], records.score[response]
    shrunk = sizes.correlation / (1 + (sizes.error / (2 * thresholds.TYPICAL_CARRY_OVER)) ** 2)

    def log_loss(linked: Bools) -> float:
        model = prior._replace(correlations=implied_correlations(linked, shrunk.clip(0, 0.9)))
        paths = records.paths(_MOST_RECORDS)
        mean, precision = kernels.from_earlier(records, paths, model, sites)[targets].T
        # The logistic curve, averaged over a normal log-odds.
        chance = expit((mean + ease) / np.sqrt(1 + np.pi / 8 / precision))
        return float(-np.mean(xlogy(score, chance) + xlogy(1 - score, 1 - chance)))

    ability, graph = log_loss(np.zeros_like(edges)), log_loss(edges)
    return {"first_attempts": len(targets), "log_loss": graph, "improvement": 1 - graph / ability}


def implied_correlations(edges: Bools, correlation: Floats) -> Floats:
    """Of all the standings, when each is a regression on its prerequisites' with these correlations."""
    implied = np.eye(len(edges))
    for skill in nx.topological_sort(nx.from_numpy_array(edges, create_using=nx.DiGraph)):
        parents = np.flatnonzero(edges[:, skill])
        slopes = np.linalg.solve(implied[np.ix_(parents, parents)], correlation[parents, skill])
        slopes /= max(1.0, np.sqrt(slopes @ correlation[parents, skill] / 0.85))
        implied[skill] = implied[:, skill] = slopes @ implied[parents]
        implied[skill, skill] = 1
    return implied
