"""What each penalty can achieve, over all its costs."""

from collections.abc import Sequence
from typing import Any, Final, Literal

from . import _demur
from ._arguments import given, names
from ._display import Result, html_figure, text_table
from ._errors import ArgumentError
from ._policy import compiled_policy
from ._sets import LabelSets
from ._tables import PROBABILITIES
from ._truth import paired

AXES: Final = ("labels", "rows")


class Frontiers(Result):
    """The loss that is left after review, against the share that goes to review.

    As in a run's `frontier`, its table has a row for each `rule` (the penalty), `axis` (labels or rows) and
    `share` (0, 0.01 … 1), with the `cost` there, the `reviewed_loss` and the `decided_loss`.
    """

    areas: dict[str, dict[str, float]]
    """The area under each penalty's curve on each axis. Lower is better."""

    def __init__(self, fields: dict[str, Any]) -> None:
        curves = fields["frontiers"]
        self.areas = {one["penalty"]: {axis: one[axis]["reviewed_area"] for axis in AXES} for one in curves}
        lines = [["penalty", "by labels reviewed", "by rows reviewed"]]
        lines += [[name, *(f"{area[axis]:.4f}" for axis in AXES)] for name, area in self.areas.items()]
        lines.append(["random", *[f"{curves[0]['complete_loss'] / 2:.4f}"] * 2])
        title = f"Area under the {fields['loss']} loss after review; lower is better:"
        super().__init__(fields, f"{title}\n{text_table(lines)}")

    def svg(self, axis: Literal["labels", "rows"] = "labels") -> str:
        """The figure, with random rejection beside the penalties."""
        if axis not in AXES:
            raise ArgumentError(f'`axis` cannot be {axis!r}; give "labels" or "rows"')
        curves = []
        for curve in self.frontiers:
            # A marker at every percent would hide the lines.
            points = [(100 * point["share"], point["reviewed_loss"]) for point in curve[axis]["points"][::5]]
            curves.append((curve["penalty"].upper(), points))
        curves.append(("Random", [(0.0, self.frontiers[0]["complete_loss"]), (100.0, 0.0)]))
        return _demur.draw(f"{axis.title()} left for review (%)", "Loss after review", curves).decode()

    def _records(self) -> list[dict[str, Any]]:
        curves = [(curve["penalty"], axis, curve[axis]) for curve in self.frontiers for axis in AXES]
        return [dict(rule=rule, axis=axis, **point) for rule, axis, one in curves for point in one["points"]]

    def _repr_html_(self) -> str:
        figures = [html_figure(self.svg(axis), f"Loss against {axis} reviewed") for axis in AXES]
        return super()._repr_html_() + "".join(figures)


def frontiers(
    probabilities: Any, truth: Any, *, penalties: str | Sequence[str] = ("sep", "par", "row"), **keywords: Any
) -> Frontiers:
    """Compares penalties on held-out rows, exactly and over all their costs. The keywords are `tune`'s.

    In place of probabilities it takes a joint model's `LabelSets`, for the truth's rows in their order.

    >>> found = demur.frontiers([[0.9, 0.6, 0.1], [0.2, 0.45, 0.7]], [[1, 0, 0], [0, 1, 1]])
    >>> found.areas["sep"]["labels"] < found.areas["row"]["labels"]
    True
    """
    keywords = given(penalties=names(penalties), **keywords)
    if not keywords["penalties"] or keywords.keys() & {"penalty", "cost"}:
        raise ArgumentError("every cost is tried; give as `penalties` any of sep, par and row")
    policy, sets = compiled_policy(None, keywords), None
    if isinstance(probabilities, LabelSets):
        keywords["set_labels"] = probabilities.labels
        sets, probabilities = probabilities._compiled, probabilities.marginals
    tables = paired(probabilities, truth, PROBABILITIES, keywords, is_guarantee=False)
    return Frontiers(_demur.frontiers(tables, sets, policy, keywords))
