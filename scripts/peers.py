#!/usr/bin/env python3
"""What demur's commands do, written with their fastest peers, for benchmark_peers.py.

    scripts/peers.py COMMAND ENGINE FILE...

It prints the processor seconds of the work alone, without the imports.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

COST = 0.2
MIN_PRECISION = 0.9
# demur's codec, which is also faster than polars' default.
COMPRESSION = "snappy"


def scan(path: Path) -> pl.LazyFrame:
    if path.suffix == ".csv":
        return pl.scan_csv(path, null_values="?")
    return pl.scan_ndjson(path) if path.suffix == ".jsonl" else pl.scan_parquet(path)


def write(table: pl.LazyFrame, path: Path, engine: str) -> None:
    if path.suffix == ".csv":
        table.sink_csv(path, null_value="?", engine=engine)
    elif path.suffix == ".jsonl":
        table.sink_ndjson(path, engine=engine)
    else:
        table.sink_parquet(path, compression=COMPRESSION, engine=engine)


def label_names(table: pl.LazyFrame) -> list[str]:
    return [name for name in table.collect_schema().names() if name.startswith("label")]


def decisions(probabilities: pl.LazyFrame) -> pl.LazyFrame:
    """Hamming loss with SEP. Unlike demur, it does not check that the numbers are probabilities."""
    labels = label_names(probabilities)
    risks = [pl.min_horizontal(pl.col(label), 1 - pl.col(label)) for label in labels]
    answers = [
        pl.when(risk <= COST).then((pl.col(label) > 0.5).cast(pl.Int8)).alias(label)
        for label, risk in zip(labels, risks, strict=True)
    ]
    return probabilities.select(
        "id",
        *answers,
        abstained=pl.sum_horizontal(risk > COST for risk in risks),
        expected_loss=pl.sum_horizontal(risk.clip(upper_bound=COST) for risk in risks).round(12),
    )


def counts(answers: pl.LazyFrame, truth: pl.LazyFrame) -> pl.LazyFrame:
    """The counts from which `evaluate` takes its measures, for each label, with rows matched by id."""
    labels = label_names(answers)
    sums = []
    for label in labels:
        said, true = pl.col(label), pl.col(f"{label}_right") == 1
        cells = {
            "true_positives": (said == 1) & true,
            "applied": said == 1,
            "false_negatives": (said == 0) & true,
            "abstained": said.is_null(),
            "positives": true,
        }
        sums += [cell.sum().alias(f"{label} {name}") for name, cell in cells.items()]
    opened = pl.any_horizontal(pl.col(labels).is_null()).sum().alias("opened")
    return answers.join(truth, on="id").select(*sums, opened)


def merged(answers: pl.LazyFrame, reviewed: pl.LazyFrame) -> pl.LazyFrame:
    """Each reviewed answer stands, and a column beside each label says who decided it."""
    columns = []
    for label in label_names(answers):
        model, person = pl.col(label), pl.col(f"{label}_right")
        by = pl.when(person.is_not_null()).then(pl.lit("person")).when(model.is_not_null())
        columns += [pl.coalesce(person, model).alias(label), by.then(pl.lit("model")).alias(f"{label}_by")]
    return answers.join(reviewed, on="id", how="left", maintain_order="left").select("id", *columns)


def decide(engine: str, source: Path, target: Path) -> None:
    write(decisions(scan(source)), target, engine)


def evaluate(engine: str, answers: Path, truth: Path, target: Path) -> None:
    target.write_text(
        json.dumps(counts(scan(answers), scan(truth)).collect(engine=engine).row(0, named=True))
    )


def merge(engine: str, answers: Path, reviewed: Path, target: Path) -> None:
    write(merged(scan(answers), scan(reviewed)), target, engine)


def predict(engine: str, model: Path, source: Path, target: Path) -> None:
    """A linear model's probabilities, with NumPy's matrix product."""
    weights = np.load(model)
    table = scan(source).collect(engine=engine)
    log_odds = table.drop("id").to_numpy() @ weights[1:] + weights[0]
    names = [f"label{label}" for label in range(weights.shape[1])]
    probabilities = pl.DataFrame(1 / (1 + np.exp(-log_odds)), schema=names, orient="row")
    write(probabilities.insert_column(0, table["id"]).lazy(), target, engine)


def convert(engine: str, source: Path, target: Path) -> None:
    write(scan(source), target, engine)


def matched(engine: str, scores: Path, truth: Path) -> tuple[NDArray[Any], NDArray[Any]]:
    labels = label_names(scan(scores))
    table = scan(scores).join(scan(truth), on="id").collect(engine=engine)
    return table.select(labels).to_numpy(), table.select(f"{label}_right" for label in labels).to_numpy()


def calibrate(engine: str, scores: Path, truth: Path) -> None:
    """Platt's sigmoid for each label, by scikit-learn's fastest solver for one feature."""
    from sklearn.linear_model import LogisticRegression

    probabilities, true = matched(engine, scores, truth)
    log_odds = np.log(probabilities) - np.log1p(-probabilities)
    for label in range(true.shape[1]):
        LogisticRegression(solver="newton-cholesky").fit(log_odds[:, [label]], true[:, label])


def tune(engine: str, scores: Path, truth: Path) -> None:
    """MAPIE's certified threshold for precision."""
    from mapie.risk_control import BinaryClassificationController

    probabilities, true = matched(engine, scores, truth)
    controller = BinaryClassificationController(
        lambda cells: np.hstack([1 - cells, cells]), "precision", MIN_PRECISION, confidence_level=0.95
    )
    controller.calibrate(probabilities.reshape(-1, 1), true.ravel())


PEERS: dict[str, Callable[..., None]] = {
    peer.__name__: peer for peer in (decide, evaluate, merge, predict, convert, calibrate, tune)
}
SLOW_IMPORTS = {"calibrate": "sklearn.linear_model", "tune": "mapie.risk_control"}

if __name__ == "__main__":
    command, engine, *files = sys.argv[1:]
    __import__(SLOW_IMPORTS.get(command, "polars"))
    start = time.process_time()
    PEERS[command](engine, *map(Path, files))
    print(time.process_time() - start)
