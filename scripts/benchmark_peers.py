#!/usr/bin/env python3
"""Times each command, Python call and learner beside its fastest peer, for docs/benchmarks.md.

    cargo build --release --bins --example time_fold && pip install .
    scripts/benchmark_peers.py target/release/demur --data DATA_DIR
    scripts/benchmark_peers.py target/release/demur --part commands --command decide --shape usual --keep DIR

Times are processor seconds on one thread, and the script fails if demur and a peer disagree. The commands'
peers are in peers.py. Each runs with both of polars' engines, the faster one counts, and its imports do not.
Their data is synthetic. They need GNU time, polars, pyarrow, pandas, scikit-learn, MAPIE, and 5 GB in the
temporary folder. The other parts are scripts of their own, which say what they need. `learners` and `text`
run only with --data.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

import peers
from measuring import measure, measure_once

PARTS = ["commands", "python", "learners", "text"]
SHAPES = {"usual": (100_000, 20), "tall": (1_000_000, 20), "wide": (100_000, 200)}
FORMATS = ["csv", "jsonl", "parquet"]
COMMANDS = ["decide", "evaluate", "predict", "convert", "merge", "calibrate", "tune"]
CONVERTED = {"csv": "parquet", "jsonl": "csv", "parquet": "csv"}
LEARNER_SUITES = ["lr", "svm", "sparse-lr", "hinge", "squared-hinge"]
FEATURES = 20
# Few rows have a truth, so `calibrate` and `tune` get this share of a shape's.
HELD_OUT = 0.1
ONE_THREAD = {"POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Case:
    """A command's arguments, the files of its peer, and the inputs among them."""

    arguments: str
    peer_files: str
    inputs: list[str]


def case(command: str, kind: str, labels: int) -> Case:
    held_out = f"held-out.{kind} --truth held-out-truth.{kind}"
    held_out_files = f"held-out.{kind} held-out-truth.{kind}"
    return {
        "decide": Case(
            f"scores.{kind} --cost {peers.COST} -o own.{kind}", f"scores.{kind} peer.{kind}", ["scores"]
        ),
        "evaluate": Case(
            f"answers.{kind} --truth truth.{kind} --json",
            f"answers.{kind} truth.{kind} peer.json",
            ["answers", "truth"],
        ),
        "predict": Case(
            f"model features.{kind} --probabilities -o own.{kind}",
            f"weights.npy features.{kind} peer.{kind}",
            ["features"],
        ),
        "convert": Case(
            f"data.{kind} own.{CONVERTED[kind]} --id id --labels last:{labels}",
            f"data.{kind} peer.{CONVERTED[kind]}",
            ["data"],
        ),
        "merge": Case(
            f"answers.{kind} reviewed.{kind} -o own.{kind}",
            f"answers.{kind} reviewed.{kind} peer.{kind}",
            ["answers", "reviewed"],
        ),
        "calibrate": Case(
            f"{held_out} --method platt -o calibration", held_out_files, ["held-out", "held-out-truth"]
        ),
        "tune": Case(
            f"{held_out} --min-precision {peers.MIN_PRECISION}",
            held_out_files,
            ["held-out", "held-out-truth"],
        ),
    }[command]


def tables(rows: int, labels: int, seed: int) -> dict[str, pl.DataFrame]:
    """Features with four decimals, a linear model's probabilities in full precision, and labels from them."""
    random = np.random.default_rng(seed)
    features = random.normal(size=(rows, FEATURES)).round(4)
    log_odds = features @ random.normal(0, 0.55, (FEATURES, labels)) + random.normal(-3, 0.5, labels)
    probabilities = 1 / (1 + np.exp(-log_odds))
    ids = "row-" + pl.Series("id", random.permutation(rows)).cast(pl.String)

    def frame(values: NDArray[Any], prefix: str) -> pl.DataFrame:
        names = [f"{prefix}{column}" for column in range(values.shape[1])]
        return pl.DataFrame(values, schema=names, orient="row").insert_column(0, ids.alias("id"))

    scores = frame(probabilities, "label")
    truth = frame((random.random((rows, labels)) < probabilities).astype(np.int8), "label")
    held_out = int(rows * HELD_OUT)
    return {
        "scores": scores,
        "answers": peers.decisions(scores.lazy()).collect(),
        # A truth seldom comes in the order of the scores.
        "truth": truth.sample(fraction=1, shuffle=True, seed=seed),
        "reviewed": truth.sample(fraction=0.2, seed=seed),
        "features": frame(features, "x"),
        "data": frame(features, "x").hstack(truth.drop("id")),
        "held-out": scores.head(held_out),
        "held-out-truth": truth.head(held_out),
    }


def save(table: pl.DataFrame, path: Path) -> None:
    if path.suffix == ".parquet":
        # As pandas writes it.
        table.write_parquet(path, use_pyarrow=True, compression="snappy")
    else:
        peers.write(table.lazy(), path, "in-memory")


