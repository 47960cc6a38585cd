#!/usr/bin/env python3
"""Time demur's learners beside their fastest peer, and check that the probabilities agree.

    cargo build --release --example time_fold
    python scripts/benchmark_learners.py DATA_DIR [SUITE ...] [--only TEXT] [--against TIME_FOLD]

DATA_DIR holds NAME/NAME.arff and NAME/NAME.xml. Each comparison trains both sides on the same fold
(every tenth row is held out), with the same chain orders, and takes the processor time of one thread.
The exit status is 1 if some probabilities disagree. Needs Linux, scikit-learn, scikit-learn-intelex,
liblinear-official and liac-arff. docs/benchmarks.md has the results.
"""

import argparse
import functools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, TypeVar
from xml.etree import ElementTree

import arff
import daal4py
import numpy as np
import sklearnex.linear_model
import sklearnex.svm
from liblinear import liblinearutil
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit
from sklearn.base import BaseEstimator, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

Array = NDArray[np.float64]
Matrix: TypeAlias = Array | sparse.csr_array
T = TypeVar("T")

ROOT = Path(__file__).resolve().parent.parent
EXAMPLE = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"), "release", "examples", "time_fold")
PAPER = ["emotions", "scene", "yeast", "cal500"]
TEXT = ["medical", "enron", "bibtex", "delicious", "tmc2007-500"]
# Rows, features and labels.
DENSE_SHAPES = {"synthetic-mediamill": (43_907, 120, 101), "synthetic-nus-wide": (269_648, 128, 81)}
TFIDF_SHAPES = {"synthetic-tfidf": (50_000, 200_000, 20), "synthetic-hashed": (5_000, 500_000, 5)}
SPARSE = [*TEXT, *TFIDF_SHAPES, "synthetic-wide"]


@dataclass(frozen=True)
class Case:
    """One line of the results. `chains` is 0 for binary relevance, and `labels` 0 for all of them."""

    data: str
    base: str
    chains: int = 0
    labels: int = 0
    peer: str | None = "fastest"

    @property
    def learner(self) -> str:
        return f"ecc+{self.base} chains={self.chains}" if self.chains else f"br+{self.base}"


# Where a peer would take minutes, both sides fit fewer chains, or labels picked at even steps.
SVM_LABELS = {"bibtex": 40, "delicious": 48, "tmc2007-500": 8, "synthetic-tfidf": 8}
SUITES = {
    "lr": [
        Case(data, "lr", chains)
        for data, most in zip(PAPER, (50, 50, 50, 10), strict=True)
        for chains in (0, most)
    ],
    "svm": [
        Case(data, "svm", chains)
        for data, most in zip(PAPER, (10, 2, 2, 2), strict=True)
        for chains in (0, most)
    ],
    "large": [Case(data, "lr", labels=32) for data in DENSE_SHAPES],
    "sparse-lr": [Case(data, "lr", labels=160 if data == "delicious" else 0) for data in SPARSE],
    "hinge": [Case(data, "linear-svm", labels=SVM_LABELS.get(data, 0)) for data in SPARSE + PAPER],
    "squared-hinge": [Case(data, "squared-svm", labels=SVM_LABELS.get(data, 0)) for data in SPARSE + PAPER],
    "linfa": [Case(data, base, peer="linfa") for base in ("lr", "svm") for data in PAPER],
    "alone": [Case(data, "svm", 50, peer=None) for data in PAPER[1:]]
    + [Case("delicious", base, peer=None) for base in ("lr", "linear-svm", "squared-svm")]
    + [Case("synthetic-mediamill", "linear-svm", peer=None)]
    + [Case(data, "lr", 50, peer=None) for data in DENSE_SHAPES],
}


@dataclass
class Fold:
    train: Any
    labels: Array
    test: Any


def read_arff(folder: Path, name: str) -> tuple[Any, Array]:
    tree = ElementTree.parse(folder / name / f"{name}.xml")
    names = {element.get("name") for element in tree.iter() if element.tag.endswith("label")}
    with open(folder / name / f"{name}.arff", encoding="utf-8") as file:
        table = arff.load(file, encode_nominal=True, return_type=arff.COO if name in SPARSE else arff.DENSE)
    is_label = np.array([attribute in names for attribute, _ in table["attributes"]])
    if name in SPARSE:
        values, rows, columns = table["data"]
        matrix = sparse.csr_array((values, (rows, columns)), (max(rows) + 1, len(is_label)), dtype=float)
        return matrix[:, ~is_label], matrix[:, is_label].toarray()
    matrix = np.array(table["data"], dtype=float)
    return matrix[:, ~is_label], matrix[:, is_label]


