"""Schedules on a real Prefect server."""

import os
import select
import socket
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path

import psutil
import pytest

from prereqflow.cli.prefect_server import import_prefect
from prereqflow.settings.load import load_settings
from tests.conftest import ROOT
from tests.pipeline.logs import in_force, responses, write_log, write_settings
from tests.servers import BIN, background, free_port, prefect_server, wait_until

QUICK = {
    "PREFECT_WORKER_QUERY_SECONDS": "1",
    "PREFECT_RUNNER_POLL_FREQUENCY": "1",
    "PREREQFLOW_METHOD": "eps",
}


@pytest.fixture
def client(server):
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True) as client:
        yield client
        for deployment in client.read_deployments():
            client.delete_deployment(deployment.id)


def runs_of(client, deployment):
    return [run for run in client.read_flow_runs() if run.deployment_id == deployment.id]


def completed_runs(client, deployment):
    return [run for run in runs_of(client, deployment) if run.state_name == "Completed"]


def test_the_work_pool_deployment_publishes_on_schedule(client, tmp_path):
    from prefect.client.schemas.actions import DeploymentUpdate, WorkPoolCreate
    from prefect.client.schemas.schedules import IntervalSchedule

    write_log()
    env = os.environ | QUICK | {"PREREQFLOW_CONFIG": str(write_settings("log.csv"))}
    client.create_work_pool(WorkPoolCreate(name="prereqflow", type="process"))
    deploy = ["--no-prompt", "deploy", "--prefect-file", ROOT / "deploy/prefect.yaml", "--all"]
    subprocess.run([BIN / "prefect", *deploy], check=True)
    deployment = client.read_deployment_by_name("prereqflow/nightly")
    assert deployment.schedules[0].schedule.cron == "0 2 * * *"
    # A change removes the runs that are planned. Any that came later would block the new schedule.
    wait_until(lambda: runs_of(client, deployment))
    soon = IntervalSchedule(interval=timedelta(seconds=10))
    client.update_deployment_schedule(deployment.id, deployment.schedules[0].id, schedule=soon)
    client.update_deployment(deployment.id, DeploymentUpdate(tags=["soon"]))  # so that it is planned at once

    with background(
        [BIN / "prefect", "worker", "start", "--pool", "prereqflow"], tmp_path / "worker.log", env=env
    ):
        wait_until(
            lambda: any(run.state_name not in ("Scheduled", "Late") for run in runs_of(client, deployment))
        )
        # Every further run would cost a process and its imports.
        client.update_deployment_schedule(deployment.id, deployment.schedules[0].id, active=False)
        [run, *_] = wait_until(lambda: completed_runs(client, deployment), 300)

    assert run.auto_scheduled
    assert in_force() == {("default", "default"): 1}


@pytest.mark.slow
def test_serve_runs_the_schedule_without_overlap(client, tmp_path):
    write_log()
    # Two runs a minute, the first soon. More would pile up on a busy machine, and starve each other.
    seconds = ",".join(str((int(time.time()) + wait) % 60) for wait in (15, 16))
    schedule = f'[schedule]\nname = "served"\ncron = "* * * * * {seconds}"\ntime_zone = "Europe/Paris"\n'
    write_settings("log.csv", extra=schedule)

    with background([BIN / "prereqflow", "serve"], tmp_path / "serve.log", env=os.environ | QUICK):
        [deployment] = wait_until(client.read_deployments)
        ended = {"Completed", "Cancelled"}
        wait_until(lambda: ended <= {run.state_name for run in runs_of(client, deployment)}, 200)

    assert deployment.schedules[0].schedule.timezone == "Europe/Paris"
    assert in_force() == {("default", "default"): 1}


@pytest.mark.slow
def test_the_schedule_goes_on_after_its_machine_died_in_mid_run(tmp_path):
    import_prefect(quiet=True)
    from prefect.client.orchestration import SyncPrefectClient
    from prefect.client.schemas.actions import DeploymentUpdate

    write_settings(write_log(), extra='[schedule]\ncron = "* * * * * */10"\n')
    env = os.environ | QUICK | {"PREFECT_HOME": str(tmp_path)}

    @contextmanager
    def machine():
        with prefect_server(tmp_path) as url, SyncPrefectClient(url) as client:
            # As an earlier release left the deployment: with a limit, whose one slot is taken.
            if found := client.read_deployments():
                client.update_deployment(found[0].id, DeploymentUpdate(concurrency_limit=1))
                client.increment_concurrency_slots([f"deployment:{found[0].id}"], 1, "concurrency")
            serve = [BIN / "prereqflow", "serve"]
            with background(serve, tmp_path / "serve.log", env=env | {"PREFECT_API_URL": url}) as process:
                yield client, process

    with machine() as (_, process):
        [holder] = wait_until(lambda: list(Path(".prereqflow/locks").glob("*.run")))
        dead = wait_until(holder.read_text)
        for child in psutil.Process(process.pid).children(recursive=True):
            child.kill()
        process.kill()

    with machine() as (client, _):
        [deployment] = client.read_deployments()
        wait_until(lambda: completed_runs(client, deployment), 300)
        assert client.read_flow_run(dead).state.is_crashed()
    assert in_force() == {("default", "default"): 1}


def run_on_a_temporary_server(tmp_path, **variables):
    """Two courses, so that a worker process builds them."""
    env = os.environ | {"PREFECT_API_URL": "", "PREFECT_HOME": str(tmp_path)} | variables
    env["PREREQFLOW_EXECUTION__WORKERS"] = "1"
    log = write_log("log.csv", responses(course="a"), responses(course="b"))
    command = [BIN / "prereqflow", "run", log, "--method", "eps"]
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=170)


def test_the_temporary_server_passes_a_proxy_by_keeps_every_record_and_explains_a_newer_home(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        done = run_on_a_temporary_server(tmp_path, http_proxy=url, HTTP_PROXY=url, no_proxy="", NO_PROXY="")
        assert done.returncode == 0, done.stderr
        assert select.select([proxy], [], [], 0)[0] == []

    with closing(sqlite3.connect(tmp_path / "prefect.db")) as database, database:
        # The server writes in batches, and the last one as it stops.
        states = database.execute("select state_type, count(*) from task_run group by 1").fetchall()
        assert states == [("COMPLETED", 18)]
        [[published]] = database.execute("select count(*) from log where message like '%version 1'")
        assert published == 2
        database.execute("update alembic_version set version_num = 'from0later'")
    done = run_on_a_temporary_server(tmp_path)

    assert done.returncode == 1
    assert "from0later" in done.stderr
    assert "set PREFECT_HOME" in done.stderr


@pytest.mark.parametrize(
    ("words", "url", "code", "message"),
    [
        (["serve"], "", 2, "prefect server start"),
        (["run"], f"http://127.0.0.1:{free_port()}/api", 1, "no Prefect server answers"),
    ],
    ids=["serve", "run"],
)
def test_a_missing_server_is_explained(words, url, code, message, tmp_path):
    write_settings(write_log())
    env = os.environ | {"PREFECT_API_URL": url, "PREFECT_HOME": str(tmp_path)}

    done = subprocess.run([BIN / "prereqflow", *words], env=env, capture_output=True, text=True)

    assert done.returncode == code
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize("path", sorted(ROOT.glob("deploy/*.toml")), ids=lambda path: path.name)
def test_the_example_settings_load(path):
    assert load_settings(path).sources
