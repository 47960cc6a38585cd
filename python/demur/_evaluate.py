"""Scoring partial predictions, and testing a policy on them."""

from typing import Any

from . import _demur, _tables
from ._arguments import Cost, FilePath, given, reading
from ._display import Result, flat
from ._policy import LabelCosts, Policy, compiled_policy


class Evaluated(Result):
    """Scores such as `decided_loss`, `abstention` and `precision`. Its table has them for each label."""

    def _records(self) -> list[dict[str, Any]]:
        return [flat(label, without=["counts"]) for label in self.labels]


class Checked(Result):
    """The `status` of a policy's targets: held, too_few_to_tell or broken. Its table has each target's."""

    def _records(self) -> list[dict[str, Any]]:
        return list(self.targets)


def evaluate(
    predictions: Any,
    truth: Any,
    policy: Policy | FilePath | None = None,
    *,
    loss: str | None = None,
    penalty: str | None = None,
    cost: Cost | None = None,
    open_cost: Cost | None = None,
    cap: int | None = None,
    zero_division: int | None = None,
    label_costs: LabelCosts | None = None,
    **read: Any,
) -> Evaluated:
    """Scores partial predictions against the truth, overall and for each label.

    The predictions are `Decisions`, a table with -1 or NaN for review, or a path. In the truth, NaN is a
    missing label. The other arguments are those of `decide`. Without a cost there is no generalised loss.

    >>> scores = demur.evaluate([[1, -1, 0], [0, 1, 1]], [[1, 1, 0], [0, 1, 0]], cost=0.2)
    >>> scores.decided_loss, scores.generalised_loss, scores.rows_with_abstention
    (0.5, 0.6, 0.5)
    """
    keys = given(loss=loss, penalty=penalty, cost=cost, open_cost=open_cost, cap=cap)
    compiled = compiled_policy(
        policy, None, keys | given(zero_division=zero_division, label_costs=label_costs)
    )
    read = reading(read, predictions, truth)
    table = _tables.predictions(predictions, read, compiled.is_ranked)
    sources, read = _tables.paired(table, _tables.truth(truth, read, table), read)
    return Evaluated(*_demur.evaluate(*sources, compiled, read))


def check(predictions: Any, truth: Any, policy: Policy | FilePath, **read: Any) -> Checked:
    """Tests the targets that a policy was certified for, on its decisions for new rows.

    The truth is what `merge` gave, of which only the audit counts, or else the true labels of all rows or
    of a random sample. A broken target is no exception: look at `status`.

    >>> said, truth = [[0.9], [0.1]] * 200, [[1], [0]] * 200  # synthetic
    >>> policy = demur.tune(said, truth, max_label_error=0.1).policy
    >>> demur.check(policy.decide(said), [[0], [1]] * 200, policy).status
    'broken'
    """
    read = reading(read, predictions, truth)
    table = _tables.predictions(predictions, read)
    sources, read = _tables.paired(table, _tables.truth(truth, read, table), read)
    return Checked(*_demur.check(*sources, compiled_policy(policy, None, {}), read))
