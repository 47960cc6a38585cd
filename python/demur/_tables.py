"""Arrays, frames and other collections as named columns. The compiled part decides what each column is."""

import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import Any, Final, TypeAlias

import numpy as np

from . import _frames
from ._arguments import is_path
from ._errors import ArgumentError, DataError
from ._frames import COLLECTIONS, Array, Columns, cells, index_of, is_counting
from ._lists import Lists, from_scipy

ABSTAIN: Final = -1
"""What stands in an array of answers for a label that is left for review."""

PROBABILITIES = "the probabilities"
POSITIONS = "label positions"
PAIRS_ADVICE = "join batches with numpy.vstack, or use demur.label_probabilities(estimator, X)"
Keywords: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Table:
    """A file, or rows in memory. Beside a `matrix` of rows by labels, the columns are identifiers."""

    name: str = ""
    columns: Columns = field(default_factory=list)
    index: Any = None
    matrix: Array | Lists | None = None
    labels: Sequence[Hashable] | None = None
    """The names of the matrix's columns, or without one the columns that are known to be labels."""
    path: str | None = None

    def levels(self) -> Columns:
        """The levels of the pandas index that have names."""
        names = () if self.index is None else self.index.names
        return [(name, self.index.get_level_values(name)) for name in names if name is not None]

    def source(self, by_index: bool = False) -> Any:
        """The table as the compiled part takes it. A contiguous float64 matrix is not copied."""
        levels = self.levels()
        # An index that lacks a name is one column, as in a file, unless it only counts the rows.
        is_unnamed = self.index is not None and None in self.index.names and not is_counting(self.index)
        if is_unnamed or (by_index and self.index is not None):
            whole = self.index if self.index.nlevels == 1 else list(map(str, self.index))
            name = "index" if by_index else ""
            levels = levels if name in dict(levels + self.columns) else [(name, whole), *levels]
        columns = [(str(name), *_frames.typed(column)) for name, column in levels + self.columns]
        labels = None if self.labels is None else list(map(str, self.labels))
        about = {"name": self.name, "path": self.path, "levels": len(levels), "labels": labels}
        return SimpleNamespace(columns=columns, matrix=_compact(self.matrix), **about)


def _compact(matrix: Array | Lists | None) -> Any:
    """Labels and answers go as int8, and all else as float64."""
    if not isinstance(matrix, np.ndarray):
        return matrix and matrix.source()
    is_small = np.can_cast(matrix.dtype, np.int8) or (
        matrix.dtype.kind in "iu" and matrix.min(initial=0) >= ABSTAIN and matrix.max(initial=0) <= 1
    )
    return np.require(matrix, np.int8 if is_small else np.float64, "A")


def table(given: Any, name: str, labels: Any = None, known: Sequence[str] | None = None) -> Table:
    """`given` as a table. Columns without names are the `labels` of the caller, or else the `known` ones."""
    if is_path(given):
        return Table(name, path=os.fspath(given))
    if isinstance(given, Table) or hasattr(given, "_table"):
        return replace(given if isinstance(given, Table) else given._table(), name=name)
    chosen = labels if isinstance(labels, list) else []
    columns, wanted = named_columns(given, name), chosen or known or ()
    if columns is None:
        return Table(name, matrix=_matrix(given, name, len(wanted)), labels=chosen or None)
    headings = [str(heading) for heading, _ in columns]
    if wanted and _frames.is_frame(given) and is_numbered(headings) and not set(wanted) <= set(headings):
        return Table(name, [], index_of(given), _matrix(given, name, 0), wanted)
    # Labels come in the order in which the caller names them.
    columns.sort(key=lambda column: chosen.index(str(column[0])) if str(column[0]) in chosen else -1)
    is_all_labels = is_numbered(headings) or (len(columns) == 1 and not _frames.is_frame(given))
    return Table(name, columns, index_of(given), labels=headings if is_all_labels else None)


def numbered(count: int, letter: str = "y") -> list[str]:
    """The names of labels, or with x of features, that have none."""
    return [f"{letter}{number}" for number in range(1, count + 1)]


def is_numbered(headings: Sequence[Hashable]) -> bool:
    """Whether these are the names that pandas gives the columns of a bare array."""
    return all(str(heading) == str(position) for position, heading in enumerate(headings))


