"""Q-matrices, ranked by how well each predicts the same responses of held-out students."""

from dataclasses import replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from prereqflow.errors import DataError
from prereqflow.matrices import Matrices
from prereqflow.methods.cohort import make_cohort
from prereqflow.methods.students.comparison import held_out_losses
from prereqflow.results.graph import MIN_STUDENTS_SHOWN


def rank_models(matrices: Matrices, models: dict[str, set[str]]) -> pd.DataFrame:
    """`matrices` has the tags of all models together, and `models` says which skills are whose."""
    if (students := matrices.responses["student"].nunique()) < MIN_STUDENTS_SHOWN:
        raise DataError(
            f"a comparison needs {MIN_STUDENTS_SHOWN} students with responses that every model tags, "
            f"and there are {students}"
        )
    # One cohort, so that every model has the same students in each fold.
    cohort, skills, losses = make_cohort(matrices.responses, matrices.q_matrix, matrices.ordered), [], []
    for own in (np.isin(cohort.skills, list(names)) for names in models.values()):
        one = replace(cohort, q=cohort.q[:, own], skills=tuple(np.array(cohort.skills)[own]))
        with threadpool_limits(1):
            losses.append(held_out_losses(one))
        skills.append(one.n_skills)
    cells, loss = np.diff(cohort.cell_start), np.sum(losses, axis=1) / len(cohort.score)
    difference = loss - loss.min()
    # A student's responses are not independent, so the error is from the scatter between students.
    scatter = np.array(losses) - losses[loss.argmin()] - np.outer(difference, cells)
    columns = {
        "model": list(models),
        "skills": skills,
        "log_loss": loss,
        "difference": difference,
        "error": np.sqrt((scatter**2).sum(axis=1) * students / (students - 1)) / cells.sum(),
    }
    return (
        pd.DataFrame(columns).sort_values(["log_loss", "skills"], kind="stable", ignore_index=True).round(5)
    )
