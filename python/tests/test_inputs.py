"""Every form of input gives the same answers, or an error that names the cause."""

import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import LABELS, Tickets
from scipy import sparse

import demur

# Multiples of 1/64 are the same in every float type.
SAID = np.random.default_rng(0).integers(0, 65, (700, 4)) / 64
TRUTH = (np.random.default_rng(1).random(SAID.shape) < SAID).astype(int)
EXPECTED = np.where(np.minimum(SAID, 1 - SAID) > 0.2, -1, SAID > 0.5)


def read_only(values: Any) -> Any:
    copy = values.copy()
    copy.flags.writeable = False
    return copy


def unaligned(values: Any) -> Any:
    return np.frombuffer(b"\0" + values.astype(np.float64).tobytes(), offset=1).reshape(values.shape)


FORMS: dict[str, Callable[[Any], Any]] = {
    "float32": lambda values: values.astype(np.float32),
    "float16": lambda values: values.astype(np.float16),
    "big-endian": lambda values: values.astype(">f8"),
    "fortran": np.asfortranarray,
    "slice": lambda values: np.repeat(np.repeat(values, 2, 0), 3, 1)[::2, ::3],
    "backwards": lambda values: values[::-1, ::-1].copy()[::-1, ::-1],
    "read-only": read_only,
    "unaligned": unaligned,
    "objects": lambda values: values.astype(object),
    "lists": lambda values: values.tolist(),
    "masked": np.ma.masked_array,
    "pandas": pd.DataFrame,
    "pandas objects": lambda values: pd.DataFrame(values, columns=LABELS, dtype=object),
    "pandas nullable": lambda values: pd.DataFrame(values, columns=LABELS).convert_dtypes(),
    "polars": lambda values: pl.DataFrame(values, schema=LABELS),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_is_read_alike(form: Callable[[Any], Any]) -> None:
    decisions = demur.decide(form(SAID), cost=0.2)
    assert decisions.answers.dtype == np.int8
    np.testing.assert_array_equal(decisions.answers, EXPECTED)
    wrong = ((EXPECTED != TRUTH) & (EXPECTED >= 0)).sum(axis=1).mean()
    assert demur.evaluate(form(EXPECTED), form(TRUTH)).decided_loss == pytest.approx(wrong)
    model = demur.Classifier().fit(form(SAID), form(TRUTH))
    expected = demur.Classifier().fit(SAID, TRUTH).predict_proba(SAID)
    np.testing.assert_array_equal(model.predict_proba(form(SAID)), expected)


def test_numbers_may_be_text() -> None:
    said, truth = (pd.DataFrame(values, columns=LABELS).astype(str) for values in (SAID, TRUTH))
    np.testing.assert_array_equal(demur.decide(said, cost=0.2), EXPECTED)
    assert demur.evaluate(TRUTH, truth).decided_loss == 0


def test_scikit_learns_list_and_logits() -> None:
    arrays = [np.column_stack([1 - column, column]) for column in SAID.T]
    np.testing.assert_array_equal(demur.decide(arrays, cost=0.2), EXPECTED)
    inner = SAID.clip(1e-9, 1 - 1e-9)
    np.testing.assert_array_equal(demur.decide(np.log(inner / (1 - inner)), cost=0.2, logits=True), EXPECTED)
    with pytest.raises(demur.DataError, match="not all of rows by 2.* use demur.label_probabilities"):
        demur.decide([arrays[0], np.ones((700, 1))], cost=0.2)


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.lil_matrix])
def test_sparse_features(kind: Any) -> None:
    X = np.where(SAID > 0.5, SAID, 0)
    expected = demur.Classifier().fit(X, TRUTH).predict_proba(X)
    model = demur.Classifier().fit(kind(X), kind(TRUTH))
    np.testing.assert_allclose(model.predict_proba(kind(X)), expected, atol=1e-3)


def test_unsorted_and_repeated_sparse_entries_are_summed() -> None:
    X = sparse.csr_matrix(([1.0, 2.0, 3.0], [3, 0, 3], [0, 3]), shape=(1, 4))
    model = demur.Classifier().fit(SAID, TRUTH)
    np.testing.assert_allclose(model.predict_proba(X), model.predict_proba([[2, 0, 0, 4]]))
    assert X.nnz == 3


