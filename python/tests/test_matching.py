"""Rows and labels are paired rightly, or not at all.

The probabilities here give the truth away, so any loss comes from a wrong pairing.
"""

from collections.abc import Callable
from pathlib import Path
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
    answers = policy.decide(said).to_pandas().iloc[:, :-2]
    pd.testing.assert_frame_equal(answers, turned(truth), check_dtype=False, check_column_type=False)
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
    assert list(model.decide(X, **keys).to_pandas().columns[:-2]) == list(turned(truth).columns)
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


KEYS = pd.Index(np.arange(300) + 1000)


def shuffled(frame: Any) -> Any:
    return frame.sample(frac=1, random_state=0)


@pytest.mark.parametrize("index", [KEYS, pd.MultiIndex.from_arrays([KEYS // 2, KEYS % 2])])
def test_an_index_is_matched_though_one_has_lost_its_name(index: Any) -> None:
    said, truth = frames(index=index)
    names = ["customer", "ticket"][: index.nlevels]
    assert loss(said, shuffled(truth).rename_axis(names)) == 0
    assert loss(said.rename_axis(names), shuffled(truth)) == 0
    others = [name.upper() for name in names]
    assert loss(said.rename_axis(names), shuffled(truth).rename_axis(others), id="index") == 0


def test_a_shared_column_that_is_no_key_does_not_hide_the_index() -> None:
    said, truth = (frame.assign(source="web") for frame in frames(index=KEYS))
    assert loss(said, shuffled(truth)) == 0
    with pytest.raises(demur.DataError, match='give `id="index"`'):
        loss(said.reset_index(drop=True), shuffled(truth))
    assert demur.evaluate(truth.assign(customer=7), shuffled(truth), id="customer").decided_loss == 0
    assert (
        demur.evaluate(truth.assign(customer=7), shuffled(truth), id=["customer", "index"]).decided_loss == 0
    )
    # A key counts for more than the index.
    assert loss(said.assign(id=KEYS), shuffled(truth.assign(id=KEYS)).set_axis(KEYS[::-1])) == 0


def test_answers_in_a_frame_are_matched_as_a_truth_is() -> None:
    said, truth = frames()
    decisions = demur.decide(said * 0 + 0.5, cost=0.2)
    with pytest.raises(demur.DataError, match='answers has another index.*give `id="index"`'):
        demur.merge(decisions, shuffled(truth))
    np.testing.assert_array_equal(demur.merge(decisions, shuffled(truth), id="index").answers, TRUTH)
    some = demur.merge(decisions, truth[5:7], id="index").answers
    np.testing.assert_array_equal(some[4:8], [[-1] * 3, TRUTH[5], TRUTH[6], [-1] * 3])

    decisions, truth = demur.decide(said.set_axis(KEYS) * 0 + 0.5, cost=0.2), truth.set_axis(KEYS)
    np.testing.assert_array_equal(demur.merge(decisions, shuffled(truth)).answers, TRUTH)
    np.testing.assert_array_equal(
        demur.merge(decisions, shuffled(truth).rename_axis("ticket")).answers, TRUTH
    )


def test_a_sheet_shows_each_rows_own_text() -> None:
    said = frames()[0] * 0 + 0.5
    texts = shuffled(pd.DataFrame({"text": [f"row {number}" for number in range(1, 301)]}))
    keys: dict[str, Any] = {"cost": 0.2, "review_sheet": "sheet.csv", "show": "text", "show_from": texts}
    with pytest.raises(demur.DataError, match="show_from has another index"):
        demur.decide(said, **keys)
    decisions = demur.decide(said, id="index", **keys)
    sheet = pd.read_csv("sheet.csv")
    assert sheet["text"].tolist() == [f"row {number}" for number in sheet["row_number"]]
    sheet[["a", "b", "c"]] = TRUTH[sheet["row_number"] - 1]
    np.testing.assert_array_equal(demur.merge(decisions, shuffled(sheet), id="index").answers, TRUTH)
    np.testing.assert_array_equal(
        demur.merge(decisions, shuffled(sheet).drop(columns="index")).answers, TRUTH
    )


@pytest.mark.parametrize("key", ["id", "ignore"])
def test_a_misspelt_column_is_refused(key: str, tmp_path: Path) -> None:
    said, truth = frames()
    read: dict[str, Any] = {key: "wieght"}
    with pytest.raises(demur.DataError, match='column "wieght"'):
        demur.decide(said, cost=0.2, **read)
    with pytest.raises(demur.DataError, match='column "wieght"'):
        loss(said, truth, **read)
    with pytest.raises(demur.DataError, match='column "wieght"'):
        demur.merge(demur.decide(said, cost=0.2), truth, **read)
    with pytest.raises(demur.DataError, match='column "wieght"'):
        texts = truth.assign(text="words")
        demur.decide(said, cost=0.2, review_sheet=tmp_path / "s.csv", show="text", show_from=texts, **read)
    assert loss(said, truth.assign(weight=0.5), ignore="weight") == 0


@pytest.mark.parametrize("key", ["id", "ignore"])
def test_a_misspelt_column_is_refused_beside_a_file(key: str) -> None:
    said, truth = frames()
    said.to_csv("said.csv", index=False)
    truth.to_csv("truth.csv", index=False)
    read: dict[str, Any] = {key: "wieght"}
    fault = 'column "wieght"'
    for tables in [(said, "truth.csv"), ("said.csv", truth)]:
        with pytest.raises(demur.DataError, match=fault):
            demur.calibrate(*tables, **read)
    for decisions in (demur.decide(said, cost=0.2), "truth.csv"):
        with pytest.raises(demur.DataError, match=fault):
            demur.merge(decisions, "truth.csv", **read)
    with pytest.raises(demur.DataError, match=fault):
        demur.decide(said, cost=0.2, review_sheet="s.csv", show="a", show_from="truth.csv", **read)


def test_a_column_to_ignore_may_be_in_the_frame_or_in_the_file() -> None:
    said, truth = frames()
    for some_said in (said, said.assign(weight=0.5)):
        for some_truth in (truth, truth.assign(weight=1)):
            some_said.to_csv("said.csv", index=False)
            some_truth.to_csv("truth.csv", index=False)
            if some_said is said and some_truth is truth:
                continue
            for tables in [(some_said, "truth.csv"), ("said.csv", some_truth)]:
                assert demur.calibrate(*tables, ignore="weight").calibration.labels == ["a", "b", "c"]
            merged = demur.merge(some_said.round(), "truth.csv", ignore="weight")
            np.testing.assert_array_equal(merged.answers, TRUTH)


def test_a_classifiers_sheet_shows_each_rows_own_text() -> None:
    X, truth = frames(index=KEYS)
    model = demur.Classifier("prior").fit(X, truth)
    careful = demur.AbstainingClassifier(demur.Classifier("prior"), cost=0.1, calibrate=False).fit(X, truth)
    X = shuffled(X.assign(text=[f"ticket {key}" for key in KEYS])).rename_axis("ticket")
    keys: dict[str, Any] = {"review_sheet": "sheet.csv", "show": "text"}
    ways: list[Callable[[], demur.Decisions]] = [
        lambda: model.decide(X, cost=0.1, **keys),
        lambda: careful.decide(X, **keys),
        lambda: model.decide(X.reset_index(), cost=0.1, id="ticket", show_from=X.sort_index(), **keys),
    ]
    for decide in ways:
        decisions = decide()
        sheet = pd.read_csv("sheet.csv")
        assert sheet["text"].tolist() == [f"ticket {key}" for key in sheet["ticket"]] and len(sheet) == 300
        sheet[["a", "b", "c"]] = truth.loc[sheet["ticket"]].to_numpy()
        np.testing.assert_array_equal(demur.merge(decisions, sheet).answers, truth.loc[X.index])
    with pytest.raises(demur.DataError, match='no column "tikcet"'):
        model.decide(X, cost=0.1, id="tikcet")
