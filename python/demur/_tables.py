"""Probabilities, predictions and the truth, from whatever form they have in Python."""

import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Final, Protocol, TypeAlias, runtime_checkable

import numpy as np

from . import _demur
from ._arguments import is_path
from ._errors import ArgumentError, DataError
from ._frames import (
    Array,
    Rows,
    cells,
    column_names,
    has_names,
    id_cells,
    is_frame,
    is_missing,
    is_pandas,
    is_series,
    is_sparse,
    series,
)

ABSTAIN: Final = -1
"""What stands in an array of answers for a label that is left for review."""

# The columns that follow the labels in a file of decisions.
RESULT_COLUMNS = ("abstained", "expected_loss")
WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0, "?": np.nan, "": np.nan}

Source: TypeAlias = str | tuple[Array, list[str] | None, list[tuple[str, list[str]]]]


@dataclass(frozen=True)
class Table:
    """Numbers in memory, rows by labels."""

    values: Array
    labels: list[str] | None = None
    rows: Rows | None = None
    """None for a bare array, whose rows have only their positions."""
    headings: Mapping[str, Hashable] = field(default_factory=dict)
    """The frame's own names of the labels, which need not be text."""
    further: Mapping[str, list[str]] = field(default_factory=dict)
    """Columns that demur reads by name, and that are no part of a key."""

    def named_like(self, names: Sequence[str] | None) -> "Table":
        """Columns called 0, 1 … or y1, y2 … count as nameless, until another table has just those names."""
        if self.labels is not None or not names:
            return self
        width = self.values.shape[1]
        for own in ([str(position) for position in range(width)], numbered(width)):
            if set(own) == set(names) and set(own) <= set(self.headings):
                return replace(self, labels=own)
        return self

    def source(self, ids: Mapping[str, list[str]]) -> Source:
        return (self.values, self.labels, list({**ids, **self.further}.items()))


@runtime_checkable
class HasTable(Protocol):
    """One of demur's own results, whose values are checked and have -1 for what is open."""

    def _table(self) -> Table: ...


def probabilities(given: Any, read: Mapping[str, Any], groups: str | None = None) -> Table | str:
    if is_path(given):
        return os.fspath(given)
    if isinstance(given, list | tuple) and given and all(np.ndim(part) == 2 for part in given[:1]):
        given = _from_label_arrays(given)
    table = _table(given, "probabilities", read, groups)
    return replace(table, values=np.require(table.values, np.float64, "A"))


def truth(
    given: Any, read: Mapping[str, Any], beside: Table | str | None, what: str = "truth"
) -> Table | str:
    """Of a frame's columns, those that `beside` has are labels, and so is any other of only 0s and 1s."""
    if is_path(given):
        return os.fspath(given)
    if isinstance(given, HasTable):
        table = given._table()
        return replace(table, values=table.values.astype(np.int8))
    wanted = beside.labels if isinstance(beside, Table) else None
    table = _table(given.toarray() if is_sparse(given) else given, what, read, wanted=wanted)
    is_unknown = table.values != table.values
    advice = "a true label is 1, 0, or NaN where it is missing"
    _refuse(table, ~(is_unknown | (table.values == 0) | (table.values == 1)), what, advice)
    return replace(table, values=np.where(is_unknown, ABSTAIN, table.values == 1).astype(np.int8))


def predictions(given: Any, read: Mapping[str, Any], is_ranked: bool = False) -> Table | str:
    if is_path(given):
        return os.fspath(given)
    if isinstance(given, HasTable):
        table = given._table()
    else:
        table = _table(given, "predictions", {**read, "ignore": [*read.get("ignore", ()), *RESULT_COLUMNS]})
    values = np.where(table.values != table.values, ABSTAIN, table.values.astype(np.float64))
    if is_ranked:
        allowed, advice = np.arange(1, values.shape[1] + 1), "under rank loss it is a position from 1"
    else:
        allowed, advice = np.arange(2), "it is 1 or 0"
    is_wrong = ~np.isin(values, allowed) & (values != ABSTAIN)
    _refuse(table, is_wrong, "predictions", f"{advice}, or else -1 or NaN where it is left for review")
    return replace(table, values=values.astype(np.int32))


