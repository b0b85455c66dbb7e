"""A course's graph over all its terms, and dry runs."""

import json
import re
import shutil
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.accuracy.terms import course_of, differing
from prereqflow.pipeline import stages
from prereqflow.store.published import find
from prereqflow.store.querying import run_query
from tests.pipeline.logs import STUDENT, files_holding, in_force, responses, write_log, write_settings
from tests.pipeline.nights import whole_night

OUT, COURSE = Path("published"), ("algebra", "")
FALL = responses(100, course="algebra", term="fall", time="2020-10-01 10:00")
SPRING = responses(80, seed=1, course="algebra", term="spring", time="2020-03-01 10:00")


@pytest.fixture(autouse=True)
def _settings(_own_folder):
    write_settings("log.csv")
    Path("prereqflow.toml").write_text('method = "eps"\n' + Path("prereqflow.toml").read_text())


def rows(sql):
    return [tuple(row.values()) for row in run_query(OUT, sql).to_pylist()]


def pooled():
    return rows("select term, students from course_terms")


def snapshot():
    return {path: path.stat().st_mtime_ns for path in OUT.rglob("*")}


def test_terms_are_pooled_with_their_students_apart_and_sort_by_date(cli):
    write_log("log.csv", FALL, SPRING)

    result = cli("run")

    assert result.code == 0
    assert "all terms" in result.out
    assert in_force() == {("algebra", "fall"): 1, ("algebra", "spring"): 1}
    assert rows("select term, students, differs from course_terms") == [
        ("spring", 80, False),
        ("fall", 100, False),
    ]
    assert rows("select distinct students from course_skills") == [(180,)]
    assert ("add", "multiply") in rows("select prerequisite, skill from course_edges")
    assert rows("select term, term_start from current_versions") == [
        ("spring", date(2020, 3, 1)),
        ("fall", date(2020, 10, 1)),
    ]
    assert json.loads((OUT / "courses/algebra/v0001/manifest.json").read_text())["term"] is None
    assert find(OUT, "algebra").manifest().is_course_graph
    assert files_holding(STUDENT, OUT) == []
    assert "3 versions" in cli("verify").out

    before = snapshot()
    assert "3 unchanged" in cli("run").out
    assert snapshot() == before


def test_a_course_with_one_term_costs_no_second_search(monkeypatch):
    searches, search = [], stages.search
    monkeypatch.setattr(stages, "search", lambda job, *more: searches.append(job.term) or search(job, *more))
    write_log("log.csv", FALL)

    whole_night(), whole_night()

    assert searches == ["fall"]
    assert rows("from course_pairs") == rows("select * exclude term from pairs")
    assert rows("select version from course_versions") == [(1,)]


def test_the_same_rows_under_two_terms_count_once():
    for logs in ([FALL], [FALL, FALL.assign(term="autumn")]):
        write_log("log.csv", *logs)
        assert COURSE not in whole_night()
    assert pooled() == [("autumn", 100)]


def test_a_term_that_is_held_back_stays_out_of_the_course():
    write_log("log.csv", FALL, SPRING)
    whole_night()
    write_log("log.csv", FALL, SPRING.head(18 * 40))

    outcomes = whole_night()

    assert (outcomes["algebra", "spring"].status, outcomes[COURSE].status) == ("held back", "failed")
    assert "--accept" not in outcomes[COURSE].detail
    assert pooled() == [("spring", 80), ("fall", 100)]
    assert whole_night(accept=True)[COURSE].version == 2
    assert pooled() == [("spring", 40), ("fall", 100)]


def test_terms_that_are_run_one_by_one_add_up_and_a_lost_cache_drops_none():
    Path("prereqflow.toml").unlink()
    for log in (FALL, SPRING):
        term = log["term"][0]
        whole_night(write_log(f"{term}.csv", log), term=term, method="eps")
    assert pooled() == [("spring", 80), ("fall", 100)]

    shutil.rmtree(".prereqflow")

    stuck = whole_night("spring.csv", term="spring", method="eps")[COURSE]
    assert (stuck.exit_code, "rows of fall are in neither" in stuck.detail) == (3, True)
    assert pooled() == [("spring", 80), ("fall", 100)]
    whole_night("spring.csv", term="spring", method="eps", accept=True)
    assert pooled() == [("spring", 80)]
    assert COURSE not in whole_night("spring.csv", term="spring", method="eps")


def test_kept_rows_are_mended_when_damaged_and_go_when_their_terms_are_retired(command):
    write_log("log.csv", FALL[: 18 * 90], SPRING)
    whole_night()
    for path in Path(".prereqflow/kept").rglob("*.parquet"):
        path.write_bytes(b"damaged")
    write_log("log.csv", FALL, SPRING)
    assert whole_night()[COURSE].status == "published"

    for term in ("fall", "spring"):
        command("retire", "--term", term)
    write_log("log.csv", FALL.assign(course="latin", student=FALL["student"].str.upper()))
    whole_night()
    assert files_holding(STUDENT, ".prereqflow") == []


