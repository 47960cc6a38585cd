//! What the commands say. Nothing here panics on a closed stream, as `println!` would.

use std::fmt::Display;
use std::io::{self, Write};

use crate::cli::failure::{Failure, Result};
pub(crate) use crate::words::{counted, percent};

/// Writes a result, and a newline, to standard output.
pub(crate) fn print(text: impl Display) -> Result<()> {
    writeln!(io::stdout().lock(), "{text}").map_err(Failure::io)
}

/// Writes a result to standard output as JSON.
pub(crate) fn print_json(result: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(result).map_err(Failure::failed)?)
}

/// Writes a line of progress or a summary to standard error.
pub(crate) fn note(text: impl Display) {
    // With standard error gone there is nowhere to report the failure.
    let _ = writeln!(io::stderr().lock(), "{text}");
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
