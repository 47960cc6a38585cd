#!/usr/bin/env python3
"""Writes the small files, as pandas, pyarrow, NumPy and openpyxl save them, that demur-data's tests read.

python scripts/make_format_fixtures.py crates/demur-data/tests/files/saved
"""

import datetime
import decimal
import sys
import uuid
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq


def tickets() -> pd.DataFrame:
    return pd.DataFrame({"x": [0.5, 1.5, 2.5], "a": [1, 0, 1], "b": [0, 1, 1]})


def write_pandas_parquet(folder: Path) -> None:
    frame = tickets()
    frame.set_axis(pd.RangeIndex(30, 0, -10, name="ticket")).to_parquet(folder / "ranged.parquet")
    frame.iloc[1:].to_parquet(folder / "sliced.parquet")
    levels = pd.MultiIndex.from_tuples([("n", 7), ("n", 8), ("s", 7)], names=["site", "visit"])
    coded = frame.assign(zip=pd.Categorical([80331, 10115, 80331]))
    coded.set_axis(levels).to_parquet(folder / "levels.parquet")
    by_site = pa.table(frame.assign(site=["n/w", "n/w", "s"]).to_dict("list"))
    pq.write_to_dataset(by_site, folder / "by-site", ["site"], basename_template="part-{i}.parquet")


def write_arrow_parquet(folder: Path) -> None:
    def write(name: str, columns: dict[str, Any], **options: object) -> None:
        pq.write_table(pa.table(columns), folder / name, **options)

    wide = [decimal.Decimal("0.9"), decimal.Decimal("-12345.25")]
    times = [datetime.time(9, 0), datetime.time(23, 59, 1)]
    types = {
        "uuid": pa.array([uuid.UUID(int=1).bytes, uuid.UUID(int=2**127).bytes], pa.uuid()),
        "seconds": pa.array(times, pa.time32("s")),
        "millis": pa.array([1500, None], pa.time32("ms")),
        "digest": pa.array([b"\xff\x00", b"\xfe\x00"]),
        "wide": pa.array(wide, pa.decimal256(50, 30)),
        "a": [1, 0],
    }
    write("types.parquet", types)
    write("types-bare.parquet", types, store_schema=False)
    spark = [
        {"type": 1, "size": None, "indices": None, "values": [0.5, 1.5]},
        {"type": 0, "size": 2, "indices": [1], "values": [7.0]},
    ]
    nested = {
        "meta": [{"town": "Bonn", "floor": 2}, None],
        "truth": [{"a": True, "b": False}, {"a": False, "b": True}],
        "embedding": pa.array([[0.25, -1.0], None], pa.list_(pa.float32())),
        "spark": spark,
        "tags": [[{"name": "a", "colour": "red"}], []],
        "votes": pa.array([[("a", 0), ("b", 1)], [("a", 1)]], pa.map_(pa.string(), pa.int8())),
    }
    write("nested.parquet", nested)
    write("scores.parquet", {"id": [7, 8], "scores": [[0.9, 0.1], [0.2, 0.8]]})
    plain = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    write("checksums.parquet", {"id": ["first", "other"], "a": [1, 0]}, write_page_checksum=True, **plain)


def write_deep_parquet(folder: Path) -> None:
    """Nulls at every depth, in the first version of pages with dictionaries and in the second with deltas."""
    times = [datetime.datetime(2024, 7, 1, 9, 30), None, datetime.datetime(2024, 1, 1, 9, 30)]
    table = pa.table(
        {
            "name": ["sea", None, "seal"],
            "count": pa.array([2**32 - 1, None, 1], pa.uint32()),
            "half": pa.array([1.5, None, -0.25], pa.float32()).cast(pa.float16()),
            "wait": pa.array([5, None, -7], pa.duration("ms")),
            "time": pa.array(times, pa.timestamp("us", "America/New_York")),
            "lists": [[[1, None], [], None], None, []],
            "records": [[{"name": 'a"', "at": [2]}, None], None, []],
        }
    )
    pq.write_table(
        table, folder / "deep.parquet", compression="lz4", row_group_size=2, write_statistics=False
    )
    deltas = {"name": "DELTA_BYTE_ARRAY", "records.list.element.name": "DELTA_LENGTH_BYTE_ARRAY"}
    pq.write_table(
        table,
        folder / "deep-delta.parquet",
        compression={"count": "brotli", "half": "gzip"},
        data_page_version="2.0",
        use_dictionary=False,
        column_encoding=deltas | {"count": "DELTA_BINARY_PACKED"},
        write_statistics=False,
    )


def write_parts_with_units(folder: Path) -> None:
    """Parts whose units and time zones differ only in Arrow's note. The last has Spark's timestamps."""
    (folder / "units").mkdir(exist_ok=True)
    for part, (unit, zone) in enumerate([("s", "UTC"), ("ms", "Asia/Tokyo"), ("us", "Asia/Tokyo")]):
        wait, time = pa.array([5], pa.duration(unit)), pa.array([0], pa.timestamp("ms", zone))
        path = folder / "units" / f"part-{part}.parquet"
        pq.write_table(
            pa.table({"wait": wait, "time": time}), path, use_deprecated_int96_timestamps=part == 2
        )


def write_arrays(folder: Path) -> None:
    values = tickets().to_numpy()
    np.save(folder / "by-column.npy", np.asfortranarray(values))
    for name, kind in [("half", "<f2"), ("single", "<f4"), ("big-endian", ">f8")]:
        np.save(folder / f"{name}.npy", np.ascontiguousarray(values, kind))
    np.save(folder / "flags.npy", np.array([True, False]))
    np.save(folder / "cube.npy", np.zeros((2, 3, 2)))
    np.save(folder / "objects.npy", np.array([[1], [2, 3]], dtype=object))


def write_workbooks(folder: Path) -> None:
    tickets().to_excel(folder / "pandas.xlsx")
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Tickets")
    rows: list[list[Any]] = [
        [None, "Tickets of March"],
        [],
        [None, "id", "day", "share", "as text", "a", "tags"],
        [None, "007", datetime.date(2024, 3, 14), 0.93, "1.234", True, "sea; sky"],
        [],
        [None, 123456789012345, datetime.datetime(2024, 3, 15, 9, 30), "#N/A", " 2,5 ", "no", None],
    ]
    for row in rows:
        sheet.append(row)
    sheet["D4"].number_format = "0%"
    notes = book.create_sheet("Notes")
    rows = [["x", "a"], [1.5, 1], ["#DIV/0!", 0], [2.5, 1]]
    for row in rows:
        notes.append(row)
    book.save(folder / "typed.xlsx")


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for write in (
        write_pandas_parquet,
        write_arrow_parquet,
        write_deep_parquet,
        write_parts_with_units,
        write_arrays,
        write_workbooks,
    ):
        write(folder)


if __name__ == "__main__":
    main()