def tfidf(rows: int, width: int, random: np.random.Generator, words: int = 30) -> sparse.csr_array:
    """Rows of length 1, each with this many different words, drawn by Zipf's law."""
    shares = 1 / np.arange(1, width + 1)
    draws = random.choice(width, size=(rows, 2 * words), p=shares / shares.sum())
    ranks = np.concatenate([list(dict.fromkeys(row))[:words] for row in draws.tolist()])
    places = (np.repeat(np.arange(rows), words), random.permutation(width)[ranks])
    counts = sparse.csr_array((np.ones(rows * words), places), (rows, width))
    return sparse.csr_array(TfidfTransformer().fit_transform(counts))


def synthesise(name: str) -> tuple[Any, Array]:
    """Labels with frequencies from 0.3 down to about 0.003, tied to the features and to each other."""
    random = np.random.default_rng(0)
    features: Any
    if name in TFIDF_SHAPES:
        rows, width, count = TFIDF_SHAPES[name]
        features = tfidf(rows, width, random)
    elif name in DENSE_SHAPES:
        rows, width, count = DENSE_SHAPES[name]
        # Sixteen common factors correlate the features, as those of images are.
        common = random.normal(size=(rows, 16)) @ random.normal(size=(16, width)) / 4
        features = (common + random.normal(size=(rows, width))) / np.sqrt(2)
    else:
        rows, width, count = 20_000, 50_000, 20
        places = (np.repeat(np.arange(rows), 3), random.integers(width, size=3 * rows))
        features = sparse.csr_array((np.ones(3 * rows), places), (rows, width))
    signal = features @ random.normal(size=(width, count))
    shared_noise = random.normal(size=(rows, 8)) @ random.normal(size=(8, count)) / np.sqrt(8)
    scores = 2 * signal / signal.std(axis=0) + shared_noise + random.logistic(size=(rows, count))
    cuts = [np.quantile(scores[:, label], 1 - 0.3 / (label + 1)) for label in range(count)]
    return features, (scores > cuts).astype(float)


@functools.lru_cache(maxsize=1)
def first_fold(folder: Path, name: str, count: int) -> Fold:
    features, labels = synthesise(name) if name.startswith("synthetic") else read_arff(folder, name)
    if count:
        labels = labels[:, np.linspace(0, labels.shape[1] - 1, count).astype(int)]
    held_out = np.arange(len(labels)) % 10 == 0
    return Fold(features[~held_out], labels[~held_out], features[held_out])


def write_matrix(path: Path, matrix: Array | sparse.csr_array) -> None:
    """In the format of the example `time_fold`."""
    with open(path, "wb") as file:
        np.array([*matrix.shape, sparse.issparse(matrix)], "<f8").tofile(file)
        if isinstance(matrix, np.ndarray):
            np.ascontiguousarray(matrix, "<f8").tofile(file)
            return
        matrix.sort_indices()
        pairs = np.column_stack([matrix.indices, matrix.data]).ravel()
        np.insert(pairs, 2 * matrix.indptr[:-1], np.diff(matrix.indptr)).astype("<f8").tofile(file)


def run_demur(case: Case, fold: Fold, solver: str, example: Path = EXAMPLE) -> tuple[dict[str, Any], Array]:
    with tempfile.TemporaryDirectory() as folder:
        for name, matrix in vars(fold).items():
            write_matrix(Path(folder, name), matrix)
        command = [str(example), folder, case.base, solver, str(case.chains)]
        one_thread = os.environ | {"RAYON_NUM_THREADS": "1"}
        figures = json.loads(
            subprocess.run(command, check=True, stdout=subprocess.PIPE, env=one_thread).stdout
        )
        return figures, np.fromfile(Path(folder, "probabilities"), "<f8").reshape(fold.test.shape[0], -1)


