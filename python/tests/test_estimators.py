"""The two estimators within scikit-learn."""

import pickle
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import LABELS, Tickets, make_tickets
from sklearn import config_context
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, TunedThresholdClassifierCV, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import demur


def cannot_apply(estimator: Any) -> dict[str, str]:
    """Classifier passes them all."""
    if not isinstance(estimator, demur.AbstainingClassifier):
        return {}
    return {
        "check_classifiers_train": "it wants predict() to be the likelier class, and never an abstention",
        "check_classifier_multioutput": "it wants predict() to be the rounded probabilities",
        "check_classifiers_classes": "it uses -1 as a class, which stands for review",
    }


@pytest.mark.filterwarnings("ignore::demur.DemurWarning")
@parametrize_with_checks(  # type: ignore[untyped-decorator]
    [
        demur.Classifier(),
        demur.Classifier("ecc+svm", chains=2),
        demur.Classifier("credal"),
        demur.AbstainingClassifier(cost=0.2),
        demur.AbstainingClassifier(LogisticRegression(), label_budget=0.2),
    ],
    expected_failed_checks=cannot_apply,
)
def test_scikit_learns_checks(estimator: Any, check: Any) -> None:
    check(estimator)


def test_binary_relevance_matches_scikit_learns(tickets: Tickets) -> None:
    theirs = OneVsRestClassifier(LogisticRegression(C=0.1, tol=1e-8)).fit(tickets.X, tickets.truth)
    ours = demur.Classifier("br+lr", c=0.1).fit(tickets.X, tickets.truth)
    np.testing.assert_allclose(ours.predict_proba(tickets.X), theirs.predict_proba(tickets.X), atol=1e-3)


def test_a_vector_of_two_classes_is_one_label(tickets: Tickets) -> None:
    y = tickets.truth["legal"].map({0: "no", 1: "yes"})
    model = demur.Classifier().fit(tickets.X, y)
    expected = demur.Classifier().fit(tickets.X, tickets.truth[["legal"]]).predict_proba(tickets.X)
    np.testing.assert_array_equal(model.predict_proba(tickets.X)[:, 1:], expected)
    careful = demur.AbstainingClassifier(LogisticRegression(), label_budget=0.2).fit(tickets.X, y)
    answers = careful.predict(tickets.X)
    assert set(answers) == {"no", "yes", -1} and careful.labels_ == ["legal"]
    assert careful.score(tickets.X, y) == (answers == y.to_numpy()).mean()


def test_credal_bounds_explain_its_decisions(tickets: Tickets) -> None:
    model = demur.Classifier("credal", s=5).fit(tickets.X[:200], tickets.truth[:200])
    lower, upper = model.predict_bounds(tickets.X)
    answers = model.decide(tickets.X).answers
    np.testing.assert_array_equal(answers, np.select([lower > 0.5, upper < 0.5], [1, 0], -1))
    np.testing.assert_array_equal(model.predict(tickets.X)[answers >= 0], answers[answers >= 0])
    assert (answers < 0).any() and not hasattr(model, "predict_proba")


def test_pipelines_searches_and_pickles(tickets: Tickets) -> None:
    pipeline = make_pipeline(StandardScaler(), demur.Classifier("ecc+lr", chains=2))
    search = GridSearchCV(pipeline, {"classifier__c": np.array([1e-5, 1.0])}, scoring="f1_micro", cv=2)
    assert search.fit(tickets.X, tickets.truth).best_params_ == {"classifier__c": 1.0}
    copy = pickle.loads(pickle.dumps(search))
    np.testing.assert_array_equal(copy.predict_proba(tickets.X), search.predict_proba(tickets.X))
    assert cross_val_score(pipeline, tickets.X, tickets.truth, scoring="roc_auc", cv=2).min() > 0.9
    selecting = demur.Classifier(select={"c": [1e-5, 1]}, calibrate="platt")
    assert clone(selecting).fit(tickets.X, tickets.truth).selected_ == {"c": 1}

    careful = demur.AbstainingClassifier(KNeighborsClassifier(), label_budget=0.1)
    grid = {"abstainingclassifier__estimator__n_neighbors": [2, 25]}
    pipeline = make_pipeline(StandardScaler(), careful)
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(tickets.X, tickets.truth)
    assert list(search.best_params_.values()) == [25]
    copy = pickle.loads(pickle.dumps(search))
    np.testing.assert_array_equal(copy.predict(tickets.X), search.predict(tickets.X))


