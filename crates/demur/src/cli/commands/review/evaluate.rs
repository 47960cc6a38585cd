use std::path::PathBuf;

use crate::{Checked, Hint, Status};
use demur_core::message;
use demur_decide::LabelScores;
use demur_review::{Evaluated, Policy};

use super::flags::{PolicyFlags, TruthFlags};
use super::shares::{error_figures, share_lines};
use crate::cli::console::{self, percent};
use crate::cli::failure::{Failure, Result};
use crate::cli::watcher::Watcher;

/// Score partial predictions against the truth, overall and for each label
///
/// Without a policy the loss is hamming, and there is no generalised loss, since nothing says what abstaining costs.
#[derive(clap::Args)]
#[command(mut_arg("nominal", |flag| flag.hide(true)))]
#[command(after_help = "Example:
  demur evaluate tags.csv --truth checked.csv
  demur evaluate tags.csv --truth checked.csv --loss f1 --penalty sep --cost 0.5/K --json
  demur evaluate tags.csv --truth merged.csv --policy policy.toml --check")]
pub(crate) struct Arguments {
    /// A table with 1, 0 or ? for each label, as `demur decide` writes it, or - for standard input
    predictions: PathBuf,

    /// The text that marks an abstention, beside ?, NA and an empty cell
    #[arg(long, value_name = "TEXT", default_value = "?", allow_hyphen_values = true)]
    abstain_as: String,

    /// Test the targets that the policy was certified for: held, broken (exit status 3) or too few to tell. Of a table
    /// from `demur merge`, only the audited rows count
    #[arg(long, requires = "policy")]
    check: bool,

    /// Print JSON, with shares from 0 to 1
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    policy: PolicyFlags,

    #[command(flatten)]
    truth: TruthFlags,
}

pub(super) fn run(
    Arguments { predictions, abstain_as, check, json, policy, truth }: Arguments,
    watcher: &Watcher,
) -> Result<()> {
    let policy = policy.or_plain()?;
    let mut options = truth.read_options();
    options.abstain_as = abstain_as;
    if check {
        let checked = crate::check(&predictions, &truth.truth, &policy, &options, watcher)?;
        watcher.finish();
        let printed = if json { console::print_json(&checked) } else { console::print(verdicts(&checked)) };
        // The status must tell of a broken target even if nobody reads the text.
        if checked.status == Status::Broken {
            let message = message![
                "the policy does not keep its guarantee on these rows; run ",
                Hint::Workflow("tune"),
                " again on new ones"
            ];
            return Err(Failure::Broken(message));
        }
        return printed;
    }
    let evaluated = crate::evaluate(&predictions, &truth.truth, &policy, &options, watcher)?;
    watcher.finish();
    if json { console::print_json(&evaluated) } else { console::print(text(&evaluated, &policy)) }
}

fn verdicts(checked: &Checked) -> String {
    let mut lines = vec![["target", "verdict", "estimate", "from", "to", "cases"].map(String::from).to_vec()];
    for target in &checked.targets {
        let verdict = match target.status {
            Status::Held => "held",
            Status::Broken => "broken",
            _ => "too few to tell",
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

fn text(Evaluated { labels, evaluation, .. }: &Evaluated, policy: &Policy) -> String {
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
