//! Which columns of a table of probabilities or predictions are labels, and which pass through.

mod bookkeeping;
mod guess;

use std::collections::HashSet;

use demur_core::{Argument, Observer, Warning, WarningKind, message, quote, some_of};
use demur_data::{Batch, DataOptions, Format, LabelChoice, TableReader, Texts};
use ndarray::Array2;

pub(crate) use self::bookkeeping::Bookkeeping;
use self::guess::{long_table_warning, tell_labels};
use crate::review::input::{Naming, Table};
use crate::review::look::{Content, Look, is_named_like_an_id};
use crate::review::matching::Pairing;
use crate::review::outputs::RESULT_COLUMNS;
use crate::review::provenance::{is_provenance, merged_labels};
use crate::review::read::{has_column, read_all, texts};
use crate::review::{Error, IdColumn, Policy};

pub(crate) struct Columns {
    pub(crate) labels: Vec<usize>,
    /// The labels' names, spelt as they were wanted.
    pub(crate) names: Vec<String>,
    ids: Vec<usize>,
    pub(crate) id_columns: Vec<IdColumn>,
    /// The columns that pass through unasked, although they look like labels. They are no part of a key.
    pub(crate) spare: Vec<String>,
    /// Those of them that have fractions.
    spare_numbers: Vec<String>,
    pub(crate) warnings: Vec<Warning>,
}

impl Columns {
    /// The labels are those that `options` chooses, else the `wanted` ones, else those that the file declares, else
    /// those that the names and the first rows show. Every other column is an identifier.
    pub(crate) fn settle(
        reader: &mut TableReader,
        wanted: Option<&[String]>,
        options: &DataOptions,
        content: Content<'_>,
    ) -> Result<Self, Error> {
        options.prepare_scores(reader)?;
        let (named_ids, ignored) = (reader.find_all(&options.id)?, reader.find_all(&options.ignore)?);
        let mut warnings = reader.warnings().to_vec();
        let chosen = match (&options.labels, wanted) {
            (Some(_), _) => Some(options.label_columns(reader)?),
            (None, Some(wanted)) => Some(find_labels(reader, wanted, &mut warnings)?),
            (None, None) => declared_labels(reader, options, content),
        };
        let has_features = chosen.is_some()
            && options.labels.is_none()
            && wanted.is_none()
            && reader.format() == Format::Arff;

        let sample = reader.peek()?;
        let name = |column: usize| reader.names()[column].clone();
        let results = RESULT_COLUMNS.map(|(name, _)| reader.position(name));
        let is_result = |column| matches!(content, Content::Answers(_)) && results.contains(&Some(column));
        let mut columns: Vec<usize> = (0..reader.names().len()).collect();
        let looks: Vec<Look> =
            columns.iter().map(|&column| Look::at(sample.as_ref(), column, content)).collect();
        columns.retain(|column| !is_result(*column) && !ignored.contains(column));
        let is_guessed = chosen.is_none();
        let labels = match chosen {
            Some(labels) => labels,
            None => {
                let open = columns.iter().copied().filter(|column| !named_ids.contains(column)).collect();
                tell_labels(reader, open, &looks, content, &mut warnings)?
            }
        };
        if let Some(&both) = labels.iter().find(|label| named_ids.contains(label)) {
            return Err(reader
                .error(format!("{} cannot be a label and an identifier", quote(&name(both))))
                .into());
        }
        if content == Content::Logits
            && sample.is_some()
            && labels.iter().all(|&label| !looks[label].leaves_unit_range)
        {
            let message = message![
                "the first rows all lie between 0 and 1; if they are probabilities, leave out ",
                Argument::Logits
            ];
            warnings.push(Warning::new(WarningKind::Reading, message));
        }

        let is_label: HashSet<_> = labels.iter().collect();
        let mut ids = columns;
        ids.retain(|column| !is_label.contains(column));
        let bookkeeping = Bookkeeping::among(reader.names());
        let is_spare = |column: usize| {
            let has_id_name = reader.is_index(column)
                || is_provenance(&name(column))
                || is_named_like_an_id(&name(column))
                || bookkeeping.as_ref().is_some_and(|names| names.has(&name(column)));
            let look = &looks[column];
            !named_ids.contains(&column) && (look.has_fractions || look.is_like_a_label() && !has_id_name)
        };
        if has_features {
            ids.retain(|&column| !is_spare(column));
        }
        let spare: Vec<usize> = ids.iter().copied().filter(|&column| is_spare(column)).collect();
        if let (true, Some(sample), &[score]) = (is_guessed, &sample, &labels[..]) {
            warnings.extend(long_table_warning(reader, sample, &ids, score));
        }

        // In text, 007 and 7 are different identifiers, so only a typed file has whole numbers.
        let id_column = |&column: &usize| IdColumn {
            name: name(column),
            integer: reader.format() == Format::Parquet
                && reader.is_numeric(column)
                && looks[column].is_whole(),
        };
        let names = match wanted.filter(|_| options.labels.is_none()) {
            Some(wanted) => wanted.to_vec(),
            None => labels.iter().copied().map(name).collect(),
        };
        Ok(Self {
            names,
            spare_numbers: spare
                .iter()
                .copied()
                .filter(|&column| looks[column].has_fractions)
                .map(name)
                .collect(),
            spare: spare.into_iter().map(name).collect(),
            id_columns: ids.iter().map(id_column).collect(),
            labels,
            ids,
            warnings,
        })
    }

