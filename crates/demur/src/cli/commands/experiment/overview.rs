//! The short tables that end a run.

use crate::Run;
use crate::experiment::rows::{CredalRow, RuleName, SettingKey, SummaryRow, Table};

use crate::cli::console;

const MAX_ROWS: usize = 20;
const LINE_WIDTH: usize = 100;

/// A table for each kind of result that the run has, each with a blank line after it.
pub(super) fn tables(run: &Run) -> String {
    let (summary, chains) = (&run.tables.summary, &run.tables.credal);
    let mut text = String::new();
    if !summary.is_empty() {
        text += "Each loss or measure with the penalty, and the share of labels abstained on, at its middle cost:\n";
        text += &layout(abstention(summary), 6, SummaryRow::FILE);
        // The table's penalties are different objectives, so the report's first findings say which to use.
        let has_other_rules = run.tables.effort.iter().any(|row| matches!(row.rule, RuleName::Other(_)));
        for advice in run.report.findings.iter().take(2 + usize::from(has_other_rules)) {
            text += &format!("{}\n\n", wrapped(advice));
        }
    }
    if !chains.is_empty() {
        text += "Credal chains, at the first s:\n";
        text += &layout(credal(chains), 5, CredalRow::FILE);
    }
    text
}

fn wrapped(sentence: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in sentence.split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < LINE_WIDTH => *line += &format!(" {word}"),
            _ => lines.push(word.to_owned()),
        }
    }
    lines.join("\n").replace('\u{a0}', " ")
}

fn abstention(table: &[SummaryRow]) -> Vec<Vec<String>> {
    let heads = [
        "dataset", "learner", "noise", "training", "loss", "unit", "MLC", "sep_cost", "SEP", "abstains",
        "PAR", "abstains", "ROW", "abstains",
    ];
    let mut lines = vec![heads.map(String::from).to_vec()];
    for rows in table.chunk_by(|a, b| a.setting == b.setting && a.loss == b.loss) {
        let middle = |rule: RuleName| {
            let rows: Vec<_> = rows.iter().filter(|row| row.point.rule == rule).collect();
            rows.get(rows.len().saturating_sub(1) / 2).copied()
        };
        let mut line = setting_cells(&rows[0].setting);
        let loss = &rows[0].loss;
        line.extend([loss.loss.clone(), loss.unit().to_owned()]);
        line.push(middle(RuleName::Mlc).map_or(String::new(), |row| loss.format(row.generalised_loss)));
        line.push(middle(RuleName::Abs).map_or(String::new(), |row| number(row.point.sep_cost)));
        for rule in [RuleName::SEP, RuleName::PAR, RuleName::ROW] {
            line.extend(match middle(rule) {
                Some(row) => [loss.format(row.generalised_loss), console::percent(row.scores.abstention)],
                None => Default::default(),
            });
        }
        lines.push(line);
    }
    lines
}

fn credal(table: &[CredalRow]) -> Vec<Vec<String>> {
    let heads = [
        "dataset",
        "learner",
        "noise",
        "training",
        "strategy",
        "s",
        "incorrectness",
        "completeness",
        "precise",
    ];
    let mut lines = vec![heads.map(String::from).to_vec()];
    for rows in table.chunk_by(|a, b| a.setting == b.setting && a.strategy == b.strategy) {
        let (first, scores) = (&rows[0], rows[0].scores);
        let mut line = setting_cells(&first.setting);
        line.extend([first.strategy.clone(), first.s.to_string()]);
        line.extend([scores.incorrectness, scores.completeness, scores.precise].map(console::percent));
        lines.push(line);
    }
    lines
}

/// The data set, the learner, the noise and the share of the training rows.
fn setting_cells(setting: &SettingKey) -> Vec<String> {
    let (kind, rate) = (&setting.noise, setting.rate);
    let noise = match setting.beta {
        _ if kind == "none" => String::new(),
        None => format!("{kind} {rate}"),
        Some(beta) => format!("{kind} {rate} beta {beta}"),
    };
    let share = setting.train_share.map_or(String::new(), |share| console::percent(Some(share)));
    vec![setting.dataset.clone(), setting.learner.clone(), noise, share]
}

/// The first rows below the heads, without the columns that are empty in them.
fn layout(mut lines: Vec<Vec<String>>, mut text_columns: usize, file: &str) -> String {
    let hidden = lines.len().saturating_sub(MAX_ROWS + 1);
    lines.truncate(MAX_ROWS + 1);
    for column in (0..lines[0].len()).rev() {
        if lines[1..].iter().all(|line| line[column].is_empty()) {
            lines.iter_mut().for_each(|line| _ = line.remove(column));
            text_columns -= usize::from(column < text_columns);
        }
    }
    let more = if hidden > 0 { format!("and {hidden} more settings, in {file}\n") } else { String::new() };
    format!("{}\n{more}\n", console::table(&lines, text_columns))
}

fn number(value: Option<f64>) -> String {
    match value {
        None => "-".into(),
        Some(value) if value != 0.0 && value < 0.01 => format!("{value:.5}"),
        Some(value) => format!("{value:.3}"),
    }
}
