"""Every feature that reads a published graph, from the command line, Python and SQL.

The graphs are invented, of the demo's 12 skills, ten times that and 1,000. To time a folder of your own, with
one course term in two versions, and its log: `python -m benchmarks.speed_features OUT LOG [Q_MATRIX]`.
"""

import io
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

import duckdb

import prereqflow
from benchmarks.speed_runs import PREREQFLOW
from benchmarks.timing import Row, Timing, time_call, time_command, within
from prereqflow.cli import main
from prereqflow.db import literal
from prereqflow.simulate import simulate_log
from tests.published import publish_graph, tutor_graph

_DEMO_SKILLS = 12


def rows(scratch: Path, quick: bool) -> Iterator[Row]:
    sizes, spent = (_DEMO_SKILLS, 10 * _DEMO_SKILLS, *(() if quick else (1_000,))), {}
    for skills in sizes:
        for sample in range(2):
            publish_graph(scratch / str(skills), tutor_graph(skills, sample=sample))
        spent[skills] = time_call(features, scratch / str(skills))
    imports = time_command([sys.executable, "-c", "import duckdb, pandas"], repeats=5)
    log, out = simulate_log(scratch / "simulated", seed=1000).log, ["--out", scratch / str(_DEMO_SKILLS)]
    for words in (["--help"], ["show", *out], ["query", "from edges", *out], ["inspect", log]):
        ours = time_command([PREREQFLOW, *words], repeats=5)
        yield within(f"`{words[0]}`", ours, "`import duckdb, pandas`", imports, 2)

    for name in cast(dict[str, float], spent[_DEMO_SKILLS].value):
        seconds = {skills: cast(dict[str, float], timing.value)[name] for skills, timing in spent.items()}
        result = ", ".join(f"{each:.2f} s at {skills:,} skills" for skills, each in seconds.items())
        met = seconds[sizes[1]] <= imports.cpu and seconds[sizes[-1]] <= 20 * imports.cpu
        yield Row(
            name, None, "`import duckdb, pandas`", imports, result, "1x at 120 skills, 20x at 1,000", met
        )
    peak = spent[sizes[-1]].peak_mb
    yield Row("All of those", Timing(0, peak), "", None, f"{peak:,.0f} MB", "under 2 GB", peak < 2_000)


def features(out: str, log: str | None = None, q_matrix: str | None = None) -> dict[str, float]:
    """The CPU seconds of each, imports apart."""
    with TemporaryDirectory() as scratch, duckdb.connect() as connection:
        graph, reference = prereqflow.open(out).graph(), Path(scratch, "map.csv")
        graph.route.rename(columns={"before": "prerequisite"})[["prerequisite", "skill"]].to_csv(
            reference, index=False
        )
        a, b = (graph.edges if len(graph.edges) else graph.route).iloc[0, :2]
        manifest = prereqflow.open(out).manifest()
        term = f"{literal(manifest.course)}, {literal(manifest.term)}"
        commands = {
            **{
                name: name.split() for name in ("show", "show --route", "diff", "history", "advise", "verify")
            },
            "show SKILL": ["show", b],
            "show SKILL OTHER": ["show", a, b],
            "evaluate": ["evaluate", str(reference)],
            **{
                f"export {kind}": ["export", "--format", kind]
                for kind in ("svg", "graphml", "dot", "mermaid")
            },
            "export every pair": ["export", "--table", "pairs"],
            **{
                f"query every pair, {kind}": ["query", "from pairs", "--format", kind]
                for kind in ("table", "json")
            },
        }
        calls: dict[str, Callable[[], object]] = {
            "open().graph()": lambda: prereqflow.open(out).graph(),
            "open().query()": lambda: prereqflow.open(out).query("from pairs"),
            "graph.advise()": graph.advise,
            "graph.explain()": partial(graph.explain, a, b),
            "graph.to_networkx()": graph.to_networkx,
            "graph.write_report()": partial(graph.write_report, Path(scratch, "report.html")),
            "catalog.sql": partial(connection.execute, Path(out, "catalog.sql").read_text()),
        }
        if log:
            tags = ["--q-matrix", q_matrix] if q_matrix else []
            commands["readiness"] = ["readiness", log, *tags, "--to", str(Path(scratch, "ready.csv"))]
            commands["mastery"] = ["mastery", log, *tags, "--to", str(Path(scratch, "mastery.csv"))]
            calls["readiness()"] = partial(prereqflow.readiness, graph, log, q_matrix)
            calls["mastery()"] = partial(prereqflow.mastery, graph, log, q_matrix)
            calls["discover()"] = partial(prereqflow.discover, log, q_matrix)
            calls["discover(reference)"] = partial(prereqflow.discover, log, q_matrix, reference=reference)
            halves = graph.q_matrix.assign(skill=graph.q_matrix["skill"].factorize()[0] // 2)
            calls["compare()"] = partial(prereqflow.compare, log, {"own": q_matrix, "halved": halves})
        views = ["all_pairs", "changes", "advice_trust", "advice_wrong_order"]
        views += ["advice_bottlenecks", "advice_mistagged", "advice_regrouping", "advice_wrong_keys"]
        views += [
            "advice_skill_scores",
            "advice_term_moves",
            "advice_tag_verdicts",
            f"teaching_order({term})",
        ]
        views += [f"unlocked_by({term}, {literal(a)})", f"prerequisites_of({term}, {literal(b)})"]
        views += [f"version_changes({term}, 1, 2)", f"recurring_edges({literal(manifest.course)})"]

        def command(words: list[str]) -> None:
            with redirect_stdout(io.StringIO()):
                if main([*words, "--out", out]):
                    raise RuntimeError(f"{words} failed")

        def select(view: str) -> object:
            return connection.sql(f"from {view}").to_arrow_table()

        work = {f"`prereqflow {name}`": partial(command, words) for name, words in commands.items()}
        work |= {f"`{name}`": partial(call) for name, call in calls.items()}
        work |= {f"`from {view.partition('(')[0]}`": partial(select, view) for view in views}
        return {name: _warm_cpu(each) for name, each in work.items()}


def _warm_cpu(work: Callable[[], object]) -> float:
    """A short one is run again, since most of its first time may have gone on imports."""
    for _ in range(2):
        start = time.process_time()
        work()
        if (seconds := time.process_time() - start) > 2:
            break
    return seconds


if __name__ == "__main__":
    for feature, cpu in features(*sys.argv[1:]).items():
        print(f"{cpu:7.2f} s  {feature}")