def alone(table: Table | str) -> Source:
    """With the identifiers that its file would have."""
    if isinstance(table, str):
        return table
    rows = table.rows or Rows()
    return table.source(rows.texts("" if rows.has_bare_index() and not rows.counts_rows() else None))


def paired(
    subject: Table | str, truth: Table | str, read: Mapping[str, Any]
) -> tuple[tuple[Source, Source], dict[str, Any]]:
    """Two tables with the identifiers that match their rows, and how any file among them is read."""
    if isinstance(subject, str) and isinstance(truth, str):
        return (subject, truth), dict(read)
    check_named_columns(read, subject, truth)
    if isinstance(subject, Table) and isinstance(truth, Table):
        return _paired_in_memory(subject, truth, read), dict(read)
    file, table = (subject, truth) if isinstance(subject, str) else (truth, subject)
    return (alone(subject), alone(truth)), left_for_files(read, table, [str(file)])


def left_for_files(read: Mapping[str, Any], table: Table | str, files: Sequence[str]) -> dict[str, Any]:
    """`read` without the columns to ignore that only `table` has, since the files must have the others."""
    used = _names_in(table)
    ignored = [
        name
        for name in read.get("ignore", ())
        if name not in used or any(_demur.has_column(file, name, dict(read)) for file in files)
    ]
    return {**read, "ignore": ignored}


def _paired_in_memory(subject: Table, truth: Table, read: Mapping[str, Any]) -> tuple[Source, Source]:
    subject, truth = subject.named_like(truth.labels), truth.named_like(subject.labels)
    own, other = subject.rows, truth.rows
    if truth.labels is None and (other is not None or truth.further):
        # Identifiers travel with names, so its columns take those of the other table by position.
        count = truth.values.shape[1]
        is_alike = subject.labels is not None and len(subject.labels) == count
        truth = replace(truth, labels=subject.labels if is_alike else numbered(count))
    if own is None or other is None:
        return subject.source({}), truth.source({})
    index_as = "index" if _is_matched_by_index(own, other, "the truth", read) else None
    return subject.source(own.texts(index_as)), truth.source(other.texts(index_as))


def beside_files(
    table: Table | str, others: Mapping[str, Any], read: Mapping[str, Any]
) -> tuple[Source, dict[str, Any]]:
    """A table, and others that will be read as files, with the identifiers that match their rows to it."""
    if isinstance(table, str) or table.rows is None:
        return alone(table), dict(others)
    own, frames = table.rows, {what: other for what, other in others.items() if is_pandas(other)}
    if "index" in read.get("id", ()):
        indexed = {what: _with_index(frame) for what, frame in frames.items()}
        return table.source(own.texts("index")), {**others, **indexed}
    for what, frame in frames.items():
        # A review sheet and a review queue number their rows themselves.
        if "row_number" in frame.columns or {"label", "answer"} <= set(frame.columns):
            continue
        other = Rows(frame.index, {name: frame[name] for name in own.names() if name in frame.columns})
        # A file's index is matched only if neither has a name, and nothing else is shared.
        is_plain = own.has_bare_index() and other.has_bare_index() and not other.columns
        if _is_matched_by_index(own, other, what, read) and not is_plain:
            raise DataError(
                f'{what} has another index than the decisions; give `id="index"` to match rows by it'
            )
    return alone(table), dict(others)


def _with_index(frame: Any) -> Any:
    if "index" in frame.columns or "index" in frame.index.names:
        return frame
    return frame.assign(index=Rows(frame.index).texts("index")["index"]).reset_index(drop=True)


