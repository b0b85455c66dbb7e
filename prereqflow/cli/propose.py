"""`prereqflow propose`: a language model's draft of a map, from the skills' names alone."""

import argparse
import os
import sys
import tempfile
from itertools import filterfalse
from pathlib import Path

from pyarrow import parquet

from prereqflow.cli.endpoint import Endpoint
from prereqflow.errors import DataError, PrereqflowError, UsageError
from prereqflow.files import replace_file
from prereqflow.matrices.skills import name_skills
from prereqflow.progress import show_progress
from prereqflow.render.tables import to_csv
from prereqflow.results import proposal
from prereqflow.settings.load import load_settings
from prereqflow.sources import DEFAULT_NAME, delimited, ingest
from prereqflow.sources.names import commonest_spellings, in_words
from prereqflow.sources.q_matrix import read_q_matrix
from prereqflow.text import count, printable, quoted

# Every request lists all the names, so the text sent grows with their square.
MAX_SKILLS = 5_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "logs",
        nargs="*",
        type=Path,
        metavar="LOG",
        help="default: --q-matrix alone, or the settings' sources",
    )
    parser.add_argument(
        "--to", type=Path, required=True, metavar="FILE", help="the map to write, a .csv file"
    )
    how = parser.add_mutually_exclusive_group()
    how.add_argument(
        "--endpoint", metavar="URL", help="an OpenAI-compatible API; without it, write a request to paste"
    )
    how.add_argument("--answer", type=Path, nargs="+", metavar="FILE", help="read an assistant's answer")
    parser.add_argument("--model", metavar="NAME", help="the model to ask, or that gave the answer")
    parser.add_argument("--key-env", metavar="NAME", help="the variable that holds the endpoint's key")
    parser.add_argument("--overwrite", action="store_true", help="replace a file that exists")
    parser.add_argument("--config", type=Path, metavar="FILE", help="settings (default: prereqflow.toml)")
    parser.add_argument("--course", metavar="C", help="the course, where the logs have several")
    parser.add_argument("--kc-model", metavar="NAME", help="the KC model, where a log has several")
    parser.add_argument("--q-matrix", type=Path, metavar="FILE", help="the skills of each exercise")


def run(args: argparse.Namespace) -> None:
    _check(args)
    show_progress()
    endpoint = None if args.endpoint is None else Endpoint(args.endpoint, args.model, args.key_env)
    lines = [line for path in args.answer or () for line in proposal.said(_read_text(path))]
    skills = _skills(args)
    if endpoint:
        lines = _ask(endpoint, skills, args.to)
    elif not args.answer:
        _write_request(skills, args)
        return
    elif not any(map(proposal.is_end, lines)):
        _warn(f"The answer has no line {proposal.END}. If it was cut off, ask for the rest and add it.")
    draft = proposal.read_answer(lines, skills)
    for message in draft.messages:
        _warn(message)
    if not draft.links:
        raise DataError("the answer links no two of the skills, so no map is written")
    # Without a byte order mark, Excel reads CSV in the system's code page.
    content = to_csv(proposal.draft_table(draft.links, skills, args.model)).encode("utf-8-sig")
    _write(args.to, content, args.overwrite)
    print(printable(f"{count(len(draft.links), 'link')} among {count(len(skills), 'skill')}: {args.to}"))
    print("The map is model-labelled, from the names alone. Have a teacher correct it before it is used.")


def _check(args: argparse.Namespace) -> None:
    """Refuse a mistake before anything is read or paid for."""
    if args.to.suffix.lower() != ".csv":
        raise UsageError("--to needs a file that ends in .csv")
    if not (args.to.parent.is_dir() and os.access(args.to.parent, os.W_OK)):
        raise UsageError(f"the folder {args.to.parent} does not exist, or cannot be written to")
    inputs = filter(None, [*args.logs, args.q_matrix, *(args.answer or ())])
    if args.to.resolve() in {path.resolve() for path in inputs}:
        raise UsageError(f"{args.to} is an input; choose another file")
    if args.to.exists() and not args.overwrite:
        raise _exists(args.to)
    if args.endpoint is not None and not args.model:
        raise UsageError("--endpoint needs --model, the name that the endpoint has for a model")
    if args.endpoint is None and (args.key_env or (args.model and not args.answer)):
        raise UsageError("there is no default endpoint; name one with --endpoint")


