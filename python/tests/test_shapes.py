"""What a file may hold, Python takes too, and frames follow the rules of files."""

import json
import os
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pytest

import demur

NAMES = ["billing", "login", "refund"]
SAID = np.array([[0.95, 0.1, 0.4], [0.05, 0.9, 0.02], [0.85, 0.7, 0.1], [0.1, 0.05, 0.92]])
EXPECTED = [[1, 0, -1], [0, 1, 0], [1, -1, 0], [0, 0, 1]]
TRUTH = [[1, 0, 1], [0, 1, 0], [1, 1, 0], [0, 0, 1]]
TAGS = [["billing", "refund"], ["login"], ["billing", "login"], ["refund"]]
PAIRS = np.stack([1 - SAID, SAID], axis=2)
RANKED = [sorted(zip(NAMES, row.tolist(), strict=True), key=lambda pair: -pair[1]) for row in SAID]
ZERO_SHOT = [{"labels": [name for name, _ in row], "scores": [score for _, score in row]} for row in RANKED]
RECORDS = [[{"label": name, "score": score} for name, score in row] for row in RANKED]
BY_NAME = [dict(zip(NAMES, row, strict=True)) for row in SAID]
NESTED = [{"id": "abcd"[at], "result": {"text": "a", **row}} for at, row in enumerate(ZERO_SHOT)]
OPEN = pd.DataFrame({"id": ["a", "b"], "a": [0.5, 0.5]})

SHAPES = {
    "dict of lists": dict(zip(NAMES, SAID.T.tolist(), strict=True)),
    "dict of arrays": dict(zip(NAMES, SAID.T, strict=True)),
    "list of dicts": BY_NAME,
    "names beside scores": ZERO_SHOT,
    "the same in pandas": pd.DataFrame(ZERO_SHOT),
    "the same in polars": pl.DataFrame(ZERO_SHOT),
    "beside other fractions": [row | {"latency": 0.31, "cost": 0.02} for row in ZERO_SHOT],
    "nested": NESTED,
    "nested in pandas": pd.DataFrame(NESTED),
    "nested in polars": pl.DataFrame(NESTED),
    "nested records": [{"result": {"text": "a", "said": row}} for row in RECORDS],
    "wrapped": [{"results": [{"flagged": True, "scores": row}]} for row in BY_NAME],
    "records": RECORDS,
    "a column of records": pl.DataFrame({"id": list("abcd"), "said": RECORDS}),
    "a column of dicts": pd.DataFrame({"id": list("abcd"), "said": BY_NAME}),
    "pairs of a name and a score": RANKED,
}


@pytest.mark.parametrize("given", SHAPES.values(), ids=SHAPES)
def test_scores_with_names(given: Any) -> None:
    assert demur.decide(given, cost=0.2).to_pandas()[NAMES].to_numpy().tolist() == EXPECTED


def test_a_long_frame_and_a_column_of_vectors() -> None:
    wide = pd.DataFrame(SAID, columns=NAMES).assign(id=list("abcd"))
    decisions = demur.decide(wide.melt("id")[::-1], cost=0.2, long="id,variable,value")
    assert decisions.to_pandas().set_index("id").sort_index()[NAMES].to_numpy().tolist() == EXPECTED
    assert (
        demur.decide(pd.DataFrame({"id": list("abcd"), "p": list(SAID)}), cost=0.2).answers.tolist()
        == EXPECTED
    )


@pytest.mark.parametrize("pairs", [PAIRS, PAIRS.tolist(), PAIRS.transpose(1, 0, 2)])
def test_pairs_are_read_only_if_it_is_known_which_way_the_rows_run(pairs: Any) -> None:
    assert demur.decide(pairs, cost=0.2, labels=NAMES).answers.tolist() == EXPECTED
    assert demur.frontiers(pairs, TRUTH).areas == demur.frontiers(SAID, TRUTH).areas
    with pytest.raises(demur.DataError, match="which way the rows run"):
        demur.decide(pairs, cost=0.2)
    with pytest.raises(demur.DataError, match="which way the rows run"):
        demur.decide(np.array(pairs)[:3, :3], cost=0.2, labels=NAMES)


def test_pairs_must_sum_to_one() -> None:
    two = SAID[:, :2]
    for given in ([two[:2], two[2:]], ((two > 0.5).astype(int).tolist(), two)):
        with pytest.raises(demur.DataError, match="do not sum to 1"):
            demur.decide(given, cost=0.2)


def test_a_frame_is_warned_of_as_its_file_is() -> None:
    frame = pd.DataFrame(
        {"clip": list("abcd"), "start_time": [0.0, 3.0, 6.0, 9.0], "wren": [2.5, -1.5, 0.2, 4.0]}
    )
    frame.to_parquet("clips.parquet")
    for given in (frame, "clips.parquet"):
        with pytest.warns(demur.DemurWarning, match='might be identifiers: "start_time"'):
            demur.decide(given, cost=0.2, logits=True)


def test_lists_of_labels_are_a_truth_predictions_and_y() -> None:
    named = pd.DataFrame(TRUTH, columns=NAMES)
    assert demur.evaluate(TRUTH, [[0, 2], [1], [0, 1], [2]]).label_error == 0
    for tags in (TAGS, [set(row) for row in TAGS], pd.Series(TAGS), pl.Series("tags", TAGS)):
        assert demur.evaluate(named, tags).label_error == demur.evaluate(tags, named).label_error == 0
    expected = demur.Classifier().fit(SAID, TRUTH).predict_proba(SAID)
    for y in (TAGS, pd.Series(TAGS), pd.DataFrame({"tags": [";".join(row) for row in TAGS]})):
        model = demur.Classifier().fit(SAID, y)
        assert model.labels_ == NAMES
        np.testing.assert_array_equal(model.predict_proba(SAID), expected)
    with pytest.raises(demur.DataError, match="name the columns"):
        demur.evaluate(TRUTH, TAGS)
    with pytest.raises(demur.DataError, match="not equally long"):
        demur.evaluate(TRUTH, [*TRUTH[:3], [0, 1]])


