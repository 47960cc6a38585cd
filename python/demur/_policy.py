"""Policies, and `decide`."""

from dataclasses import replace
from typing import Any

import numpy as np

from . import _demur
from ._arguments import Cost, FilePath, given, is_path
from ._calibration import Calibration, compiled_calibration
from ._decisions import Decisions
from ._errors import ArgumentError, DataError
from ._sets import LabelSets
from ._tables import PROBABILITIES, Keywords, Table, numbered, sources, table

POLICY_KEYS = ("loss", "penalty", "cost", "open_cost", "cap", "max_applied", "zero_division", "label_costs")


class Policy:
    """Everything that turns probabilities into decisions. It is kept as the command line's TOML file.

    Args:
        loss: hamming (the default), subset, rank, f1 (or any beta), jaccard, or another measure.
        penalty: The price of leaving a of K labels for review: a*c under sep (the default), a*K*c/(K + a)
            under par, and c for the whole row under row.
        cost: That c, as a number or as text such as "0.5/K". `tune` chooses one.
        open_cost: A fixed charge for opening a row, on top of sep or par.
        cap: The most abstentions in a row. Without `cost` they are free.
        max_applied: The most labels to apply in a row. Less likely ones go to review.
        zero_division: The value of 0/0 in F1 and the other measures, 0 or 1.
        label_costs: For hamming, a file, or for each label any of false_positive, false_negative and
            abstention.
        calibration: What `calibrate` gave, or its file.

    >>> policy = demur.Policy(cost=0.2)
    >>> policy.decide_one({"bug": 0.9, "legal": 0.4})
    {'bug': 1, 'legal': -1}
    """

    __slots__ = ("_compiled",)
    loss: str
    penalty: str
    cost: Cost | None
    labels: list[str] | None
    """The labels that it was tuned for. Without any, it takes all."""
    certificate: dict[str, Any] | None
    """The targets that `tune` certified, with their confidence and rows. An edited rule has none."""

    def __init__(self, **keywords: Any) -> None:
        keywords = given(**keywords)
        self._compiled = compiled_policy(None, keywords)
        if keywords:
            raise ArgumentError(f"a policy has no argument `{next(iter(keywords))}`")
        self._compiled.check()

    @classmethod
    def _of(cls, compiled: _demur.Policy) -> "Policy":
        policy = cls.__new__(cls)
        policy._compiled = compiled
        return policy

    @classmethod
    def load(cls, path: FilePath) -> "Policy":
        """Reads a file that `save` or `demur tune` wrote."""
        return cls._of(_demur.Policy.read(path))

    def save(self, path: FilePath) -> None:
        """Writes the file that the command line takes as `--policy`."""
        self._compiled.save(path)

    def to_toml(self) -> str:
        """The text of that file."""
        return self._compiled.to_toml()

    def __getattr__(self, name: str) -> Any:
        if name not in Policy.__annotations__:
            raise AttributeError(f"Policy has no attribute {name!r}")
        return self._compiled.describe()[name]

    @property
    def calibration(self) -> Calibration | None:
        """What the probabilities go through first."""
        compiled = self._compiled.calibration
        return None if compiled is None else Calibration(compiled)

    def decide(self, probabilities: Any, **arguments: Any) -> Decisions:
        """`demur.decide` under this policy."""
        return decide(probabilities, self, **arguments)

    def decide_one(self, probabilities: Any) -> Any:
        """One row's answers, with -1 for review: a dict by name, or a list if the numbers have no names.

        The row is a dict, a list of numbers, or a list of names with scores. Under a policy that was tuned on
        lists, a label that the row lacks is 0, and one that the policy lacks is left for review.
        """
        if isinstance(probabilities, dict):
            return self._compiled.decide_named(probabilities)
        row = probabilities.tolist() if isinstance(probabilities, np.ndarray) else probabilities
        if hasattr(row, "items") or (isinstance(row, list) and not row):
            return self._compiled.decide_named(dict(row))
        if not isinstance(row, (list, tuple)) or not row or not isinstance(row[0], (list, tuple, dict)):
            return self._compiled.decide_listed(row)
        if len(row) == 1 and isinstance(row[0], list) and str not in map(type, row[0]):
            return self.decide_one(row[0])
        if not isinstance(row[0], dict) and str not in map(type, row[0]):
            raise DataError("give one row, or use decide() for several")
        decisions = self.decide([row])
        return dict(zip(decisions.labels, decisions.answers[0].tolist(), strict=True))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Policy) and self.to_toml() == other.to_toml()

    def __hash__(self) -> int:
        return hash(self.to_toml())

    def __getstate__(self) -> str:
        return self.to_toml()

    def __setstate__(self, text: str) -> None:
        self._compiled = _demur.Policy.parse(text)

    def __repr__(self) -> str:
        calibrator = "" if self.calibration is None else f", calibration {self.calibration.method}"
        return f"<demur.Policy: loss {self.loss}, penalty {self.penalty}, cost {self.cost}{calibrator}>"


