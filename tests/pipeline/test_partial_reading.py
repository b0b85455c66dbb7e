"""A night reads only what has changed, and gets what reading everything would."""

# ruff: noqa: F811 (fixtures are imported)
import random
import shutil
from dataclasses import replace
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from prereqflow.errors import PrereqflowError, TransientError
from prereqflow.pipeline.run import prepare_run
from prereqflow.sources import ingest, partial
from prereqflow.sources.terms import measure_steps
from prereqflow.store.published import find
from tests.pipeline.logs import STUDENT, files_holding, responses, write_log, write_settings
from tests.pipeline.nights import read, whole_night
from tests.sources.conftest import postgres  # noqa: F401

TERMS = {"spring": "2020-03-20 10:00", "summer": "2020-07-20 10:00", "fall": "2020-10-20 10:00"}
CALENDAR = """calendar = [
  { term = "spring", start = 2020-01-01, end = 2020-04-30 },
  { term = "summer", start = 2020-05-01, end = 2020-08-31 },
  { term = "fall", start = 2020-09-01, end = 2020-12-31 },
]"""


def term_log(term, students=40, first=0):
    log = responses(60, list(TERMS).index(term), course="algebra", term=term, time=TERMS[term])
    return log.assign(student=log["student"] + term)[18 * first : 18 * students]


@pytest.fixture
def rows_read(monkeypatch):
    """Reads the source as a night does, compares that with reading all of it, and says what it cost."""
    counted = []

    def counting(source, folder, **options):
        ingested = ingest(source, folder, **options)
        counted.append(sum(term.rows for term in ingested.terms) + sum(ingested.rows_left_out.values()))
        return ingested

    def comparable(ingested):
        terms = [replace(t, path=None, inputs=[(i.name, i.rows) for i in t.inputs]) for t in ingested.terms]
        return terms, ingested.rows_left_out, ingested.refused, ingested.description

    def night():
        counted.clear()
        run = prepare_run(None, [], {})
        run.private.create()
        tonight = read(run, run.sources[0]).result
        shutil.rmtree("whole", ignore_errors=True)
        try:
            whole = ingest(run.sources[0].settings, Path("whole"))
        except PrereqflowError as error:
            assert type(tonight) is type(error)
            return None
        assert comparable(tonight) == comparable(whole)
        with duckdb.connect() as connection:
            assert all(measure_steps(connection, t.path, None)["digest"] == t.digest for t in tonight.terms)
        return sum(counted)

    monkeypatch.setattr(partial, "ingest", counting)
    return night


@pytest.mark.parametrize("kind", ["postgresql", "postgresql+psycopg", "calendar", "json column", "duckdb"])
def test_appended_corrected_and_deleted_rows_are_all_seen(postgres, rows_read, monkeypatch, kind):
    def execute(sql):
        if kind != "duckdb":
            return postgres.execute(sql)
        with duckdb.connect("w.duckdb") as connection:
            return connection.execute(sql)

    def append(log):
        execute(f"insert into nights values {', '.join(map(str, log.itertuples(index=False, name=None)))}")

    execute("drop table if exists nights")
    execute(
        "create table nights "
        '(student text, exercise text, skill text, score integer, "Course" text, term text, time timestamp)'
    )
    append(pd.concat([term_log("spring"), term_log("summer")]))
    monkeypatch.setenv("WAREHOUSE", postgres.url(kind if "+" in kind else "postgresql"))
    columns = {
        "calendar": 'student, exercise, skill, score, "Course", time',
        "json column": "*, '{}'::json as more",
    }
    Path("prereqflow.toml").write_text(
        f"[[sources]]\ncourse = 'algebra'\n"
        f"query = '''select {columns.get(kind, '*')} from nights where \"Course\" = :course; -- all'''\n"
        + ("database = 'w.duckdb'\n" if kind == "duckdb" else "url_env = 'WAREHOUSE'\n")
        + CALENDAR * (kind == "calendar")
    )
    term = 18 * 40

    assert [rows_read(), rows_read()] == [2 * term, 0]
    append(term_log("fall"))
    assert rows_read() == term
    if kind == "postgresql+psycopg":  # Only the driver differs.
        return
    append(term_log("fall", 41, first=40).assign(time="2020-10-21 10:00"))
    assert rows_read() <= term + 2 * 18
    # Two rows swap their scores, which leaves every column's sum as it was.
    swapped = "select min(student) from nights where term = 'spring' and exercise = 'add-0' group by score"
    execute(f"update nights set score = 1 - score where exercise = 'add-0' and student in ({swapped})")
    assert rows_read() == term
    execute(f"delete from nights where student = '{STUDENT}0007summer'")
    assert rows_read() == term - 18
    assert files_holding(f"{STUDENT}0007summer", ".prereqflow") == []
    execute("delete from nights where term = 'spring'")
    assert rows_read() <= term
    assert rows_read() == 0


