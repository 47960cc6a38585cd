#!/usr/bin/env python3
"""Measures the decision rules and `demur decide`, for docs/benchmarks.md.

    cargo bench -p demur-decide --bench profiles && scripts/benchmark_decide.py profiles
    scripts/benchmark_decide.py commands target/release/demur
    scripts/benchmark_decide.py tune target/release/demur

The last two need pandas, pyarrow, GNU time, and 3 GB in the temporary folder. Their rows are synthetic.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import Literal

from measuring import measure

LABELS = 20
COST = 0.2


def profiles(folder: Path) -> None:
    """Prints ratios from the results that criterion has left in `folder`."""

    def micros(group: str, name: str, labels: int) -> float:
        estimates = json.loads((folder / group / name / str(labels) / "new/estimates.json").read_text())
        return float(estimates["median"]["point_estimate"]) / 1000

    for group, name in [("f1", "demur"), ("crossover", "low-rank")]:
        print(f"| K | Cubic (µs) | {name} (µs) | Ratio |\n|--:|--:|--:|--:|")
        for labels in sorted(int(path.name) for path in (folder / group / name).glob("[0-9]*")):
            cubic, own = micros(group, "cubic", labels), micros(group, name, labels)
            print(f"| {labels} | {cubic:,.2f} | {own:,.2f} | {cubic / own:.2f} |")
        print()
    print("| Loss | K = 250 (µs) | K = 1,000 (µs) | Growth |\n|---|--:|--:|--:|")
    for path in sorted((folder / "growth").glob("*/250")):
        small, large = (micros("growth", path.parent.name, labels) for labels in (250, 1000))
        print(f"| {path.parent.name} | {small:,.1f} | {large:,.1f} | {large / small:.1f} |")


def peer(source: Path, target: Path, engine: Literal["c", "pyarrow"]) -> None:
    """What `demur decide --loss hamming --penalty sep` does, in pandas and NumPy."""
    import numpy as np
    import pandas as pd

    table = pd.read_csv(source, engine=engine)
    labels = table.columns[1:]
    p = table[labels].to_numpy()
    if not ((p >= 0) & (p <= 1)).all():
        sys.exit("a probability is outside [0, 1]")
    risk = np.minimum(p, 1 - p)
    abstain = risk > COST + 1e-12
    codes = np.where(abstain, np.int8(2), (p > 0.5).view(np.int8))
    marks = np.array(["0", "1", "?"], dtype=object)
    output = pd.DataFrame(marks[codes], columns=labels, dtype=object)
    output.insert(0, "id", table["id"])
    output["abstained"] = abstain.sum(axis=1)
    output["expected_loss"] = np.where(abstain, COST, risk).sum(axis=1).round(12)
    output.to_csv(target, index=False)


def write_inputs(folder: Path, rows: int) -> None:
    """Writes probabilities like a fitted model's, a file with ten times the rows, and some held-out rows."""
    import numpy as np
    import pandas as pd
    import pyarrow as pa
    import pyarrow.csv

    random = np.random.default_rng(0)
    p = (1 / (1 + np.exp(random.normal(3, 2.5, (rows, LABELS))))).round(6)
    table = pd.DataFrame(p, columns=[f"label{label}" for label in range(LABELS)])
    truth = (table[: rows // 10] > random.random((rows // 10, LABELS))).astype(int)
    table.insert(0, "id", range(rows))
    truth.insert(0, "id", range(rows // 10))
    for name, frame in [("p", table), ("held-out", table[: rows // 10]), ("truth", truth)]:
        pyarrow.csv.write_csv(pa.Table.from_pandas(frame), folder / f"{name}.csv")
    table.to_parquet(folder / "p.parquet", row_group_size=100_000)
    header, body = (folder / "p.csv").read_bytes().split(b"\n", 1)
    with (folder / "long.csv").open("wb") as file:
        file.writelines([header, b"\n", *[body] * 10])


def commands(demur: Path, rows: int, repeats: int) -> None:
    hamming = f"--loss hamming --penalty sep --cost {COST}"
    tune = "tune held-out.csv --truth truth.csv"
    cases = {
        "Hamming, SEP": f"decide p.csv {hamming} -o demur.csv",
        "the same on one thread": f"decide p.csv {hamming} -o out.csv --threads 1",
        "with a review queue": f"decide p.csv {hamming} -o out.csv --review-queue queue.csv",
        "Parquet in and out": f"decide p.parquet {hamming} -o out.parquet",
        "Hamming, PAR": "decide p.csv --loss hamming --penalty par --cost 0.4 -o out.csv",
        "F1, SEP": "decide p.csv --loss f1 --penalty sep --cost 0.5/K -o out.csv",
        "Hamming, SEP, ten times the rows": f"decide long.csv {hamming} -o out.csv",
        "tune for label error, a tenth of the rows": f"{tune} --max-label-error 0.05",
        "tune for precision and recall, a tenth": f"{tune} --min-precision 0.9 --min-recall 0.9",
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(folder, rows)
        print(f"{rows:,} rows × {LABELS} labels, {(folder / 'p.csv').stat().st_size / 1e6:.0f} MB\n")
        print("| Command | Seconds | Against the first | Peak memory (MB) |\n|---|--:|--:|--:|")
        runs = {case: [str(demur.resolve()), *arguments.split()] for case, arguments in cases.items()}
        for engine in ["c", "pyarrow"]:
            script = [sys.executable, str(Path(__file__).resolve()), "peer", "p.csv", f"{engine}.csv", engine]
            runs[f"pandas and NumPy, reading with {engine}"] = script
        first = None
        for case, command in runs.items():
            run = measure(command, folder, repeats)
            first = first or run.seconds
            print(f"| {case} | {run.seconds:.2f} | {run.seconds / first:.1f} | {run.peak:,.0f} |", flush=True)
        for engine in ["c", "pyarrow"]:
            # pandas writes the number 1 as 1.0.
            theirs = (folder / f"{engine}.csv").read_bytes().replace(b".0\n", b"\n")
            if theirs != (folder / "demur.csv").read_bytes():
                sys.exit(f"demur and pandas with {engine} wrote different files")
        print("\ndemur and pandas wrote the same decisions.")


def tune(demur: Path, repeats: int) -> None:
    """The probabilities are too timid, so they need their calibrator."""
    import numpy as np
    import pandas as pd

    random = np.random.default_rng(0)
    log_odds = random.normal(-3, 2.5, (100_000, 100))
    truth = random.random(log_odds.shape) < 1 / (1 + np.exp(-log_odds))
    names = [f"label{label}" for label in range(100)]
    # With the exit status, which is 1 where the targets cannot be met.
    cases = {
        "--min-precision 0.9 --min-recall 0.9": 0,
        "--min-precision 0.9": 0,
        "--min-precision 0.9 --row-budget 0.3": 0,
        "--label-budget 0.1": 0,
        "--max-label-error 0.02": 0,
        "--max-label-error 0.000001": 1,
        "--max-row-error 0.3": 1,
        "--label-precision 0.9 --label-recall 0.8": 0,
        "--label-precision 0.9 --max-label-error 0.02": 0,
        "--max-label-error 0.02 --penalty par": 0,
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pd.DataFrame(1 / (1 + np.exp(-log_odds / 2)), columns=names).to_parquet(folder / "p.parquet")
        pd.DataFrame(truth.astype("int8"), columns=names).to_parquet(folder / "truth.parquet")
        print("| Flags | Seconds | Peak memory (MB) |\n|---|--:|--:|")
        for flags, status in cases.items():
            command = [str(demur.resolve()), "tune", "p.parquet", "--truth", "truth.parquet", *flags.split()]
            run = measure(command, folder, repeats, status)
            print(f"| `{flags}` | {run.seconds:.1f} | {run.peak:,.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    modes = parser.add_subparsers(dest="mode", required=True)
    mode = modes.add_parser("profiles", help="ratios from criterion's last run")
    mode.add_argument("folder", type=Path, nargs="?", default=Path("target/criterion"))
    mode = modes.add_parser("commands", help="whole commands against pandas and NumPy")
    mode.add_argument("demur", type=Path)
    mode.add_argument("--rows", type=int, default=1_000_000)
    mode.add_argument("--repeats", type=int, default=3)
    mode = modes.add_parser("tune", help="each kind of target on 100,000 rows × 100 labels")
    mode.add_argument("demur", type=Path)
    mode.add_argument("--repeats", type=int, default=3)
    mode = modes.add_parser("peer", help="the pandas and NumPy script alone")
    mode.add_argument("source", type=Path)
    mode.add_argument("target", type=Path)
    mode.add_argument("engine", choices=["c", "pyarrow"])
    arguments = parser.parse_args()
    if arguments.mode == "profiles":
        profiles(arguments.folder)
    elif arguments.mode == "commands":
        commands(arguments.demur, arguments.rows, arguments.repeats)
    elif arguments.mode == "tune":
        tune(arguments.demur, arguments.repeats)
    else:
        peer(arguments.source, arguments.target, arguments.engine)


if __name__ == "__main__":
    main()
