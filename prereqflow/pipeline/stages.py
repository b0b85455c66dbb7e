"""The cached stages of one course term. Each fills its own folder from earlier ones, and says what it did."""

import shutil
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from prereqflow import db
from prereqflow.digests import bytes_digest, value_digest
from prereqflow.matrices import Matrices, build_matrices, read_matrices
from prereqflow.methods.cohort import Cohort, Ints
from prereqflow.methods.published.fits import load_fits, save_fits
from prereqflow.pipeline import outputs
from prereqflow.pipeline.job import Job
from prereqflow.pipeline.maps import course_map
from prereqflow.results import discovery
from prereqflow.results.term_fit import fit_terms
from prereqflow.sources import merge_terms

_FITS = "fits.npz"


def matrices(job: Job, folder: Path) -> str:
    # The database reads the steps from their file, and the source's own goes when any term changes.
    steps = folder / outputs.STEPS
    if job.parts[1:]:
        merge_terms(job.parts, steps)
    else:
        shutil.copyfile(job.steps.path, steps)
    counts = build_matrices(steps, job.recipe.matrix, folder / outputs.DATABASE, limits=job.checks)
    outputs.save_counts(folder, counts)
    _forget()
    outputs.save_content_digest(folder, _content_digest(job, folder))
    shape = f"{counts.students:,} students x {counts.exercises:,} exercises x {counts.skills:,} skills"
    return f"{shape}, {counts.density:.1%} dense"


def fit(job: Job, folder: Path, matrices: Path) -> str:
    save_fits(discovery.fit(_cohort(matrices), job.recipe), folder / _FITS)
    return "LGLVM"


def search(job: Job, folder: Path, matrices: Path, fits: Path) -> str:
    frames, cohort = _frames(matrices), _cohort(matrices)
    _forget()
    given = course_map(job.reference, cohort.skills), job.steps.pass_mark
    graph = discovery.search(cohort, load_fits(fits / _FITS), frames, job.recipe, *given)
    outputs.save_graph(folder, graph)
    outputs.save_terms(folder, fit_terms(frames, *_terms(job, matrices), graph.edges) if job.parts else [])
    return f"{graph.method}, edges: {len(graph.edges)}"


# Stages that follow each other in one process read the database once.
@lru_cache(maxsize=1)
def _frames(matrices: Path) -> Matrices:
    return read_matrices(matrices / outputs.DATABASE)


@lru_cache(maxsize=1)
def _cohort(matrices: Path) -> Cohort:
    return discovery.cohort_of(_frames(matrices))


def _forget() -> None:
    _frames.cache_clear()
    _cohort.cache_clear()


def _content_digest(job: Job, matrices: Path) -> str:
    frames = dict(vars(_frames(matrices)))
    if job.parts:
        frames["terms"] = pd.DataFrame({"term": _terms(job, matrices)[0]})
    return value_digest([part.term for part in job.parts], {n: _frame_digest(f) for n, f in frames.items()})


def _frame_digest(frame: pd.DataFrame) -> str:
    """Like the graph, it does not depend on the order of the rows."""
    rows = np.sort(pd.util.hash_pandas_object(frame, index=False).to_numpy())
    return value_digest(list(map(str, frame.dtypes)), list(frame), bytes_digest(rows.tobytes()))


def _terms(job: Job, matrices: Path) -> tuple[Ints, list[str]]:
    """Each student's place among the names of a course's terms, and those names."""
    names = [part.term for part in job.parts]
    with db.connect(matrices / outputs.DATABASE, read_only=True) as connection:
        ids = connection.sql("select student from students order by student_id").fetchall()
    # `merge_terms` puts the place of the term's name, in the order of names, before each id.
    places = [names.index(name) for name in sorted(names)]
    term = [places[int(student.partition(" ")[0])] if names[1:] else 0 for (student,) in ids]
    return np.array(term, dtype=int), names
