#!/usr/bin/env python3
"""Time demur's learners beside scikit-learn and linfa, and check that their probabilities agree.

    cargo build --release --example time_fold
    python scripts/benchmark_learners.py DATA_DIR [SUITE ...] [--only TEXT]

DATA_DIR holds NAME/NAME.arff and NAME/NAME.xml. Each comparison trains both sides on the same fold
(every tenth row is held out), with the same chain orders, on all cores. The exit status is 1 if some
probabilities disagree. Needs scikit-learn and liac-arff. docs/speed-learners.md has the results.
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
from typing import Any, TypeVar
from xml.etree import ElementTree

import arff
import numpy as np
from joblib import Parallel, delayed, parallel_config
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

Array = NDArray[np.float64]
T = TypeVar("T")

ROOT = Path(__file__).resolve().parent.parent
EXAMPLE = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"), "release", "examples", "time_fold")
PAPER = ["emotions", "scene", "yeast", "cal500"]
SPARSE = ["bibtex", "delicious", "synthetic-wide"]
SHAPES = {"synthetic-mediamill": (43_907, 120, 101), "synthetic-nus-wide": (269_648, 128, 81)}
CORES = os.cpu_count() or 1


@dataclass(frozen=True)
class Case:
    """One line of the results. `chains` is 0 for binary relevance, and `peer` is None to time demur alone."""

    data: str
    base: str
    chains: int = 0
    peer: str | None = None

    @property
    def learner(self) -> str:
        return f"ecc+{self.base} chains={self.chains}" if self.chains else f"br+{self.base}"


# Where the peer would take minutes for fifty chains, both sides fit fewer.
SUITES = {
    "lr": [Case(data, "lr", chains, "scikit-learn") for data in PAPER for chains in (0, 50)],
    "svm": [
        Case(data, "svm", chains, "scikit-learn")
        for data, most in zip(PAPER, (50, 4, 2, 4), strict=True)
        for chains in (0, most)
    ],
    "linfa-lr": [Case(data, "lr", chains, "linfa") for data in PAPER for chains in (0, 1)],
    "linfa-svm": [Case(data, "svm", chains, "linfa") for data in PAPER for chains in (0, 1)],
    "large": [Case(data, "lr", 0, "scikit-learn") for data in SHAPES],
    "alone": [Case(data, "svm", 50) for data in PAPER[1:]]
    + [Case("synthetic-mediamill", "lr", 50), Case("synthetic-mediamill", "linear-svm")],
    "sparse": [Case(data, "lr") for data in SPARSE]
    + [Case("bibtex", "linear-svm"), Case("synthetic-wide", "linear-svm")],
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


def synthesise(name: str) -> tuple[Any, Array]:
    """Labels with frequencies from 0.3 down to about 0.003, tied to the features and to each other."""
    random = np.random.default_rng(0)
    features: Any
    if name in SHAPES:
        rows, width, count = SHAPES[name]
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
def first_fold(folder: Path, name: str) -> Fold:
    features, labels = synthesise(name) if name.startswith("synthetic") else read_arff(folder, name)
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


def run_demur(case: Case, fold: Fold, solver: str) -> tuple[dict[str, Any], Array]:
    with tempfile.TemporaryDirectory() as folder:
        for name, matrix in vars(fold).items():
            write_matrix(Path(folder, name), matrix)
        command = [str(EXAMPLE), folder, case.base, solver, str(case.chains)]
        figures = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        return figures, np.fromfile(Path(folder, "probabilities"), "<f8").reshape(fold.test.shape[0], -1)


def fit_chain(
    estimator: BaseEstimator, features: Array, labels: Array, order: list[int]
) -> list[BaseEstimator]:
    with warnings.catch_warnings(action="ignore"):
        return [
            clone(estimator).fit(extend(features, labels[:, order[:at]]), labels[:, label])
            for at, label in enumerate(order)
        ]


def extend(features: Array, earlier: Array) -> Array:
    return np.hstack([features, earlier]) if earlier.size else features


def predict_chains(chains: list[list[BaseEstimator]], orders: list[list[int]], fold: Fold) -> Array:
    sums = np.zeros((len(fold.test), fold.labels.shape[1]))
    for models, order in zip(chains, orders, strict=True):
        decisions = np.zeros_like(sums)
        for at, (model, label) in enumerate(zip(models, order, strict=True)):
            with warnings.catch_warnings(action="ignore"):
                probabilities = model.predict_proba(extend(fold.test, decisions[:, order[:at]]))[:, 1]
            decisions[:, label] = probabilities > 0.5
            sums[:, label] += probabilities
    return np.asarray(sums / np.bincount(np.concatenate(orders)))


def timed(work: Callable[[], T], enough: float = 1.0) -> tuple[float, T]:
    """The median of five runs, or of as many as start within `enough` seconds."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < enough:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return statistics.median_high(times), result


