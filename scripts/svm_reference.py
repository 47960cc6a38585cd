#!/usr/bin/env python3
"""Compute the curves of br+svm on cal500 from scikit-learn's SVC, solved to a tight tolerance.

    python scripts/svm_reference.py target/release/demur DATA_DIR > cal500-svm.csv

On raw cal500, SVC's default tolerance is wider than the spread of most labels' scores, so its probabilities
show the solver's error (docs/algorithms.md). The probabilities here are scikit-learn's alone, and demur only
scores them. The result is kept in crates/demur/tests/cli/experiment. Needs scikit-learn and liac-arff.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import arff
import numpy as np
from numpy.typing import NDArray
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

Array = NDArray[np.float64]

FEATURES = 68
FOLDS = 10
CONFIG = """
datasets = ["cal500"]
learners = [{ name = "svc", probabilities = "svc.csv" }]
losses = [
    "hamming", "rank", "subset", "f1", "jaccard",
    { measure = "f1", zero_division = 1 }, { measure = "jaccard", zero_division = 1 },
]
validation = { split = "interleaved" }
report = { figures = false }
"""


def held_out_probabilities(features: Array, labels: Array, tolerance: float) -> Array:
    probabilities = np.zeros_like(labels)
    for fold in range(FOLDS):
        test = np.arange(len(labels)) % FOLDS == fold
        kernel = rbf_kernel(features, features[~test], gamma=1 / (FEATURES * features[~test].var()))
        for label in range(labels.shape[1]):
            svc = SVC(kernel="precomputed", probability=True, tol=tolerance, random_state=0)
            with warnings.catch_warnings(action="ignore", category=FutureWarning):
                svc.fit(kernel[~test], labels[~test, label])
                probabilities[test, label] = svc.predict_proba(kernel[test])[:, 1]
    return probabilities


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("demur", type=Path)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--tolerance", type=float, default=1e-6, help="SVC's own default is 1e-3")
    arguments = parser.parse_args()

    with open(arguments.data_dir / "cal500" / "cal500.arff", encoding="utf-8") as file:
        table = arff.load(file, encode_nominal=True)
    values = np.array(table["data"], dtype=float)
    probabilities = held_out_probabilities(values[:, :FEATURES], values[:, FEATURES:], arguments.tolerance)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with open(folder / "svc.csv", "w", encoding="utf-8", newline="") as file:
            names = [label for label, _ in table["attributes"][FEATURES:]]
            csv.writer(file).writerows([names, *probabilities.tolist()])
        (folder / "svc.toml").write_text(CONFIG, encoding="utf-8")
        options = ["--out", str(folder / "out"), "--data-dir", str(arguments.data_dir)]
        subprocess.run([arguments.demur, "run", folder / "svc.toml", *options], check=True, stdout=sys.stderr)
        with open(folder / "out" / "summary.csv", encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))

    print("dataset,learner,loss,zero_division,rule,sep_cost,generalised_loss,abstention")
    for row in rows:
        if row["rule"] != "abs":
            setting = [row[key] for key in ("measure", "zero_division", "rule", "sep_cost")]
            figures = [f"{float(row[key]):.6f}" for key in ("generalised_loss", "abstention")]
            print(",".join(["cal500", "br+svm", *setting, *figures]))


if __name__ == "__main__":
    main()
