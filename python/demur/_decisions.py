"""Partial predictions in memory, as demur made them and with the reviewers' answers."""

from collections.abc import Callable, Hashable
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _demur, _frames
from ._display import html_table, text_table
from ._tables import ABSTAIN, Table, numbered
from ._truth import OWN_MARK, as_own, own_columns

SHOWN_ROWS = 10
SHOWN_LABELS = 20


class Answers:
    """Answers for some rows, with the index, the identifier columns and the labels' names of the input."""

    labels: list[str]
    """The labels' names, which are y1, y2 and so on if nothing names them."""
    answers: NDArray[np.signedinteger[Any]]
    """int8, rows by labels: 1, 0, or -1 for review. Under rank loss they are int32 positions from 1."""
    _summary: Callable[[], str]

    def __init__(self, compiled: _demur.Answered, rows: Table) -> None:
        self.labels, self.answers = compiled.labels, as_own(compiled.answers)
        # The input's own columns keep their types, and their names need not be text.
        own = {str(name): (name, column) for name, column in rows.columns}
        levels = [] if rows.index is None else ["", "index", *map(str, rows.index.names)]
        ids = [(at, name) for at, name in enumerate(compiled.id_names) if name in own or name not in levels]
        self._ids = [own.get(name) or (name, compiled.id_cells(at)) for at, name in ids]
        headings = {str(name): name for name in [*(rows.labels or ()), *dict(rows.columns)]}
        self._index, self._headings = rows.index, [headings.get(label, label) for label in self.labels]
        self._is_named = rows.path or "y1" in headings or self.labels != numbered(len(self.labels))

    def to_pandas(self) -> Any:
        """The answers after the identifier columns, with the index of the input."""
        ids = {name: _frames.for_pandas(column) for name, column in self._ids}
        frame = _frames.to_pandas(ids | self._columns(), self._index)
        frame.attrs[OWN_MARK] = True
        return frame

    def to_polars(self) -> Any:
        """The answers after the index and the identifier columns."""
        is_telling = self._index is not None and (self._index.name or not _frames.is_counting(self._index))
        levels = _frames.to_pandas({}, self._index).reset_index() if is_telling else {}
        return _frames.to_polars({**levels, **dict(self._ids), **self._columns()})

    def _columns(self) -> dict[Hashable, Any]:
        return dict(zip(self._headings, own_columns(self.answers), strict=True))

    def _table(self) -> Table:
        matrix = np.where(self.answers == ABSTAIN, np.nan, self.answers)
        return Table("", self._ids, self._index, matrix, self._headings if self._is_named else None)

    def __len__(self) -> int:
        return len(self.answers)

    def _corner(self) -> list[list[str]]:
        """The first rows and labels, with ? for what is open."""
        more = ["…"] if len(self.labels) > SHOWN_LABELS else []
        lines = [["", *(str(name) for name, _ in self._ids), *self.labels[:SHOWN_LABELS], *more]]
        ids = [_frames.cells(column[:SHOWN_ROWS]) for _, column in self._ids]
        for row, codes in enumerate(self.answers[:SHOWN_ROWS, :SHOWN_LABELS]):
            cells = ["" if _frames.is_missing(column[row]) else str(column[row])[:30] for column in ids]
            cells += ["?" if code < 0 else str(code) for code in codes]
            lines.append([str(row if self._index is None else self._index[row]), *cells, *more])
        return [*lines, ["…"] * len(lines[0])] if len(self) > SHOWN_ROWS else lines

    def __repr__(self) -> str:
        return f"{text_table(self._corner())}\n{self._summary()}"

    def _repr_html_(self) -> str:
        lines = "".join(f"<p>{escape(line)}</p>" for line in self._summary().splitlines())
        return html_table(self._corner()) + lines


class Decisions(Answers):
    """A partial prediction for each row, as `decide` gives it. NumPy takes it as its `answers`."""

    forced: NDArray[np.signedinteger[Any]]
    """What would be said if something had to be."""
    sheet: dict[str, int] | None
    """A review sheet's `rows`, those `audited` and `audited_applied`, and those left `waiting`."""

    def __init__(self, compiled: _demur.Answered, rows: Table) -> None:
        super().__init__(compiled, rows)
        self.forced, self._compiled = as_own(compiled.forced), compiled
        self.sheet, self._sheet_text = compiled.sheet()

    @cached_property
    def abstained(self) -> NDArray[np.intp]:
        """The number of labels that each row leaves for review."""
        return np.asarray(np.count_nonzero(self.answers == ABSTAIN, axis=1))

    @cached_property
    def expected_loss(self) -> NDArray[np.float64]:
        """Each row's expected loss, with its penalty. A credal model has none, and gives NaN."""
        return self._compiled.expected_loss()

    @cached_property
    def priority(self) -> NDArray[np.float64]:
        """The expected loss that reviewing each row avoids. Open the highest first."""
        return self._compiled.priority()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.answers, dtype) if copy else np.asarray(self.answers, dtype)

    def __getstate__(self) -> dict[str, Any]:
        return dict(vars(self), expected_loss=self.expected_loss, priority=self.priority, _compiled=None)

    def _summary(self) -> str:
        labels, rows = int(self.abstained.sum()), np.count_nonzero(self.abstained)
        left = (
            f"Left for review: {labels / max(self.answers.size, 1):.1%} of the labels ({labels} of "
            f"{self.answers.size}), in {rows / max(len(self), 1):.1%} of the rows ({rows} of {len(self)})"
        )
        return f"{left}\n{self._sheet_text}" if self._sheet_text else left


class Merged(Answers):
    """Decisions with the reviewers' answers in them. It serves as a truth, and as a `Classifier`'s y.

    Its frames have NaN or null for what is open, and after the labels the columns that say who decided.
    """

    reviewed: NDArray[np.bool_]
    """Whether a reviewer decided each answer."""
    audited: NDArray[np.bool_]
    """For each row, whether a sheet had it for the audit."""
    counts: dict[str, int]
    """How many labels were answered, stay open, and of demur's own were confirmed and corrected."""

    def __init__(self, compiled: _demur.Answered, review: dict[str, Any], rows: Table) -> None:
        super().__init__(compiled, rows)
        self.reviewed, self.audited, self.counts = review["reviewed"], review["audited"], review["counts"]
        self._provenance: dict[Hashable, list[str]] = review["provenance"]

    def _columns(self) -> dict[Hashable, Any]:
        answers = np.where(self.answers == ABSTAIN, np.nan, self.answers)
        return dict(zip(self._headings, own_columns(answers), strict=True)) | self._provenance

    def _table(self) -> Table:
        matrix = super()._table().matrix
        return Table("", [*self._ids, *self._provenance.items()], self._index, matrix, self._headings)

    def _summary(self) -> str:
        return (
            "Labels left for review: {answered} answered, {open} still open\n"
            "Labels that demur decided: {confirmed} confirmed, {corrected} corrected"
        ).format(**self.counts)
