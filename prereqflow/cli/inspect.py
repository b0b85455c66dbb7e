"""`prereqflow inspect`: what a log holds, and what a run would still need to be told."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from prereqflow.errors import UsageError
from prereqflow.readers.header import real_models
from prereqflow.readers.survey import Survey, survey_file
from prereqflow.settings.reading import ReadSettings
from prereqflow.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", type=Path, metavar="LOG", help="a log, an archive of logs or a Q-matrix")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--kc-model", metavar="NAME", help="count the skills of this KC model")
    parser.add_argument("--q-matrix", type=Path, metavar="FILE", help="count the skills of this Q-matrix")
    parser.add_argument("--config", type=Path, metavar="FILE", help="read the log as these settings do")


def run(args: argparse.Namespace) -> None:
    if not args.log.is_file():
        raise UsageError(f"{args.log} is not a file; inspect reads one log at a time")
    flags = {"kc_model": args.kc_model, "q_matrix": args.q_matrix}
    settings = _configured(args.log, args.config) if args.config else ReadSettings()
    survey = survey_file(args.log, settings.model_copy(update={k: v for k, v in flags.items() if v}))
    if args.json:
        print(json.dumps(asdict(survey), indent=2))
        return
    for part in survey.parts or [survey]:
        print(printable(part.name))
        for label, value in _facts(part):
            print(f"  {label:<24}{printable(f'{value:,}' if isinstance(value, int) else value)}")


def _configured(log: Path, config: Path) -> ReadSettings:
    """The settings of the source that names the log, or else the file's own."""
    from prereqflow.settings.load import load_settings

    settings, log = load_settings(config), log.resolve()
    for source in settings.sources:
        if any(log.is_relative_to(path.resolve()) or log.match(str(path)) for path in source.paths):
            return settings.model_copy(
                update={
                    key: getattr(source, key)
                    for key in source.model_fields_set & set(ReadSettings.model_fields)
                }
            )
    return settings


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
        "graded steps": survey.steps,
        "correct first attempts": survey.correct_first_attempts,
        "skills": survey.skills,
        "steps with a skill": survey.tagged_steps,
    }
    yield from ((label, count) for label, count in counts.items() if count is not None)
    yield from _listed("courses", survey.courses)
    yield from _listed("terms", survey.terms)
    if survey.first_day:
        yield "dates", f"{survey.first_day} to {survey.last_day}"
    yield from _listed("columns", [f"{ours}: {theirs}" for ours, theirs in survey.columns.items()])
    yield from _listed("before a run", list(_open_points(survey)))


def _open_points(survey: Survey) -> Iterator[str]:
    if survey.skills is None and real_models(survey.kc_models):
        yield "choose a KC model with --kc-model"
    elif survey.skills is None:
        yield "give a Q-matrix with --q-matrix, since the log names no skills"
    if survey.unscaled_scores:
        yield "set --score-scale, since scores run from {:g} to {:g}".format(*survey.unscaled_scores)
    if survey.ambiguous_dates:
        yield "set --date-order if asked: the dates are shown month first, but may be day first"


def _listed(label: str, values: list[str], most: int = 30) -> Iterator[tuple[str, str]]:
    shown = values if len(values) <= most else [*values[:most], f"and {len(values) - most:,} more"]
    return (("" if number else label, value) for number, value in enumerate(shown))
