use std::fmt::Write;
use std::path::Path;

use demur_core::{Argument, Message, message};

use crate::error::{quote, some_of};
use crate::files::FinishedFile;
use crate::table::write::output::{CHUNK_SIZE, Output};
use crate::table::{ALWAYS_COLUMNS, spelling};
use crate::{Dataset, Error, Place};

impl Dataset {
    pub(super) fn save_libsvm(
        &self,
        path: &Path,
        no_header: bool,
    ) -> Result<(Vec<FinishedFile>, Vec<Message>), Error> {
        if let Some((column, _)) = self.features.texts().next() {
            let fault = format!(
                "LIBSVM cannot hold the texts in {}; take another format, or use ",
                quote(&column.name)
            );
            return Err(Place::file(path).error(message![fault, Argument::Ignore]));
        }
        let (width, count) = (self.features.columns().len(), self.labels.count());
        // Only a header line can tell of a first or last label that no row has, or of rows without features.
        let hides_shape =
            width == 0 || count == 0 || [0, count - 1].iter().any(|&label| self.labels.positives(label) == 0);
        let own_features = own_numbers(self.features.columns().iter().map(|column| &column.name), 'x');
        let own_labels = own_numbers(self.labels.names().iter(), 'y');
        let header = hides_shape && !no_header && own_features.is_none() && own_labels.is_none();
        let feature_number =
            |column: usize| own_features.as_ref().map_or(column + usize::from(!header), |own| own[column]);
        let mut text = if header { format!("{} {width} {count}\n", self.rows()) } else { String::new() };
        let (mut output, mut digits, mut any_missing) = (Output::create(path)?, zmij::Buffer::new(), false);
        // Writing to a String cannot fail.
        for (row, labels) in self.labels.values().rows().into_iter().enumerate() {
            let relevant = labels.iter().enumerate().filter(|(_, label)| **label == Some(true));
            for (position, (label, _)) in relevant.enumerate() {
                let label = own_labels.as_ref().map_or(label, |own| own[label]);
                _ = write!(text, "{}{label}", if position > 0 { "," } else { "" });
            }
            let mut last = None;
            self.features.matrix().for_each_stored(row, |column, value| {
                if value != 0.0 {
                    _ = write!(text, " {}:{}", feature_number(column), spelling::digits(value, &mut digits));
                    (last, any_missing) = (Some(column), any_missing || value.is_nan());
                }
            });
            // An explicit zero keeps the width in the first row, and any other row from being a blank line.
            if width > 0 && (last.is_none() || (row == 0 && last != Some(width - 1))) {
                _ = write!(text, " {}:0", feature_number(width - 1));
            }
            text.push('\n');
            if text.len() >= CHUNK_SIZE {
                output.write(std::mem::take(&mut text).as_bytes())?;
            }
        }
        output.write(text.as_bytes())?;
        let mut notes = self.libsvm_notes(any_missing);
        if header {
            notes.push(message![
                "the file starts with the line \"rows features labels\", and counts features from 0, since its rows do \
                 not show its shape; scikit-learn cannot read that line, so leave it out with ",
                Argument::NoHeader
            ]);
        } else if hides_shape {
            notes.push(
                "without a header line, a first or last label that no row has is lost, as is an empty row"
                    .into(),
            );
        }
        Ok((vec![output.finish()?], notes))
    }

    fn libsvm_notes(&self, missing_features: bool) -> Vec<Message> {
        let nominal = self.nominal_names(|_| true);
        let missing: usize = (0..self.labels.count()).map(|label| self.labels.missing(label)).sum();
        let mut notes = vec!["LIBSVM has no names, so those of the features and labels are dropped".into()];
        if !self.ids.names.is_empty() {
            notes.push(format!("the identifiers {} are dropped", some_of(&self.ids.names)).into());
        }
        if !nominal.is_empty() {
            notes.push(
                format!("the categories of {} become their positions, from 0", some_of(&nominal)).into(),
            );
        }
        if missing > 0 {
            notes.push(format!("missing labels ({missing} in all) become irrelevant").into());
        }
        if missing_features {
            notes.push("missing features are written as NaN, which not every tool reads".into());
        }
        notes
    }
}

/// The numbers in the names that a LIBSVM file gave, if it had so few of so many that the others were left out.
fn own_numbers<'a>(names: impl Iterator<Item = &'a String>, letter: char) -> Option<Vec<usize>> {
    let numbers: Vec<usize> =
        names.map(|name| name.strip_prefix(letter)?.parse().ok()).collect::<Option<_>>()?;
    let last = *numbers.last()?;
    (last >= ALWAYS_COLUMNS && numbers.len() <= last / 100 && numbers.is_sorted()).then_some(numbers)
}