def timed(work: Callable[[], T], enough: float = 0.1) -> tuple[float, T]:
    """The median processor time of five runs, or of as many as start within `enough` seconds."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < enough:
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return statistics.median_high(times), result


@dataclass
class Fitted:
    """One link's model, and the seconds that its solver took."""

    seconds: float
    probabilities: Callable[[Matrix], Array]


# Fits one link to inputs and targets. It is timed only once it has its data in the form that it wants.
Peer = Callable[[Matrix, Array], Fitted]


def estimator_peer(estimator: BaseEstimator, densify: bool = False) -> Peer:
    def convert(inputs: Matrix) -> Matrix:
        if isinstance(inputs, np.ndarray):
            return np.ascontiguousarray(inputs)
        return inputs.toarray() if densify else sparse.csr_matrix(inputs)

    def fit(inputs: Matrix, targets: Array) -> Fitted:
        inputs, model = convert(inputs), clone(estimator)
        seconds, _ = timed(lambda: model.fit(inputs, targets), enough=1e-9)
        return Fitted(seconds, lambda rows: model.predict_proba(convert(rows))[:, 1])

    return fit


def run_liblinear(options: str, inputs: Matrix, targets: Array) -> tuple[float, Callable[[Matrix], Array]]:
    """The seconds of a fit, and its scores."""
    problem = liblinearutil.problem(2 * targets - 1, sparse.csr_matrix(inputs), bias=1)
    parameter = liblinearutil.parameter(f"{options} -B 1 -q")
    seconds, model = timed(lambda: liblinearutil.train(problem, parameter), enough=1e-9)
    weights = np.ctypeslib.as_array(model.w, (inputs.shape[1] + 1,)) * model.label[0]
    return seconds, lambda rows: rows @ weights[:-1] + weights[-1]


def liblinear_logistic(options: str) -> Peer:
    def fit(inputs: Matrix, targets: Array) -> Fitted:
        seconds, scores = run_liblinear(options, inputs, targets)
        return Fitted(seconds, lambda rows: expit(scores(rows)))

    return fit


def inner_folds(targets: Array, shuffled: list[int]) -> list[tuple[Any, Any]]:
    """demur's: the rows that each keeps, and those that it holds out."""
    dealt = np.array(shuffled)[np.argsort(-targets[shuffled], kind="stable")]
    return [(np.setdiff1d(dealt, dealt[start::5]), dealt[start::5]) for start in range(5)]


def liblinear_svm(options: str, shuffled: list[int]) -> Peer:
    """Six fits on demur's inner folds. Scoring the folds and fitting the sigmoid are not timed."""

    def fit(inputs: Matrix, targets: Array) -> Fitted:
        seconds, whole = run_liblinear(options, inputs, targets)
        scores = np.full(len(targets), -1.0)
        for kept, held_out in inner_folds(targets, shuffled):
            if targets[kept].any():
                more, fold = run_liblinear(options, inputs[kept], targets[kept])
                seconds += more
                scores[held_out] = fold(inputs[held_out])
        # Platt's smoothed targets, as weights on two copies of each row.
        positives, negatives = targets.sum(), (1 - targets).sum()
        smoothed = np.where(targets == 1, (positives + 1) / (positives + 2), 1 / (negatives + 2))
        sigmoid = LogisticRegression(C=1e9, solver="newton-cholesky", tol=1e-8)
        sigmoid.fit(
            np.tile(scores, 2)[:, None], np.repeat([1, 0], len(scores)), np.r_[smoothed, 1 - smoothed]
        )
        return Fitted(seconds, lambda rows: sigmoid.predict_proba(whole(rows)[:, None])[:, 1])

    return fit


def svc_on_inner_folds(shuffled: list[int]) -> Peer:
    """For the gaps alone, at the tightest tolerance that demur takes.

    SVC's own probabilities cannot be compared: it draws other folds, which moves emotions' by 0.02.
    """

    def fit(inputs: Array, targets: Array) -> Fitted:
        svc = SVC(gamma=1 / (inputs.shape[1] * inputs.var()), tol=1e-4)
        calibrated = CalibratedClassifierCV(svc, cv=inner_folds(targets, shuffled), ensemble=False)
        return estimator_peer(calibrated)(inputs, targets)

    return fit


