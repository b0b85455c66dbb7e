"""EM, sped up by Anderson's extrapolation without losing its guarantee that the objective never falls."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from prereqflow.methods.cohort import Floats
from prereqflow.progress import Progress

_MEMORY = 10
_RIDGE = 1e-8
# Convergence is judged over several steps, since a small plain step is often followed by a long leap.
_WINDOW = 5


@dataclass(frozen=True)
class Ascent:
    point: Floats
    trace: Floats  # the objective at the start and after each step that was kept
    converged: bool


def accelerated_em(
    step: Callable[[Floats], tuple[float, Floats]], start: Floats, *, max_iterations: int, tolerance: float
) -> Ascent:
    """Climb until steps gain less than `tolerance` on average, with at most `max_iterations` of them.

    `step(point)` gives the objective at the point and EM's next point. An extrapolated point that does not
    raise the objective is discarded, and EM's own is taken instead.
    """
    progress = Progress("fit")
    history: deque[tuple[Floats, Floats]] = deque(maxlen=_MEMORY + 1)
    trace: list[float] = []
    point = trial = following = start
    plain = True
    for iteration in range(max_iterations):
        value, after = step(trial)
        if plain or value >= trace[-1]:
            point, following = trial, after
            trace.append(value)
            history.append((after, after - trial))
            if len(trace) > _WINDOW and value - trace[-1 - _WINDOW] < _WINDOW * tolerance:
                return Ascent(point, np.array(trace), converged=True)
            plain = len(history) == 1
            trial = following if plain else _extrapolate(history)
        else:
            trial, plain = following, True
        progress.update(f"iteration {iteration + 1}")
    return Ascent(point, np.array(trace), converged=False)


def _extrapolate(history: deque[tuple[Floats, Floats]]) -> Floats:
    """The mix of recent EM points whose moves come nearest to cancelling."""
    points, moves = (np.array(part) for part in zip(*history, strict=True))
    changes = np.diff(moves, axis=0)
    weights = np.linalg.lstsq(changes @ changes.T, changes @ moves[-1], rcond=_RIDGE)[0]
    return points[-1] - weights @ np.diff(points, axis=0)
