"""One log under several Q-matrices or KC models, as matrices of the responses that all of them tag."""

import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path

from prereqflow import db
from prereqflow.errors import DataError, UsageError
from prereqflow.matrices import Matrices, build_matrices, read_matrices
from prereqflow.matrices.skills import name_skills
from prereqflow.settings.call import CallSettings
from prereqflow.settings.matrix import MatrixSettings
from prereqflow.sources.frames import Data, as_file, course_steps
from prereqflow.text import count, quoted


def read_under_models(
    log: Data, models: Mapping[str, Data | None], call: CallSettings
) -> tuple[Matrices, dict[str, set[str]]]:
    """The matrices, whose Q-matrix has the skills of all models, and each model's skills in it."""
    if not isinstance(models, Mapping) or len(models) < 2:
        raise UsageError("compare needs two or more models, each with a name of its own")
    with tempfile.TemporaryDirectory(prefix="prereqflow-") as scratch:
        folder, parts, notes = Path(scratch), [], []
        log = as_file(log, folder / "responses")
        for number, (name, model) in enumerate(models.items()):
            (own := folder / str(number)).mkdir()
            is_kc_model = isinstance(model, str) and not _names_a_file(model)
            reading = call.model_copy(update={"kc_model": model}) if is_kc_model else call
            try:
                steps, said = course_steps(log, None if is_kc_model else model, reading, own)
            except (DataError, UsageError) as error:
                raise type(error)(f"model {quoted(str(name))}: {error}") from None
            parts.append(steps)
            notes += said
        shared = folder / "shared.parquet"
        skills = _share([steps.path for steps in parts], call.matrix, shared)
        # Pools and minimums follow the skills, and so would favour one model.
        scoring = call.matrix.model_dump(include={"grain", "score", "repeats"})
        settings = MatrixSettings(**scoring, pool_rare_exercises=False)
        counts = build_matrices(shared, settings, database := folder / "matrices.duckdb", keep_all=True)
        if left_out := max(steps.steps for steps in parts) - counts.steps:
            notes.append(f"left out, since not every model tags them: {count(left_out, 'step')}")
        for note in dict.fromkeys(notes):
            warnings.warn(note, stacklevel=3)
        return read_matrices(database), dict(zip(models, skills, strict=True))


def _names_a_file(model: str) -> bool:
    """A KC model's name may hold a dot too, so a missing file is known by its suffix."""
    path = Path(model).expanduser()
    return path.is_file() or path.suffix.lower() in (".csv", ".tsv", ".txt", ".parquet", ".xlsx")


def _share(paths: list[Path], settings: MatrixSettings, target: Path) -> list[set[str]]:
    """Write the steps that all files tag. Skills are numbered, since two models may use one name."""
    rows, skills = [], []
    with db.workspace(target, reads=paths) as connection:
        for model, path in enumerate(paths):
            cells = [
                row[0]
                for row in connection.execute(f"select distinct skills from {db.scan([path])}").fetchall()
            ]
            names = name_skills({tag for cell in cells for tag in cell.split("\t") if tag}, settings)
            kept = {tag: skill for tag, skill in names.by_tag.items() if tag not in names.excluded_tags}
            numbers = {skill: f"{model}:{n}" for n, skill in enumerate(sorted(set(kept.values())))}
            for cell in cells:
                if tags := [numbers[kept[tag]] for tag in cell.split("\t") if tag in kept]:
                    rows.append((model, str(path), cell, "\t".join(tags)))
            skills.append(set(numbers.values()))
        db.create_table(connection, "tags", rows, model="int", path="text", written="text", skills="text")
        query = db.query("matrix/shared_steps", paths=db.file_list(paths), models=len(paths))
        connection.execute(f"copy ({query}) to {db.literal(target)} (format parquet)")
    return skills
