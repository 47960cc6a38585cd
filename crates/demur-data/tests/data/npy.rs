//! Arrays that NumPy wrote. `scripts/make_format_fixtures.py` makes them.

use crate::support::{assert_refused, fixture, load, read, saved, show};

#[test]
fn arrays_of_any_order_and_width_read_alike() {
    for name in ["by-column", "half", "single", "big-endian"] {
        let dataset = saved(&format!("{name}.npy"), "labels=last:2").unwrap();
        assert_eq!(show(&dataset), "0|+1|+2 / 0.5|1|0 / 1.5|0|1 / 2.5|1|1", "{name}");
    }
    assert_eq!(show(&saved("flags.npy", "labels=last:1").unwrap()), "+0 / 1 / 0");
}

#[test]
fn no_row_is_lost_between_batches() {
    const ROWS: u16 = 40_000;
    for by_column in [false, true] {
        let order = if by_column { "True" } else { "False" };
        let header = format!("{{'descr': '<u2', 'fortran_order': {order}, 'shape': ({ROWS}, 2), }}");
        let mut bytes = [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes()].concat();
        let values: Vec<u16> = match by_column {
            true => (0..ROWS).chain((0..ROWS).map(|row| row % 2)).collect(),
            false => (0..ROWS).flat_map(|row| [row, row % 2]).collect(),
        };
        bytes.extend(values.into_iter().flat_map(u16::to_le_bytes));
        let rows: String = (0..ROWS).map(|row| format!(" / {row}|{}", row % 2)).collect();
        assert!(read("a.npy", bytes, "labels=last:1") == format!("0|+1{rows}"), "{order}");
    }
}

#[test]
fn other_arrays_are_refused_with_the_cause() {
    assert_refused(saved("cube.npy", "labels=last:1"), &["shape [2, 3, 2]", "[:, :, 1].T"]);
    assert_refused(saved("objects.npy", "labels=last:1"), &["plain numbers"]);
    let whole = std::fs::read(fixture("saved/single.npy")).unwrap();
    assert_refused(load("a.npy", &whole[..whole.len() - 1], "labels=last:1"), &["cut off"]);
    assert_refused(load("a.npy", &whole[..30], "labels=last:1"), &["header is damaged"]);
    let nested = [&whole[..10], &[b'['; 80], &whole[90..]].concat();
    assert_refused(load("a.npy", &nested, "labels=last:1"), &["header is damaged"]);
}
