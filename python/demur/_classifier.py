"""demur's own learners as a scikit-learn estimator."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _demur, _features, _targets
from ._arguments import FilePath, given, is_path, names, plain, reading
from ._dataset import Dataset
from ._decisions import Decisions
from ._errors import ArgumentError
from ._features import Values
from ._frames import Rows, column_names, id_cells, index_of, is_frame, series
from ._outputs import Outputs
from ._policy import AnyCalibration, Policy, compiled_policy, priced
from ._sklearn import MultiLabelEstimator
from ._tables import ABSTAIN, Table, check_named_columns
from ._targets import Form

SETTINGS = (
    "c",
    "standardise",
    "solver",
    "kernel",
    "gamma",
    "svm_loss",
    "chains",
    "chain_on",
    "s",
    "strategy",
    "bins",
    "epsilon",
    "calibrate",
    "select",
)
POLICY_KEYS = ("loss", "penalty", "cost", "open_cost", "cap", "max_applied", "zero_division", "label_costs")


class Classifier(MultiLabelEstimator):
    """One of demur's learners: br+lr, ecc+lr, br+svm, ecc+svm, credal or prior.

    The keywords are the learner's settings, as docs/learners.md lists them, and None is the papers' default.
    `calibrate="auto"` fits a calibrator on inner folds, and `select={"c": [0.1, 1]}` chooses on the same.

    X is an array, a SciPy sparse matrix or a frame, whose text and categorical columns are nominal. y has a
    column for each label, or is a vector of two classes. NaN is a missing value. A `Dataset` or a path may
    stand for both.

    >>> data = demur.load_dataset("demo")
    >>> model = demur.Classifier("ecc+lr", chains=5).fit(data.X, data.y)
    >>> model.decide(data.X, cost=0.2).answers.shape == data.y.shape
    True
    """

    n_features_in_: int
    selected_: dict[str, Any]
    """The values that `select` chose."""
    calibrator_: str | None
    """The method that `calibrate` chose."""

    def __init__(
        self,
        learner: str = "br+lr",
        *,
        c: float | None = None,
        standardise: bool | None = None,
        solver: str | None = None,
        kernel: str | None = None,
        gamma: float | str | None = None,
        svm_loss: str | None = None,
        chains: int | None = None,
        chain_on: str | None = None,
        s: float | None = None,
        strategy: str | None = None,
        bins: int | None = None,
        epsilon: float | None = None,
        calibrate: str | Literal[False] | None = None,
        select: Mapping[str, Sequence[Any]] | None = None,
        seed: int = 0,
    ) -> None:
        self.learner = learner
        self.c = c
        self.standardise = standardise
        self.solver = solver
        self.kernel = kernel
        self.gamma = gamma
        self.svm_loss = svm_loss
        self.chains = chains
        self.chain_on = chain_on
        self.s = s
        self.strategy = strategy
        self.bins = bins
        self.epsilon = epsilon
        self.calibrate = calibrate
        self.select = select
        self.seed = seed

    def fit(self, X: Any, y: Any = None, **read: Any) -> "Classifier":
        """Trains on all rows, which are paired by position. The keywords say how a file is read."""
        arguments = _file_keywords(read, X) | given(seed=self.seed)
        if not isinstance(self.learner, str):
            raise ArgumentError(
                "`learner` must be a name such as br+lr; AbstainingClassifier wraps estimators"
            )
        data: Any
        form = Form()
        if is_path(X):
            if y is not None:
                raise ArgumentError("a file has its own labels, so it takes no y; say which with `labels=`")
            data = os.fspath(X)
        else:
            if isinstance(X, Dataset):
                values, columns = _features.for_training(X.X)[0], list(X._columns) or None
                y = X if y is None else y
            else:
                values, columns = _features.for_training(X)
            labels, form = _targets.read(X, y, _features.row_count(values), self)
            data = (values, columns, labels.values, labels.labels)
        settings = given(**{key: getattr(self, key) for key in SETTINGS})
        if self.calibrate is False:
            del settings["calibrate"]
        return self._adopt(_demur.Model.fit(data, self.learner, settings, arguments), form)

    @classmethod
    def load(cls, path: FilePath) -> "Classifier":
        """Reads a file that `save` or `demur fit` wrote. The file does not keep the seed."""
        model = _demur.Model.open(path)
        settings = {key: value for key, value in model.settings().items() if key in SETTINGS}
        return cls(model.learner(), **settings)._adopt(model, Form())

    def save(self, path: FilePath) -> None:
        """Writes the file that `demur predict` reads."""
        self._check_fitted()
        self._model.save(path)

    @property
    def predict_proba(self) -> Callable[..., NDArray[np.float64]]:
        """`predict_proba(X)` gives each label's probability, rows by labels, after any calibrator."""
        # scikit-learn asks with hasattr whether an estimator has probabilities.
        if self.learner == "credal":
            raise AttributeError("a credal model has no single probabilities; use predict_bounds()")

        def predict_proba(X: Any, **read: Any) -> NDArray[np.float64]:
            probabilities = self._predict(X, read)["probabilities"]
            return self._form.probabilities(probabilities)

        return predict_proba

    def predict_bounds(self, X: Any, **read: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """A credal model's lower and upper probability of each label."""
        predicted = self._predict(X, read)
        if "lower" not in predicted:
            raise ArgumentError("only a credal model has bounds; use predict_proba()")
        return predicted["lower"], predicted["upper"]

    def predict(self, X: Any, **read: Any) -> NDArray[Any]:
        """1 or 0 for every label, as scores expect: the likelier one, or a credal model's minimax answer."""
        predicted = self._predict(X, read)
        answers = (
            predicted["decisions"].forced if "decisions" in predicted else predicted["probabilities"] > 0.5
        )
        return self._form.answers(answers.astype(np.int8), may_abstain=False)

    def decide(
        self,
        X: Any,
        policy: Policy | FilePath | None = None,
        *,
        calibration: AnyCalibration | None = None,
        **arguments: Any,
    ) -> Decisions:
        """Partial predictions, under a policy or its keywords as `demur.decide` takes them.

        A credal model abstains by its own bounds, and takes none. The keywords for files, such as
        `review_sheet`, are `demur.decide`'s too, and `id` names a frame's columns that identify its rows.
        """
        self._check_fitted()
        keys = given(**{key: arguments.pop(key) for key in POLICY_KEYS if key in arguments})
        compiled = None
        if self._model.learner() != "credal" or keys or policy is not None or calibration is not None:
            compiled = priced(compiled_policy(policy, calibration, keys))
        outputs = Outputs(**{key.name: arguments.pop(key.name, None) for key in fields(Outputs)})
        outputs.check(X)
        ids = names(plain(arguments.pop("id", None))) if is_frame(X) else []
        read, rows = _file_keywords(arguments, X), _rows_of(X, ids)

        values = self._values(X)
        if outputs.files():
            # Only its rows count, by which any columns to show are matched.
            table = values if isinstance(values, str) else Table(np.empty((0, 0)), rows=rows)
            with outputs.writing(table, X, {"id": ids} | read) as (source, written):
                self._model.decide_to(values, [] if isinstance(source, str) else source[2], compiled, written)
        with outputs.warned_once():
            decided = self._model.predict(values, compiled, read)["decisions"]
        return Decisions(decided, rows, self._form.headings)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows whose known labels are all right. A frame's labels are found by name."""
        self._check_fitted()
        if self._form.classes is not None:
            return float(super().score(X, y, sample_weight))
        predicted = self.predict(X)
        truth, _ = _targets.read(X, y, len(predicted), self, self._form)
        codes = _targets.codes_for(truth, self.labels_, self._form)
        is_right = ((predicted == codes) | (codes == ABSTAIN)).all(axis=1)
        return float(np.average(is_right, weights=sample_weight))

    def _predict(self, X: Any, read: Mapping[str, Any]) -> dict[str, Any]:
        self._check_fitted()
        return self._model.predict(self._values(X), None, _file_keywords(read, X))

    def _values(self, X: Any) -> str | Values:
        if isinstance(X, Dataset):
            X = X.X if X._columns == self._columns else X.to_pandas()[0]
        return os.fspath(X) if is_path(X) else _features.for_prediction(X, self._columns, type(self).__name__)

    def _adopt(self, model: _demur.Model, form: Form) -> "Classifier":
        self._model, self._columns = model, model.columns()
        self._set_labels(model.labels(), form)
        self.n_features_in_ = len(self._columns)
        self.__dict__.pop("feature_names_in_", None)
        if _features.are_named(self._columns):
            self.feature_names_in_ = np.array([name for name, _ in self._columns], object)
        self.selected_, self.calibrator_ = dict(model.selected()), model.calibrator()
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.classifier_tags.poor_score = self.learner == "prior"
        return tags


def _rows_of(X: Any, ids: list[str]) -> Rows | None:
    if isinstance(X, Dataset):
        return Rows(columns=X.ids)
    if not is_frame(X):
        return None
    check_named_columns({"id": ids}, X)
    columns = {name: id_cells(series(X, at)) for at, name in enumerate(column_names(X, "X")) if name in ids}
    return Rows(index_of(X), columns)


def _file_keywords(read: Mapping[str, Any], X: Any) -> dict[str, Any]:
    checked = reading(read, X)
    if checked and not is_path(X):
        raise ArgumentError(f"`{next(iter(checked))}` says how a file is read, and X is none")
    return checked
