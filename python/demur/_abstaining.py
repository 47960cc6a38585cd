"""Any estimator, with a policy that is tuned on rows that it did not train on."""

import warnings
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _sklearn, _targets
from ._arguments import Cost, FilePath, given, is_path
from ._calibration import calibrate
from ._classifier import Classifier
from ._dataset import Dataset
from ._decisions import Decisions
from ._errors import ArgumentError, DataError, TargetError
from ._frames import Array, index_of, is_frame
from ._policy import POLICY_KEYS, Policy
from ._sklearn import MultiLabelEstimator, label_probabilities, take
from ._tables import ABSTAIN, Table, numbered
from ._truth import refuse_own_answers, row_groups
from ._tune import NO_POLICY, Tuned, tune


@dataclass(eq=False, repr=False)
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
        seed: Fixes the held-out rows, and any `random_state` that the estimator leaves open.

    The targets and the other arguments are those of `demur.tune`. If no policy meets them, `fit` raises
    `TargetError`.

    >>> from sklearn.linear_model import LogisticRegression
    >>> data = demur.load_dataset("demo")
    >>> careful = demur.AbstainingClassifier(LogisticRegression(), label_budget=0.2).fit(data.X, data.y)
    >>> sorted(set(careful.predict(data.X).ravel().tolist()))
    [-1, 0, 1]
    """

    estimator: Any = None
    _: KW_ONLY
    label_budget: float | None = None
    row_budget: float | None = None
    max_label_error: float | None = None
    min_precision: float | None = None
    min_recall: float | None = None
    max_row_error: float | None = None
    label_precision: float | Mapping[str | None, float] | None = None
    label_recall: float | Mapping[str | None, float] | None = None
    confidence: float = 0.95
    row_effort: Cost | None = None
    calibrate: str | Literal[False] | None = "auto"
    max_true_labels: int | None = None
    max_group_rows: int | None = None
    label_values: str | None = None
    rows_without_truth: str | None = None
    loss: str | None = None
    penalty: str | None = None
    cost: Cost | None = None
    open_cost: Cost | None = None
    max_applied: int | None = None
    zero_division: int | None = None
    label_costs: FilePath | Mapping[str, Mapping[str, Cost]] | None = None
    held_out: float = 0.4
    seed: int = 0

    estimator_: Any = field(init=False)
    """The fitted copy."""
    policy_: Policy = field(init=False)
    """It takes the probabilities of `demur.label_probabilities(self.estimator_, X)`."""
    tuning_: Tuned | None = field(init=False)
    """None under a `cost`."""

    # Where scikit-learn routes metadata, a search hands its groups on unasked.
    __metadata_request__fit = {"groups": True}

    def fit(self, X: Any, y: Any, groups: Any = None) -> "AbstainingClassifier":
        """Rows with the same value in `groups`, such as one customer's, are held out together."""
        if is_path(X) or isinstance(X, Dataset):
            raise ArgumentError("X must be the features themselves; of a Dataset, give its X and y")
        if isinstance(groups, str):
            raise ArgumentError(f"`groups` takes a value for each row here, such as X[{groups!r}]")
        own = [key.name for key in fields(AbstainingClassifier) if key.init and key.name != "estimator"]
        keys = given(**{name: getattr(self, name) for name in own})
        del keys["held_out"], keys["seed"]
        read = {key: keys[key] for key in keys.keys() & {"label_values", "rows_without_truth"}}
        if self.cost is not None and keys.keys() - {*POLICY_KEYS, *read, "confidence", "calibrate"}:
            raise ArgumentError("give either `cost`, or targets such as `min_precision`")
        estimator = Classifier() if self.estimator is None else self.estimator
        if self.cost is None or self.calibrate:
            refuse_own_answers(y, "y", may_be_merged=False)
        elif not hasattr(estimator, "predict_proba"):
            raise ArgumentError("the estimator's scores are no probabilities, so a `cost` needs `calibrate`")

        (codes, labels), form = _targets.read(self, X, y, label_values=self.label_values)
        if form.classes is not None and ABSTAIN in form.classes.tolist():
            raise DataError("y has the class -1, which stands for review in predictions; rename it")
        groups = None if groups is None else np.array(row_groups(groups, len(codes), index_of(X)), str)
        is_held_out = self._held_out_rows(len(codes), groups)
        training, rows = np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)
        if len(training):
            estimator = _sklearn.trained(estimator, take(X, training), codes[training], self.seed)
        elif (order := list(getattr(estimator, "labels_", labels))) != labels and set(order) == set(labels):
            # A fitted estimator's columns are taken as y's. Only demur's own know their names.
            raise DataError(f"y has the fitted estimator's labels in another order; give them as {order}")
        said = _probabilities(estimator, take(X, rows), len(labels))
        truth = np.where(codes[rows] == ABSTAIN, np.nan, codes[rows])
        if self.label_values is not None:
            # It has been applied, so what is still missing is meant to be.
            read["label_values"] = keys["label_values"] = "blank=missing"

        if self.cost is None:
            keys |= {"calibrate": self.calibrate, "groups": None if groups is None else groups[rows]}
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", NO_POLICY)
                tuning = tune(said, truth, labels=labels, **keys)
            if tuning.policy is None:
                raise TargetError(repr(tuning))
            self.tuning_, self.policy_ = tuning, tuning.policy
        else:
            rule = {key: keys[key] for key in POLICY_KEYS if key in keys}
            if self.calibrate:
                rule["calibration"] = calibrate(said, truth, labels=labels, method=self.calibrate, **read)
            self.tuning_, self.policy_ = None, Policy(**rule)
        self.estimator_ = estimator
        self._set_labels(labels, form)
        return self

    def decide(self, X: Any, **arguments: Any) -> Decisions:
        """The policy's decisions. The keywords are `demur.decide`'s for files, such as `review_sheet`."""
        self._check_fitted()
        said = _probabilities(self.estimator_, X, len(self.labels_))
        if is_frame(X) and arguments.get("show") is not None and arguments.get("show_from") is None:
            arguments["show_from"] = X
        named = [name for name in self._form.headings or () if str(name) in self.labels_]
        labels = named or (None if self.labels_ == numbered(said.shape[1]) else self.labels_)
        return self.policy_.decide(Table("", [], index_of(X), said, labels), **arguments)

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
        codes = _targets.codes_for(self, X, y)
        weights = np.ones(len(codes)) if sample_weight is None else np.asarray(sample_weight, np.float64)
        is_known = codes != ABSTAIN
        return float(weights @ ((answers == codes) & is_known).sum(axis=1) / (weights @ is_known.sum(axis=1)))

    @property
    def n_features_in_(self) -> int:
        """That of the fitted estimator."""
        return int(self.estimator_.n_features_in_)

    def _held_out_rows(self, rows: int, groups: Array | None) -> Array:
        if not isinstance(self.held_out, int | float) or not 0 < self.held_out <= 1:
            raise ArgumentError(f"`held_out` cannot be {self.held_out!r}; give a share above 0, up to 1")
        if not isinstance(self.seed, int | np.integer) or not 0 <= self.seed < 2**32:
            raise ArgumentError(f"`seed` cannot be {self.seed!r}; give a whole number from 0 to 2**32 - 1")
        units = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
        count = int(units.max()) + 1
        if self.held_out == 1:
            return np.ones(rows, bool)
        if count < 2:
            raise DataError(f"1 {'sample' if groups is None else 'group'} is too few to hold any out")
        # Unlike the newer generators, this one is frozen across NumPy's releases.
        order = np.random.RandomState(self.seed).permutation(count)
        return np.isin(units, order[: min(max(round(self.held_out * count), 1), count - 1)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inner = Classifier() if self.estimator is None else self.estimator
        if hasattr(inner, "__sklearn_tags__"):
            tags.input_tags = inner.__sklearn_tags__().input_tags
        return tags


def _probabilities(estimator: Any, X: Any, labels: int) -> NDArray[np.float64]:
    said = label_probabilities(estimator, X)
    # For a single label, scikit-learn gives the probabilities of both classes.
    return said[:, 1:] if labels == 1 and said.shape[1] == 2 else said
