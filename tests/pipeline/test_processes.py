"""Runs as separate processes: at once, killed, and on Dask."""

import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pandas as pd
import psutil
import pytest

from prereqflow.store.published import find
from tests.pipeline.logs import in_force, responses, versions, write_log, write_settings
from tests.pipeline.nights import night
from tests.servers import BIN, background, free_port, wait_until

COURSES = ["a", "b", "c", "d"]
LOOPBACK = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--host"]


def write_courses(extra=""):
    write_log("log.csv", *(responses(seed=seed, course=course) for seed, course in enumerate(COURSES)))
    write_settings("log.csv", extra=extra)


def test_simultaneous_runs_give_one_version_a_course_term(server):
    write_log()
    # The third has a private folder of its own, so only the published folder's lock stands between them.
    runs = [
        ["--term", "fall"],
        ["--term", "fall"],
        ["--term", "fall", "--work", "other"],
        ["--term", "spring"],
    ]
    processes = [subprocess.Popen([BIN / "prereqflow", "run", "log.csv", *words]) for words in runs]

    assert [process.wait(timeout=600) for process in processes] == [0, 0, 0, 0]
    assert versions() == ["default/fall/v0001", "default/spring/v0001"]
    assert in_force() == {("default", "fall"): 1, ("default", "spring"): 1}


def test_a_killed_run_leaves_no_process_or_lock_and_the_next_finishes(cli, tmp_path):
    write_courses()
    env = {name: value for name, value in os.environ.items() if name != "PREFECT_API_URL"}
    env["PREFECT_HOME"] = str(tmp_path / "prefect")
    with background([BIN / "prereqflow", "run"], tmp_path / "run.log", env=env) as run:
        wait_until(lambda: any(Path(".prereqflow").rglob("counts.json")))
        children = psutil.Process(run.pid).children(recursive=True)
        assert any("prereqflow.cli.temporary_server" in child.cmdline() for child in children)
        run.kill()
        wait_until(lambda: not any(map(is_alive, children)), 60)

    assert cli("run").code == 0
    assert versions() == [f"{course}/default/v0001" for course in COURSES]


def test_a_quiet_night_starts_no_server_and_is_recorded_by_the_next(tmp_path):
    def run(*words):
        env = {name: value for name, value in os.environ.items() if name != "PREFECT_API_URL"}
        command = [BIN / "prereqflow", "run", "--method", "eps", *words]
        return subprocess.run(
            command,
            env=env | {"PREFECT_HOME": str(tmp_path / "prefect")},
            capture_output=True,
            text=True,
            check=True,
        )

    write_settings(write_log(), extra='[destination]\ndatabase = "w.sqlite"')
    night(method="eps")

    quiet = run()

    assert ("version 1: unchanged" in quiet.stdout, "server" in quiet.stderr) == (True, False)
    with closing(sqlite3.connect("w.sqlite")) as warehouse:
        assert warehouse.execute("select status from prereqflow_runs").fetchall() == [
            ("published",),
            ("unchanged",),
        ]
    write_log().touch()
    assert "temporary server" in run().stderr
    with closing(sqlite3.connect(tmp_path / "prefect/prefect.db")) as records:
        assert records.execute("select state_name from flow_run").fetchall() == [("Completed",)] * 2


def test_a_server_that_is_stuck_still_ends_with_its_parent(tmp_path):
    script = (
        "import socket, sys, time, types\n"
        "from prereqflow.cli import temporary_server\n"
        "stuck = types.SimpleNamespace(create_app=lambda **_: time.sleep(500))\n"
        "sys.modules['prefect.server.api.server'] = stuck\n"
        "temporary_server._GRACE_SECONDS = 0.5\n"
        "temporary_server.main(socket.create_server(('127.0.0.1', 0)).detach())"
    )
    ended = subprocess.run([sys.executable, "-c", script], input=b"", capture_output=True, timeout=100)
    assert (ended.returncode, ended.stderr) == (1, b"")


def test_a_record_sent_after_the_run_starts_no_server_of_prefects_own(tmp_path):
    script = (
        "from prereqflow.cli.prefect_server import import_prefect\n"
        "import_prefect(quiet=True)\n"
        "import prefect\n"
        "prefect.get_client(sync_client=True)"
    )
    env = {name: value for name, value in os.environ.items() if name != "PREFECT_API_URL"}
    env |= {"PREFECT_HOME": str(tmp_path), "PREFECT_SERVER_EPHEMERAL_ENABLED": "true"}
    ended = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert "No Prefect API URL provided" in ended.stderr


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def build_or_die(job):
    from prereqflow.pipeline.outcome import Outcome, Status

    if job.course == "a":
        os.kill(os.getpid(), signal.SIGKILL)
    return Outcome(job.course, job.term, Status.WAITING, "stood in for the flow")


