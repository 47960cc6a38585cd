"""pandas and polars frames, neither of which need be installed, and the type of a column."""

import json
import sys
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from datetime import date, time
from importlib import import_module
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._arguments import plain

Array: TypeAlias = NDArray[Any]
Columns: TypeAlias = list[tuple[Hashable, Any]]
CATEGORICAL = ("category", "Categorical", "Enum")
COLLECTIONS = (list, tuple, set, frozenset, np.ndarray, Mapping)


def _is_of(value: object, package: str, *names: str) -> bool:
    # A value of a package that nobody has imported cannot exist.
    return any(isinstance(value, getattr(sys.modules.get(package), name, ())) for name in names)


def is_frame(value: object) -> bool:
    return _is_of(value, "pandas", "DataFrame") or _is_of(value, "polars", "DataFrame")


def is_series(value: object) -> bool:
    return _is_of(value, "pandas", "Series") or _is_of(value, "polars", "Series")


def is_sparse(value: object) -> bool:
    return _is_of(value, "scipy.sparse", "spmatrix", "sparray")


def index_of(value: Any) -> Any:
    """That of a pandas frame or series, or else None."""
    return value.index if _is_of(value, "pandas", "DataFrame", "Series") else None


def is_counting(index: Any) -> bool:
    """Whether an index says no more than the rows' positions."""
    return index is None or np.array_equal(index, np.arange(len(index)))


def count_rows(X: Any) -> int:
    return int(X.shape[0]) if hasattr(X, "shape") else len(X if hasattr(X, "__len__") else np.asarray(X))


def require(package: str, purpose: str) -> Any:
    try:
        return import_module(package)
    except ImportError as error:
        raise ImportError(f"{purpose} needs {package.partition('.')[0]}; install it") from error


def is_missing(cell: object) -> bool:
    """Whether it is None, NaN or pandas' NA, which refuses to be compared."""
    is_nan = isinstance(cell, float | np.floating) and np.isnan(cell)
    return cell is None or cell is getattr(sys.modules.get("pandas"), "NA", None) or bool(is_nan)


def _buffers(column: Any) -> tuple[Array, Array | None] | None:
    """A column of numbers as an array, with where they are present unless NaN tells. None for any other."""
    if _is_of(column, "polars", "Series"):
        if column.dtype.is_float():
            return column.to_numpy(), None
        if not str(column.dtype).endswith(("Boolean", "Int8", "Int16", "Int32", "Int64")):
            return None
        if not column.null_count():
            return column.to_numpy(), None
        zero = False if str(column.dtype) == "Boolean" else 0
        return column.fill_null(zero).to_numpy(), column.is_not_null().to_numpy()
    dtype = getattr(column, "dtype", None)
    if isinstance(dtype, np.dtype):
        return (np.asarray(column), None) if dtype.kind in "biuf" else None
    if dtype is None or not _is_of(column, "pandas", "Series", "Index"):
        return None
    if dtype.kind == "f":
        return column.to_numpy(np.float64, na_value=np.nan), None
    if dtype.kind in "biu" and hasattr(dtype, "numpy_dtype"):
        return column.to_numpy(dtype.numpy_dtype, na_value=dtype.type(0)), ~np.asarray(column.isna())
    return None


def _joined_text(column: Any) -> tuple[str, Array, Array] | None:
    """Text in Arrow's memory as one string, its cells' offsets in bytes, and where they are present."""
    if _is_of(column, "polars", "Series") and str(column.dtype) == "String":
        offsets = np.concatenate([[0], column.str.len_bytes().fill_null(0).to_numpy()]).cumsum(dtype=np.int64)
        return column.str.join("").item(), offsets, column.is_not_null().to_numpy()
    if _is_of(getattr(column, "array", None), "pandas.arrays", "ArrowStringArray") and len(column):
        text = column.array.__arrow_array__().cast("large_string").combine_chunks()
        offsets = np.frombuffer(text.buffers()[1], np.int64)[text.offset :][: len(text) + 1]
        joined = str((text.buffers()[2] or b"")[offsets[0] : offsets[-1]], "utf-8")
        return joined, offsets - offsets[0], ~np.asarray(column.isna())
    return None


def plain_numbers(column: Any) -> Array | None:
    """The column's own memory if possible, where it has floats or whole numbers without gaps."""
    values, present = _buffers(column) or (None, None)
    return values if present is None else None


def cells(column: Any) -> Any:
    """An array if the column has plain numbers, and else a list with None for what is missing."""
    if (values := plain_numbers(column)) is not None:
        return values
    if _is_of(column, "polars", "Series"):
        return column.to_list()
    if _is_of(column, "pandas", "Series", "Index"):
        return np.where(column.isna(), np.array(None), np.asarray(column.astype(object))).tolist()
    return [None if is_missing(cell) else cell for cell in column]


def typed(column: Any) -> tuple[str, Any]:
    """The kind of a column and its cells, as the compiled part takes them."""
    if text := _joined_text(column):
        return "joined text", text
    numbers, present = _buffers(column) or (None, None)
    if numbers is not None and numbers.dtype.kind == "f":
        return "floats", np.require(numbers, np.float64, "A")
    if numbers is not None and np.can_cast(numbers.dtype, np.int64):
        kind = "int8" if np.can_cast(numbers.dtype, np.int8) else "int64"
        return kind, (np.require(numbers, kind, "A"), present)
    values = cells(column)
    values = values.tolist() if isinstance(values, np.ndarray) else values
    types = set(map(type, values)) - {type(None)}

    def all_are(*bases: type) -> bool:
        return all(issubclass(kind, bases) for kind in types)

    def each(convert: Any) -> list[Any]:
        return [None if cell is None else convert(cell) for cell in values]

    prefix = "categorical " if str(getattr(column, "dtype", "")).startswith(CATEGORICAL) else ""
    if all_are(str):
        return f"{prefix}text", values
    if all_are(Integral, np.bool_):
        # A longer one keeps its digits as text.
        with suppress(OverflowError):
            whole = np.array([int(cell or 0) for cell in values], np.int64)
            return f"{prefix}int64", (whole, np.array([cell is not None for cell in values]))
    elif all_are(Real):
        return f"{prefix}floats", np.array(values, np.float64)
    elif all_are(date, time, np.datetime64):
        return "times", each(str)
    elif all_are(*COLLECTIONS):
        item = next((item for cell in values if cell is not None for item in cell), "")
        if isinstance(item, COLLECTIONS) or any(issubclass(kind, Mapping) for kind in types):
            return "records", each(lambda cell: json.dumps(plain(cell), default=str))
        return ("vectors" if isinstance(item, Real) else "lists"), plain(values)
    return "untyped", each(str)


def for_pandas(column: Any) -> Any:
    """A column without its index. pandas would make floats of whole numbers that have a gap."""
    values = cells(column) if index_of(column) is None else column.array
    is_whole = isinstance(values, list) and all(isinstance(cell, Integral | None) for cell in values)
    return np.array(values, object) if is_whole and None in values else values


def to_pandas(columns: Mapping[Any, Any] | Sequence[Mapping[str, Any]], index: Any = None) -> Any:
    return require("pandas", "to_pandas()").DataFrame(columns, index=index)


def to_polars(columns: Mapping[Any, Any] | Sequence[Mapping[str, Any]]) -> Any:
    if isinstance(columns, Mapping):
        columns = {str(name): cells(values) for name, values in columns.items()}
    return require("polars", "to_polars()").DataFrame(columns, infer_schema_length=None, nan_to_null=True)
