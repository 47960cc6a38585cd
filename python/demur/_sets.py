"""A joint model's weighted label sets."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _demur
from ._errors import ArgumentError, DataError
from ._frames import Array
from ._tables import numbers


class LabelSets:
    """What a joint model says of some rows. `decide` and `frontiers` take it in place of probabilities.

    Under any loss but hamming they then search for the best prediction, and now and then miss it.

    Args:
        rows: For each row, its sets as a matrix of 0s and 1s, such as samples, or a tuple of that matrix and
            a weight for each set. It is what a learner's `predict_sets(X)` gives in `run`.
        labels: The labels' names, of which there can be 1,000.

    >>> sets = demur.LabelSets([([[1, 0, 1], [0, 1, 1], [0, 0, 1]], [40, 35, 25])])
    >>> sets.marginals
    array([[0.4 , 0.35, 1.  ]])
    >>> demur.decide(sets, loss="subset", cost=0.5).answers.tolist()
    [[1, 0, 1]]
    """

    marginals: NDArray[np.float64]
    """Each label's probability, rows by labels."""

    def __init__(self, rows: Iterable[Any], labels: Sequence[str] | None = None) -> None:
        if not isinstance(rows, Iterable):
            raise ArgumentError(f"give each row's sets, and not {type(rows).__name__}")
        self._compiled = _demur.LabelSets(_checked(rows))
        self.marginals = self._compiled.marginals()
        self.labels = None if labels is None else list(map(str, labels))
        if self.labels is not None and not len(self.labels) == len(set(self.labels)) == len(self.marginals.T):
            raise DataError(f"the sets have {len(self.marginals.T)} labels; give each a name of its own")


def _checked(rows: Iterable[Any]) -> Iterator[tuple[Array, list[float]]]:
    for index, row in enumerate(rows):
        name = f"the sets of row index {index}"
        has_weights = isinstance(row, tuple) and len(row) == 2 and numbers(row[0], name).ndim == 2
        sets = numbers(row[0] if has_weights else row, name)
        if sets.ndim != 2:
            raise DataError(f"{name} have the shape {sets.shape}; give sets by labels, or (sets, weights)")
        weights = numbers(row[1], name) if has_weights else np.ones(len(sets))
        if weights.shape != (len(sets),):
            raise DataError(f"{name} are {len(sets)}, and their weights have the shape {weights.shape}")
        yield np.require(sets, np.float64, "A"), weights.astype(np.float64).tolist()
