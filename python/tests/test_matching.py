"""Rows and labels are paired rightly, or not at all.

The probabilities here give the truth away, so any loss comes from a wrong pairing.
"""

from typing import Any

import numpy as np
import pandas as pd
import pytest

import demur

TRUTH = (np.random.default_rng(0).random((300, 3)) < [0.2, 0.5, 0.7]).astype(int)
SAID = 0.05 + 0.9 * TRUTH
NAMES = [[0, 1, 2], ["y1", "y2", "y3"], ["a", "b", "c"]]


def frames(columns: Any = ("a", "b", "c"), index: Any = None) -> tuple[Any, Any]:
    return pd.DataFrame(SAID, index, list(columns)), pd.DataFrame(TRUTH, index, list(columns))


def turned(frame: Any) -> Any:
    return frame.iloc[:, [2, 0, 1]]


def loss(said: Any, truth: Any, **read: Any) -> Any:
    return demur.evaluate(demur.decide(said, cost=0.2), truth, **read).decided_loss


@pytest.mark.parametrize("columns", NAMES)
def test_labels_are_matched_whatever_their_names(columns: list[Any]) -> None:
    said, truth = frames(columns)
    assert loss(said, turned(truth)) == loss(turned(said), truth) == 0
    assert loss(turned(said).to_numpy(), turned(truth)) == 0
    assert demur.frontiers(said, turned(truth)).frontiers[0]["complete_loss"] == 0

    policy = demur.tune(turned(said), turned(truth), label_budget=0.1, calibrate=None).policy
    assert policy is not None
    pd.testing.assert_frame_equal(policy.decide(said).to_pandas(), turned(truth), check_dtype=False)
    calibration = demur.calibrate(turned(said), turned(truth), method="platt").calibration
    np.testing.assert_array_equal(
        calibration.transform(said), calibration.transform(turned(said))[:, [1, 2, 0]]
    )


def test_a_files_labels_may_be_called_as_nameless_ones_are() -> None:
    said, truth = frames(["y1", "y2", "y3"])
    said.to_csv("said.csv", index=False)
    assert loss("said.csv", turned(truth)) == 0


@pytest.mark.parametrize("columns", NAMES)
@pytest.mark.parametrize("abstains", [False, True])
def test_estimators_find_labels_by_name(columns: list[Any], abstains: bool) -> None:
    X, truth = frames()[0], frames(columns)[1]
    model: Any = demur.AbstainingClassifier(cost=0.2) if abstains else demur.Classifier()
    keys = {} if abstains else {"cost": 0.2}
    for fitted_on, scored_on in [(truth, turned(truth)), (turned(truth), truth)]:
        model.fit(X, fitted_on)
        assert model.score(X, scored_on) == model.score(X, fitted_on.to_numpy()) == 1
        assert demur.evaluate(model.decide(X, **keys), scored_on).decided_loss == 0
    assert list(model.decide(X, **keys).to_pandas().columns) == list(turned(truth).columns)
    with pytest.raises(demur.DataError, match="y has no column"):
        model.score(X, truth.set_axis(["p", "q", "r"], axis=1))

    model.fit(X, turned(truth).to_numpy())
    assert model.score(X, turned(truth)) == 1
    assert demur.evaluate(model.decide(X, **keys), turned(truth)).decided_loss == 0


def test_a_score_leaves_out_missing_labels() -> None:
    model, truth = demur.Classifier().fit(SAID, TRUTH), TRUTH.astype(float)
    truth[:100, 0], truth[:30, 1] = np.nan, 1 - truth[:30, 1]
    assert model.score(SAID, truth) == pytest.approx(0.9)
    assert model.score(SAID, truth, sample_weight=np.arange(300) < 60) == pytest.approx(0.5)


def test_a_fitted_classifier_is_not_tuned_on_other_labels() -> None:
    X, truth = frames()
    careful = demur.AbstainingClassifier(demur.Classifier().fit(X, truth), cost=0.2, held_out=1)
    assert careful.fit(X, truth).score(X, truth) == 1
    with pytest.raises(demur.DataError, match="labels in another order"):
        careful.fit(X, turned(truth))


def test_numbered_features_are_not_mixed_up() -> None:
    X = pd.DataFrame(SAID)
    assert demur.Classifier().fit(turned(X), TRUTH).score(X, TRUTH) == 1
    model = demur.Classifier().fit(X, TRUTH)
    with pytest.raises(demur.DataError, match="numbered, but out of order"):
        model.predict(turned(X))
    assert model.score(X.set_axis(["x0", "x1", "x2"], axis=1), TRUTH) == 1
    assert model.score(turned(X.set_axis(["x1", "x2", "x3"], axis=1)), TRUTH) == 1


def test_a_vector_of_ones_scores_a_single_label() -> None:
    has_it = TRUTH[:, 0] == 1
    for model in (demur.Classifier(), demur.AbstainingClassifier(cost=0.2)):
        assert model.fit(SAID, TRUTH[:, :1]).score(SAID[has_it], TRUTH[has_it, 0]) == 1
