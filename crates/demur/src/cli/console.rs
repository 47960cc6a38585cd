//! What the commands say. Nothing here panics on a closed stream, as `println!` would.

use std::fmt::Display;
use std::io::{self, Write};

use crate::cli::failure::{Failure, Result};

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

/// A share with one decimal, but never rounded to all or nothing; `-` if there is none.
pub(crate) fn percent(share: impl Into<Option<f64>>) -> String {
    match share.into() {
        None => "-".into(),
        Some(share) if share > 0.0 && share < 0.0005 => "<0.1%".into(),
        Some(share) if (0.9995..1.0).contains(&share) => ">99.9%".into(),
        Some(share) => format!("{:.1}%", 100.0 * share),
    }
}

/// A count with its noun, such as "1 job" or "2 jobs".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
