"""No false guarantee and no lost answer, from frames, arrays and paths. All rows are synthetic."""

import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import LABELS, Tickets, make_tickets
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import demur


def tuned(said: Any, truth: Any, **keywords: Any) -> demur.Policy:
    policy = demur.tune(said, truth, **keywords).policy
    assert policy is not None
    return policy


def sparse_labels(rows: int = 3000) -> tuple[Any, Any]:
    """Calibrated scores, and a truth in which most rows have no label."""
    random = np.random.default_rng(1)
    index = pd.Index([f"t{row}" for row in range(rows)], name="id")
    said = pd.DataFrame(random.beta(0.12, 0.9, (rows, 4)), index, list("abcd"))
    return said, (random.random(said.shape) < said).astype(int)


def lines(frame: Any) -> Any:
    return frame.rename_axis(columns="label").stack().rename("score").reset_index()


def best_three(rows: int) -> tuple[list[dict[str, Any]], Any]:
    """The model only ever names 10 labels, and most rows have another too."""
    random, scores, tags = np.random.default_rng(2), [], []
    for row in range(rows):
        names, said = [f"l{at}" for at in random.choice(10, 3, replace=False)], random.beta(0.4, 0.4, 3)
        scores.append({"id": f"t{row}", "labels": names, "scores": said.tolist()})
        rare = [f"l{random.integers(10, 40)}"] if random.random() < 0.8 else []
        tags.append([name for name, p in zip(names, said, strict=True) if random.random() < p] + rare)
    return scores, pd.DataFrame({"id": [row["id"] for row in scores], "tags": tags})


def test_rows_without_a_truth_must_be_explained() -> None:
    said, truth = sparse_labels()
    goal: dict[str, Any] = {"max_label_error": 0.05, "calibrate": None}
    expected = tuned(said, truth, **goal)
    listed = lines(truth).query("score == 1")[["id", "label"]]
    forms: list[tuple[Any, dict[str, Any]]] = [(listed, {"long": "id,label"}), (truth[truth.any(axis=1)], {})]
    for given, read in forms:
        with pytest.raises(demur.DataError, match='`rows_without_truth="no-labels"`'):
            demur.tune(said, given, **goal, **read)
        with pytest.raises(demur.DataError, match="rows_without_truth"):
            demur.calibrate(said, given, **read)
        with pytest.raises(demur.DataError, match="rows_without_truth"):
            demur.check(expected.decide(said), given, expected, **read)
        read["rows_without_truth"] = "no-labels"
        assert tuned(said, given, **goal, **read).cost == expected.cost
        decisions = expected.decide(said)
        assert demur.evaluate(decisions, given, **read).counts == demur.evaluate(decisions, truth).counts
        assert demur.frontiers(said, given, **read).areas == demur.frontiers(said, truth).areas
    sample = tuned(said, truth[:2000], rows_without_truth="not-sampled", **goal)
    assert sample.cost == tuned(said[:2000], truth[:2000], **goal).cost


@pytest.mark.parametrize("form", [lambda frame: frame, np.asarray, lambda frame: frame.astype("Int8")])
def test_ones_among_blanks_must_be_explained(form: Any) -> None:
    said, truth = sparse_labels()
    ticked = truth.where(truth == 1)
    ticked.iloc[int(np.argmin(truth["a"])), 0] = 0
    goal: dict[str, Any] = {"max_label_error": 0.05, "calibrate": None}
    with pytest.raises(demur.DataError, match='`label_values="blank=0"`'):
        demur.tune(said, form(ticked), **goal)
    assert tuned(said, form(ticked), label_values="blank=0", **goal).cost == tuned(said, truth, **goal).cost

    ticked = truth.where((truth == 1) | (np.arange(len(truth)) % 2 == 0)[:, None])
    ticked["a"] = truth["a"]
    gaps = demur.evaluate(demur.decide(said, cost=0.2), form(ticked), label_values="blank=missing")
    assert gaps.counts != demur.evaluate(demur.decide(said, cost=0.2), truth).counts


