"""Numba's compiling after an install, in a process of its own while the run starts its server and reads.

The run never waits for it: each takes from Numba's cache what the other has finished.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_METHODS = Path(__file__).parents[1] / "methods"


@contextmanager
def compiling_ahead(method: str) -> Iterator[None]:
    if (os.cpu_count() or 1) == 1 or is_compiled():
        yield
        return
    # It ends when its input closes, as that does even after SIGKILL. Ctrl-C must not cut a write short.
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, method],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ):
        yield


def is_compiled() -> bool:
    """Whether Numba has kept anything since the install. To ask Numba would slow every run by a second."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        folders = [Path(chosen)]
    elif os.access(_METHODS, os.W_OK):
        folders = [_METHODS]
    else:
        caches = os.environ.get("XDG_CACHE_HOME", "~/.cache"), "~/Library/Caches"
        folders = [Path(os.path.expanduser(cache), "numba") for cache in caches]  # noqa: PTH111
    installed = (_METHODS / "compiled.py").stat().st_mtime
    return any(index.stat().st_mtime >= installed for folder in folders for index in folder.rglob("*.nbi"))


def rehearse(method: str) -> None:
    """Search a small simulated course. It must give an edge, to call all the loops that a real one will."""
    from prereqflow.matrices import Matrices
    from prereqflow.results import discovery
    from prereqflow.settings.recipe import Recipe
    from prereqflow.simulate import simulate

    responses, q_matrix, _ = simulate(seed=0, students=150, exercises=24, skills=4, density=0.7)
    matrices = Matrices(responses, q_matrix, responses)
    cohort = discovery.cohort_of(matrices)
    fits = discovery.fit(cohort, Recipe(method=method))
    # Every method shares the loops that a run comes to last. With those first, the two meet halfway.
    for name in dict.fromkeys(["eps", method]):
        discovery.search(cohort, fits, matrices, Recipe(method=name))


def _end_with_input() -> None:
    sys.stdin.read()  # Numba renames each file into place, so none is left half written.
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_input, daemon=True).start()
    rehearse(sys.argv[1])
    os._exit(0)
