use std::path::Path;

use demur_core::quote;
use demur_data::{Batch, DataOptions, TableReader};
use demur_decide::{Answer, Evaluation};
use ndarray::Array2;

use crate::columns::{Columns, Content};
use crate::probabilities::read_all;
use crate::truth::{Subject, empty_rows_warning, subject_options};
use crate::{Error, Policy, TruthSource};

/// The scores of a file of predictions.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evaluated {
    /// The labels' names, in the order of `evaluation.labels`.
    pub labels: Vec<String>,
    /// The scores, overall and for each label.
    pub evaluation: Evaluation,
    /// What the user should be told.
    pub warnings: Vec<String>,
}

/// Scores a file of partial predictions, such as [`decide`](crate::decide) writes, against the truth.
///
/// Labels are matched by name, and rows by identifier where both sides have one. `?`, an empty cell, a null and
/// `abstain_as` are abstentions. Under a policy that is not [priced](Policy::is_priced), they cost nothing.
pub fn evaluate(
    predictions: impl AsRef<Path>,
    abstain_as: &str,
    truth: TruthSource<'_>,
    options: &DataOptions,
    policy: &Policy,
) -> Result<Evaluated, Error> {
    let own_options = subject_options(options);
    let mut reader = TableReader::open(predictions, &own_options.table())?;
    let columns =
        Columns::settle(&mut reader, policy.labels.as_deref(), &own_options, Content::Answers(abstain_as))?;
    let labels = columns.names.clone();
    let (loss, penalty) = policy.resolve(&labels)?;
    let cells = |batch: &Batch| {
        let mut answers = Array2::from_elem((batch.rows(), labels.len()), Answer::Abstain);
        for ((row, label), answer) in answers.indexed_iter_mut() {
            let column = columns.labels[label];
            if batch.text(row, column) != abstain_as {
                *answer = read_answer(batch, row, column, loss.is_rank().then_some(labels.len()))?;
            }
        }
        Ok(answers)
    };
    let (ids, answers) = read_all(&mut reader, &columns, cells)?;

    let mut warnings = columns.warnings;
    let subject = Subject { path: reader.path(), rows: answers.nrows(), ids: &ids, labels: &labels };
    let truth = truth.align(&subject, options, &mut warnings)?;
    warnings.extend(empty_rows_warning(policy, &truth));
    let evaluation = demur_decide::evaluate(answers.view(), truth.view(), &loss, &penalty).map_err(
        |error| match error {
            demur_decide::Error::Prediction { row, problem, .. } => {
                Error::file(reader.path(), format!("row {} {problem}", row + 1))
            }
            error => error.into(),
        },
    )?;
    Ok(Evaluated { labels, evaluation, warnings })
}

/// `ranked` is the number of labels, if the cell is a position among them.
fn read_answer(batch: &Batch, row: usize, column: usize, ranked: Option<usize>) -> Result<Answer, Error> {
    let number = || batch.number(row, column).ok();
    let answer = match ranked {
        None => batch.label(row, column).ok().map(|label| label.map_or(Answer::Abstain, Answer::Label)),
        Some(labels) => number().and_then(|position| match position {
            _ if position.is_nan() => Some(Answer::Abstain),
            _ if position.fract() == 0.0 && (1.0..=labels as f64).contains(&position) => {
                Some(Answer::Position(position as u32))
            }
            _ => None,
        }),
    };
    answer.ok_or_else(|| {
        let expected = if ranked.is_some() { "a position from 1, or ?" } else { "1, 0 or ?" };
        let mend = match number() {
            Some(0.0) => "labellings need a loss other than rank",
            Some(number) if number.fract() != 0.0 => "probabilities go through `demur decide` first",
            Some(_) if ranked.is_none() => {
                "a ranking needs --loss rank, and a column of identifiers needs --id"
            }
            _ => "another mark for abstentions needs --abstain-as, and a column of identifiers needs --id",
        };
        batch
            .error(row, column, format!("{} is not {expected}; {mend}", quote(&batch.text(row, column))))
            .into()
    })
}
