//! Files from outside demur, lined up with a run's rows and folds: probabilities, label sets and decisions.
//!
//! Here a *line* is a row of the file, and a *row* is one of the data set.

use std::hash::Hash;
use std::path::Path;
use std::sync::Arc;

use demur_core::{Hint, LabelSets, Silent, message, quote, some_of};
use demur_decide::rule::{LevelList, Levels, Rule, TestFold};
use foldhash::HashMap;
use ndarray::Array2;

use crate::Error;
use crate::context::Context;
use crate::experiment::data::{Data, free_name};
use crate::matching::input::{Table, id_column, whole_numbers};
use crate::matching::predictions::read_decisions;
use crate::matching::probabilities::read_file;
use crate::matching::{RowMatcher, Side};

/// Each fold's probabilities, test rows × labels.
pub(crate) fn probabilities(
    path: &Path,
    data: &Data,
    context: &Context<'_>,
) -> Result<Vec<Array2<f64>>, Error> {
    by_fold(&read_file(path, data.labels.names(), &[], context)?, data, context)
}

/// Each fold's sets, from a file with a line for each set: its row, its weight, and 0 or 1 for each label.
pub(crate) fn sets(path: &Path, data: &Data, context: &Context<'_>) -> Result<Vec<Arc<LabelSets>>, Error> {
    let mut sets = LabelSets::new(data.labels.count()).map_err(Error::invalid)?;
    let [row, weight] = ["row", "weight"].map(|name| free_name(name, data.column_names()));
    let mut file = read_file(path, data.labels.names(), &[row, weight.clone()], context)?;
    if !file.spare.is_empty() {
        let (others, name) = (some_of(&file.spare), &data.name);
        let fault = format!("it has {others} beside the labels of {name}; give sets of just those");
        return Err(Error::file(path, fault));
    }

    let keys = [numbers(&file, data, "row")?, numbers(&file, data, "repeat")?, numbers(&file, data, "fold")?];
    let key =
        |line: usize| keys.each_ref().map(|numbers| numbers.as_ref().map_or(0, |numbers| numbers[line]));
    let groups = lines_by_key((0..file.values.nrows()).map(key));
    for ([row, ..], lines) in &groups {
        let in_row = |fault: String| Error::file(path, format!("row {row}: {fault}"));
        let listed: Result<Vec<_>, _> =
            lines.iter().map(|&line| weighted_set(&file, line, &weight)).collect();
        sets.push_row(listed.map_err(in_row)?).map_err(|error| in_row(error.to_string()))?;
    }

    // Each group's first line stands for it, with the group's place as its one value.
    file.keep_rows(&Vec::from_iter(groups.iter().map(|(_, lines)| lines[0])));
    file.values = Array2::from_shape_fn((groups.len(), 1), |(place, _)| place as f64).into();
    file.spare.push(weight);
    let of_fold =
        |places: Array2<f64>| sets.select(&Vec::from_iter(places.iter().map(|&place| place as usize)));
    Ok(by_fold(&file, data, context)?.into_iter().map(of_fold).map(Arc::new).collect())
}

fn weighted_set(file: &Table<'_, f64>, line: usize, column: &str) -> Result<(Vec<usize>, f64), String> {
    let values = file.values.row(line);
    if let Some(label) = values.find(|value| value != 0.0 && value != 1.0).next() {
        let (name, value) = (quote(&file.labels[label]), values.get(label));
        return Err(format!(
            "a set has {value} for {name}; give 0 or 1, or list the file as `probabilities`"
        ));
    }
    let text = id_column(&file.ids, column).map_or("", |cells| &cells[line]);
    let weight =
        text.trim().parse().map_err(|_| format!("a set has the weight {}; give a number", quote(text)))?;
    Ok((values.find(|value| value == 1.0).collect(), weight))
}

/// Each fold's levels of review.
#[derive(Debug)]
struct Decisions(Vec<Levels>);

impl Rule for Decisions {
    fn levels(&self, fold: &TestFold<'_>) -> Result<Levels, demur_decide::Error> {
        Ok(self.0[fold.position].clone())
    }
}

/// A file of decisions as a rule: 1, 0 or ? for each label, in each tested row at each level of review.
pub(crate) fn decisions(path: &Path, data: &Data, context: &Context<'_>) -> Result<Arc<dyn Rule>, Error> {
    let column = free_name("level", data.column_names());
    let file = read_decisions(path, data.labels.names(), &column, context)?;
    let levels = lines_by_key(id_column(&file.ids, &column).into_iter().flat_map(|cells| cells.iter()));
    let labels = data.labels.count();
    let mut lists: Vec<_> = data.folds.iter().map(|fold| LevelList::new((fold.test.len(), labels))).collect();
    // All levels would warn of the same.
    let silent = Context::new(&Silent);
    for (at, (level, lines)) in levels.iter().enumerate() {
        let mut part = file.with_rows(lines);
        part.path = format!("{} at level {}", path.display(), quote(level)).into();
        part.spare.push(column.clone());
        for (list, answers) in
            lists.iter_mut().zip(by_fold(&part, data, if at == 0 { context } else { &silent })?)
        {
            list.push(answers.view())?;
        }
    }
    Ok(Arc::new(Decisions(lists.into_iter().map(Levels::from).collect())))
}

