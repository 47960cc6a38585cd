//! The labels of a table that does not say which they are, going by its names and its first rows.

use demur_core::{Argument, Message, Warning, WarningKind, message, quote, some_of};
use demur_data::{Batch, TableReader};

use super::Bookkeeping;
use crate::Error;
use crate::matching::look::{Content, Look, is_long_table, is_named_like_an_id};
use crate::matching::own_columns::end_of_decisions;
use crate::matching::provenance::is_provenance;

/// For a table that has a line for each row and label, and was read as one of a single label.
pub(super) fn long_table_warning(
    reader: &TableReader,
    sample: &Batch,
    ids: &[usize],
    score: usize,
) -> Option<Warning> {
    let name = |column: usize| reader.names()[column].as_str();
    let words = ["label", "tag", "class", "category", "variable"];
    let is_named_like_a_label = |column| words.iter().any(|word| name(column).to_lowercase().contains(word));
    // A table of another kind may have any number of text columns, and each pair would be tried.
    let ids = &ids[..ids.len().min(8)];
    let with_others =
        |&id: &usize| ids.iter().filter(move |&&label| label != id).map(move |&label| (id, label));
    let mut pairs = Vec::from_iter(ids.iter().flat_map(with_others));
    pairs.sort_by_key(|&(_, label)| !is_named_like_a_label(label));
    let (id, label) = pairs.into_iter().find(|&(id, label)| is_long_table(sample, id, label))?;
    let fact = format!(
        "{} is taken as the only label; if each line has one label of a row, give ",
        quote(name(score))
    );
    let columns = [id, label, score].map(name).join(",").replace(char::is_control, " ");
    Some(Warning::new(WarningKind::Reading, message![fact, Argument::Long.set(columns)]))
}

/// Refuses a table whose only column of numbers is the score of whichever label the line names.
pub(super) fn refuse_named_scores(
    reader: &TableReader,
    ids: &[usize],
    looks: &[Look],
    score: usize,
) -> Result<(), Error> {
    let name = |column: usize| reader.names()[column].replace(char::is_control, " ");
    let is_called = |column: usize, keys: &[&str]| {
        let name = name(column);
        keys.iter().any(|key| name.rsplit('.').next().is_some_and(|own| own.eq_ignore_ascii_case(key)))
    };
    // Beside other columns, or in a text file, a name is more likely that of the row.
    let is_bare_record = ids.len() == 1 && reader.dialect().is_none();
    let names_labels = |&&column: &&usize| {
        looks[column].is_text()
            && (is_called(column, &["label", "class", "tag"])
                || is_bare_record && is_called(column, &["name", "key"]))
    };
    let is_score = is_called(score, &["score", "probability", "prob", "confidence", "value"]);
    let Some(&label) = ids.iter().find(names_labels).filter(|_| is_score) else { return Ok(()) };
    let mut others = ids.iter().filter(|&&id| id != label).map(|&id| name(id));
    let id = others.find(|name| is_named_like_an_id(name)).unwrap_or("ID".into());
    let message = message![
        format!(
            "each line seems to have one label, in {}, with its score; put the scores of each row in a list of their \
             own, or name the column that tells the rows apart, as in ",
            quote(&name(label))
        ),
        Argument::Long.set(format!("{id},{},{}", name(label), name(score))),
        ", or if there is only one label, give ",
        Argument::Labels.set(name(score))
    ];
    Err(reader.error(message).into())
}

