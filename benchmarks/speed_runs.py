"""The speed of `prereqflow run`: the first, reruns, upgrades and many course terms."""

import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa
from adbc_driver_postgresql import dbapi

from benchmarks import released
from benchmarks.real_logs import PUBLIC_DATA
from benchmarks.timing import Row, Timing, best, time_command, within
from prereqflow.simulate import simulate, simulate_log
from tests.servers import BIN, prefect_server
from tests.sources.conftest import postgres

Env = dict[str, str]

LAST_RELEASE = "557f3ea"
PREREQFLOW = BIN / "prereqflow"
EMPTY_FLOW = [sys.executable, "-c", "from prefect import flow\n@flow\ndef empty(): pass\nempty()"]
_SMALL = {"students": 150, "exercises": 40, "skills": 4, "density": 0.5}
# All the rest of the package is edited for the upgrade.
_METHODS = re.compile(
    r"methods/|results/(?!advice|changes|explain|history)|settings/(methods|matrix|recipe)"
    r"|pipeline/(stages|outputs)|digests|names"
)


def rows(scratch: Path, quick: bool) -> Iterator[Row]:
    temporary = {
        "PREFECT_HOME": str(scratch / "temporary"),
        "PREFECT_API_URL": "",
        "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "DO_NOT_TRACK": "1",
        # The logs are written just before they are read, and waiting for them would flatter the ratios.
        "PREREQFLOW_EXECUTION__SETTLE_SECONDS": "0",
    }
    today, baseline = (temporary | released.export(scratch, commit) for commit in (None, released.BASELINE))
    last = temporary | released.export(scratch, LAST_RELEASE)
    log = simulate_log(scratch / "simulated", seed=1000).log
    yield _first_run(scratch, log, today, baseline)
    run = _run(scratch / "rerun", log)
    time_command(run, today)
    yield further_terms(scratch, 4 if quick else 16, today, last)
    if (PUBLIC_DATA / "junyi").is_dir() and not quick:
        yield from junyi(scratch, today, last)
    else:
        yield rerun_from_cron(scratch, "a simulated log", [log], today, last)
    yield from changed_terms(scratch, 20_000 if quick else 200_000, today, last)
    (scratch / "running").mkdir()
    with prefect_server(scratch / "running") as url:
        running = today | {"PREFECT_API_URL": url}
        yield _rerun(run, running)
        yield _one_of_many(scratch, 10 if quick else 100, running)
        yield _upgrade(run, running)  # Last, since it edits the copy of today's code.


def _run(folder: Path, *words: object) -> list[object]:
    return [PREREQFLOW, "run", *words, "--out", folder / "published", "--work", folder / "work"]


def _first_run(scratch: Path, log: Path, today: Env, baseline: Env) -> Row:
    """What a cold cache adds on the clock to a run whose server, too, starts for the first time."""

    def cold_and_warm(env: Env) -> tuple[Timing, float]:
        timings = []
        for _ in range(2):
            timings.append(time_command(_run(first, log), env | {"PREFECT_HOME": str(first / "prefect")}))
            shutil.rmtree(first)
        return timings[0], timings[0].seconds - timings[1].seconds

    first = scratch / "first"
    (ours, added), (theirs, added_before) = map(cold_and_warm, (today, baseline))
    result = f"compiling adds {added:.1f} s beside {added_before:.1f} s: {added / added_before:.2f}x"
    work, met = "The first run after an install", added <= added_before / 3
    return Row(work, ours, released.BASELINE, theirs, result, "at most a third", met)


def further_terms(scratch: Path, terms: int, today: Env, last: Env) -> Row:
    """The difference between a few course terms and more, in one worker, with the server's share."""
    logs = [scratch / f"small-{number}.csv" for number in range(2 + terms)]
    for number, path in enumerate(logs):
        _course(1 + number, **_SMALL).to_csv(path, index=False)

    def each(env: Env) -> Timing:
        timings = []
        for chosen in (logs[:2], logs[:2], logs):  # The first compiles.
            run = _run(scratch / "further", *chosen)
            timings.append(time_command(run, env | {"PREREQFLOW_EXECUTION__WORKERS": "1"}))
            shutil.rmtree(scratch / "further")
        _, few, many = timings
        return replace(many, seconds=(many.seconds - few.seconds) / terms, cpu=(many.cpu - few.cpu) / terms)

    return within("Each further small course term", each(today), LAST_RELEASE, each(last), 0.5)


