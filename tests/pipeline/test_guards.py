"""A bad night never replaces a good graph, and an ordinary one is never held."""

import os
import shutil
import time
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

from prereqflow.pipeline import reading
from prereqflow.pipeline.guards import Guards, HeldBack
from prereqflow.pipeline.run import prepare_run
from prereqflow.simulate import simulate
from prereqflow.store.decisions import Hold
from prereqflow.store.publish import publish, roll_back, set_hold
from tests.pipeline.logs import in_force, responses, write_log, write_settings
from tests.pipeline.nights import night
from tests.published import invented_draft, invented_graph

LOG = responses(300, time="2020-10-01 10:00:01")
RNG = np.random.default_rng(0)


def tonight(log, **options):
    write_log("log.csv", log)
    return night("log.csv", **options)["default"]


def first(students):
    return LOG.head(18 * students)


@pytest.mark.parametrize(
    ("log", "why"),
    [
        (LOG.assign(score=RNG.permutation(LOG["score"])), "as if the column were shuffled"),
        (LOG.assign(student=RNG.permutation(LOG["student"])), "as if the column were shuffled"),
        (LOG.assign(score=LOG.groupby("student")["score"].transform(RNG.permutation)), "changed in bulk"),
        (LOG.assign(score=1 - LOG["score"]), "changed in bulk"),
        (pd.concat([LOG, LOG.assign(time="2020-10-01 11:00:01")]), "as if doubled"),
        (pd.concat([LOG, LOG.assign(student=LOG["student"] + ".0")]), "have a double"),
    ],
    ids=["scores", "students", "within students", "reversed", "other times", "other ids"],
)
def test_a_bad_export_is_held_until_accepted(log, why):
    assert tonight(LOG).status == "published"
    shutil.rmtree(".prereqflow")
    Path("published/current.parquet").unlink()

    held = tonight(log)

    assert (held.status, held.exit_code) == ("held back", 3)
    assert why in held.detail
    assert in_force() == {("default", "default"): 1}
    assert tonight(log, accept=True).version == 2


@pytest.mark.parametrize("loses_private_folder", [False, True])
def test_published_scores_do_not_change_in_bulk_but_may_be_corrected_or_retaken(loses_private_folder):
    def outcome(log):
        if loses_private_folder:
            shutil.rmtree(".prereqflow", ignore_errors=True)
        return tonight(log, method="eps")

    six = pd.concat(
        [
            LOG,
            responses(300, 1, time=LOG["time"]).assign(
                exercise=lambda rows: "more " + rows["exercise"], skill=lambda rows: "more " + rows["skill"]
            ),
        ]
    ).sort_values("student", ignore_index=True)
    published = 36 * 280
    assert outcome(six.head(published)).status == "published"

    for zeroed, where in (
        (six["skill"] == "multiply", "bulk, in multiply"),
        (six.index > 0.8 * published, "bulk"),
    ):
        held = outcome(six.assign(score=six["score"].mask(zeroed, 0)))
        assert (held.status, where in held.detail) == ("held back", True)

    corrected = six.assign(score=six["score"].mask(six.index % 97 == 0, 1))
    assert outcome(corrected).status == "published"
    better = corrected["score"].mask(RNG.random(len(six)) < 0.3, 1)
    retaken = outcome(pd.concat([corrected, corrected.assign(score=better, time="2020-10-08 10:00:01")]))
    assert retaken.status == "published", retaken.detail


@pytest.mark.parametrize("growing", ["student", "exercise"])
def test_ordinary_growth_passes_and_repairs_a_first_export_that_was_cut_short(growing):
    course = simulate("all-or-nothing", seed=11, students=320, exercises=32, skills=4, density=0.9)
    log = course.responses.merge(course.q_matrix)
    place = pd.factorize(log[growing])[0] / log[growing].nunique()

    assert {tonight(log[place < share]).status for share in (0.25, 0.5, 0.52, 1)} == {"published"}


def test_a_graph_whose_strong_edges_all_vanish_is_held():
    out, skills = Path("published"), "abcd"
    review = Guards(out, max_drop=0.25, accept=False).review
    publish(out, invented_draft(invented_graph([("a", "b"), ("b", "c")], skills)))

    with pytest.raises(HeldBack, match="all 2 strong edges of version 1 are gone"):
        publish(out, invented_draft(invented_graph([("c", "d")], skills), data="later"), review)
    assert publish(out, invented_draft(invented_graph([("a", "b")], skills), data="later"), review).is_new


