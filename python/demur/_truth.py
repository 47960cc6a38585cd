"""Probabilities or predictions beside their truth, which must be a truth."""

from dataclasses import replace
from typing import Any

import numpy as np

from ._errors import ArgumentError, DataError
from ._frames import Array, cells, index_of
from ._tables import POSITIONS, Keywords, Table, numbered, sources, table

OWN_MARK = "demur_answers"
"""What marks a frame of demur's answers: a key of pandas' `attrs`, and an attribute in polars."""


class OwnAnswers(np.ndarray[Any, Any]):
    """An array of demur's answers. Its slices and copies are too, so that none passes for a truth."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()] if array.ndim == 0 else super().__array_wrap__(array, context)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def as_own(answers: Array) -> Array:
    # Only a view of such a view stays the `base` of the plain views that NumPy makes of it.
    return answers.view(OwnAnswers)[...]


def refuse_own_answers(truth: Any, name: str, *, may_be_merged: bool) -> None:
    """They are told by where they came from. A `Merged` and its frames say who decided each label."""
    array = getattr(truth, "answers", None) if hasattr(truth, "_table") else truth
    while isinstance(array, np.ndarray) and not isinstance(array, OwnAnswers):
        array = array.base
    is_marked = OWN_MARK in (getattr(truth, "__dict__", {}) if index_of(truth) is None else truth.attrs)
    names = list(map(str, getattr(truth, "_provenance", getattr(truth, "columns", ()))))
    is_merged = "review_reason" in names and any(one.endswith("_decided_by") for one in names)
    if not (is_merged and may_be_merged) and (is_merged or is_marked or isinstance(array, OwnAnswers)):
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
    if not isinstance(read.get("groups"), str | None):
        if own.path:
            raise ArgumentError("beside a file, `groups` must be the name of a column")
        rows = len(own.columns[0][1] if own.matrix is None else own.matrix)
        own = replace(own, columns=[*own.columns, ("groups", row_groups(read["groups"], rows, own.index))])
        read.update(groups="groups", ignore=[*read.get("ignore", ()), "groups"])
    if known.labels and own.matrix is not None:
        # The truth knows its labels, so `labels` was for the array alone.
        read.pop("labels", None)
        own = replace(own, labels=range(own.matrix.shape[1]) if known.labels == [POSITIONS] else own.labels)
    first, second = sources([own, known], read, may_write=False)
    return first, second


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
        others = [*read.get("id", ()), *read.get("ignore", ())]
        columns = [cells(column) for name, column in rows.columns if str(name) not in others]
        return [one for one in (columns if rows.matrix is None else rows.matrix.T) if hasattr(one, "ctypes")]

    places = {column.ctypes.data: column for column in arrays(truth) if len(column)}
    return any(column.ctypes.data in places and np.isin(column, (0, 1)).all() for column in arrays(own))
