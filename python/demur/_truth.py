"""Probabilities or predictions beside their truth, which must be a truth."""

from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from . import _training_rows
from ._errors import ArgumentError, DataError
from ._frames import Array, cells, index_of, is_series, is_sparse, plain_numbers
from ._lists import Lists
from ._tables import POSITIONS, Keywords, Table, named_columns, numbered, sources, table

OWN_MARK = "demur_answers"
"""The key of pandas' `attrs` that marks a frame of demur's answers."""
_OWN_DTYPES: dict[Any, Any] = {}
"""Equal to NumPy's, but other objects. A copy or a pandas frame keeps them, where it drops the subclass."""
_IN_FRAMES: WeakValueDictionary[int, Array] = WeakValueDictionary()


class OwnAnswers(np.ndarray[Any, Any]):
    """An array of demur's answers. Its slices and copies are too, so that none passes for a truth."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()] if array.ndim == 0 else super().__array_wrap__(array, context)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def as_own(answers: Array) -> Array:
    dtype = _OWN_DTYPES.setdefault(answers.dtype, np.dtype(answers.dtype, copy=True))
    return answers.view(dtype, OwnAnswers)


def own_columns(answers: Array) -> Array:
    """Labels by rows, for a frame. polars keeps no mark, but its selections share this memory."""
    columns = np.array(as_own(answers).T, order="C")
    _IN_FRAMES[id(columns)] = columns
    return columns


def _is_own(part: Any) -> bool:
    if isinstance(part, Lists) or is_sparse(part):
        part = part.values if isinstance(part, Lists) else getattr(part, "data", None)
    if is_series(part) and index_of(part) is None and part.count():
        # polars does not copy a slice without nulls.
        part = part.slice(part.is_not_null().arg_max(), 1)
    part = plain_numbers(part) if is_series(part) else part
    return isinstance(part, np.ndarray) and (
        OwnAnswers in (type(part), type(part.base))
        or _OWN_DTYPES.get(part.dtype) is part.dtype
        or any(np.may_share_memory(part, own) for own in _IN_FRAMES.values())
    )


def refuse_own_answers(truth: Any, name: str, *, may_be_merged: bool) -> None:
    """They are told by where they came from. A `Merged` and its frames say who decided each label."""
    columns = truth._table().columns if hasattr(truth, "_table") else named_columns(truth, name) or []
    parts = [getattr(truth, "_answers", truth)]
    parts += [column for _, column in columns]
    is_marked = index_of(truth) is not None and OWN_MARK in truth.attrs
    names = [str(heading) for heading, _ in columns]
    is_merged = "review_reason" in names and any(
        one.endswith(("_decided_by", "reviewed_labels")) for one in names
    )
    if not (is_merged and may_be_merged) and (is_merged or is_marked or any(map(_is_own, parts))):
        raise DataError(
            f"{name} has demur's own answers, which would agree with themselves; give labels from people. "
            "tune(), calibrate() and check() also take all that merge() gave, and use its audit"
        )


def paired(subject: Any, truth: Any, name: str, read: Keywords, *, is_guarantee: bool) -> tuple[Any, Any]:
    """Both for the compiled part. That takes `groups` by name, so a value for each row becomes a column."""
    known = table(truth, "the truth", read.get("labels"))
    width = 0 if known.matrix is None or hasattr(subject, "columns") else known.matrix.shape[1]
    own = table(subject, name, read.get("labels"), numbered(width))
    if is_guarantee:
        refuse_own_answers(truth, "the truth", may_be_merged=True)
        is_same = (subject is truth and not own.path) or _share_a_label(own, known, read)
        if is_same and not str(read.get("labels")).startswith(("list:", "words:")):
            raise DataError(f"a column of {name} would be its own truth; give the two apart")
        is_settled = "score_origin" in dict(own.columns) or "score_origin" in read.get("ignore", ())
        if not is_settled and _training_rows.are_remembered(own):
            own = replace(own, columns=[*own.columns, ("score_origin", ["training rows"] * _row_count(own))])
    if not isinstance(read.get("groups"), str | None):
        if own.path:
            raise ArgumentError("beside a file, `groups` must be the name of a column")
        groups = row_groups(read["groups"], _row_count(own), own.index)
        own = replace(own, columns=[*own.columns, ("groups", groups)])
        read.update(groups="groups", ignore=[*read.get("ignore", ()), "groups"])
    if known.labels and own.matrix is not None:
        # The truth knows its labels, so `labels` was for the array alone.
        read.pop("labels", None)
        own = replace(own, labels=range(own.matrix.shape[1]) if known.labels == [POSITIONS] else own.labels)
    first, second = sources([own, known], read, may_write=False)
    return first, second


def _row_count(rows: Table) -> int:
    return len(rows.columns[0][1]) if rows.matrix is None else int(rows.matrix.shape[0])


def row_groups(groups: Any, rows: int, index: Any) -> Any:
    """A group for each of the rows that have this index."""
    if np.shape(groups) != (rows,):
        raise DataError(f"`groups` has the shape {np.shape(groups)}; give one for each of {rows} rows")
    if index is not None and index_of(groups) is not None and not index.equals(groups.index):
        raise DataError("`groups` has another index than the rows; reindex it, or give an array")
    return cells(groups)


def _share_a_label(own: Table, truth: Table, read: Keywords) -> bool:
    """Whether a column of 0s and 1s is in both tables, going by where it lies in memory."""

    def arrays(rows: Table) -> list[Any]:
        if isinstance(rows.matrix, Lists):
            return [rows.matrix.values]
        others = [*read.get("id", ()), *read.get("ignore", ())]
        columns = [plain_numbers(column) for name, column in rows.columns if str(name) not in others]
        return [one for one in (columns if rows.matrix is None else rows.matrix.T) if hasattr(one, "ctypes")]

    places = {column.ctypes.data: column for column in arrays(truth) if len(column)}
    return any(column.ctypes.data in places and np.isin(column, (0, 1)).all() for column in arrays(own))
