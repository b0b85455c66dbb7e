"""An engine that is kept from one piece of work to the next shares nothing between them."""

import pytest

from prereqflow import db

EVERYTHING = """
    select table_name from duckdb_tables()
    union all select function_name from duckdb_functions() where not internal
"""


def test_later_work_finds_nothing_of_earlier_work(tmp_path):
    with db.workspace(tmp_path / "a") as first:
        first.execute("create table t as select 1; create macro m() as 1; set timezone = 'Asia/Tokyo'")
        db.create_table(first, "u", [("ann",)], student="text")
        with db.workspace(tmp_path / "b") as beside:
            assert beside.execute(EVERYTHING).fetchall() == []
    with db.workspace(tmp_path / "c") as later:
        assert later.execute(EVERYTHING).fetchall() == []
        settings = later.execute("select current_setting('timezone'), current_setting('temp_directory')")
        assert settings.fetchall() == [("UTC", str(tmp_path / ".c.spill"))]


@pytest.mark.parametrize("name", ["first", "second"])
def test_what_is_spilled_goes_with_its_work(tmp_path, name):
    with db.workspace(tmp_path / name) as connection:
        connection.execute("set memory_limit = '8MB'; create table t as from range(2000000)")
        assert list((tmp_path / f".{name}.spill").iterdir())
    assert list(tmp_path.iterdir()) == []
