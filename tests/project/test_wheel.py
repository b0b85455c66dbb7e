"""The package as users install it."""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from importlib.metadata import PathDistribution

import pytest

from tests.conftest import ROOT

FOLDERS = ("prereqflow", "flows", "tasks", "sql", "expectations")
RECIPE = (ROOT / "deploy" / "Containerfile").read_text()


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    # Only what the container's recipe copies, so that these tests show that to be enough.
    for *names, target in map(str.split, re.findall(r"^COPY ([^-].*)", RECIPE, re.MULTILINE)):
        for path in map(ROOT.joinpath, names):
            if path.is_dir():
                shutil.copytree(path, source / target, ignore=shutil.ignore_patterns("__pycache__"))
            else:
                shutil.copy(path, source / target)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True)
    return next(source.glob("dist/*.whl"))


def test_the_wheel_holds_every_file_under_one_name(wheel):
    paths = [
        path
        for folder in FOLDERS
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and path.name != ".sqlfluff"
    ]
    names = {path.relative_to(ROOT).as_posix() for path in paths if "__pycache__" not in path.parts}
    expected = {name if name.startswith("prereqflow/") else f"prereqflow/{name}" for name in names}

    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == expected


def test_the_container_asks_for_files_extras_and_a_command_that_exist(wheel):
    [(constraints, extras)] = re.findall(r'--constraint (\S+) "\.\[(.*)\]"', RECIPE)
    [command] = re.findall(r'^ENTRYPOINT \["(.*)"\]', RECIPE, re.MULTILINE)
    [info] = (path for path in zipfile.Path(wheel).iterdir() if path.name.endswith(".dist-info"))
    package = PathDistribution(info)

    assert (wheel.parents[1] / constraints).is_file()
    assert set(extras.split(",")) <= set(package.metadata.get_all("Provides-Extra"))
    assert command in package.entry_points.names


def test_the_demo_runs_from_the_wheel_on_a_temporary_server(wheel, tmp_path):
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    env = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    env |= {"PYTHONPATH": str(tmp_path / "site"), "PREFECT_HOME": str(tmp_path / "prefect")}

    done = subprocess.run(
        [sys.executable, "-m", "prereqflow", "demo"], cwd=tmp_path, env=env, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    assert "simulated" in done.stdout
    assert float(re.search(r"directed F1 (\S+)", done.stdout)[1]) >= 0.85
    stages = {"prefect", "reading", "ingest", "left", "matrices", "validate", "fit", "search", "publish"}
    assert {line.split()[0] for line in done.stderr.splitlines()} == stages
    with closing(sqlite3.connect(tmp_path / "prefect/prefect.db")) as database:
        assert database.execute("select state_type, count(*) from task_run group by 1").fetchall() == [
            ("COMPLETED", 10)
        ]
