"""Writers to a bucket, each a process of its own: `kills URL`, or `race URL`."""

import itertools
import os
import signal
import sys

import s3fs  # noqa: F401 (loaded once, before the forks)
import scipy.cluster.hierarchy  # noqa: F401

from prereqflow.locations import location
from prereqflow.store import bucket, version_files  # noqa: F401
from prereqflow.store.publish import publish
from tests.published import invented_draft, invented_graph

GRAPH = invented_graph([("a", "b")])
RACED = 4


def start(work, *arguments):
    if not (child := os.fork()):
        work(*arguments)
        os._exit(0)
    return child


def ended(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def die_after(out, number):
    """Each writer gets one write further, starting with what the last one left to do."""
    put, writes = bucket._put, itertools.count()

    def counted(*arguments, **condition):
        put(*arguments, **condition)
        if next(writes) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    bucket._put = counted
    publish(out, invented_draft(GRAPH, data=f"killed {number}"))


def race(out, name):
    for number in range(RACED):
        term = name if number == RACED - 1 else "fall"
        publish(out, invented_draft(GRAPH, term=term, data=f"{name} {number}"), relist=term == name)


if __name__ == "__main__":
    out = location(sys.argv[2])
    if sys.argv[1] == "kills":
        codes = (ended(start(die_after, out, number)) for number in itertools.count())
        kills = list(itertools.takewhile(bool, codes))  # until a writer gets through
        assert set(kills) == {-signal.SIGKILL}
        assert len(kills) >= 15
    else:
        assert [ended(child) for child in [start(race, out, name) for name in ("one", "two")]] == [0, 0]