@pytest.mark.parametrize(
    "estimator",
    [
        None,
        RandomForestClassifier(30),
        HistGradientBoostingClassifier(max_iter=20),
        LinearSVC(),
        OneVsRestClassifier(LogisticRegression()),
        MultiOutputClassifier(LogisticRegression()),
        ClassifierChain(LogisticRegression()),
        make_pipeline(StandardScaler(), LogisticRegression()),
        GridSearchCV(LogisticRegression(), {"C": [1, 2]}, cv=2),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_any_estimator_keeps_its_guarantee_on_new_rows(estimator: Any) -> None:
    old, new = make_tickets(2500, signal=15), make_tickets(5000, seed=1, signal=15)
    # At the usual 95%, one tuning in twenty may break its promise, and this test makes nine.
    careful = demur.AbstainingClassifier(estimator, max_row_error=0.2, confidence=0.999).fit(old.X, old.truth)
    answers = careful.predict(new.X)
    is_unopened = (answers >= 0).all(axis=1)
    assert is_unopened.mean() > 0.1
    assert (answers != new.truth.to_numpy())[is_unopened].any(axis=1).mean() <= 0.2
    assert careful.decide(new.X).to_pandas().index.equals(new.X.index)
    np.testing.assert_array_equal(clone(careful).fit(old.X, old.truth).predict(new.X), answers)


class Remembering:
    """An estimator that is not scikit-learn's, and knows its training rows."""

    def fit(self, X: Any, y: Any) -> None:
        self.trained_on = set(X[:, 0])

    def predict_proba(self, X: Any) -> Any:
        self.asked = set(X[:, 0])
        return X[:, 1:]


def test_whole_groups_are_held_out(tickets: Tickets) -> None:
    customer = np.arange(1500) // 5
    X = np.column_stack([customer, tickets.said])
    careful = demur.AbstainingClassifier(Remembering(), max_label_error=0.2, held_out=0.3)
    inner = careful.fit(X, tickets.truth, groups=customer).estimator_
    assert (len(inner.trained_on), len(inner.asked)) == (210, 90)
    assert not inner.trained_on & inner.asked


def test_a_fitted_estimator_is_only_tuned(tickets: Tickets) -> None:
    forest = RandomForestClassifier(20, random_state=0).fit(tickets.X[:500], tickets.truth[:500])
    X, truth = tickets.X[500:], tickets.truth[500:]
    careful = clone(demur.AbstainingClassifier(FrozenEstimator(forest), min_precision=0.8, held_out=1))
    assert (
        careful.fit(X, truth).policy_ == demur.tune(forest.predict_proba(X), truth, min_precision=0.8).policy
    )


def test_texts_missing_labels_and_a_label_that_never_occurs(tickets: Tickets) -> None:
    texts = [" ".join(np.array(LABELS)[row == 1]) + " please" for row in tickets.truth.to_numpy()]
    truth = tickets.truth.assign(never=0).astype(float)
    pipeline = make_pipeline(TfidfVectorizer(), RandomForestClassifier(5))
    careful = demur.AbstainingClassifier(pipeline, cost=0.2, calibrate=None)
    assert careful.fit(texts, truth).score(texts, truth) == 1
    truth.iloc[::3, 0] = np.nan
    with pytest.warns(demur.DemurWarning, match="takes no missing labels"):
        assert careful.fit(texts, truth).score(texts, truth[truth.columns[::-1]]) == 1


def test_unmet_targets_are_an_error_that_says_what_can_be_had(tickets: Tickets) -> None:
    with pytest.raises(demur.TargetError, match="Not certified with 95% confidence"):
        demur.AbstainingClassifier(min_precision=0.999).fit(tickets.X, tickets.truth)


def test_a_series_of_texts_keeps_its_index(tickets: Tickets) -> None:
    truth = tickets.truth
    texts = pd.Series(
        [" ".join(truth.columns[row == 1]) + " please" for row in truth.to_numpy()], truth.index
    )
    careful = demur.AbstainingClassifier(make_pipeline(TfidfVectorizer(), LogisticRegression()), cost=0.2)
    assert demur.evaluate(careful.fit(texts, truth).decide(texts), truth[::-1]).decided_loss == 0
    with pytest.raises(demur.DataError, match="different orders"):
        careful.fit(texts, truth[::-1])


def test_what_fit_cannot_take_is_named(tickets: Tickets) -> None:
    X, y, careful = tickets.X, tickets.truth, demur.AbstainingClassifier(cost=0.2)
    with pytest.raises(demur.DataError, match="`groups` has another index"):
        careful.fit(X, y, groups=pd.Series(np.arange(1500) // 5, X.index)[::-1])
    with pytest.raises(demur.ArgumentError, match="a value for each row"):
        careful.fit(X, y, groups="a")
    with pytest.raises(demur.ArgumentError, match="did you mean `groups`"):
        demur.tune(tickets.said, y, label_budget=0.1, group="ticket")
    with pytest.raises(demur.ArgumentError, match="of a Dataset, give its X and y"):
        careful.fit(demur.load_dataset("demo"), None)
    with pytest.raises(demur.ArgumentError, match="not a name such as 'bug'"):
        careful.fit(X, "bug")
    with pytest.raises(demur.DataError, match="not equally long"):
        careful.fit(X, [[0, 0], [0, 1, 1]] * 750)
    with pytest.raises(demur.ArgumentError, match="`seed` cannot be -1"):
        careful.set_params(seed=-1).fit(X, y)


def test_classes_that_are_not_0_and_1_are_not_taken_for_never() -> None:
    X, y = [[0], [1]], np.array([[0, 1], [1, 0]])
    for given in (y == 1, 2 * y - 1):
        np.testing.assert_array_equal(demur.label_probabilities(KNeighborsClassifier(1).fit(X, given), X), y)
    for given in (np.where(y, "yes", "no"), y + 1):
        with pytest.raises(demur.DataError, match="label at index 0 has the classes"):
            demur.label_probabilities(KNeighborsClassifier(1).fit(X, given), X)


def test_false_turns_a_calibrator_off_as_in_tune(tickets: Tickets) -> None:
    assert demur.Classifier(calibrate=False).fit(tickets.X, tickets.truth).calibrator_ is None


def with_gaps(tickets: Tickets) -> Any:
    truth = tickets.truth.astype(float)
    truth.iloc[::7, 0] = np.nan
    return truth


def test_a_frozen_estimator_keeps_each_labels_own_probability(tickets: Tickets) -> None:
    forest = RandomForestClassifier(10).fit(tickets.X[:500], tickets.truth[:500])
    careful = demur.AbstainingClassifier(FrozenEstimator(forest), cost=0.2, calibrate=False)
    said = careful.fit(tickets.X[500:], with_gaps(tickets)[500:]).predict_proba(tickets.X)
    np.testing.assert_array_equal(said, demur.label_probabilities(forest, tickets.X))


@pytest.mark.filterwarnings("ignore:.*takes no missing labels")
@pytest.mark.parametrize(
    "estimator",
    [
        TunedThresholdClassifierCV(RandomForestClassifier(5), cv=2),
        ClassifierChain(LogisticRegression(), order=[2, 0, 3, 1]),
    ],
)
def test_a_wrapper_is_fitted_label_by_label(tickets: Tickets, estimator: Any) -> None:
    careful = demur.AbstainingClassifier(estimator, cost=0.5, calibrate=False)
    assert careful.fit(tickets.X, with_gaps(tickets)).score(tickets.X, tickets.truth) > 0.8


def test_two_columns_for_a_label_with_one_value() -> None:
    class Boosted:
        """As LightGBM does, it gives the one class that it saw, and then one that does not exist."""

        classes_ = [[0, 1], [0], [1]]

        def predict_proba(self, X: Any) -> Any:
            return [np.array([[0.25, 0.75]]), np.array([[1.0, 0.0]]), np.array([[1.0, 0.0]])]

    assert demur.label_probabilities(Boosted(), [[0]]).tolist() == [[0.75, 0, 1]]


def test_two_labels_are_not_scored_as_two_classes(tickets: Tickets) -> None:
    X, y = tickets.X.to_numpy(), tickets.truth.to_numpy()[:, :2]
    assert cross_val_score(demur.Classifier(), X, y, scoring="roc_auc", cv=2).min() > 0.9


def test_a_search_that_routes_metadata_hands_its_groups_on(tickets: Tickets) -> None:
    search = GridSearchCV(
        demur.AbstainingClassifier(max_label_error=0.2, calibrate=None), {}, cv=GroupKFold(2)
    )
    with config_context(enable_metadata_routing=True):
        search.fit(tickets.X, tickets.truth, groups=np.arange(1500) // 3)
    assert search.best_estimator_.tuning_.groups["max_rows"] == 3
