"""The methods by name. Each is imported when it is asked for."""

from pkgutil import resolve_name

from prereqflow.errors import UsageError
from prereqflow.methods.interface import Method

_METHODS = {
    "combined": "decide.combined:METHOD",
    "mastery": "decide.combined:GATES_ALONE",
    "csps": "published.csps:METHOD",
    "eps": "published.eps:METHOD",
}


def method_named(name: str) -> Method:
    if name not in _METHODS:
        raise UsageError(f"there is no method {name!r}; choose from {', '.join(_METHODS)}")
    return resolve_name(f"prereqflow.methods.{_METHODS[name]}")
