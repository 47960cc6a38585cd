#!/usr/bin/env python3
"""Measures the decision rules and `demur tune`, for docs/benchmarks.md.

    cargo bench -p demur-decide --bench profiles && scripts/benchmark_decide.py profiles
    scripts/benchmark_decide.py tune target/release/demur

The second needs pandas, pyarrow and GNU time. Its rows are synthetic.
"""

import argparse
import json
import tempfile
from pathlib import Path

from measuring import measure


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
    mode = modes.add_parser("tune", help="each kind of target on 100,000 rows × 100 labels")
    mode.add_argument("demur", type=Path)
    mode.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.mode == "profiles":
        profiles(arguments.folder)
    else:
        tune(arguments.demur, arguments.repeats)


if __name__ == "__main__":
    main()
