"""The package's exceptions and its warning."""

import inspect
import warnings


class DemurError(Exception):
    """The base of demur's exceptions."""


class ArgumentError(DemurError, ValueError, TypeError):
    """An argument is wrong, or contradicts another, whatever the data."""


class DataError(DemurError, ValueError):
    """An array, a frame or a file does not hold what it should, or does not line up with another."""


class FileError(DemurError, OSError):
    """The system refused to read or write a file."""


class TargetError(DemurError, ValueError):
    """No policy meets the targets of an `AbstainingClassifier`. The message suggests looser ones."""


class DemurWarning(UserWarning):
    """Something to know that stops nothing. `kind` says what it is about, such as "matching" or "shift"."""

    def __init__(self, message: str, kind: str = "data") -> None:
        super().__init__(message)
        self.kind = kind


def warn(message: str, kind: str) -> None:
    """Issues a warning at the line that called demur."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(DemurWarning(message, kind), stacklevel=level)
