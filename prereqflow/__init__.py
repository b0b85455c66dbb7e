"""Versioned skill prerequisite graphs from tutor logs."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from prereqflow.api import compare, discover, mastery, readiness
    from prereqflow.api import open as open
    from prereqflow.results.graph import Graph

# Without `open`, which a star import would put in place of Python's.
__all__ = ["Graph", "compare", "discover", "mastery", "readiness"]
_HOMES = {
    "Graph": "prereqflow.results.graph",
    **dict.fromkeys(["compare", "discover", "mastery", "open", "readiness"], "prereqflow.api"),
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that the command line does not pay for SciPy and Numba.
    if name not in _HOMES:
        raise AttributeError(f"module 'prereqflow' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
