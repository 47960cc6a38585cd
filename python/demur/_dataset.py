"""Benchmark sets and data files."""

from typing import Any

import numpy as np

from . import _demur, _frames
from ._arguments import FilePath, given
from ._features import Column, to_frame
from ._lists import to_array
from ._tables import ABSTAIN, Table


class Dataset:
    """A multi-label data set. It serves as a truth, and `Classifier` takes it in place of X and y."""

    name: str
    X: Any
    """Rows by features: an array, or SciPy's CSR matrix if the file is sparse. A category is its position."""
    y: _frames.Array
    """Rows by labels: int8, or floats with NaN if any label is missing."""
    features: list[str]
    labels: list[str]
    categories: dict[str, list[str]]
    """Those of each nominal feature."""
    texts: dict[str, list[str]]
    """The cells of each feature that `text=` named. Its column in X is 0."""
    ids: dict[str, list[str]]
    """The identifier columns."""
    test_start: int | None
    """In a pair of a training and a test file, the first row of the test file."""
    synthetic: bool
    """Whether demur made the data up."""

    def __init__(self, loaded: dict[str, Any]) -> None:
        self._columns: list[Column] = loaded.pop("columns")
        vars(self).update(loaded, X=to_array(loaded["X"], "csr_matrix"))
        self.features = [name for name, _ in self._columns]
        self.categories = {name: categories for name, categories in self._columns if categories is not None}
        if (is_missing := self.y == ABSTAIN).any():
            self.y = np.where(is_missing, np.nan, self.y)

    def to_pandas(self) -> tuple[Any, Any]:
        """X and y as dense frames. Nominal features are categoricals, and identifiers the index."""
        index = _frames.to_pandas(self.ids).set_index(list(self.ids)).index if self.ids else None
        y = _frames.to_pandas(dict(zip(self.labels, self.y.T, strict=True)), index)
        return to_frame(self.X, self._columns, index).assign(**self.texts), y

    def _table(self) -> Table:
        return Table(self.name, list(self.ids.items()), matrix=self.y, labels=self.labels)

    def __repr__(self) -> str:
        size = f"{len(self.y)} rows, {len(self.features)} features, {len(self.labels)} labels"
        return f"<demur.Dataset {self.name!r}: {size}{', synthetic' if self.synthetic else ''}>"


def load_dataset(name: FilePath, **read: Any) -> Dataset:
    """Loads a benchmark set by its name, downloading it if need be, or any file that demur reads.

    The keywords are the command line's flags for reading, such as `labels="last:6"`, `id=` and `data_dir=`.

    >>> data = demur.load_dataset("demo")
    >>> data.synthetic, len(data.X) == len(data.y)
    (True, True)
    """
    return Dataset(_demur.load_dataset(name, given(**read)))
