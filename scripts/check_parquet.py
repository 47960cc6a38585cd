#!/usr/bin/env python3
"""Checks demur's Parquet reader and writer against pyarrow.

    python scripts/check_parquet.py target/release/demur

With --fixture FILE, it writes the small file that the tests of demur-data read instead.
"""

import argparse
import csv
import datetime
import decimal
import io
import itertools
import random
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

Columns = dict[str, list[Any]]


def fixture() -> pa.Table:
    """One column of each type that users bring."""
    prices = [decimal.Decimal("12.34"), decimal.Decimal("-0.50"), None]
    return pa.table(
        {
            "hash": pa.array([2**64 - 1, 7, 8], pa.uint64()),
            "day": [datetime.date(2024, 3, 14), datetime.date(2024, 3, 15), None],
            "size": pa.array([0.5, None, -2], pa.float32()),
            "price": pa.array(prices, pa.decimal128(6, 2)),
            "town": pa.array(["Genève", None, "NA"]).dictionary_encode(),
            "flag": [True, False, None],
            "answer": ["no", "yes", "yes"],
            "tags": [["sunset", "sea"], [], None],
        }
    )


def synthetic(rows: int) -> Columns:
    """An identifier, features with nulls, and two labels."""
    draw = random.Random(0)

    def column(*values: object) -> list[Any]:
        return [draw.choice(values) for _ in range(rows)]

    return {
        "id": [f"row {row}, é" for row in range(rows)],
        "x": [None if draw.random() < 0.1 else draw.gauss(0, 1e3) for _ in range(rows)],
        "count": column(0, 1, -7, 100, None),
        "town": column("Bonn", "Genève", 'a "b"', None),
        "sea": column(0, 1),
        "sunset": column(0, 1),
    }


def run(demur: str, *arguments: object) -> str:
    done = subprocess.run([demur, *map(str, arguments)], capture_output=True, encoding="utf-8")
    if done.returncode != 0:
        raise SystemExit(f"demur {arguments} failed: {done.stderr}")
    return done.stdout


def compare(form: str, actual: Columns, expected: Columns) -> None:
    if list(actual.items()) != list(expected.items()):
        wrong = [name for name in actual | expected if actual.get(name) != expected.get(name)]
        raise SystemExit(f"{form}: these columns differ: {wrong or 'their order'}")


def read_by_demur(demur: str, path: Path, labels: str) -> Columns:
    text = run(demur, "convert", path, "-", "--id", "id", "--labels", labels)
    names, *rows = csv.reader(io.StringIO(text))
    return {
        name: [None if not cell else cell if name in ("id", "town") else float(cell) for cell in cells]
        for name, *cells in zip(names, *rows, strict=True)
    }


def check_reader(demur: str, path: Path) -> int:
    """Has demur read one table in many forms, and gives their number."""
    expected = synthetic(500)
    plain = pa.table(expected)
    forms: list[tuple[Any, dict[str, Any]]] = [
        (plain, {"compression": codec, "data_page_version": version, "use_dictionary": dictionary})
        for codec, version, dictionary in itertools.product(
            ["none", "snappy", "gzip", "brotli", "zstd", "lz4"], ["1.0", "2.0"], [True, False]
        )
    ]
    encodings = {"x": "BYTE_STREAM_SPLIT", "count": "DELTA_BINARY_PACKED", "id": "DELTA_BYTE_ARRAY"}
    forms += [
        (plain, {"use_dictionary": False, "column_encoding": encodings}),
        (plain, {"row_group_size": 77, "data_page_size": 64, "write_batch_size": 10}),
        (plain, {"store_schema": False, "version": "1.0"}),
        (pa.Table.from_pandas(pd.DataFrame(expected).astype({"town": "category", "count": "Int16"})), {}),
    ]
    types = {
        "count": [pa.int8(), pa.int32(), pa.float32(), pa.decimal128(22, 2)],
        "town": [pa.large_string(), pa.binary(), pa.string_view()],
        "sea": [pa.bool_(), pa.uint8(), pa.float64(), pa.string()],
    }
    for name, kinds in types.items():
        at = plain.column_names.index(name)
        forms += [(plain.set_column(at, name, plain[name].cast(kind)), {}) for kind in kinds]
    for table, options in forms:
        pq.write_table(table, path, **options)
        compare(f"{table.schema.types} {options}", read_by_demur(demur, path, "sea,sunset"), expected)

    lists = [[name for name in ("sea", "sunset") if expected[name][row]] for row in range(plain.num_rows)]
    list_types = [pa.list_(pa.string()), pa.large_list(pa.large_string())]
    for kind in list_types:
        table = plain.drop_columns(["sea", "sunset"]).append_column("tags", pa.array(lists, kind))
        pq.write_table(table, path, row_group_size=77)
        compare(str(kind), read_by_demur(demur, path, "tags"), expected)
    return len(forms) + len(list_types)


def check_writer(demur: str, source: Path, path: Path) -> None:
    """Has pyarrow read what demur writes, in one row group and in several."""
    for rows, groups in [(500, 1), (40_000, 2)]:
        expected = synthetic(rows)
        pq.write_table(pa.table(expected), source)
        run(demur, "convert", source, path, "--id", "id", "--labels", "sea,sunset")
        written = pq.ParquetFile(path)
        if written.num_row_groups != groups:
            raise SystemExit(f"{rows} rows made {written.num_row_groups} row groups, not {groups}")
        compare(f"{rows} rows written by demur", written.read().to_pydict(), expected)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("demur", nargs="?", default="target/release/demur", help="the binary")
    parser.add_argument("--fixture", type=Path, metavar="FILE")
    arguments = parser.parse_args()
    if arguments.fixture:
        pq.write_table(fixture(), arguments.fixture, compression="zstd", row_group_size=2)
        return
    with tempfile.TemporaryDirectory() as folder:
        theirs, ours = Path(folder, "pyarrow.parquet"), Path(folder, "demur.parquet")
        forms = check_reader(arguments.demur, theirs)
        check_writer(arguments.demur, theirs, ours)
    print(f"demur reads all {forms} forms from pyarrow {pa.__version__}, and pyarrow reads demur's files")


if __name__ == "__main__":
    main()
