#!/usr/bin/env python3
"""Measures the installed Python package against NumPy and against the binary, for docs/benchmarks.md.

    scripts/benchmark_python.py target/release/demur

It needs pandas and pyarrow. Its rows are synthetic, and each time is the best of several.
"""

import argparse
import json
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import demur
import numpy as np
import pandas as pd
from numpy.typing import NDArray

LABELS = 20
COST = 0.2
random = np.random.default_rng(0)


def best(work: Callable[[], object], number: int = 1, repeat: int = 9) -> float:
    return min(timeit.repeat(work, number=number, repeat=repeat)) / number


def plain_numpy(said: NDArray[np.float64]) -> NDArray[np.int8]:
    return np.where(np.minimum(said, 1 - said) > COST, -1, said > 0.5).astype(np.int8)


def tuned_numpy(said: NDArray[np.float64]) -> NDArray[np.int8]:
    """Two comparisons, with no check of the input and no expected loss."""
    is_yes, is_not_no = said >= 1 - COST, said > COST
    answers: NDArray[np.int8] = is_yes.view(np.int8) * np.int8(2) - is_not_no.view(np.int8)
    return answers


def decide() -> None:
    said = random.random((1_000_000, LABELS))
    answers = demur.decide(said, cost=COST).answers
    assert (answers == plain_numpy(said)).all() and (answers == tuned_numpy(said)).all()
    print("| `decide`, 1,000,000 × 20 | ms |\n|---|--:|")
    for name, work in [("plain NumPy", plain_numpy), ("two comparisons in NumPy", tuned_numpy)]:
        print(f"| {name} | {1e3 * best(partial(work, said)):.0f} |")
    for threads in (1, 0):
        demur.configure(threads=threads)
        print(f"| demur, threads={threads} | {1e3 * best(lambda: demur.decide(said, cost=COST)):.0f} |")


def decide_one() -> None:
    odds = random.normal(-1, 2, (5000, LABELS))
    said, truth = 1 / (1 + np.exp(-2 * odds)), random.logistic(size=(5000, 1)) < odds
    names = [f"label {number}" for number in range(LABELS)]
    row = dict(zip(names, said[0].tolist(), strict=True))
    print("\n| `decide_one`, 20 labels | hamming (µs) | f1 (µs) |\n|---|--:|--:|")
    for method in (None, "platt", "isotonic", "joint"):
        fitted = demur.calibrate(said, truth, labels=names, method=method) if method else None
        policies = [
            demur.Policy(cost=COST, calibration=fitted),
            demur.Policy(loss="f1", cost=0.02, calibration=fitted),
        ]
        micros = [1e6 * best(partial(policy.decide_one, row), number=200) for policy in policies]
        print(f"| calibrator: {method} | {micros[0]:.1f} | {micros[1]:.1f} |")


def rust_seconds(binary: Path, folder: Path, learner: str) -> float:
    """The time that the binary's run records for one fit on all rows, without reading or checking them."""
    config = f"""
        datasets = [{{ name = "d", path = "all.parquet", test = "few.parquet", labels = "last:{LABELS}" }}]
        learners = [{learner}]
        losses = ["hamming"]
        report = {{ figures = false }}
    """
    (folder / "fit.toml").write_text(config)
    out = Path(tempfile.mkdtemp(dir=folder))
    subprocess.run([binary, "run", folder / "fit.toml", "--out", out], check=True, capture_output=True)
    return float(json.loads((out / "run.json").read_text())["jobs"][0]["seconds"])


def fit(binary: Path) -> None:
    X = random.normal(size=(30_000, 200))
    y = (X @ random.normal(size=(200, LABELS)) / 5 + random.logistic(size=(len(X), LABELS)) > 1).astype(int)
    print("\n| `Classifier.fit`, 30,000 × 200 | Python (s) | Rust (s) | Ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table = pd.DataFrame(X).add_prefix("x").join(pd.DataFrame(y).add_prefix("y"))
        table.to_parquet(folder / "all.parquet")
        table[:20].to_parquet(folder / "few.parquet")
        for model, learner in [
            (demur.Classifier("br+lr"), '"br+lr"'),
            (demur.Classifier("ecc+lr", chains=5), '{ method = "ecc", chains = 5 }'),
        ]:
            # The two take turns, so that a slow spell of the machine hits both.
            turns = [
                (best(partial(model.fit, X, y), repeat=1), rust_seconds(binary, folder, learner))
                for _ in range(9)
            ]
            python, rust = np.min(turns, axis=0)
            print(f"| {model.learner} | {python:.3f} | {rust:.3f} | {python / rust:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    binary = parser.parse_args().binary.resolve()
    decide()
    decide_one()
    fit(binary)
