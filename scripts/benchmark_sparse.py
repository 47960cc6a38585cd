#!/usr/bin/env python3
"""Measures commands on the top few of very many labels, for docs/benchmarks.md.

    scripts/benchmark_sparse.py target/release/demur

It needs polars, GNU time, and 1 GB in the temporary folder. The rows are synthetic.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from measuring import measure

LISTED = 5


def write_inputs(folder: Path, rows: int, labels: int) -> None:
    """Writes each row's best scores in four forms, and its true labels."""
    random = np.random.default_rng(0)
    # Half the rows start from a common label, and the others from any.
    first = np.where(random.random(rows) < 0.5, random.zipf(1.3, rows), random.integers(labels, size=rows))
    listed = (first[:, None] + random.integers(1, labels // LISTED, (rows, LISTED)).cumsum(axis=1)) % labels
    scores = -np.sort(-1 / (1 + np.exp(random.normal(1, 3, (rows, LISTED)))), axis=1).round(4)
    long = pl.DataFrame(
        {
            "id": np.repeat(np.arange(rows), LISTED),
            "label": "tag" + pl.Series(listed.ravel()).cast(pl.String),
            "score": scores.ravel(),
        }
    )
    long.write_csv(folder / "long.csv")
    by_row = long.group_by("id", maintain_order=True)
    lists = by_row.agg(labels="label", scores="score")
    lists.write_ndjson(folder / "lists.jsonl")
    lists.write_parquet(folder / "lists.parquet", row_group_size=100_000)
    by_row.agg(scores=pl.struct("label", "score")).write_ndjson(folder / "records.jsonl")

    # One row in twenty has a true label that the model does not list.
    missed = np.flatnonzero(random.random(rows) < 0.05)
    unlisted = pl.DataFrame({"id": missed, "label": [f"tag{at}" for at in first[missed] % labels]})
    true = pl.concat([long.filter(random.random(len(long)) < scores.ravel()).drop("score"), unlisted])
    tags = true.group_by("id").agg(tags=pl.col("label").str.join(";"))
    lists.select("id").join(tags, "id", "left").fill_null("").write_csv(folder / "truth.csv")


def run(demur: Path, folder: Path) -> None:
    truth = "--truth truth.csv --labels list:tags"
    cases = [
        "decide lists.jsonl --cost 0.2 --lists -o decisions.csv",
        "decide records.jsonl --cost 0.2 --lists -o out.jsonl",
        "decide long.csv --long id,label,score --cost 0.2 --lists -o out.csv",
        "decide lists.parquet --cost 0.2 --lists -o out.parquet",
        "decide lists.jsonl --loss f1 --cost 0.05 --lists -o out.csv",
        f"evaluate decisions.csv {truth} --json",
        f"calibrate lists.jsonl {truth} -o calibration",
        f"tune lists.jsonl {truth} --min-precision 0.9 -o policy.toml",
        f"tune lists.jsonl {truth} --min-precision 0.9 --row-budget 0.3 --max-true-labels 20",
        "decide lists.jsonl --policy policy.toml --lists -o out.csv",
    ]
    commands = {f"`{case}`": [str(demur.resolve()), *case.split(), "--threads", "1"] for case in cases}
    print("| Command | Processor seconds | Peak memory (MB) |\n|---|--:|--:|")
    for case, command in commands.items():
        measured = measure(command, folder)
        print(f"| {case} | {measured.processor:.1f} | {measured.peak:,.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("demur", type=Path, nargs="?", default=Path("target/release/demur"))
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--labels", type=int, default=100_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        write_inputs(Path(name), arguments.rows, arguments.labels)
        run(arguments.demur, Path(name))


if __name__ == "__main__":
    main()
