#!/usr/bin/env python3
"""Times the same commands in two builds of demur, to see what a change has cost.

    scripts/benchmark_builds.py OLD/demur target/release/demur

The builds take turns. It needs GNU time, pandas and pyarrow, and all data is synthetic.
`benchmark_learners.py --against` does the same for the learners.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmark_runs import synth
from measuring import Measured, measure_once, typical

LABELS = 20
TUNE = "tune held-out.csv --truth truth.csv"
CASES = {
    "`decide`, Hamming": "decide p.csv --loss hamming --cost 0.2 -o out.csv",
    "`decide`, F1": "decide p.csv --loss f1 --cost 0.5/K -o out.csv",
    "`decide`, Parquet": "decide p.parquet --loss hamming --cost 0.2 -o out.parquet",
    "`tune`, label error": f"{TUNE} --max-label-error 0.05",
    "`tune`, precision and recall": f"{TUNE} --min-precision 0.9 --min-recall 0.9",
    "`inspect`, ARFF": "inspect set.arff",
    "`inspect`, CSV": "inspect set.csv --labels last:101",
    "`inspect`, Parquet": "inspect set.parquet --labels last:101",
    "`inspect`, LIBSVM": "inspect set.svm",
    "`run`, credal": "run credal.toml --out run",
    "`run`, `br+lr`": "run br+lr.toml --out run",
}


def write_inputs(folder: Path, rows: int) -> None:
    """Writes probabilities like a fitted model's and some held-out rows."""
    random = np.random.default_rng(0)
    p = (1 / (1 + np.exp(random.normal(3, 2.5, (rows, LABELS))))).round(6)
    table = pd.DataFrame(p, columns=[f"label{label}" for label in range(LABELS)])
    truth = (table[: rows // 10] > random.random((rows // 10, LABELS))).astype(int)
    table.insert(0, "id", range(rows))
    truth.insert(0, "id", range(rows // 10))
    for name, frame in [("p", table), ("held-out", table[: rows // 10]), ("truth", truth)]:
        pyarrow.csv.write_csv(pa.Table.from_pandas(frame), folder / f"{name}.csv")
    table.to_parquet(folder / "p.parquet", row_group_size=100_000)


def prepare(demur: str, folder: Path) -> None:
    write_inputs(folder, 500_000)
    for extension in ("arff", "csv", "parquet", "svm"):
        synth(demur, folder, f"set.{extension}", 43_907, 120, 101)
    synth(demur, folder, "small.arff", 20_000, 103, 14)
    for learner in ("credal", "br+lr"):
        config = f'datasets = ["small.arff"]\nlearners = ["{learner}"]\nreport = {{ figures = false }}\n'
        (folder / f"{learner}.toml").write_text(config)


def compare(builds: list[str], arguments: str, folder: Path, repeats: int) -> list[Measured]:
    runs: list[list[Measured]] = [[] for _ in builds]
    for _ in range(repeats):
        for build, own in zip(builds, runs, strict=True):
            # A run would resume from the last one's store.
            shutil.rmtree(folder / "run", ignore_errors=True)
            own.append(measure_once([build, *arguments.split()], folder))
    return [typical(own) for own in runs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--only", default="", help="only the cases whose name contains this text")
    options = parser.parse_args()
    builds = [str(options.old.resolve()), str(options.new.resolve())]
    with tempfile.TemporaryDirectory() as name:
        prepare(builds[0], Path(name))
        print("| Command | Old, s | New, s | New / old | The same in CPU seconds | Old, MB | New, MB |")
        print("|---|--:|--:|--:|--:|--:|--:|")
        for case, arguments in CASES.items():
            if options.only in case:
                old, new = compare(builds, arguments, Path(name), options.repeats)
                times = [old.seconds, new.seconds, new.seconds / old.seconds, new.processor / old.processor]
                cells = [case, *(f"{time:.2f}" for time in times), f"{old.peak:.0f}", f"{new.peak:.0f}"]
                print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
