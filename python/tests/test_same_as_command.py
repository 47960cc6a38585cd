"""Python and the command line give the same results, and open each other's files."""

import json
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import LABELS, Command, Tickets, make_tickets

import demur


def flags(keywords: dict[str, Any]) -> str:
    return " ".join(f"--{key.replace('_', '-')} {value}" for key, value in keywords.items())


def read(path: str) -> Any:
    return pd.read_csv(path, na_values="?")


def answers(path: str) -> Any:
    return read(path)[LABELS].fillna(-1).to_numpy()


@pytest.fixture(autouse=True)
def files(tickets: Tickets, in_own_folder: None) -> None:
    tickets.said.to_csv("said.csv")
    tickets.truth.to_csv("truth.csv")
    tickets.X.join(tickets.truth).to_csv("data.csv", index=False)


@pytest.mark.parametrize(
    "policy",
    [
        {"cost": 0.2},
        {"loss": "f1", "penalty": "par", "cost": "0.5/K", "zero_division": 1},
        {"loss": "rank", "cost": 0.05},
        {"loss": "subset", "penalty": "row", "cost": 0.3},
        {"cost": 0.1, "open_cost": 0.1, "cap": 1},
    ],
)
def test_decisions_and_their_scores(tickets: Tickets, command: Command, policy: dict[str, Any]) -> None:
    command(f"decide said.csv {flags(policy)} -o theirs.csv")
    decisions = demur.decide(tickets.said, **policy, output="ours.csv")
    assert 0 < decisions.abstained.sum() < decisions.answers.size
    np.testing.assert_array_equal(decisions.answers, answers("theirs.csv"))
    np.testing.assert_allclose(decisions.expected_loss, read("theirs.csv")["expected_loss"], atol=1e-12)
    assert Path("ours.csv").read_text() == Path("theirs.csv").read_text()
    np.testing.assert_array_equal(demur.decide("said.csv", **policy).answers, decisions.answers)

    line = f"evaluate theirs.csv --truth truth.csv {flags(policy)}"
    for predictions in (decisions, decisions.to_pandas(), read("theirs.csv"), "theirs.csv"):
        scores = demur.evaluate(predictions, tickets.truth, **policy)
        assert scores.to_dict() == json.loads(command(line + " --json"))
    assert repr(scores) == command(line).rstrip("\n")

    one = demur.Policy(**policy)
    for row in range(20):
        assert one.decide_one(tickets.said.iloc[row].to_numpy()) == decisions.answers[row].tolist()


@pytest.mark.parametrize(
    "goal",
    [
        {"min_precision": 0.9, "min_recall": 0.8, "calibrate": "auto"},
        {"label_budget": 0.2, "loss": "f1", "zero_division": 1, "calibrate": "count"},
        {"max_row_error": 0.25, "penalty": "row", "calibrate": "joint"},
        {"label_recall": 0.8, "calibrate": "platt"},
        {"row_budget": 0.3},
        {"max_label_error": 0.1, "row_effort": 2, "calibrate": "none"},
        {"max_label_error": 0.1, "penalty": "sep"},
    ],
)
def test_policies(tickets: Tickets, command: Command, goal: dict[str, Any]) -> None:
    printed = command(f"tune said.csv --truth truth.csv {flags(goal)} --json -o theirs.toml")
    tuned = demur.tune(tickets.said, tickets.truth.sample(frac=1, random_state=0), **goal)
    assert tuned.to_dict() == json.loads(printed)
    assert tuned.policy is not None
    tuned.policy.save("ours.toml")
    assert Path("ours.toml").read_text() == Path("theirs.toml").read_text()

    command("decide said.csv --policy ours.toml -o decided.csv")
    policy = pickle.loads(pickle.dumps(demur.Policy.load("theirs.toml")))
    np.testing.assert_array_equal(policy.decide(tickets.said[LABELS[::-1]]).answers, answers("decided.csv"))
    for row in range(20):
        by_name = policy.decide_one(tickets.said[LABELS[::-1]].iloc[row].to_dict())
        assert [by_name[label] for label in LABELS] == answers("decided.csv")[row].tolist()


