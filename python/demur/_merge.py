"""Joining reviewers' answers to the decisions."""

from dataclasses import replace
from html import escape
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _demur, _frames, _tables
from ._arguments import FilePath, given, reading
from ._display import first_answers, html_table, text_table
from ._frames import Rows, as_files
from ._tables import ABSTAIN, Table


class Merged:
    """Decisions with the reviewers' answers in them. It serves as a truth, and as an estimator's y."""

    labels: list[str]
    answers: NDArray[np.int8]
    """Rows by labels: 1, 0, or -1 for what is still open."""
    reviewed: NDArray[np.bool_]
    """Whether a reviewer decided each of them."""
    audited: NDArray[np.bool_]
    """For each row, whether a sheet had it for the audit."""
    counts: dict[str, int]
    """How many labels were answered, stay open, and of demur's own were confirmed and corrected."""

    def __init__(self, merged: dict[str, Any], decisions: Table | str) -> None:
        self.labels, self.answers, self.reviewed = merged["labels"], merged["answers"], merged["reviewed"]
        self.audited, self.counts = np.array(merged["audited"], bool), merged["counts"]
        if isinstance(decisions, str):
            decisions = Table(self.answers, rows=Rows(columns=merged["ids"]))
        self._merged = replace(
            decisions, values=self.answers, labels=self.labels, further=merged["provenance"]
        )

    def to_pandas(self) -> Any:
        """The answers, with the decisions' index and identifier columns, and NaN for what is open."""
        return _frames.to_pandas(self._columns(), self._rows().index)

    def to_polars(self) -> Any:
        """The answers after the index and the identifier columns, with null for what is open."""
        return _frames.to_polars(self._rows().index_columns() | self._columns()).fill_nan(None)

    def _rows(self) -> Rows:
        return self._merged.rows or Rows()

    def _columns(self) -> dict[Any, Any]:
        headings = [self._merged.headings.get(label, label) for label in self.labels]
        return _frames.by_label(
            self._rows(), headings, np.where(self.answers == ABSTAIN, np.nan, self.answers)
        )

    def _table(self) -> Table:
        return self._merged

    def _summary(self) -> str:
        return (
            "Labels left for review: {answered} answered, {open} still open\n"
            "Labels that demur decided: {confirmed} confirmed, {corrected} corrected"
        ).format(**self.counts)

    def __repr__(self) -> str:
        return f"{text_table(first_answers(self.labels, self.answers, self._rows()))}\n{self._summary()}"

    def _repr_html_(self) -> str:
        lines = "".join(f"<p>{escape(line)}</p>" for line in self._summary().splitlines())
        return html_table(first_answers(self.labels, self.answers, self._rows())) + lines


def merge(
    predictions: Any, answers: Any, *, output: FilePath | None = None, data: Any = None, **read: Any
) -> Merged:
    """Joins reviewers' answers to the decisions. Each answer stands, and what has none stays open.

    Args:
        predictions: `Decisions`, or their table or file.
        answers: A filled-in review sheet, or another table with an identifier and a column for each label,
            as a path or a frame; or a list of them.
        output: Also write the table of `demur merge` to this file.
        data: A frame or a file with the rows' features, which then go into `output` too.

    >>> import pandas as pd
    >>> said = pd.DataFrame({"id": ["t1", "t2"], "bug": [0.9, 0.5], "legal": [0.4, 0.1]})
    >>> demur.merge(demur.decide(said, cost=0.2), pd.DataFrame({"id": ["t1"], "legal": ["yes"]})).answers
    array([[ 1,  1],
           [-1,  0]], dtype=int8)
    """
    if isinstance(answers, list | tuple):
        sheets = {f"answers[{position}]": sheet for position, sheet in enumerate(answers)}
    else:
        sheets = {"answers": answers}
    read = reading(read, predictions, data, *sheets.values())
    table = _tables.predictions(predictions, read)
    _tables.check_named_columns(read, table, data, *sheets.values())
    source, others = _tables.beside_files(table, sheets | ({} if data is None else {"data": data}), read)
    with as_files(others) as paths:
        read = _tables.left_for_files(read, table, list(paths.values()))
        arguments = read | given(output=output, data=paths.pop("data", None))
        return Merged(_demur.merge(source, list(paths.values()), arguments), table)