def fastest_logistic(fold: Fold, orders: list[list[int]]) -> BaseEstimator:
    """The solver and tolerance that are fastest to come within 1e-3 of the optimum, on two sample links."""
    links = [
        (order[len(order) // 2], order[: len(order) // 2]) for order in (orders[0], orders[len(orders) // 2])
    ]

    def probabilities(estimator: BaseEstimator) -> tuple[float, Array]:
        inputs = [
            (extend(fold.train, fold.labels[:, earlier]), fold.labels[:, label]) for label, earlier in links
        ]
        seconds, models = timed(lambda: [clone(estimator).fit(*pair) for pair in inputs], enough=0.1)
        return seconds, np.array(
            [model.predict_proba(x)[:, 1] for model, (x, _) in zip(models, inputs, strict=True)]
        )

    best, least = None, np.inf
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        _, optimum = probabilities(LogisticRegression(solver="newton-cholesky", tol=1e-10))
        for solver in ("newton-cholesky", "lbfgs", "newton-cg"):
            for tolerance in (1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8):
                estimator = LogisticRegression(solver=solver, tol=tolerance, max_iter=20_000)
                seconds, found = probabilities(estimator)
                if seconds >= least:
                    break
                if np.abs(found - optimum).max() <= 1e-3:
                    best, least = estimator, seconds
                    break
    return best


def fit_chain_on_folds(fold: Fold, order: list[int], shuffled: list[int]) -> list[BaseEstimator]:
    """SVMs with Platt scaling on demur's inner folds, at the tightest tolerance that demur takes.

    SVC's own probabilities cannot be compared: it draws other folds, which moves emotions' by 0.02.
    """
    models = []
    for at, label in enumerate(order):
        inputs, targets = extend(fold.train, fold.labels[:, order[:at]]), fold.labels[:, label]
        dealt = np.array(shuffled)[np.argsort(-targets[shuffled], kind="stable")]
        splits = [(np.setdiff1d(dealt, dealt[start::5]), dealt[start::5]) for start in range(5)]
        svc = SVC(gamma=1 / (inputs.shape[1] * inputs.var()), tol=1e-4)
        models.append(CalibratedClassifierCV(svc, cv=splits, ensemble=False).fit(inputs, targets))
    return models


def run_scikit_learn(case: Case, fold: Fold, figures: dict[str, Any]) -> tuple[str, float, Array]:
    orders = figures["orders"]
    if case.base == "lr":
        estimator = fastest_logistic(fold, orders)
        name = f"{estimator.solver}, tol {estimator.tol:.0e}"
    else:
        estimator, name = SVC(probability=True, random_state=0), "SVC"
    with parallel_config("loky", inner_max_num_threads=1), Parallel(CORES) as parallel:
        # The workers start, import scikit-learn and map the data before the clock does.
        few = np.array([[0.0], [1.0]] * 5)
        parallel(delayed(fit_chain)(estimator, few, few, [0]) for _ in range(20 * CORES))
        parallel(delayed(np.vdot)(matrix, matrix) for matrix in [fold.train, fold.labels] * CORES)
        seconds, chains = timed(
            lambda: parallel(
                delayed(fit_chain)(estimator, fold.train, fold.labels, order) for order in orders
            )
        )
        if case.base == "svm":
            chains = parallel(
                delayed(fit_chain_on_folds)(fold, order, figures["shuffled"]) for order in orders
            )
    if seconds < 0.5:
        # Handing out such short fits to workers may cost more than it saves.
        with threadpool_limits(1):
            alone, _ = timed(
                lambda: [fit_chain(estimator, fold.train, fold.labels, order) for order in orders]
            )
        seconds = min(seconds, alone)
    return name, seconds, predict_chains(chains, orders, fold)


def agree(case: Case, gaps: Array) -> bool:
    """Each logistic solver may be 1e-3 from the optimum, and scikit-learn's is checked on two links only.

    In a chain, a probability next to 0.5 may pass on the other decision, so only the mean gap is held.
    So it is for SVMs, where Platt's slope multiplies the solvers' errors.
    """
    if case.base == "lr":
        return bool(gaps.mean() <= 1e-3 and (case.chains or gaps.max() <= 1e-2))
    return bool(gaps.mean() <= (1e-2 if case.peer == "scikit-learn" else 2e-3))


def measure(case: Case, folder: Path) -> tuple[list[str], bool]:
    fold = first_fold(folder, case.data)
    figures, probabilities = run_demur(case, fold, "demur")
    memory = [
        f"{figures[key] / 2**20:.0f}" if figures[key] is not None else "" for key in ("peak", "estimate")
    ]
    cells = [case.data, case.learner, f"{figures['seconds']:.3g}", *memory, str(len(figures["unconverged"]))]
    if case.peer is None:
        return cells + [""] * 5, True
    if case.peer == "linfa":
        peer_figures, expected = run_demur(case, fold, "linfa")
        name, seconds = f"linfa, {len(peer_figures['unconverged'])} unconverged", peer_figures["seconds"]
    else:
        name, seconds, expected = run_scikit_learn(case, fold, figures)
    gaps = np.abs(probabilities - expected)
    if case.chains == 1:
        # Once the two sides have passed on different decisions, a row's later links have different inputs.
        order = figures["orders"][0]
        parted = ((probabilities > 0.5) != (expected > 0.5))[:, order]
        gaps = gaps[:, order][np.cumsum(parted, axis=1) == parted]
    agreed = agree(case, gaps)
    cells += [name, f"{seconds:.3g}", f"{seconds / figures['seconds']:.1f}", f"{gaps.mean():.0e}"]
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
    arguments = parser.parse_args()
    cases = list(chosen(arguments.suites, arguments.only))
    for case in cases:
        path = arguments.data_dir / case.data / f"{case.data}.arff"
        if not case.data.startswith("synthetic") and not path.is_file():
            parser.error(f"{path} is missing; `demur data fetch {case.data}` downloads it")
    if not EXAMPLE.is_file():
        parser.error(f"{EXAMPLE} is missing; `cargo build --release --example time_fold` builds it")

    header = ["data", "learner", "demur s", "peak MiB", "estimate MiB", "unconverged"]
    header += ["peer", "peer s", "ratio", "mean gap", "largest gap"]
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    all_agreed = True
    for case in cases:
        cells, agreed = measure(case, arguments.data_dir)
        print("| " + " | ".join(cells) + " |", flush=True)
        all_agreed &= agreed
    return 0 if all_agreed else 1


if __name__ == "__main__":
    sys.exit(main())
