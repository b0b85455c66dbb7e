"""How well a Q-matrix predicts students whom the fit has not seen."""

import numpy as np

from prereqflow.methods.cohort import Cohort, Floats
from prereqflow.methods.students.levels import find_levels, log_losses
from prereqflow.methods.study import Sample
from prereqflow.settings.methods import SearchSettings

FOLDS = 4


def held_out_losses(cohort: Cohort) -> Floats:
    """(D,) each student's log loss, with each cell predicted from that student's others.

    Each quarter of the students is held out in turn, and every parameter is fitted on the rest.
    """
    losses = np.zeros(cohort.n_students)
    for fold in range(FOLDS):
        held_out = np.arange(cohort.n_students) % FOLDS == fold
        seen, unseen = cohort.among(~held_out), cohort.among(held_out)
        model = Sample(seen, SearchSettings()).standings.model
        chance = find_levels(unseen, model, ease=find_levels(seen, model).ease).beliefs.chance
        losses[held_out] = np.bincount(unseen.student, log_losses(unseen.score, chance))
    return losses
