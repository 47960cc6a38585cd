//! Held-out probabilities beside their truth, to learn from.

use demur_core::{LabelMatrix, WarningKind};
use foldhash::HashSet;

use super::align::{Aligned, align, repeats};
use super::groups;
use super::input::{Input, Table};
use super::options::{Purpose, ReadOptions};
use super::own_columns::{ABSTAINED, EXPECTED_LOSS, SCORE_ORIGIN, refuse_clash};
use super::truth::TruthSource;
use crate::Error;
use crate::context::Context;

/// Each row stands here once.
pub(crate) struct HeldOut<'a> {
    pub(crate) labels: Vec<String>,
    /// Rows × labels.
    pub(crate) probabilities: LabelMatrix<'a, f64>,
    pub(crate) aligned: Aligned,
    /// Whether the scores came as lists or as a long table.
    pub(crate) is_listed: bool,
    /// A number for each row's group, if a column of them was asked for.
    pub(crate) groups: Option<Vec<usize>>,
    are_training_rows: bool,
}

impl<'a> HeldOut<'a> {
    /// `wanted` are the labels, if a policy pins them, and `group` is the column of groups.
    pub(crate) fn read(
        probabilities: Input<'a, f64>,
        source: TruthSource<'_>,
        wanted: Option<&[String]>,
        group: Option<&str>,
        options: &ReadOptions,
        context: &Context<'_>,
    ) -> Result<Self, Error> {
        let mut dataset = None;
        let source = source.resolve(&mut dataset, probabilities.path(), options, context)?;
        let own_options = groups::options_beside(probabilities.source().ok(), group, options)?;
        let mut table = probabilities.read_beside(source, wanted, &own_options, context)?;
        groups::exclude_from_key(&mut table, group, options);
        // Only some tables have the mark, so a script may ignore it in all.
        table.spare.push(SCORE_ORIGIN.into());
        // What is learnt for these labels could never be applied to them.
        refuse_clash("a label", &table.labels, &[ABSTAINED, EXPECTED_LOSS])?;
        let mut aligned = align(&mut table, source, Purpose::Guarantee, options, context)?;
        context.check_cancelled()?;

        // A column of that name may mean something else, and then no row comes twice.
        let mut seen = HashSet::default();
        let mut has_row_twice = || !aligned.truth_rows.iter().flatten().all(|&row| seen.insert(row));
        if let Some(repeats) = repeats(&table)?
            && has_row_twice()
        {
            let first: Vec<usize> = (0..repeats.len()).filter(|&row| repeats[row] == repeats[0]).collect();
            if first.len() < repeats.len() {
                let message =
                    "only the first repeat is used, since a row that is counted twice is no new evidence";
                context.warn(WarningKind::Matching, message);
                table.keep_rows(&first);
                aligned.keep_rows(&first);
            }
        }
        let groups =
            group.map(|name| groups::numbers(name, &table, (source, &aligned), &options.data)).transpose()?;
        let are_training_rows = table.ids.names.iter().any(|name| name == SCORE_ORIGIN);
        let Table { labels, values: probabilities, is_listed, .. } = table;
        Ok(Self { labels, probabilities, aligned, is_listed, groups, are_training_rows })
    }

    pub(crate) fn refuse_training_rows(&self) -> Result<(), Error> {
        let fault = "the model was trained on these rows, so its scores are better here than on new ones; predict \
                     only rows that were held out of its training";
        if self.are_training_rows { Err(Error::invalid(fault)) } else { Ok(()) }
    }
}
