"""Features, between NumPy, SciPy and frames on one side and the compiled part on the other."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from . import _frames
from ._errors import DataError
from ._frames import is_sparse
from ._lists import from_scipy
from ._tables import Table, is_numbered, numbered, numbers

# A feature's name, with its categories if it is nominal.
Column: TypeAlias = tuple[str, list[str] | None]


def with_names(X: Table, fitted: list[str] | None) -> Table:
    """Features are found by name. A frame takes the model's names only if either has none of its own."""
    given = [str(name) for name, _ in X.columns]
    wanted = numbered(len(given), "x") if fitted is None else fitted
    if len(given) != len(wanted) or set(given) == set(wanted):
        return X
    if not is_numbered(given):
        # scikit-learn's transformers call nameless features x0, x1 and so on.
        if fitted != numbered(len(given), "x") or not ("x0" in given or set(wanted).isdisjoint(given)):
            return X
        if set(given) == set(map(str, range(len(given)))):
            raise DataError("X's columns are numbered, but out of order; sort them, or give an array")
    return replace(X, columns=[(name, column) for name, (_, column) in zip(wanted, X.columns, strict=True)])


def as_texts(X: Any) -> list[str | None] | None:
    """X's cells, if it is a list, a vector or a series of texts, of which some may be missing."""
    if not isinstance(X, list | tuple) and (getattr(X, "ndim", 0) != 1 and not _frames.is_series(X)):
        return None
    if not all(isinstance(cell, str) or _frames.is_missing(cell) for cell in X):
        return None
    return [str(cell) if isinstance(cell, str) else None for cell in X]


def to_compiled(X: Any, ids: _frames.Columns | None = None) -> Any:
    shape = X.shape if is_sparse(X) else (X := numbers(X, "X")).shape
    if len(shape) != 2:
        raise DataError(
            f"X has the shape {shape}, and needs a row for each case and a column for each feature. "
            "Reshape your data, as X.reshape(1, -1) does for one row"
        )
    if shape[1] == 0:
        raise DataError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    if not is_sparse(X):
        return Table("X", ids or [], matrix=X).source()
    rows = from_scipy(X)
    return Table("X", ids or [], matrix=rows._replace(values=numbers(rows.values, "X"))).source()


def to_frame(X: Any, columns: Sequence[Column], index: Any = None) -> Any:
    pandas = _frames.require("pandas", "a frame")
    dense = X.toarray() if is_sparse(X) else X
    named = {}
    for (name, categories), values in zip(columns, dense.T, strict=True):
        codes = None if categories is None else np.nan_to_num(values, nan=-1).astype(int)
        named[name] = values if codes is None else pandas.Categorical.from_codes(codes, categories)
    return pandas.DataFrame(named, index=range(len(dense)) if index is None else index)


def one_hot(X: Any, columns: Sequence[Column]) -> Any:
    """A nominal feature with over two categories becomes an indicator for each, after the other features."""
    wide = {at: len(kinds) for at, (_, kinds) in enumerate(columns) if kinds is not None and len(kinds) > 2}
    if not wide:
        return X
    parts = [X[:, [at for at in range(len(columns)) if at not in wide]]]
    for at, count in wide.items():
        codes = X[:, [at]].toarray() if is_sparse(X) else X[:, [at]]
        parts.append((codes == np.arange(count)).astype(np.float64))
    return _frames.require("scipy.sparse", "it").hstack(parts, "csr") if is_sparse(X) else np.hstack(parts)
