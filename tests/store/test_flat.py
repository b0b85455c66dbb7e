"""The current tables."""

from pathlib import Path

import pandas as pd

from prereqflow.store.opening import open_published
from prereqflow.store.publish import mend
from tests.published import invented_graph, publish_graph

OUT = Path("published")
ONE, TWO = invented_graph([("a", "b")]), invented_graph([("a", "b"), ("b", "it's; --")])


def test_tables_of_many_terms_are_saved_as_parquet(command):
    publish_graph(OUT, ONE)
    publish_graph(OUT, TWO, term="spring")

    assert (
        command("export", "--to", "a.parquet").code
        == command("query", "from edges", "--to", "b.parquet").code
        == 0
    )

    assert pd.read_parquet("a.parquet")["term"].tolist() == ["fall", "spring", "spring"]
    pd.testing.assert_frame_equal(pd.read_parquet("a.parquet"), pd.read_parquet("b.parquet"))
    assert command("query", "from edges", "--to", "published/current/edges.parquet").code == 2


def test_flat_tables_that_are_lost_or_behind_are_read_around_and_then_mended():
    publish_graph(OUT, ONE)
    publish_graph(OUT, ONE, term="spring")
    old = (OUT / "current/edges.parquet").read_bytes()
    publish_graph(OUT, TWO)
    whole = {path: path.read_bytes() for path in OUT.glob("current/*")}
    (OUT / "current/edges.parquet").write_bytes(old)
    (OUT / "current/skills.parquet").write_bytes(b"damaged")

    assert open_published(OUT).query("from edges")["version"].tolist() == [2, 2, 1]
    mend(OUT)
    assert {path: path.read_bytes() for path in OUT.glob("current/*")} == whole