    /// The columns to decide under `policy`. Numbers that its pinned labels would pass over are refused.
    pub(crate) fn for_policy(
        reader: &mut TableReader,
        policy: &Policy,
        options: &DataOptions,
        content: Content<'_>,
    ) -> Result<Self, Error> {
        let columns = Self::settle(reader, policy.labels.as_deref(), options, content)?;
        if policy.labels.is_some() && options.labels.is_none() && !columns.spare_numbers.is_empty() {
            let fault =
                format!("the policy has no label for the numbers in {}", some_of(&columns.spare_numbers));
            let message = message![
                fault,
                "; make a policy for these labels, or pass such columns through with ",
                Argument::Id
            ];
            return Err(reader.error(message).into());
        }
        Ok(columns)
    }

    /// The columns to score, with a warning for any that look like labels and are not `wanted`.
    pub(crate) fn for_scoring(
        reader: &mut TableReader,
        wanted: Option<&[String]>,
        options: &DataOptions,
        content: Content<'_>,
    ) -> Result<Self, Error> {
        let mut columns = Self::settle(reader, wanted, options, content)?;
        // A merged table says which of its columns are labels, and may have features.
        let has_others = !columns.spare.is_empty() && merged_labels(reader.names()).is_empty();
        if let (Some(wanted), None, true) = (wanted, &options.labels, has_others) {
            let message = format!(
                "{}: the labels are {}, so {} is left out",
                reader.path().display(),
                some_of(wanted),
                some_of(&columns.spare)
            );
            columns.warnings.push(Warning::new(WarningKind::Matching, message));
        }
        Ok(columns)
    }

    /// The columns of a table that is compared with the truth, under `options` that serve both.
    ///
    /// A choice of labels speaks of the truth, and reaches this table only where it gives their names.
    pub(crate) fn beside_truth(
        reader: &mut TableReader,
        wanted: Option<&[String]>,
        options: &DataOptions,
        content: Content<'_>,
    ) -> Result<Self, Error> {
        let mut own = options.clone();
        own.ignore.retain(|name| has_column(reader, name));
        own.labels = None;
        if let Some(LabelChoice::Names(names)) = &options.labels {
            let pairing = Pairing::new(names, reader.names());
            let found: Option<Vec<usize>> = (0..names.len()).map(|label| pairing.column(label)).collect();
            own.labels = match found {
                // One name may be the truth's column of lists.
                Some(columns) if names.len() > 1 || reader.is_numeric(columns[0]) => {
                    Some(LabelChoice::Names(
                        columns.iter().map(|&column| reader.names()[column].clone()).collect(),
                    ))
                }
                None if names.len() > 1 && pairing.matched() > 0 => options.labels.clone(),
                _ => None,
            };
        }
        let mut columns = Self::for_scoring(reader, wanted, &own, content)?;
        columns.spare.extend(own.ignore);
        Ok(columns)
    }

    /// The whole table, with what `cells` makes of each batch's labels.
    pub(crate) fn read_all<'a, T: Send>(
        &self,
        reader: &mut TableReader,
        wanted: Option<&[String]>,
        cells: impl Fn(&Batch) -> Result<Array2<T>, Error> + Sync,
        warnings: &mut Vec<Warning>,
        observer: &dyn Observer,
    ) -> Result<Table<'a, T>, Error> {
        warnings.extend_from_slice(&self.warnings);
        let mut table = read_all(reader, &self.ids, self.names.clone(), cells, observer)?;
        table.spare.clone_from(&self.spare);
        if wanted.is_some() {
            table.naming = Naming::Pinned;
        }
        Ok(table)
    }

    /// The cells of each identifier column.
    pub(crate) fn id_cells(&self, batch: &Batch) -> Vec<Texts> {
        texts(batch, &self.ids)
    }
}

/// The labels, if the file itself says which they are.
fn declared_labels(reader: &TableReader, options: &DataOptions, content: Content<'_>) -> Option<Vec<usize>> {
    let merged = merged_labels(reader.names());
    if matches!(content, Content::Answers(_)) && !merged.is_empty() {
        return Some(merged);
    }
    let is_meant = match reader.format() {
        Format::Arff => true,
        // Scores are written as its features.
        Format::Libsvm => false,
        // A MULAN file beside a table of scores may be that of the data with the same name.
        _ => reader.declared().is_ok_and(|declared| declared.label_file.is_none()),
    };
    options.label_columns(reader).ok().filter(|_| is_meant)
}

/// The columns of these labels, which may have a prefix or a suffix there.
fn find_labels(
    reader: &TableReader,
    labels: &[String],
    warnings: &mut Vec<Warning>,
) -> Result<Vec<usize>, Error> {
    let pairing = Pairing::new(labels, reader.names());
    warnings.extend(pairing.note(labels, reader.names(), reader.path()));
    let column = |label: usize| match pairing.column(label) {
        Some(column) => Ok(column),
        None => reader.find(&labels[label]),
    };
    Ok((0..labels.len()).map(column).collect::<Result<_, _>>()?)
}
