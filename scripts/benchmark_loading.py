#!/usr/bin/env python3
"""Times the loading of a synthetic dense ARFF file of mediamill's shape, by demur and by liac-arff.

    python scripts/benchmark_loading.py target/release/demur

It needs GNU time, liac-arff and 700 MB of disk. It fails unless demur, on one thread, is ten times faster,
stays under three times the feature matrix in memory, and grows linearly at ten times the rows.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import measure

ROWS, FEATURES, LABELS = 43_907, 120, 101
MATRIX_MB = ROWS * FEATURES * 8 / 1e6
# Growth by up to this factor counts as linear at ten times the rows.
LINEAR = 12.0

# It leaves without freeing its lists, which is no part of loading.
PEER = """
import arff, os, sys
rows = arff.load(open("set.arff"), encode_nominal=True)["data"]
if sys.argv[1:]:
    print([sum(column) for column in zip(*(row[int(sys.argv[1]):] for row in rows))], flush=True)
os._exit(0)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("demur", nargs="?", type=Path, default="target/release/demur", help="the binary")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        benchmark(str(arguments.demur.resolve()), Path(folder), arguments.repeats)


def benchmark(demur: str, folder: Path, repeats: int) -> None:
    def output(command: list[str]) -> bytes:
        return subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout

    def row(name: str, command: list[str]) -> tuple[float, float]:
        run = measure(command, folder, repeats)
        print(f"| {name} | {run.seconds:.2f} | {run.peak:.0f} |", flush=True)
        return run.seconds, run.peak

    def inspect(name: str, file: str, threads: int = 1, copies: int = 1) -> tuple[float, float]:
        command = [demur, "inspect", file, "--json", "--labels", f"last:{LABELS}", "--threads", str(threads)]
        found = [label["positives"] for label in json.loads(output(command))["labels"]]
        if found != [copies * count for count in positives]:
            sys.exit(f"demur's labels in {file} are not those of liac-arff")
        return row(f"demur, {name}", command)

    others = {"CSV": "set.csv", "Parquet": "set.parquet", "LIBSVM": "set.svm"}
    shape = ["--rows", str(ROWS), "--features", str(FEATURES), "--labels", str(LABELS)]
    for file in ["set.arff", *others.values()]:
        output([demur, "data", "synth", *shape, "-o", file])
    header, mark, rows = (folder / "set.arff").read_bytes().partition(b"@data\n")
    with (folder / "tenfold.arff").open("wb") as tenfold:
        tenfold.writelines([header, mark, *[rows] * 10])
    positives = json.loads(output([sys.executable, "-c", PEER, str(FEATURES)]))

    print(f"The file has {len(rows) / 1e6:.0f} MB, and the matrix {MATRIX_MB:.0f} MB.\n")
    print("| Reader | Seconds | Peak MB |\n|---|--:|--:|")
    peer_seconds, _ = row("liac-arff", [sys.executable, "-c", PEER])
    seconds, peak = inspect("one thread", "set.arff")
    inspect("two threads", "set.arff", threads=2)
    tenfold_seconds, tenfold_peak = inspect("ten times the rows", "tenfold.arff", copies=10)
    for name, file in others.items():
        inspect(f"as {name}", file)

    speed, memory = peer_seconds / seconds, peak / MATRIX_MB
    growth = tenfold_seconds / seconds, tenfold_peak / peak
    print(f"\ndemur is {speed:.1f} times faster, and its peak is {memory:.2f} times the matrix.")
    print(f"Ten times the rows take {growth[0]:.1f} times the time and {growth[1]:.1f} times the memory.")
    if speed < 10 or memory >= 3 or max(growth) > LINEAR:
        sys.exit("a target is missed")


if __name__ == "__main__":
    main()
