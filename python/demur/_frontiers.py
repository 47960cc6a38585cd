"""What each penalty can achieve, over all its costs."""

from collections.abc import Sequence
from typing import Any, Literal

from . import _demur, _tables
from ._arguments import Cost, given, names, plain, reading
from ._display import Result, html_figure, text_table
from ._errors import ArgumentError
from ._policy import AnyCalibration, LabelCosts, compiled_policy

AXES = ("labels", "rows")


class Frontiers(Result):
    """The loss on the decided labels against the share that goes to review.

    As in a run's `frontier`, its table has a row for each `rule` (the penalty), `axis` (labels or rows) and
    `share` (0, 0.01 … 1), with the `cost` that keeps to that share and the `decided_loss` there.
    """

    areas: dict[str, dict[str, float]]
    """The area under each penalty's curve on each axis. Lower is better."""

    def __init__(self, fields: dict[str, Any]) -> None:
        curves = fields["frontiers"]
        self.areas = {curve["penalty"]: {axis: curve[axis]["area"] for axis in AXES} for curve in curves}
        lines = [["penalty", "by labels reviewed", "by rows reviewed"]]
        lines += [[name, *(f"{area[axis]:.4f}" for axis in AXES)] for name, area in self.areas.items()]
        lines.append(["random", *[f"{curves[0]['complete_loss'] / 2:.4f}"] * 2])
        title = f"Area under the decided {fields['loss']} loss; lower is better:"
        super().__init__(fields, f"{title}\n{text_table(lines)}")

    def svg(self, axis: Literal["labels", "rows"] = "labels") -> str:
        """The figure, with random rejection beside the penalties."""
        if axis not in AXES:
            raise ArgumentError(f'`axis` cannot be {axis!r}; give "labels" or "rows"')
        curves = []
        for curve in self.frontiers:
            # A marker at every percent would hide the lines.
            points = [(100 * point["share"], point["decided_loss"]) for point in curve[axis]["points"][::5]]
            curves.append((curve["penalty"].upper(), points))
        curves.append(("Random", [(0.0, self.frontiers[0]["complete_loss"]), (100.0, 0.0)]))
        return _demur.draw(
            f"{axis.title()} left for review (%)", f"Decided {self.loss} loss", curves
        ).decode()

    def _records(self) -> list[dict[str, Any]]:
        return [
            {"rule": curve["penalty"], "axis": axis, **point}
            for curve in self.frontiers
            for axis in AXES
            for point in curve[axis]["points"]
        ]

    def _repr_html_(self) -> str:
        by_labels = html_figure(self.svg("labels").encode(), "Loss against labels reviewed")
        by_rows = html_figure(self.svg("rows").encode(), "Loss against rows reviewed")
        return super()._repr_html_() + by_labels + by_rows


def frontiers(
    probabilities: Any,
    truth: Any,
    *,
    loss: str | None = None,
    penalties: str | Sequence[str] = ("sep", "par", "row"),
    open_cost: Cost | None = None,
    zero_division: int | None = None,
    label_costs: LabelCosts | None = None,
    calibration: AnyCalibration | None = None,
    logits: bool = False,
    **read: Any,
) -> Frontiers:
    """Compares penalties on held-out rows, exactly and over all their costs. The arguments are `decide`'s.

    >>> found = demur.frontiers([[0.9, 0.6, 0.1], [0.2, 0.45, 0.7]], [[1, 0, 0], [0, 1, 1]])
    >>> found.areas["sep"]["labels"] < found.areas["row"]["labels"]
    True
    """
    chosen = names(plain(penalties))
    if not chosen:
        raise ArgumentError("`penalties` is empty; give any of sep, par and row")
    keys = given(loss=loss, open_cost=open_cost, zero_division=zero_division, label_costs=label_costs)
    policy = compiled_policy(None, calibration, keys)
    read = reading(read, probabilities, truth)
    table = _tables.probabilities(probabilities, read)
    sources, read = _tables.paired(table, _tables.truth(truth, read, table), read)
    return Frontiers(_demur.frontiers(*sources, policy, read | given(penalties=chosen, logits=logits)))
