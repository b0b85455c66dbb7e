"""Errors that a user can act on. A message never holds a student id, a raw row or a credential."""


class PrereqflowError(Exception):
    """A failed run: the command and the data were fine, but the work could not be finished."""

    exit_code = 1


class UsageError(PrereqflowError):
    """A mistake in a command or in the settings."""

    exit_code = 2


class DataError(PrereqflowError):
    """Input that cannot be read, or that breaks an invariant."""

    exit_code = 3


class TooLittleData(DataError):
    """Input that is sound, but too thin to give a graph."""


class TransientError(PrereqflowError):
    """A fault that may pass, such as a lost connection or a file still being written. Tasks retry it."""
