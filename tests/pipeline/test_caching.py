"""What a second run reuses, and what makes it recompute."""

import os
import re
import shutil
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from prereqflow.imports import reachable
from prereqflow.pipeline import reading
from prereqflow.pipeline.job import STAGE_CODE
from tests.conftest import ROOT
from tests.pipeline.conftest import Result
from tests.pipeline.logs import responses, versions, write_log, write_settings

ALL = ["ingest", "matrices", "validate", "fit", "search", "validate graph"]


@pytest.fixture
def rerun(cli, monkeypatch):
    monkeypatch.setenv("PREREQFLOW_METHOD", "eps")
    assert cli("run", write_log()).stages(cached=False) == ALL

    def run(*words):
        result = cli("run", "log.csv", *words)
        assert result.code == 0, result.err
        return result

    return run


def cache_file(pattern):
    [path] = Path(".prereqflow/terms").rglob(pattern)
    return path


def test_an_identical_run_recomputes_nothing_and_refresh_recomputes_all(rerun):
    written = {path: path.stat().st_mtime_ns for path in Path(".prereqflow/terms").rglob("*")}
    assert rerun().stages(cached=True) == ALL
    assert {path: path.stat().st_mtime_ns for path in written} == written

    assert rerun("--refresh").stages(cached=False) == ALL
    assert versions() == ["default/default/v0001"]


def test_a_setting_recomputes_its_stage_and_those_after(rerun, monkeypatch):
    assert rerun("--method", "mastery").stages(cached=False) == ["search", "validate graph"]
    assert rerun().stages(cached=False) == []
    monkeypatch.setenv("PREREQFLOW_MODEL__DIMENSIONS", "2")
    assert rerun().stages(cached=False) == ["fit", "search", "validate graph"]
    monkeypatch.setenv("PREREQFLOW_MATRIX__MIN_STUDENTS_PER_SKILL", "11")
    assert rerun().stages(cached=False) == [stage for stage in ALL[1:] if stage != "fit"]  # The same matrix.
    monkeypatch.setenv("PREREQFLOW_MATRIX__EXCLUDE_SKILLS", '["powers"]')
    assert rerun("--accept").stages(cached=False) == ALL[1:]


def test_a_changed_file_recomputes_even_at_the_same_size_and_time(rerun):
    before, log = Path("log.csv").stat(), responses()
    log.loc[0, "score"] = 1 - log.loc[0, "score"]
    write_log("log.csv", log)
    os.utime("log.csv", ns=(before.st_atime_ns, before.st_mtime_ns))

    assert rerun().stages(cached=False) == ALL
    assert len(versions()) == 2


def test_a_deleted_output_is_made_again(rerun):
    cache_file("fits.npz").unlink()
    assert rerun().stages(cached=False) == ["fit"]

    shutil.rmtree("published")
    assert rerun().stages(cached=False) == []
    shutil.rmtree(".prereqflow")
    assert rerun().stages(cached=False) == ALL
    assert versions() == ["default/default/v0001"]


def test_corrupt_cache_files_cost_only_time(rerun):
    cache_file("fits.npz").write_bytes(b"not a fit")
    assert rerun("--method", "mastery").stages(cached=False) == ["fit", "search", "validate graph"]

    for record in Path(".prereqflow").rglob("prefect-*"):
        record.write_bytes(b'{"metadata": ')
    assert rerun().stages(cached=False) == ALL

    for path in filter(Path.is_file, Path(".prereqflow").rglob("*")):
        path.write_bytes(b"\xff" * 20)
    assert rerun().stages(cached=False) == ALL
    assert len(versions()) == 3


def test_old_entries_are_pruned(rerun, monkeypatch):
    for forbidden in "abcde":
        monkeypatch.setenv("PREREQFLOW_COURSES", f'{{"default": {{"forbidden": [["add", "{forbidden}"]]}}}}')
        rerun()

    assert len(list(Path(".prereqflow").rglob("facts.json"))) == 4
    assert len(versions()) == 6


def test_one_changed_file_rebuilds_only_its_course_term(cli, monkeypatch):
    for course in "ab":
        write_log(f"logs/{course}.csv", responses(course=course))
    cli("run", "logs", "--course", "a", "--method", "eps")

    write_log("logs/b.csv", responses(160, course="b"))

    assert cli("run", "logs", "--course", "a", "--method", "eps").stages(cached=False) == ["ingest"]
    # The matrices outlive the source's entry that they were built from.
    monkeypatch.setenv("PREREQFLOW_CHECKS__MIN_STUDENTS", "31")
    result = cli("run", "logs", "--course", "a", "--method", "eps")
    assert (result.code, result.stages(cached=False)) == (0, ["validate", "validate graph"])


def test_a_waiting_term_is_read_again_on_a_later_day(cli, monkeypatch):
    write_settings(write_log("log.csv", responses(12, time=f"{date.today() - timedelta(1)} 10:00")))
    assert "ingest" in cli("run").stages(cached=False)
    assert "ingest" in (again := cli("run")).stages(cached=True)
    assert 'known order; student: "student"' in again.err

    monkeypatch.setattr(reading, "date", SimpleNamespace(today=lambda: date.today() + timedelta(1)))

    assert "ingest" in cli("run").stages(cached=False)


def test_rejected_rows_stay_while_their_source_is_cached(cli):
    log = responses().astype({"score": str})
    log.loc[5, "score"] = "garbled"
    write_log("log.csv", log)

    first, _ = cli("run", "log.csv", "--method", "eps"), cli("run", "log.csv", "--method", "eps")

    assert "1 of 2,700 rows: 1 " in first.err
    [rejected] = Path(".prereqflow").rglob("rejected.csv")
    assert "garbled" in rejected.read_text()


def test_a_stage_is_keyed_on_all_that_it_calls():
    named = re.findall(r"^from prereqflow\.(\w+)", (ROOT / "prereqflow/pipeline/stages.py").read_text(), re.M)
    covered = reachable(module for modules in STAGE_CODE.values() for module in modules)

    assert set(named) - {"pipeline"} <= {re.split("[/.]", path)[0] for path in covered}
    assert {"sql/matrix/cells.sql", "results/tables.py", "db.py"} <= covered
    assert [path for path in covered if path.startswith(("render", "store", "pipeline", "cli"))] == []


@pytest.mark.slow
def test_changed_code_recomputes_only_the_stages_that_reach_it(rerun, tmp_path):
    package = tmp_path / "code" / "prereqflow"
    shutil.copytree(ROOT / "prereqflow", package)
    for folder in ("flows", "tasks", "sql", "expectations"):
        shutil.copytree(ROOT / folder, package / folder)

    def computed(*changed):
        for name in changed:
            comment = "-- changed\n" if name.endswith(".sql") else "# changed\n"
            (package / name).write_text((package / name).read_text() + comment)
        command = [sys.executable, "-m", "prereqflow", "run", "log.csv"]
        env = os.environ | {"PYTHONPATH": str(package.parent)}
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
        return Result(0, done.stdout, done.stderr).stages(cached=False)

    assert computed("render/pages.py", "results/explain.py", "store/publish.py", "cli/run.py") == []
    assert computed("methods/route.py") == ALL[3:]
    no_method = ["sources/table.py", "sql/matrix/cells.sql", "db.py", "text.py", "settings/operations.py"]
    assert computed(*no_method) == ["ingest", "matrices", "validate", "validate graph"]
    cells = package / "sql/matrix/coded_responses.sql"
    cells.write_text(f"select * replace (score / 2 as score) from ({cells.read_text()})")
    assert computed() == ALL[1:]
