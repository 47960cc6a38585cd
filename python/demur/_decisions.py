"""Partial predictions in memory."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _demur, _frames
from ._display import first_answers, html_table, text_table
from ._frames import Rows
from ._tables import ABSTAIN, Table, unless_numbered


@dataclass(frozen=True)
class _Copied:
    """The compiled result's figures for each row, in a form that pickles."""

    losses: NDArray[np.float64]
    priorities: NDArray[np.float64]

    def expected_loss(self) -> NDArray[np.float64]:
        return self.losses

    def priority(self) -> NDArray[np.float64]:
        return self.priorities


class Decisions:
    """A partial prediction for each row, as `decide` gives it. NumPy takes it as its `answers`."""

    labels: list[str]
    """The labels' names, which are y1, y2 and so on if nothing names them."""
    answers: NDArray[np.signedinteger[Any]]
    """int8, rows by labels: 1, 0, or -1 for review. Under rank loss they are int32 positions from 1."""
    forced: NDArray[np.signedinteger[Any]]
    """What would be said if something had to be."""

    def __init__(
        self, decided: _demur.Decided, rows: Rows | None, headings: Mapping[str, Hashable] | None
    ) -> None:
        self.labels, self.answers, self.forced = decided.labels, decided.answers, decided.forced
        ids = decided.ids()
        self._rows = Rows(columns=ids) if ids else rows
        # Without headings the names are a file's own.
        self._headings = {label: label for label in self.labels} if headings is None else dict(headings)
        self._outlooks: _demur.Decided | _Copied = decided

    @cached_property
    def abstained(self) -> NDArray[np.intp]:
        """The number of labels that each row leaves for review."""
        counts: NDArray[np.intp] = np.count_nonzero(self.answers == ABSTAIN, axis=1)
        return counts

    @cached_property
    def expected_loss(self) -> NDArray[np.float64]:
        """Each row's expected loss, with its penalty. A credal model has none, and gives NaN."""
        return self._outlooks.expected_loss()

    @cached_property
    def priority(self) -> NDArray[np.float64]:
        """The expected loss that reviewing each row avoids. Open the highest first."""
        return self._outlooks.priority()

    def to_pandas(self) -> Any:
        """The answers, with the index, the identifier columns and the names of the input."""
        return _frames.to_pandas(self._columns(), (self._rows or Rows()).index)

    def to_polars(self) -> Any:
        """The answers, after the index and the identifier columns of the input."""
        return _frames.to_polars((self._rows or Rows()).index_columns() | self._columns())

    def _columns(self) -> dict[Hashable, Any]:
        headings = [self._headings.get(label, label) for label in self.labels]
        return _frames.by_label(self._rows or Rows(), headings, self.answers)

    def _table(self) -> Table:
        return Table(self.answers, unless_numbered(self.labels), self._rows, self._headings)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.answers, dtype) if copy else np.asarray(self.answers, dtype)

    def __len__(self) -> int:
        return len(self.answers)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_outlooks": _Copied(self.expected_loss, self.priority)}

    def _summary(self) -> str:
        labels, rows = int(self.abstained.sum()), np.count_nonzero(self.abstained)
        return (
            f"Left for review: {labels / max(self.answers.size, 1):.1%} of the labels ({labels} of "
            f"{self.answers.size}), in {rows / max(len(self), 1):.1%} of the rows ({rows} of {len(self)})"
        )

    def _corner(self) -> list[list[str]]:
        return first_answers(self.labels, self.answers, self._rows or Rows())

    def __repr__(self) -> str:
        return f"{text_table(self._corner())}\n{self._summary()}"

    def _repr_html_(self) -> str:
        return f"{html_table(self._corner())}<p>{escape(self._summary())}</p>"
