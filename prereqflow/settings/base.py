"""What every section of the settings shares."""

from pathlib import Path
from typing import Annotated, get_args
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo
from pydantic.fields import FieldInfo


class Section(BaseModel):
    """A frozen group of settings in which an unknown key is an error. Field docstrings are the reference."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        hide_input_in_errors=True,
        use_attribute_docstrings=True,
    )


def section_in(field: FieldInfo) -> type[BaseModel] | None:
    """The section that a field holds: alone, in a list, or by name."""
    kinds = (field.annotation, *get_args(field.annotation))
    return next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)), None)


def _anchor(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return folder / path.expanduser()


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        raise ValueError(f"{name} is not a time zone; write one such as Europe/Paris") from None
    return name


TimeZone = Annotated[str, AfterValidator(_known_zone)]
# Relative paths start at the settings file, because a Prefect worker runs in a temporary folder.
AnchoredPath = Annotated[Path, AfterValidator(_anchor)]
