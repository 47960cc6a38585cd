//! What `demur run` and `demur report` print.

use crate::experiment::rows::{CredalRow, RuleName, SettingKey, SummaryRow, Table};
use crate::{Reported, Run};

use super::layout::{strings, table};
use crate::words::percent;

const MAX_ROWS: usize = 20;
const LINE_WIDTH: usize = 100;
/// The headings of [`setting_cells`].
const SETTING: [&str; 4] = ["dataset", "learner", "noise", "training"];

/// A table for each kind of result that the run has, each with a blank line after it.
pub(crate) fn tables(run: &Run) -> String {
    let (summary, chains) = (&run.tables.summary, &run.tables.credal);
    let mut text = String::new();
    if !summary.is_empty() {
        text +=
            "Scores with the cost of review, and the share of labels left for review, at the middle cost:\n";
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

/// Where the report, its figures and the main tables are.
pub(crate) fn files(Reported { folder, files, .. }: &Reported) -> String {
    let line = |what: &str, name: &str| strings([what, &folder.join(name).display().to_string()]);
    let mut lines = vec![line("Report:", "report.html")];
    lines.extend(files.iter().any(|file| file.starts_with("figures/")).then(|| line("Figures:", "figures")));
    let tables = [SummaryRow::FILE, CredalRow::FILE].into_iter().filter(|name| folder.join(name).exists());
    lines.extend(tables.map(|name| line("Table:", name)));
    table(&lines, 2)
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
    let mut lines = vec![strings(SETTING.into_iter().chain(["loss", "unit", "MLC", "sep_cost"]))];
    lines[0].extend(RuleName::penalties().flat_map(|rule| [rule.title(), "abstains".into()]));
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
        for rule in RuleName::penalties() {
            line.extend(match middle(rule) {
                Some(row) => [loss.format(row.generalised_loss), percent(row.scores.abstention)],
                None => Default::default(),
            });
        }
        lines.push(line);
    }
    lines
}

fn credal(table: &[CredalRow]) -> Vec<Vec<String>> {
    let headings = ["strategy", "s", "incorrectness", "completeness", "precise"];
    let mut lines = vec![strings(SETTING.into_iter().chain(headings))];
    for rows in table.chunk_by(|a, b| a.setting == b.setting && a.strategy == b.strategy) {
        let (first, scores) = (&rows[0], rows[0].scores);
        let mut line = setting_cells(&first.setting);
        line.extend([first.strategy.clone(), first.s.to_string()]);
        line.extend([scores.incorrectness, scores.completeness, scores.precise].map(percent));
        lines.push(line);
    }
    lines
}

fn setting_cells(setting: &SettingKey) -> Vec<String> {
    let (kind, rate) = (&setting.noise, setting.rate);
    let noise = match setting.beta {
        _ if kind == "none" => String::new(),
        None => format!("{kind} {rate}"),
        Some(beta) => format!("{kind} {rate} beta {beta}"),
    };
    let share = setting.train_share.map_or(String::new(), percent);
    vec![setting.dataset.clone(), setting.learner.clone(), noise, share]
}

/// The first rows below the headings, without the columns that are empty in them.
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
    format!("{}\n{more}\n", table(&lines, text_columns))
}

fn number(value: Option<f64>) -> String {
    match value {
        None => "-".into(),
        Some(value) if value != 0.0 && value < 0.01 => format!("{value:.5}"),
        Some(value) => format!("{value:.3}"),
    }
}
