"""Features, between NumPy, SciPy and frames on one side and the compiled part on the other."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from . import _frames
from ._errors import DataError, warn
from ._frames import (
    Array,
    cells,
    column_names,
    has_names,
    index_of,
    is_categorical,
    is_frame,
    is_sparse,
    series,
    text,
)
from ._tables import numbers

# A feature's name, with its categories if it is nominal.
Column: TypeAlias = tuple[str, list[str] | None]
# A dense array, or a CSR matrix's values, indices, row starts and width.
Values: TypeAlias = Array | tuple[Array, Array, Array, int]


def for_training(X: Any) -> tuple[Values, list[Column] | None]:
    """In a frame, columns of text and categoricals are nominal."""
    if not is_frame(X):
        return _matrix(X), None
    columns, values = [], []
    for position, name in enumerate(column_names(X, "X")):
        column = series(X, position)
        categories = _categories(column, name)
        columns.append((name if has_names(X) else f"x{position + 1}", categories))
        values.append(_coded(column, name, categories))
    return _matrix(np.column_stack(values) if values else np.empty((len(X), 0))), columns


def for_prediction(X: Any, columns: Sequence[Column], estimator: str) -> Values:
    """A frame's features are found by name, as a file's are, unless it or the model has no names."""
    if is_frame(X):
        positions = {name: position for position, name in enumerate(column_names(X, "X"))}
        if _is_found_by_name(X, list(positions), columns):
            lacking = [name for name, _ in columns if name not in positions]
            if lacking:
                raise DataError(f"X has no column {lacking[0]!r}, which the model was fitted with")
            X = np.column_stack([_coded(series(X, positions[name]), name, kinds) for name, kinds in columns])
        elif len(positions) == len(columns):
            X = np.column_stack([_coded(series(X, at), *column) for at, column in enumerate(columns)])
    values = _matrix(X)
    width = values[3] if isinstance(values, tuple) else values.shape[1]
    if width != len(columns):
        # scikit-learn's own words, which its checks ask for.
        raise DataError(
            f"X has {width} features, but {estimator} is expecting {len(columns)} features as input"
        )
    return values


def _is_found_by_name(X: Any, given: list[str], columns: Sequence[Column]) -> bool:
    fitted = {name for name, _ in columns}
    if are_named(columns):
        return has_names(X) or set(given) == fitted
    if has_names(X) and set(X.columns) == set(range(len(columns))):
        raise DataError(
            "X's columns are numbered, but out of order; sort them, or give an array to take them as they are"
        )
    # demur calls nameless features x1, x2 …, and scikit-learn's transformers call them x0, x1 ….
    is_from_zero = "x0" in given and len(given) == len(columns)
    return not fitted.isdisjoint(given) and not is_from_zero


def are_named(columns: Sequence[Column]) -> bool:
    return any(name != f"x{position + 1}" for position, (name, _) in enumerate(columns))


def row_count(values: Values) -> int:
    return len(values[2]) - 1 if isinstance(values, tuple) else len(values)


def from_compiled(values: Values) -> Any:
    if not isinstance(values, tuple):
        return values
    data, indices, starts, width = values
    sparse = _frames.require("scipy.sparse", "a sparse data set")
    return sparse.csr_matrix((data, indices, starts), shape=(len(starts) - 1, width))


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


def _matrix(X: Any) -> Values:
    shape = X.shape if is_sparse(X) else (X := numbers(X, "X")).shape
    if len(shape) != 2:
        raise DataError(
            f"X has the shape {shape}, and needs a row for each case and a column for each feature. "
            "Reshape your data, as X.reshape(1, -1) does for one row"
        )
    if shape[1] == 0:
        raise DataError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    if not is_sparse(X):
        return np.require(X, np.float64, "A")
    rows = X.tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    data = np.require(numbers(rows.data, "X"), np.float64, ["A", "C"])
    return data, rows.indices.astype(np.uintp), rows.indptr.astype(np.uintp), shape[1]


def _categories(column: Any, name: str) -> list[str] | None:
    """None for a column of numbers."""
    if is_categorical(column) and index_of(column) is not None:
        return [text(category) for category in column.cat.categories]
    values = cells(column)
    if is_categorical(column):
        # polars may share its categories among columns, so only those that occur count.
        return sorted({text(cell) for cell in values} - {""})
    if values.dtype != object:
        return None
    present = [cell for cell in values if text(cell)]
    if present and all(isinstance(cell, str) for cell in present):
        try:
            np.array(present, np.float64)
        except ValueError:
            return sorted(set(present))
    numbers(values, f"X, column {name!r}")
    return None


def _coded(column: Any, name: str, categories: list[str] | None) -> Array:
    if categories is None:
        return numbers(cells(column), f"X, column {name!r}").astype(np.float64)
    positions: dict[str, float] = {category: position for position, category in enumerate(categories)}
    # A column of whole numbers has floats once any is missing.
    texts = [text(cell) for cell in cells(column)]
    texts = [cell if cell in positions else cell.removesuffix(".0") for cell in texts]
    unknown = sorted(set(texts) - set(positions) - {""})
    if unknown:
        fault = f"X, column {name!r}: the model has not seen {unknown[0]!r}"
        warn(f"{fault}, so it counts as missing ({len(unknown)} such categories)", "data")
    return np.array([positions.get(cell, np.nan) for cell in texts], np.float64)