def extend(features: Matrix, earlier: Array) -> Matrix:
    return np.hstack([features, earlier]) if earlier.size else features


def run_peer(peer: Peer, fold: Fold, orders: list[list[int]]) -> tuple[float, Array]:
    """The seconds that all links take, and the held-out probabilities. A label in no chain gets NaN."""
    seconds, sums = 0.0, np.zeros((fold.test.shape[0], fold.labels.shape[1]))
    for order in orders:
        decisions = np.zeros_like(sums)
        for at, label in enumerate(order):
            fitted = peer(extend(fold.train, fold.labels[:, order[:at]]), fold.labels[:, label])
            probabilities = fitted.probabilities(extend(fold.test, decisions[:, order[:at]]))
            seconds += fitted.seconds
            decisions[:, label] = probabilities > 0.5
            sums[:, label] += probabilities
    return seconds, sums / np.bincount(np.concatenate(orders), minlength=sums.shape[1])


def logistic_peers(features: Matrix) -> Iterator[list[tuple[str, Peer]]]:
    """Each solver at its tolerances, from the loosest."""
    tolerances = [1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8]
    # -R leaves the intercept unpenalised, which the dual solver cannot.
    for options in ("-s 0 -R", "-s 7"):
        settings = [f"{options} -e {tolerance:g}" for tolerance in [0.1, *tolerances[:4]]]
        yield [(f"LIBLINEAR {setting}", liblinear_logistic(setting)) for setting in settings]

    def at_tolerances(
        name: str, kind: type[BaseEstimator], solver: str, densify: bool = False
    ) -> list[tuple[str, Peer]]:
        estimators = [kind(solver=solver, tol=tolerance, max_iter=20_000) for tolerance in tolerances]
        return [(f"{name} {solver}, tol {each.tol:g}", estimator_peer(each, densify)) for each in estimators]

    # intelex speeds up only dense matrices.
    if np.prod(features.shape) < 5e7:
        yield at_tolerances("intelex", sklearnex.linear_model.LogisticRegression, "lbfgs", densify=True)
    for solver in ["lbfgs", "newton-cg"] + ["newton-cholesky"] * (features.shape[1] <= 500):
        yield at_tolerances("scikit-learn", LogisticRegression, solver)