def named_columns(given: Any, name: str) -> Columns | None:
    """Those of a frame, a dict of columns, or a list with each row's dict, labels or named scores."""
    if _frames.is_sparse(given):
        # SciPy's DOK matrices are dicts too.
        return None
    if _frames.is_series(given):
        return [(given.name or 0, given)]
    if _frames.is_frame(given) and index_of(given) is None:
        return [(column.name, column) for column in given.iter_columns()]
    if _frames.is_frame(given) or isinstance(given, Mapping):
        if not all(isinstance(part, COLLECTIONS) or _frames.is_series(part) for _, part in given.items()):
            raise DataError(f"{name}: a dict needs a list for each column; give one row within a list")
        return list(given.items())
    rows: Any = given if isinstance(given, list | tuple) or getattr(given, "dtype", "") == "object" else ()
    if not all(isinstance(row, COLLECTIONS) for row in rows):
        return None
    if len(rows) and all(isinstance(row, Mapping) for row in rows):
        keys = dict.fromkeys(key for row in rows for key in row)
        return [(key, [row.get(key) for row in rows]) for key in keys]
    item = next((item for row in rows for item in row), None)
    # Whole numbers that are no matrix are the positions of each row's labels.
    if isinstance(item, int | np.integer) and (len(set(map(len, rows))) > 1 or isinstance(rows[0], set)):
        are_sets = all(len(set(row)) == len(row) for row in rows)
        return [(POSITIONS, [list(map(str, row)) for row in rows])] if are_sets else None
    is_named = isinstance(item[0] if isinstance(item, list | tuple) and item else item, str | Mapping)
    return [("labels", list(rows))] if is_named else None


def _matrix(given: Any, name: str, width: int) -> Array | Lists:
    """Rows by labels. `width` is the number of labels, or 0 if that is not known."""
    is_scikit_learns = isinstance(given, list | tuple) and {getattr(part, "ndim", 0) for part in given} == {2}
    if is_scikit_learns and any(part.shape != (len(given[0]), 2) for part in given):
        raise DataError(f"{name}: its arrays are not all of rows by 2; {PAIRS_ADVICE}")
    if _frames.is_sparse(given) and given.ndim == 2 and given.shape[1] and given.dtype.kind in "biuf":
        return from_scipy(given)
    values = numbers(given.toarray() if _frames.is_sparse(given) else given, name)
    if values.ndim == 3 and values.shape[2] == 2:
        # Each of the two may be rounded to two digits.
        if (abs(values.sum(axis=2) - 1) > 0.011).any():
            raise DataError(f"{name}: its pairs of probabilities do not sum to 1; {PAIRS_ADVICE}")
        if not is_scikit_learns and values.shape[:2].count(width) != 1:
            advice = "give numpy.array(p)[:, :, 1], with .T if labels come first, or name the `labels=`"
            raise DataError(f"{name}: the shape {values.shape} does not say which way the rows run; {advice}")
        values = values[:, :, 1].T if is_scikit_learns or len(values) == width else values[:, :, 1]
    if values.ndim != 2 or values.shape[1] == 0:
        raise DataError(f"{name}: it has the shape {values.shape}; give rows with a column for each label")
    return values


def numbers(given: Any, name: str) -> Array:
    """An array of any shape, of real numbers."""
    if isinstance(given, np.ma.MaskedArray):
        given = np.ma.filled(given.astype(np.float64), np.nan)
    try:
        values = np.asarray(given)
    except ValueError as error:
        raise DataError(f"{name}: its rows are not equally long; give a number for each column") from error
    if values.dtype.kind in "biuf":
        return values
    if values.dtype.kind == "c":
        raise DataError(f"{name}: Complex data not supported; give real numbers")
    if values.ndim == 0:
        raise ArgumentError(f"{name} must be an array, a frame or a path, not {type(given).__name__}")
    try:
        return np.reshape([np.nan if _frames.is_missing(x) else float(x) for x in values.flat], values.shape)
    except (TypeError, ValueError, OverflowError) as error:
        kind = ArgumentError if isinstance(error, TypeError) else DataError
        raise kind(f"{name}: {error}; give numbers, or a frame") from None


def sources(tables: Sequence[Table], read: Keywords, *, may_write: bool = True) -> list[Any]:
    """The tables for the compiled part, which matches the others' rows with those of the first."""
    if "index" not in read.get("id", ()) and "long" not in read:
        needs_index = [_needs_index(tables[0], other) for other in tables[1:]]
        # Indices without names match as they do in files, and keep their empty name in any that is written.
        if any(needs_index) and (not may_write or any(one.levels() for one in tables)):
            read["id"] = [*read.get("id", ()), "index"]
    return [one.source("index" in read.get("id", ())) for one in tables]


def _needs_index(own: Table, other: Table) -> bool:
    """Whether only their pandas indices can match the rows. It is an error if one only counts them."""
    names = dict(other.levels() + other.columns).keys()
    # A review sheet and a review queue number their rows themselves.
    is_sheet = "row_number" in names or {"label", "answer"} <= names
    if own.index is None or other.index is None or own.index.equals(other.index) or is_sheet:
        return False
    shared = [cells(column) for name, column in own.levels() + own.columns if name in names]
    keys = [key for key in shared if isinstance(key, list) or (key.dtype.kind != "f" and (key > 1).any())]
    if len(set(map(str, zip(*keys, strict=True)))) == len(own.index):
        return False
    if is_counting(own.index) != is_counting(other.index):
        raise DataError(
            f"{other.name} has another index than {own.name}, and one of them only counts the rows; "
            'give `id="index"` to match rows by it, or both the same index to match them by position'
        )
    return not is_counting(own.index)
