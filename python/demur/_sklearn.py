"""What demur's estimators take from scikit-learn, and how demur trains and asks any other estimator."""

import inspect
from copy import deepcopy
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _tables
from ._errors import ArgumentError, DataError, DemurError, warn
from ._frames import Array, count_rows, is_frame, is_series, is_sparse
from ._tables import ABSTAIN
from ._targets import Form

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.base import clone as clone
    from sklearn.exceptions import NotFittedError as _NotFitted
except ImportError:
    if not TYPE_CHECKING:
        # Without scikit-learn the estimators still fit and predict.
        BaseEstimator, ClassifierMixin = type("BaseEstimator", (), {}), type("ClassifierMixin", (), {})
        _NotFitted = ValueError

        def clone(estimator: Any, safe: bool) -> Any:
            return deepcopy(estimator)


class NotFittedError(DemurError, _NotFitted):
    """The estimator is used before `fit`."""


class MultiLabelEstimator(ClassifierMixin, BaseEstimator):
    """What `Classifier` and `AbstainingClassifier` have in common."""

    labels_: list[str]
    """The labels' names."""
    classes_: Array
    """The labels' positions, as scikit-learn has them for several labels, or the classes of a vector y."""

    def _set_labels(self, labels: list[str], form: Form) -> None:
        self.labels_, self._form = labels, form
        # scikit-learn's scores would take two positions for the classes of one label.
        positions = np.arange(len(labels)) if len(labels) != 2 else np.array([[0, 1], [0, 1]])
        self.classes_ = positions if form.classes is None else form.classes

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit() first")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "labels_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.multi_label = True
        return tags


def take(X: Any, rows: Array) -> Any:
    """These rows of anything that an estimator may be given."""
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if isinstance(X, list | tuple):
        return [X[row] for row in rows]
    if is_sparse(X):
        return X.tocsr()[rows]
    return X[rows] if is_frame(X) or is_series(X) else np.asarray(X)[rows]


def check_estimator(estimator: Any, what: str) -> None:
    if inspect.isclass(estimator):
        raise ArgumentError(f"{what} is a class; give an instance, as in {estimator.__name__}()")
    if not hasattr(estimator, "fit"):
        raise ArgumentError(f"{what} has no method fit(); give an estimator in scikit-learn's style")


def trained(estimator: Any, X: Any, codes: Array, seed: int) -> Any:
    """A copy of the estimator, fitted. Any `random_state` that it leaves open becomes `seed`."""
    check_estimator(estimator, "the estimator")
    copy = clone(estimator, safe=False)
    if hasattr(copy, "get_params"):
        unset = [key for key, value in copy.get_params().items() if value is None]
        copy.set_params(**{key: seed for key in unset if key.rpartition("__")[2] == "random_state"})

    is_missing = codes == ABSTAIN
    last = copy.steps[-1][1] if hasattr(copy, "steps") else copy
    # A frozen estimator has all its labels already, and its `fit` does nothing.
    if isinstance(last, MultiLabelEstimator) or type(last).__name__ == "FrozenEstimator":
        copy.fit(X, np.where(is_missing, np.nan, codes))
        return copy
    if hasattr(copy, "predict_sets"):
        copy.fit(X, np.where(is_missing, np.nan, codes) if is_missing.any() else codes.astype(np.int64))
        return copy
    takes_matrix = _takes_matrix(last)
    if takes_matrix and not is_missing.any() and codes.shape[1] > 1:
        copy.fit(X, codes.astype(np.int64))
        return copy
    if takes_matrix and is_missing.any():
        name = type(last).__name__
        warn(f"{name} takes no missing labels, so a copy is fitted for each label on its known rows", "data")
    if hasattr(last, "order") and hasattr(last, "estimator"):
        # A chain of one label has no order.
        last.order = None
    return LabelByLabel(copy, X, codes, as_column=takes_matrix and not _tags(last, "single_output"))


def _tags(estimator: Any, name: str) -> bool:
    if not hasattr(estimator, "__sklearn_tags__"):
        return name == "multi_output"
    return bool(getattr(estimator.__sklearn_tags__().target_tags, name))


def _takes_matrix(estimator: Any) -> bool:
    # A search stands for the estimator within it.
    if hasattr(estimator, "error_score") and hasattr(estimator, "estimator"):
        inner = estimator.estimator
        return _takes_matrix(inner.steps[-1][1] if hasattr(inner, "steps") else inner)
    if _tags(estimator, "multi_output"):
        return True
    tags = estimator.__sklearn_tags__().classifier_tags
    # It handles several labels, though its tags do not say so.
    is_one_vs_rest = type(estimator).__name__ == "OneVsRestClassifier"
    return is_one_vs_rest or tags is None or bool(tags.multi_label)


class LabelByLabel:
    """One copy of an estimator for each label, fitted on the rows where that label is known."""

    def __init__(self, estimator: Any, X: Any, codes: Array, as_column: bool) -> None:
        self.estimators_: list[Any] = []
        for column in codes.T:
            known = np.flatnonzero(column != ABSTAIN)
            y = column[known].astype(np.int64)
            if len(np.unique(y)) < 2:
                # Most estimators refuse a single class, so its frequency stands in, by Laplace's rule.
                self.estimators_.append(float((y.sum() + 1) / (len(y) + 2)))
                continue
            copy = clone(estimator, safe=False)
            copy.fit(X if len(known) == len(column) else take(X, known), y[:, None] if as_column else y)
            self.estimators_.append(copy)
            if hasattr(copy, "n_features_in_"):
                self.n_features_in_ = copy.n_features_in_

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        said = np.empty((count_rows(X), len(self.estimators_)))
        for label, part in enumerate(self.estimators_):
            said[:, label] = part if isinstance(part, float) else label_probabilities(part, X)[:, -1]
        return said


def label_probabilities(estimator: Any, X: Any) -> NDArray[np.float64]:
    """A fitted estimator's probability of each label, rows by labels, in whatever form it gives them.

    Unlike the bare list of a forest's `predict_proba`, this knows of a label with one value in training.
    An estimator with only a `decision_function` has its scores taken as log-odds, which want calibrating.
    One that was fitted on a vector y gives a column for each class, as its `predict_proba` does.

    >>> from sklearn.tree import DecisionTreeClassifier
    >>> tree = DecisionTreeClassifier().fit([[0], [1]], [[0, 0], [1, 0]])
    >>> demur.label_probabilities(tree, [[1]])
    array([[1., 0.]])
    """
    if hasattr(estimator, "predict_proba"):
        given = estimator.predict_proba(X)
    elif hasattr(estimator, "decision_function"):
        given = (1 + np.tanh(np.asarray(estimator.decision_function(X)) / 2)) / 2
    else:
        raise ArgumentError(f"{type(estimator).__name__} has neither predict_proba() nor decision_function()")
    if isinstance(given, list) and given and np.ndim(given[0]) == 2:
        all_classes = [np.asarray(one) for one in getattr(estimator, "classes_", [[0, 1]] * len(given))]
        for label, classes in enumerate(all_classes):
            if not set(classes) <= {-1, 0, 1} or len(classes) > 2:
                raise DataError(f"the label at index {label} has the classes {classes}; fit it on 0s and 1s")
        # Boosting gives a second column even for a label that had one value.
        pairs = zip(given, all_classes, strict=True)
        given = np.column_stack([part[:, : len(classes)] @ (classes == 1) for part, classes in pairs])
    values = _tables.numbers(given.toarray() if is_sparse(given) else given, "the estimator's probabilities")
    return np.asarray(values[:, np.newaxis] if values.ndim == 1 else values, np.float64)
