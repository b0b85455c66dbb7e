"""The two fits of the LGLVM that every method and search setting shares."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from prereqflow.errors import DataError
from prereqflow.methods.cohort import Cohort, Ints
from prereqflow.methods.published.lglvm import LGLVMFit, SkillFit, fit_lglvm
from prereqflow.methods.published.moments import fit_moments
from prereqflow.settings.methods import ModelSettings

# Correlations settle long before the loadings that CSPS reads do, so their fit may stop sooner: by this
# factor, or by more where its gains are spread over many pairs of skills.
_CORRELATION_SLACK = 20
# Limits on `_work`. Past the first, or with more skills than this, correlations come from moments.
_MOST_WORK, _MOST_SKILLS = 1e9, 150
# The paper's model takes a hundred iterations or more. It is fitted unasked up to the first, and at all up to
# the second.
_UNASKED_RESPONSES, _UNASKED_SKILLS, _MOST_CSPS_WORK = 50_000, 60, 3e10

_KINDS, _SPARSE_PARTS = (
    {"independent": LGLVMFit, "correlated": SkillFit},
    ("data", "indices", "indptr", "shape"),
)


@dataclass(frozen=True)
class Fits:
    independent: LGLVMFit | None  # the paper's model, for CSPS
    correlated: SkillFit  # with a learned covariance, of the cohort that `merge_twins` gives


def fit_models(cohort: Cohort, settings: ModelSettings, *, independent: bool = False) -> Fits:
    """The paper's model converges slowly, so a large cohort gets it only if `independent` asks for it."""
    most, tolerance = settings.max_iterations, settings.tolerance
    if independent and (excess := _work(cohort, settings.dimensions) / _MOST_CSPS_WORK) > 1:
        raise DataError(
            f"csps is too slow for {cohort.n_students:,} students who each meet so many skills; "
            f"give it at most {int(cohort.n_students / excess):,} of the students, or use the default method"
        )
    wanted = independent or (len(cohort.score) <= _UNASKED_RESPONSES and cohort.n_skills <= _UNASKED_SKILLS)
    return Fits(
        fit_lglvm(cohort, dimensions=settings.dimensions, max_iterations=most, tolerance=tolerance)
        if wanted
        else None,
        fit_correlated(merge_twins(cohort)[0], settings),
    )


def fit_correlated(cohort: Cohort, settings: ModelSettings) -> SkillFit:
    if cohort.n_skills > _MOST_SKILLS or _work(cohort, 1) > _MOST_WORK:
        return fit_moments(cohort)
    tolerance = settings.tolerance * max(_CORRELATION_SLACK, cohort.n_skills**2 / 40)
    return fit_lglvm(
        cohort, learn_covariance=True, max_iterations=settings.max_iterations, tolerance=tolerance
    )


def _work(cohort: Cohort, dimensions: int) -> float:
    """About the multiplications of one E-step, which inverts a matrix of each student's own latents."""
    latents = np.diff(cohort.practice.indptr) * float(dimensions)
    return float(np.sum(latents**3)) + 200.0 * dimensions**2 * len(cohort.score)


def merge_twins(cohort: Cohort) -> tuple[Cohort, Ints]:
    """The cohort with one skill for each set of twins, and each skill's index in it.

    Twins are tagged on exactly the same exercises. No response tells them apart, so whatever a model
    said of one and not of the other would be an accident of their order.
    """
    group, _ = pd.factorize(np.array([column.tobytes() for column in cohort.q.T], dtype=object))
    first = np.unique(group, return_index=True)[1]
    if len(first) == cohort.n_skills:
        return cohort, group
    q = np.ascontiguousarray(cohort.q[:, first])
    return replace(cohort, q=q, skills=tuple(cohort.skills[k] for k in first)), group


def save_fits(fits: Fits, path: Path) -> None:
    """The file holds each student's estimates, so it belongs in the private folder."""
    arrays: dict[str, Any] = {}
    for name, kind in _KINDS.items():
        if fit := getattr(fits, name):
            values = {field.name: getattr(fit, field.name) for field in fields(kind)}
            weights = values.pop("weights")
            values |= {part: getattr(weights, part) for part in _SPARSE_PARTS}
            arrays |= {f"{name}.{key}": value for key, value in values.items()}
    with path.open("wb") as stream:
        np.savez(stream, allow_pickle=False, **arrays)


def load_fits(path: Path) -> Fits:
    with np.load(path, allow_pickle=False) as arrays:

        def fit(name: str) -> Any:
            values = {key.removeprefix(f"{name}."): arrays[key] for key in arrays if key.startswith(name)}
            *parts, shape = (values.pop(part) for part in _SPARSE_PARTS)
            weights = sparse.csr_array(tuple(parts), tuple(shape))
            return _KINDS[name](converged=bool(values.pop("converged")), weights=weights, **values)

        return Fits(fit("independent") if "independent.noise" in arrays else None, fit("correlated"))
