"""Policies, and `decide`."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from . import _demur, _tables
from ._arguments import Cost, FilePath, given, is_path, reading
from ._calibration import Calibrated, Calibration, compiled_calibration
from ._decisions import Decisions
from ._errors import ArgumentError, DataError, DemurError
from ._frames import is_series
from ._outputs import Outputs

LabelCosts: TypeAlias = FilePath | Mapping[str, Mapping[str, Cost]]
AnyCalibration: TypeAlias = Calibration | Calibrated | FilePath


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

    def __init__(
        self,
        *,
        loss: str | None = None,
        penalty: str | None = None,
        cost: Cost | None = None,
        open_cost: Cost | None = None,
        cap: int | None = None,
        max_applied: int | None = None,
        zero_division: int | None = None,
        label_costs: LabelCosts | None = None,
        calibration: AnyCalibration | None = None,
    ) -> None:
        keys = given(loss=loss, penalty=penalty, cost=cost, open_cost=open_cost, cap=cap)
        keys |= given(max_applied=max_applied, zero_division=zero_division, label_costs=label_costs)
        self._compiled = priced(compiled_policy(None, calibration, keys))
        try:
            _demur.Policy.parse(self._compiled.to_toml())
        except DataError as error:
            raise ArgumentError(str(error)) from None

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

    @property
    def loss(self) -> str:
        """The name of the base loss."""
        return str(self._compiled.keys()["loss"])

    @property
    def penalty(self) -> str:
        """One of sep, par and row."""
        return str(self._compiled.keys()["penalty"])

    @property
    def cost(self) -> Cost | None:
        """The constant in the penalty's formula."""
        cost: Cost | None = self._compiled.keys()["cost"]
        return cost

    @property
    def labels(self) -> list[str] | None:
        """The labels that it was tuned for. Without any, it takes all."""
        labels: list[str] | None = self._compiled.keys()["labels"]
        return labels

    @property
    def calibration(self) -> Calibration | None:
        """What the probabilities go through first."""
        compiled = self._compiled.calibration()
        return None if compiled is None else Calibration(compiled)

    def decide(self, probabilities: Any, **arguments: Any) -> Decisions:
        """`demur.decide` under this policy."""
        return decide(probabilities, self, **arguments)

    @overload
    def decide_one(self, probabilities: Mapping[str, float]) -> dict[str, int]: ...
    @overload
    def decide_one(self, probabilities: Sequence[float] | NDArray[np.floating[Any]]) -> list[int]: ...
    def decide_one(self, probabilities: Any) -> dict[str, int] | list[int]:
        """One row's answers, with -1 for review: by name from a dict, or in order from a list."""
        try:
            if isinstance(probabilities, dict):
                return self._compiled.decide_named(probabilities)
            if isinstance(probabilities, np.ndarray):
                return self._compiled.decide_listed(probabilities.tolist())
            if hasattr(probabilities, "items"):
                return self._compiled.decide_named(dict(probabilities.items()))
            return self._compiled.decide_listed(
                list(probabilities) if is_series(probabilities) else probabilities
            )
        except DemurError:
            raise
        except TypeError as error:
            advice = "give one row, as a dict from each label's name to a number, or as a list of numbers"
            raise DataError(f"probabilities: {error}; {advice}") from None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Policy) and self.to_toml() == other.to_toml()

    def __hash__(self) -> int:
        return hash(self.to_toml())

    def __getstate__(self) -> str:
        return self.to_toml()

    def __setstate__(self, text: str) -> None:
        self._compiled = _demur.Policy.parse(text)

    def __repr__(self) -> str:
        keys = {key: value for key, value in self._compiled.keys().items() if value is not None}
        del keys["format"]
        for key in ("labels", "label_costs", "thresholds"):
            if key in keys:
                keys[key] = len(keys[key])
        if self.calibration is not None:
            keys["calibration"] = self.calibration.method
        return "<demur.Policy: " + ", ".join(f"{key} {value}" for key, value in keys.items()) + ">"


