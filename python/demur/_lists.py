"""Sparse rows, in the form that SciPy and the compiled part share. SciPy need not be installed."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ._frames import Array, require


class Lists(NamedTuple):
    """The values other than 0, row after row, as in a CSR matrix."""

    values: Array
    labels: Array
    starts: Array
    width: int

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.starts) - 1, self.width

    def source(self) -> "Lists":
        """With the types that the compiled part takes."""
        labels, starts = (np.require(part, np.int64, ["A", "C"]) for part in (self.labels, self.starts))
        return Lists(np.require(self.values, np.float64, ["A", "C"]), labels, starts, self.width)

    def head(self, rows: int) -> "Lists":
        starts = self.starts[: rows + 1]
        return Lists(self.values[: starts[-1]], self.labels[: starts[-1]], starts, self.width)

    def counts(self, value: int) -> Array:
        """For each row, how many labels have this value."""
        return np.diff(np.concatenate([[0], np.cumsum(self.values == value)])[self.starts])

    def names(self, value: int, names: list[str]) -> list[list[str]]:
        """For each row, the names of the labels that have this value."""
        named = [names[label] for label in self.labels[self.values == value].tolist()]
        return [named[start:end] for start, end in pairwise([0, *np.cumsum(self.counts(value)).tolist()])]


def to_array(values: Any, kind: str = "csr_array") -> Any:
    """An array as it is, and `Lists` or their parts as SciPy's matrix of this kind."""
    if not isinstance(values, tuple):
        return values
    rows = Lists(*values)
    sparse = require("scipy.sparse", "a sparse matrix")
    matrix = getattr(sparse, kind)((rows.values, rows.labels, rows.starts), rows.shape)
    # SciPy may have copied them, and demur knows its own answers by their array.
    matrix.data = rows.values
    return matrix


def from_scipy(matrix: Any) -> Lists:
    rows = matrix.tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return Lists(rows.data, rows.indices, rows.indptr, rows.shape[1])
