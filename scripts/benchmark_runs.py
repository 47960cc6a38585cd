#!/usr/bin/env python3
"""Measures whole runs on synthetic data, for docs/benchmarks.md.

    scripts/benchmark_runs.py target/release/demur credal labels paper rules scoring

It needs GNU time and 2 GB in the temporary folder.
`paper` and `rules` read their benchmark sets from DEMUR_DATA_DIR, which must be an absolute path.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from measuring import measure

PAPER = Path(__file__).resolve().parent.parent / "configs/paper/partial-abstention.toml"
LARGE_SHAPES = {"mediamill": (43_907, 120, 101), "nus-wide": (269_648, 128, 81)}


def synth(demur: str, folder: Path, name: str, rows: int, features: int, labels: int) -> None:
    shape = f"--rows {rows} --features {features} --labels {labels}"
    measure([demur, *f"data synth {shape} -o {name}".split()], folder)


def credal(demur: str, folder: Path) -> None:
    """A whole 10-fold run, without figures."""
    print("| Rows | Seconds | Microseconds a row |\n|--:|--:|--:|")
    for rows in (10_000, 30_000, 100_000):
        synth(demur, folder, f"{rows}.arff", rows, 103, 14)
        config = f'datasets = ["{rows}.arff"]\nlearners = ["credal"]\nreport = {{ figures = false }}\n'
        (folder / f"{rows}.toml").write_text(config)
        seconds = measure([demur, "run", f"{rows}.toml"], folder).seconds
        print(f"| {rows:,} | {seconds:.2f} | {seconds / rows * 1e6:.0f} |", flush=True)
    print()


def labels(demur: str, folder: Path) -> None:
    """Very many labels or features on 100 rows, on one thread."""

    def row(case: str, features: int, labels: int, arguments: str) -> None:
        run = measure([demur, *arguments.split(), "--threads", "1"], folder)
        print(f"| {case} | {features:,} × {labels:,} | {run.processor:.2f} | {run.peak:,.0f} |", flush=True)

    print("| | Features × labels | CPU seconds | Peak memory (MB) |\n|---|--:|--:|--:|")
    for count in (300, 1000):
        synth(demur, folder, "set.csv", 100, 20, count)
        fit = f"fit set.csv --labels last:{count} --learner ecc+lr --set chains=2 -o model"
        row("`fit`, `ecc+lr` with 2 chains", 20, count, fit)
    for features, count in [(20, 1000), (20, 10_000), (10_000, 20), (100_000, 20)]:
        synth(demur, folder, "set.csv", 100, features, count)
        measure([demur, *f"fit set.csv --labels last:{count} --learner credal -o model".split()], folder)
        row("`predict`, credal", features, count, "predict model set.csv -o out.csv")
    print()


def paper(demur: str, folder: Path) -> None:
    """The first paper's config, with a synthetic set in the place of each of the two large ones."""
    config = PAPER.read_text()
    for name, shape in LARGE_SHAPES.items():
        synth(demur, folder, f"synthetic-{name}.arff", *shape)
        config, found = re.subn(rf'{{ name = "{name}".*}}', f'"synthetic-{name}.arff"', config)
        if not found:
            sys.exit(f"{PAPER} does not name {name}")
    (folder / "paper.toml").write_text(config)
    run = measure([demur, "run", "paper.toml"], folder)
    print(f"{run.seconds:.0f} s, {run.processor:.0f} CPU seconds, peak {run.peak:,.0f} MB\n")


def rules(demur: str, folder: Path) -> None:
    """Whole runs that calibrate, with the default losses and figures, on one thread."""
    rivals = 'rules = ["least-certain", "entropy", "pillai", "conformal"]\n'
    print("| | CPU seconds | With the four rivals | Added |\n|---|--:|--:|--:|")
    for dataset in ("emotions", "enron"):
        config = f'datasets = ["{dataset}"]\nlearners = [{{ name = "br+lr", calibrate = "auto" }}]\n'
        seconds = []
        for name, text in [(dataset, config), (f"{dataset}-rules", config + rivals)]:
            (folder / f"{name}.toml").write_text(text)
            seconds.append(measure([demur, "run", f"{name}.toml", "--threads", "1"], folder).processor)
        without, with_rules = seconds
        print(
            f"| {dataset} | {without:.1f} | {with_rules:.1f} | {with_rules / without - 1:.0%} |", flush=True
        )
    print()


def scoring(demur: str, folder: Path) -> None:
    """Hamming loss on 270,000 rows of 81 labels from a full store, on one thread."""
    synth(demur, folder, "all.parquet", 270_000, 4, 81)
    synth(demur, folder, "train.parquet", 5_000, 4, 81)
    splits = {"ten folds": 'path = "all.parquet"', "fixed": 'path = "train.parquet", test = "all.parquet"'}
    print("| Split | CPU seconds | Peak memory (MB) |\n|---|--:|--:|")
    for name, files in splits.items():
        config = (
            f'datasets = [{{ {files}, labels = "last:81" }}]\nlearners = ["br+lr"]\nlosses = ["hamming"]\n'
        )
        (folder / "scoring.toml").write_text(config + "report = { figures = false }\n")
        measure([demur, "run", "scoring.toml", "--shard", "1/1"], folder)
        run = measure([demur, "run", "scoring.toml", "--threads", "1"], folder)
        print(f"| {name} | {run.processor:.1f} | {run.peak:,.0f} |", flush=True)
    print()


def main() -> None:
    parts = {
        "credal": credal,
        "labels": labels,
        "paper": paper,
        "rules": rules,
        "scoring": scoring,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("demur", type=Path)
    parser.add_argument("parts", nargs="+", choices=parts)
    arguments = parser.parse_args()
    for part in arguments.parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[part](str(arguments.demur.resolve()), Path(folder))


if __name__ == "__main__":
    main()
