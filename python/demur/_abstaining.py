"""Any estimator, with a policy that is tuned on rows that it did not train on."""

import warnings
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _sklearn, _targets
from ._arguments import Cost, given, is_path
from ._calibration import calibrate
from ._classifier import Classifier
from ._dataset import Dataset
from ._decisions import Decisions
from ._errors import ArgumentError, DataError, TargetError
from ._frames import Array, group_names, index_of, is_frame, to_pandas
from ._policy import LabelCosts, Policy
from ._sklearn import MultiLabelEstimator, count_rows, label_probabilities, take
from ._tables import ABSTAIN, numbered
from ._tune import NO_POLICY, TARGETS, Tuned, tune

POLICY_KEYS = ("loss", "penalty", "open_cost", "max_applied", "zero_division", "label_costs")


class AbstainingClassifier(MultiLabelEstimator):
    """Wraps an estimator so that it leaves labels for review, within a budget or with a guarantee.

    `fit` holds rows out, trains a copy of the estimator on the others, and runs `demur.tune` on the held-out
    ones. The copy is not trained again afterwards, since the guarantee is about that very model.

    Args:
        estimator: Anything with `fit`, and `predict_proba` or `decision_function`; by default `Classifier()`.
            One that takes a single label, such as a boosting model, is fitted for each.
        held_out: The share of the rows, or of the groups, to hold out. With 1 the estimator must be fitted
            already, on other rows; wrap it in scikit-learn's FrozenEstimator if it is to survive `clone`.
        cost: A cost of your own, in place of targets. The held-out rows then serve the calibrator alone.
        penalty: By default row if `max_row_error` is given, and else sep.
        seed: Fixes the held-out rows, and any `random_state` that the estimator leaves open.

    The targets and the other arguments are those of `demur.tune`. If no policy meets them, `fit` raises
    `TargetError`.

    >>> from sklearn.linear_model import LogisticRegression
    >>> data = demur.load_dataset("demo")
    >>> careful = demur.AbstainingClassifier(LogisticRegression(), label_budget=0.2).fit(data.X, data.y)
    >>> sorted(set(careful.predict(data.X).ravel().tolist()))
    [-1, 0, 1]
    """

    estimator_: Any
    """The fitted copy."""
    policy_: Policy
    """It takes the probabilities of `demur.label_probabilities(self.estimator_, X)`."""
    tuning_: Tuned | None
    """None under a `cost`."""

    def __init__(
        self,
        estimator: Any = None,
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
        max_true_labels: int | None = None,
        loss: str | None = None,
        penalty: str | None = None,
        cost: Cost | None = None,
        open_cost: Cost | None = None,
        max_applied: int | None = None,
        zero_division: int | None = None,
        label_costs: LabelCosts | None = None,
        held_out: float = 0.4,
        seed: int = 0,
    ) -> None:
        self.estimator = estimator
        self.label_budget = label_budget
        self.row_budget = row_budget
        self.max_label_error = max_label_error
        self.min_precision = min_precision
        self.min_recall = min_recall
        self.max_row_error = max_row_error
        self.label_precision = label_precision
        self.label_recall = label_recall
        self.confidence = confidence
        self.calibrate = calibrate
        self.max_true_labels = max_true_labels
        self.loss = loss
        self.penalty = penalty
        self.cost = cost
        self.open_cost = open_cost
        self.max_applied = max_applied
        self.zero_division = zero_division
        self.label_costs = label_costs
        self.held_out = held_out
        self.seed = seed

    def fit(self, X: Any, y: Any, groups: Any = None) -> "AbstainingClassifier":
        """Rows with the same value in `groups`, such as one customer's, are held out together."""
        targets = {key: getattr(self, key) for key in TARGETS if getattr(self, key) is not None}
        if bool(targets) == (self.cost is not None):
            raise ArgumentError("give either `cost`, or one or more of " + ", ".join(TARGETS))
        keys = given(**{key: getattr(self, key) for key in POLICY_KEYS})
        if self.max_row_error is not None and self.open_cost is None:
            keys.setdefault("penalty", "row")
        if is_path(X) or isinstance(X, Dataset):
            raise ArgumentError("X must be the features themselves; of a Dataset, give its X and y")
        if isinstance(groups, str):
            raise ArgumentError(f"`groups` takes a value for each row here, such as X[{groups!r}]")
        table, form = _targets.read(X, y, count_rows(X), self)
        if form.classes is not None and ABSTAIN in form.classes.tolist():
            raise DataError("y has the class -1, which stands for review in predictions; rename it")
        labels = table.labels or numbered(table.values.shape[1])
        groups = None if groups is None else np.array(group_names(groups, len(table.values), index_of(X)))
        is_held_out = self._held_out_rows(len(table.values), groups)

        estimator = Classifier() if self.estimator is None else self.estimator
        if not is_held_out.all():
            training = np.flatnonzero(~is_held_out)
            estimator = _sklearn.trained(estimator, take(X, training), table.values[training], self.seed)
        else:
            _check_label_order(estimator, table.labels)
        rows = np.flatnonzero(is_held_out)
        said = _probabilities(estimator, take(X, rows), len(labels))
        truth = np.where(table.values[rows] == ABSTAIN, np.nan, table.values[rows])

        if targets:
            targets |= {"confidence": self.confidence, "max_true_labels": self.max_true_labels}
            keys |= {"calibrate": self.calibrate, "groups": None if groups is None else groups[rows]}
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", NO_POLICY)
                tuning = tune(said, truth, labels=labels, **targets, **keys)
            if tuning.policy is None:
                raise TargetError(repr(tuning))
            self.tuning_, self.policy_ = tuning, tuning.policy
        else:
            fitted = calibrate(said, truth, labels=labels, method=self.calibrate) if self.calibrate else None
            self.tuning_, self.policy_ = None, Policy(cost=self.cost, calibration=fitted, **keys)
        self.estimator_ = estimator
        self._set_labels(labels, form)
        return self

    def decide(self, X: Any, **arguments: Any) -> Decisions:
        """The policy's decisions. The keywords are `demur.decide`'s for files, such as `review_sheet`."""
        self._check_fitted()
        said = _probabilities(self.estimator_, X, len(self.labels_))
        if is_frame(X) and arguments.get("show") is not None and arguments.get("show_from") is None:
            arguments["show_from"] = X
        if index_of(X) is not None:
            frame = to_pandas(dict(zip(self.labels_, said.T, strict=True)), X.index)
            decisions = self.policy_.decide(frame, **arguments)
        else:
            decisions = self.policy_.decide(said, labels=self.labels_, **arguments)
        decisions._headings = dict(self._form.headings or {})
        return decisions

    def predict(self, X: Any) -> NDArray[Any]:
        """Rows by labels: 1, 0, or -1 for review."""
        answers = self.decide(X).answers
        return answers if self.loss == "rank" else self._form.answers(answers, may_abstain=True)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each label's probability, after the policy's calibrator."""
        self._check_fitted()
        said = _probabilities(self.estimator_, X, len(self.labels_))
        calibration = self.policy_.calibration
        return self._form.probabilities(said if calibration is None else calibration.transform(said))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the known labels that is decided, and rightly. A search by it favours less review."""
        if self.loss == "rank":
            raise ArgumentError("a ranking has no right labels to count; score it with demur.evaluate()")
        answers = self.decide(X).answers
        truth, _ = _targets.read(X, y, len(answers), self, self._form)
        codes = _targets.codes_for(truth, self.labels_, self._form)
        weights = np.ones(len(codes)) if sample_weight is None else np.asarray(sample_weight, np.float64)
        is_known = codes != ABSTAIN
        return float(weights @ ((answers == codes) & is_known).sum(axis=1) / (weights @ is_known.sum(axis=1)))

    @property
    def n_features_in_(self) -> int:
        """That of the fitted estimator."""
        return int(self.estimator_.n_features_in_)

    def _held_out_rows(self, rows: int, groups: Array | None) -> Array:
        if not isinstance(self.held_out, int | float) or not 0 < self.held_out <= 1:
            raise ArgumentError(
                f"`held_out` cannot be {self.held_out!r}; give a share above 0, and at most 1"
            )
        if not isinstance(self.seed, int | np.integer) or not 0 <= self.seed < 2**32:
            raise ArgumentError(f"`seed` cannot be {self.seed!r}; give a whole number from 0 to 2**32 - 1")
        units = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
        count = int(units.max()) + 1
        if self.held_out == 1:
            return np.ones(rows, bool)
        if count < 2:
            raise DataError(
                f"there is only 1 {'sample' if groups is None else 'group'}, so none can be held out"
            )
        # Unlike the newer generators, this one is frozen across NumPy's releases.
        order = np.random.RandomState(self.seed).permutation(count)
        return np.isin(units, order[: min(max(round(self.held_out * count), 1), count - 1)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inner = Classifier() if self.estimator is None else self.estimator
        if hasattr(inner, "__sklearn_tags__"):
            tags.input_tags = inner.__sklearn_tags__().input_tags
        return tags


def _check_label_order(estimator: Any, labels: list[str] | None) -> None:
    """A fitted estimator's columns are taken as y's. Only demur's own know their names."""
    own = getattr(estimator, "labels_", None)
    if labels and isinstance(own, list) and own != labels and set(own) == set(labels):
        raise DataError(f"y has the fitted estimator's labels in another order; give them as {own}")


def _probabilities(estimator: Any, X: Any, labels: int) -> NDArray[np.float64]:
    said = label_probabilities(estimator, X)
    # For a single label, scikit-learn gives the probabilities of both classes.
    return said[:, 1:] if labels == 1 and said.shape[1] == 2 else said
