//! Joining reviewers' answers to demur's decisions.

mod answers;
mod merged;
mod merger;
mod ownership;
mod rows;
mod tags;
mod write;

use std::path::PathBuf;

use demur_core::{Argument, Observer, message, quote};
use demur_data::TableSource;

use self::answers::AnswerFile;
pub use self::merged::{DecidedBy, MergeCounts, Merged};

use crate::Error;
use crate::context::Context;
use crate::matching::own_columns::ROW_NUMBER;
use crate::matching::{PredictionSource, ReadOptions};

/// How [`merge`] reads, and what it writes.
#[derive(Clone, Debug, Default)]
pub struct MergeOptions {
    /// How the tables are read. `id` names the columns to match rows by.
    pub read: ReadOptions,
    /// The table to write; `-` is standard output.
    pub output: Option<PathBuf>,
    /// A table with the rows' features, which then go into the output too, so that a model can be fitted on it.
    pub data: Option<TableSource>,
}

/// Puts the answers of filled-in review sheets, or of other tables, into the decisions that they were made for.
///
/// A reviewer's answer stands, whatever demur said. What nobody answered stays open. An answer that cannot be read,
/// belongs to no row, or contradicts another is an error, and so is a sheet that was written for other
/// decisions. The decisions may be the output of an earlier merge.
pub fn merge<'a>(
    predictions: impl Into<PredictionSource<'a>>,
    answers: &[impl Into<TableSource> + Clone],
    options: &MergeOptions,
    observer: &dyn Observer,
) -> Result<Merged, Error> {
    let (predictions, context) = (predictions.into(), &Context::new(observer));
    let answers: Vec<TableSource> = answers.iter().cloned().map(Into::into).collect();
    let inputs = answers.iter().chain(&options.data).filter_map(TableSource::path).chain(predictions.path());
    if inputs.filter(|&path| path == "-").count() > 1 {
        return Err(Error::usage("only one of the tables can come from standard input"));
    }
    if options.read.data.label_values.is_some() {
        let fault = "answers have fixed meanings, since a blank may be a line that nobody opened; write yes and no, or \
                     use the sheet's column blanks_mean_no";
        return Err(Error::usage(fault));
    }
    // Only the answers have a column of row numbers.
    let mut read = options.read.clone();
    read.data.id.retain(|name| name != ROW_NUMBER);
    let mut table = predictions.read(&read, None, context)?;
    if table.values.is_sparse() && !table.has_answer_lists {
        table.values = table.values.into_dense().into();
    }

    // A column to ignore may be in any of the tables. A misspelt one would stay among the features.
    let mut unseen = options.read.data.ignore.clone();
    unseen.retain(|name| !table.spare.contains(name));
    let mut files = Vec::new();
    for source in answers {
        let file = AnswerFile::read(source, &mut table, &options.read.data, context)?;
        unseen.retain(|name| !file.ignored.contains(name));
        let rows = rows::find(&file, &table, &options.read.data.id, context)?;
        ownership::check(&file, &rows, &table)?;
        files.push((file, rows));
    }
    let mut merged = merger::merge(&table, &files, context)?;
    let features = match &options.data {
        Some(data) => write::features(&merged, &table.path, data, &read.data, &mut unseen, context)?,
        None => Vec::new(),
    };
    if let Some(name) = unseen.first() {
        let fault = format!("neither it nor another table has the column {}, which ", quote(name));
        return Err(Error::file(&table.path, message![fault, Argument::Ignore, " names"]));
    }
    if let Some(output) = &options.output {
        context.refuse_overwrite([output])?;
        context.warn_all(write::table(&merged, &features, output)?);
    }
    merged.warnings = context.warnings();
    Ok(merged)
}