/// Those of the `open` columns that look like labels.
pub(super) fn tell_labels(
    reader: &TableReader,
    mut open: Vec<usize>,
    looks: &[Look],
    content: Content<'_>,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<usize>, Error> {
    let name = |column: usize| reader.names()[column].as_str();
    let bookkeeping = Bookkeeping::among(reader.names());
    open.retain(|&column| {
        let is_bookkeeping = bookkeeping.as_ref().is_some_and(|names| names.has(name(column)));
        !(is_bookkeeping || reader.is_index(column) || looks[column].is_text())
    });
    if matches!(content, Content::Answers(_)) {
        let is_from_demur = end_of_decisions(reader).is_some();
        // The last label tells 0s and 1s from a ranking.
        let is_labelling = is_from_demur
            && open.last().is_some_and(|&last| {
                looks[last].above_one == 0 && open.iter().any(|&column| looks[column].has_zero)
            });
        open.retain(|&column| {
            let look = &looks[column];
            // No answer, and no position among the labels, is so large.
            let is_large = look.is_whole() && look.largest > looks.len() as f64 && look.distinct > 1;
            let numbers_rows = is_large && (look.distinct == look.numbers || is_from_demur);
            // A few such numbers are slips in a label's column, which must be told of.
            let passed_through = is_labelling && look.above_one > 0 && 4 * look.above_one >= look.numbers;
            !(numbers_rows
                || passed_through
                || is_from_demur && look.has_fractions
                || is_provenance(name(column)))
        });
    } else {
        keep_to_record(reader, &mut open, looks);
        if let Some(&empty) = open.iter().find(|&&column| looks[column].is_empty) {
            let fault = format!("the column {} is empty in the first rows; ", quote(name(empty)));
            let advice = "fill it in if it is a label, and else name it with ";
            return Err(reader.error(message![fault, advice, Argument::Id, " or ", Argument::Ignore]).into());
        }
    }
    let any_fractions = open.iter().any(|&column| looks[column].has_fractions);
    let (mut labels, mut doubtful) = (Vec::new(), Vec::new());
    for column in open {
        let (look, quoted) = (&looks[column], quote(name(column)));
        if is_named_like_an_id(name(column)) {
            if look.has_fractions {
                doubtful.push(name(column));
            } else {
                if content == Content::Logits || !look.leaves_unit_range {
                    let fact =
                        format!("the column {quoted} is taken as an identifier, because of its name; say so");
                    warnings.push(Warning::new(WarningKind::Reading, id_or_labels(fact)));
                }
                continue;
            }
        } else if look.is_whole() && !look.has_negatives {
            let all_differ = look.distinct == look.numbers;
            // Any number is a logit, so no later check would catch a column of ticket numbers.
            let unlike_logits = content == Content::Logits
                && (look.largest > 40.0 || any_fractions && all_differ && look.numbers > 4);
            if unlike_logits && look.distinct > 1 {
                let fact =
                    format!("the column {quoted} holds whole numbers, so it may be an identifier; name it");
                return Err(reader.error(id_or_labels(fact)).into());
            }
            if unlike_logits || any_fractions && (all_differ || look.distinct > 1) {
                doubtful.push(name(column));
            }
        }
        labels.push(column);
    }
    if labels.is_empty() {
        let advice = match looks.iter().position(|look| look.is_nested) {
            Some(column) => format!(
                "{} has lists or records in which demur finds no scores, so give each label a column, or list each row's scores as in \
                 [{{\"label\": \"sea\", \"score\": 0.9}}]",
                quote(name(column))
            ),
            None => format!("the columns are {}", some_of(reader.names())),
        };
        let message = format!("no column holds numbers for a label; {advice}");
        return Err(reader.error(message).into());
    }
    if !doubtful.is_empty() {
        let fact =
            format!("taken as labels, though they might be identifiers: {}; name those", some_of(&doubtful));
        warnings.push(Warning::new(WarningKind::Reading, id_or_labels(fact)));
    }
    Ok(labels)
}

fn id_or_labels(fact: String) -> Message {
    message![fact, " with ", Argument::Id, ", or name the labels with ", Argument::Labels]
}

/// Where one record has all the fractions, it is the scores, and the flags and counts around it are not.
fn keep_to_record(reader: &TableReader, open: &mut Vec<usize>, looks: &[Look]) {
    let mut with_fractions = open.iter().filter(|&&column| looks[column].has_fractions);
    if let Some(record) = with_fractions.next().and_then(|&column| reader.record_of(column))
        && with_fractions.all(|column| record.contains(column))
    {
        open.retain(|column| record.contains(column));
    }
}