def test_a_course_term_that_kills_its_process_fails_alone(cli_with_pool, monkeypatch):
    from prereqflow.flows import nightly

    write_courses("[execution]\nworkers = 2\n")
    monkeypatch.setattr(nightly, "build_graph", build_or_die)

    result = cli_with_pool("run")

    assert result.code == 1
    assert "a / default: the process that built it died" in result.err
    assert "1 failed, 3 waiting" in result.out


def build_or_hang(job):
    from prereqflow.pipeline.outcome import Outcome, Status

    time.sleep(500 * (job.course == "a"))
    return Outcome(job.course, job.term, Status.WAITING, "stood in for the flow")


def test_a_course_term_that_hangs_runs_out_of_time_alone(cli_with_pool, monkeypatch):
    from prereqflow.flows import nightly
    from prereqflow.results import discovery

    write_courses("[execution]\nworkers = 1\nterm_minutes = 0.05\n")
    with monkeypatch.context() as patch:
        patch.setattr(nightly, "build_graph", build_or_hang)
        result = cli_with_pool("run")
    assert "a / default: it ran out of time" in result.err
    assert "1 failed, 3 waiting" in result.out

    # In this process, and from inside a stage.
    monkeypatch.setenv("PREREQFLOW_EXECUTION__TERM_MINUTES", "0.1")
    monkeypatch.setattr(discovery, "fit", lambda *_: time.sleep(500))
    result = cli_with_pool("run", "--course", "b")
    assert (result.code, versions()) == (1, [])
    assert "it ran out of time" in result.err


@pytest.mark.slow
def test_a_lost_dask_scheduler_fails_the_course_terms_and_says_so(server, tmp_path):
    address = f"tcp://127.0.0.1:{free_port()}"
    write_courses(f'[execution]\ndask_address = "{address}"\n')
    env = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "10s"}
    worker = [BIN / "dask", "worker", address, *LOOPBACK, "127.0.0.1", "--nthreads", 1, "--no-nanny"]
    with (
        background([BIN / "dask", "scheduler", *LOOPBACK, address], tmp_path / "scheduler.log") as scheduler,
        background(worker, tmp_path / "worker.log"),
        background([BIN / "prereqflow", "run"], tmp_path / "run.log", env=env) as run,
    ):
        wait_until(lambda: any(Path(".prereqflow").rglob("counts.json")))
        scheduler.kill()
        assert run.wait(timeout=300) == 1

    said = (tmp_path / "run.log").read_text()
    assert f"no Dask scheduler with a worker answers at {address}" in said, said
    assert "d       default  failed" in said
    assert "Traceback" not in said, said


@pytest.mark.slow
def test_dask_publishes_the_same_graphs_and_survives_a_killed_worker(cli, tmp_path):
    address = f"tcp://127.0.0.1:{free_port()}"
    write_courses(f'[execution]\ndask_address = "{address}"\n')
    with ExitStack() as stack:
        stack.enter_context(
            background([BIN / "dask", "scheduler", *LOOPBACK, address], tmp_path / "scheduler.log")
        )
        worker = [BIN / "dask", "worker", address, *LOOPBACK, "127.0.0.1", "--nthreads", 1, "--no-nanny"]
        workers = [stack.enter_context(background(worker, tmp_path / f"worker{n}.log")) for n in range(2)]
        run = stack.enter_context(background([BIN / "prereqflow", "run"], tmp_path / "run.log"))

        def holds_a_course_term():
            return any("locks/term-" in file.path for file in psutil.Process(workers[0].pid).open_files())

        wait_until(holds_a_course_term)
        workers[0].kill()
        assert run.wait(timeout=600) == 0, (tmp_path / "run.log").read_text()

    write_courses()
    assert versions() == [f"{course}/default/v0001" for course in COURSES]
    assert cli("run", "--out", "local", "--work", "local-work").code == 0
    for course in COURSES:
        on_dask, local = (find(Path(out), course) for out in ("published", "local"))
        assert len(local.table("edges")) == 2
        pd.testing.assert_frame_equal(on_dask.table("pairs"), local.table("pairs"))
        assert on_dask.manifest().identity == local.manifest().identity
