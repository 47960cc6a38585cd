//! An outside model's probabilities, lined up with a run's rows and folds.

use std::collections::HashMap;
use std::path::Path;

use demur_core::{Hint, Message, Silent, Warning, message};
use ndarray::Array2;

use crate::context::Context;
use crate::experiment::data::{Data, free_name};
use crate::matching::input::{Table, whole_numbers};
use crate::matching::probabilities::read_file;
use crate::matching::{RowMatcher, Side};

/// Each fold's probabilities, test rows × labels.
pub(crate) fn read(
    path: &Path,
    data: &Data,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Array2<f64>>, Message> {
    let context = Context::new(&Silent);
    let file = read_file(path, data.labels().names(), &[], &context).map_err(|error| error.message())?;
    warnings.extend(context.into_warnings());
    by_fold(&file, data, warnings)
}

/// Each fold's test rows × labels, from a table with a line for each.
pub(crate) fn by_fold<T: Clone>(
    file: &Table<'_, T>,
    data: &Data,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Array2<T>>, Message> {
    let (context, matcher) = (Context::new(&Silent), Matcher { file, data });
    let line_of = matcher.lines(&context)?;
    warnings.extend(context.into_warnings());
    let given_folds = matcher.numbers("fold")?;
    // On folds of its own, a model would have seen the test rows' groups or their future, and would look too good.
    if given_folds.is_none() && data.has_related_rows() && data.folds.len() > 1 {
        let fault = "it has no column `fold` to show that its model kept to this run's groups or times";
        return Err(matcher.other_folds(fault.into()));
    }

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
        by_fold.push(file.values.select_rows(&lines).into_dense());
    }
    Ok(by_fold)
}

/// Here a *line* is a row of the file, and a *row* is one of the data set.
struct Matcher<'a, 'b, T: Clone> {
    file: &'a Table<'b, T>,
    data: &'a Data,
}

impl<T: Clone> Matcher<'_, '_, T> {
    /// The line for each repeat and row.
    fn lines(&self, context: &Context<'_>) -> Result<HashMap<(usize, usize), usize>, Message> {
        let repeats = self.numbers("repeat")?;
        if repeats.is_none() && self.data.repeats() > 1 {
            let count = self.data.repeats();
            return Err(
                self.other_folds(format!("it has no column `repeat`, and this run has {count} repeats"))
            );
        }
        let mut lines = HashMap::new();
        for (line, row) in self.rows(repeats.clone(), context)?.into_iter().enumerate() {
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

    /// Each line's row. Every line must have one.
    fn rows(&self, repeats: Option<Vec<usize>>, context: &Context<'_>) -> Result<Vec<usize>, Message> {
        let (name, count, lines) = (&self.data.name, self.data.labels().rows(), self.file.values.nrows());
        let mut matcher =
            RowMatcher::new(self.file.side(), Side::new(Path::new(name), count, self.data.ids()));
        matcher.numbers = self.numbers("row")?;
        matcher.repeats = repeats;
        matcher.positions = match &self.data.folds[..] {
            _ if lines == count * self.data.repeats() => Some((0..lines).map(|line| line % count).collect()),
            [only] if lines == only.test.len() => Some(only.test.clone()),
            _ => None,
        };
        let found = matcher.rows(context).map_err(|error| error.message())?;

        let mut rows = Vec::with_capacity(lines);
        for (line, row) in found.into_iter().enumerate() {
            let Some(row) = row else {
                return Err(
                    self.error(format!("it has {}, which is no row of {name}", matcher.describe(line)))
                );
            };
            // The folds were made for the rows in their order, so the data has changed since.
            if let Some(number) =
                matcher.numbers.as_ref().map(|numbers| numbers[line]).filter(|&number| number != row)
            {
                let id = matcher.describe(line);
                return Err(
                    self.other_folds(format!("it calls row {number} {id}, which in {name} is row {row}"))
                );
            }
            rows.push(row);
        }
        Ok(rows)
    }

    fn numbers(&self, column: &str) -> Result<Option<Vec<usize>>, Message> {
        whole_numbers(&self.file.path, &self.file.ids, &free_name(column, self.data.column_names()))
            .map_err(|error| error.message())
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
