//! From probabilities to decisions, in memory or streamed into files.

use demur_core::Observer;
use demur_decide::Answer;

use super::decisions::{Decisions, Summary};
use super::monitor::{Monitor, Signs};
use super::outputs::Outputs;
use super::writer::DecisionWriter;
use crate::Error;
use crate::context::Context;
use crate::matching::columns::Columns;
use crate::matching::input::Table;
use crate::matching::probabilities::Converter;
use crate::matching::read::open_scores;
use crate::matching::{IdColumn, Input, ReadOptions};
use crate::policy::Policy;

/// Gives each row the partial prediction with the least expected loss under `policy`.
pub fn decide<'a>(
    probabilities: impl Into<Input<'a, f64>>,
    policy: &Policy,
    options: &ReadOptions,
    observer: &dyn Observer,
) -> Result<Decisions, Error> {
    decide_as(probabilities, policy, options, |answer| answer, observer)
}

/// [`decide`], with each answer as `code` gives it. One byte for each takes an eighth of the memory.
pub fn decide_as<'a, A: Copy + Send + Sync + 'static>(
    probabilities: impl Into<Input<'a, f64>>,
    policy: &Policy,
    options: &ReadOptions,
    code: impl Fn(Answer) -> A + Sync,
    observer: &dyn Observer,
) -> Result<Decisions<A>, Error> {
    let context = &Context::new(observer);
    let Table { labels, ids, values, unknown_labels, .. } =
        probabilities.into().read_to_decide(policy.wanted(), options, context)?;
    let (known, unknown) = labels.split_at(labels.len() - unknown_labels);
    let decider = policy.row_decider(known, context)?;
    let predictions = decider.decide(&values, code, context)?;
    let mut monitor = Monitor::new(policy, unknown, &ids.names);
    monitor.add(Signs::of(policy, &decider, &values)?, &ids.columns);

    let mut decisions = Decisions::new(labels, ids, predictions);
    monitor.finish(&mut decisions.summary, context);
    decisions.summary.warnings = context.warnings();
    Ok(decisions)
}

/// [`decide`], into a table of decisions, a review queue and a review sheet.
///
/// A file's rows stream through in parallel, so memory does not grow with it. If anything fails, no file is changed.
pub fn decide_to<'a>(
    probabilities: impl Into<Input<'a, f64>>,
    policy: &Policy,
    options: &ReadOptions,
    outputs: &Outputs,
    observer: &dyn Observer,
) -> Result<Summary, Error> {
    let (probabilities, context) = (probabilities.into(), &Context::new(observer));
    context.add_inputs(policy.files().chain(probabilities.path()));
    outputs.refuse_overwrite(context)?;
    let Ok(source) = probabilities.source() else {
        let table = probabilities.read_to_decide(policy.wanted(), options, context)?;
        if table.values.is_sparse() {
            outputs.refuse_absurd_size(table.values.nrows(), table.labels.len())?;
        }
        let ids: Vec<IdColumn> = table.ids.names.iter().map(IdColumn::from).collect();
        let (labels, unknown) = (&table.labels, table.unknown_labels);
        let mut writer = DecisionWriter::create(Some(policy), labels, unknown, &ids, outputs, context)?;
        writer.append(writer.decider().decide(table.ids.columns, &table.values)?)?;
        return writer.finish(context);
    };

    let mut reader = open_scores(source, &outputs.streaming(options), context)?;
    let outputs = &outputs.for_input(&reader, &options.data, context)?;
    let columns = Columns::to_decide(&mut reader, policy.wanted(), options)?;
    context.warn_all(&columns.warnings);
    let Columns { names, unknown_labels, id_columns, .. } = &columns;
    if columns.listed.is_some() {
        outputs.refuse_absurd_size(reader.rows().unwrap_or(0), names.len())?;
    }
    let mut writer =
        DecisionWriter::create(Some(policy), names, *unknown_labels, id_columns, outputs, context)?;
    let (decider, converter) = (writer.decider(), Converter::new(options.scale, Some(reader.format())));
    if decider.stays_sparse() {
        columns.expect_listed(&mut reader);
    }
    reader.map_batches(
        |batch| {
            context.check_cancelled()?;
            decider.decide(columns.id_cells(&batch), &converter.read(&batch, &columns)?)
        },
        |decided| writer.append(decided),
    )?;
    context.warn_all(converter.warning());
    writer.finish(context)
}
