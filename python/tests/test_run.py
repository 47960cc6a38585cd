"""Python's estimators in a sweep."""

import importlib.metadata
import os
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
import sklearn
from conftest import LABELS, Tickets
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import demur
from demur._fingerprint import _versions, fingerprint

CONFIG = {
    "datasets": ["demo"],
    "losses": ["hamming"],
    "validation": {"folds": 3},
    "report": {"figures": False},
}


def rows_of(table: Any, learner: str) -> Any:
    return table[table["learner"] == learner].drop(columns="learner").reset_index(drop=True)


def test_an_estimator_gets_the_runs_folds_and_noise() -> None:
    noise = ["none", {"kind": "reversing", "rate": 0.3}, {"kind": "missing", "rate": 0.3}]
    config = CONFIG | {"learners": ["br+lr"], "noise": noise}
    # With one thread, an estimator that itself calls demur must not wait for the run's.
    demur.configure(threads=1)
    try:
        run = demur.run(config, learners={"same": demur.Classifier("br+lr")})
    finally:
        demur.configure(threads=0)
    assert rows_of(run.folds, "same")["noise"].nunique() == 3
    pd.testing.assert_frame_equal(rows_of(run.folds, "same"), rows_of(run.folds, "br+lr"), check_exact=True)
    assert "<iframe" in run._repr_html_() and "report.html" in repr(
        demur.report(run, width="3.3in", control="same")
    )


def test_a_run_resumes_until_the_estimator_changes() -> None:
    def run(estimator: Any, out: str = "run") -> demur.Run:
        return demur.run(CONFIG, learners={"forest": estimator}, out=out)

    first = run(RandomForestClassifier(5))
    assert (first.trained, first.reused) == (3, 0)
    assert run(RandomForestClassifier(5)).trained == 0
    assert run(RandomForestClassifier(5), out="other").tables == first.tables
    calibrated = run(demur.Learner(RandomForestClassifier(5), calibrate="platt"))
    assert calibrated.trained == 3 and calibrated.tables != first.tables
    assert run(demur.Learner(RandomForestClassifier(5), calibrate="isotonic")).trained == 0
    assert run(RandomForestClassifier(6)).trained == 3
    assert run(demur.Learner(RandomForestClassifier(5), version=2)).trained == 3


def test_a_folds_truth_does_not_reach_its_calibrator() -> None:
    X, y = demur.load_dataset("demo").to_pandas()
    seen = []

    def spy(probabilities: Any) -> Any:
        seen.append(probabilities)
        yield probabilities > 0.5

    config = CONFIG | {"datasets": [{"path": "rows.csv", "labels": "last:6"}]}
    config["validation"] = {"folds": 3, "split": "interleaved"}
    for _ in range(2):
        X.join(y).to_csv("rows.csv", index=False)
        demur.run(config, {"bayes": demur.Learner(GaussianNB(), calibrate="platt")}, rules={"spy": spy})
        y.iloc[:90:3] = 1 - y.iloc[:90:3]
    assert (seen[0] == seen[3]).all() and (seen[1] != seen[4]).any()


SCRIPT = """
import numpy as np, helpers
from demur._fingerprint import fingerprint

WORDS = {"a", "b", "c"}
def scale(X):
    return [value * 2 * helpers.factor() for value in X]

@np.errstate(all="ignore")
def damp(X):
    return X * damp.__wrapped__.rate
damp.__wrapped__.rate = 0.25

class Base:
    shift = 0.5
    def fit(self, X, y, sample_weight=None, extra=3):
        return self

class Mine(Base):
    def __init__(self, weights=np.arange(5000)):
        self.weights = weights
    def predict_proba(self, X):
        import late
        from parts import last
        return np.log1p(scale(damp(X))) + self.shift + len(WORDS) + late.VALUE + late.more() + last.VALUE

print(fingerprint(Mine()))
"""
FILES = {
    "script.py": SCRIPT,
    "helpers.py": "from deeper import base\ndef factor():\n    return base() + 10\n",
    "deeper.py": "def base():\n    return 20\n",
    "late.py": "from later import more\nVALUE = 30\n",
    "later.py": "def more():\n    return 40\n",
    "parts/__init__.py": "",
    "parts/last.py": "VALUE = 50\n",
}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("* 2 *", "* 3 *"),
        ("0.5", "0.6"),
        ("extra=3", "extra=4"),
        ('"c"}', '"d"}'),
        ("log1p", "expm1"),
        ("np.arange(5000)", "np.arange(5000) * (np.arange(5000) != 2500)"),
        ("+ 10", "+ 11"),
        ("return 20", "return 21"),
        ("= 30", "= 31"),
        ("return 40", "return 41"),
        ("= 50", "= 51"),
        ("0.25", "0.35"),
        ('"ignore"', '"raise"'),
    ],
)
def test_a_fingerprint_follows_ones_own_code(old: str, new: str, own_fingerprint: str) -> None:
    assert fingerprint_of({name: text.replace(old, new) for name, text in FILES.items()}) != own_fingerprint


def test_a_fingerprint_is_the_same_in_another_process(own_fingerprint: str) -> None:
    assert fingerprint_of(FILES | {"script.py": "# A comment.\n" + SCRIPT}, hash_seed="2") == own_fingerprint


@pytest.fixture(scope="module")
def own_fingerprint(tmp_path_factory: pytest.TempPathFactory) -> str:
    return fingerprint_of(FILES, tmp_path_factory.mktemp("own"))


def fingerprint_of(files: dict[str, str], folder: Path = Path(), hash_seed: str = "1") -> str:
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    environment = os.environ | {"PYTHONHASHSEED": hash_seed}
    return subprocess.check_output([sys.executable, "script.py"], cwd=folder, env=environment, text=True)


