"""pandas and polars frames, neither of which need be installed."""

import sys
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._arguments import is_path
from ._errors import ArgumentError, DataError, DemurError

Array: TypeAlias = NDArray[Any]


def _is_of(value: object, package: str, name: str) -> bool:
    # A value of a package that nobody has imported cannot exist.
    return isinstance(value, getattr(sys.modules.get(package), name, ()))


def is_pandas(value: object) -> bool:
    return _is_of(value, "pandas", "DataFrame")


def is_frame(value: object) -> bool:
    return is_pandas(value) or _is_of(value, "polars", "DataFrame")


def is_series(value: object) -> bool:
    return _is_of(value, "pandas", "Series") or _is_of(value, "polars", "Series")


def index_of(value: Any) -> Any:
    """That of a pandas frame or series, or else None."""
    return value.index if is_pandas(value) or _is_of(value, "pandas", "Series") else None


def is_sparse(value: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(value))


def require(package: str, purpose: str) -> Any:
    try:
        return import_module(package)
    except ImportError as error:
        raise ImportError(f"{purpose} needs {package.partition('.')[0]}; install it") from error


def column_names(frame: Any, what: str) -> list[str]:
    names = [str(name) for name in frame.columns]
    seen = set()
    for name in names:
        if name in seen:
            raise DataError(f"{what}: two columns are named {name!r}; rename one")
        seen.add(name)
    return names


def has_names(frame: Any) -> bool:
    """A frame that was made from a bare array has only numbers for its columns."""
    return list(frame.columns) != list(range(len(frame.columns)))


def series(frame: Any, position: int) -> Any:
    return frame.iloc[:, position] if is_pandas(frame) else frame.to_series(position)


def cells(column: Any) -> Array:
    """A column's values: numbers with NaN for what is missing, or else objects with None."""
    values: Array = np.asarray(column.to_numpy() if is_series(column) else column)
    if values.dtype.kind in "biuf":
        return values
    if _is_of(column, "polars", "Series") and values.dtype.kind in "Mm":
        # NumPy would turn nanoseconds into whole numbers.
        return np.array(column.to_list(), object)
    if _is_of(column, "pandas", "Series") or _is_of(column, "pandas", "Index"):
        values = column.to_numpy(dtype=object, copy=True)
        values[np.asarray(column.isna())] = None
    return values.astype(object)


def id_cells(column: Any) -> Array:
    """As `cells`, but whole numbers stay whole where some are missing."""
    values = cells(column)
    is_polars = _is_of(column, "polars", "Series")
    is_whole = column.dtype.is_integer() if is_polars else column.dtype.kind in "iu"
    if not is_whole or values.dtype.kind != "f":
        return values
    return np.array([None if is_missing(cell) else cell for cell in column.to_list()], object)


def is_categorical(column: Any) -> bool:
    if _is_of(column, "polars", "Series"):
        return _is_of(column.dtype, "polars", "Categorical") or _is_of(column.dtype, "polars", "Enum")
    return _is_of(column.dtype, "pandas", "CategoricalDtype")


def is_missing(cell: object) -> bool:
    """Whether it is None, NaN or pandas' NA, which refuses to be compared."""
    return cell is None or cell is getattr(sys.modules.get("pandas"), "NA", None) or bool(cell != cell)


def group_names(groups: Any, rows: int, index: Any) -> list[str]:
    """A group for each of the rows that have this index."""
    values = cells(groups)
    if values.shape != (rows,):
        raise DataError(f"`groups` has the shape {values.shape}; give one for each of {rows} rows")
    if index is not None and index_of(groups) is not None and not index.equals(groups.index):
        raise DataError("`groups` has another index than the rows; reindex it, or give an array")
    return [text(cell) for cell in values]


def text(cell: object) -> str:
    """A cell as a file would have it."""
    return "" if is_missing(cell) else str(cell)