def compiled_policy(
    policy: Policy | FilePath | None, calibration: AnyCalibration | None, keys: dict[str, Any]
) -> _demur.Policy:
    """The policy that is given whole, or else by its keys. It need not have a cost."""
    if policy is None:
        compiled = _demur.Policy(keys)
    elif keys:
        raise ArgumentError(
            f"a policy is given, so `{next(iter(keys))}` cannot be too; keep one or the other"
        )
    elif isinstance(policy, Policy):
        compiled = policy._compiled
    elif is_path(policy):
        compiled = _demur.Policy.read(policy)
    else:
        raise ArgumentError(f"`policy` must be a Policy or its path, not {type(policy).__name__}")
    return compiled if calibration is None else compiled.with_calibration(compiled_calibration(calibration))


def _labels_of(policy: _demur.Policy) -> list[str] | None:
    calibration = policy.calibration()
    return policy.keys()["labels"] or (None if calibration is None else calibration.labels)


def priced(policy: _demur.Policy) -> _demur.Policy:
    if not policy.is_priced:
        raise ArgumentError(
            "nothing says what abstaining costs; give `cost=` or a policy, which demur.tune() makes"
        )
    return policy


def decide(
    probabilities: Any,
    policy: Policy | FilePath | None = None,
    *,
    loss: str | None = None,
    penalty: str | None = None,
    cost: Cost | None = None,
    open_cost: Cost | None = None,
    cap: int | None = None,
    max_applied: int | None = None,
    zero_division: int | None = None,
    label_costs: LabelCosts | None = None,
    calibration: AnyCalibration | None = None,
    logits: bool = False,
    output: FilePath | None = None,
    review_queue: FilePath | None = None,
    review_sheet: FilePath | None = None,
    audit: float | None = None,
    seed: int | None = None,
    show: str | Sequence[str] | None = None,
    show_from: Any = None,
    **read: Any,
) -> Decisions:
    """Gives each row the partial prediction with the least expected loss.

    Args:
        probabilities: Rows by labels: an array, a frame, scikit-learn's list with an array for each label, or
            a path.
        policy: A `Policy` or its file, in place of the keywords from `loss` to `label_costs`, which it
            explains.
        logits: The numbers are log-odds.
        output: Also write the table of `demur decide` to this file.
        review_queue: Also list each abstained label in this file.
        review_sheet: Also write a sheet for a reviewer, as .xlsx or .csv. `merge` reads it back.
        audit: The share of all rows, drawn by `seed`, whose every label the sheet asks for.
        show: Further columns for the reviewer to see, from the frame or file `show_from`.
        read: `labels`, `id` and `ignore` say what the columns are. Files take the command's other flags too.

    >>> demur.decide([[0.95, 0.4, 0.1], [0.02, 0.85, 0.9]], cost=0.2, labels=["sea", "sun", "sky"])
       sea  sun  sky
    0    1    ?    0
    1    0    1    1
    Left for review: 16.7% of the labels (1 of 6), in 50.0% of the rows (1 of 2)
    """
    keys = given(loss=loss, penalty=penalty, cost=cost, open_cost=open_cost, cap=cap)
    keys |= given(max_applied=max_applied, zero_division=zero_division, label_costs=label_costs)
    compiled = priced(compiled_policy(policy, calibration, keys))
    read = reading(read, probabilities, show_from) | given(logits=logits)
    outputs = Outputs(output, review_queue, review_sheet, audit, seed, show, show_from)
    outputs.check(probabilities)

    table = _tables.probabilities(probabilities, read)
    if isinstance(table, str):
        source, rows, headings = _tables.alone(table), None, None
    else:
        _tables.check_named_columns(read, table, show_from)
        if table.labels is None and table.headings:
            table = table.named_like(_labels_of(compiled))
        source, rows, headings = table.source({}), table.rows, table.headings
    if outputs.files():
        with outputs.writing(table, probabilities, read) as (identified, arguments):
            _demur.decide_to(identified, compiled, arguments)
    with outputs.warned_once():
        return Decisions(_demur.decide(source, compiled, read), rows, headings)
