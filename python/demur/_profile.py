"""One row's risk profile."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _demur, _tables
from ._arguments import Cost, given
from ._display import Result, html_table, text_table
from ._errors import ArgumentError, DataError
from ._frames import has_names, is_frame, is_series
from ._policy import priced


class RiskProfile(Result):
    """For each number of decided labels from 0 to K, the best prediction and its expected loss.

    It does not depend on the penalty, so one profile answers every penalty and cost.
    """

    risks: NDArray[np.float64]
    """Infinite where the number is not allowed: a ranking of one label."""

    def __init__(self, labels: list[str], keys: dict[str, Any], *distribution: Any) -> None:
        self._given, self._keys = (labels, keys, *distribution), keys
        self._compiled = compiled = _demur.Profile(_demur.Policy(keys), labels, *distribution)
        self.risks = np.array(compiled.risks())
        self.labels = labels
        lines = [["decided", "risk", *labels]]
        for decided, risk in enumerate(self.risks):
            if (answers := self.answers(decided)) is not None:
                lines.append([str(decided), f"{risk:.4f}", *("?" if at < 0 else str(at) for at in answers)])
        self._lines = lines
        super().__init__({"labels": labels, "risks": self.risks.tolist()}, text_table(lines))

    def answers(self, decided: int) -> list[int] | None:
        """The best prediction that decides just this many labels, with -1 for the others."""
        return self._compiled.answers(decided) if 0 <= decided < len(self.risks) else None

    def best(
        self,
        cost: Cost | None = None,
        *,
        penalty: str | None = None,
        open_cost: Cost | None = None,
        cap: int | None = None,
    ) -> list[int]:
        """The prediction with the least expected loss under this penalty."""
        keys = self._keys | given(cost=cost, penalty=penalty, open_cost=open_cost, cap=cap)
        return self._compiled.best(priced(_demur.Policy(keys)))

    def __reduce__(self) -> tuple[Any, ...]:
        return RiskProfile, self._given

    def _repr_html_(self) -> str:
        return html_table(self._lines)

    def _records(self) -> list[dict[str, Any]]:
        return [
            {"decided": decided, "risk": float(risk), "answers": self.answers(decided)}
            for decided, risk in enumerate(self.risks)
        ]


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
    if probabilities is not None:
        if hasattr(probabilities, "items"):
            labels = [str(name) for name, _ in probabilities.items()]
            probabilities = [value for _, value in probabilities.items()]
        values = _tables.numbers(
            list(probabilities) if is_series(probabilities) else probabilities, "probabilities"
        )
        if values.ndim != 1:
            raise DataError(f"probabilities has the shape {values.shape}; a profile is that of one row")
        row = values.astype(np.float64).tolist()
    if sets is not None:
        is_named = labels is not None and is_frame(sets) and has_names(sets)
        table = _tables.truth(sets, {"labels": labels} if is_named else {}, None, "sets")
        if isinstance(table, str) or len(table.values) == 0 or (table.values < 0).any():
            raise DataError("sets: give one or more rows of 0s and 1s, with nothing missing")
        count, width = table.values.shape
        weights = np.ones(count) if weights is None else _tables.numbers(weights, "weights")
        if weights.shape != (count,):
            raise DataError(f"`weights` has the shape {weights.shape}; give one for each of {count} sets")
        if row is not None and len(row) != width:
            raise DataError(f"the sets have {width} labels, and the probabilities {len(row)}")
        labels = labels or table.labels or _tables.numbered(width)
        pairs = zip(table.values, weights, strict=True)
        members = [(np.flatnonzero(chosen).tolist(), float(weight)) for chosen, weight in pairs]

    labels = labels or _tables.numbered(len(row or ()))
    keys = given(loss=loss, zero_division=zero_division)
    return RiskProfile(labels, keys, row, independent_weight or 0.0, members)
