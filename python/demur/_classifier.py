"""demur's own learners as a scikit-learn estimator."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _demur, _features, _targets
from ._arguments import FilePath, given, is_path
from ._dataset import Dataset
from ._decisions import Decisions
from ._errors import ArgumentError
from ._frames import Columns, count_rows, is_frame
from ._policy import POLICY_KEYS, Policy, compiled_policy, with_shown
from ._sklearn import MultiLabelEstimator
from ._tables import ABSTAIN, Keywords, Table, numbered, table
from ._targets import Form
from ._training_rows import remember


@dataclass(eq=False, repr=False)
class Classifier(MultiLabelEstimator):
    """One of demur's learners: auto, br+lr, ecc+lr, br+svm, ecc+svm, pcc+lr, credal or prior.

    `auto` is logistic regression that selects its C and is calibrated. The keywords are the learner's
    settings, as docs/learners.md lists them, and None is its default.
    `calibrate="auto"` fits a calibrator on inner folds, and `select={"c": [0.1, 1]}` chooses on the same.

    X is an array, a SciPy sparse matrix, a list of texts, or a frame. `text` names a frame's columns of free
    text, and its other strings are categories. y has a column for each label or a list of labels for each
    row, or is a vector of two classes. NaN is a missing value. A `Dataset`, or a path or a frame with
    `labels=`, may stand for both.

    >>> data = demur.load_dataset("demo")
    >>> model = demur.Classifier("ecc+lr", chains=5).fit(data.X, data.y)
    >>> model.decide(data.X, cost=0.2).answers.shape == data.y.shape
    True
    >>> texts, tags = ["my card is lost", "a loan, please"] * 20, [["card", "lost"], ["loan"]] * 20
    >>> model = demur.Classifier().fit(texts, tags)
    >>> model.labels_, model.predict(["about that loan"]).tolist()
    (['card', 'loan', 'lost'], [[0, 1, 0]])
    """

    learner: str = "auto"
    _: KW_ONLY
    c: float | None = None
    standardise: bool | None = None
    solver: str | None = None
    kernel: str | None = None
    gamma: float | str | None = None
    svm_loss: str | None = None
    chains: int | None = None
    chain_on: str | None = None
    s: float | None = None
    strategy: str | None = None
    bins: int | None = None
    epsilon: float | None = None
    calibrate: str | Literal[False] | None = None
    select: Mapping[str, Sequence[Any]] | None = None
    text: str | Sequence[str] | None = None
    seed: int = 0

    selected_: dict[str, Any] = field(init=False)
    """The values that `select` or `auto` chose."""
    calibrator_: str | None = field(init=False)
    """The method that `calibrate` chose."""
    _is_of_one_text = False

    def fit(self, X: Any, y: Any = None, **read: Any) -> "Classifier":
        """Trains on all rows, paired by position. The keywords say how a file or a frame is read."""
        if not isinstance(self.learner, str):
            raise ArgumentError("`learner` is a name such as br+lr; AbstainingClassifier wraps estimators")
        if is_path(X) and y is not None:
            raise ArgumentError("a file has its own labels, so it takes no y; say which with `labels=`")
        read, form, labels = given(seed=self.seed, **{"text": self.text} | read), Form(), None
        if isinstance(X, Dataset):
            read.update(texts=X.texts, columns=X._columns)
            X, y = X.X, X if y is None else y
        elif any(texts := _features.as_texts(X) or ()):
            name = str(getattr(X, "name", None) or read.get("text", ["text"])[0])
            X, read["columns"], read["texts"] = np.zeros((len(texts), 1)), [(name, None)], {name: texts}
        rows = replace(table(X, "X"), index=None) if is_path(X) or is_frame(X) else None
        data = _features.to_compiled(X) if rows is None else _features.with_names(rows, None).source()
        if not is_path(X) and not (y is None and is_frame(X) and "labels" in read):
            labels, form = _targets.read(self, X, y, label_values=read.get("label_values"))
        settings = given(**{key: getattr(self, key) for key in _settings()})
        if self.calibrate is False:
            del settings["calibrate"]
            settings |= {"calibrate": "none"} if self.learner == "auto" else {}
        model = _demur.Model.fit(data, labels, (self.learner, settings), read)
        return self._adopt(model, form, 0 if is_path(X) else count_rows(X))

    @classmethod
    def load(cls, path: FilePath) -> "Classifier":
        """Reads a file that `save` or `demur fit` wrote. The file does not keep the seed."""
        model = _demur.Model.open(path)
        about = model.describe()
        settings = {key: value for key, value in about["settings"].items() if key in _settings()}
        return cls(about["learner"], text=about["texts"] or None, **settings)._adopt(model, Form())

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
            said = self._predict(X, given(**read))
            probabilities = self._form.probabilities(said["probabilities"])
            if said["are_training_rows"]:
                remember(probabilities, has_other_rows=len(probabilities) > self._fitted_rows)
            return probabilities

        return predict_proba

    def predict_bounds(self, X: Any, **read: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """A credal model's lower and upper probability of each label."""
        predicted = self._predict(X, given(**read))
        if "lower" not in predicted:
            raise ArgumentError("only a credal model has bounds; use predict_proba()")
        return predicted["lower"], predicted["upper"]

    def predict(self, X: Any, **read: Any) -> NDArray[Any]:
        """1 or 0 for every label, as scores expect: the likelier one, or a credal model's minimax answer."""
        said = self._predict(X, given(**read))
        answers = said["forced"] if "forced" in said else said["probabilities"] > 0.5
        return self._form.answers(answers.astype(np.int8), may_abstain=False)

    def decide(
        self, X: Any, policy: Policy | FilePath | None = None, *, show_from: Any = None, **keywords: Any
    ) -> Decisions:
        """Partial predictions, under a policy or its keywords as `demur.decide` takes them.

        A credal model abstains by its own bounds, and takes none. The keywords for files, such as
        `review_sheet`, are `demur.decide`'s too, and `id` names a frame's columns that identify its rows.
        """
        keywords = given(**keywords)
        is_priced = self.learner != "credal" or policy or keywords.keys() & {*POLICY_KEYS, "calibration"}
        compiled = compiled_policy(policy, keywords) if is_priced else None
        predicted = self._predict(X, keywords, compiled, show_from)
        rows = table(X, "X") if is_frame(X) else Table()
        return Decisions(predicted, replace(rows, labels=self._form.headings))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows whose known labels are all right. A frame's labels are found by name."""
        self._check_fitted()
        if self._form.classes is not None:
            return float(super().score(X, y, sample_weight))
        predicted = self.predict(X)
        codes = _targets.codes_for(self, X, y)
        is_right = ((predicted == codes) | (codes == ABSTAIN)).all(axis=1)
        return float(np.average(is_right, weights=sample_weight))

    def _predict(self, X: Any, keywords: Keywords, policy: Any = None, show_from: Any = None) -> Keywords:
        self._check_fitted()
        ids: Columns = []
        if isinstance(X, Dataset):
            ids, keywords["texts"] = list(X.ids.items()), X.texts
            X = X.X if X._columns == self._columns else X.to_pandas()[0]
        elif self._is_of_one_text and (texts := _features.as_texts(X)) is not None:
            X, keywords["texts"] = np.zeros((len(texts), 1)), {self._columns[0][0]: texts}
            if show_from is None and "show" in keywords:
                show_from = keywords["texts"]
        if is_path(X) or is_frame(X):
            rows = _features.with_names(table(X, "X"), [name for name, _ in self._columns])
            return self._model.predict(with_shown(X, rows, keywords, show_from), policy, keywords)
        with_shown(X, Table(), keywords, show_from)
        return self._model.predict(_features.to_compiled(X, ids), policy, keywords)

    def _adopt(self, model: _demur.Model, form: Form, rows: int = 0) -> "Classifier":
        """`rows` is the number of training rows, or 0 if that is not known."""
        about, self._fitted_rows = model.describe(), rows
        self._model, self._columns, self.n_features_in_ = model, about["columns"], len(about["columns"])
        self._is_of_one_text = len(about["texts"]) == len(self._columns) == 1
        self._set_labels(about["labels"], form)
        self.__dict__.pop("feature_names_in_", None)
        names = [name for name, _ in self._columns]
        if names != numbered(len(names), "x"):
            self.feature_names_in_ = np.array(names, object)
        self.selected_, self.calibrator_ = dict(about["selected"]), about["calibrator"]
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.classifier_tags.poor_score = self.learner == "prior"
        return tags


def _settings() -> list[str]:
    return [
        key.name for key in fields(Classifier) if key.init and key.name not in ("learner", "text", "seed")
    ]