def test_a_fingerprint_follows_closures_and_inner_estimators() -> None:
    def pipelines(power: int, c: float) -> list[Any]:
        steps = [lambda X: X**power, partial(np.power, power), np.vectorize(lambda x: x**power)]
        return [make_pipeline(FunctionTransformer(step), LogisticRegression(C=c)) for step in steps]

    prints = [fingerprint(one) for power, c in [(2, 1.0), (3, 1.0), (2, 2.0)] for one in pipelines(power, c)]
    assert len(set(prints)) == 9
    assert prints[:3] == [fingerprint(one) for one in pipelines(2, 1.0)]


class Constant(BaseEstimator):
    def __init__(self, value: Any = 0.5, lock: Any = None) -> None:
        self.value, self.lock = value, lock

    def __sklearn_clone__(self) -> "Constant":
        return self

    def fit(self, X: Any, y: Any) -> None:
        if isinstance(self.value, BaseException):
            raise self.value
        self.labels = y.shape[1]

    def predict_proba(self, X: Any) -> Any:
        return np.full((len(X), self.labels), self.value)


@pytest.mark.filterwarnings("ignore:.*does not beat the prior")
def test_an_estimator_that_cannot_be_compared_is_always_trained() -> None:
    for _ in range(2):
        with pytest.warns(demur.DemurWarning, match="trained anew in every run"):
            assert demur.run(CONFIG, learners={"locked": Constant(lock=threading.Lock())}).trained == 3


def test_a_failing_estimator_costs_only_its_jobs() -> None:
    learners = {"bayes": GaussianNB(), "broken": Constant(KeyError("oops")), "wild": Constant(7.0)}
    with pytest.warns(demur.DemurWarning, match="6 of the jobs failed.*KeyError: 'oops'"):
        run = demur.run(CONFIG, learners)
    assert set(run.summary["learner"]) == {"bayes"}
    assert "must lie between 0 and 1" in run.failures["demo, wild, fold 0"]


def test_ones_own_estimator_resumes() -> None:
    class Bayes(GaussianNB):
        def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
            return super().fit(X * 1.0, y, sample_weight)

    assert [demur.run(CONFIG, {"mine": Bayes()}).trained for _ in range(2)] == [3, 0]


def test_an_interrupted_run_keeps_its_finished_jobs() -> None:
    demur.configure(threads=1)
    try:
        with pytest.raises(KeyboardInterrupt):
            demur.run(CONFIG, {"bayes": GaussianNB(), "stop": Constant(KeyboardInterrupt())})
    finally:
        demur.configure(threads=0)
    assert demur.run(CONFIG, {"bayes": GaussianNB()}).reused == 3


def test_a_text_pipeline_reads_its_column(tickets: Tickets) -> None:
    texts = [" ".join(np.array(LABELS)[row == 1]) + " please" for row in tickets.truth.to_numpy()]
    config = CONFIG | {"datasets": [{"name": "t", "path": "t.csv", "labels": LABELS, "id": "text"}]}
    words = demur.Learner(make_pipeline(TfidfVectorizer(), LogisticRegression(C=100)), columns="text")
    tickets.truth.assign(text=texts).to_csv("t.csv", index=False)
    assert demur.run(config, {"words": words}).metrics["micro_f1"].item() == 1
    tickets.truth.assign(text=texts[::-1]).to_csv("t.csv", index=False)
    with pytest.warns(demur.DemurWarning, match="does not beat the prior"):
        assert demur.run(config, {"words": words}).metrics["micro_f1"].item() < 0.5


def test_nominal_features_come_one_hot(tickets: Tickets) -> None:
    plan = np.array(["free", "pro", "team"])[np.arange(300) % 3]
    pd.DataFrame({"plan": plan, "a": plan == "pro", "b": plan != "pro"}).to_csv("t.csv", index=False)
    config = CONFIG | {"datasets": [{"name": "t", "path": "t.csv", "labels": "last:2"}]}
    assert demur.run(config, {"linear": LogisticRegression()}).metrics["micro_f1"].item() == 1


def test_wrong_learners_are_refused_before_training() -> None:
    with pytest.raises(demur.ArgumentError, match=r"as in GaussianNB\(\)"):
        demur.run(CONFIG, {"bayes": GaussianNB})
    with pytest.raises(demur.DemurError, match='two learners are named "br\\+lr"'):
        demur.run(CONFIG | {"learners": ["br+lr"]}, {"br+lr": GaussianNB()})
    assert not Path("results").exists()


def test_a_fingerprint_follows_a_file_that_the_estimator_names() -> None:
    Path("words.txt").write_text("a")
    before = fingerprint(Constant("words.txt"))
    assert fingerprint(Constant("words.txt")) == before
    Path("words.txt").write_text("a b")
    assert fingerprint(Constant("words.txt")) != before


def test_a_package_is_known_without_pythons_list_of_them(monkeypatch: pytest.MonkeyPatch) -> None:
    """That of Python 3.10 lacks scikit-learn, whose classes would be taken apart as one's own are."""
    monkeypatch.setattr(importlib.metadata, "packages_distributions", dict)
    assert _versions.__wrapped__("sklearn") == f"scikit-learn {sklearn.__version__}"


def test_slurms_scripts_call_this_python() -> None:
    Path("sweep.toml").write_text(
        'datasets = ["demo"]\nlearners = ["prior"]\nlosses = ["hamming"]\n[report]\nfigures = false\n'
    )
    subprocess.run([sys.executable, "-m", "demur", "slurm", "sweep.toml", "--out", "run"], check=True)
    subprocess.run(["sh", "gather.sh"], cwd="run/slurm", check=True)
    assert Path("run/summary.csv").is_file()
