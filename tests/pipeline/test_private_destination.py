"""Tables that name students go to their own destination, and nowhere else."""

# ruff: noqa: F811 (fixtures are imported)
import stat
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import prereqflow
from prereqflow.errors import UsageError
from prereqflow.pipeline import students
from prereqflow.store.decisions import Hold
from prereqflow.store.publish import set_hold
from tests.pipeline.logs import STUDENT, files_holding, responses, write_log
from tests.pipeline.nights import whole_night
from tests.sources.conftest import postgres  # noqa: F401

FALL = responses(80, course="algebra", term="fall")
# Too few for a graph of their own, and none has begun powers.
SPRING = responses(12, seed=1, course="algebra", term="spring").query("skill != 'powers'")


def write_settings(destinations):
    write_log("log.csv", FALL, SPRING)
    Path("prereqflow.toml").write_text(f'method = "eps"\n[[sources]]\npaths = ["log.csv"]\n{destinations}')


def test_readiness_follows_the_running_terms(monkeypatch):
    def delivered(table="readiness"):
        with duckdb.connect("private.duckdb") as connection:
            return connection.sql(f"from prereqflow_{table} order by all").df().fillna("")

    write_settings('[destination]\ndatabase = "w.duckdb"\n[private_destination]\ndatabase = "private.duckdb"')
    whole_night()

    expected = prereqflow.readiness(prereqflow.open().course_graph(), SPRING).sort_values("student")
    assert len(expected) == 12
    pd.testing.assert_frame_equal(
        delivered()[list(expected)], expected.fillna("").reset_index(drop=True), check_dtype=False
    )
    mastery = prereqflow.mastery(prereqflow.open().course_graph(), SPRING).sort_values(["student", "skill"])
    assert delivered("mastery").query("term == 'spring'")["chance"].tolist() == mastery["chance"].tolist()
    assert stat.S_IMODE(Path("private.duckdb").stat().st_mode) == 0o600
    assert files_holding(STUDENT, "published") == []
    with duckdb.connect("w.duckdb") as analysts:
        assert analysts.sql("from duckdb_columns() where column_name = 'student'").fetchall() == []

    with monkeypatch.context() as patch:
        patch.setattr(students, "_frames", lambda *_: pytest.fail("nothing has changed"))
        whole_night()
    with duckdb.connect("private.duckdb") as connection:
        connection.execute("delete from prereqflow_readiness")
    whole_night()
    assert len(delivered()) == 12

    write_log("log.csv", FALL[:-6], SPRING[12:])
    whole_night()
    assert delivered()["term"].value_counts().to_dict() == {"spring": 11, "fall": 1}
    set_hold(Path("published"), "algebra", "fall", Hold.ARCHIVED)
    whole_night()
    assert set(delivered()["term"]) == {"spring"}


@pytest.mark.parametrize(
    "private",
    ['url_env = "WAREHOUSE"\nprefix = "other_"', 'url_env = "SAME"\ndb_schema = "public"\nprefix = "other_"'],
    ids=["as written", "by another name"],
)
def test_it_is_never_the_schema_of_the_analysts(postgres, monkeypatch, private):
    monkeypatch.setenv("WAREHOUSE", postgres.url())
    monkeypatch.setenv("SAME", postgres.url("postgresql+psycopg"))
    write_settings(
        f'[destination]\nurl_env = "WAREHOUSE"\nprefix = "open_"\n[private_destination]\n{private}'
    )

    with pytest.raises(UsageError, match="a db_schema or database of its own"):
        whole_night()

    assert postgres.execute("select 1 from pg_tables where tablename like 'other%'") == []


def test_it_never_lies_in_the_published_folder():
    write_settings('[private_destination]\ndatabase = "published/students.duckdb"')

    with pytest.raises(UsageError, match="must not lie in the published folder"):
        whole_night()

    assert not Path("published/students.duckdb").exists()
