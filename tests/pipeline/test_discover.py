"""`prereqflow.discover`, beyond what it shares with the pipeline."""

import pandas as pd
import pytest

import prereqflow
from prereqflow.errors import DataError, TooLittleData, UsageError
from tests.pipeline.logs import responses


def discover(log, **settings):
    return prereqflow.discover(log.drop(columns="skill"), log[["exercise", "skill"]], **settings)


def test_it_takes_the_settings_of_the_file():
    graph = discover(responses(), matrix={"rename_skills": {"add": "sum"}}, required=[("sum", "multiply")])

    assert set(graph.to_networkx().edges) == {("sum", "multiply"), ("multiply", "powers")}
    assert graph.edges.set_index("skill").loc["multiply", "evidence"] == "required"


def test_mistakes_are_named():
    with pytest.raises(UsageError, match="did you mean forbidden"):
        discover(responses(), forbid=[])
    with pytest.warns(UserWarning, match="ad"), pytest.raises(TooLittleData, match="needs 2 skills"):
        discover(responses(students=5), matrix={"exclude_skills": ["ad"]})


def test_too_many_skills_are_refused():
    log = pd.DataFrame([(s, k, str(k), (s + k) % 2) for s in range(12) for k in range(1001)])
    with pytest.raises(DataError, match="1,001 skills is past the limit"):
        discover(log.set_axis(["student", "exercise", "skill", "score"], axis=1))
