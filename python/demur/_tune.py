"""Choosing a policy from held-out rows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from . import _demur, _tables
from ._arguments import Cost, FilePath, given, reading
from ._display import Result, flat, html_figure
from ._errors import ArgumentError, warn
from ._frames import Rows, group_names, is_frame
from ._policy import AnyCalibration, LabelCosts, Policy, compiled_policy
from ._tables import Table

NO_POLICY = "there is no policy"
TARGETS = (
    "label_budget",
    "row_budget",
    "max_label_error",
    "min_precision",
    "min_recall",
    "max_row_error",
    "label_precision",
    "label_recall",
)


class Tuned(Result):
    """Whether the targets are `met` and `certified`, and what the `policy` does on the held-out rows.

    Its table has the same figures for each cost that was tried.
    """

    policy: Policy | None
    """None unless the targets are met."""

    def __init__(self, tuned: _demur.Tuned) -> None:
        super().__init__(tuned.fields(), tuned.text)
        policy = tuned.policy()
        self.policy = None if policy is None else Policy._of(policy)
        self._compiled: _demur.Tuned | None = tuned
        self._curve = [flat(point, without=["counts"]) for point in tuned.curve()]
        self._svg = b""

    def svg(self) -> str:
        """The figure of mistakes against review."""
        if self._compiled is not None:
            self._svg, self._compiled = self._compiled.svg(), None
        return self._svg.decode()

    def __getstate__(self) -> dict[str, Any]:
        self.svg()
        return vars(self)

    def _records(self) -> list[dict[str, Any]]:
        return self._curve

    def _repr_html_(self) -> str:
        return super()._repr_html_() + html_figure(self.svg().encode(), "Mistakes against review")


def tune(
    probabilities: Any,
    truth: Any,
    *,
    label_budget: float | None = None,
    row_budget: float | None = None,
    max_label_error: float | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
    max_row_error: float | None = None,
    label_precision: float | Mapping[str | None, float] | None = None,
    label_recall: float | Mapping[str | None, float] | None = None,
    confidence: float = 0.95,
    calibrate: str | Literal[False] | None = "auto",
    groups: Any = None,
    max_true_labels: int | None = None,
    loss: str | None = None,
    penalty: str | None = None,
    open_cost: Cost | None = None,
    max_applied: int | None = None,
    zero_division: int | None = None,
    label_costs: LabelCosts | None = None,
    calibration: AnyCalibration | None = None,
    logits: bool = False,
    plot: FilePath | None = None,
    **read: Any,
) -> Tuned:
    """Chooses a policy from a review budget, or with a guarantee on its mistakes.

    The rows must be held out: unseen in training, and drawn like future ones. Targets are shares from 0 to 1,
    and hold together. If they cannot be met, the result has no policy, and says what could be had.

    Args:
        label_budget: The most that goes to review, of the labels.
        row_budget: The same of the rows.
        max_label_error: The most that is wrong, of the decided labels.
        min_precision: The least that is right, of the applied labels.
        min_recall: The least that is applied or reviewed, of the true labels.
        max_row_error: The most that has a mistake, of the rows that nobody opens. Best with penalty="row".
        label_precision: A precision for each label, or a dict by name, in which None stands for the others.
        label_recall: The same for recall.
        confidence: The chance, over the draw of these rows, that the guarantees hold.
        calibrate: The calibrator to fit on a part of the rows, or None to take the probabilities as they are,
            as the command line does by default. A `calibration` takes the place of "auto".
        groups: A value for each row, or a column's name. Rows with the same one belong together.
        max_true_labels: No row has more true labels, which lets recall be certified from fewer rows.
        plot: Draw mistakes against review into this .svg, .png or .pdf file.

    The other arguments are those of `decide`.

    >>> import numpy as np
    >>> random = np.random.default_rng(0)
    >>> said = random.beta(0.2, 0.4, (2000, 3))  # synthetic
    >>> tuning = demur.tune(said, random.random(said.shape) < said, min_precision=0.95)
    >>> tuning.certified, tuning.policy.decide_one([0.999, 0.6, 0.001])
    (True, [1, -1, 0])
    """
    goal = given(label_budget=label_budget, row_budget=row_budget, max_label_error=max_label_error)
    goal |= given(min_precision=min_precision, min_recall=min_recall, max_row_error=max_row_error)
    goal |= given(label_precision=_by_label(label_precision), label_recall=_by_label(label_recall))
    if not goal:
        raise ArgumentError("there is no target; give one or more of " + ", ".join(TARGETS))
    if calibrate is False or (calibrate == "auto" and calibration is not None):
        calibrate = None
    goal |= given(confidence=confidence, calibrate=calibrate, max_true_labels=max_true_labels)
    keys = given(loss=loss, penalty=penalty, open_cost=open_cost, max_applied=max_applied)
    keys |= given(zero_division=zero_division, label_costs=label_costs)
    policy = compiled_policy(None, calibration, keys)

    if "group" in read:
        raise ArgumentError("there is no argument `group`; in Python it is `groups`, as in scikit-learn")
    read = reading(read, probabilities, truth)
    column = groups if isinstance(groups, str) else None
    table = _tables.probabilities(probabilities, read, column)
    if column is not None and is_frame(truth) and column in truth.columns and not _has(table, column):
        known = _tables.truth(truth, read | {"ignore": [*read.get("ignore", ()), column]}, table)
        known = _with_groups(known, column, truth[column])
    else:
        known = _tables.truth(truth, read, table)
    if groups is not None and column is None:
        column = "groups"
        table = _with_groups(table, column, groups)
    elif column is not None and isinstance(table, Table) and table.rows and _has(table, column):
        table = replace(table, further={column: table.rows.texts(None)[column]})

    sources, read = _tables.paired(table, known, read)
    arguments = read | goal | given(groups=column, logits=logits, plot=plot)
    tuned = Tuned(_demur.tune(*sources, policy, arguments))
    if tuned.policy is None:
        warn(f"{NO_POLICY}. " + repr(tuned).partition("\n\n")[0].replace("\n", " "), "target")
    return tuned


def _by_label(shares: Any) -> list[tuple[str | None, float]] | None:
    if isinstance(shares, Mapping):
        return [(None if label is None else str(label), share) for label, share in shares.items()]
    return None if shares is None else [(None, shares)]


def _has(table: Table | str, column: str) -> bool:
    return isinstance(table, Table) and column in (table.rows or Rows()).names()


def _with_groups(table: Table | str, name: str, groups: Any) -> Table:
    if isinstance(table, str):
        raise ArgumentError("beside a file of probabilities, `groups` must be the name of a column")
    values = group_names(groups, len(table.values), (table.rows or Rows()).index)
    return replace(table, further={**table.further, name: values})