def test_a_contiguous_array_is_not_copied() -> None:
    said = np.full((100_000, 20), 0.3)
    tracemalloc.start()
    demur.decide(said, cost=0.2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < said.nbytes / 100


def test_many_rows_are_predicted_as_few_are() -> None:
    model = demur.Classifier("ecc+lr", chains=2).fit(SAID, TRUTH)
    many = model.predict_proba(np.tile(SAID, (15, 1)))
    np.testing.assert_array_equal(many, np.tile(model.predict_proba(SAID), (15, 1)))


def test_no_rows() -> None:
    assert demur.decide(pd.DataFrame(SAID, columns=LABELS)[:0], cost=0.2).labels == LABELS
    assert demur.decide(np.empty((0, 3)), cost=0.2).to_pandas().shape == (0, 5)
    assert "0 of 0" in repr(demur.decide(np.empty((0, 3)), loss="f1", cost=0.1))
    assert demur.Classifier().fit(SAID, TRUTH).predict(SAID[:0]).shape == (0, 4)
    for workflow in (demur.calibrate, demur.frontiers, demur.evaluate, demur.Classifier().fit):
        with pytest.raises(demur.DataError, match="rows"):
            workflow(SAID[:0], TRUTH[:0])
    with pytest.raises(demur.DataError, match="rows"):
        demur.tune(SAID[:0], TRUTH[:0], row_budget=0.1)


def changed(values: Any, value: Any) -> Any:
    copy = values.astype(type(value))
    copy[600, 2] = value
    return copy


def with_word(values: Any) -> Any:
    frame = pd.DataFrame(values, columns=LABELS, dtype=object)
    frame.iloc[600, 2] = "high"
    return frame


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: demur.decide(changed(SAID, np.nan), cost=0.2),
            'row index 600, column "y3": "NaN" is no number',
        ),
        (lambda: demur.decide(changed(SAID, 7.5), cost=0.2), '"7.5" is no probability'),
        (lambda: demur.decide(SAID * 8 - 4, cost=0.2), "`logits=True`"),
        (
            lambda: demur.decide(with_word(SAID), cost=0.2),
            'row 601, column "legal": "high" is not a number',
        ),
        (lambda: demur.decide(SAID[0], cost=0.2), r"has the shape \(4,\)"),
        (lambda: demur.decide(SAID[:, :0], cost=0.2), r"has the shape \(700, 0\)"),
        (lambda: demur.decide(np.zeros((2, 3, 4)), cost=0.2), r"has the shape \(2, 3, 4\)"),
        (lambda: demur.decide([[0.1, 0.2], [0.3]], cost=0.2), "not equally long"),
        (lambda: demur.decide(SAID + 0j, cost=0.2), "Complex"),
        (
            lambda: demur.decide(pd.DataFrame(SAID, columns=list("abca")), cost=0.2),
            'column "a": two columns have this name',
        ),
        (lambda: demur.decide(SAID, cost=0.2, labels=["a"]), "4 columns for 1 labels"),
        (lambda: demur.evaluate(SAID, TRUTH), "predictions: row index 0, column index 0 has"),
        (lambda: demur.evaluate(EXPECTED, 2 * TRUTH - 1), '"-1" is no value for a label'),
        (lambda: demur.evaluate(EXPECTED, TRUTH[1:]), "699 rows"),
        (lambda: demur.evaluate(EXPECTED, TRUTH[:, 1:]), "3 columns for 4 labels"),
        (lambda: demur.tune(changed(SAID, np.inf), TRUTH, row_budget=0.1), "row index 600"),
        (lambda: demur.tune(SAID, TRUTH, row_budget=0.1, groups=[1, 2]), "`groups` has the shape"),
        (lambda: demur.Classifier().fit(changed(SAID, np.inf), TRUTH), "x3.*inf"),
        (lambda: demur.Classifier().fit(SAID, TRUTH[1:]), "X has 700 rows, and y has 699"),
        (lambda: demur.Classifier().fit(with_word(SAID), TRUTH), 'column "legal": "high"'),
        (lambda: demur.Policy(cost=0.2).decide_one({"bug": float("nan")}), 'probability of "bug" is NaN'),
        (lambda: demur.Policy(cost=0.2).decide_one(SAID), "give one row"),
        (lambda: demur.Policy(cost=0.2).decide_one([]), "at least 1 label"),
    ],
)
def test_bad_data_names_its_cause(call: Callable[[], Any], message: str) -> None:
    with pytest.raises(demur.DataError, match=message):
        call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: demur.decide(SAID), "give `cost=` or a policy"),
        (lambda: demur.decide(SAID, cost=-1), "`cost` cannot be -1"),
        (lambda: demur.decide(SAID, cost=0.2, loss="haming"), 'did you mean "hamming"'),
        (lambda: demur.decide(SAID, cost=0.2, cap=-1), "`cap` cannot be -1"),
        (lambda: demur.decide(SAID, demur.Policy(cost=0.2), cost=0.1), "`cost` cannot be too"),
        (lambda: demur.decide(SAID, cost=0.2, lables=["a"]), "did you mean `labels`"),
        (lambda: demur.Policy(cost=0.2, lose="f1"), "no argument `lose`"),
        (lambda: demur.tune(SAID, TRUTH, row_budget=0.1, cost=0.2), "cost"),
        (lambda: demur.decide(SAID, cost=0.2, audit=0.1), "needs `review_sheet=`"),
        (lambda: demur.decide(None, cost=0.2), "must be an array, a frame or a path"),
        (lambda: demur.Policy(penalty="row", cost=0.2, open_cost=0.1), "already charges for opening a row"),
        (lambda: demur.tune(SAID, TRUTH), "without a target"),
        (lambda: demur.tune(SAID, TRUTH, min_precision=95), "95"),
        (lambda: demur.Classifier("ecc+rf").fit(SAID, TRUTH), "ecc\\+lr"),
        (lambda: demur.Classifier(chains=3).fit(SAID, TRUTH), "chains"),
        (lambda: demur.Classifier(c=object()).fit(SAID, TRUTH), "`c` cannot be"),  # type: ignore[arg-type]
    ],
)
def test_a_wrong_argument_is_named(call: Callable[[], Any], message: str) -> None:
    with pytest.raises(demur.ArgumentError, match=message):
        call()


