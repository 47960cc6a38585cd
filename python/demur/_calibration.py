"""Calibrators for a model's probabilities."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _demur
from ._arguments import FilePath, given, is_path
from ._display import Result
from ._errors import ArgumentError
from ._tables import PROBABILITIES, table
from ._truth import paired


class Calibration:
    """What turns one model's probabilities into calibrated ones. `calibrate` fits it."""

    labels: list[str]
    """The names of the labels that it was fitted for."""
    method: str
    """One of none, platt, isotonic, count and joint."""

    def __init__(self, compiled: _demur.Calibration) -> None:
        self._compiled, self.labels, self.method = compiled, compiled.labels, compiled.method

    @classmethod
    def load(cls, path: FilePath) -> "Calibration":
        """Reads a file that `save` or `demur calibrate` wrote."""
        return cls(_demur.Calibration.open(path))

    def save(self, path: FilePath) -> None:
        """Writes the file that the command line takes as `--calibration`."""
        self._compiled.save(path)

    def transform(self, probabilities: Any) -> NDArray[np.float64]:
        """Each label's calibrated probability, in the order of the given columns.

        To decide, give the calibration itself with the raw probabilities: count and joint know more.
        """
        return self._compiled.marginals(table(probabilities, PROBABILITIES, known=self.labels).source())

    def __getstate__(self) -> Any:
        return self._compiled.state()

    def __setstate__(self, state: Any) -> None:
        Calibration.__init__(self, _demur.Calibration.from_state(state))

    def __repr__(self) -> str:
        return f"<demur.Calibration: {self.method}, {len(self.labels)} labels>"


class Calibrated(Result):
    """A `calibration`, with what was `chosen` and why. Its table has each method's held-out log-loss."""

    calibration: Calibration
    _table_key = "candidates"

    def save(self, path: FilePath) -> None:
        """Writes the calibration's file."""
        self.calibration.save(path)


def calibrate(probabilities: Any, truth: Any, *, method: str = "auto", **keywords: Any) -> Calibrated:
    """Corrects a model's probabilities from held-out rows, and learns which labels go together.

    The rows must be held out: unseen in training, and drawn like future ones. `method` is platt, isotonic,
    count or joint, or auto to choose by cross-validation. Give the result as `calibration=` to `decide`, or
    to `tune` on other rows. The other keywords say how the tables are read, as in `tune`.

    >>> said = [[0.99], [0.01]] * 200  # a synthetic model that is right three times in four
    >>> truth = ([[1], [0]] * 3 + [[0], [1]]) * 50
    >>> calibrated = demur.calibrate(said, truth, method="platt")
    >>> calibrated.calibration.transform([[0.99], [0.01]]).round(2).tolist()
    [[0.75], [0.25]]
    """
    keywords = given(method=method, **keywords)
    tables = paired(probabilities, truth, PROBABILITIES, keywords, is_guarantee=True)
    fields, text, compiled = _demur.calibrate(tables, keywords)
    return Calibrated(fields, text, calibration=Calibration(compiled))


def compiled_calibration(calibration: Calibration | Calibrated | FilePath) -> _demur.Calibration:
    if isinstance(calibration, Calibration | Calibrated):
        return getattr(calibration, "calibration", calibration)._compiled
    if is_path(calibration):
        return _demur.Calibration.open(calibration)
    raise ArgumentError(f"`calibration` must be a path or what calibrate() gave, not {calibration!r}")
