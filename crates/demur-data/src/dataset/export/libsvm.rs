use std::fmt::Write;
use std::path::Path;

use demur_core::Message;

use super::PIECE;
use crate::error::some_of;
use crate::table::spelling;
use crate::table::write::output::Output;
use crate::{Dataset, Error};

impl Dataset {
    pub(super) fn save_libsvm(&self, path: &Path) -> Result<Vec<Message>, Error> {
        let (width, count) = (self.features.columns().len(), self.labels.count());
        // Only a header line can tell of a first or last label that no row has, or of rows without features.
        let header =
            width == 0 || count == 0 || [0, count - 1].iter().any(|&label| self.labels.positives(label) == 0);
        let first_index = usize::from(!header);
        let mut text = if header { format!("{} {width} {count}\n", self.rows()) } else { String::new() };
        let (mut output, mut digits, mut any_missing) = (Output::create(path)?, zmij::Buffer::new(), false);
        // Writing to a String cannot fail.
        for (row, labels) in self.labels.values().rows().into_iter().enumerate() {
            let relevant = labels.iter().enumerate().filter(|(_, label)| **label == Some(true));
            for (position, (label, _)) in relevant.enumerate() {
                _ = write!(text, "{}{label}", if position > 0 { "," } else { "" });
            }
            let mut last = None;
            self.features.matrix().for_each_stored(row, |column, value| {
                if value != 0.0 {
                    _ = write!(text, " {}:{}", column + first_index, spelling::digits(value, &mut digits));
                    (last, any_missing) = (Some(column), any_missing || value.is_nan());
                }
            });
            // An explicit zero keeps the width in the first row, and any other row from being a blank line.
            if width > 0 && (last.is_none() || (row == 0 && last != Some(width - 1))) {
                _ = write!(text, " {}:0", width - 1 + first_index);
            }
            text.push('\n');
            if text.len() >= PIECE {
                output.write(std::mem::take(&mut text).as_bytes())?;
            }
        }
        output.write(text.as_bytes())?;
        output.commit()?;
        Ok(self.libsvm_notes(header, any_missing))
    }

    fn libsvm_notes(&self, header: bool, missing_features: bool) -> Vec<Message> {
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
        if header {
            let note = "the file starts with the line \"rows features labels\", and counts features from 0, since its \
                        rows do not show its shape";
            notes.push(note.into());
        }
        notes
    }
}