def fit(demur: str, folder: Path, data: pl.DataFrame, labels: int) -> None:
    """Fits demur's model, and reads its weights off its probabilities for the origin and the unit vectors."""
    data.head(5_000).write_csv(folder / "train.csv")
    units = np.vstack([np.zeros(FEATURES), np.eye(FEATURES)])
    names = [f"x{feature}" for feature in range(FEATURES)]
    pl.DataFrame(units, schema=names, orient="row").with_row_index("id").write_csv(folder / "units.csv")
    for arguments in [
        f"fit train.csv --id id --labels last:{labels} --learner br+lr -o model",
        "predict model units.csv --probabilities -o at-units.csv",
    ]:
        measure([demur, *arguments.split()], folder)
    probabilities = pl.read_csv(folder / "at-units.csv").drop("id").to_numpy()
    weights = np.log(probabilities) - np.log1p(-probabilities)
    weights[1:] -= weights[0]
    np.save(folder / "weights.npy", weights)


def agree(command: str, folder: Path, kind: str, printed: str) -> bool:
    """Whether both gave the same labels or counts. `calibrate` and `tune` have no exact twin."""
    if command in ("calibrate", "tune"):
        return True
    if command == "evaluate":
        theirs = json.loads((folder / "peer.json").read_text())
        return all(
            label["counts"][count] == theirs[f"{label['name']} {count}"]
            for label in json.loads(printed)["labels"]
            for count in ("true_positives", "false_negatives")
        )
    kind = CONVERTED[kind] if command == "convert" else kind
    outputs = [peers.scan(folder / f"{side}.{kind}").head(10_000) for side in ("own", "peer")]
    labels = pl.col([name for name in peers.label_names(outputs[1]) if not name.endswith("_by")])
    own, peer = (output.select(labels.cast(pl.Float64)).collect().to_numpy() for output in outputs)
    return np.allclose(own, peer, atol=1e-9, equal_nan=True)


def compare(demur: str, folder: Path, command: str, kind: str, labels: int, repeats: int) -> str:
    run = case(command, kind, labels)
    own = measure([demur, command, *run.arguments.split(), "--threads", "1"], folder, repeats)
    peer_runs = [
        measure_once([sys.executable, peers.__file__, command, engine, *run.peer_files.split()], folder)
        for engine in ("streaming", "in-memory")
        for _ in range(repeats)
    ]
    peer = min(peer_runs, key=lambda one: float(one.printed))
    if not agree(command, folder, kind, own.printed):
        sys.exit(f"demur and its peer disagree on {command} from {kind}")
    seconds = float(peer.printed)
    times = f"{own.processor:.3f} | {seconds:.3f} | {seconds / own.processor:.2f}"
    return f"{times} | {own.peak:,.0f} | {peer.peak:,.0f}"


def lines(demur: str, folder: Path, shape: str, options: argparse.Namespace) -> Iterator[str]:
    rows, labels = SHAPES[shape]
    made: dict[str, pl.DataFrame] = {}
    for kind in options.format or FORMATS:
        for command in options.command or COMMANDS:
            for name in case(command, kind, labels).inputs:
                if not (folder / f"{name}.{kind}").exists():
                    made = made or tables(rows, labels, options.seed)
                    save(made[name], folder / f"{name}.{kind}")
                    if name == "features":
                        fit(demur, folder, made["data"], labels)
            cells = compare(demur, folder, command, kind, labels, 3 if shape == "usual" else 1)
            yield f"| `{command}` | {kind} | {rows:,} × {labels} | {cells} |"


def commands(options: argparse.Namespace) -> None:
    print("| Command | Format | Shape | demur (s) | Peer (s) | Times faster | demur (MB) | Peer (MB) |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for shape in options.shape or SHAPES:
        with tempfile.TemporaryDirectory() as temporary:
            folder = (options.keep or Path(temporary)) / shape
            folder.mkdir(parents=True, exist_ok=True)
            for line in lines(str(options.demur.resolve()), folder, shape, options):
                print(line, flush=True)


def script(name: str, *arguments: str | Path) -> None:
    print(flush=True)
    subprocess.run([sys.executable, Path(__file__).with_name(name), *arguments], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("demur", type=Path)
    parser.add_argument("--data", type=Path, help="the folder of the benchmark data sets")
    parser.add_argument("--part", action="append", choices=PARTS)
    parser.add_argument("--command", action="append", choices=COMMANDS)
    parser.add_argument("--format", action="append", choices=FORMATS)
    parser.add_argument("--shape", action="append", choices=SHAPES)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="keep the inputs in this folder, and use any there")
    options = parser.parse_args()
    os.environ |= ONE_THREAD
    parts = options.part or (["commands"] if options.command or options.format else PARTS)
    if "commands" in parts:
        commands(options)
    if "python" in parts:
        shapes = [f"--shape={shape}" for shape in options.shape or SHAPES]
        script("benchmark_python.py", f"--seed={options.seed}", *shapes)
    if "learners" in parts and options.data:
        script("benchmark_learners.py", options.data, *LEARNER_SUITES)
    if "text" in parts and options.data:
        script("benchmark_text.py", options.data, "--only", "demur", "scikit-learn")


if __name__ == "__main__":
    main()
