"""`prereqflow inspect`: what a log holds, and what a run would still need to be told."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from prereqflow.errors import UsageError
from prereqflow.settings.load import load_settings, parse
from prereqflow.settings.reading import ReadSettings
from prereqflow.settings.source import SourceSettings
from prereqflow.sources.columns import real_models
from prereqflow.sources.names import in_words
from prereqflow.sources.survey import Survey, survey
from prereqflow.text import printable

_SCALES = {
    "as written": "taken to run from 0 to 1",
    "share or word": "written as shares or words",
    "heading": "out of {:g}, by the heading",
    "column": "out of {:g}, by a column of maxima",
    "row": "out of {:g}, by the row of full marks",
    "full_marks": "out of {:g}, by full_marks",
    "score_scale": "out of {:g}, by score_scale",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "log",
        type=Path,
        nargs="?",
        metavar="LOG",
        help="a log, an archive of logs or a Q-matrix; without one, the query of the settings",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--kc-model", metavar="NAME", help="count the skills of this KC model")
    parser.add_argument("--q-matrix", type=Path, metavar="FILE", help="count the skills of this Q-matrix")
    parser.add_argument("--skills-from", metavar="WHAT", help="count each exercise, unit or file as a skill")
    parser.add_argument("--transcript", action="store_true", help="read a registrar's grades")
    parser.add_argument("--config", type=Path, metavar="FILE", help="read the log as these settings do")
    add_query_arguments(parser)


def add_query_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--query", metavar="SQL", help="read this query's result")
    parser.add_argument("--database", type=Path, metavar="FILE", help="the DuckDB or SQLite file to query")
    parser.add_argument("--url-env", metavar="NAME", help="the variable that holds the URL of the database")


def query_source(args: argparse.Namespace) -> SourceSettings | None:
    keys = {key: value for key in ("query", "database", "url_env") if (value := getattr(args, key))}
    return parse(SourceSettings, keys, "--query") if keys else None


def run(args: argparse.Namespace) -> None:
    flags = {
        key: value
        for key in ("kc_model", "q_matrix", "skills_from", "transcript")
        if (value := getattr(args, key))
    }
    surveys = [survey(source.model_copy(update=flags)) for source in _sources(args)]
    if args.json:
        print(json.dumps([*map(asdict, surveys)] if surveys[1:] else asdict(surveys[0]), indent=2))
        return
    for part in (part for whole in surveys for part in whole.parts or [whole]):
        print(printable(part.name))
        for label, value in _facts(part):
            print(f"  {label:<24}{printable(f'{value:,}' if isinstance(value, int) else value)}")


def _sources(args: argparse.Namespace) -> list[SourceSettings]:
    """The log, with the settings of the source that names it or else the file's own; or the queries."""
    if args.log and not args.log.is_file():
        raise UsageError(f"{args.log} is not a file; inspect reads one log at a time")
    query, default = query_source(args), Path("prereqflow.toml")
    config = args.config or (default if default.exists() and not (args.log or query) else None)
    settings = load_settings(config) if config else None
    sources = [query] if query else list(settings.sources if settings else ())
    if args.log and not query:
        log = args.log.resolve()
        named = (
            s for s in sources if any(log.is_relative_to(p.resolve()) or log.match(str(p)) for p in s.paths)
        )
        sources = [next(named, SourceSettings(paths=(log,))).model_copy(update={"paths": (args.log,)})]
    elif not (sources := [source for source in sources if source.query]):
        raise UsageError("name a log, or give --query, or --config with settings that hold a query")
    shared = {key: getattr(settings, key) for key in ReadSettings.model_fields if settings}
    return [
        s.model_copy(update={k: v for k, v in shared.items() if k not in s.model_fields_set}) for s in sources
    ]


def _facts(survey: Survey) -> Iterator[tuple[str, int | str]]:
    yield "format", survey.format
    yield "rows", survey.rows
    for reason, rows in survey.rows_left_out.items():
        yield "  left out", f"{rows:,}: {reason}"
    yield from _listed("KC models", survey.kc_models)
    if not survey.is_log:
        yield "note", "this tags exercises with skills; give it to a run with --q-matrix"
        return
    counts = {
        "students": survey.students,
        "problems": survey.problems,
        "exercises": survey.exercises,
        "graded steps": survey.steps,
        "correct first attempts": survey.correct_first_attempts,
        "skills": survey.skills,
        "steps with a skill": survey.tagged_steps,
    }
    yield from ((label, count) for label, count in counts.items() if count is not None)
    if survey.mean_score is not None:
        yield "mean score", f"{survey.mean_score:.4f}"
    rules = (
        _SCALES.get(one["decided_by"], one["decided_by"]).format(one["full_mark"]) for one in survey.scales
    )
    scales = [
        f"{rule}: {in_words(one['exercises'], 3)}" for rule, one in zip(rules, survey.scales, strict=True)
    ]
    yield from _listed("scales", scales)
    yield from _listed("courses", survey.courses)
    yield from _listed("terms", survey.terms)
    yield "order of work", "known" if survey.ordered else "not known"
    if survey.first_day:
        yield "dates", f"{survey.first_day} to {survey.last_day}"
    yield from _listed("columns", [f"{ours}: {theirs}" for ours, theirs in survey.columns.items()])
    yield from _listed("before a run", list(_open_points(survey)))


def _open_points(survey: Survey) -> Iterator[str]:
    if survey.skills is None and real_models(survey.kc_models):
        yield "choose a KC model with --kc-model"
    elif survey.skills is None:
        yield "the log names no skills: give a Q-matrix with --q-matrix, or --skills-from exercise"
    yield from survey.questions
    if survey.ambiguous_dates:
        yield "set --date-order if asked: the dates are shown month first, but may be day first"


def _listed(label: str, values: list[str], most: int = 30) -> Iterator[tuple[str, str]]:
    shown = values if len(values) <= most else [*values[:most], f"and {len(values) - most:,} more"]
    return (("" if number else label, value) for number, value in enumerate(shown))