def junyi(scratch: Path, today: Env, last: Env) -> Iterator[Row]:
    """From the command to the report, with Prefect's temporary server and nothing cached."""
    words = [PUBLIC_DATA / "junyi/responses.parquet", "--q-matrix", PUBLIC_DATA / "junyi/q_matrix.csv"]

    def anew(env: Env) -> Timing:
        shutil.rmtree(scratch / "junyi", ignore_errors=True)
        return time_command(_run(scratch / "junyi", *words), env)

    ours, theirs = map(best, zip(*((anew(today), anew(last)) for _ in range(3)), strict=True))
    yield _on_the_clock("All of Junyi, from the command to the report", ours, LAST_RELEASE, theirs, 0.5)
    yield rerun_from_cron(scratch, "Junyi", words, today, last)


def rerun_from_cron(scratch: Path, name: str, words: list[object], today: Env, last: Env) -> Row:
    runs = [(_run(scratch / f"cron-{number}", *words), env) for number, env in enumerate((today, last))]
    ours, theirs = zip(*([time_command(*run) for run in runs] for _ in range(4)), strict=True)
    work = f"Rerun of {name} from cron, nothing changed"
    return _on_the_clock(work, best(ours[1:]), LAST_RELEASE, best(theirs[1:]), 0.33)


def _on_the_clock(work: str, ours: Timing, beside: str, theirs: Timing, most: float) -> Row:
    ratio = ours.seconds / theirs.seconds
    result = f"{ratio:.2f}x the time, {ours.cpu / theirs.cpu:.2f}x the CPU"
    return Row(work, ours, beside, theirs, result, f"at most {most}x", ratio <= most)


def changed_terms(scratch: Path, responses_a_term: int, today: Env, last: Env) -> Iterator[Row]:
    """50 course terms in PostgreSQL and in a folder. All are read, but only one is built.

    The database's work is on the clock, but not in the CPU time.
    """
    log = _course(0, students=responses_a_term // 100, exercises=100, skills=10, density=1).drop(
        columns="course"
    )

    def night(name: str, source: str, env: Env) -> Timing:
        (settings := scratch / name / "prereqflow.toml").parent.mkdir(exist_ok=True)
        settings.write_text(f"[[sources]]\n{source}\n")
        run = [PREREQFLOW, "run", "--config", settings, "--course", "course-0"]
        return time_command(run, env | {"WAREHOUSE": server.url()})

    def in_turns(sources: dict[str, tuple[str, Env]], change: Callable[[int], object]) -> list[Timing]:
        nights = []
        for number in range(3):
            change(number)
            nights.append([night(name, *source) for name, source in sources.items()])
        return [best(each[1:]) for each in zip(*nights, strict=True)]

    def query(table: str) -> str:
        return f'url_env = "WAREHOUSE"\nquery = "select * from {table}"'

    with contextmanager(postgres.__wrapped__)() as server:
        with dbapi.connect(server.url(), autocommit=True) as connection, connection.cursor() as cursor:
            cursor.adbc_ingest("one", pa.Table.from_pandas(log, preserve_index=False))
        for table, courses in (("every", 50), ("alone", 1)):
            numbers = f"generate_series(0, {courses - 1}) as n"
            server.execute(
                f"create table {table} as select one.*, 'course-' || n as course from one, {numbers}"
            )
            server.execute(f"vacuum analyze {table}")
        sources = {"query": (query("every"), today), "query-before": (query("every"), last)}
        size = f"{50 * len(log):,} rows in PostgreSQL"
        ours, theirs = in_turns(sources, lambda _: None)
        yield _on_the_clock(f"Nothing new, {size}", ours, LAST_RELEASE, theirs, 0.2)

        def remove_student(number: int) -> None:
            where = f"course = 'course-0' and student::text = '{log['student'].unique()[number]}'"
            server.execute(f"delete from every where {where}; delete from alone where {where}")

        sources = {"query": (query("every"), today), "query-alone": (query("alone"), today)}
        ours, alone = in_turns(sources, remove_student)
        yield _on_the_clock(f"One changed term of 50, {size}", ours, "that term alone", alone, 2)

        (logs := scratch / "fifty").mkdir()
        for number in range(50):
            log.assign(course=f"course-{number}").to_csv(logs / f"{number}.csv", index=False)
        sources = {"folder": (f"paths = ['{logs}']", today), "file": (f"paths = ['{logs}/0.csv']", today)}
        ours, alone = in_turns(
            sources, lambda n: log[100 * n :].assign(course="course-0").to_csv(logs / "0.csv", index=False)
        )
        yield _on_the_clock("One changed term of 50, in a folder", ours, "that term alone", alone, 2)


