//! The short tables that end a run.

use demur_data::{Error, Frame};
use demur_experiment::Results;

use crate::console;

const MOST_ROWS: usize = 20;

/// A table for each kind of result that the run has, each with a blank line after it.
pub(super) fn tables(results: &Results) -> Result<String, Error> {
    let mut text = String::new();
    if results.summary.rows() > 0 {
        text += "Generalised loss, and the share of labels abstained on, at the middle cost of each loss:\n";
        text += &layout(abstention(&results.summary)?, 4, "summary.csv");
        let rules = results.summary.texts("rule")?;
        if ["sep", "par"].iter().all(|penalty| rules.iter().any(|rule| rule == penalty)) {
            text += "SEP and PAR are different objectives here; the report compares them at equal abstention.\n\n";
        }
    }
    if results.credal.rows() > 0 {
        text += "Credal chains, at the first s:\n";
        text += &layout(credal(&results.credal)?, 4, "credal.csv");
    }
    Ok(text)
}

fn abstention(table: &Frame) -> Result<Vec<Vec<String>>, Error> {
    let (settings, rules) = (settings(table, "loss")?, table.texts("rule")?);
    let (costs, losses, shares) =
        (table.numbers("sep_cost")?, table.numbers("generalised_loss")?, table.numbers("abstention")?);
    let heads =
        ["dataset", "learner", "noise", "loss", "MLC", "sep_cost", "SEP", "abstains", "PAR", "abstains"];
    let mut lines = vec![heads.map(String::from).to_vec()];
    let all: Vec<usize> = (0..table.rows()).collect();
    for rows in all.chunk_by(|&a, &b| settings[a] == settings[b]) {
        let middle = |rule: &str| {
            let rows: Vec<usize> = rows.iter().copied().filter(|&row| rules[row] == rule).collect();
            rows.get(rows.len().saturating_sub(1) / 2).copied()
        };
        let cell = |rule, values: &[f64], show: fn(f64) -> String| {
            middle(rule).map_or(String::new(), |row| show(values[row]))
        };
        let mut line = settings[rows[0]].clone();
        line.extend([cell("mlc", &losses, number), cell("abs", &costs, number)]);
        for rule in ["sep", "par"] {
            line.extend([cell(rule, &losses, number), cell(rule, &shares, percent)]);
        }
        lines.push(line);
    }
    Ok(lines)
}

fn credal(table: &Frame) -> Result<Vec<Vec<String>>, Error> {
    let (settings, s) = (settings(table, "strategy")?, table.texts("s")?);
    let heads = ["dataset", "learner", "noise", "strategy", "s", "incorrectness", "completeness", "precise"];
    let shares: Vec<_> = heads[5..].iter().map(|name| table.numbers(name)).collect::<Result<_, _>>()?;
    let firsts = (0..table.rows()).filter(|&row| row == 0 || settings[row] != settings[row - 1]);
    let line = |row: usize| {
        let figures = shares.iter().map(|column| percent(column[row]));
        settings[row].iter().cloned().chain([s[row].clone()]).chain(figures).collect()
    };
    Ok([heads.map(String::from).to_vec()].into_iter().chain(firsts.map(line)).collect())
}

/// Each row's data set, learner, noise, and cell of one further column.
fn settings(table: &Frame, further: &str) -> Result<Vec<Vec<String>>, Error> {
    let columns = ["dataset", "learner", "noise", "rate", "beta", further].map(|name| table.texts(name));
    let columns: Vec<_> = columns.into_iter().collect::<Result<_, _>>()?;
    let setting = |row: usize| {
        let [dataset, learner, kind, rate, beta, further] =
            std::array::from_fn(|at| columns[at][row].clone());
        let noise = match (kind.as_str(), beta.as_str()) {
            ("none", _) => String::new(),
            (_, "") => format!("{kind} {rate}"),
            _ => format!("{kind} {rate} beta {beta}"),
        };
        vec![dataset, learner, noise, further]
    };
    Ok((0..table.rows()).map(setting).collect())
}

/// The first rows below the heads, without the columns that are empty in them.
fn layout(mut lines: Vec<Vec<String>>, mut text_columns: usize, file: &str) -> String {
    let hidden = lines.len().saturating_sub(MOST_ROWS + 1);
    lines.truncate(MOST_ROWS + 1);
    for column in (0..lines[0].len()).rev() {
        if lines[1..].iter().all(|line| line[column].is_empty()) {
            lines.iter_mut().for_each(|line| _ = line.remove(column));
            text_columns -= usize::from(column < text_columns);
        }
    }
    let more = if hidden > 0 { format!("and {hidden} more settings, in {file}\n") } else { String::new() };
    format!("{}\n{more}\n", console::table(&lines, text_columns))
}

fn number(value: f64) -> String {
    match value {
        _ if value.is_nan() => "-".into(),
        _ if value != 0.0 && value < 0.01 => format!("{value:.5}"),
        _ => format!("{value:.3}"),
    }
}

fn percent(share: f64) -> String {
    console::percent((!share.is_nan()).then_some(share))
}
