use crate::Input;
use crate::input::Table;
use demur_core::{Argument, Hint, Observer, Silent, Warning, message};
use std::path::Path;

use demur_core::quote;
use demur_data::{Batch, DataOptions, TableReader};
use demur_decide::{Answer, Evaluation};
use ndarray::Array2;

use crate::columns::{Columns, Content};
use crate::probabilities::read_all;
use crate::truth::subject_options;
use crate::{Error, Policy, TruthSource};

/// The scores of partial predictions. It serialises to the JSON that docs/decide.md describes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evaluated {
    /// The labels' names, in the order of `evaluation.labels`.
    pub labels: Vec<String>,
    /// The scores, overall and for each label.
    pub evaluation: Evaluation,
    /// The name of the base loss.
    pub loss: String,
    /// Whether the policy said what abstaining costs. If not, the generalised losses mean nothing.
    pub is_priced: bool,
    /// What the user should be told.
    pub warnings: Vec<String>,
}

/// [`evaluate_input`] on a file, with no observer.
pub fn evaluate(
    predictions: impl AsRef<Path>,
    abstain_as: &str,
    truth: TruthSource<'_>,
    options: &DataOptions,
    policy: &Policy,
) -> Result<Evaluated, Error> {
    evaluate_input(predictions.as_ref().into(), abstain_as, truth, options, policy, &Silent)
}

/// Scores partial predictions, such as [`decide`](crate::decide) writes, against the truth.
///
/// Labels are matched by name, and rows by identifier where both sides have one. `?`, an empty cell, a null and
/// `abstain_as` are abstentions. Under a policy that is not [priced](Policy::is_priced), they cost nothing.
pub fn evaluate_input(
    predictions: Input<'_, Answer>,
    abstain_as: &str,
    truth: TruthSource<'_>,
    options: &DataOptions,
    policy: &Policy,
    observer: &dyn Observer,
) -> Result<Evaluated, Error> {
    let mut warnings = Vec::new();
    let mut table = match predictions {
        Input::File(path) => read(path, abstain_as, options, policy, &mut warnings, observer)?,
        Input::Array(array) => array.table("the predictions", policy.labels.as_deref())?,
    };
    let truth = truth.align(&mut table, options, &mut warnings)?;
    let (loss, penalty) = policy.resolve(&table.labels)?;
    warnings.extend(policy.zero_division_warning(truth.view()));
    observer.go_on()?;
    let evaluation = match demur_decide::evaluate(table.values.view(), truth.view(), &loss, &penalty) {
        Err(demur_decide::Error::Prediction { row, problem, .. }) => {
            return Err(Error::file(&table.path, format!("row {} {problem}", row + 1)));
        }
        evaluation => evaluation?,
    };
    observer.warn(&warnings);
    Ok(Evaluated {
        labels: table.labels,
        evaluation,
        loss: policy.loss.to_string(),
        is_priced: policy.is_priced(),
        warnings: Warning::texts(&warnings),
    })
}

fn read<'a>(
    path: &Path,
    abstain_as: &str,
    options: &DataOptions,
    policy: &Policy,
    warnings: &mut Vec<Warning>,
    observer: &dyn Observer,
) -> Result<Table<'a, Answer>, Error> {
    let own_options = subject_options(options);
    let mut reader = TableReader::open(path, &own_options.table())?;
    let columns =
        Columns::settle(&mut reader, policy.labels.as_deref(), &own_options, Content::Answers(abstain_as))?;
    let labels = columns.labels.len();
    let cells = |batch: &Batch| {
        let mut answers = Array2::from_elem((batch.rows(), labels), Answer::Abstain);
        for ((row, label), answer) in answers.indexed_iter_mut() {
            let column = columns.labels[label];
            if batch.text(row, column) != abstain_as {
                *answer = read_answer(batch, row, column, policy.loss.is_rank().then_some(labels))?;
            }
        }
        Ok(answers)
    };
    read_all(&mut reader, &columns, cells, warnings, observer)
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
        let advice = match number() {
            Some(0.0) => "labellings need a loss other than rank".into(),
            Some(number) if number.fract() != 0.0 => {
                message!["probabilities go through ", Hint::Workflow("decide"), " first"]
            }
            Some(_) if ranked.is_none() => {
                message![
                    "a ranking needs ",
                    Argument::Loss.set("rank"),
                    ", and a column of identifiers needs ",
                    Argument::Id
                ]
            }
            _ => message![
                "another mark for abstentions needs ",
                Argument::AbstainAs,
                ", and a column of identifiers needs ",
                Argument::Id
            ],
        };
        let fault = format!("{} is not {expected}; ", quote(&batch.text(row, column)));
        batch.error(row, column, message![fault, advice]).into()
    })
}
