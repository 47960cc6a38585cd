//! From probabilities to decisions, in memory or streamed into files.

use std::path::Path;

use demur_core::{Observer, Silent, Warning};
use demur_data::DataOptions;
use demur_decide::Answer;

use crate::review::columns::Columns;
use crate::review::input::Table;
use crate::review::probabilities::Converter;
use crate::review::read::open;
use crate::review::{
    DecisionWriter, Decisions, Error, IdColumn, Input, Outputs, Policy, Scale, Summary, zero_division,
};

/// [`decide_to`] on a file, with no observer.
pub fn decide(
    probabilities: impl AsRef<Path>,
    options: &DataOptions,
    scale: Scale,
    policy: &Policy,
    outputs: &Outputs,
) -> Result<Summary, Error> {
    decide_to(probabilities.as_ref().into(), options, scale, policy, outputs, &Silent)
}

/// Decides every row, and writes the outputs.
///
/// A file's rows stream through in parallel, so memory does not grow with it. If anything fails, no file is
/// left behind and none is changed.
pub fn decide_to(
    probabilities: Input<'_, f64>,
    options: &DataOptions,
    scale: Scale,
    policy: &Policy,
    outputs: &Outputs,
    observer: &dyn Observer,
) -> Result<Summary, Error> {
    outputs.keep_apart_from(policy.files().chain(probabilities.path()))?;
    let Input::File(path) = probabilities else {
        let mut warnings = Vec::new();
        let table = probabilities.read_for(policy, options, scale, &mut warnings, observer)?;
        let ids: Vec<IdColumn> = table.ids.names.iter().map(IdColumn::from).collect();
        let mut writer = DecisionWriter::create(policy, &table.labels, &ids, outputs)?;
        writer.write(table.ids.columns, table.values.view())?;
        writer.warn_first(warnings);
        return writer.finish_observed(observer);
    };

    let mut reader = open(path, &outputs.streaming(options), observer)?;
    let outputs = &outputs.for_input(&reader, options)?;
    let columns = Columns::for_policy(&mut reader, policy, options, scale.content())?;
    let mut writer = DecisionWriter::create(policy, &columns.names, &columns.id_columns, outputs)?;
    let (decider, converter) = (writer.decider(), Converter::new(scale));
    reader.map_batches(
        |batch| {
            observer.check_cancelled()?;
            decider.decide(columns.id_cells(&batch), converter.read(&batch, &columns.labels)?.view())
        },
        |decided| writer.append(decided),
    )?;
    writer.warn_first(columns.warnings.into_iter().chain(converter.warning()).collect());
    writer.finish_observed(observer)
}

/// Decides every row, and keeps the decisions in memory, with each answer as `code` gives it.
pub fn decisions<A: Copy + Send + Sync>(
    probabilities: Input<'_, f64>,
    options: &DataOptions,
    scale: Scale,
    policy: &Policy,
    code: impl Fn(Answer) -> A + Sync,
    observer: &dyn Observer,
) -> Result<Decisions<A>, Error> {
    let mut warnings = Vec::new();
    let Table { labels, ids, values, .. } =
        probabilities.read_for(policy, options, scale, &mut warnings, observer)?;
    let decider = policy.row_decider(&labels, &mut warnings)?;
    let predictions = decider.decider.decide_rows_as(values.view(), code, observer)?;
    if policy.may_need_zero_division() {
        let share = zero_division::expected_empty_rows(decider.calibrated(values.view())?.view())
            / values.nrows() as f64;
        warnings.extend(zero_division::expected_warning(&policy.loss, share));
    }
    let mut decisions = Decisions::new(labels, ids, predictions.into());
    warnings.extend(policy.tuned_for.as_ref().and_then(|tuned| tuned.shift_warning(&decisions.summary)));
    observer.warn(&warnings);
    decisions.summary.warnings = Warning::texts(&warnings);
    Ok(decisions)
}
