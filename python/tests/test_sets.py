"""Joint models: label sets in `decide`, `frontiers` and `run`."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

import demur

CONFIG: dict[str, Any] = {
    "datasets": ["demo"],
    "losses": ["subset"],
    "validation": {"folds": 2},
    "report": {"figures": False},
}
ONE_OF_THREE = (np.eye(3), [4, 3, 3])


class SeenSets:
    """Gives every row the training rows' sets, as `spoil` leaves them."""

    def __init__(self, spoil: Any = None) -> None:
        self.spoil = spoil

    def fit(self, X: Any, y: Any) -> None:
        self.seen_ = np.unique(y, axis=0, return_counts=True)

    def predict_sets(self, X: Any) -> Any:
        return self.spoil(*self.seen_, len(X)) if self.spoil else [self.seen_] * len(X)


@pytest.mark.parametrize("loss", ["hamming", "subset", "f1", "rank"])
def test_each_row_is_decided_as_its_profile_says(loss: str) -> None:
    random = np.random.default_rng(0)
    rows = [(random.random((count, 5)) < 0.4, random.random(count)) for count in range(1, 12)]
    decisions = demur.decide(demur.LabelSets(rows), loss=loss, cost=0.1)
    profiles = [demur.risk_profile(sets=sets, weights=weights, loss=loss) for sets, weights in rows]
    assert decisions.expected_loss == pytest.approx(
        [min(one.risks + 0.1 * np.arange(5, -1, -1)) for one in profiles]
    )


def test_samples_have_names_and_go_to_files() -> None:
    sets = demur.LabelSets(np.eye(3)[[[0, 0, 1, 2, 0], [1, 1, 1, 1, 1]]], labels=["a", "b", "c"])
    decisions = demur.decide(sets, loss="subset", cost=0.12, output="tags.csv", review_queue="queue.csv")
    assert decisions.to_pandas().iloc[:, :-2].to_dict("list") == {"a": [-1, 0], "b": [-1, 1], "c": [-1, 0]}
    assert pd.read_csv("queue.csv")["probability"].tolist() == pytest.approx([0.6, 0.2, 0.2])
    assert Path("tags.csv").read_text().startswith("a,b,c,")
    with pytest.raises(demur.ArgumentError, match="logits"):
        demur.decide(sets, cost=0.2, logits=True)


def test_frontiers_come_from_the_sets() -> None:
    truth = pd.DataFrame(np.eye(3, dtype=int)[[0] * 4 + [1] * 3 + [2] * 3], columns=["a", "b", "c"])
    sets = demur.LabelSets([ONE_OF_THREE] * 10)
    named = demur.LabelSets([ONE_OF_THREE] * 10, labels=["b", "a", "c"])
    found = [demur.frontiers(given, truth, loss="subset") for given in (sets, named, sets.marginals)]
    assert [one.frontiers[0]["complete_loss"] for one in found] == pytest.approx([0.6, 0.7, 1])
    with pytest.raises(demur.DemurError, match="rows"):
        demur.frontiers(sets, truth[:9], loss="subset")


def test_a_learners_sets_are_stored_and_score_as_their_file_does() -> None:
    data = demur.load_dataset("demo")
    config = CONFIG | {"validation": {"folds": 2, "split": "interleaved"}}
    y, lines = np.asarray(data.y, int), []
    for fold in range(2):
        sets, counts = np.unique(y[1 - fold :: 2], axis=0, return_counts=True)
        lines += [
            [row, n, *one] for row in range(fold, len(y), 2) for one, n in zip(sets, counts, strict=True)
        ]
    pd.DataFrame(lines, columns=["row", "weight", *data.labels]).to_parquet("sets.parquet")
    config |= {"learners": [{"name": "file", "samples": "sets.parquet"}]}
    run = demur.run(config, learners={"object": SeenSets()})
    by_learner = [
        part.drop(columns="learner").reset_index(drop=True) for _, part in run.folds.groupby("learner")
    ]
    pd.testing.assert_frame_equal(*by_learner)
    assert (run.trained, demur.run(config, learners={"object": SeenSets()}).reused) == (2, 2)


def test_a_learner_with_bad_sets_fails_alone() -> None:
    faults = {
        "rows of label sets": lambda sets, counts, rows: [(sets, counts)] * (rows - 1),
        "labels in a set": lambda sets, counts, rows: [(sets[:, 1:], counts)] * rows,
        "the weight -": lambda sets, counts, rows: [(sets, -counts)] * rows,
        "the weight NaN": lambda sets, counts, rows: [(sets, counts * np.nan)] * rows,
        "add up to 0": lambda sets, counts, rows: [(sets, 0 * counts)] * rows,
        "weights have the shape": lambda sets, counts, rows: [(sets, counts[1:])] * rows,
        "give 0 or 1": lambda sets, counts, rows: [sets / 2] * rows,
        "sets by labels": lambda sets, counts, rows: sets[[0] * rows],
        "the first row's": lambda sets, counts, rows: [sets, sets[:, 1:]],
        "not NoneType": lambda sets, counts, rows: None,
        "ZeroDivisionError": lambda sets, counts, rows: 1 / 0,
    }
    learners = {fault: SeenSets(spoil) for fault, spoil in faults.items()}
    with pytest.warns(demur.DemurWarning, match="22 of the jobs failed"):
        run = demur.run(CONFIG | {"learners": ["prior"]}, learners=learners)
    assert all(fault in run.failures[f"demo, {fault}, fold 0"] for fault in faults), run.failures
    assert set(run.summary["learner"]) == {"prior"}
    with pytest.raises(demur.DemurError, match="leave out `calibrate`"):
        demur.run(CONFIG, learners={"sets": demur.Learner(SeenSets(), calibrate="auto")})


def test_the_chain_decides_by_its_sets() -> None:
    X, y = np.zeros((100, 1)), np.eye(3, dtype=int)[[0, 0, 0, 0, 1, 1, 1, 2, 2, 2] * 10]
    model = demur.Classifier("pcc+lr", c=100).fit(X, y)
    assert model.predict_proba(X[:1])[0] == pytest.approx([0.4, 0.3, 0.3], abs=0.01)
    assert model.decide(X[:1], loss="subset", cap=0).answers.tolist() == [[1, 0, 0]]