def _is_matched_by_index(own: Rows, other: Rows, what: str, read: Mapping[str, Any]) -> bool:
    """Whether to match by the whole index. Identifiers that both have come first, if they are a key."""
    if "index" in read.get("id", ()):
        return True
    if own.index is None or other.index is None or own.index.equals(other.index):
        return False
    shared = set(own.names()) & set(other.names())
    if shared and (shared & {*own.index.names, *read.get("id", ())} or own.are_told_apart_by(shared)):
        return False
    if own.counts_rows() != other.counts_rows():
        raise DataError(
            f"{what} has another index than the frame beside it, and one of them only counts the rows; "
            'give `id="index"` to match rows by it, or both the same index to match them by position'
        )
    if own.counts_rows():
        return False
    bare = own.has_bare_index() + other.has_bare_index()
    # Building a frame easily drops the name of an index, but its values are still the same.
    is_same_key = bare == 2 or (bare == 1 and not set(own.index).isdisjoint(other.index))
    if is_same_key and read.get("id"):
        raise DataError(
            f'{what} has another index than the frame beside it; add "index" to `id=` to match rows by it'
        )
    return is_same_key


def check_named_columns(read: Mapping[str, Any], *tables: Any) -> None:
    """A misspelt name would leave its column among the labels, or the rows unmatched.

    It may be in any of these `Table`s, frames and files.
    """
    if not (read.get("id") or read.get("ignore")):
        return
    present = {name for table in tables for name in _names_in(table)}
    files = [table for table in tables if is_path(table)]
    for key in ("id", "ignore"):
        for name in read.get(key, ()):
            if name in present or (key, name) == ("id", "index"):
                continue
            if all(_demur.has_column(file, name, dict(read)) is False for file in files):
                raise DataError(f"there is no column {name!r}, which `{key}=` names")


def _names_in(table: Any) -> list[str]:
    if isinstance(table, Table):
        return [*table.headings, *(table.rows or Rows()).names()]
    if is_frame(table):
        return [*map(str, table.columns), *Rows(table.index if is_pandas(table) else None).names()]
    return []


def numbered(count: int) -> list[str]:
    """The names of labels that have none."""
    return [f"y{number}" for number in range(1, count + 1)]


def unless_numbered(labels: list[str]) -> list[str] | None:
    return None if labels == numbered(len(labels)) else labels


def numbers(given: Any, what: str) -> Array:
    """An array of any shape, of real numbers."""
    if isinstance(given, np.ma.MaskedArray):
        given = np.ma.filled(given.astype(np.float64), np.nan)
    try:
        values = np.asarray(given)
    except ValueError as error:
        raise DataError(f"{what}: its rows are not equally long; give a number for each column") from error
    if values.dtype.kind in "biuf":
        return values
    if values.dtype.kind == "c":
        raise DataError(f"{what}: Complex data not supported; give real numbers")
    if values.ndim == 0:
        raise ArgumentError(f"{what} must be an array, a frame or a path, not {type(given).__name__}")
    converted, is_wrong = _converted(values)
    if is_wrong.any():
        place = tuple(int(index) for index in np.argwhere(is_wrong)[0])
        fault = f"{what}: {values[place]!r} at index {list(place)} is no number"
        if isinstance(values[place], str):
            raise DataError(fault)
        raise ArgumentError(f"{fault}; each cell of this argument must be a string or a real number")
    return converted


def _converted(values: Array) -> tuple[Array, Array]:
    """Objects as numbers, and where that failed."""
    converted, is_wrong = np.full(values.shape, np.nan), np.zeros(values.shape, bool)
    for place, cell in np.ndenumerate(values):
        if isinstance(cell, str):
            cell = WORDS.get(cell.strip().lower(), cell)
        try:
            converted[place] = np.nan if is_missing(cell) else float(cell)
        except (TypeError, ValueError, OverflowError):
            is_wrong[place] = True
    return converted, is_wrong


def _from_label_arrays(parts: Any) -> Array:
    """From scikit-learn's list, which has for each label the probabilities of 0 and of 1."""
    arrays = [numbers(part, "probabilities") for part in parts]
    for label, array in enumerate(arrays):
        if array.shape != (len(arrays[0]), 2):
            raise DataError(
                f"probabilities: the array at index {label} has the shape {array.shape}, not "
                f"{(len(arrays[0]), 2)}. If that label had one value in training, only the estimator knows "
                "which; use demur.label_probabilities(estimator, X)"
            )
    return np.column_stack([array[:, 1] for array in arrays])


