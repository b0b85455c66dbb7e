"""Settings of the default method."""

from prereqflow.settings.base import Section


class MasterySettings(Section):
    pass