@dataclass(frozen=True)
class Rows:
    """What tells a table's rows apart."""

    index: Any = None
    """A pandas index."""
    columns: Mapping[str, Array | Sequence[str]] = field(default_factory=dict)

    def has_bare_index(self) -> bool:
        """Whether there is an index, and it has no name."""
        return self.index is not None and all(name is None for name in self.index.names)

    def counts_rows(self) -> bool:
        """Whether the index says no more than the rows' positions."""
        return self.index is None or np.array_equal(self.index, np.arange(len(self.index)))

    def names(self) -> list[str]:
        """The columns and the named levels of the index."""
        levels = [] if self.index is None else self.index.names
        return [str(name) for name in levels if name is not None] + list(self.columns)

    def index_columns(self) -> dict[Hashable, Any]:
        """The index as columns, for a frame that has none. One that only counts the rows gives none."""
        if self.index is None or (self.has_bare_index() and self.counts_rows()):
            return {}
        columns: dict[Hashable, Any] = {}
        for level, name in enumerate(self.index.names):
            unnamed = "index" if self.index.nlevels == 1 else f"level_{level}"
            columns[unnamed if name is None else name] = id_cells(self.index.get_level_values(level))
        return columns

    def are_told_apart_by(self, names: Iterable[str]) -> bool:
        texts = self.texts(None)
        keys = list(zip(*(texts[name] for name in names), strict=True))
        return len(set(keys)) == len(keys)

    def texts(self, index_as: str | None) -> dict[str, list[str]]:
        """The columns and the levels of a named index, and as `index_as` the whole of any index."""
        columns = dict(self.columns)
        if self.index is not None and not self.has_bare_index():
            levels = {str(name): values for name, values in self.index_columns().items()}
            columns = levels | columns
        if self.index is not None and index_as is not None:
            columns = {index_as: self.index.tolist()} | columns
        return {name: [text(cell) for cell in column] for name, column in columns.items()}


def to_pandas(columns: Mapping[Any, Any] | Sequence[Mapping[str, Any]], index: Any = None) -> Any:
    return require("pandas", "to_pandas()").DataFrame(columns, index=index)


def to_polars(columns: Mapping[Any, Any] | Sequence[Mapping[str, Any]]) -> Any:
    if isinstance(columns, Mapping):
        columns = {str(name): _listed(values) for name, values in columns.items()}
    return require("polars", "to_polars()").DataFrame(columns, infer_schema_length=None)


def _listed(values: Any) -> Any:
    # polars finds the type of a list's objects, but not of an array's.
    return values.tolist() if isinstance(values, np.ndarray) and values.dtype == object else values


def by_label(rows: Rows, labels: Sequence[Hashable], values: Array) -> dict[Hashable, Any]:
    """The identifier columns, and then one for each label."""
    columns: dict[Hashable, Any] = {name: column for name, column in rows.columns.items()}
    return columns | dict(zip(labels, values.T, strict=True))


@contextmanager
def as_files(tables: Mapping[str, Any]) -> Iterator[dict[str, str]]:
    """A path for each table. A frame becomes a temporary file, which errors call by the table's key."""
    with TemporaryDirectory(prefix="demur-") as folder:
        paths, written = {}, {}
        for what, table in tables.items():
            if is_path(table):
                paths[what] = str(table)
                continue
            if not is_frame(table):
                raise ArgumentError(f"{what} must be a path or a frame, not {type(table).__name__}")
            # Warnings show the path, so it says which argument is meant.
            paths[what] = written[what] = str(Path(folder, f"{what}.csv"))
            if is_pandas(table):
                rows = Rows(table.index)
                table.to_csv(paths[what], index=not (rows.has_bare_index() and rows.counts_rows()))
            else:
                table.write_csv(paths[what])
        try:
            yield paths
        except DemurError as error:
            message = str(error)
            for what, path in written.items():
                message = message.replace(path, what)
            raise type(error)(message) from None