def test_one_row_in_every_shape() -> None:
    policy = demur.Policy(cost=0.2)
    assert policy.decide_one(SAID[:1]) == policy.decide_one(SAID[:1].tolist()) == EXPECTED[0]
    for row in (RECORDS[0], RECORDS[:1], RANKED[0], pd.Series(BY_NAME[0])):
        assert policy.decide_one(row) == dict(zip(NAMES, EXPECTED[0], strict=True))


@pytest.mark.parametrize(
    "ids",
    [
        [2**53 + 1, 2**53 + 2],
        np.array([2**64 - 1, 2**64 - 2], np.uint64),
        [Decimal(10**20 + 1), Decimal(10**20 + 2)],
        pd.Categorical([2**60 + 1, 2**60 + 2]),
        ["007", "7"],
    ],
)
def test_an_identifier_never_passes_through_a_float(ids: Any) -> None:
    demur.decide(OPEN.assign(id=ids), cost=0.2, id="id", output="decisions.csv")
    assert pd.read_csv("decisions.csv", dtype=str)["id"].tolist() == [str(key) for key in ids]


@pytest.mark.parametrize("ids", [[2**60 + 1, None], [2**70 + 1, 2**70 + 2], [2**70 + 1, None]])
def test_identifiers_come_back_whole(ids: list[int | None]) -> None:
    columns = {"id": ids, "a": [0.9, 0.1]}
    for given in (columns, pl.DataFrame(columns)):
        decisions = demur.decide(given, cost=0.2, id="id")
        assert decisions.to_pandas()["id"].tolist() == decisions.to_polars()["id"].to_list() == ids


def test_one_rows_records_are_not_decided_as_a_label_called_score() -> None:
    with pytest.raises(demur.DataError, match="a list of their own"):
        demur.decide(RECORDS[0], cost=0.2)
    assert demur.decide(RECORDS[:1], cost=0.2).answers.tolist() == EXPECTED[:1]


def test_times_match_as_times() -> None:
    days = pd.DataFrame({"a": [0.5, 0.5]}, pd.DatetimeIndex(["2024-01-05", "2024-01-06"], name="day"))
    hours = pl.DataFrame({"at": np.array(["2024-01-05T10", "2024-01-05T11"], "M8[us]"), "a": [0.5, 0.5]})
    for said, answers in [
        (days, days.assign(a=[1, 0])[::-1]),
        (days, pl.DataFrame({"day": [date(2024, 1, 6), date(2024, 1, 5)], "a": [0, 1]})),
        (hours, hours.with_columns(a=pl.Series([1, 0])).reverse()),
        (hours, pd.DataFrame({"at": ["2024-01-05T11:00:00", "2024-01-05T10:00:00"], "a": [0, 1]})),
    ]:
        assert demur.merge(demur.decide(said, cost=0.2), answers).answers.tolist() == [[1], [0]]


@pytest.mark.filterwarnings("ignore:.*is read as categories")
def test_text_stays_text() -> None:
    data = pd.DataFrame({"id": ["a", "b"], "zip": pd.Categorical(["02134", "90210"])})
    demur.merge(demur.decide(OPEN, cost=0.2), OPEN.assign(a=[1, 0]), data=data, output="merged.parquet")
    assert pd.read_parquet("merged.parquet")["zip"].tolist() == ["02134", "90210"]

    X, y = pd.DataFrame({"zip": ["02134", "90210", "10001"] * 20}), pd.DataFrame({"a": [0, 0, 1] * 20})
    X.join(y).to_parquet("rows.parquet")
    expected = demur.Classifier().fit("rows.parquet", labels=["a"]).predict_proba(X)
    for model in (demur.Classifier().fit(X, y), demur.Classifier().fit(X.join(y), labels=["a"])):
        assert model.score(X, y) == 1
        np.testing.assert_array_equal(model.predict_proba(X), expected)


@pytest.mark.filterwarnings("ignore:.*every feature is missing")
def test_a_category_is_the_same_as_a_float() -> None:
    model = demur.Classifier().fit(
        pd.DataFrame({"f": pd.Series([1, 2, None] * 20).astype("category")}), [[1], [0], [0]] * 20
    )
    for column in ([1, 2], [1.0, 2.0]):
        assert model.predict(pd.DataFrame({"f": column})).tolist() == [[1], [0]]


def test_any_frame_has_columns_to_show() -> None:
    shown = pl.DataFrame({"id": ["b", "a"], "text": ["v", "u\rw"], "embedding": [[1.0, 2], [3.0, 4]]})
    for frame in (shown, shown.to_pandas()):
        demur.decide(OPEN, cost=0.2, review_sheet="sheet.csv", show="text", show_from=frame)
        assert pd.read_csv("sheet.csv").set_index("id")["text"].to_dict() == {"a": "u\rw", "b": "v"}
    assert [path.name for path in Path().glob("*")] == ["sheet.csv"]


def test_a_pipe_is_read_once_for_both_the_file_and_the_result() -> None:
    reading, writing = os.pipe()
    os.write(writing, "\n".join(json.dumps(row) for row in BY_NAME).encode())
    os.close(writing)
    assert demur.decide(f"/dev/fd/{reading}", cost=0.2, output="decisions.csv").answers.tolist() == EXPECTED
    os.close(reading)
    assert pd.read_csv("decisions.csv")["abstained"].tolist() == [1, 0, 1, 0]