def test_numpys_numbers_serve_as_arguments() -> None:
    arguments: dict[str, Any] = {"cost": np.float32(0.25), "cap": np.int64(2)}
    assert demur.Policy(**arguments) == demur.Policy(cost=0.25, cap=2)


@pytest.mark.parametrize(
    "load", [demur.Policy.load, demur.Calibration.load, demur.Classifier.load, demur.load_dataset, demur.run]
)
def test_a_missing_file_is_a_file_error(load: Callable[[str], Any]) -> None:
    with pytest.raises(demur.FileError, match="absent.csv"):
        load("./absent.csv")


def test_frames_keep_their_index_names_and_identifiers(tickets: Tickets) -> None:
    said = tickets.said.assign(subject="a text", user_id=7).set_axis(
        [3, 1, 2, 0, "subject", "user_id"], axis=1
    )
    frame = demur.decide(said, cost=0.2).to_pandas()
    assert frame.index.equals(said.index)
    assert list(frame.columns) == ["subject", "user_id", 3, 1, 2, 0, "abstained", "expected_loss"]
    assert frame["user_id"].dtype == np.int64
    polars = demur.decide(pl.from_pandas(tickets.said.reset_index()), cost=0.2).to_polars()
    assert polars.columns == ["ticket", *LABELS, "abstained", "expected_loss"]
    np.testing.assert_array_equal(polars[LABELS], frame[[3, 1, 2, 0]])


