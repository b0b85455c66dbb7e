"""Publishing to MinIO, through kills, races and a network that fails."""

# ruff: noqa: F811 (fixtures are imported)
import subprocess
import sys
from pathlib import Path

import pytest

from prereqflow.errors import UsageError
from prereqflow.locations import location
from prereqflow.store import storage
from prereqflow.store.decisions import decisions
from prereqflow.store.publish import roll_back
from prereqflow.store.published import find, version_numbers
from prereqflow.store.querying import run_query
from tests.buckets import minio, proxy, url  # noqa: F401
from tests.conftest import ROOT
from tests.pipeline.logs import write_log
from tests.published import invented_graph, publish_graph
from tests.store.bucket_writers import RACED

OUT = Path("published")
ONE, TWO = invented_graph([("a", "b")]), invented_graph([("a", "b"), ("b", "it's; --")])


@pytest.mark.parametrize(
    "words", [("--out", "gs://a/b"), ("--out", "s3://key:hush@a/b"), ("--work", "s3://a/b")]
)
def test_other_urls_are_refused(command, minio, words):
    result = command("run", write_log(), *words)
    assert (result.code, "hush" in result.err) == (2, False)
    assert [path.name for path in Path().iterdir()] == ["log.csv"]


@pytest.mark.parametrize("trouble", [pytest.param("kills", marks=pytest.mark.slow), "race"])
def test_a_bucket_holds_only_whole_versions(command, url, trouble):
    subprocess.run([sys.executable, "-m", "tests.store.bucket_writers", trouble, url], cwd=ROOT, check=True)

    out = location(url)
    numbers = version_numbers(out, "algebra", "fall")
    versions = [find(out, "algebra", "fall", number) for number in numbers]
    assert numbers == list(range(1, len(numbers) + 1))
    assert not any(version.faults() for version in versions)
    assert len({version.manifest().data_digest for version in versions}) == len(numbers) > 2
    if trouble == "race":
        assert len(numbers) == 2 * (RACED - 1)
        current = storage.read_parquet(out / "current/edges.parquet").select(["term", "version"]).to_pydict()
        assert current == {"term": ["fall", "one", "two"], "version": [len(numbers), 1, 1]}
    publish_graph(out, TWO)
    assert storage.names(out / ".staging") == []
    assert command("verify", "--out", url).code == 0


def test_a_rollback_whose_reply_is_lost_goes_back_once(url, proxy):
    out = location(url)
    for number in range(1, 4):
        proxy.spoil("lose reply", "PUT", ".staging/graphs")
        published = publish_graph(out, ONE, data=f"night {number}")
        assert (published.is_new, published.pointer.version) == (True, number)
    proxy.spoil("lose reply", "PUT", "decisions")
    proxy.spoil("lose reply", "PUT", "current.parquet")

    assert roll_back(out, None, None, None).version == 2
    assert (len(decisions(out, "algebra", "fall")), proxy.faults) == (1, [])


def test_storage_that_ignores_conditions_is_refused_before_anything_is_published(url, proxy):
    proxy.spoil("ignore conditions", "PUT", times=100)

    with pytest.raises(UsageError, match="ignores If-None-Match"):
        publish_graph(location(url), ONE)

    assert {request.rpartition("/")[2] for request in proxy.requests if "PUT" in request} == {".lock"}


def test_a_query_outlasts_a_fault_that_passes_and_names_one_that_does_not(command, url, proxy):
    publish_graph(location(url), ONE)
    for fault in ("cut body", "500", "down"):
        # Read by the library, and by DuckDB.
        for file, view in (("current/edges", "edges"), ("v0001/edges", "all_edges")):
            proxy.spoil(fault, "GET", f"{file}.parquet", times=2)
            assert (run_query(location(url), f"from {view}").num_rows, proxy.faults) == (1, [])

    proxy.spoil("cut body", "GET", "current.parquet", times=4)
    result = command("query", "from edges", "--out", url)
    assert (result.code, "error: cannot reach s3://" in result.err) == (1, True)
