"""Settings of the checks, the guards and the nightly run."""

from typing import Self

from pydantic import Field, model_validator

from prereqflow.settings.base import AnchoredPath, Section, TimeZone
from prereqflow.settings.database import DATABASE_KEYS, DatabaseFile, DatabaseUrl, SecretName, VariableName

MOST_SKILLS = 1000


class CheckSettings(Section):
    min_students: int = Field(default=30, ge=10)
    """A course term with fewer students in its matrix has too little data."""
    max_skills: int = Field(default=MOST_SKILLS, ge=2, le=MOST_SKILLS)
    """A course term with more skills is refused: the table of pairs grows with their square."""
    max_exercises: int = Field(default=200_000, ge=2)
    """A course term with more exercises is refused."""
    min_density: float = Field(default=0.005, ge=0, le=1)
    """A matrix with a smaller share of its cells filled gets a warning."""
    suites: AnchoredPath | None = None
    """A folder of Great Expectations suites. Each replaces the built-in suite of its file name."""


class GuardSettings(Section):
    max_drop: float = Field(default=0.25, ge=0, le=1)
    """Guards against a partial export. At 0.25, a new graph is held back if it has over a quarter fewer
    students, responses or skills than the course term has had."""


class DestinationSettings(Section):
    database: DatabaseFile | None = None
    """A DuckDB file, or a `.sqlite` one, that gets the current tables after each run."""
    url: DatabaseUrl | None = None
    """The URL of a database that gets them, if it needs no password."""
    url_env: VariableName | None = None
    """The name of the environment variable that holds the database's URL."""
    url_secret: SecretName | None = None
    """The name of the Prefect Secret block that holds the database's URL."""
    db_schema: VariableName | None = None
    """An existing schema for the tables."""
    prefix: str = Field(default="prereqflow_", pattern=r"^([a-z_][a-z0-9_]{0,29})?$")
    """The start of each table's name."""

    @property
    def is_set(self) -> bool:
        return bool(self.model_fields_set)

    @model_validator(mode="after")
    def _names_one_database(self) -> Self:
        if self.is_set and sum(getattr(self, key) is not None for key in DATABASE_KEYS) != 1:
            raise ValueError(f"needs exactly one of {', '.join(DATABASE_KEYS)}")
        return self


class PrivateDestinationSettings(DestinationSettings):
    database: DatabaseFile | None = None
    """A DuckDB file, or a `.sqlite` one, that gets each student's mastery and readiness. Only its owner
    can read it."""
    db_schema: VariableName | None = None
    """An existing schema for the tables, which cannot be the destination's."""


class ScheduleSettings(Section):
    cron: str = "0 2 * * *"
    """When `prereqflow serve` starts a run."""
    time_zone: TimeZone = "UTC"
    """The zone in which `cron` is read."""
    name: str = "nightly"
    """The deployment's name. Two settings files served on one server need different names."""


class ExecutionSettings(Section):
    workers: int | None = Field(default=None, ge=1)
    """How many course terms are built at once. By default one for each core, or fewer if they would have
    under 3 GB of memory each."""
    dask_address: str | None = None
    """A Dask scheduler whose workers build the course terms. They must see `out` and `work`."""
    retries: int = Field(default=3, ge=0)
    """How often to try again after a passing fault, such as a lost connection."""
    retry_seconds: float = Field(default=5, ge=0)
    """The wait before the first retry. It doubles each time."""
    settle_seconds: float | None = Field(default=None, ge=0)
    """How long a log must have been unchanged before it is read, in case it is still being written. By
    default 3 seconds, or 300 in a scheduled run."""
    term_minutes: float = Field(default=120, gt=0)
    """A course term that takes longer fails, and the others go on."""
    keep_days: float = Field(default=30, gt=0)
    """The cache of a source that has not been read for this long is deleted."""

    @property
    def waits(self) -> list[float]:
        """Seconds before each retry."""
        return [self.retry_seconds * 2**n for n in range(self.retries)]