def test_falls_are_measured_from_the_best_accepted_version():
    def status(students, **options):
        return tonight(first(students), method="eps", **options).status

    assert [status(300), status(231)] == ["published"] * 2
    assert "students fell from 300 to 178 since version 1" in tonight(first(178), method="eps").detail
    assert [status(178, accept=True), status(140), status(130)] == ["published", "published", "held back"]

    # A version that was rolled back sets no bar.
    assert status(300) == "published"
    roll_back(Path("published"), None, None, None)
    set_hold(Path("published"), None, None, None)
    assert [status(145), status(150)] == ["published"] * 2


def test_a_term_is_not_published_from_one_of_two_sources_after_the_private_folder_is_lost():
    write_log("a.csv", first(280).assign(course="algebra"))
    write_log("b.csv", LOG.tail(360).assign(course="algebra"), first(50).assign(course="latin"))
    write_log("c.csv", first(50).assign(course="geometry"))
    write_settings("a.csv", "b.csv", "c.csv")

    def statuses():
        shutil.rmtree(".prereqflow", ignore_errors=True)
        return {course: outcome.status for course, outcome in night(method="eps").items()}

    assert set(statuses().values()) == {"published"}
    write_log("b.csv", first(50).assign(course="latin"))
    assert statuses() == {"algebra": "held back", "latin": "unchanged", "geometry": "unchanged"}
    Path("b.csv").unlink()
    assert statuses() == {"algebra": "failed", "latin": "failed", "geometry": "unchanged"}
    write_settings("a.csv", "moved.csv", "c.csv")
    assert statuses() == {"algebra": "failed", "latin": "failed", "geometry": "unchanged"}
    assert set(in_force().values()) == {1}


def test_a_query_without_rows_waits_only_until_its_term_is_published():
    Path("prereqflow.toml").write_text(
        'method = "eps"\n[[sources]]\ndatabase = "w.duckdb"\nquery = "select * from log"'
    )

    def with_rows(rows):
        with duckdb.connect("w.duckdb") as connection:
            connection.register("rows", LOG.assign(course="algebra"))
            connection.execute(f"create or replace table log as from rows limit {rows}")
        shutil.rmtree(".prereqflow", ignore_errors=True)
        return [(course, outcome.status, outcome.exit_code) for course, outcome in night().items()]

    assert with_rows(0) == [("-", "waiting", 0)]
    assert with_rows(900) == [("algebra", "published", 0)]
    assert with_rows(0) == [("algebra", "failed", 3)]


@pytest.mark.parametrize(("words", "current"), [([], 1), (["--keep"], 2)])
def test_a_term_that_vanishes_is_reported_until_it_is_retired(cli, words, current):
    write_settings(write_log("log.csv", first(50).assign(term="fall")))
    night(method="eps")
    write_log("log.csv", first(50).assign(term="Fall 2020"))
    shutil.rmtree(".prereqflow")

    result = cli("run", "--method", "eps")

    assert result.code == 3
    assert "default / fall: its source no longer holds it" in result.err
    assert cli("retire", "--term", "fall", *words).code == 0
    assert cli("run", "--method", "eps").code == 0
    assert len(in_force()) == current


def test_a_refused_file_stops_only_the_terms_that_it_feeds():
    log = first(50)
    write_log("logs/algebra.csv", log.assign(course="algebra"))
    write_log(
        "logs/latin.csv",
        log.assign(course="latin", score=log["score"].astype(str).mask(log.index % 2 == 0, "?x")),
    )
    write_settings("logs")

    outcomes = night(method="eps")

    assert (outcomes["algebra"].status, outcomes["latin"].status) == ("published", "failed")
    assert "latin.csv" in outcomes["latin"].detail
    publish(Path("published"), invented_draft(invented_graph([("a", "b")]), "latin", "default"))
    set_hold(Path("published"), "latin", None, Hold.RETIRED)
    assert list(night(method="eps")) == ["algebra"]


@pytest.mark.parametrize(("scheduled", "waits"), [(False, []), (True, [180])])
def test_a_scheduled_run_waits_for_a_log_that_is_minutes_old(monkeypatch, scheduled, waits):
    monkeypatch.delenv("PREREQFLOW_EXECUTION__SETTLE_SECONDS")
    os.utime(write_log(), (time.time() - 120,) * 2)
    run, slept = prepare_run(write_settings("log.csv"), [], {}, scheduled=scheduled), []
    monkeypatch.setattr(reading.time, "sleep", slept.append)

    reading.wait_until_still(run.sources[0], run.settle_seconds)

    assert slept == pytest.approx(waits, abs=20)
