//! An outside joint model's weighted label sets, lined up with a run's rows and folds.

use std::collections::HashMap;
use std::path::Path;

use demur_core::{LabelSets, Message, Silent, Warning, message, quote, some_of};
use ndarray::Array2;

use crate::context::Context;
use crate::experiment::data::{Data, free_name};
use crate::experiment::ready;
use crate::matching::input::{Table, id_column, whole_numbers};
use crate::matching::probabilities::read_file;

/// Each fold's sets, from a file with a line for each set: its row, its weight, and 0 or 1 for each label.
pub(crate) fn read(path: &Path, data: &Data, warnings: &mut Vec<Warning>) -> Result<Vec<LabelSets>, Message> {
    let at_fault = |fault: String| message![path.display(), ": ", fault];
    let mut sets = LabelSets::new(data.labels().count()).map_err(|error| at_fault(error.to_string()))?;
    let [row, weight, repeat, fold] =
        ["row", "weight", "repeat", "fold"].map(|name| free_name(name, data.column_names()));
    let context = Context::new(&Silent);
    let mut file = read_file(path, data.labels().names(), &[row.clone(), weight.clone()], &context)
        .map_err(|error| error.message())?;
    warnings.extend(context.into_warnings());
    if !file.spare.is_empty() {
        let (others, name) = (some_of(&file.spare), &data.name);
        return Err(at_fault(format!(
            "it has {others} beside the labels of {name}; give sets of just those"
        )));
    }

    // The lines that speak of one row, in the order of their first.
    let numbers = |name: &str| whole_numbers(path, &file.ids, name).map_err(|error| error.message());
    let keys = [numbers(&row)?, numbers(&repeat)?, numbers(&fold)?];
    let key =
        |line: usize| keys.each_ref().map(|numbers| numbers.as_ref().map_or(0, |numbers| numbers[line]));
    let (mut groups, mut places) = (Vec::<Vec<usize>>::new(), HashMap::new());
    for line in 0..file.values.nrows() {
        let place = *places.entry(key(line)).or_insert(groups.len());
        groups.resize(groups.len().max(place + 1), Vec::new());
        groups[place].push(line);
    }
    for lines in &groups {
        let in_row = |fault: String| at_fault(format!("row {}: {fault}", key(lines[0])[0]));
        let listed: Result<Vec<_>, _> =
            lines.iter().map(|&line| weighted_set(&file, line, &weight)).collect();
        sets.push_row(listed.map_err(in_row)?).map_err(|error| in_row(error.to_string()))?;
    }

    // Each group's first line stands for it, with the group's place as its one value.
    file.keep_rows(&Vec::from_iter(groups.iter().map(|lines| lines[0])));
    file.values = Array2::from_shape_fn((groups.len(), 1), |(place, _)| place as f64).into();
    file.spare.push(weight);
    let of_fold =
        |places: &Array2<f64>| sets.select(&Vec::from_iter(places.iter().map(|&place| place as usize)));
    Ok(ready::by_fold(&file, data, warnings)?.iter().map(of_fold).collect())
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