@pytest.mark.filterwarnings("ignore::demur.DemurWarning")
def test_rows_without_a_detection_count_or_are_refused() -> None:
    said, truth = sparse_labels()
    found = lines(said).query("score > 0.5")
    keys: dict[str, Any] = {"long": "id,label,score", "min_recall": 0.9, "calibrate": None}
    with pytest.raises(demur.DataError, match='`rows_without_scores="no-labels"`'):
        demur.tune(found, truth, **keys)
    assert (truth * (said > 0.5)).sum().sum() < 0.7 * truth.sum().sum()
    tuning = demur.tune(found, truth, rows_without_scores="no-labels", **keys)
    assert tuning.rows == len(truth)
    if tuning.policy is not None:
        answers = tuning.policy.decide(said.where(said > 0.5, 0)).answers
        assert (answers[truth.to_numpy() == 1] != 0).mean() >= 0.9


@pytest.mark.filterwarnings("ignore::demur.DemurWarning")
def test_labels_that_the_model_never_names_are_misses() -> None:
    scores, truth = best_three(2000)
    assert not demur.tune(scores, truth, labels="list:tags", min_recall=0.9).certified
    decisions = demur.decide(scores, cost=0.5)
    applied = [set(np.array(decisions.labels)[row == 1]) for row in decisions.answers]
    found = sum(len(own & set(tags)) for own, tags in zip(applied, truth["tags"], strict=True))
    recall = 1 - demur.evaluate(decisions, truth, labels="list:tags").missed_positives
    assert recall == pytest.approx(found / truth["tags"].map(len).sum())


@pytest.mark.filterwarnings("ignore::demur.DemurWarning")
def test_under_a_policy_unlisted_labels_are_0_and_unknown_ones_go_to_review() -> None:
    scores, truth = best_three(2000)
    policy = pickle.loads(
        pickle.dumps(tuned(scores, truth, labels="list:tags", min_precision=0.9, calibrate=None))
    )
    expected = dict.fromkeys(policy.labels, 0) | {"l1": 1, "new": -1}
    records = [{"label": "l1", "score": 0.9999}, {"label": "new", "score": 0.99}]
    for row in ({"l1": 0.9999, "new": 0.99}, records, [records], [("l1", 0.9999), ("new", 0.99)]):
        assert policy.decide_one(row) == expected
    decisions = policy.decide([records])
    assert dict(zip(decisions.labels, decisions.answers[0], strict=True)) == expected
    assert policy.decide_one([]) == dict.fromkeys(policy.labels, 0)
    logits = demur.decide([[("a", 5.5)], [("b", 5.5)]], cost=0.2, logits=True)
    assert logits.answers.tolist() == [[1, 0], [0, 1]]


@pytest.mark.filterwarnings("ignore::demur.DemurWarning")
def test_a_respelt_label_matches_or_is_refused() -> None:
    said, truth = sparse_labels()
    said.columns = ["self.harm", "b", "c", "d"]
    tags = [list(np.array(["self-harm", "b", "c", "d"])[row == 1]) for row in truth.to_numpy()]
    try:
        policy = tuned(said, pd.DataFrame({"tags": tags}, said.index), labels="list:tags", min_recall=0.85)
    except demur.DataError as error:
        assert "did you mean" in str(error)
    else:
        assert (policy.decide(said).answers[truth["a"] == 1, 0] != 0).mean() > 0.7


def test_skipped_rows_are_asked_about() -> None:
    said, truth = sparse_labels()
    is_skipped = np.arange(len(said)) % 3 == 0
    rows = [
        {
            "id": key,
            "accept": [] if skip else list(truth.columns[row == 1]),
            "answer": "ignore" if skip else "accept",
        }
        for key, row, skip in zip(said.index, truth.to_numpy(), is_skipped, strict=True)
    ]
    with pytest.raises(demur.DataError, match='"ignore"'):
        demur.tune(said, rows, labels="list:accept", max_label_error=0.08)


def test_nothing_is_its_own_truth(tickets: Tickets) -> None:
    truth, both = tickets.truth, tickets.said.add_prefix("prob.").join(tickets.truth.add_prefix("truth."))
    array, polars = truth.to_numpy(), pl.from_pandas(truth.reset_index())
    cases: list[tuple[Any, Any, dict[str, Any]]] = [
        (truth, truth, {}),
        (array, array, {}),
        (array[:, :2], array[:, :2], {}),
        (truth["bug"], truth["bug"], {}),
        (polars, polars.drop("ticket"), {}),
        (both, both, {"labels": [f"truth.{label}" for label in LABELS]}),
    ]
    for said, given, read in cases:
        with pytest.raises(demur.DataError, match="its own truth"):
            demur.tune(said, given, min_precision=0.9, **read)
    # A model may be right in every row.
    assert demur.tune(array[:, :2].copy(), array[:, :2], min_precision=0.9, calibrate=None).certified


