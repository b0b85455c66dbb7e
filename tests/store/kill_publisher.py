"""Publish a second version into copies of a folder, dying by SIGKILL one step later each time.

A step is a line of the publishing code after which the folder differs.
"""

import itertools
import os
import shutil
import signal
import sys
from pathlib import Path

import scipy.cluster.hierarchy  # noqa: F401 (loaded once, before the forks)

import prereqflow.store.version_files  # noqa: F401
from tests.published import publish_graph
from tests.store.test_publish import SECOND

WATCHED = ("store/storage.py", "prereqflow/files.py")
WRITERS = ("write", "add_folder", "replace_file")


def is_watched(path):
    """Two of the flat tables stand for all."""
    return "current" not in path.parts or path.name in ("edges.parquet", "versions.parquet")


def die_at(step, out):
    seen = {"state": None, "steps": 0}

    def trace(frame, event, _):
        if not (frame.f_code.co_filename.endswith(WATCHED) and frame.f_code.co_name in WRITERS):
            return None
        if frame.f_code.co_name != "add_folder" and not is_watched(frame.f_locals["path"]):
            return None
        state = sorted((str(path), path.stat().st_size) for path in filter(is_watched, out.rglob("*")))
        if state != seen["state"]:
            seen.update(state=state, steps=seen["steps"] + 1)
            if seen["steps"] == step:
                os.kill(os.getpid(), signal.SIGKILL)
        return trace

    sys.settrace(trace)
    publish_graph(out, SECOND)


if __name__ == "__main__":
    original = Path(sys.argv[1])
    for step in itertools.count(1):
        out = shutil.copytree(original, original.with_name(f"killed-{step:03d}"))
        if not (child := os.fork()):
            die_at(step, out)
            os._exit(0)
        if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != -signal.SIGKILL:
            break