/// The lines that share each key, in the order of their first.
fn lines_by_key<K: Copy + Eq + Hash>(keys: impl Iterator<Item = K>) -> Vec<(K, Vec<usize>)> {
    let (mut groups, mut places) = (Vec::new(), HashMap::default());
    for (line, key) in keys.enumerate() {
        let place = *places.entry(key).or_insert_with(|| {
            groups.push((key, Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(line);
    }
    groups
}

fn numbers<T: Clone>(file: &Table<'_, T>, data: &Data, column: &str) -> Result<Option<Vec<usize>>, Error> {
    whole_numbers(&file.path, &file.ids, &free_name(column, data.column_names()))
}

/// Each fold's test rows × labels, from a table with a line for each.
fn by_fold<T: Clone>(
    file: &Table<'_, T>,
    data: &Data,
    context: &Context<'_>,
) -> Result<Vec<Array2<T>>, Error> {
    let error = |fault: String| Error::file(&file.path, fault);
    let other_folds = |fault: String| {
        let hint = message!["; train on the folds that ", Hint::Workflow("split"), " writes for this config"];
        Error::file(&file.path, message![fault, hint])
    };
    let (name, count, repeats) = (&data.name, data.labels.rows(), data.repeats());
    let row_name = |repeat, row| {
        if repeats > 1 { format!("row {row} of repeat {repeat}") } else { format!("row {row}") }
    };

    let mut matcher = RowMatcher::new(file.side(), Side::new(Path::new(name), count, &data.ids, &[]));
    (matcher.numbers, matcher.repeats) = (numbers(file, data, "row")?, numbers(file, data, "repeat")?);
    if matcher.repeats.is_none() && repeats > 1 {
        return Err(other_folds(format!("it has no column `repeat`, and this run has {repeats} repeats")));
    }
    matcher.positions = match (file.values.nrows(), &data.folds[..]) {
        (lines, _) if lines == count * repeats => Some((0..lines).map(|line| line % count).collect()),
        (lines, [only]) if lines == only.test.len() => Some(only.test.clone()),
        _ => None,
    };
    let mut line_of = HashMap::default();
    for (line, row) in matcher.rows(context)?.into_iter().enumerate() {
        let id = || matcher.describe(line);
        let row = row.ok_or_else(|| error(format!("it has {}, which is no row of {name}", id())))?;
        // The folds were made for the rows in their order, so the data has changed since.
        if let Some(number) = matcher.numbers.as_ref().map(|numbers| numbers[line]).filter(|&it| it != row) {
            return Err(other_folds(format!("it calls row {number} {}, which in {name} is row {row}", id())));
        }
        let repeat = matcher.repeats.as_ref().map_or(0, |repeats| repeats[line]);
        if repeat >= repeats {
            let last = repeats - 1;
            return Err(other_folds(format!("it has repeat {repeat}, and this run's last is {last}")));
        }
        if line_of.insert((repeat, row), line).is_some() {
            let row = row_name(repeat, row);
            return Err(error(format!(
                "it has {row} twice; keep the line from the model that did not train on it"
            )));
        }
    }

    let given_folds = numbers(file, data, "fold")?;
    // On folds of its own, a model would have seen the test rows' groups or their future, and would look too good.
    if given_folds.is_none() && data.has_related_rows() && data.folds.len() > 1 {
        let fault = "it has no column `fold` to show that its model kept to this run's groups or times";
        return Err(other_folds(fault.into()));
    }
    let mut by_fold = Vec::new();
    for fold in &data.folds {
        let mut lines = Vec::new();
        for &row in &fold.test {
            let name = || row_name(fold.repeat, row);
            let lacking = || error(format!("it lacks {}; give every row that is tested", name()));
            let line = *line_of.get(&(fold.repeat, row)).ok_or_else(lacking)?;
            if let Some(given) = given_folds.as_ref().map(|folds| folds[line]).filter(|&it| it != fold.number)
            {
                let (name, own) = (name(), fold.number);
                return Err(other_folds(format!(
                    "it has {name} in fold {given}, and this run in fold {own}"
                )));
            }
            lines.push(line);
        }
        by_fold.push(file.values.select_rows(&lines).into_dense());
    }
    Ok(by_fold)
}
