"""Finding logs in a bucket, on an S3 server on loopback."""

import pytest

from prereqflow import s3
from prereqflow.locations import S3Path
from prereqflow.settings.source import SourceSettings
from prereqflow.sources import ingest
from tests.servers import s3_server
from tests.sources.logs import steps_of

NAMES = ["[2025]/a.csv", "[2025]/b[1].csv", "[2025]/deep/c.csv", "2/d.csv", ".in/e.csv", ".in/.part/f.csv"]


@pytest.fixture(scope="module")
def bucket(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, s3_server(tmp_path_factory.mktemp("s3")) as variables:
        for name, value in variables.items():
            patch.setenv(name, value)
        with s3.connected(S3Path("school")) as storage:
            for name in NAMES:
                storage.pipe_file(f"school/{name}", f"student,exercise,skill,score\n{name},P,a,1\n".encode())
        yield "s3://school"


@pytest.mark.parametrize(
    ("entry", "found"),
    [
        ("[2025]", NAMES[:3]),
        ("[2025]/*.csv", NAMES[:2]),
        ("[2025]/b[1].csv", NAMES[1:2]),
        ("[12]/*.csv", NAMES[3:4]),
        (".in", NAMES[4:5]),
        (".in/**/*.csv", NAMES[4:5]),
        ("**/*.csv", NAMES[:4]),
    ],
)
def test_what_exists_is_no_pattern_and_is_not_hidden(bucket, tmp_path, entry, found):
    [term] = ingest(SourceSettings(paths=[f"{bucket}/{entry}"]), tmp_path).terms

    assert steps_of(term, "student") == sorted((name,) for name in found)
