import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from prereqflow.methods.cohort.episodes import find_episodes
from prereqflow.methods.route import find_route
from tests.methods.cohorts import cohort_of, practice


def route_of(log, q_matrix):
    cohort = cohort_of(log, q_matrix)
    return cohort.skills, find_route(find_episodes(cohort, cohort.ordered))


def links(paths):
    skills, route = route_of(*practice(paths))
    return {skills[a] + skills[b] for a, b in np.argwhere(route.links)}


def test_a_fixed_order_is_a_chain_and_its_start_has_no_lead_in():
    assert links(["abcd"] * 40) == {"ab", "bc", "cd"}


def test_branches_hang_from_the_skill_before_them():
    assert links(["abc"] * 30 + ["ade"] * 30) == {"ab", "bc", "ad", "de"}


def test_skills_that_students_go_to_and_fro_between_are_siblings():
    assert links(["abcbcbcb"] * 40) == {"ab", "ac"}


@given(st.lists(st.text("abcde", min_size=2, max_size=8), min_size=1, max_size=12))
def test_the_students_who_met_each_pair_in_order_are_counted(paths):
    skills, route = route_of(*practice(paths, each=2))
    expected = [[sum(0 <= path.find(a) < path.find(b) for path in paths) for b in skills] for a in skills]
    assert route.in_order.tolist() == expected


def test_responses_that_share_a_position_are_in_no_order():
    log, q_matrix = practice(["abc"] * 20, each=1)
    skills, route = route_of(log.assign(position=log["position"] // 2), q_matrix)
    assert {skills[a] + skills[b] for a, b in np.argwhere(route.in_order)} == {"ac", "bc"}