def _rerun(run: list[object], env: Env) -> Row:
    # In turns, so that a busy spell falls on both.
    ours, empty = zip(
        *((time_command(run, env), time_command(EMPTY_FLOW, env)) for _ in range(5)), strict=True
    )
    return within("Rerun, nothing changed, running server", best(ours), "an empty flow", best(empty), 1.3)


def _upgrade(run: list[object], env: Env) -> Row:
    package, edited = Path(env["PYTHONPATH"].partition(":")[0], "prereqflow"), 0
    for path in package.rglob("*"):
        comment = {".py": "#", ".sql": "--"}.get(path.suffix)
        if comment and not _METHODS.match(path.relative_to(package).as_posix()):
            path.write_text(f"{path.read_text()}{comment} upgraded\n")
            edited += 1
    work = Path(str(run[-1]))
    before = _fits_and_searches(work)
    upgraded = time_command(run, env)
    made = len(_fits_and_searches(work) - before)
    anew = time_command([*run, "--refresh"], env)
    result = f"{made} fits or searches; {upgraded.cpu / anew.cpu:.2f}x the CPU"
    title, met = f"A run after an upgrade of {edited} files, none a method's", bool(before) and not made
    return Row(title, upgraded, "`--refresh`", anew, result, "no fit or search", met)


def _fits_and_searches(work: Path) -> set[tuple[Path, int]]:
    return {
        (path, path.stat().st_mtime_ns) for name in ("fits.npz", "facts.json") for path in work.rglob(name)
    }


def _one_of_many(scratch: Path, terms: int, env: Env) -> Row:
    """One course term of the paper's size changes. The others are smaller, to keep the set-up short."""
    folders = {"many": scratch / "many", "alone": scratch / "alone"}
    for folder in folders.values():
        (folder / "logs").mkdir(parents=True)
        (folder / "prereqflow.toml").write_text('[[sources]]\npaths = ["logs"]\n')
    for number in range(1, terms):
        course = _course(number, **_SMALL)
        course.to_csv(folders["many"] / f"logs/{number}.csv", index=False)
    timings: dict[str, list[Timing]] = {name: [] for name in folders}
    for night in range(3):
        for name, folder in folders.items():
            _course(0, sample=night).to_csv(folder / "logs/0.csv", index=False)
            timings[name].append(
                time_command([PREREQFLOW, "run", "--config", folder / "prereqflow.toml"], env)
            )
    many, alone = (best(nights[1:]) for nights in timings.values())
    if f"{terms - 1} unchanged" not in str(many.value):
        raise RuntimeError(f"expected one changed course term:\n{many.value}")
    return within(f"{terms} course terms, one changed", many, "that one alone", alone, 2)


def _course(number: int, **shape: float) -> pd.DataFrame:
    simulation = simulate("all-or-nothing", seed=1000 + number, **shape)
    return simulation.responses.merge(simulation.q_matrix).assign(course=f"course-{number}", term="fall")
