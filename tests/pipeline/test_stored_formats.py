"""A folder as each released format wrote it must still open, whole, and take new versions."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

from prereqflow.store.publish import mend
from prereqflow.store.versions import Version
from tests.pipeline.logs import in_force, responses, write_log, write_settings
from tests.pipeline.nights import night, plan_night
from tests.published import invented_graph, publish_graph

STORED = sorted(Path(__file__).parent.glob("format_*"))


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
def test_a_stored_folder_opens(command, stored):
    out = shutil.copytree(stored, Path("published"))
    assert "multiply" in command("show").out

    publish_graph(out, invented_graph([("add", "multiply"), ("multiply", "powers")]), data="later")

    assert in_force() == {("algebra", "fall"): 2}
    assert "2 versions" in command("verify").out
    assert "skills 2 -> 3" in command("history").out
    assert "powers" in command("diff").out
    counts = command(
        "query", "select version, count(*) from all_edges group by 1 order by 1", "--format", "csv"
    )
    assert counts.out.split()[1:] == ["1,1", "2,2"]
    assert command("rollback").code == 0


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
def test_every_stored_row_and_figure_is_read_back(stored):
    for path in stored.glob("graphs/*/*/v*/manifest.json"):
        version, written = Version(path.parent), json.loads(path.read_bytes())
        manifest = version.manifest().model_dump(mode="json")
        for key in written.keys() - {"inputs", "counts", "checks"}:
            assert manifest[key] == written[key]
        assert written["counts"].items() <= manifest["counts"].items()
        for file in path.parent.glob("*.parquet"):
            rows = pd.read_parquet(file).drop(columns=["course", "term", "version"])
            pd.testing.assert_frame_equal(version.table(file.stem)[list(rows)], rows, check_dtype=False)


@pytest.mark.parametrize("stored", STORED[:2], ids=lambda path: path.name)
def test_verify_names_what_predates_the_protection(command, stored):
    out = shutil.copytree(stored, Path("published"))
    # The course's graph becomes a copy of its one term's, in today's format but with the old figures.
    write_settings(write_log("log.csv", responses(5, course="algebra", term="fall")))
    night(method="eps")
    publish_graph(out, invented_graph([("add", "multiply"), ("multiply", "powers")]), data="later")

    result = command("verify")

    named = [Path(line.strip()).parts[-2:] for line in result.out.splitlines() if line.startswith("  ")]
    assert result.code == 0 and "predate the protection" in result.out
    assert named == [("fall", "v0001"), ("algebra", "v0001")]


def test_a_format_1_rollback_outlives_its_pointer_file():
    out = shutil.copytree(Path(__file__).with_name("format_1"), Path("published"))
    table = pq.read_table(out / "current.parquet")
    publish_graph(out, invented_graph([("add", "powers")]), data="bad")
    # As format 1 recorded a rollback from version 2 to version 1.
    rollbacks = {"prereqflow.rolled_back_from": '[["algebra", "fall", 2]]'}
    pq.write_table(table.replace_schema_metadata(rollbacks), out / "current.parquet")

    for _ in range(2):
        assert mend(out)["algebra", "fall"].rolled_back_from == 2
        assert not publish_graph(out, invented_graph([("add", "powers")]), data="newer").is_new
        assert in_force() == {("algebra", "fall"): 1}
        (out / "current.parquet").unlink()


def test_a_format_1_version_is_guarded():
    shutil.copytree(Path(__file__).with_name("format_1"), Path("published"))
    Path("published/current.parquet").unlink()
    write_settings(write_log("log.csv", responses(60, course="algebra", term="fall")))
    assert "students fell from 100 to 60" in night(method="eps")["algebra"].detail

    write_log("log.csv", responses(course="algebra", term="autumn"))
    assert [(o.term, o.status) for o in plan_night().outcomes] == [("fall", "missing")]
