"""Scoring partial predictions, merging reviewers' answers into them, and testing a policy on those."""

from dataclasses import replace
from typing import Any

from . import _demur
from ._arguments import FilePath, given
from ._decisions import Answers, Decisions, Merged
from ._display import Result
from ._policy import Policy, compiled_policy
from ._tables import sources, table
from ._truth import paired


class Evaluated(Result):
    """Scores such as `decided_loss`, `abstention` and `precision`. Its table has them for each label."""

    _table_key = "labels"


class Checked(Result):
    """The `status` of a policy's targets: held, too_few_to_tell or broken. Its table has each target's."""

    _table_key = "targets"


def evaluate(
    predictions: Any, truth: Any, policy: Policy | FilePath | None = None, **keywords: Any
) -> Evaluated:
    """Scores partial predictions against the truth, overall and for each label.

    The predictions are `Decisions`, a table with -1 or NaN for review, or a path. In the truth, NaN is a
    missing label. The keywords are those of `Policy`, and those of `tune` for reading. Without a cost there
    is no generalised loss. What `merge` gave is scored as the final labels, so an open one is not applied.

    >>> scores = demur.evaluate([[1, -1, 0], [0, 1, 1]], [[1, 1, 0], [0, 1, 0]], cost=0.2)
    >>> scores.decided_loss, scores.generalised_loss, scores.rows_with_abstention
    (0.5, 0.6, 0.5)
    """
    keywords = given(**keywords)
    compiled = compiled_policy(policy, keywords)
    tables = paired(_as_table(predictions), truth, "the predictions", keywords, is_guarantee=False)
    return Evaluated(*_demur.evaluate(tables, compiled, keywords))


def check(
    predictions: Any,
    truth: Any,
    policy: Policy | FilePath,
    *,
    history: FilePath | None = None,
    groups: Any = None,
    **read: Any,
) -> Checked:
    """Tests the targets that a policy was certified for, on its decisions for new rows.

    The truth is what `merge` gave, of which only the audit counts, or else the true labels of all rows or
    of a random sample. The file `history` adds up the evidence of the policy's batches, each counted once.
    A broken target is no exception: look at `status`. The other keywords are as in `tune`.

    >>> said, truth = [[0.9], [0.1]] * 200, [[1], [0]] * 200  # synthetic
    >>> policy = demur.tune(said, truth, max_label_error=0.1).policy
    >>> demur.check(policy.decide(said), [[0], [1]] * 200, policy).status
    'broken'
    """
    read = given(history=history, **read) | {"groups": groups}
    tables = paired(_as_table(predictions, losses=True), truth, "the predictions", read, is_guarantee=True)
    return Checked(*_demur.check(tables, compiled_policy(policy, {}), read))


def _as_table(predictions: Any, *, losses: bool = False) -> Any:
    """A sheet and a history recognise decisions by their answers and their expected `losses`."""
    if not isinstance(predictions, Answers):
        return predictions
    rows = predictions._predictions()
    if losses and isinstance(predictions, Decisions):
        return replace(rows, columns=[*rows.columns, ("expected_loss", predictions.expected_loss)])
    return rows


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
    read = given(output=output, **read)
    rows = table(_as_table(predictions, losses=True), "the decisions", read.get("labels"))
    is_several = isinstance(answers, list | tuple) and dict not in map(type, answers)
    parts = {f"answers[{at}]": one for at, one in enumerate(answers)} if is_several else {"answers": answers}
    others = [table(one, name) for name, one in (parts if data is None else parts | {"data": data}).items()]
    decided, *tables = sources([rows, *others], read)
    features = None if data is None else tables.pop()
    return Merged(_demur.merge(decided, tables, features, read), rows)
