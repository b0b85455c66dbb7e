"""The published folder: versions, rollback, and faults at the worst moments."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import duckdb
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from prereqflow.digests import value_digest
from prereqflow.errors import DataError, UsageError
from prereqflow.results.manifest import FORMAT_VERSION, TermFit
from prereqflow.store.names import folder_name
from prereqflow.store.publish import roll_back
from prereqflow.store.published import find
from tests.conftest import ROOT
from tests.pipeline.logs import in_force, versions
from tests.published import invented_draft, invented_graph, publish_graph, tutor_graph

OUT = Path("published")
FIRST, SECOND = invented_graph([("a", "b")]), invented_graph([("a", "b"), ("b", "c")])


def test_only_a_new_identity_adds_a_version():
    news = [publish_graph(OUT, graph).is_new for graph in (FIRST, FIRST, SECOND, FIRST)]

    assert news == [True, False, True, True]
    assert in_force() == {("algebra", "fall"): 3}


def test_rollback_steps_back_and_forward():
    for data in "xyz":
        publish_graph(OUT, FIRST, data=data)
    publish_graph(OUT, FIRST, "geometry")

    assert [roll_back(OUT, "algebra", None, None).version for _ in range(2)] == [2, 1]
    publish_graph(OUT, SECOND, "geometry")
    assert not publish_graph(OUT, SECOND, data="z").is_new
    assert in_force() == {("algebra", "fall"): 1, ("geometry", "fall"): 2}
    with pytest.raises(UsageError, match="no version before 1"):
        roll_back(OUT, "algebra", None, None)
    with pytest.raises(UsageError, match="no version 9"):
        roll_back(OUT, "algebra", None, 9)
    with pytest.raises(UsageError, match="choose one"):
        roll_back(OUT, None, None, None)
    assert roll_back(OUT, "algebra", None, 3).rolled_back_from is None


def test_a_damaged_version_is_reported_and_replaced_but_never_restored(command):
    publish_graph(OUT, FIRST)
    assert command("verify").code == 0
    folder = find(OUT).folder
    (folder / "edges.parquet").write_bytes(b"")
    (folder / "graph.json").unlink()

    result = command("verify")

    assert result.code == 3
    assert "edges.parquet has changed" in result.out
    assert "graph.json is missing" in result.out
    assert publish_graph(OUT, FIRST).pointer.version == 2
    with pytest.raises(DataError, match="damaged"):
        roll_back(OUT, None, None, 1)


def test_a_lost_pointer_file_is_reported_and_costs_nothing(command):
    for course, data in (("algebra", "x"), ("algebra", "y"), ("geometry", "x")):
        publish_graph(OUT, FIRST, course, data=data)
    (OUT / "current.parquet").unlink()

    assert command("verify").code == 3
    assert command("rollback", "--course", "algebra").code == 0
    assert in_force() == {("algebra", "fall"): 1, ("geometry", "fall"): 1}

    (OUT / "current.parquet").write_bytes(b"PAR1 cut short")
    publish_graph(OUT, FIRST, "latin")
    assert in_force() == {("algebra", "fall"): 1, ("geometry", "fall"): 1, ("latin", "fall"): 1}
    assert command("verify").code == 0


def test_a_retired_term_leaves_the_catalog_and_keeps_its_versions(command):
    for term in ("fall", "autumn"):
        publish_graph(OUT, FIRST, term=term)

    def recurring():
        return command("query", "from recurring_edges('algebra')", "--format", "csv").out.splitlines()[1:]

    assert len(recurring()) == 1
    assert command("retire", "--term", "fall").code == 0
    assert not publish_graph(OUT, SECOND).is_new
    assert (recurring(), in_force(), len(versions())) == ([], {("algebra", "autumn"): 1}, 2)
    assert "fall (retired)" in command("history").out
    assert "2 versions" in command("verify").out

    assert command("retire", "--term", "fall", "--undo").code == 0
    assert len(recurring()) == 1


def test_an_unknown_name_never_aborts_the_process():
    publish_graph(OUT, FIRST)
    # It once did in about one run of twelve, in a thread that Arrow had left.
    ended = [
        subprocess.run([sys.executable, "-m", "prereqflow", word, "--course", "x"])
        for word in ("show", "rollback") * 6
    ]

    assert {process.returncode for process in ended} == {2}


def test_names_print_in_a_locale_that_lacks_their_letters():
    publish_graph(OUT, invented_graph([("é", "分数")]))
    env = os.environ | {"PYTHONIOENCODING": "ascii"}

    assert b"\\u5206" in subprocess.check_output([sys.executable, "-m", "prereqflow", "show"], env=env)


def test_a_newer_format_is_neither_read_nor_written_over():
    publish_graph(OUT, FIRST)
    path = find(OUT).folder / "manifest.json"
    path.write_text(json.dumps({"format_version": FORMAT_VERSION + 1}))

    for attempt in (find(OUT).graph, lambda: publish_graph(OUT, SECOND)):
        with pytest.raises(UsageError, match="upgrade prereqflow"):
            attempt()


def test_a_reader_in_mid_query_neither_blocks_nor_is_disturbed():
    publish_graph(OUT, FIRST)
    with (OUT / "current.parquet").open("rb") as reader:
        before = (OUT / "current.parquet").read_bytes()
        publish_graph(OUT, SECOND)
        assert reader.read() == before
    assert in_force() == {("algebra", "fall"): 2}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize(("name", "current"), [("index.html", 2), ("current.parquet", 1)])
def test_a_full_disk_leaves_a_whole_version_current(name, current):
    publish_graph(OUT, FIRST)
    (OUT / f".{name}.partial").symlink_to("/dev/full")

    with pytest.raises(OSError, match="No space left"):
        publish_graph(OUT, SECOND)

    assert_whole({current})
    assert publish_graph(OUT, SECOND).pointer.version == 2


def assert_whole(current, out=OUT):
    assert set(in_force(out).values()) <= current
    for folder in out.glob("graphs/*/*/*"):
        assert find(out, number=int(folder.name[1:])).faults() == []
    counts = f"select version, count(*) from '{out}/graphs/*/*/*/edges.parquet' group by all order by all"
    assert duckdb.connect().sql(counts).fetchall() in ([(1, 1)], [(1, 1), (2, 2)])


@pytest.mark.slow
def test_a_kill_at_every_step_of_publishing_loses_nothing():
    publish_graph(OUT, FIRST)
    killer = [sys.executable, "-m", "tests.store.kill_publisher", OUT.absolute()]
    subprocess.run(killer, cwd=ROOT, check=True)

    killed = sorted(Path().glob("killed-*"))
    states = {(len(versions(out)), *in_force(out).values()) for out in killed}
    assert len(killed) > 20
    assert states == {(1, 1), (2, 1), (2, 2)}
    for out in killed:
        assert_whole({1, 2}, out)
        assert publish_graph(out, SECOND).pointer.version == 2
        assert_whole({2}, out)
        assert not (out / ".staging").exists()
        assert (
            duckdb.connect().sql(f"select version from '{out}/current/edges.parquet'").fetchall()
            == [(2,)] * 2
        )


@given(st.lists(st.text(min_size=1), min_size=2, max_size=8, unique=True))
@example(
    ["Algebra", "algebra", "algebra ", "../algebra", "..", "con", "\xe9", "e\u0301", "a" * 300, "a" * 301]
)
def test_names_get_safe_folders_of_their_own(names):
    folders = [folder_name(name) for name in names]

    assert len({folder.casefold() for folder in folders}) == len(names)
    assert all(set(folder) <= set("abcdefghijklmnopqrstuvwxyz0123456789-_.") for folder in folders)
    assert all(len(folder) < 100 and folder[0].isalnum() for folder in folders)
    assert all(
        folder_name(folder) != folder for folder, name in zip(folders, names, strict=True) if folder != name
    )


def test_a_versions_identity_is_the_digest_that_earlier_releases_gave():
    draft = invented_draft(tutor_graph(12), reference=[("Unit 01, skill 0001", 'a "név"')])
    draft = replace(draft, terms=[TermFit(term="fall", students=30)], settings={"b": {"z": 1, "a": 0.5}})
    tables = {name: table.to_pydict() for name, table in draft.tables.items()}

    assert draft.identity == value_digest(draft.data_digest, draft.settings, tables, *draft.terms)
