//! Which columns of a table of probabilities or predictions are labels, and which pass through.

mod bookkeeping;
mod guess;

use std::collections::HashSet;

use demur_core::{Argument, LabelMatrix, Warning, WarningKind, message, quote, some_of};
use demur_data::{Batch, DataOptions, Format, LabelChoice, ListedColumns, TableReader, Texts};

pub(crate) use self::bookkeeping::Bookkeeping;
use self::guess::{long_table_warning, refuse_named_scores, tell_labels};
use super::input::{Naming, Table};
use super::labels::Pairing;
use super::look::{Content, Look, is_named_like_an_id};
use super::options::ReadOptions;
use super::own_columns::{RESULT_COLUMNS, SCORE_ORIGIN, end_of_decisions};
use super::provenance::{is_provenance, merged_labels};
use super::read::{has_column, names_of, read_all, texts};
use crate::Error;
use crate::context::Context;

/// This many log-odds that all lie between 0 and 1 are surely probabilities.
const SURELY_PROBABILITIES: usize = 100;

/// A column that passes through to the outputs. From a name alone it is text.
#[derive(Clone, Debug)]
pub(crate) struct IdColumn {
    pub(crate) name: String,
    /// Whether Parquet is to store it as whole numbers.
    pub(crate) integer: bool,
}

impl From<&String> for IdColumn {
    fn from(name: &String) -> Self {
        Self { name: name.clone(), integer: false }
    }
}

/// The labels that a policy expects.
#[derive(Clone, Copy)]
pub(crate) struct Wanted<'a> {
    /// Those that it was made for, if it says.
    pub(crate) pinned: Option<&'a [String]>,
    /// Those of its calibration, if it has one.
    pub(crate) calibrated: Option<&'a [String]>,
}

pub(crate) struct Columns {
    pub(crate) labels: Vec<usize>,
    /// The same with their places among `names`, if each row has only some of them.
    pub(crate) listed: Option<ListedColumns>,
    /// How many of `names`, at the end, were not wanted.
    pub(crate) unknown_labels: usize,
    /// Whether nothing but their look said which columns are the labels.
    pub(crate) is_guessed: bool,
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
    fn settle(
        reader: &mut TableReader,
        wanted: Option<&[String]>,
        options: &DataOptions,
        content: Content<'_>,
    ) -> Result<Self, Error> {
        // Any lists in demur's own tables passed through.
        let is_own = end_of_decisions(reader).is_some() || !merged_labels(reader.names()).is_empty();
        let has_answers = matches!(content, Content::Answers(_));
        if !(is_own && has_answers) {
            options.prepare_scores(reader)?;
        }
        let (named_ids, ignored) = (reader.find_all(&options.id)?, reader.find_all(&options.ignore)?);
        let mut warnings = reader.warnings().to_vec();
        let declared = declared_labels(reader, options, content);
        let are_listed =
            |columns: &&Vec<usize>| !has_answers && reader.has_listed_scores() && reader.are_listed(columns);
        let (chosen, listed) = match (&options.labels, wanted) {
            (Some(_), _) => (Some(options.label_columns(reader)?), None),
            (None, Some(wanted)) if let Some(columns) = declared.as_ref().filter(are_listed) => {
                (declared.clone(), Some(place_listed(reader, columns, wanted, &mut warnings)))
            }
            (None, Some(wanted)) => (Some(find_labels(reader, wanted, &ignored, &mut warnings)?), None),
            (None, None) => (declared, None),
        };
        let is_declared = chosen.is_some() && options.labels.is_none() && wanted.is_none();

        let sample = reader.peek()?;
        let name = |column: usize| reader.names()[column].clone();
        let results = RESULT_COLUMNS.map(|(name, _)| reader.position(name));
        let is_result = |column| has_answers && results.contains(&Some(column));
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
            let fault = format!("{} cannot be a label and an identifier", quote(&name(both)));
            return Err(reader.error(fault).into());
        }
        let are_in_unit_range = || labels.iter().all(|&label| !looks[label].leaves_unit_range);
        if let Some(sample) = sample.as_ref().filter(|_| content == Content::Logits && are_in_unit_range()) {
            let fact = "the first rows all lie between 0 and 1; if they are probabilities, leave out ";
            if sample.rows() * labels.len() >= SURELY_PROBABILITIES {
                return Err(reader.error(message![fact, Argument::Logits]).into());
            }
            warnings.push(Warning::new(WarningKind::Reading, message![fact, Argument::Logits]));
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
        // An ARFF file that declares its labels has features beside them.
        if is_declared && reader.format() == Format::Arff {
            ids.retain(|&column| !is_spare(column));
        }
        let spare: Vec<usize> = ids.iter().copied().filter(|&column| is_spare(column)).collect();
        if let (true, Some(sample), &[score]) = (is_guessed, &sample, &labels[..]) {
            if !has_answers {
                let unnamed: Vec<usize> = ids.iter().copied().filter(|id| !named_ids.contains(id)).collect();
                refuse_named_scores(reader, &unnamed, &looks, score)?;
            }
            warnings.extend(long_table_warning(reader, sample, &ids, score));
        }

        // In text, 007 and 7 are different identifiers, so only a typed file has whole numbers.
        let is_integer =
            |at| reader.format() == Format::Parquet && reader.is_numeric(at) && looks[at].is_whole();
        let wanted = wanted.filter(|_| options.labels.is_none());
        let (places, names) = listed.unwrap_or_else(|| {
            let mut names = wanted.unwrap_or_default().to_vec();
            names.extend(labels[names.len()..].iter().copied().map(name));
            ((0..labels.len()).collect(), names)
        });
        Ok(Self {
            listed: reader.listed_columns(&labels, &places, names.len()),
            is_guessed,
            unknown_labels: wanted.map_or(0, |wanted| names.len() - wanted.len()),
            names,
            spare_numbers: spare.iter().filter(|&&at| looks[at].has_fractions).map(|&at| name(at)).collect(),
            spare: spare.into_iter().map(name).collect(),
            id_columns: ids.iter().map(|&at| IdColumn { name: name(at), integer: is_integer(at) }).collect(),
            labels,
            ids,
            warnings,
        })
    }