def test_each_nights_graphs_are_those_of_a_full_read(postgres, monkeypatch):
    monkeypatch.setenv("WAREHOUSE", postgres.url())
    Path("prereqflow.toml").write_text(
        "method = 'eps'\n[[sources]]\nurl_env = 'WAREHOUSE'\nquery = 'select * from graded'"
    )
    names = "(student, exercise, skill, score, course, term, time)"

    def values(*logs):
        return f"values {', '.join(map(str, pd.concat(logs).itertuples(index=False, name=None)))}"

    for change in [
        f"create table graded {names} as {values(term_log('spring'), term_log('fall'))}",
        f"insert into graded {values(term_log('fall', 50, first=40))}",
        f"update graded set score = 1 - score where student = '{STUDENT}0003spring'",
        f"delete from graded where student = '{STUDENT}0007fall'",
    ]:
        postgres.execute(change)
        shutil.rmtree("anew/sources", ignore_errors=True)
        outcomes = whole_night()
        assert outcomes == whole_night(out="full", work="anew")
        for names in outcomes:
            ours, full = (find(Path(out), *names).manifest() for out in ("published", "full"))
            assert (ours.identity, ours.inputs) == (full.identity, full.inputs)


def test_a_folder_is_read_only_as_far_as_its_changed_terms_reach(rows_read):
    write_settings("logs")
    for term in TERMS:
        write_log(f"logs/{term}/log.csv", term_log(term))
    term = 18 * 40

    assert [rows_read(), rows_read()] == [3 * term, 0]
    write_log("logs/late.csv", term_log("fall", 41, first=40), term_log("summer", 41, first=40))
    assert rows_read() == 36 + 2 * term + 36
    write_log("logs/fall/log.csv", term_log("fall", 39))
    assert rows_read() == term - 18 + 36
    Path("logs/late.csv").unlink()
    assert rows_read() == 2 * term - 18


@pytest.mark.parametrize("seed", range(2))
def test_what_is_decided_for_the_whole_source_stays_so(rows_read, seed):
    """One file can settle another's spelling, its separator or the order of its dates."""
    rng = random.Random(seed)
    spoilers = [
        lambda log: log,
        lambda log: log.replace({"skill": {"add": "ADD"}}),
        lambda log: log.replace({"skill": {"powers": "add;multiply"}}),
        lambda log: log.assign(time=rng.choice(["03/04/2020 10:00", "23/04/2020 10:00"])),
        lambda log: log.assign(term=log["term"].str.upper()),
        lambda log: log.assign(score=log["score"].astype(str).mask(log.index % 400 == 0, "?x")),
    ]
    write_settings("logs")
    for night in range(10):
        term = list(TERMS)[night] if night < 3 else rng.choice(list(TERMS))
        write_log(f"logs/{term}.csv", rng.choice(spoilers)(term_log(term, rng.randint(5, 60))))
        rows_read()


def test_a_fault_that_passes_costs_no_full_read(rows_read, monkeypatch):
    write_settings("logs")
    for term in TERMS:
        write_log(f"logs/{term}.csv", term_log(term))
    rows_read()
    write_log("logs/fall.csv", term_log("fall", 41))

    def fail(*_, **__):
        raise TransientError("gone")

    with monkeypatch.context() as patch:
        patch.setattr(partial, "ingest", fail)
        run = prepare_run(None, [], {})
        assert isinstance(read(run, run.sources[0]).result, TransientError)
    assert rows_read() == 18 * 41