def _table(
    given: Any, what: str, read: Mapping[str, Any], groups: str | None = None, wanted: list[str] | None = None
) -> Table:
    chosen = read.get("labels")
    if isinstance(chosen, str):
        raise ArgumentError(f"`labels` must be a list of names where {what} is no file")
    if is_series(given):
        given = given.to_frame()
    if is_frame(given):
        table = _from_frame(given, what, read, groups, wanted)
    elif is_sparse(given):
        raise DataError(f"{what} is sparse; give a number for each row and label, as .toarray() does")
    else:
        table = Table(numbers(given, what))
    if table.values.ndim != 2 or table.values.shape[1] == 0:
        raise DataError(
            f"{what} has the shape {table.values.shape}; give a row for each case and a column for each label"
        )
    return table if table.labels or not chosen else replace(table, labels=chosen)


def _from_frame(
    frame: Any, what: str, read: Mapping[str, Any], groups: str | None, wanted: list[str] | None
) -> Table:
    names = column_names(frame, what)
    chosen = list(read.get("labels", ()))
    # For a frame without names, `labels` gives some, unless it picks among the columns' numbers.
    is_named = has_names(frame) or (bool(chosen) and set(chosen) <= set(names))
    if not is_named:
        chosen = []
    for name in chosen:
        if name not in names:
            raise DataError(f"{what}: there is no column {name!r}; check `labels=`")

    ids, columns = {}, {}
    for position, name in enumerate(names):
        if name in read.get("ignore", ()):
            continue
        is_label = name in chosen or name in (wanted or ())
        is_id = name in read.get("id", ()) or name == groups
        may_be_id = is_id or (not is_label and _demur.is_named_like_an_id(name))
        values = (id_cells if may_be_id else cells)(series(frame, position))
        if is_id:
            ids[name] = values
        elif (label := _label_column(values, name, what, is_label)) is None:
            ids[name] = values
        elif is_label or not (chosen or wanted and _has_other_values(label)):
            columns[name] = label
        elif values.dtype.kind != "f":
            ids[name] = values
    if not columns:
        raise DataError(f"{what}: no column has a label's numbers; give one column for each label")

    labels = chosen or list(columns)
    return Table(
        np.column_stack([columns[name] for name in labels]),
        labels if is_named else None,
        Rows(frame.index if is_pandas(frame) else None, ids),
        dict(zip(names, frame.columns, strict=True)),
    )


def _label_column(values: Array, name: str, what: str, is_label: bool) -> Array | None:
    """The column as numbers, or None if it is an identifier, as it would be in a file."""
    if values.dtype.kind == "f" or (values.dtype.kind == "b" and not _demur.is_named_like_an_id(name)):
        return values
    if not is_label and _demur.is_named_like_an_id(name):
        return None
    if values.dtype.kind in "biu":
        return values
    converted, is_wrong = _converted(values)
    if not is_wrong.any():
        return converted
    if not is_label and not ((converted >= 0) & (converted <= 1)).any():
        return None
    row = int(is_wrong.argmax())
    raise DataError(
        f"{what}: row index {row}, column {name!r}: {values[row]!r} is no number; correct it, or name the "
        "column with `id=` or `ignore=`"
    )


def _has_other_values(values: Array) -> bool:
    return bool(((values == values) & (values != 0) & (values != 1)).any())


def _refuse(table: Table, is_wrong: Array, what: str, advice: str) -> None:
    if is_wrong.any():
        row, column = (int(index) for index in np.argwhere(is_wrong)[0])
        is_named = table.labels is not None and column < len(table.labels)
        name = repr(table.labels[column]) if table.labels and is_named else f"index {column}"
        raise DataError(f"{what}: row index {row}, column {name} has {table.values[row, column]}; {advice}")
