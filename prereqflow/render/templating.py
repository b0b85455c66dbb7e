"""The templates in `templates/`, in which every value is escaped."""

from functools import cache
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup

from prereqflow import text


def render(name: str, **context: object) -> str:
    return _environment().get_template(f"{name}.jinja").render(**context)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("prereqflow.render"),
        autoescape=True,
        finalize=_shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        address=address,
        chance=text.chance,
        counted=text.count,
        percent=text.percent,
        printable=text.printable,
        thousands=_thousands,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment


def address(skill: str, prerequisite: str | None = None) -> str:
    """Within a report, of a skill or a link. address.js reads it."""
    names = {"prerequisite": prerequisite, "skill": skill}
    return "#" + urlencode({key: text.printable(name) for key, name in names.items() if name is not None})


def _shown(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup):
        return text.printable(value)
    return "" if value is None else value


def _thousands(number: float | None) -> str:
    return "" if number is None else f"{number:,.0f}"
