"""Whole runs that end in a bucket or a warehouse."""

# ruff: noqa: F811 (fixtures are imported)
import shutil
from pathlib import Path

import duckdb

from prereqflow.locations import location
from prereqflow.store import storage
from prereqflow.store.opening import open_published
from tests.buckets import minio, proxy, url  # noqa: F401
from tests.pipeline.logs import responses, write_log
from tests.pipeline.nights import whole_night
from tests.published import invented_graph
from tests.sources.conftest import postgres  # noqa: F401

OUT = Path("published")
ONE, TWO = invented_graph([("a", "b")]), invented_graph([("a", "b"), ("b", "it's; --")])


def test_from_postgres_to_a_bucket_and_back(cli, postgres, url, proxy, monkeypatch):
    values = ", ".join(map(str, responses(60).itertuples(index=False, name=None)))
    postgres.execute(
        f"create table log as select * from (values {values}) v (student, exercise, skill, score)"
    )
    monkeypatch.setenv("PREREQFLOW_WAREHOUSE", postgres.url())
    database = 'url_env = "PREREQFLOW_WAREHOUSE"\n'
    Path("prereqflow.toml").write_text(
        f'out = "{url}"\nmethod = "eps"\n[[sources]]\nquery = "select * from log"\n{database}'
        f'[destination]\n{database}db_schema = "marts"\n'
    )

    def writes():
        return sum(request.startswith(("PUT", "DELETE")) for request in proxy.requests), postgres.execute(
            "select xmin::text from marts.prereqflow_edges"
        )

    proxy.spoil("down", "GET", times=2)
    proxy.spoil("500", "PUT", "edges.parquet", times=3)
    proxy.spoil("lose reply", "PUT", ".staging/graphs")
    failed = cli("run")
    assert ("1 published" in failed.out, proxy.faults) == (True, [])
    assert (failed.code, 'schema "marts" does not exist' in failed.err) == (1, True)
    assert postgres.password not in failed.err + failed.out
    postgres.execute("create schema marts")
    assert cli("run").code == 0

    edges = open_published(url).graph().edges[["prerequisite", "skill"]]
    delivered = postgres.execute("select prerequisite, skill from marts.prereqflow_edges order by 1, 2")
    assert ("multiply", "powers") in delivered
    assert delivered == list(edges.itertuples(index=False, name=None))
    before = writes()
    assert "unchanged" in cli("run").out
    assert writes() == before
    runs = "select status, succeeded, version from marts.prereqflow_runs order by started_at"
    assert postgres.execute(runs) == [("unchanged", True, 1)] * 2
    assert sorted(path.name for path in Path().iterdir()) == [".prereqflow", "prereqflow.toml"]


def test_logs_are_read_from_a_bucket_and_every_command_takes_the_url(cli, url):
    def put(name, log):
        storage.write(location(url), location(f"{url}/logs/{name}"), log.to_csv(index=False).encode())

    log, out = responses(80), ("--out", f"{url}/graphs")
    put("a.csv", log.head(18 * 60))
    assert cli("run", f"{url}/logs", "--method", "eps", *out).code == 0
    put("b.csv", log.tail(18 * 20))
    assert "version 2" in cli("run", f"{url}/logs/*.csv", "--method", "eps", *out).out

    for words, expected in [
        (["show"], "multiply"),
        (["history"], "students 60 -> 80"),
        (["diff"], "version 1"),
        (["export"], "multiply"),
        (["query", "select max(students) from all_skills where version = 1"], "60"),
        (["query", "from unlocked_by('default', 'default', 'multiply')"], "powers"),
        (["rollback"], "version 1 is current"),
        (["verify"], "4 versions"),
    ]:
        result = cli(*words, *out)
        assert expected in result.out, result.err
    assert "holds no log file" in cli("run", f"{url}/absent", *out).err
    assert "does not exist" in cli("show", "--out", "s3://absent/graphs").err


def test_a_fault_of_prefects_server_costs_no_graph(cli, monkeypatch):
    import httpx
    from prefect.client.orchestration import SyncPrefectClient
    from prefect.exceptions import PrefectHTTPStatusError

    create, faults = SyncPrefectClient.create_flow_run, []

    def fail(*_, **__):
        faults.append(1)
        request = httpx.Request("POST", "http://127.0.0.1/api")
        raise PrefectHTTPStatusError("locked", request=request, response=httpx.Response(500, request=request))

    def create_or_fail(client, flow, **more):
        return (fail if "course-term" in flow.name and not faults else create)(client, flow, **more)

    monkeypatch.setattr(SyncPrefectClient, "create_flow_run", create_or_fail)
    monkeypatch.setattr(SyncPrefectClient, "create_artifact", fail)

    assert "version 1: published" in cli("run", write_log(), "--method", "eps").out
    assert len(faults) > 2


def test_a_trial_leaves_the_warehouse_alone_and_a_rollback_reaches_it(cli, monkeypatch):
    def delivered():
        with duckdb.connect("w.duckdb") as warehouse:
            return warehouse.sql("select version, students from prereqflow_current_versions").fetchall()

    Path("prereqflow.toml").write_text(
        'method = "eps"\n[[sources]]\npaths = ["log.csv"]\n[destination]\ndatabase = "w.duckdb"\n'
    )
    for students in (60, 120):
        write_log("log.csv", responses(180).head(18 * students))
        whole_night()
    shutil.copytree("published", "scratch")

    trial = cli("run", write_log("trial.csv", responses(180)), "--out", "scratch")

    assert (trial.code, "--out is not the settings' folder" in trial.err) == (0, True)
    assert cli("rollback", "--out", "scratch", "--to", 1).code == 0
    assert delivered() == [(2, 120)]
    assert "The destination is up to date" in cli("rollback").out
    assert delivered() == [(1, 60)]

    Path("prereqflow.toml").write_text('[destination]\nurl_env = "NOT_SET_HERE"\n')
    assert "out of date until the next run" in cli("rollback", "--to", 2).out
