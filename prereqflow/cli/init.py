"""`prereqflow init`: a commented settings file from a look at the user's logs."""

import argparse
import json
import shlex
import tempfile
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from prereqflow.cli.inspect import add_query_arguments, query_source
from prereqflow.errors import UsageError
from prereqflow.settings.matrix import MatrixSettings
from prereqflow.settings.source import SourceSettings
from prereqflow.sources import find_logs, warehouse
from prereqflow.sources.columns import real_models
from prereqflow.sources.names import in_words
from prereqflow.sources.roles import MayBeTranscript, MissingColumn
from prereqflow.sources.survey import Survey, suggest_mapping, survey
from prereqflow.sources.table import NoTable
from prereqflow.text import count, printable

# Of each folder or glob.
_FILES_READ = 10
_TO_DO = "To do: "
_MATRIX_KEYS = ("grain", "score", "repeats", "min_students_per_exercise", "min_students_per_skill")
_OPENING = """\
# Settings of prereqflow. Paths start at this file. A setting behind a # is a default or an example.

# The published folder, which holds nothing about any one student, and the private one, which does.
out = "published"
work = ".prereqflow"
"""


@dataclass
class _Source:
    """What was found under one of the command's arguments."""

    paths: list[Path] = field(default_factory=list)
    query: SourceSettings | None = None
    q_matrices: list[Path] = field(default_factory=list)
    surveys: list[Survey] = field(default_factory=list)
    # A guess at the mapping, where a header is unknown.
    columns: dict[str, str] = field(default_factory=dict)
    is_transcript: bool = False


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logs", nargs="*", type=Path, metavar="LOG", help="files, folders or globs")
    parser.add_argument("--q-matrix", type=Path, metavar="FILE", help="for logs that name no skills")
    parser.add_argument(
        "--config", type=Path, default=Path("prereqflow.toml"), metavar="FILE", help="the file to write"
    )
    add_query_arguments(parser)


def run(args: argparse.Namespace) -> None:
    config: Path = args.config
    if config.exists():
        raise UsageError(f"{config} exists already; move it away, or name another file with --config")
    sources = [_look_at(entry, args.q_matrix) for entry in args.logs]
    if query := query_source(args):
        sources.append(_look_at_query(query))
    q_matrices = [args.q_matrix, *(path for source in sources for path in source.q_matrices)]
    q_matrix = next(filter(None, q_matrices), None)
    lines = [_OPENING]
    for source in sources:
        if source.paths or source.query:
            lines += [*_source_lines(source, q_matrix, config.parent), ""]
    if len(lines) == 1:
        lines += [
            f"# {_TO_DO}name your logs: files, folders or globs.",
            "# [[sources]]",
            '# paths = ["logs"]',
            "",
        ]
    with config.open("x", encoding="utf-8") as stream:
        stream.write("\n".join([*lines, *_matrix_lines(), ""]))
    print(f"Wrote {config}")
    for line in dict.fromkeys(lines):
        if line.startswith(f"# {_TO_DO}"):
            print(line.removeprefix("# "))
    print(f"Then run: prereqflow run --config {shlex.quote(str(config))}")


def _look_at(entry: Path, q_matrix: Path | None) -> _Source:
    files = find_logs(SourceSettings(paths=(entry,)))
    source, logs, unknown = _Source(), files[_FILES_READ:], []
    for path in files[:_FILES_READ]:
        try:
            found = survey(SourceSettings(paths=(path,), q_matrix=None if path == q_matrix else q_matrix))
        except NoTable:
            unknown.append(path)
            continue
        except MayBeTranscript:
            source.is_transcript = True
            logs.append(path)
            continue
        except MissingColumn:
            source.columns = suggest_mapping(path, q_matrix)
            logs.append(path)
            continue
        if found.is_log:
            logs.append(path)
            source.surveys.append(found)
        else:
            source.q_matrices.append(path)
    if unknown and not logs:
        source.columns, logs = suggest_mapping(unknown[0], q_matrix), unknown
    # A folder with other tables in it, such as a reference graph, cannot be a source as a whole.
    source.paths = [entry] if len(logs) == len(files) else sorted(logs)
    return source


def _look_at_query(query: SourceSettings) -> _Source:
    try:
        return _Source(query=query, surveys=[survey(query)])
    except MayBeTranscript:
        return _Source(query=query, is_transcript=True)
    except (NoTable, MissingColumn):
        with tempfile.TemporaryDirectory(prefix="prereqflow-") as scratch:
            result, _ = warehouse.fetch(query, Path(scratch), None)
            return _Source(query=query, columns=suggest_mapping(result, None))


