//! Tables and times for the terminal.

/// A row for [`table`].
pub(crate) fn strings(cells: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    cells.into_iter().map(|cell| cell.to_string()).collect()
}

/// Lays rows out in columns: the first `text_columns` flush left, the rest (numbers) flush right.
pub(crate) fn table(rows: &[Vec<String>], text_columns: usize) -> String {
    // A longer cell sticks out. It would widen every line, and `format!` panics on a width over 65,535.
    const WIDEST: usize = 120;
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().clamp(*width, WIDEST);
        }
    }
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            // Names come from users' files, and must not steer the terminal.
            let cell = cell.replace(char::is_control, " ");
            if column < text_columns { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// A time as a person would say it.
pub(crate) fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        0..10 => format!("{} s", (seconds * 10.0).round() / 10.0),
        whole @ 10..100 => format!("{whole} s"),
        whole @ 100..3600 => format!("{} min {} s", whole / 60, whole % 60),
        whole => format!("{} h {} min", whole / 3600, whole % 3600 / 60),
    }
}
