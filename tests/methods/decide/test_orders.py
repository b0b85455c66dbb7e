"""Terms that take two skills in different orders."""

import numpy as np
import pytest
from scipy.special import expit

from prereqflow.results.evaluate import edge_set
from tests.methods.cohorts import graph_of, practice

STUDENTS = 3000


def terms(share, *, either_way):
    """This share of the students take c before d. Standings go together then, or `either_way`."""
    rng = np.random.default_rng(0)
    in_order = np.arange(STUDENTS) < share * STUDENTS
    responses, q_matrix = practice(["abcdef" if first else "abdcef" for first in in_order], 8)
    standing = rng.normal(size=(6, STUDENTS))
    standing[3] = np.where(in_order | either_way, 0.7 * standing[2] + 0.7 * standing[3], standing[3])
    skill = responses["exercise"].map(q_matrix.set_index("exercise")["skill"]).map("abcdef".index)
    chance = expit(rng.normal(size=STUDENTS) + standing)[skill, responses["student"]]
    return responses.assign(score=1.0 * (rng.random(len(chance)) < chance)), q_matrix


@pytest.mark.parametrize("share", [0.5, 0.3])
def test_carry_over_in_one_order_only_gives_the_direction(share):
    edges = graph_of(*terms(share, either_way=False)).edges
    assert (edge_set(edges), list(edges["direction_from"])) == ({("c", "d")}, ["scores"])


def test_carry_over_in_both_orders_gives_none():
    assert graph_of(*terms(0.5, either_way=True)).edges.empty
