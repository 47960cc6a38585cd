#!/usr/bin/env python3
"""Measures `demur predict` and whole runs on synthetic data, for docs/speed-runs.md.

    scripts/benchmark_runs.py target/release/demur predict credal memory

It needs GNU time and 2 GB in the temporary folder, and `predict` needs pandas, pyarrow and scikit-learn.
"""

import argparse
import pickle
import sys
import tempfile
from pathlib import Path

from measuring import measure

FEATURES, LABELS, ROWS = 20, 10, 1_000_000

# The peer reads with its fastest engine, and may write with either pandas or pyarrow.
PEER = """
import pickle, sys
import pandas as pd
models = pickle.load(open("peer.pickle", "rb"))
table = pd.read_csv("rows.csv", engine="pyarrow")
x = table[table.columns[: next(iter(models.values())).n_features_in_]].to_numpy()
output = pd.DataFrame({label: model.predict_proba(x)[:, 1] for label, model in models.items()})
if sys.argv[1] == "pandas":
    output.to_csv("peer.csv", index=False)
else:
    import pyarrow, pyarrow.csv
    pyarrow.csv.write_csv(pyarrow.Table.from_pandas(output), "peer.csv")
"""


def synth(demur: str, folder: Path, name: str, rows: int, features: int, labels: int) -> None:
    shape = f"--rows {rows} --features {features} --labels {labels}"
    measure([demur, *f"data synth {shape} -o {name}".split()], folder)


def predict(demur: str, folder: Path) -> None:
    import pandas as pd
    from sklearn.linear_model import LogisticRegression

    synth(demur, folder, "rows.csv", ROWS, FEATURES, LABELS)
    with (folder / "rows.csv").open() as file:
        lines = file.readlines()
    (folder / "train.csv").write_text("".join(lines[:5001]))
    (folder / "tenth.csv").write_text("".join(lines[: ROWS // 10 + 1]))
    measure([demur, *f"fit train.csv --labels last:{LABELS} --learner br+lr -o model".split()], folder)
    train = pd.read_csv(folder / "train.csv")
    x = train[train.columns[:FEATURES]].to_numpy()
    peer = {
        label: LogisticRegression(solver="newton-cholesky", tol=1e-10).fit(x, train[label])
        for label in train.columns[FEATURES:]
    }
    (folder / "peer.pickle").write_bytes(pickle.dumps(peer))

    def own(arguments: str) -> list[str]:
        return [demur, "predict", "model", *arguments.split()]

    cases = {
        "demur, `--probabilities`": own("rows.csv --probabilities -o own.csv"),
        "demur, on a tenth of the rows": own("tenth.csv --probabilities -o out.csv"),
        "demur, deciding under Hamming loss": own("rows.csv --loss hamming --cost 0.2 -o out.csv"),
        "pandas and scikit-learn": [sys.executable, "-c", PEER, "pandas"],
        "the same, writing with pyarrow": [sys.executable, "-c", PEER, "pyarrow"],
    }
    print("| | Seconds | Against the first | Peak memory (MB) |\n|---|--:|--:|--:|")
    first = None
    for case, command in cases.items():
        seconds, peak = measure(command, folder, 1 if command[-1] == "pandas" else 3)
        first = first or seconds
        print(f"| {case} | {seconds:.2f} | {seconds / first:.1f} | {peak:,.0f} |", flush=True)
    gap = (pd.read_csv(folder / "own.csv") - pd.read_csv(folder / "peer.csv")).abs().to_numpy().max()
    print(f"\nThe probabilities differ by at most {gap:.0e}.\n")
    if not gap < 1e-3:
        sys.exit("demur and scikit-learn disagree")


def run(demur: str, folder: Path, shape: tuple[int, int, int], learner: str) -> tuple[float, float]:
    """Seconds and peak MB of a whole 10-fold run, with the default losses and without figures."""
    name = "-".join(map(str, shape))
    synth(demur, folder, f"{name}.arff", *shape)
    config = f'datasets = ["{name}.arff"]\nlearners = ["{learner}"]\nreport = {{ figures = false }}\n'
    (folder / f"{name}.toml").write_text(config)
    return measure([demur, "run", f"{name}.toml"], folder)


def credal(demur: str, folder: Path) -> None:
    print("| Rows | Seconds | Microseconds a row |\n|--:|--:|--:|")
    for rows in (10_000, 30_000, 100_000):
        seconds, _ = run(demur, folder, (rows, 103, 14), "credal")
        print(f"| {rows:,} | {seconds:.2f} | {seconds / rows * 1e6:.0f} |", flush=True)
    print()


def memory(demur: str, folder: Path) -> None:
    seconds, peak = run(demur, folder, (269_648, 128, 81), "br+lr")
    print(f"br+lr at nus-wide's shape: {seconds:.0f} s, peak {peak * 1e6 / 2**30:.2f} GiB\n")


def main() -> None:
    parts = {"predict": predict, "credal": credal, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("demur", type=Path)
    parser.add_argument("parts", nargs="+", choices=parts)
    arguments = parser.parse_args()
    for part in arguments.parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[part](str(arguments.demur.resolve()), Path(folder))


if __name__ == "__main__":
    main()