def _skills(args: argparse.Namespace) -> list[str]:
    """One course's skills over all its terms, as a run would name them, however few students they have."""
    flags = {key: str(value) for key in ("course", "kc_model") if (value := getattr(args, key))}
    flags |= {"q_matrix": str(args.q_matrix.absolute())} if args.q_matrix else {}
    settings = load_settings(args.config, flags)
    if args.q_matrix and not args.logs and (q_matrix := read_q_matrix(settings)):
        tags = {settings.course or DEFAULT_NAME: {tag for *_, skills in q_matrix.tags for tag in skills}}
    else:
        tags = _tags_by_course(args, flags)
    if not (chosen := [course for course in tags if settings.course in (None, course)]) or chosen[1:]:
        raise UsageError(f"choose a course with --course; the logs have {in_words(sorted(tags)) or 'none'}")
    names = name_skills(tags[chosen[0]], settings.recipe(chosen[0]).matrix)
    skills = {skill for tag, skill in names.by_tag.items() if tag not in names.excluded_tags}
    if not 2 <= len(skills) <= MAX_SKILLS:
        raise DataError(
            f"a map is drafted for 2 to {MAX_SKILLS:,} skills, and the course has {len(skills):,}"
        )
    if not any(letter.isalpha() for skill in skills for letter in skill):
        raise DataError(
            f"the skills are numbers, such as {quoted(min(skills))}, which tell a model nothing; "
            "name them with matrix.rename_skills"
        )
    return sorted(skills)


def _tags_by_course(args: argparse.Namespace, flags: dict[str, str]) -> dict[str, set[str]]:
    from prereqflow.pipeline.run import prepare_run

    prepared = prepare_run(args.config, [log.absolute() for log in args.logs], flags)
    tags, match_case = dict[str, set[str]](), False
    for source in (one.settings for one in prepared.sources if prepared.wants(one.settings.course, None)):
        with tempfile.TemporaryDirectory(prefix="prereqflow-") as scratch:
            ingested = ingest(source, Path(scratch))
            for *_, why in (one for one in ingested.refused if prepared.wants(one[0], None)):
                raise DataError(why)
            for term in ingested.terms:
                cells = parquet.read_table(term.path, columns=["skills"])["skills"].unique().drop_null()
                named = {tag for cell in cells.to_pylist() for tag in cell.split("\t") if tag}
                tags.setdefault(term.course, set()).update(named)
                match_case |= term.match_case
    if match_case:
        return tags
    return {course: {*commonest_spellings(dict.fromkeys(own, 1)).values()} for course, own in tags.items()}


def _ask(endpoint: Endpoint, skills: list[str], to: Path) -> list[str]:
    lines: list[str] = []
    try:
        for answer in endpoint.answers(skills):
            lines += proposal.said(answer)
    except (PrereqflowError, KeyboardInterrupt):
        if lines:
            prefix = f"{to.stem}.answer-"
            with tempfile.NamedTemporaryFile(
                suffix=".txt", prefix=prefix, dir=to.parent, delete=False
            ) as stream:
                stream.write("\n".join(filterfalse(proposal.is_end, lines)).encode(errors="replace"))
            _warn(f"The answers so far are in {stream.name}, which --answer reads.")
        raise
    if endpoint.cut_off:
        _warn(
            f"The answers on {count(endpoint.cut_off, 'skill')} were cut off at the model's limit on length."
        )
    return lines


def _write_request(skills: list[str], args: argparse.Namespace) -> None:
    path, content = args.to.with_suffix(".request.txt"), proposal.request(skills).encode()
    if not (path.is_file() and path.read_bytes() == content):
        _write(path, content, args.overwrite)
    print(
        printable(
            f"{path} holds a request with the names of {count(len(skills), 'skill')}, and no other data."
        )
    )
    print("Paste it into an assistant, save the answer as text, and run this again with --answer FILE.")


def _read_text(path: Path) -> str:
    if not (encoding := delimited.text_encoding(path)):
        raise DataError(f"{path} is not text; save the answer as plain text")
    return path.read_text(encoding, errors="replace")


def _write(path: Path, content: bytes, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise _exists(path)
    replace_file(path, content)


def _exists(path: Path) -> UsageError:
    return UsageError(f"{path} exists, and may have been edited; choose another name, or give --overwrite")


def _warn(message: str) -> None:
    print(printable(f"warning: {message}"), file=sys.stderr)