def _source_lines(source: _Source, q_matrix: Path | None, folder: Path) -> Iterator[str]:
    surveys = source.surveys
    for found in surveys:
        counts = f"{count(found.rows, 'row')}, {count(found.students, 'student')}"
        yield f"# {printable(found.name)}: {found.format}, {counts}"
    yield "[[sources]]"
    if query := source.query:
        yield f"query = {_toml(query.query)}"
        key, value = (
            ("database", _relative(query.database, folder)) if query.database else ("url_env", query.url_env)
        )
        yield f"{key} = {_toml(value)}"
    else:
        yield f"paths = {_toml([_relative(path, folder) for path in source.paths])}"
    if source.is_transcript:
        yield "# It has courses, terms and grades, and no exercises. The graph will be among the courses."
        yield "transcript = true"
        yield '# pass_grade = "C"'
        return
    if source.columns:
        yield f"# {_TO_DO}the header is not a known one; check and complete its columns, and remove the #."
        pairs = (f"{ours} = {_toml(theirs)}" for ours, theirs in source.columns.items())
        yield f"# columns = {{ {', '.join(pairs)} }}"
    yield from _skill_lines(surveys, _relative(q_matrix, folder) if q_matrix else None)
    # No value is offered: the highest score seen may be another exercise's full mark, or a code.
    for question in dict.fromkeys(question for found in surveys for question in found.questions):
        yield f"# {_TO_DO}{printable(question)}."
    if any(survey.ambiguous_dates for survey in surveys):
        yield f'# {_TO_DO}dates may be "day-first" or "month-first"; set date_order.'
        yield '# date_order = "day-first"'
    yield from _course_term_lines(surveys)


def _skill_lines(surveys: list[Survey], q_matrix: str | None) -> Iterator[str]:
    models = real_models(dict.fromkeys(model for survey in surveys for model in survey.kc_models))
    if q_matrix:
        yield f"q_matrix = {_toml(q_matrix)}"
    elif len(models) == 1:
        yield f"kc_model = {_toml(models[0])}"
    elif models:
        yield f"# {_TO_DO}choose the KC model whose tags are the skills."
        yield from (f"# kc_model = {_toml(model)}" for model in models)
    elif not surveys or any(survey.skills is None for survey in surveys):
        note = f"{_TO_DO}the log names no skills; give" if surveys else "If the log names no skills, give"
        yield f"# {note} a Q-matrix, with the columns exercise and skill."
        yield '# q_matrix = "q_matrix.csv"'
        yield '# Or take as a skill each "exercise", "unit" or "file", or the column of a heading.'
        yield '# skills_from = "exercise"'


def _course_term_lines(surveys: list[Survey]) -> Iterator[str]:
    found = {
        "course": sorted({course for survey in surveys for course in survey.courses}),
        "term": sorted({term for survey in surveys for term in survey.terms}),
    }
    for key, names in found.items():
        if names:
            yield f"# The log's own column gives the {key}: {printable(in_words(names, 10))}."
        else:
            yield f"# {key} = {_toml('default')}"
    days = sorted(day for survey in surveys for day in (survey.first_day, survey.last_day) if day)
    if days and not found["term"]:
        yield "# In place of one term, a calendar splits the log by date. These are its first and last days."
        yield f'# calendar = [{{ term = "{days[0][:4]}", start = {days[0]}, end = {days[-1]} }}]'
        yield '# time_zone = "UTC"'


def _matrix_lines() -> Iterator[str]:
    yield "[matrix]"
    for key in _MATRIX_KEYS:
        setting = MatrixSettings.model_fields[key]
        yield from textwrap.wrap(setting.description or "", 110, initial_indent="# ", subsequent_indent="# ")
        choices = ", ".join(map(_toml, get_args(setting.annotation)))
        yield f"# {key} = {_toml(setting.default)}" + (f"  # one of {choices}" if choices else "")


def _relative(path: Path, folder: Path) -> str:
    """A path as seen from the settings file if it lies below it, and otherwise in full."""
    path, folder = path.resolve(), folder.resolve()
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def _toml(value: object) -> str:
    """JSON's text, numbers and lists are TOML's too."""
    return json.dumps(value, ensure_ascii=False)