def test_scores_of_training_rows_certify_nothing() -> None:
    random = np.random.default_rng(0)
    X, new = random.normal(size=(2, 2000, 3))  # synthetic
    y, truth = (rows + random.logistic(size=rows.shape) / 4 > 0 for rows in (X, new))
    model = demur.Classifier("br+lr").fit(X, y)
    said = model.predict_proba(X)
    order = random.permutation(2000)
    frames = pd.DataFrame(said), pd.DataFrame(said).iloc[order], pl.DataFrame(said, ["y1", "y2", "y3"])
    for given in (said, said[:500], said.tolist(), *frames):
        with pytest.raises(demur.DataError, match="trained on these rows"):
            demur.tune(given, y[: len(given)], max_label_error=0.2)
    assert demur.tune(said, y, max_label_error=0.2, ignore="score_origin").certified
    held_out = model.predict_proba(new)
    assert demur.tune(held_out, truth, max_label_error=0.2).certified
    assert demur.tune(held_out, truth, max_label_error=0.2, ignore="score_origin").certified
    assert demur.tune(pd.DataFrame(held_out).iloc[order], truth[order], max_label_error=0.2).certified
    both = model.predict_proba(np.vstack([X, new]))
    assert demur.tune(both[2000:], truth, max_label_error=0.2).certified
    with pytest.raises(demur.DataError, match="trained on these rows"):
        demur.tune(both, np.vstack([y, truth]), max_label_error=0.2)


