"""Experiments, with Python's estimators beside demur's learners."""

import os
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from html import escape
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from . import _demur, _features, _frames, _rules, _sklearn
from ._arguments import FilePath, given, is_path, names, plain
from ._errors import ArgumentError, DataError, warn
from ._features import Column
from ._fingerprint import fingerprint
from ._frames import Array
from ._lists import to_array
from ._rules import Function
from ._sets import LabelSets

# Some rows' features, their identifier columns, and their texts.
Part = tuple[Any, dict[str, list[str]], dict[str, list[str]]]


@dataclass(frozen=True)
class Learner:
    """An estimator for `run`, with options.

    Args:
        columns: What it gets as X, in place of the matrix of all features: one column as a list, as a text
            pipeline wants it, or a list of columns as a pandas frame. They may be texts or identifiers.
        calibrate: A calibrator, such as "auto", to fit on four inner folds of the training rows.
        version: Change it to train again, where the estimator reads something that no path in it names.
    """

    estimator: Any
    _: KW_ONLY
    columns: str | Sequence[str] | None = None
    calibrate: str | None = None
    version: str | int | None = None

    def _train(self, columns: list[Column], training: Part, codes: Array, test: Part, seed: int) -> Any:
        fitted = _sklearn.trained(self.estimator, self._inputs(training, columns), codes, seed % 2**31)
        if hasattr(self.estimator, "predict_sets"):
            return LabelSets(fitted.predict_sets(self._inputs(test, columns)))._compiled
        return np.require(_sklearn.label_probabilities(fitted, self._inputs(test, columns)), np.float64, "A")

    def _inputs(self, part: Part, columns: list[Column]) -> Any:
        X, ids = to_array(part[0], "csr_matrix"), part[1] | part[2]
        if self.columns is None and part[2]:
            raise DataError(f"{min(part[2])!r} is text; say what the estimator gets with Learner(columns=)")
        if self.columns is None:
            return _features.one_hot(X, columns)
        positions = {name: position for position, (name, _) in enumerate(columns)}
        chosen: dict[str, Any] = {}
        for name in names(self.columns):
            if name in ids:
                chosen[name] = ids[name]
            elif name in positions:
                chosen[name] = _features.to_frame(X[:, [positions[name]]], [columns[positions[name]]])[name]
            else:
                raise DataError(f"the data set has no feature or identifier {name!r}; check `columns=`")
        return list(chosen[self.columns]) if isinstance(self.columns, str) else _frames.to_pandas(chosen)

    def _entry(self, name: str) -> dict[str, Any]:
        _sklearn.check_estimator(self.estimator, f"the learner {name!r}")
        try:
            # demur's own code has a part in the result too: it makes X, and fits label by label.
            unfitted = _sklearn.clone(self.estimator, safe=False)
            key = fingerprint((unfitted, plain(self.columns), self.version, Learner))
        except Exception as error:
            warn(f"{name} is trained anew in every run, since a change cannot be told: {error}", "files")
            key = secrets.token_hex(32)
        kind = type(self.estimator)
        description = repr(self.estimator) if hasattr(kind, "get_params") else kind.__qualname__
        about = given(name=name, fingerprint=key, description=description, calibrate=self.calibrate)
        return about | {"gives_sets": hasattr(self.estimator, "predict_sets")}


class Report:
    """A report that has been written. A notebook shows its page."""

    folder: Path
    notices: list[str]
    """What a reader must know first: failed jobs, skipped or synthetic data, and the like."""
    findings: list[str]
    """The results in a few sentences."""
    files: list[Path]
    """The figures, the tables and report.html."""

    def __init__(self, reported: dict[str, Any]) -> None:
        self.folder = Path(reported["folder"]).absolute()
        self.notices, self.findings = reported["notices"], reported["findings"]
        self.files = [self.folder / file for file in reported["files"]]

    def __repr__(self) -> str:
        return "\n\n".join([*self.notices, *self.findings, f"The report is {self.folder / 'report.html'}"])

    def _repr_html_(self) -> str:
        page = escape((self.folder / "report.html").read_text(encoding="utf-8"))
        style = "width: 100%; height: 80vh; border: 0"
        return f'<iframe title="The report" sandbox style="{style}" srcdoc="{page}"></iframe>'