def compiled_policy(policy: Policy | FilePath | None, keywords: Keywords) -> _demur.Policy:
    """The policy that is given whole, or else by its keys, which are taken out of `keywords`."""
    keys = {key: keywords.pop(key) for key in POLICY_KEYS if key in keywords}
    if policy is None:
        compiled = _demur.Policy(keys)
    elif keys:
        raise ArgumentError(f"a policy is given, so `{next(iter(keys))}` cannot be too; keep one of them")
    elif isinstance(policy, Policy):
        compiled = policy._compiled
    elif is_path(policy):
        compiled = _demur.Policy.read(policy)
    else:
        raise ArgumentError(f"`policy` must be a Policy or its path, not {type(policy).__name__}")
    calibration = keywords.pop("calibration", None)
    return compiled if calibration is None else compiled.with_calibration(compiled_calibration(calibration))


def with_shown(given: Any, rows: Table, keywords: Keywords, show_from: Any) -> Any:
    """The rows for the compiled part. The table to show, by default `given`, goes into `keywords`."""
    if show_from is None and "show" not in keywords:
        # Copying an index takes long, and only a keyword can call for it.
        needs_index = keywords.keys() - {"logits", "lists"}
        return sources([rows if needs_index else replace(rows, index=None)], keywords)[0]
    shown = table(given if show_from is None else show_from, "show_from")
    source, keywords["show_from"] = sources([rows, shown], keywords)
    return source


def decide(
    probabilities: Any, policy: Policy | FilePath | None = None, *, show_from: Any = None, **keywords: Any
) -> Decisions:
    """Gives each row the partial prediction with the least expected loss.

    Args:
        probabilities: Rows by labels: an array, a SciPy sparse matrix, a frame, a dict of columns, a list of
            dicts, scikit-learn's list with an array for each label, or a path. Or a joint model's
            `LabelSets`.
        policy: A `Policy` or its file. Without one, give its keywords here, such as `cost` and `loss`.
        logits: The numbers are log-odds.
        lists: Give the answers as lists of names, in frames and in `output`, and as a sparse array.
        output: Also write the table of `demur decide` to this file.
        review_queue: Also list each abstained label in this file.
        review_sheet: Also write a sheet for a reviewer, as .xlsx or .csv. `merge` reads it back.
        max_rows: The most lines on that sheet: first the audits, then by priority. The others wait.
        audit: The share of all rows, drawn by `seed`, whose every label the sheet asks for.
        audit_applied: The number of random rows with an applied label, whose applied labels it asks for.
        show: Further columns for the reviewer to see, from the frame or file `show_from`.

    `labels`, `id`, `ignore` and the command's other flags for reading say what the columns are.

    >>> demur.decide([[0.95, 0.4, 0.1], [0.02, 0.85, 0.9]], cost=0.2, labels=["sea", "sun", "sky"])
       sea  sun  sky
    0    1    ?    0
    1    0    1    1
    Left for review: 16.7% of the labels (1 of 6), in 50.0% of the rows (1 of 2)
    """
    keywords = given(**keywords)
    compiled = compiled_policy(policy, keywords)
    if isinstance(probabilities, LabelSets):
        named = probabilities.labels or compiled.labels
        if show_from is not None:
            keywords["show_from"] = table(show_from, "show_from").source()
        labels = named or numbered(len(probabilities.marginals.T))
        decided = _demur.decide_sets(probabilities._compiled, labels, compiled, keywords)
        return Decisions(decided, Table(labels=named))
    rows = table(probabilities, PROBABILITIES, keywords.get("labels"), compiled.labels)
    decided = _demur.decide(with_shown(probabilities, rows, keywords, show_from), compiled, keywords)
    return Decisions(decided, Table() if "long" in keywords else rows)
