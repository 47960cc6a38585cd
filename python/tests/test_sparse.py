"""SciPy's sparse matrices, and answers as lists. The scores are synthetic."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import demur

RANDOM = np.random.default_rng(0)
SAID = RANDOM.random((1500, 8)) * (RANDOM.random((1500, 8)) < 0.3)
TRUTH = (RANDOM.random(SAID.shape) < 0.01 + 0.95 * SAID).astype(int)


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.dok_array])
@pytest.mark.parametrize(
    "rule", [{"cost": 0.2}, {"cost": "0.5/K", "loss": "f1", "penalty": "par", "zero_division": 0}]
)
def test_sparse_matrices_give_the_dense_results(kind: Any, rule: dict[str, Any]) -> None:
    dense, listed = demur.decide(SAID, **rule), demur.decide(kind(SAID), **rule)
    answers: Any = listed.answers
    assert sparse.issparse(answers)
    assert np.array_equal(answers.toarray(), dense.answers)
    assert np.array_equal(pickle.loads(pickle.dumps(listed)), dense.answers)
    assert np.array_equal(listed.abstained, dense.abstained)
    assert np.allclose(listed.expected_loss, dense.expected_loss, rtol=0, atol=1e-12)
    scores = str(demur.evaluate(dense, TRUTH, **rule))
    for predictions, truth in [(listed, kind(TRUTH)), (answers, TRUTH), (dense, kind(TRUTH))]:
        assert str(demur.evaluate(predictions, truth, **rule)) == scores


def test_an_unlisted_label_stays_at_zero() -> None:
    said = sparse.csr_array(SAID)
    calibration = demur.calibrate(said, sparse.csr_array(TRUTH)).calibration
    assert not np.asarray(demur.decide(said, cost=0.001, calibration=calibration))[SAID == 0].any()
    assert not np.asarray(demur.decide(said, cost=0.2, logits=True, labels=list("abcdefgh")))[SAID == 0].any()
    with pytest.raises(demur.DemurError, match="the joint calibrator needs a score for every label"):
        demur.calibrate(said, TRUTH, method="joint")


def test_very_many_labels_are_tuned_and_decided_without_a_dense_array() -> None:
    rows, labels = np.nonzero(SAID)
    said = sparse.csr_array((SAID[rows, labels], (rows, labels * 20_000 + rows)), (1500, 200_000))
    truth = sparse.csr_array((TRUTH[rows, labels], (rows, labels * 20_000 + rows)), said.shape)
    policy = demur.tune(said, truth, min_precision=0.8).policy
    assert policy is not None
    decisions = policy.decide(said)
    assert demur.evaluate(decisions, truth, policy).precision > 0.8
    with pytest.raises(demur.DataError, match="demur's own answers"):
        demur.tune(said, decisions.answers, min_precision=0.8)


def test_lists_go_through_a_sheet_and_a_merge(tmp_path: Path) -> None:
    said = pd.DataFrame({"id": ["t1", "t2"], "a,b": [0.9, 0.5], "c": [0.4, 0.1]})
    decisions = demur.decide(said, cost=0.2, lists=True, output=tmp_path / "d.parquet")
    expected = {"id": ["t1", "t2"], "applied": [["a,b"], []], "to_review": [["c"], ["a,b"]]}
    expected |= {"abstained": [1, 1], "expected_loss": decisions.expected_loss.tolist()}
    assert decisions.to_pandas().to_dict("list") == decisions.to_polars().to_dict(as_series=False) == expected
    assert pd.read_parquet(tmp_path / "d.parquet")["to_review"].map(list).tolist() == expected["to_review"]
    assert "Left for review: 50.0% of the labels (2 of 4)" in repr(decisions)

    answers = pd.DataFrame({"id": ["t1"], "c": ["yes"]})
    for given in [decisions, decisions.to_pandas(), tmp_path / "d.parquet"]:
        merged = demur.merge(given, answers)
        assert (merged.applied, merged.to_review) == ([["a,b", "c"], []], [[], ["a,b"]])
        assert merged.to_pandas()["reviewed_labels"].tolist() == ['["c"]', "[]"]


def test_a_sparse_truth_has_only_the_values_of_labels() -> None:
    with pytest.raises(demur.DataError, match='"2" is no value for a label'):
        demur.evaluate(demur.decide(SAID, cost=0.2), sparse.csr_array(2 * TRUTH))
    with pytest.raises(demur.DataError, match="is no probability"):
        demur.decide(sparse.csr_array(3 * SAID), cost=0.2)


def test_lists_of_names_are_not_matched_with_an_array_by_position() -> None:
    said = sparse.hstack([sparse.csr_array(SAID)] * 2)
    with pytest.raises(demur.DataError, match="no order that the truth could follow"):
        demur.evaluate(demur.decide(said, cost=0.2).to_pandas(), np.hstack([TRUTH] * 2))


def test_a_sparse_ranking_is_scored_as_its_dense_twin() -> None:
    positions = np.argsort(np.argsort(-SAID), axis=1) + 1
    dense, listed = (
        demur.evaluate(one, TRUTH, loss="rank") for one in (positions, sparse.csr_matrix(positions))
    )
    assert listed.decided_loss == dense.decided_loss > 0
