"""Print docs/settings.md from the settings' own docstrings: `python docs/settings_reference.py`."""

import json
from collections.abc import Iterator
from typing import Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from prereqflow.settings.base import section_in
from prereqflow.settings.reading import ReadSettings
from prereqflow.settings.root import Settings

INTRODUCTION = """\
# Settings

Settings come from a TOML file. A `PREREQFLOW_*` variable overrides the file, and a flag overrides both. An
unknown key or variable is an error. `prereqflow init` writes a first file, and
[deploy/prereqflow.toml](../deploy/prereqflow.toml) is a fuller one.

- In the file, keys and choices may be in any letter case.
- The file is `--config`, else `PREREQFLOW_CONFIG`, else `prereqflow.toml` in the current folder.
- A relative path in the file starts at the file's folder. One in a flag, or in a variable such as
  `PREREQFLOW_OUT`, starts at the current folder.
- `PREREQFLOW_CHECKS__MIN_STUDENTS=50` sets `min_students` under `[checks]`. Write a list or table as JSON.
- Logs named on the command line replace the sources. If the file has one source, they are read with its keys.

`python docs/settings_reference.py > docs/settings.md` writes this page from the code.
"""


def page() -> str:
    reading = [
        "## Reading",
        "At the top level for all sources, or in one source.",
        table(ReadSettings, set()),
    ]
    top, *rest = sections(Settings, "", "Top level")
    return "\n\n".join([INTRODUCTION.rstrip(), top, *reading, *rest]) + "\n"


def sections(model: type[BaseModel], path: str, title: str) -> Iterator[str]:
    inherited = set(ReadSettings.model_fields) if issubclass(model, ReadSettings) else set()
    nested = {name: inner for name, field in model.model_fields.items() if (inner := section_in(field))}
    headings = {name for name in nested if not model.model_fields[name].description}
    if model.model_fields.keys() - headings:
        yield f"## {title}\n\n{table(model, inherited | headings)}"
    for name, inner in nested.items():
        origin, key = get_origin(model.model_fields[name].annotation), f"{path}{name}"
        if key != 'courses."NAME".matrix' and inner.model_fields:
            key += '."NAME"' if origin is dict else ""
            yield from sections(inner, f"{key}.", f"`[[{key}]]`" if origin is tuple else f"`[{key}]`")


def table(model: type[BaseModel], skipped: set[str]) -> str:
    rows = ["| Key | Default | Meaning |", "|---|---|---|"]
    for name, field in model.model_fields.items():
        if name not in skipped:
            meaning = " ".join((field.description or "").split())
            if get_origin(field.annotation) is Literal:
                meaning += (
                    " One of " + ", ".join(f"`{choice}`" for choice in get_args(field.annotation)) + "."
                )
            rows.append(f"| `{name}` | {default(field)} | {meaning} |")
    return "\n".join(rows)


def default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = to_jsonable_python(field.get_default(call_default_factory=True))
    return "" if value is None or isinstance(value, list | dict) else f"`{json.dumps(value)}`"


if __name__ == "__main__":
    print(page(), end="")
