//! An outside model's probabilities, lined up with a run's rows and folds.

use demur_core::{Hint, Message, Warning, message};
use std::collections::HashMap;
use std::path::Path;

use demur_core::quote;
use demur_data::{DataOptions, Texts};
use demur_review::{Probabilities, Scale};
use ndarray::{Array2, Axis};

use crate::data::{Data, free_name};

/// Each fold's probabilities, test rows × labels.
pub(crate) fn read(
    path: &Path,
    data: &Data,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Array2<f64>>, Message> {
    let file =
        Probabilities::read(path, Some(data.labels().names()), &DataOptions::default(), Scale::Probabilities)
            .map_err(|error| error.message())?;
    warnings.extend(file.typed_warnings.iter().cloned());
    let matcher = Matcher { file: &file, data };
    let line_of = matcher.lines()?;
    let given_folds = matcher.numbers("fold")?;

    let mut by_fold = Vec::new();
    for fold in &data.folds {
        let line = |&row: &usize| {
            let name = || matcher.name(fold.repeat, row);
            let line = *line_of.get(&(fold.repeat, row)).ok_or_else(|| {
                matcher.error(format!("it lacks {}; give every row that is tested", name()))
            })?;
            match given_folds.as_ref().map(|folds| folds[line]) {
                Some(given) if given != fold.number => Err(matcher.other_folds(format!(
                    "it has {} in fold {given}, and this run in fold {}",
                    name(),
                    fold.number
                ))),
                _ => Ok(line),
            }
        };
        let lines: Vec<_> = fold.test.iter().map(line).collect::<Result<_, _>>()?;
        by_fold.push(file.values.select(Axis(0), &lines));
    }
    Ok(by_fold)
}

/// Here a *line* is a row of the file, and a *row* is one of the data set.
struct Matcher<'a> {
    file: &'a Probabilities,
    data: &'a Data,
}

impl Matcher<'_> {
    /// The line for each repeat and row.
    fn lines(&self) -> Result<HashMap<(usize, usize), usize>, Message> {
        let repeats = self.numbers("repeat")?;
        if repeats.is_none() && self.data.repeats() > 1 {
            let count = self.data.repeats();
            return Err(
                self.other_folds(format!("it has no column `repeat`, and this run has {count} repeats"))
            );
        }
        let mut lines = HashMap::new();
        for (line, row) in self.rows()?.into_iter().enumerate() {
            let repeat = repeats.as_ref().map_or(0, |repeats| repeats[line]);
            if repeat >= self.data.repeats() {
                let last = self.data.repeats() - 1;
                return Err(
                    self.other_folds(format!("it has repeat {repeat}, and this run's last is {last}"))
                );
            }
            if lines.insert((repeat, row), line).is_some() {
                return Err(self.error(format!(
                    "it has {} twice; keep the line from the model that did not train on it",
                    self.name(repeat, row)
                )));
            }
        }
        Ok(lines)
    }

    /// Each line's row: by the column `row`, else by the identifiers, else by position.
    fn rows(&self) -> Result<Vec<usize>, Message> {
        let (count, lines) = (self.data.labels().rows(), self.file.values.nrows());
        let own = self.data.ids();
        let shared: Vec<(&Texts, &Texts)> = (own.names.iter().zip(&own.columns))
            .filter_map(|(name, column)| {
                Some((
                    column,
                    &self.file.ids.columns[self.file.ids.names.iter().position(|other| other == name)?],
                ))
            })
            .collect();
        let of_row = |row: usize| shared.iter().map(|(own, _)| &own[row]).collect::<Vec<_>>();
        let of_line = |line: usize| shared.iter().map(|(_, given)| &given[line]).collect::<Vec<_>>();
        let shown = |id: Vec<&str>| quote(&id.join(", "));

        if let Some(rows) = self.numbers("row")? {
            for (line, &row) in rows.iter().enumerate() {
                if row >= count {
                    return Err(self.error(format!(
                        "it has row {row}, and {} has the rows 0 to {}",
                        self.data.name,
                        count - 1
                    )));
                }
                if of_row(row) != of_line(line) {
                    let (given, own) = (shown(of_line(line)), shown(of_row(row)));
                    return Err(self.other_folds(format!(
                        "it calls row {row} {given}, which in {} is {own}",
                        self.data.name
                    )));
                }
            }
            return Ok(rows);
        }
        if !shared.is_empty() {
            let mut by_id = HashMap::new();
            if let Some(row) = (0..count).find(|&row| by_id.insert(of_row(row), row).is_some()) {
                return Err(self.error(format!(
                    "{} names two rows of {}; add the column `row`",
                    shown(of_row(row)),
                    self.data.name
                )));
            }
            let find = |line| {
                let unknown = || {
                    self.error(format!(
                        "it has {}, which is no row of {}",
                        shown(of_line(line)),
                        self.data.name
                    ))
                };
                by_id.get(&of_line(line)).copied().ok_or_else(unknown)
            };
            return (0..lines).map(find).collect();
        }
        match &self.data.folds[..] {
            _ if lines == count * self.data.repeats() => Ok((0..lines).map(|line| line % count).collect()),
            [only] if lines == only.test.len() => Ok(only.test.clone()),
            _ => Err(self.error(format!(
                "it has {lines} rows, and {} has {count}; give one for each, or name them by the column `row` or an identifier",
                self.data.name
            ))),
        }
    }

    fn numbers(&self, column: &str) -> Result<Option<Vec<usize>>, Message> {
        self.file.whole_numbers(&free_name(column, self.data.column_names())).map_err(|error| error.message())
    }

    fn name(&self, repeat: usize, row: usize) -> String {
        if self.data.repeats() > 1 { format!("row {row} of repeat {repeat}") } else { format!("row {row}") }
    }

    fn error(&self, fault: String) -> Message {
        message![self.file.path.display(), ": ", fault]
    }

    /// For a file that was made on folds other than this run's.
    fn other_folds(&self, fault: String) -> Message {
        message![
            self.error(fault),
            "; train on the folds that ",
            Hint::Workflow("split"),
            " writes for this config"
        ]
    }
}