def test_frames_are_matched_by_names_and_index(tickets: Tickets) -> None:
    def scores(said: Any, truth: Any, **read: Any) -> Any:
        return demur.evaluate(demur.decide(said, cost=0.2), truth, **read).counts

    def shuffled(frame: Any) -> Any:
        return frame.sample(frac=1, random_state=0)[frame.columns[::-1]]

    said, truth = tickets.said, tickets.truth
    expected = scores(said.to_numpy(), truth.to_numpy())
    assert scores(said, shuffled(truth)) == expected
    assert scores(said, shuffled(tickets.X.join(truth == 1))) == expected
    assert scores(said.rename_axis(None), shuffled(truth.rename_axis(None))) == expected
    assert scores(pl.from_pandas(said.reset_index()), shuffled(truth)) == expected
    assert scores(said.to_numpy(), truth) == scores(said, truth.to_numpy()) == expected

    # An index that only counts may be the rows' identity, or no more than pandas' default.
    said, truth = said.reset_index(drop=True), shuffled(truth.reset_index(drop=True))
    with pytest.raises(demur.DataError, match='give `id="index"`'):
        scores(said, truth)
    assert scores(said, truth, id="index") == expected


def test_nothing_is_left_unmatched_in_silence(tickets: Tickets) -> None:
    decisions = demur.decide(tickets.said, cost=0.2)
    with pytest.raises(demur.DataError, match="legal"):
        demur.evaluate(decisions, tickets.truth.drop(columns="legal"))
    with pytest.warns(demur.DemurWarning, match="refund"):
        demur.evaluate(decisions, tickets.truth.assign(refund=1))
    with pytest.warns(demur.DemurWarning, match="1400") as caught:
        demur.evaluate(decisions, tickets.truth[:1400])
    assert caught[0].filename == __file__
    with pytest.raises(demur.DataError, match="both have"):
        demur.evaluate(decisions, pd.concat([tickets.truth, tickets.truth[:1]]))
    with pytest.raises(demur.DataError, match="different orders"):
        demur.Classifier().fit(tickets.X, tickets.truth[::-1])
    policy = demur.tune(tickets.said, tickets.truth, row_budget=0.2).policy
    assert policy is not None
    with pytest.raises(demur.DataError, match="legal"):
        policy.decide_one({"billing": 0.1, "login": 0.2, "bug": 0.3})
    with pytest.raises(demur.DataError, match="expected 4 probabilities in a row, and got 2"):
        policy.decide_one([0.1, 0.2])


def test_pandas_na_is_missing_outside_a_frame_too() -> None:
    truth = pd.DataFrame(TRUTH, dtype="Int8")
    truth.iloc[:5, 0] = pd.NA
    with pytest.warns(demur.DemurWarning, match="5 of the 2800 true labels"):
        assert demur.evaluate(TRUTH, truth.to_numpy()).decided_loss == 0
    said = pd.DataFrame(SAID[:2], pd.Index([7, None], dtype="Int64"), LABELS)
    demur.decide(said, cost=0.2, output="decisions.csv")
    assert [line.split(",")[0] for line in Path("decisions.csv").read_text().splitlines()] == ["", "7", ""]


def test_identifiers_with_gaps_and_times_are_no_labels() -> None:
    said = pd.DataFrame({"user_id": pd.array([2**60 + 1, None], "Int64"), "bug": [0.9, 0.1]})
    said["at"] = pd.date_range("2020", periods=2, unit="ns")
    for frame in (said, pl.from_pandas(said)):
        decisions = demur.decide(frame, cost=0.2)
        assert decisions.labels == ["bug"]
        assert decisions.to_polars()["user_id"].to_list() == [2**60 + 1, None]


@pytest.mark.parametrize("kind", [pl.Categorical, pl.Enum(["1", "2", "3"])])
def test_polars_categories_are_nominal(kind: Any) -> None:
    X, y = pl.DataFrame({"plan": pl.Series(["1", "2", "3"] * 50, dtype=kind)}), [[0], [1], [0]] * 50
    assert demur.Classifier().fit(X, y).score(X, y) == 1


def test_labels_may_be_numbers() -> None:
    assert demur.decide(SAID, cost=0.2, labels=np.arange(5, 9)).labels == ["5", "6", "7", "8"]
    np.testing.assert_array_equal(
        demur.decide(pd.DataFrame(SAID), cost=0.2, labels=[2, 0]), EXPECTED[:, [2, 0]]
    )