def test_reordering_a_merged_frame_marks_no_other_frame() -> None:
    # pandas' cache of dtypes is empty only in a new process.
    program = """
import demur, numpy as np, pandas as pd
said, draws = np.random.default_rng(0).random((2, 500, 2))
truth = pd.DataFrame(draws < said, columns=["y1", "y2"], dtype=float)
demur.merge(demur.decide(said, cost=0.1), truth).to_pandas().iloc[[3, 1]]
order = np.argsort(said[:, 0])
assert demur.tune(said[order], truth.iloc[order], max_label_error=0.3).certified
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_demurs_own_answers_are_never_a_truth(tickets: Tickets) -> None:
    said, policy = tickets.said, tuned(tickets.said, tickets.truth, max_label_error=0.05)
    # At this cost nothing is left for review, so no -1 gives the answers away.
    decisions = demur.decide(said, cost=0.5, output="decisions.csv")
    merged = demur.merge(decisions, tickets.truth[:5])
    predicted = demur.Classifier().fit(tickets.X, tickets.truth).predict(tickets.X)
    careful = demur.AbstainingClassifier(cost=0.5).fit(tickets.X, tickets.truth)
    decisions.to_pandas().to_csv("frame.csv")
    decisions.to_polars().write_parquet("frame.parquet")
    for own in [
        decisions,
        decisions.to_pandas(),
        decisions.to_pandas()[LABELS[::-1]],
        decisions.to_polars(),
        decisions.to_polars().select(LABELS[::-1]),
        decisions.to_pandas()[LABELS].to_numpy(),
        decisions.answers,
        np.array(decisions.answers),
        np.copy(decisions.answers),
        decisions.answers == 1,
        decisions.to_polars().rename({LABELS[0]: "first"}).drop(LABELS[1]).head(1500),
        pd.DataFrame(decisions.answers),
        merged.to_polars().select(LABELS),
        demur.merge(demur.decide(said, cost=0.2), tickets.truth[:5]).to_polars().select(LABELS),
        decisions.answers.astype(bool)[np.arange(1500)],
        decisions.forced,
        np.asarray(decisions),
        pickle.loads(pickle.dumps(decisions)).answers,
        merged.answers,
        merged.to_pandas()[LABELS],
        merged.to_pandas()[[*LABELS, "review_reason"]],
        predicted,
        careful.predict(tickets.X),
        "decisions.csv",
        pd.read_csv("decisions.csv"),
        "frame.csv",
        "frame.parquet",
    ]:
        with pytest.raises(demur.DataError, match="demur's own answers"):
            demur.tune(said, own, min_precision=0.9)
        with pytest.raises(demur.DataError, match="demur's own answers"):
            demur.calibrate(said, own)
        with pytest.raises(demur.DataError, match="demur's own answers"):
            demur.check(decisions, own, policy)
    for own in (predicted, merged, merged.to_pandas()):
        with pytest.raises(demur.DataError, match="demur's own answers"):
            demur.AbstainingClassifier(min_precision=0.8).fit(tickets.X, own)
    assert demur.tune(said, (said > 0.5).to_numpy(), min_precision=0.9, calibrate=None).certified
    equal = pl.DataFrame(decisions.answers.tolist(), schema=LABELS, orient="row")
    assert demur.tune(said.to_numpy(), equal, min_precision=0.9, calibrate=None).certified
    data = demur.load_dataset("demo")
    assert demur.tune(demur.Classifier().fit(data).predict_proba(data), data, row_budget=0.5).met
    np.save("answers.npy", decisions.answers)
    np.savez("answers.npz", answers=decisions.answers)
    assert np.load("answers.npy").tolist() == decisions.answers.tolist()
    assert demur.evaluate(decisions, decisions).decided_loss == 0
    assert type(decisions.answers.sum()) is np.int64


@pytest.mark.filterwarnings("ignore::demur.DemurWarning")
@pytest.mark.parametrize("form", [lambda frame: frame, np.asarray])
def test_frames_of_a_merge_keep_who_decided(tickets: Tickets, form: Any) -> None:
    policy = tuned(form(tickets.said), form(tickets.truth), max_label_error=0.05)
    decisions = policy.decide(form(tickets.said), review_sheet="sheet.csv", audit=0.1)
    sheet = pd.read_csv("sheet.csv")
    sheet[decisions.labels] = 1 - tickets.truth.to_numpy()[sheet["row_number"] - 1]
    merged = demur.merge(decisions, sheet)
    expected = demur.check(decisions, merged, policy)
    assert expected.status == "broken" and expected.rows == merged.audited.sum()
    merged.to_pandas().to_parquet("merged.parquet")
    for frame in (merged.to_pandas(), merged.to_polars(), "merged.parquet"):
        found = demur.check(decisions, frame, policy)
        assert (found.rows, found.targets) == (expected.rows, expected.targets)
    assert demur.Classifier().fit(tickets.X, merged.to_pandas()).labels_ == decisions.labels


def test_a_calibration_is_not_certified_on_its_own_rows(tickets: Tickets) -> None:
    calibrated = pickle.loads(pickle.dumps(demur.calibrate(tickets.said, tickets.truth, method="isotonic")))
    with pytest.raises(demur.DemurError, match="calibration"):
        demur.tune(tickets.said, tickets.truth, calibration=calibrated, max_label_error=0.1)
    new = make_tickets(1500, seed=1)
    assert demur.tune(new.said, new.truth, calibration=calibrated, max_label_error=0.1).certified


@pytest.mark.filterwarnings("ignore::demur.DemurWarning")
def test_groups_weigh_as_their_rows_do() -> None:
    random = np.random.default_rng(3)
    is_large = random.random(1500) < 0.04
    customer = np.repeat(np.arange(1500), np.where(is_large, 100, 2))
    said = random.beta(0.2, 0.3, (len(customer), 4))
    truth = random.random(said.shape) < np.where(is_large[customer, None], said / 2, said)
    keys: dict[str, Any] = {"groups": customer, "calibrate": None}
    assert not demur.tune(said, truth, min_precision=0.9, **keys).certified
    with pytest.raises(demur.DemurError, match="most rows in a group"):
        demur.tune(said, truth, min_precision=0.4, max_group_rows=50, **keys)

    policy = tuned(said, truth, max_label_error=0.4, max_group_rows=100, **keys)
    assert demur.check(policy.decide(said), truth, policy, groups=customer).status != "broken"
    with pytest.raises(demur.DataError, match="`groups=`"):
        demur.check(policy.decide(said), truth, policy)
    careful = demur.AbstainingClassifier(LogisticRegression(), max_label_error=0.4, max_group_rows=50)
    with pytest.raises(demur.DemurError, match="most rows in a group"):
        careful.fit(said, truth, groups=customer)


def test_the_certificate_is_kept_until_the_rule_is_edited(tickets: Tickets) -> None:
    policy = tuned(tickets.said, tickets.truth, max_label_error=0.05, confidence=0.9)
    assert policy.certificate is not None and policy.certificate["confidence"] == 0.9
    assert demur.Policy(cost=0.2).certificate is None
    policy.save("policy.toml")
    for copy in (pickle.loads(pickle.dumps(policy)), demur.Policy.load("policy.toml")):
        assert copy.certificate == policy.certificate

    Path("edited.toml").write_text(policy.to_toml().replace(f"cost = {policy.cost}", "cost = 0.45"))
    edited = pickle.loads(pickle.dumps(demur.Policy.load("edited.toml")))
    assert edited.cost == 0.45 and edited.certificate is None
    with pytest.warns(demur.DemurWarning, match="no longer certified"):
        edited.decide(tickets.said)
    Path("cut.toml").write_text(policy.to_toml().partition("[certificate")[0])
    with pytest.raises(demur.DataError, match="cut short"):
        demur.Policy.load("cut.toml")


def test_a_sheet_belongs_to_its_decisions() -> None:
    monday = pd.DataFrame({"id": [1, 2], "bug": [0.5, 0.9], "legal": [0.1, 0.45]})
    decisions = demur.decide(monday, cost=0.2, review_sheet="sheet.csv")
    sheet = pd.read_csv("sheet.csv").assign(bug="yes", legal="no")
    for same in (decisions, pickle.loads(pickle.dumps(decisions)), decisions.to_pandas()):
        assert demur.merge(same, sheet).answers.tolist() == [[1, 0], [1, 0]]
    # These leave just the same labels open.
    for other in (demur.decide(monday.assign(bug=[0.4, 0.99]), cost=0.2), demur.decide(monday, cost=0.3)):
        with pytest.raises(demur.DataError, match="other decisions"):
            demur.merge(other, sheet)


def test_any_first_part_of_a_sheet_has_a_fair_part_of_the_audit() -> None:
    new = make_tickets(6000, seed=1)
    decisions = demur.decide(new.said, cost=0.1, review_sheet="sheet.csv", audit=0.2)
    sheet = pd.read_csv("sheet.csv")
    first = sheet[: len(sheet) // 2].query("review_reason.str.contains('audit')")
    priorities = decisions.priority[first["row_number"] - 1]
    assert abs(priorities.mean() - decisions.priority.mean()) < 4 * priorities.std() / len(first) ** 0.5


def test_a_changed_file_is_kept_and_the_caller_is_told(tickets: Tickets) -> None:
    decisions = demur.decide(tickets.said, cost=0.2)
    model = demur.Classifier().fit(tickets.X, tickets.truth)
    writers: dict[str, Any] = {
        "policy.toml": demur.Policy(cost=0.2).save,
        "tags.calibration": demur.calibrate(tickets.said, tickets.truth, method="platt").save,
        "tags.model": model.save,
        "decided.csv": lambda path: demur.decide(tickets.said, cost=0.2, output=path),
        "queue.csv": lambda path: demur.decide(tickets.said, cost=0.2, review_queue=path),
        "predicted.csv": lambda path: model.decide(tickets.X, cost=0.2, output=path),
        "merged.csv": lambda path: demur.merge(decisions, tickets.truth, output=path),
        "plot.svg": lambda path: demur.tune(tickets.said, tickets.truth, row_budget=0.3, plot=path),
    }
    for name, write in writers.items():
        write(name)
        write(name)
        Path(name).write_text(f"id,answer\n1,yes for {name}\n")
        with pytest.warns(demur.DemurWarning, match="kept"):
            write(name)
        assert any(
            f"yes for {name}".encode() in path.read_bytes() for path in Path().glob("*") if path.is_file()
        )


def test_scores_that_are_no_probabilities_are_not_priced(tickets: Tickets) -> None:
    with pytest.raises(demur.ArgumentError, match="no probabilities"):
        demur.AbstainingClassifier(LinearSVC(), cost=0.2, calibrate=False).fit(tickets.X, tickets.truth)