def test_groups_in_every_form(tickets: Tickets, command: Command) -> None:
    customer = np.arange(len(tickets.said)) // 3
    tickets.said.assign(customer=customer).to_csv("grouped.csv")
    line = "tune grouped.csv --truth truth.csv --max-label-error 0.1 --calibrate auto --group customer --json"
    expected = json.loads(command(line))
    for said, truth, groups in [
        (tickets.said, tickets.truth, customer),
        (tickets.said.to_numpy(), tickets.truth, pd.Series(customer)),
        (tickets.said.reset_index(drop=True), tickets.truth.reset_index(drop=True), customer),
        (tickets.said.assign(customer=customer), tickets.truth, "customer"),
        (tickets.said, tickets.truth.assign(customer=customer), "customer"),
        ("grouped.csv", "truth.csv", "customer"),
    ]:
        expected["groups"]["column"] = groups if isinstance(groups, str) else "groups"
        assert demur.tune(said, truth, max_label_error=0.1, groups=groups).to_dict() == expected
    assert demur.tune(tickets.said, tickets.truth, max_label_error=0.1).to_dict() != expected


def test_calibrations(tickets: Tickets, command: Command) -> None:
    printed = command("calibrate said.csv --truth truth.csv --method joint --json -o theirs.calibration")
    calibrated = demur.calibrate(tickets.said, tickets.truth, method="joint")
    assert calibrated.to_dict() == json.loads(printed)
    calibrated.save("ours.calibration")
    assert Path("ours.calibration").read_bytes() == Path("theirs.calibration").read_bytes()

    command("decide said.csv --loss subset --cost 0.1 --calibration ours.calibration -o decided.csv")
    for calibration in ("theirs.calibration", pickle.loads(pickle.dumps(calibrated))):
        decisions = demur.decide(tickets.said, loss="subset", cost=0.1, calibration=calibration)
        np.testing.assert_array_equal(decisions.answers, answers("decided.csv"))


@pytest.mark.parametrize(
    ("learner", "settings"),
    [
        ("br+lr", {"c": 0.1, "calibrate": "joint"}),
        ("pcc+lr", {"c": 0.1}),
        ("ecc+lr", {"chains": 3}),
        ("br+svm", {"kernel": "linear", "svm_loss": "squared_hinge"}),
        ("credal", {"s": 3}),
        ("prior", {}),
    ],
)
def test_models(tickets: Tickets, command: Command, learner: str, settings: dict[str, Any]) -> None:
    sets = " ".join(f"--set {key}={value}" for key, value in settings.items())
    command(f"fit data.csv --labels last:4 --learner {learner} {sets} --seed 7 -o theirs.model")
    demur.Classifier(learner, **settings, seed=7).fit(tickets.X, tickets.truth).save("ours.model")
    assert Path("ours.model").read_bytes() == Path("theirs.model").read_bytes()

    policy: dict[str, Any] = {} if learner == "credal" else {"loss": "subset", "cost": 0.1}
    command(f"predict ours.model data.csv {flags(policy)} -o decided.csv")
    model = demur.Classifier.load("theirs.model")
    for X in (tickets.X[list("edcba")], tickets.X.to_numpy(), "data.csv"):
        np.testing.assert_array_equal(model.decide(X, **policy).answers, answers("decided.csv"))
    refitted = demur.Classifier(**model.get_params() | {"seed": 7}).fit("data.csv", labels="last:4")
    np.testing.assert_array_equal(refitted.predict(tickets.X), model.predict(tickets.X))


@pytest.mark.parametrize("settings", [{"calibrate": "joint"}, {"learner": "credal", "s": 20}])
def test_a_classifier_writes_the_files_of_predict(command: Command, settings: dict[str, Any]) -> None:
    # More rows than one batch has.
    tickets, new = make_tickets(500), make_tickets(9000, seed=1)
    model = demur.Classifier(**settings).fit(tickets.X, tickets.truth)
    model.save("tags.model")
    new.X.to_csv("new.csv")
    policy: dict[str, Any] = {"loss": "subset", "cost": 0.1} if "calibrate" in settings else {}
    names = ["output", "review_queue", "review_sheet"]
    theirs = flags(policy | {name: f"theirs-{name}.csv" for name in names})
    command(f"predict tags.model new.csv --id ticket {theirs} --audit 0.1 --seed 3")
    for X, read in [(new.X, {}), ("new.csv", {"id": "ticket"})]:
        ours: dict[str, Any] = {name: Path(f"ours-{name}.csv") for name in names}
        decisions = model.decide(X, **policy, **ours, **read, audit=0.1, seed=3)
        np.testing.assert_array_equal(decisions.answers, answers("theirs-output.csv"))
        for name, path in ours.items():
            assert path.read_text() == Path(f"theirs-{name}.csv").read_text()
            path.unlink()


