//! What the commands say. Nothing here panics on a closed stream, as `println!` would.

use std::fmt::Display;
use std::io::{self, Write};

use demur_core::{Argument, Hint, Message, Warning};

/// Wrong usage that only shows after the arguments are parsed. It exits with status 2.
#[derive(Debug)]
pub(crate) struct Usage(pub(crate) String);

impl Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// Writes a result, and a newline, to standard output.
pub(crate) fn print(text: impl Display) -> io::Result<()> {
    writeln!(io::stdout().lock(), "{text}")
}

/// Writes a line of progress or a summary to standard error.
pub(crate) fn note(text: impl Display) {
    // With standard error gone there is nowhere to report the failure.
    let _ = writeln!(io::stderr().lock(), "{text}");
}

/// Writes a warning to standard error.
pub(crate) fn warn(text: impl Display) {
    note(format_args!("warning: {text}"));
}

/// Writes a library's warning to standard error.
pub(crate) fn warning(warning: &Warning) {
    warn(worded(&warning.message));
}

/// A library's message, with its hints as flags and commands.
pub(crate) fn worded(message: &Message) -> String {
    let flag = |argument: &Argument| format!("--{}", argument.name().replace('_', "-"));
    message.worded(|hint| match hint {
        Hint::Argument(argument) => flag(argument),
        Hint::Value(argument, value) => format!("{} {value}", flag(argument)),
        Hint::Setting(key, value) => format!("--set {key}={value}"),
        Hint::Workflow(name) => format!("`demur {name}`"),
        other => other.plain(),
    })
}

/// What an error says, with its hints as flags.
pub(crate) fn explain(error: &anyhow::Error) -> String {
    let data = match (error.downcast_ref(), error.downcast_ref(), error.downcast_ref()) {
        (Some(demur_review::Error::Data(data)), _, _)
        | (_, Some(demur_model::Error::File(data)), _)
        | (_, _, Some(data)) => data,
        _ => return error.to_string(),
    };
    worded(&data.message())
}

/// Whether the reader of standard output has gone away, as `head` does.
pub(crate) fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|e| e.kind() == io::ErrorKind::BrokenPipe)
}

/// Lays rows out in columns: the first `text_columns` flush left, the rest (numbers) flush right.
pub(crate) fn table(rows: &[Vec<String>], text_columns: usize) -> String {
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().max(*width);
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