    /// The columns to decide. Numbers that the policy's labels would pass over are refused.
    pub(crate) fn to_decide(
        reader: &mut TableReader,
        wanted: Wanted<'_>,
        options: &ReadOptions,
    ) -> Result<Self, Error> {
        options.data.prepare_scores(reader)?;
        // Lists may lack a label of the calibration, or have others. Columns must be just its labels.
        let wanted = wanted.pinned.or(wanted.calibrated.filter(|_| reader.has_listed_scores()));
        let mut own = options.data.clone();
        own.ignore.extend(reader.position(SCORE_ORIGIN).map(|_| SCORE_ORIGIN.into()));
        let columns = Self::settle(reader, wanted, &own, options.scale.content())?;
        if wanted.is_some() && options.data.labels.is_none() && !columns.spare_numbers.is_empty() {
            let fault =
                format!("the policy has no label for the numbers in {}", some_of(&columns.spare_numbers));
            let advice = "; make a policy for these labels, or pass such columns through with ";
            return Err(reader.error(message![fault, advice, Argument::Id]).into());
        }
        Ok(columns)
    }

    /// The columns of a table that is compared with the truth, under `options` that serve both.
    ///
    /// A choice of labels speaks of the truth, and reaches this table only where it gives their names. Columns that look
    /// like labels and are not `wanted` get a warning.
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
                    Some(LabelChoice::Names(names_of(reader, &columns)))
                }
                None if names.len() > 1 && pairing.matched() > 0 => options.labels.clone(),
                _ => None,
            };
        }
        let mut columns = Self::settle(reader, wanted, &own, content)?;
        // A merged table says which of its columns are labels, and may have features.
        let has_others = !columns.spare.is_empty() && merged_labels(reader.names()).is_empty();
        if let (Some(wanted), None, true) = (wanted, &own.labels, has_others) {
            let (path, wanted, spare) = (reader.path().display(), some_of(wanted), some_of(&columns.spare));
            let message = format!("{path}: the labels are {wanted}, so {spare} is left out");
            columns.warnings.push(Warning::new(WarningKind::Matching, message));
        }
        columns.spare.extend(own.ignore);
        Ok(columns)
    }

    /// The whole table, with what `cells` makes of each batch's labels.
    pub(crate) fn read_all<'a, T: Clone + Send + Sync + 'static>(
        &self,
        reader: &mut TableReader,
        wanted: Option<&[String]>,
        cells: impl Fn(&Batch) -> Result<LabelMatrix<'static, T>, Error> + Sync,
        context: &Context<'_>,
    ) -> Result<Table<'a, T>, Error> {
        context.warn_all(&self.warnings);
        let table = read_all(reader, &self.ids, self.names.clone(), cells, context)?;
        let naming = if wanted.is_some() { Naming::Pinned } else { Naming::Columns };
        Ok(Table { naming, spare: self.spare.clone(), unknown_labels: self.unknown_labels, ..table })
    }

    /// Keeps a further column beside the identifiers, as no part of a key.
    pub(crate) fn keep_aside(&mut self, reader: &TableReader, name: &str) {
        if let Some(column) = reader.position(name) {
            self.ids.push(column);
            self.spare.push(reader.names()[column].clone());
        }
    }

    /// Lets the reader give many sparse rows at once.
    pub(crate) fn expect_listed(&self, reader: &mut TableReader) {
        /// A row is counted as this many cells, in case it comes to list all its labels.
        const ROW_CELLS: usize = 512;
        if self.listed.is_some() {
            reader.expect_row_cells(self.names.len().min(ROW_CELLS));
        }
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

/// The columns of these labels, which may have a prefix or a suffix there. In demur's decisions, those of any labels
/// that the policy did not know follow.
fn find_labels(
    reader: &TableReader,
    labels: &[String],
    ignored: &[usize],
    warnings: &mut Vec<Warning>,
) -> Result<Vec<usize>, Error> {
    let pairing = Pairing::new(labels, reader.names());
    warnings.extend(pairing.note(labels, reader.names(), reader.path()));
    let column = |label: usize| pairing.column(label).map_or_else(|| reader.find(&labels[label]), Ok);
    let mut columns: Vec<usize> = (0..labels.len()).map(column).collect::<Result<_, _>>()?;
    if let (Some(&last), Some(end)) = (columns.iter().max(), end_of_decisions(reader)) {
        columns.extend((last + 1..end).filter(|column| !ignored.contains(column)));
    }
    Ok(columns)
}

/// The `wanted` labels followed by the other listed ones, and where each listed column is among those names.
fn place_listed(
    reader: &TableReader,
    columns: &[usize],
    wanted: &[String],
    warnings: &mut Vec<Warning>,
) -> (Vec<usize>, Vec<String>) {
    let listed = names_of(reader, columns);
    let pairing = Pairing::new(wanted, &listed);
    warnings.extend(pairing.note(wanted, &listed, reader.path()));
    let (mut places, mut names) = (vec![0; listed.len()], wanted.to_vec());
    for label in 0..wanted.len() {
        pairing.spellings(label).into_iter().for_each(|position| places[position] = label);
    }
    for position in pairing.unused(listed.len()) {
        places[position] = names.len();
        names.push(listed[position].clone());
    }
    (places, names)
}