class Run(Report):
    """A finished experiment. Each of its `tables` is an attribute too, as a pandas or else polars frame."""

    report: Report
    tables: dict[str, list[dict[str, Any]]]
    """The rows of summary, frontier, metrics, folds and the other tables, as their files have them."""
    trained: int
    """How many jobs it trained."""
    reused: int
    """How many it found in the folder's store."""
    failures: dict[str, str]
    """What went wrong in each job that has no result."""

    def __init__(self, run: dict[str, Any]) -> None:
        super().__init__(run["report"])
        self.report = Report(run["report"])
        self.tables = {name: _as_written(rows, self.folder, name) for name, rows in run["tables"].items()}
        self.trained, self.reused = run["training"]["trained"], run["training"]["reused"]
        self.failures = {failure["job"]: failure["error"] for failure in run["failures"]}

    def __getattr__(self, name: str) -> Any:
        if name == "tables" or name not in self.tables:
            raise AttributeError(f"Run has no attribute {name!r}")
        has_only_polars = not find_spec("pandas") and find_spec("polars")
        return (_frames.to_polars if has_only_polars else _frames.to_pandas)(self.tables[name])

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]


def _as_written(rows: list[dict[str, Any]], folder: Path, table: str) -> list[dict[str, Any]]:
    """A table's file has some columns only if a row uses them."""
    text = (folder / f"{table.replace('_', '-')}.csv").read_text(encoding="utf-8") if rows else ""
    columns = text.partition("\n")[0].split(",")
    return [{name: row[name] for name in columns} for row in rows]


def run(
    config: FilePath | Mapping[str, Any],
    learners: Mapping[str, Any] | None = None,
    *,
    rules: Mapping[str, Function] | None = None,
    penalties: Mapping[str, Function] | None = None,
    losses: Mapping[str, Function] | None = None,
    out: FilePath | None = None,
    data_dir: FilePath | None = None,
) -> Run:
    """Cross-validates learners, scores every loss, penalty and cost, and writes tables and a report.

    Each finished job is kept in the folder, so a run resumes, and only a changed estimator is trained again.

    Args:
        config: A config's file, or a dict with its keys. Beside `learners`, it need not list any of its own.
        learners: Estimators by name, each alone or in a `Learner`. They train on the run's own folds and
            noise, one at a time, and any `random_state` that they leave open is fixed by the config's seed.
            One with `predict_sets(X)`, which gives the rows of `LabelSets`, is decided as a joint model.
        rules: Functions of (probabilities, held_out, truth) by name. Each gets a test fold's probabilities,
            and the out-of-fold probabilities and the labels of its training rows. It yields an array of 1, 0
            and -1 for each level of review. One that takes the probabilities alone needs no inner folds.
        penalties: Functions of (a, K) by name: the charge for a abstentions among K labels, up to its scale.
        losses: Functions of (tp, fn, fp, tn) by name: a row's loss on its decided labels, from 0 to 1. They
            take at most 100 labels.
        out: The run's folder; by default results/NAME for NAME.toml, and results/demur for a dict.
        data_dir: Where data sets are looked up by name.

    >>> from sklearn.naive_bayes import GaussianNB
    >>> config = {"datasets": ["demo"], "losses": ["hamming"], "report": {"figures": False}}
    >>> demur.run(config, learners={"bayes": GaussianNB()}).metrics["learner"].tolist()
    ['bayes']
    """
    if not isinstance(learners, Mapping | None):
        raise ArgumentError('`learners` must be a dict by name, such as {"forest": RandomForestClassifier()}')
    if not is_path(config) and not isinstance(config, Mapping):
        raise ArgumentError(f"`config` must be a path or a dict, not {type(config).__name__}")
    estimators = []
    for name, estimator in (learners or {}).items():
        learner = estimator if isinstance(estimator, Learner) else Learner(estimator)
        estimators.append((learner._train, learner._entry(name)))
    path, keys = (os.fspath(config), None) if is_path(config) else ("demur", config)
    functions = (
        _rules.rules(rules),
        _rules.by_name("penalties", penalties, "a", "K"),
        _rules.by_name("losses", losses, "tp", "fn", "fp", "tn"),
    )
    finished = Run(_demur.run(path, estimators, *functions, given(config=keys, out=out, data_dir=data_dir)))
    if finished.failures:
        job, error = next(iter(finished.failures.items()))
        warn(f"{len(finished.failures)} of the jobs failed; the first is {job}: {error}", "job")
    return finished


def report(
    runs: Any, *, out: FilePath | None = None, width: str | None = None, control: str | None = None
) -> Report:
    """Draws the figures and the page of one finished `Run` or its folder, or of a list of them together.

    By default `out` is the run's own folder, or results/combined. `width` and `control` are the command's.
    """
    listed = [runs] if isinstance(runs, Run) or is_path(runs) else runs
    folders = [one.folder if isinstance(one, Run) else one for one in listed]
    return Report(_demur.report(folders, given(out=out, width=width, control=control)))
