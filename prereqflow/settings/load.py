"""Settings from the file, `PREREQFLOW_*` variables and flags; the later of these wins."""

import difflib
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

import chardet
from pydantic import BaseModel, ValidationError

from prereqflow.errors import UsageError
from prereqflow.locations import Location, location
from prereqflow.settings.base import section_in
from prereqflow.settings.reading import ReadSettings
from prereqflow.settings.root import Settings

DEFAULT_FILE = Path("prereqflow.toml")
_PREFIX = "PREREQFLOW_"
_CONFIG_VARIABLE = f"{_PREFIX}CONFIG"
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252")
_PATH_KEYS = ("out", "work", "q_matrix")

Model = TypeVar("Model", bound=BaseModel)


def find_config(config: Path | None) -> Path | None:
    """The file named by the flag or by PREREQFLOW_CONFIG, else prereqflow.toml here, if there is one."""
    named = config or os.environ.get(_CONFIG_VARIABLE)
    if named and not Path(named).is_file():
        raise UsageError(f"there is no settings file {named}; `prereqflow init` writes one")
    path = Path(named or DEFAULT_FILE)
    return path.absolute() if path.is_file() else None


def load_settings(config: Path | None = None, flags: Mapping[str, Any] | None = None) -> Settings:
    path = find_config(config)
    written = _in_our_case(Settings, _read(path)) if path else {}
    given = _merge(_from_environment(written), {k: v for k, v in (flags or {}).items() if v is not None})
    # A path in the file starts at the file; one typed in a shell starts where the shell is.
    given |= {key: str(location(given[key])) for key in _PATH_KEYS if key in given}
    for source in _source_tables(written):
        for key in given.keys() & ReadSettings.model_fields.keys():
            source.pop(key, None)
    return parse(Settings, _merge(written, given), path.name if path else "settings", path and path.parent)


def is_trial(config: Path | None, out: str | Location | None) -> bool:
    """Whether `--out` names another folder than a settings file does."""
    if out is None or find_config(config) is None:
        return False
    own, given = load_settings(config).out, location(out)
    return (
        own.resolve() != given.resolve()
        if isinstance(own, Path) and isinstance(given, Path)
        else own != given
    )


def parse(model: type[Model], values: Mapping[str, Any], origin: str, folder: Path | None = None) -> Model:
    """Validate values, or say in a line each what is wrong with them."""
    try:
        return model.model_validate(values, context={"folder": folder or Path.cwd()})
    except ValidationError as error:
        faults = [_describe(model, fault["loc"], fault["type"], fault["msg"]) for fault in error.errors()]
    raise UsageError(f"{origin}: " + "\n  ".join(faults))


def _read(path: Path) -> dict[str, Any]:
    content = path.read_bytes()
    try:
        return tomllib.loads(
            content.decode(chardet.detect(content, include_encodings=_ENCODINGS)["encoding"] or "utf-8")
        )
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not text that can be read; save it again as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from None


def _in_our_case(section: type[BaseModel], table: Any) -> Any:
    """Lower-case the keys that are ours and the values that are a choice, but never a user's names."""
    if isinstance(table, list):
        return [_in_our_case(section, item) for item in table]
    if not isinstance(table, dict):
        return table
    lowered = {}
    for key, value in table.items():
        # A key that is there in two cases keeps the odd one, which is then refused as unknown.
        name = key.lower() if key.lower() in section.model_fields.keys() - table.keys() else key
        if field := section.model_fields.get(name):
            inner = section_in(field)
            if inner and get_origin(field.annotation) is dict and isinstance(value, dict):
                value = {own: _in_our_case(inner, item) for own, item in value.items()}
            elif inner:
                value = _in_our_case(inner, value)
            elif isinstance(value, str) and value.lower() in _choices(field.annotation):
                value = value.lower()
        lowered[name] = value
    return lowered


def _choices(annotation: object) -> list[object]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in _choices(part)]


def _from_environment(written: dict[str, Any]) -> dict[str, Any]:
    """PREREQFLOW_CHECKS__MIN_STUDENTS=50 is `min_students = 50` under `[checks]`."""
    # A source or the destination may keep its URL in a variable with our prefix.
    tables = [
        table
        for table in (
            *_source_tables(written),
            written.get("destination"),
            written.get("private_destination"),
        )
        if isinstance(table, dict)
    ]
    not_settings = {_CONFIG_VARIABLE, *(str(table.get("url_env")) for table in tables)}
    names = {name for name, text in os.environ.items() if name.startswith(_PREFIX) and text} - not_settings
    for name in sorted(names):
        if (key := name.removeprefix(_PREFIX).lower().partition("__")[0]) not in Settings.model_fields:
            raise UsageError(f"{name} is not a setting{_nearest(key, Settings)}")
    if not names:
        return {}
    from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsError  # Slow to import.

    class Variables(Settings, BaseSettings, defer_build=True):  # type: ignore[misc]
        pass

    try:
        return EnvSettingsSource(
            Variables, env_prefix=_PREFIX, env_nested_delimiter="__", env_ignore_empty=True
        )()
    except SettingsError as error:
        raise UsageError(f"a {_PREFIX} variable for a list or a section must be JSON: {error}") from None


def _source_tables(written: dict[str, Any]) -> list[dict[str, Any]]:
    sources = written.get("sources")
    return [source for source in sources if isinstance(source, dict)] if isinstance(sources, list) else []


def _merge(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(under)
    for key, value in over.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = _merge(merged[key], value) if both_tables else value
    return merged


def _describe(model: type[BaseModel], place: tuple[int | str, ...], kind: str, message: str) -> str:
    name = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
    if kind == "extra_forbidden":
        return f"{name} is not a setting{_nearest(str(place[-1]), _section_at(model, place[:-1]))}"
    if (name, kind) == ("sources", "tuple_type"):
        return "write [[sources]], with double brackets, above each source"
    message = message.removeprefix("Value error, ").replace("a valid tuple", "a list in [ ]")
    return f"{name}: {message}" if name else message


def _section_at(model: type[BaseModel], place: tuple[int | str, ...]) -> type[BaseModel]:
    for part in place:
        if field := model.model_fields.get(str(part)):
            model = section_in(field) or model
    return model


def _nearest(key: str, section: type[BaseModel]) -> str:
    match = difflib.get_close_matches(key.lower(), section.model_fields, n=1)
    return (
        f"; did you mean {match[0]}?" if match else f"; the keys here are {', '.join(section.model_fields)}"
    )
