import os
from dataclasses import dataclass

import pytest

from prereqflow.cli import main


@dataclass
class Result:
    code: int
    out: str
    err: str

    def stages(self, *, cached):
        """The stages that the terminal showed as cached, or as computed."""
        lines = {line[:15].strip(): line for line in self.err.splitlines()}
        names = ("ingest", "matrices", "validate", "fit", "search", "validate graph")
        return [name for name in names if name in lines and ("cached" in lines[name]) == cached]


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("PREREQFLOW_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PREREQFLOW_EXECUTION__SETTLE_SECONDS", "0")


@pytest.fixture
def command(capfd):
    """Run a command in this process, in the test's own folder."""

    def run(*words):
        code = main([str(word) for word in words])
        return Result(code, *capfd.readouterr())

    return run


@pytest.fixture
def cli_with_pool(server, command):
    """The same, with a Prefect server."""
    return command


@pytest.fixture
def cli(cli_with_pool, monkeypatch):
    """And with several course terms built one by one in this process: each worker takes seconds to start."""
    from prereqflow.flows import nightly

    def one_by_one(build, jobs, execution, fan_out=nightly.fan_out):
        return [outcome for job in jobs for outcome in fan_out(build, [job], execution)]

    monkeypatch.setattr(nightly, "fan_out", one_by_one)
    return cli_with_pool
