"""How steps become the student x exercise matrix and the Q-matrix."""

from prereqflow.settings.base import Section


class MatrixSettings(Section):
    pass
