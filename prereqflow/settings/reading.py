"""How a file or a query's result is read."""

from pydantic import Field

from prereqflow.settings.base import AnchoredPath, Section


class ReadSettings(Section):
    kc_model: str | None = None
    """The KC model whose tags are the skills. Needed when a log has several."""
    q_matrix: AnchoredPath | None = None
    """A Q-matrix (long or wide) or a DataShop KC model export. It replaces the log's own tags."""
    columns: dict[str, str] = Field(default_factory=dict)
    """Our column names mapped to the source's, such as `{ student = "learner_id" }`."""
    time_zone: str = "UTC"
    """The zone of the calendar's dates, and of times that name none."""