def test_nominal_features(tickets: Tickets, command: Command) -> None:
    X = tickets.X.assign(plan=np.array(["pro", "free", "team", None])[np.arange(len(tickets.X)) % 4])
    X.join(tickets.truth).to_csv("nominal.csv", index=False)
    command("fit nominal.csv --labels last:4 -o theirs.model")
    command("predict theirs.model nominal.csv --probabilities -o said.csv")
    data = demur.load_dataset("nominal.csv", labels="last:4")
    for model in (demur.Classifier().fit(X, tickets.truth), demur.Classifier().fit(data)):
        for rows in (X, data, data.to_pandas()[0]):
            np.testing.assert_allclose(model.predict_proba(rows), read("said.csv")[LABELS], atol=1e-9)
    with pytest.warns(demur.DemurWarning, match='"plan" has values that the model never saw, such as "gold"'):
        unseen = model.predict_proba(X.assign(plan="gold"))
    with pytest.warns(demur.DemurWarning, match='no row has a value for "plan"'):
        missing = model.predict_proba(X.assign(plan=None))
    np.testing.assert_array_equal(unseen, missing)


@pytest.mark.parametrize("has_index", [True, False])
def test_the_review_loop(tickets: Tickets, command: Command, has_index: bool) -> None:
    policy = demur.tune(tickets.said, tickets.truth, max_label_error=0.05).policy
    assert policy is not None
    policy.save("policy.toml")
    new = make_tickets(1200, seed=1)
    said = new.said if has_index else new.said.reset_index(drop=True)
    said.to_csv("new.csv", index=has_index)
    command("decide new.csv --policy policy.toml --review-sheet theirs.csv --audit 0.3 -o decided.csv")
    decisions = demur.decide(said, policy, review_sheet="ours.csv", audit=0.3)
    assert Path("ours.csv").read_bytes() == Path("theirs.csv").read_bytes()

    sheet = pd.read_csv("ours.csv")
    truth = new.truth.loc[sheet["ticket"]] if has_index else new.truth.iloc[sheet["row_number"] - 1]
    sheet[LABELS] = truth.to_numpy()
    sheet.to_csv("answers.csv", index=False)
    command("merge decided.csv answers.csv -o merged.csv")
    merged = demur.merge(decisions, sheet, output="ours-merged.csv")
    assert Path("ours-merged.csv").read_text() == Path("merged.csv").read_text()
    np.testing.assert_array_equal(merged.answers, answers("merged.csv"))
    assert merged.to_pandas().index.equals(said.index)

    printed = command("evaluate decided.csv --truth merged.csv --policy policy.toml --check --json")
    checked = demur.check(decisions, merged, policy)
    assert checked.rows == merged.audited.sum() < len(sheet)
    assert checked.targets == json.loads(printed)["targets"]
    assert demur.Classifier().fit(new.X, merged).labels_ == LABELS


def test_run_tables(command: Command) -> None:
    Path("sweep.toml").write_text(
        'datasets = ["demo"]\nlearners = ["br+lr", "credal"]\nlosses = ["hamming", "f1"]\n'
        "[validation]\nfolds = 3\n[report]\nfigures = false\n"
    )
    command("run sweep.toml --out theirs")
    run = demur.run("sweep.toml", out="ours")
    tables = sorted(Path("theirs").glob("*.csv"))
    assert len(tables) > 8
    for table in tables:
        assert (run.folder / table.name).read_text() == table.read_text()
        written = pd.read_csv(table)
        frame = getattr(run, table.stem.replace("-", "_"))
        pd.testing.assert_frame_equal(frame.fillna(np.nan), written, check_dtype=False)
    assert demur.run("sweep.toml", out="theirs").trained == 0


def test_the_commands_statuses(command: Command) -> None:
    assert command("--version") == f"demur {demur.__version__}\n"
    command("decide said.csv", status=2)
    command("decide absent.csv --cost 0.2", status=1)
