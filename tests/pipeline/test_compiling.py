"""Compiling ahead of the first run."""

import os
import subprocess
import sys

import psutil
import pytest

from prereqflow.cli.compiling import compiling_ahead, is_compiled
from tests.servers import wait_until

SCRIPT = """
import gc, prereqflow
from numba.core.dispatcher import Dispatcher
from prereqflow.cli.compiling import is_compiled, rehearse
from prereqflow.simulate import simulate

def loaded():
    loops = [x for x in gc.get_objects() if isinstance(x, Dispatcher)]
    return {(x.__name__, types) for x in loops for types in x.stats.cache_hits + x.stats.cache_misses}

rehearse("combined")
assert is_compiled()
rehearsed = loaded()
prereqflow.discover(*simulate(seed=1, students=150, exercises=40, skills=4, density=0.6)[:2])
assert rehearsed and loaded() == rehearsed, loaded() - rehearsed
"""


def test_the_rehearsal_reaches_every_loop_that_a_search_does():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)

    assert done.returncode == 0, done.stderr


@pytest.mark.skipif(os.cpu_count() == 1, reason="with one core, nothing compiles ahead")
@pytest.mark.slow
def test_only_a_cold_cache_starts_a_process_and_it_ends_cleanly_with_the_run(tmp_path, monkeypatch):
    def compilers():
        return [
            x for x in psutil.Process().children() if x.status() != "zombie" and "combined" in x.cmdline()
        ]

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    assert not is_compiled()
    with compiling_ahead("combined"):
        wait_until(is_compiled)
        [compiler] = compilers()

    assert not compiler.is_running()
    indexes, code = ({path.name for path in tmp_path.rglob(pattern)} for pattern in ("*.nbi", "*.nbc"))
    assert {name.replace(".nbi", ".1.nbc") for name in indexes} <= code
    assert {path.name for path in tmp_path.rglob("*") if path.is_file()} == indexes | code
    with compiling_ahead("combined"):
        assert compilers() == []
