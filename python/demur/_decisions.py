"""Partial predictions in memory, as demur made them and with the reviewers' answers."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from html import escape
from textwrap import shorten
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _frames
from ._display import html_table, text_table
from ._frames import Array
from ._lists import Lists, to_array
from ._tables import ABSTAIN, Keywords, Table, numbered
from ._truth import OWN_MARK, as_own, own_columns

SHOWN_ROWS = 10
SHOWN_LABELS = 20


def _own(compiled: Any) -> Array | Lists:
    return Lists(as_own(compiled[0]), *compiled[1:]) if isinstance(compiled, tuple) else as_own(compiled)


class Answers:
    """Answers for some rows, with the index, the identifier columns and the labels' names of the input."""

    labels: list[str]
    """The labels' names, which are y1, y2 and so on if nothing names them."""

    def __init__(self, result: Keywords, rows: Table) -> None:
        self.labels, self._answers, self._text = result["labels"], _own(result["answers"]), result["text"]
        # The input's own columns keep their types, and their names need not be text.
        own = {str(name): (name, column) for name, column in rows.columns}
        levels = [] if rows.index is None else ["", "index", *map(str, rows.index.names)]
        details = result["details"]
        ids = [(at, name) for at, name in enumerate(details.id_names()) if name in own or name not in levels]
        self._ids = [own.get(name) or (name, details.id_cells(at)) for at, name in ids]
        headings = {str(name): name for name in [*(rows.labels or ()), *dict(rows.columns)]}
        self._index, self._headings = rows.index, [headings.get(label, label) for label in self.labels]
        self._is_named = rows.path or "y1" in headings or self.labels != numbered(len(self.labels))

    @cached_property
    def answers(self) -> Any:
        """int8, rows by labels: 1, 0, or -1 for review. Under rank loss they are int32 positions from 1.

        From a sparse matrix, or with `lists=True`, it is SciPy's `csr_array`.
        """
        return to_array(self._answers)

    @property
    def applied(self) -> list[list[str]]:
        """For each row, the names of the labels that apply."""
        return self._names(1)

    @property
    def to_review(self) -> list[list[str]]:
        """For each row, the names of the labels that are left for review."""
        return self._names(ABSTAIN)

    def _names(self, answer: int) -> list[list[str]]:
        if isinstance(self._answers, Lists):
            return self._answers.names(answer, self.labels)
        return [[self.labels[label] for label in np.flatnonzero(row == answer)] for row in self.answers]

    def to_pandas(self) -> Any:
        """The answers after the identifier columns, with the index of the input."""
        ids = {name: _frames.for_pandas(column) for name, column in self._ids}
        frame = _frames.to_pandas(ids | self._columns(), self._index)
        frame.attrs[OWN_MARK] = True
        # pandas caches the first float64 that it reorders. Were that our marked one, truths would get it.
        _frames.to_pandas({"plain": [0.0]}).reindex([0, 1])
        return frame

    def to_polars(self) -> Any:
        """The answers after the index and the identifier columns."""
        is_telling = self._index is not None and (self._index.name or not _frames.is_counting(self._index))
        levels = _frames.to_pandas({}, self._index).reset_index() if is_telling else {}
        return _frames.to_polars({**levels, **dict(self._ids), **self._columns()})

    def _columns(self) -> dict[Hashable, Any]:
        if isinstance(self._answers, Lists):
            return {"applied": self.applied, "to_review": self.to_review}
        return dict(zip(self._headings, own_columns(self.answers), strict=True))

    def _predictions(self) -> Table:
        return Table("", self._ids, self._index, self._answers, self._headings if self._is_named else None)

    def _table(self) -> Table:
        """As a truth, in which what is open is missing."""
        codes = self._answers.values if isinstance(self._answers, Lists) else self.answers
        values = np.where(codes == ABSTAIN, np.nan, codes)
        matrix = self._answers._replace(values=values) if isinstance(self._answers, Lists) else values
        return replace(self._predictions(), matrix=matrix)

    def __len__(self) -> int:
        return int(self._answers.shape[0])

    def _first_cells(self) -> tuple[list[str], list[list[str]]]:
        """The headings and the first rows of the answers, with ? for what is open."""
        if isinstance(self._answers, Lists):
            first = self._answers.head(SHOWN_ROWS)
            lists = zip(first.names(1, self.labels), first.names(ABSTAIN, self.labels), strict=True)
            return ["applied", "to_review"], [[shorten(", ".join(one), 60) for one in row] for row in lists]
        more = ["…"] if len(self.labels) > SHOWN_LABELS else []
        corner = self.answers[:SHOWN_ROWS, :SHOWN_LABELS]
        rows = [["?" if code < 0 else str(code) for code in codes] + more for codes in corner]
        return self.labels[:SHOWN_LABELS] + more, rows

    def _corner(self) -> list[list[str]]:
        headings, rows = self._first_cells()
        lines = [["", *(str(name) for name, _ in self._ids), *headings]]
        ids = [_frames.cells(column[:SHOWN_ROWS]) for _, column in self._ids]
        for row, answers in enumerate(rows):
            cells = ["" if _frames.is_missing(column[row]) else str(column[row])[:30] for column in ids]
            lines.append([str(row if self._index is None else self._index[row]), *cells, *answers])
        return [*lines, ["…"] * len(lines[0])] if len(self) > SHOWN_ROWS else lines

    def __repr__(self) -> str:
        return f"{text_table(self._corner())}\n{self._text}"

    def _repr_html_(self) -> str:
        lines = "".join(f"<p>{escape(line)}</p>" for line in self._text.splitlines())
        return html_table(self._corner()) + lines