def test_thin_terms_outlast_the_cache_until_they_are_retired(command):
    Path("prereqflow.toml").unlink()
    for seed, term in enumerate(["one", "two", "three"]):
        log = write_log("log.csv", responses(20, seed, course="algebra"))
        whole_night(log, term=term, method="eps")
        for cache in ("sources", "terms"):
            shutil.rmtree(Path(".prereqflow", cache))
    assert len(find(OUT, *COURSE).manifest().terms) == 3

    assert command("retire", "--term", "one").code == 0
    assert whole_night(log, term="three", method="eps", accept=True)[COURSE].exit_code == 0
    assert {fit.term for fit in find(OUT, *COURSE).manifest().terms} == {"two", "three"}


def test_a_shuffled_term_is_neither_pooled_nor_offered_for_accepting():
    write_log("log.csv", FALL, SPRING)
    whole_night()
    shuffled = SPRING.assign(score=np.random.default_rng(0).permutation(SPRING["score"]))
    write_log(
        "log.csv", responses(130, 2, course="algebra", term="summer", time="2020-07-01"), FALL, shuffled
    )

    outcomes = whole_night()

    assert (outcomes["algebra", "spring"].status, outcomes[COURSE].status) == ("held back", "published")
    write_log("log.csv", responses(130, 2, course="algebra", term="summer", time="2020-07-01"), FALL, SPRING)
    assert whole_night()[COURSE].status == "unchanged"


def test_a_term_that_leaves_lifts_no_guard(command):
    write_log("log.csv", FALL.head(18 * 40), SPRING.head(18 * 40), FALL.tail(18 * 40).assign(term="summer"))
    whole_night()
    command("retire", "--term", "summer")
    # A term's first version has nothing to be compared with, but its course has.
    twice = responses(1000, 3, course="algebra", term="winter", time="2020-12-01 10:00")
    twice = pd.concat([twice, twice.assign(time="2020-12-01 11:00")])
    write_log("log.csv", FALL.head(18 * 40), SPRING.head(18 * 40), twice)

    assert whole_night()[COURSE].status == "held back"


def test_holds_apply_to_a_course_and_a_retired_term_leaves_it(command):
    write_log("log.csv", FALL, SPRING)
    whole_night()
    assert command("retire", "--term", "fall").code == 0
    whole_night()
    assert pooled() == [("spring", 80)]
    assert not list(Path(".prereqflow/terms").rglob("x--*/*"))

    assert command("rollback", "--all-terms").code == 0
    assert "rolled back" in whole_night()[COURSE].detail
    assert len(pooled()) == 2

    assert command("retire", "--term", "spring").code == 0
    assert pooled() == []


def test_a_term_of_one_student_is_pooled_but_cannot_be_read_off():
    write_log("log.csv", FALL, SPRING)
    whole_night()
    new = responses(1, seed=5, course="algebra", term="summer", time=f"{date.today()} 10:00")
    write_log("log.csv", FALL, SPRING, new)

    assert whole_night()["algebra", "summer"].status == "waiting"

    assert rows("select students, differs from course_terms where term = 'summer'") == [(1, None)]
    before, after = (find(OUT, *COURSE, n).table("skills").set_index("skill")["mean_score"] for n in (1, 2))
    assert (181 * after - 180 * before - new.groupby("skill")["score"].mean()).abs().max() > 0.5


def test_a_changed_term_is_found_and_other_students_or_exercises_are_no_change():
    verdicts, found = [], []
    for seed in range(6):
        course = course_of(seed)
        verdicts += differing([course] * 4, 200, seed, varied=True)
        gates = course.gates & (np.arange(12) != 4)
        found.append(differing([course] * 3 + [replace(course, gates=gates)], 438, seed, varied=False)[-1])
    assert sum(verdicts) <= 2
    assert sum(found) >= 5


@pytest.mark.parametrize("change", ["dropped", "added"])
def test_a_term_that_differs_in_one_prerequisite_is_found(change):
    found = []
    for seed in range(6):
        course = course_of(seed)
        gates = course.gates.copy()
        edge = np.argwhere(gates)[-1] if change == "dropped" else (np.flatnonzero(~gates[:3, 3])[0], 3)
        gates[tuple(edge)] ^= True
        found.append(differing([course] * 3 + [replace(course, gates=gates)], 438, seed, varied=False)[-1])
    assert sum(found) >= 5


def test_a_dry_run_shows_the_fit_and_the_changes_and_writes_nothing(cli):
    write_log("log.csv", FALL)
    first = cli("run", "--dry-run")
    assert (first.code, OUT.exists()) == (0, False)
    assert "would publish" in first.out
    assert "add -> multiply" in first.out

    cli("run")
    before = snapshot()
    other = cli("run", "--dry-run", "--method", "combined").out

    assert "edges hold" in other
    assert "Version 1 has: none" in other
    assert re.search("edges? changed", other)
    assert snapshot() == before
