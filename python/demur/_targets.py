"""An estimator's y: a column for each label, or as scikit-learn has it, a vector of two classes."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _tables
from ._errors import ArgumentError, DataError
from ._frames import Array, Rows, cells, index_of, is_frame, is_series, is_sparse
from ._tables import ABSTAIN, Table

BINARIZE = "give a column of 0s and 1s for each label, as MultiLabelBinarizer does"


@dataclass(frozen=True)
class Form:
    """How y was given, so that predictions come back in the same way."""

    dtype: np.dtype[Any] = np.dtype(np.int8)
    classes: Array | None = None
    """The one or two values of a vector."""
    headings: Mapping[str, Hashable] | None = None
    """A frame's own names of the labels. None for a file, whose names are the labels'."""

    def answers(self, codes: Array, may_abstain: bool) -> Array:
        if self.classes is None:
            return codes.astype(np.int8 if may_abstain and self.dtype.kind in "bu" else self.dtype)
        answers: Array = self.classes[codes[:, 0].clip(0, len(self.classes) - 1)]
        if may_abstain:
            wider = {"b": "int8", "u": "int64", "U": "object"}
            answers = answers.astype(wider.get(answers.dtype.kind, answers.dtype))
            answers[codes[:, 0] == ABSTAIN] = ABSTAIN
        return answers

    def probabilities(self, values: Array) -> Array:
        if self.classes is None:
            return values
        return np.hstack([1 - values, values]) if len(self.classes) == 2 else np.ones_like(values)


def read(X: Any, y: Any, rows: int, estimator: object, known: Form | None = None) -> tuple[Table, Form]:
    """y as codes, beside the `rows` rows of X. A vector's classes are the `known` ones, or else its own."""
    if y is None:
        raise ArgumentError(f"{type(estimator).__name__} requires y to be passed, but the target y is None")
    if isinstance(y, str):
        raise ArgumentError(f"y must be the labels themselves, and not a name such as {y!r}")
    is_table = is_frame(y) or is_sparse(y) or isinstance(y, _tables.HasTable)
    if not is_table and not is_series(y) and not isinstance(y, np.ndarray):
        try:
            y = np.asarray(y)
        except ValueError as error:
            raise DataError(f"y: its rows are not equally long; {BINARIZE}") from error
    if is_table or len(y.shape) != 1:
        table = _tables.truth(y, {}, None, "y")
        assert isinstance(table, Table)
        is_numeric = isinstance(y, np.ndarray) and y.dtype.kind in "biuf"
        form = Form(y.dtype if is_numeric else np.dtype(np.int8), headings=table.headings)
    else:
        table, form = _vector(y, known)

    if is_frame(y) and table.rows is not None and table.rows.columns:
        raise DataError(f"y: the column {next(iter(table.rows.columns))!r} is no label; leave it out")
    if len(table.values) != rows:
        raise DataError(f"X has {rows} rows, and y has {len(table.values)}; give both the same rows")
    if rows == 0:
        raise DataError("X has no rows; training needs some")
    _check_same_order(X, table.rows)
    return table, form


def codes_for(table: Table, labels: list[str], form: Form) -> Array:
    """The codes of y in the order of a fitted model's labels: by name, unless either has no names."""
    if table.values.shape[1] != len(labels):
        raise DataError(f"y has {table.values.shape[1]} labels, and the model {len(labels)}")
    headings = {label: label for label in labels} if form.headings is None else form.headings
    model = Table(table.values, _tables.unless_numbered(labels), headings=headings)
    wanted, given = model.named_like(table.labels).labels, table.named_like(model.labels).labels
    if wanted is None or given is None or len(labels) == 1:
        return table.values
    for label in wanted:
        if label not in given:
            raise DataError(f"y has no column {label!r}, which the model was fitted with")
    return table.values[:, [given.index(label) for label in wanted]]


def _vector(y: Any, known: Form | None) -> tuple[Table, Form]:
    values = cells(y) if is_series(y) else y
    if values.dtype.kind == "c":
        raise DataError("y: Complex data not supported; give two classes")
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise DataError("Input y contains NaN or infinity; for missing labels, give y as a column")
    if values.dtype.kind == "f" and (values % 1).any():
        raise DataError("y is continuous; give a column of 0s and 1s for each label")
    if values.dtype == object and not all(isinstance(value, str | int | np.integer) for value in values):
        raise DataError(f"y: Unknown label type; {BINARIZE}")
    if known is None:
        classes = np.unique(values)
    else:
        classes = np.arange(2) if known.classes is None else known.classes
    if len(classes) > 2 or not np.isin(values, classes).all():
        raise DataError(
            "Only binary classification is supported. A vector y has two classes; for more, give a "
            "column of 0s and 1s for each"
        )
    codes = np.isin(values, classes[1:]).astype(np.int8)[:, np.newaxis]
    name = getattr(y, "name", None)
    rows = None if index_of(y) is None else Rows(y.index)
    return Table(codes, [str(name)] if name else None, rows), Form(classes=classes, headings={})


def _check_same_order(X: Any, rows: Rows | None) -> None:
    """scikit-learn pairs rows by position. Frames with the same rows in two orders are surely a slip."""
    index = (rows or Rows()).index
    if index_of(X) is None or index is None or X.index.equals(index):
        return
    if not Rows(X.index).counts_rows() and not Rows(index).counts_rows() and index.isin(X.index).all():
        raise DataError("X and y have the same index in different orders; give y.loc[X.index]")
