"""Timing work in a process of its own, with its peak memory."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).parents[1]

_CALL = """
import importlib, json, sys, time
function = getattr(importlib.import_module(sys.argv[1]), sys.argv[2])
start = time.perf_counter()
value = function(*sys.argv[3:])
print(json.dumps([time.perf_counter() - start, value]))
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mb: float  # of the largest single process
    value: object = None


@dataclass(frozen=True)
class Row:
    """One line of the speed table."""

    work: str
    ours: Timing
    beside: str
    theirs: Timing | None
    result: str
    target: str
    met: bool


def time_command(command: Sequence[object], env: Mapping[str, str] | None = None, repeats: int = 1) -> Timing:
    """The best wall time of a whole command. Its standard output is the value."""
    return min((_run(command, env) for _ in range(repeats)), key=lambda timing: timing.seconds)


def time_call(function: Callable[..., object], *args: object, repeats: int = 1) -> Timing:
    """The best wall time of a module's function, imports apart. It takes text and returns JSON values."""
    command = [sys.executable, "-c", _CALL, function.__module__, function.__name__, *args]
    timings = []
    for _ in range(repeats):
        timing = _run(command, None)
        seconds, value = json.loads(str(timing.value).splitlines()[-1])
        timings.append(replace(timing, seconds=seconds, value=value))
    return min(timings, key=lambda timing: timing.seconds)


def _run(command: Sequence[object], env: Mapping[str, str] | None) -> Timing:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), cwd=ROOT, env={**os.environ, **(env or {})}, stdout=output, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if status:
            raise RuntimeError(f"{command} failed:\n{errors.read()}")
        return Timing(seconds, usage.ru_maxrss / 1024, output.read())
