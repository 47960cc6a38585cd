#!/usr/bin/env python3
"""Sets `tune` beside MAPIE and a rule made by hand, by the rows that they open, for docs/benchmarks.md.

    DEMUR_DATA_DIR=DIR scripts/benchmark_tune.py [--draws 25] [--only NAME]...

It needs the installed package, pandas, pyarrow and MAPIE. A model's scores and their truth are the
population. Held-out rows are drawn from it with replacement, and each rule is then scored on all of it.
"""

import argparse
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import demur
import numpy as np
import pandas as pd
from numpy.typing import NDArray

HELD_OUT = 2_200
CONFIDENCE = 0.95
REVIEW = -1
# The scores, the precision and the recall. A name without a model stands for out-of-fold probabilities.
CASES = [
    ("ptbxl network", 0.9, 0.8),
    ("bibtex20 forest", 0.9, 0.8),
    ("bibtex20 balanced", 0.9, 0.8),
    ("bibtex20 bayes", 0.8, 0.8),
    ("scene", 0.9, 0.8),
    ("yeast", 0.8, 0.8),
    ("enron", 0.8, 0.7),
]

Scores = NDArray[np.float64]
Truth = NDArray[np.bool_]
Rule = Callable[[Scores], NDArray[Any]]


def population(name: str) -> tuple[Scores, Truth]:
    folder, _, model = name.partition(" ")
    if model:
        path = Path(os.environ["DEMUR_DATA_DIR"], "scores", folder)
        scores, truth = (
            np.vstack([pd.read_parquet(path / f"{half}-{kind}.parquet") for half in ("val", "test")])
            for kind in (model, "truth")
        )
        return scores.astype(float), truth == 1
    data = demur.load_dataset(name)
    features, truth = data.X, np.asarray(data.y) == 1
    scores, folds = np.zeros(truth.shape), np.arange(len(truth)) % 5
    for fold in range(5):
        learner = demur.Classifier("br+lr").fit(features[folds != fold], truth[folds != fold].astype(int))
        scores[folds == fold] = learner.predict_proba(features[folds == fold])
    return scores, truth


def with_demur(scores: Scores, truth: Truth, precision: float, recall: float) -> Rule | None:
    policy = demur.tune(scores, truth.astype(int), min_precision=precision, min_recall=recall).policy
    return None if policy is None else lambda new: np.asarray(policy.decide(new).answers)


def mapie_threshold(scores: Scores, truth: Truth, risk: str, target: float) -> float | None:
    """Each of a row's labels is a sample to it, and each of the two targets has half of the level."""
    from mapie.risk_control import BinaryClassificationController

    controller = BinaryClassificationController(
        lambda cells: np.hstack([1 - cells, cells]), risk, target, confidence_level=(1 + CONFIDENCE) / 2
    )
    valid = controller.calibrate(scores.reshape(-1, 1), truth.ravel().astype(int)).valid_predict_params
    return None if len(valid) == 0 else float(valid.min() if risk == "precision" else valid.max())


def with_mapie(scores: Scores, truth: Truth, precision: float, recall: float) -> Rule | None:
    """Labels between the two thresholds go to review."""
    high = mapie_threshold(scores, truth, "precision", precision)
    low = mapie_threshold(scores, truth, "recall", recall)
    if high is None or low is None:
        return None
    return lambda new: np.where(new >= high, 1, np.where(new >= low, REVIEW, 0))


def by_hand(scores: Scores, truth: Truth, precision: float, recall: float) -> Rule | None:
    """The lowest threshold that is precise enough here. Rows are opened by their expected lost labels."""
    order = np.argsort(-scores.ravel(), kind="stable")
    ranked, right = scores.ravel()[order], truth.ravel()[order].cumsum()
    is_precise = (right >= precision * np.arange(1, len(order) + 1)) & (np.diff(ranked, append=-1) < 0)
    if not is_precise.any():
        return None
    threshold = ranked[is_precise].min()

    def expected_lost(rows: Scores) -> Scores:
        return np.asarray(np.where(rows < threshold, rows, 0).sum(axis=1))

    least_first = np.argsort(expected_lost(scores))
    lost = (truth & (scores < threshold)).sum(axis=1)[least_first].cumsum()
    unopened = np.flatnonzero(lost <= (1 - recall) * truth.sum())
    most = expected_lost(scores)[least_first[unopened[-1]]] if len(unopened) else -1
    return lambda new: np.where(new >= threshold, 1, np.where(expected_lost(new) > most, REVIEW, 0)[:, None])


def judge(answers: NDArray[Any], truth: Truth, precision: float, recall: float) -> tuple[float, float, bool]:
    """The share of the rows opened, that of the true labels applied, and whether a target is missed."""
    applied, lost = (truth & (answers == 1)).sum(), (truth & (answers == 0)).sum()
    fails = applied < precision * (answers == 1).sum() or lost > (1 - recall) * truth.sum()
    return (answers == REVIEW).any(axis=1).mean(), applied / truth.sum(), fails


def main() -> None:
    methods = {"demur": with_demur, "MAPIE": with_mapie, "by hand": by_hand}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--draws", type=int, default=25)
    parser.add_argument("--only", action="append", choices=[case[0] for case in CASES])
    parser.add_argument("--method", action="append", choices=methods)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Scores | Precision, recall | Method | Has a rule | Failed | Rows opened | True labels applied |")
    print("|---|---|---|--:|--:|--:|--:|")
    for name, precision, recall in CASES:
        if arguments.only and name not in arguments.only:
            continue
        scores, truth = population(name)
        for method in arguments.method or methods:
            outcomes = []
            for draw in range(arguments.draws):
                rows = np.random.default_rng(draw).integers(len(truth), size=HELD_OUT)
                rule = methods[method](scores[rows], truth[rows], precision, recall)
                if rule is not None:
                    outcomes.append(judge(rule(scores), truth, precision, recall))
            opened, applied, failed = np.reshape(outcomes, (-1, 3)).T
            cells = [name, f"{precision:.0%}, {recall:.0%}", method, len(outcomes), int(failed.sum())]
            cells += [f"{opened.mean():.1%}", f"{applied.mean():.1%}"] if outcomes else ["", ""]
            print(f"| {' | '.join(map(str, cells))} |".replace("%", " %"), flush=True)


if __name__ == "__main__":
    main()