class Decisions(Answers):
    """A partial prediction for each row, as `decide` gives it. NumPy takes it as its `answers`.

    Its frames end in the columns `abstained` and `expected_loss`, as the command's table does.
    """

    sheet: dict[str, int] | None
    """A review sheet's `rows`, those `audited` and `audited_applied`, and those left `waiting`."""

    def __init__(self, result: Keywords, rows: Table) -> None:
        super().__init__(result, rows)
        self._forced, self._details, self.sheet = _own(result["forced"]), result["details"], result["sheet"]

    @cached_property
    def forced(self) -> Any:
        """The best prediction without any abstention."""
        return to_array(self._forced)

    @cached_property
    def abstained(self) -> NDArray[np.intp]:
        """The number of labels that each row leaves for review."""
        if isinstance(self._answers, Lists):
            return self._answers.counts(ABSTAIN)
        return np.asarray(np.count_nonzero(self.answers == ABSTAIN, axis=1))

    @cached_property
    def expected_loss(self) -> NDArray[np.float64]:
        """Each row's expected loss, with its penalty. A credal model has none, and gives NaN."""
        return np.asarray(self._details.expected_loss())

    @cached_property
    def priority(self) -> NDArray[np.float64]:
        """The expected loss that reviewing each row avoids. Open the highest first."""
        return np.asarray(self._details.priority())

    def _columns(self) -> dict[Hashable, Any]:
        # They end the command's table too, and a saved frame is known by them as no truth.
        columns, taken = super()._columns(), dict(self._ids)
        results = {"abstained": self.abstained, "expected_loss": self.expected_loss}
        return columns | {name: cells for name, cells in results.items() if name not in columns | taken}

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        answers = as_own(self.answers.toarray()) if isinstance(self._answers, Lists) else self.answers
        return np.array(answers, dtype) if copy else np.asarray(answers, dtype)

    def __getstate__(self) -> dict[str, Any]:
        return dict(vars(self), expected_loss=self.expected_loss, priority=self.priority, _details=None)


class Merged(Answers):
    """Decisions with the reviewers' answers in them. It serves as a truth, and as a `Classifier`'s y.

    Its frames have NaN or null for what is open, and after the labels the columns that say who decided.
    """

    audited: NDArray[np.bool_]
    """For each row, whether a sheet had it for the audit."""
    counts: dict[str, int]
    """How many labels were answered, stay open, and of demur's own were confirmed and corrected."""

    def __init__(self, result: Keywords, rows: Table) -> None:
        super().__init__(result, rows)
        self._reviewed, self.audited, self.counts = result["reviewed"], result["audited"], result["counts"]
        self._reasons: dict[Hashable, list[str]] = result["provenance"]

    @property
    def _provenance(self) -> dict[Hashable, list[str]]:
        """A text for each label of each row is large, so it is made only when it is needed."""
        if isinstance(self._answers, Lists):
            return self._reasons
        names = np.array(["", "demur", "reviewer"], object)
        codes = np.asarray(self.answers != ABSTAIN, np.int8) + self.reviewed
        who = zip(self.labels, codes.T, strict=True)
        return {f"{label}_decided_by": names[own].tolist() for label, own in who} | self._reasons

    @cached_property
    def reviewed(self) -> Any:
        """Whether a reviewer decided each answer, in an array like `answers`."""
        return to_array(self._reviewed)

    def _columns(self) -> dict[Hashable, Any]:
        if isinstance(self._answers, Lists):
            return super()._columns() | self._provenance
        answers = np.where(self.answers == ABSTAIN, np.nan, self.answers)
        return dict(zip(self._headings, own_columns(answers), strict=True)) | self._provenance

    def _predictions(self) -> Table:
        return Table("", [*self._ids, *self._provenance.items()], self._index, self._answers, self._headings)