def fastest_peer(case: Case, fold: Fold, figures: dict[str, Any]) -> list[tuple[str, Peer]]:
    """The fastest on three sample links, and then the same solver at any tighter tolerances.

    A logistic solver must come within 1e-3 of the optimum on those links.
    """
    orders = figures["orders"]
    links = []
    for order in (orders[0], orders[len(orders) // 3], orders[2 * len(orders) // 3]):
        middle = len(order) // 2
        links.append((extend(fold.train, fold.labels[:, order[:middle]]), fold.labels[:, order[middle]]))

    def sample(peer: Peer) -> tuple[float, Array]:
        fits = [peer(inputs, targets) for inputs, targets in links]
        found = [fit.probabilities(inputs) for fit, (inputs, _) in zip(fits, links, strict=True)]
        return sum(fit.seconds for fit in fits), np.array(found)

    if case.base != "lr":
        if case.base == "svm":
            kinds = {"scikit-learn": SVC, "intelex": sklearnex.svm.SVC}
            peers = [
                (name, estimator_peer(kind(probability=True, random_state=0))) for name, kind in kinds.items()
            ]
        else:
            settings = ["-s 3"] if case.base == "linear-svm" else ["-s 1", "-s 2 -R"]
            peers = [(f"LIBLINEAR {each}", liblinear_svm(each, figures["shuffled"])) for each in settings]
        return peers if len(peers) == 1 else [min(peers, key=lambda pair: sample(pair[1])[0])]

    exact = "newton-cg" if sparse.issparse(fold.train) else "newton-cholesky"
    _, optimum = sample(estimator_peer(LogisticRegression(solver=exact, tol=1e-10, max_iter=1000)))
    best, least = [], np.inf
    for solver in logistic_peers(fold.train):
        # The first call may load a library.
        solver[0][1](*links[0])
        for at, (_, peer) in enumerate(solver):
            seconds, found = sample(peer)
            if seconds >= least:
                break
            if np.abs(found - optimum).max() <= 1e-3:
                best, least = solver[at:], seconds
                break
    return best


def agree(case: Case, gaps: Array) -> bool:
    """Each logistic solver may be 1e-3 from the optimum, and the peer is checked on three links only.

    In a chain, a probability next to 0.5 may pass on the other decision, so only the mean gap is held.
    So it is for SVMs, where Platt's slope multiplies the solvers' errors. LIBLINEAR's SVMs stop early and
    penalise the intercept, and on the paper's raw features they end far from the optimum.
    """
    if case.base == "lr":
        return bool(gaps.mean() <= 1e-3 and (case.chains or gaps.max() <= 1e-2))
    if case.base != "svm" and case.data in PAPER:
        return True
    return bool(gaps.mean() <= (2e-3 if case.peer == "linfa" else 1e-2))


def measure(case: Case, folder: Path, against: Path | None) -> tuple[list[str], bool]:
    fold = first_fold(folder, case.data, case.labels)
    figures, probabilities = run_demur(case, fold, "demur")
    cells = [case.data, case.learner, str(fold.labels.shape[1]), f"{figures['processor']:.3g}"]
    cells += [
        f"{figures[key] / 2**20:.0f}" if figures[key] is not None else "" for key in ("peak", "estimate")
    ]
    cells.append(str(len(figures["unconverged"])))
    if against:
        # Version 0.1.0 gives only the time on the clock, which one thread of an idle machine makes the same.
        peer_figures, expected = run_demur(case, fold, "demur", against)
        name, seconds = against.name, peer_figures.get("processor", peer_figures["seconds"])
    elif case.peer is None:
        return cells + [""] * 5, True
    elif case.peer == "linfa":
        peer_figures, expected = run_demur(case, fold, "linfa")
        name, seconds = f"linfa, {len(peer_figures['unconverged'])} unconverged", peer_figures["processor"]
    else:
        (name, peer), *tighter = fastest_peer(case, fold, figures)
        seconds, expected = run_peer(peer, fold, figures["orders"])
        # A peer that stops too early on other links keeps its time, but the gaps are taken to a closer fit.
        while tighter and not agree(case, np.nan_to_num(np.abs(probabilities - expected))):
            _, expected = run_peer(tighter.pop(0)[1], fold, figures["orders"])
        if case.base == "svm":
            _, expected = run_peer(svc_on_inner_folds(figures["shuffled"]), fold, figures["orders"])
    gaps = np.abs(probabilities - expected)[:, np.unique(np.concatenate(figures["orders"]))]
    agreed = agree(case, gaps)
    cells += [name, f"{seconds:.3g}", f"{seconds / figures['processor']:.2f}", f"{gaps.mean():.0e}"]
    return [*cells, f"{gaps.max():.0e}" + ("" if agreed else " DISAGREE")], agreed


def chosen(suites: list[str], only: str) -> Iterator[Case]:
    for suite in suites or SUITES:
        yield from (case for case in SUITES[suite] if only in f"{case.data} {case.learner}")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("suites", nargs="*", choices=SUITES, help="default: all")
    parser.add_argument("--only", default="", help='only the cases whose "DATA LEARNER" contains this text')
    parser.add_argument("--against", type=Path, help="another build of time_fold, in the place of the peers")
    arguments = parser.parse_args()
    cases = list(chosen(arguments.suites, arguments.only))
    for case in cases:
        path = arguments.data_dir / case.data / f"{case.data}.arff"
        if not case.data.startswith("synthetic") and not path.is_file():
            parser.error(f"{path} is missing; `demur data fetch {case.data}` downloads it")
    if not EXAMPLE.is_file():
        parser.error(f"{EXAMPLE} is missing; `cargo build --release --example time_fold` builds it")

    header = ["data", "learner", "labels", "demur s", "peak MiB", "estimate MiB", "unconverged"]
    header += ["peer", "peer s", "ratio", "mean gap", "largest gap"]
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    daal4py.daalinit(1)
    all_agreed = True
    for case in cases:
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            cells, agreed = measure(case, arguments.data_dir, arguments.against)
        print("| " + " | ".join(cells) + " |", flush=True)
        all_agreed &= agreed
    return 0 if all_agreed else 1


if __name__ == "__main__":
    sys.exit(main())
