//! What `demur evaluate` prints.

use demur_decide::LabelScores;

use super::shares::{error_figures, share_lines};
use crate::cli::console::{self, percent};
use crate::{Checked, Evaluated, Policy, Status};

/// Each target with its verdict.
pub fn checked(checked: &Checked) -> String {
    let mut lines = vec![["target", "verdict", "estimate", "from", "to", "cases"].map(String::from).to_vec()];
    for target in &checked.targets {
        let verdict = match target.status {
            Status::Held => "held",
            Status::Broken => "broken",
            Status::TooFewToTell => "too few to tell",
        };
        let shares = [target.estimate, Some(target.lower), Some(target.upper)].map(percent);
        let mut line = vec![target.target.clone(), verdict.to_owned()];
        line.extend(shares);
        line.push(target.cases.to_string());
        lines.push(line);
    }
    let confidence = (checked.confidence * 1e10).round() / 1e8;
    format!(
        "Checked on {}, with {confidence}% confidence:\n{}",
        console::counted(checked.rows, "row"),
        console::table(&lines, 2)
    )
}

/// The scores, overall and for each label.
pub fn evaluated(Evaluated { labels, evaluation, .. }: &Evaluated, policy: &Policy) -> String {
    let (overall, priced, labelling) = (&evaluation.overall, policy.is_priced(), !policy.loss.is_rank());
    let line = |name: &str, value: String| vec![name.to_owned(), value];
    let number = |loss: f64| format!("{loss:.4}");
    let mut lines = vec![line("rows", overall.rows.to_string()), line("loss", policy.loss.to_string())];
    lines.extend(priced.then(|| line("generalised loss", number(overall.generalised_loss))));
    lines.push(line("decided loss", number(overall.decided_loss)));
    lines.extend(share_lines(
        overall.abstention,
        overall.rows_with_abstention,
        labelling.then_some(&overall.counts),
    ));
    lines.extend(overall.incorrectness.map(|share| line("incorrectness", percent(share))));

    // Each label's cells with their headings, leaving out what this loss does not define label by label.
    let cells = |name: &String, scores: &LabelScores| {
        let losses = [
            ("generalised loss", scores.generalised_loss.filter(|_| priced)),
            ("decided loss", scores.decided_loss),
        ];
        let mut cells = vec![("label", name.clone())];
        cells.extend(losses.into_iter().filter_map(|(heading, loss)| Some((heading, number(loss?)))));
        cells.push(("to review", percent(scores.abstention)));
        let errors = error_figures(&scores.counts).into_iter().filter(|_| labelling);
        cells.extend(errors.map(|(heading, share)| (heading, percent(share))));
        cells
    };
    let mut by_label = Vec::new();
    for (name, scores) in labels.iter().zip(&evaluation.labels) {
        let (headings, values): (Vec<_>, Vec<_>) = cells(name, scores).into_iter().unzip();
        if by_label.is_empty() {
            by_label.push(headings.iter().map(|heading| heading.to_string()).collect());
        }
        by_label.push(values);
    }
    format!("{}\n\n{}", console::table(&lines, 1), console::table(&by_label, 1))
}
