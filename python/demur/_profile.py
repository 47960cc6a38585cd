"""One row's risk profile."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _demur
from ._arguments import Cost, given
from ._display import Result, html_table, text_table
from ._errors import ArgumentError, DataError
from ._policy import Policy
from ._tables import numbered, numbers
from ._targets import label_codes


class RiskProfile(Result):
    """For each number of decided labels from 0 to K, the best prediction and its expected loss.

    It does not depend on the penalty, so one profile answers every penalty and cost.
    """

    risks: NDArray[np.float64]
    """Infinite where the number is not allowed: a ranking of one label."""

    def __init__(self, labels: list[str], keys: dict[str, Any], *distribution: Any) -> None:
        self._given, self._keys = (labels, keys, *distribution), keys
        self._compiled = _demur.Profile(_demur.Policy(keys), labels, *distribution)
        self.risks, self._lines = np.array(self._compiled.risks()), [["decided", "risk", *labels]]
        for record in self._records():
            if record["answers"] is not None:
                answers = ["?" if code < 0 else str(code) for code in record["answers"]]
                self._lines.append([str(record["decided"]), f"{record['risk']:.4f}", *answers])
        super().__init__({"labels": labels, "risks": self.risks.tolist()}, text_table(self._lines))

    def answers(self, decided: int) -> list[int] | None:
        """The best prediction that decides just this many labels, with -1 for the others."""
        return self._compiled.answers(decided) if 0 <= decided < len(self.risks) else None

    def best(self, cost: Cost | None = None, **keys: Any) -> list[int]:
        """The prediction with the least expected loss under this cost, `penalty`, `open_cost` or `cap`."""
        return self._compiled.best(Policy(cost=cost, **keys, **self._keys)._compiled)

    def __reduce__(self) -> tuple[Any, ...]:
        return RiskProfile, self._given

    def _repr_html_(self) -> str:
        return html_table(self._lines)

    def _records(self) -> list[dict[str, Any]]:
        return [dict(decided=at, risk=risk, answers=self.answers(at)) for at, risk in enumerate(self.risks)]


def risk_profile(
    probabilities: Any = None,
    *,
    sets: Any = None,
    weights: Any = None,
    independent_weight: float | None = None,
    loss: str | None = None,
    zero_division: int | None = None,
) -> RiskProfile:
    """The risk profile of one row, from its labels' probabilities or from weighted label sets.

    Args:
        probabilities: A list, or a dict by name. Labels are taken as independent, and the result is exact.
        sets: Samples or outcomes of a joint model: a row of 0s and 1s for each. Under any loss but
            hamming the result then comes from a search, which now and then misses a better prediction.
        weights: One for each set; they need not add up to 1. By default each is 1.
        independent_weight: The weight of `probabilities`, where both are given.

    >>> demur.risk_profile([0.9, 0.8, 0.7, 0.3], loss="rank").best(0.03)
    [1, -1, -1, 2]
    >>> sets = [[1, 0, 1], [0, 1, 1], [0, 0, 1]]
    >>> demur.risk_profile(sets=sets, weights=[40, 35, 25], loss="subset").best(0.5)
    [1, 0, 1]
    """
    if probabilities is None and sets is None:
        raise ArgumentError("give `probabilities`, or `sets`")
    if (probabilities is not None and sets is not None) != (independent_weight is not None):
        raise ArgumentError("`independent_weight` weighs `probabilities` against `sets`; give all three")
    if weights is not None and sets is None:
        raise ArgumentError("`weights` are those of `sets`; give both")

    labels, row, members = None, None, []
    if hasattr(probabilities, "items"):
        by_name = {str(name): value for name, value in probabilities.items()}
        labels, probabilities = list(by_name), list(by_name.values())
    if probabilities is not None:
        row = numbers(probabilities, "probabilities").astype(np.float64)
        if row.ndim != 1:
            raise DataError(f"probabilities has the shape {row.shape}; a profile is that of one row")
    if sets is not None:
        codes, labels = label_codes(sets, "sets", given(labels=labels))
        weights = np.ones(len(codes)) if weights is None else numbers(weights, "weights")
        if (codes < 0).any() or weights.shape != (len(codes),):
            raise DataError("give `sets` as rows of 0s and 1s with none missing, and `weights` for each row")
        members = [(np.flatnonzero(one).tolist(), weight) for one, weight in zip(codes, weights, strict=True)]
    keys = given(loss=loss, zero_division=zero_division)
    return RiskProfile(labels or numbered(len(probabilities)), keys, row, independent_weight or 0.0, members)
