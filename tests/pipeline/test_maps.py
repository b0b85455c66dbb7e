"""A course's own map through a run."""

from pathlib import Path

import pytest

import prereqflow
from prereqflow.errors import UsageError
from prereqflow.simulate.gradebook import transcript
from tests.pipeline.nights import night


def test_a_catalogue_is_tested_published_and_compared_with_a_second():
    grades, catalogue = transcript(seed=1)
    grades.to_csv("grades.csv", index=False)
    catalogue.to_csv("first.csv", index=False)
    catalogue.assign(skill=catalogue["skill"].to_numpy()[::-1])[3:].to_csv("second.csv", index=False)

    def run(name, **options):
        return night(
            "grades.csv", transcript=True, course="college", reference=str(Path(name).absolute()), **options
        )["college"]

    assert (run("first.csv").status, run("first.csv").status) == ("published", "unchanged")
    published = prereqflow.open()
    first = published.graph()
    assert first.map_check["result"] == "supported" and first.link_groups["pass_rate"].count() > len(
        catalogue
    )
    assert set(published.query("from advice_trust")["map_result"]) == {"supported"}

    preview = run("second.csv", dry_run=True).preview
    assert f"against z = {first.map_check['z']:.1f}" in preview and "removed link" in preview
    assert run("second.csv").version == 2
    assert published.graph().edges.equals(first.edges)
    with pytest.raises(UsageError, match=r"third\.csv does not exist"):
        run("third.csv")
