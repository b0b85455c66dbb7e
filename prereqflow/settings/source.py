"""Where logs come from, and how their rows fall into course terms."""

from prereqflow.settings.base import AnchoredPath
from prereqflow.settings.reading import ReadSettings


class SourceSettings(ReadSettings):
    paths: tuple[AnchoredPath, ...] = ()
    """Files, folders and globs."""
    course: str | None = None
    """The course of every row, where the source has no course column."""
    term: str | None = None
    """The term of every row, where the source has no term column or calendar."""
