"""Tables that name students, for the private destination. A term's rows follow its steps and its graph."""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import pandas as pd
import pyarrow as pa

from prereqflow.digests import code_digest, value_digest, value_json
from prereqflow.pipeline.kept import Part
from prereqflow.pipeline.run import Run
from prereqflow.results.manifest import ALL_TERMS
from prereqflow.store.current import CourseTerm, Pointer, derive_pointers, in_catalog
from prereqflow.store.delivered import Shape, commented
from prereqflow.store.flat import FlatTables
from prereqflow.store.ledger import Ledger, Secrets, open_ledger
from prereqflow.store.querying import flat_tables
from prereqflow.store.schemas import KEYS
from prereqflow.store.versions import version_at


@dataclass(frozen=True)
class StudentTable:
    name: str
    comment: str
    # Of a graph, a term's matrices and its students' ids. It is named, since a quiet night need not load it.
    module: str
    function: str
    columns: dict[str, str]  # comments; the function decides which columns there are


TABLES = [
    StudentTable(
        "readiness",
        "One row per student of a running term, and skill that the student has not begun.",
        "results.readiness",
        "student_readiness",
        {
            "chance": "Of a right first attempt, were it made next.",
            "weakest_prerequisite": "The one to work on first. Null if none is weak or not begun.",
            "ready": "Whether the student has the skill's prerequisites.",
        },
    ),
    StudentTable(
        "mastery",
        "One row per student of a running term, and skill that the student has begun.",
        "results.readiness",
        "student_mastery",
        {"responses": "The student's on the skill.", "chance": "Of a right answer, were the skill next."},
    ),
]
_SHARED = {"student": "The student's id in the source.", "skill": "The name of the skill."}
_SHARED |= {name: KEYS.field(name).metadata[b"comment"].decode() for name in ("course", "term")}


def deliver_students(run: Run, secret: Secrets) -> str:
    """Each term is written in one transaction. Those that are on hold, or have no sound rows, have none."""
    flat, destination = flat_tables(run.settings.out), run.settings.private_destination
    wanted = {(part.steps.course, part.steps.term): (part, graph) for part, graph in _running(run, flat)}
    code = code_digest("matrices", *(table.module for table in TABLES))
    digests = {
        value_json(names): value_digest(
            part.steps.digest, graph.names, graph.version, run.settings.recipe(names[0]).matrix, code
        )
        for names, (part, graph) in wanted.items()
    }
    with open_ledger(flat, destination, secret, is_private=True) as ledger:
        _forget(run, ledger, digests)
        behind = [names for names in wanted if ledger.notes.get(key := value_json(names)) != digests[key]]
    for course, term in behind:
        frames = _frames(run, *wanted[course, term])
        with open_ledger(flat, destination, secret, is_private=True) as ledger:
            for table in TABLES:
                _write(ledger, table, (course, term), frames.get(table.name))
            ledger.note(key := value_json((course, term)), digests[key])
    return (
        f"students of {len(behind)} course terms written"
        if behind
        else "the private destination is up to date"
    )


def _running(run: Run, flat: FlatTables) -> Iterator[tuple[Part, Pointer]]:
    """Each term's steps with its course's graph, which serves a term too new to have its own."""
    pointers = {pointer.names: pointer for pointer in in_catalog(derive_pointers(flat.out).values())}
    parts = [part for part in run.kept.thin_parts() if (part.steps.course, part.steps.term) not in pointers]
    for names, pointer in pointers.items():
        if pointer.term and not pointer.hold and run.wants(*names):
            manifest = version_at(flat.out, *names, pointer.version).manifest_if_readable()
            if manifest and (kept := run.kept.find(*names, manifest.data_digest)):
                parts.append(kept)
    for part in parts:
        course, term = part.steps.course, part.steps.term
        graph = pointers.get((course, ALL_TERMS)) or pointers.get((course, term))
        if graph and run.wants(course, term):
            yield part, graph


def _forget(run: Run, ledger: Ledger, wanted: dict[str, str]) -> None:
    """Delete the terms that have left. If a table is not as it was written, all are made anew."""
    is_sound = all(ledger.digest(table.name) is not None for table in TABLES)
    for table in () if is_sound else filter(lambda table: ledger.has(table.name), TABLES):
        ledger.write(table.name, pa.table({}), "", replacing={})
    for key in ledger.notes:
        if not is_sound or (key not in wanted and run.wants(*json.loads(key))):
            ledger.note(key, None)
            for table in TABLES if is_sound else ():
                _write(ledger, table, tuple(json.loads(key)), None)


def _write(ledger: Ledger, table: StudentTable, names: CourseTerm, frame: pd.DataFrame | None) -> None:
    values = dict(zip(("course", "term"), names, strict=True))
    if frame is None:
        if ledger.has(table.name):
            ledger.write(table.name, pa.table({}), "", replacing=values)
        return
    rows = pa.Table.from_pandas(frame.assign(**values)[[*values, *frame]], preserve_index=False)
    comments = _SHARED | table.columns
    schema = pa.schema(commented(f.name, _portable(f.type), comments.get(f.name, "")) for f in rows.schema)
    ledger.prepare(Shape(table.name, table.comment, schema))
    ledger.write(table.name, rows.cast(schema), "", replacing=values)


def _portable(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_integer(kind):
        return pa.int64()
    return pa.float64() if pa.types.is_floating(kind) else kind if kind == pa.bool_() else pa.string()


def _frames(run: Run, part: Part, pointer: Pointer) -> dict[str, pd.DataFrame]:
    from prereqflow.matrices import build_matrices
    from prereqflow.pipeline.direct import matrices_by_student

    graph = version_at(run.settings.out, *pointer.names, pointer.version).graph()
    settings = run.settings.recipe(pointer.course).matrix.model_copy(update={"pool_rare_exercises": False})
    # Beside the steps, so that what a kill leaves goes with them.
    with tempfile.TemporaryDirectory(dir=part.steps.path.parent) as scratch:
        build_matrices(part.steps.path, settings, database := Path(scratch, "matrices.duckdb"), keep_all=True)
        matrices, students = matrices_by_student(database)
    if not matrices.q_matrix["skill"].isin(graph.skills["skill"]).any():
        return {}
    return {
        table.name: getattr(import_module(f"prereqflow.{table.module}"), table.function)(
            graph, matrices, students
        )
        for table in TABLES
    }
