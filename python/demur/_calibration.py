"""Calibrators for a model's probabilities."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _demur, _tables
from ._arguments import FilePath, given, is_path, reading
from ._display import Result, flat
from ._errors import ArgumentError


class Calibration:
    """What turns one model's probabilities into calibrated ones. `calibrate` fits it."""

    def __init__(self, compiled: _demur.Calibration) -> None:
        self._compiled = compiled

    @classmethod
    def load(cls, path: FilePath) -> "Calibration":
        """Reads a file that `save` or `demur calibrate` wrote."""
        return cls(_demur.Calibration.open(path))

    def save(self, path: FilePath) -> None:
        """Writes the file that the command line takes as `--calibration`."""
        self._compiled.save(path)

    @property
    def labels(self) -> list[str]:
        """The names of the labels that it was fitted for."""
        return self._compiled.labels

    @property
    def method(self) -> str:
        """One of none, platt, isotonic and joint."""
        return self._compiled.method

    def transform(self, probabilities: Any) -> NDArray[np.float64]:
        """Each label's calibrated probability, in the order of the given columns.

        To decide, give the calibration itself with the raw probabilities: a joint one knows more than these.
        """
        table = _tables.probabilities(probabilities, {})
        if isinstance(table, str):
            raise ArgumentError("`probabilities` must be in memory here, not in a file")
        return self._compiled.marginals(table.values, table.named_like(self.labels).labels or self.labels)

    def __getstate__(self) -> Any:
        return self._compiled.state()

    def __setstate__(self, state: Any) -> None:
        self._compiled = _demur.Calibration.from_state(state)

    def __repr__(self) -> str:
        return f"<demur.Calibration: {self.method}, {len(self.labels)} labels>"


class Calibrated(Result):
    """A `calibration`, with what was `chosen` and why. Its table has each method's held-out log-loss."""

    def __init__(self, calibration: Calibration, fields: dict[str, Any], text: str) -> None:
        super().__init__(fields, text)
        self.calibration = calibration

    def save(self, path: FilePath) -> None:
        """Writes the calibration's file."""
        self.calibration.save(path)

    def _records(self) -> list[dict[str, Any]]:
        return [flat(candidate) for candidate in self.candidates]


def calibrate(
    probabilities: Any, truth: Any, *, method: str = "auto", logits: bool = False, **read: Any
) -> Calibrated:
    """Makes a model's probabilities mean what they say, and learns which labels go together.

    The rows must be held out: unseen in training, and drawn like future ones. `method` is platt, isotonic or
    joint, or auto to choose by cross-validation. Give the result as `calibration=` to `decide` or `tune`.

    >>> said = [[0.99], [0.01]] * 200  # a synthetic model that is right three times in four
    >>> truth = ([[1], [0]] * 3 + [[0], [1]]) * 50
    >>> calibrated = demur.calibrate(said, truth, method="platt")
    >>> calibrated.calibration.transform([[0.99], [0.01]]).round(2).tolist()
    [[0.75], [0.25]]
    """
    read = reading(read, probabilities, truth)
    table = _tables.probabilities(probabilities, read)
    sources, read = _tables.paired(table, _tables.truth(truth, read, table), read)
    compiled, (fields, text) = _demur.calibrate(*sources, read | given(method=method, logits=logits))
    return Calibrated(Calibration(compiled), fields, text)


def compiled_calibration(calibration: Calibration | Calibrated | FilePath) -> _demur.Calibration:
    if isinstance(calibration, Calibrated):
        return calibration.calibration._compiled
    if isinstance(calibration, Calibration):
        return calibration._compiled
    if is_path(calibration):
        return _demur.Calibration.open(calibration)
    raise ArgumentError(f"`calibration` must be a path or what calibrate() gave, not {calibration!r}")
