"""An estimator's y: a column for each label, or as scikit-learn has it, a vector of two classes."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _demur
from ._errors import ArgumentError, DataError
from ._frames import COLLECTIONS, Array, count_rows, index_of, is_counting, is_frame, is_series, is_sparse
from ._tables import ABSTAIN, Keywords, is_numbered, numbered, table
from ._truth import as_own


@dataclass(frozen=True)
class Form:
    """How y was given, so that predictions come back in the same way."""

    dtype: np.dtype[Any] = np.dtype(np.int8)
    classes: Array | None = None
    """The one or two values of a vector."""
    headings: Sequence[Hashable] | None = None
    """A frame's own names of the labels, which need not be text."""

    def answers(self, codes: Array, may_abstain: bool) -> Array:
        if self.classes is None:
            return as_own(codes.astype(np.int8 if may_abstain and self.dtype.kind in "bu" else self.dtype))
        answers: Array = self.classes[codes[:, 0].clip(0, len(self.classes) - 1)]
        if may_abstain:
            wider = {"b": "int8", "u": "int64", "U": "object"}
            answers = answers.astype(wider.get(answers.dtype.kind, answers.dtype))
            answers[codes[:, 0] == ABSTAIN] = ABSTAIN
        return as_own(answers)

    def probabilities(self, values: Array) -> Array:
        if self.classes is None:
            return values
        return np.hstack([1 - values, values]) if len(self.classes) == 2 else np.ones_like(values)


def label_codes(given: Any, name: str, read: Keywords) -> tuple[Array, list[str]]:
    """A table that has nothing but labels as 1, 0 and -1 for what is missing, and their names."""
    rows = table(given, name, read.get("labels"))
    if rows.path:
        raise ArgumentError(f"{name} must be the labels themselves, and not a name such as {given!r}")
    # The frame of a merge has identifiers too, and says who decided each label.
    columns = dict(rows.columns)
    merged = [(name, column) for name, column in rows.columns if f"{name}_decided_by" in columns]
    return _demur.labels(replace(rows, columns=merged or rows.columns, index=None).source(), read)


def read(model: Any, X: Any, y: Any, known: Form | None = None, **read: Any) -> tuple[Any, Form]:
    """y's codes and names. A vector's classes are the `known` ones, or else its own."""
    if y is None:
        raise ArgumentError(f"{type(model).__name__} requires y to be passed, but the target y is None")
    is_table = is_frame(y) or is_sparse(y) or hasattr(y, "_table") or isinstance(y, str | dict)
    if not (is_table or is_series(y) or isinstance(y, list | tuple)):
        y = np.asanyarray(y)
    if is_table or isinstance(next(iter(y), None), COLLECTIONS) or np.ndim(y) != 1:
        codes, labels = label_codes(y, "y", read)
        dtype = np.dtype(object) if is_table else np.asarray(next(iter(y))).dtype
        headings = list(y.columns) if is_frame(y) else None
        form = Form(dtype if dtype.kind in "biuf" else Form.dtype, headings=headings)
    else:
        codes, form = _vector(np.asarray(y), known)
        labels = [str(getattr(y, "name", None) or "y1")]
    if len(codes) != count_rows(X) or len(codes) == 0:
        raise DataError(f"X has {count_rows(X)} rows, and y has {len(codes)}; give both the same rows")
    # scikit-learn pairs rows by position. Indices with the same rows in two orders are surely a slip.
    own, other = index_of(X), y._table().index if hasattr(y, "_table") else index_of(y)
    if not (is_counting(own) or is_counting(other) or own.equals(other)) and other.isin(own).all():
        raise DataError("X and y have the same index in different orders; give y.loc[X.index]")
    return (codes, labels), form


def codes_for(model: Any, X: Any, y: Any) -> Any:
    """y's codes in the order of a fitted model's labels: by name, unless either has no names."""
    ((codes, given), form), wanted = read(model, X, y, model._form), model.labels_
    if len(given) != len(wanted):
        raise DataError(f"y has {len(given)} labels, and the model {len(wanted)}")
    pairs = [(given, form), (wanted, model._form)]
    if len(given) == 1 or any(names == numbered(len(names)) and not own.headings for names, own in pairs):
        return codes
    if set(given) == set(wanted):
        return codes[:, [given.index(label) for label in wanted]]
    if not (is_numbered(given) or is_numbered(wanted)):
        raise DataError(f"y has no column {min(set(wanted) - set(given))!r}, which the model was fitted with")
    return codes


def _vector(values: Array, known: Form | None) -> tuple[Array, Form]:
    if values.dtype.kind == "c":
        raise DataError("y: Complex data not supported; give two classes")
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise DataError("Input y contains NaN or infinity; for missing labels, give y as a column")
    if values.dtype.kind == "f" and (values % 1).any():
        raise DataError("y is continuous; give a column of 0s and 1s for each label")
    if values.dtype == object and not all(isinstance(value, str | int | np.integer) for value in values):
        raise DataError("y: Unknown label type; give a list of labels for each row, or a column for each")
    if known is None:
        classes = np.unique(values)
    else:
        classes = np.arange(2) if known.classes is None else known.classes
    if len(classes) > 2 or not np.isin(values, classes).all():
        raise DataError("Only binary classification is supported. For more classes, give a column for each")
    return np.isin(values, classes[1:]).astype(np.int8)[:, np.newaxis], Form(classes=classes)
