use std::path::Path;

use demur_core::some_of;
use demur_data::{DataOptions, TableReader};

use crate::columns::Columns;
use crate::{DecisionWriter, Error, Outputs, Policy, Scale, Summary};

/// Decides every row of a file of probabilities, or of standard input for `-`, and writes the outputs.
///
/// Rows stream through in parallel, so memory does not grow with the file. If anything fails, no file is
/// left behind and none is changed.
pub fn decide(
    probabilities: impl AsRef<Path>,
    options: &DataOptions,
    scale: Scale,
    policy: &Policy,
    outputs: &Outputs,
) -> Result<Summary, Error> {
    let path = probabilities.as_ref();
    outputs.check_against(path)?;
    let mut reader = TableReader::open(path, &options.table())?;
    let columns = Columns::settle(&mut reader, policy.labels.as_deref(), options, scale.content())?;
    if policy.labels.is_some() && options.labels.is_none() && !columns.spare.is_empty() {
        let message = format!(
            "the policy has no label for the numbers in {}; make a policy for these labels, or pass such columns \
             through with --id",
            some_of(&columns.spare)
        );
        return Err(reader.error(message).into());
    }

    let mut writer = DecisionWriter::create(policy, &columns.names, &columns.id_columns, outputs)?;
    let decider = writer.decider();
    reader.map_batches(
        |batch| decider.decide(columns.id_cells(&batch), scale.read(&batch, &columns.labels)?.view()),
        |decided| writer.append(decided),
    )?;
    let mut summary = writer.finish()?;
    summary.warnings.splice(..0, columns.warnings);
    Ok(summary)
}
