"""Fixtures for tests that publish to a real S3 server."""

import os
import uuid

import pytest

from prereqflow import s3
from tests.proxy import s3_proxy
from tests.servers import minio_server


@pytest.fixture(scope="module")
def minio(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, minio_server(tmp_path_factory.mktemp("s3")) as variables:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in variables.items():
            patch.setenv(name, value)
        yield variables["AWS_ENDPOINT_URL"]


@pytest.fixture
def url(minio):
    return f"s3://school/{uuid.uuid4().hex}"


@pytest.fixture
def proxy(minio, monkeypatch):
    """All requests go through it. botocore tries each once, since its own waits take many seconds."""
    with s3_proxy(minio) as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL_S3", proxy.url)
        monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
        monkeypatch.setenv("PREREQFLOW_EXECUTION__RETRY_SECONDS", "0.01")
        monkeypatch.setattr(s3, "_waits", [0.01] * 3)
        yield proxy
