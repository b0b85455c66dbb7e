"""How many right-or-wrong answers one score on an exercise is worth."""

import numpy as np

from prereqflow.methods.cohort import Floats

_MOST_TRIALS = 200
# An exercise's worth is drawn to the cohort's as if by this many more responses.
_PRIOR = 20


def estimate_trials(partial: Floats, squared_errors: Floats, responses: int) -> Floats:
    """For a mean x of n trials, `E x (1 - x) = (n - 1) E (x - p)^2`. Scores of 0 and 1 give n = 1.

    The arrays are each exercise's sums of `x (1 - x)` and of `(x - p)^2`, over that many responses in all.
    """
    partial, errors = (x + _PRIOR / responses * x.sum() for x in (partial, squared_errors))
    return np.minimum(1 + partial / (errors + 1e-9), _MOST_TRIALS)
