"""Nothing is published unless the allow-list names its protection."""

from dataclasses import replace

import pyarrow as pa
import pytest

from prereqflow.results.cell_keys import CellRecords
from prereqflow.results.manifest import Manifest
from prereqflow.results.privacy import blur_graph
from prereqflow.results.published_fields import FIELDS, P, UnlistedField, protection_of
from prereqflow.store import version_files
from prereqflow.store.schemas import TABLES
from tests.pipeline.blurring import matrices_of
from tests.pipeline.logs import SKILLS, responses
from tests.published import invented_graph, publish_graph

MATRICES = matrices_of(responses(100))
GRAPH = invented_graph([("add", "multiply")], SKILLS)
COLUMNS = {f"{table.file}.{column.name}": column.type for table in TABLES for column in table.columns}


def test_every_column_names_a_protection_and_no_figure_on_scores_is_exact():
    exact = {field for field in COLUMNS if protection_of(field) in (P.NO_SCORES, P.VERDICT, P.FLAG)}

    reals = {field for field in exact if pa.types.is_floating(COLUMNS[field])}
    assert reals <= {"pairs.a_first_share", "route.share", "link_groups.pass_mark"}


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"skills": GRAPH.skills.assign(lowest_score=0.0)}, "skills.lowest_score"),
        ({"check": {"mistakes": 3}}, "check.mistakes"),
        ({"diagnostics": {"search": {"blocks": [{"worst": 0.2}]}}}, "diagnostics.search.blocks.worst"),
    ],
)
def test_a_graph_with_an_unlisted_field_is_refused(change, field):
    with pytest.raises(UnlistedField, match=f"{field} names no protection"):
        blur_graph(replace(GRAPH, **change), CellRecords(MATRICES))


def test_a_manifest_with_an_unlisted_key_is_not_published(tmp_path, monkeypatch):
    class Longer(Manifest, frozen=True):
        mistakes: int = 3

    monkeypatch.setattr(version_files, "Manifest", Longer)

    with pytest.raises(UnlistedField, match="mistakes names no protection"):
        publish_graph(tmp_path, GRAPH)
    assert list(tmp_path.rglob("manifest.json")) == []


def test_one_line_protects_a_figure_in_a_list(monkeypatch):
    monkeypatch.setitem(FIELDS, "check.blocks.students", P.NO_SCORES)
    monkeypatch.setitem(FIELDS, "check.blocks.loss", P.LOG_LOSS)
    blocks = [{"students": students, "loss": 0.5} for students in (40, 40, 9)]

    shown = blur_graph(replace(GRAPH, check={"blocks": blocks}), CellRecords(MATRICES)).check["blocks"]

    first, second, thin = (block["loss"] for block in shown)
    assert len({first, second, 0.5}) == 3 and [first, second] == pytest.approx([0.5, 0.5], abs=0.15)
    assert thin is None
