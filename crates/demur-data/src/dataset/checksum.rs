//! What tells whether stored results belong to a data set.

use demur_core::ColumnKind;
use sha2::{Digest, Sha256};

use super::Dataset;

impl Dataset {
    /// The SHA-256, in hexadecimal, of all that training depends on: the features with their names, kinds and
    /// storage, the labels with their names, and any given folds or split. The name, the identifiers and
    /// the way in which the file was saved play no part. It is computed on each call.
    pub fn checksum(&self) -> String {
        let mut hash = Hash::default();
        let matrix = self.features.matrix();
        hash.numbers([self.rows(), matrix.columns(), self.labels.count(), matrix.is_sparse().into()]);
        for column in self.features.columns() {
            hash.texts(std::slice::from_ref(&column.name));
            match &column.kind {
                ColumnKind::Numeric => hash.numbers([usize::MAX]),
                ColumnKind::Nominal(categories) => hash.texts(categories),
                ColumnKind::Text => hash.numbers([usize::MAX - 1]),
            }
        }
        hash.texts(self.labels.names());
        for (row, labels) in self.labels.values().rows().into_iter().enumerate() {
            matrix.for_each_stored(row, |column, value| {
                if matrix.is_sparse() {
                    hash.numbers([column]);
                }
                // All NaNs are one value, and so are 0 and −0.
                hash.pending.extend(if value.is_nan() { f64::NAN } else { value + 0.0 }.to_le_bytes());
            });
            hash.numbers([usize::MAX]);
            hash.pending.extend(labels.iter().map(|label| label.map_or(2, u8::from)));
            self.features.texts().for_each(|(_, texts)| hash.texts(&texts[row..=row]));
            hash.flush();
        }
        hash.numbers([self.test_start.unwrap_or(0)]);
        hash.numbers(self.folds.iter().flatten().copied());
        hash.flush();
        format!("{:x}", hash.state.finalize())
    }
}

/// Gathers a row's small pieces, which are expensive to hash one by one.
#[derive(Default)]
struct Hash {
    state: Sha256,
    pending: Vec<u8>,
}

impl Hash {
    fn numbers(&mut self, numbers: impl IntoIterator<Item = usize>) {
        for number in numbers {
            // Through isize, so that usize::MAX is the same on every machine.
            self.pending.extend((number as isize as i64).to_le_bytes());
        }
    }

    fn texts(&mut self, texts: &[impl AsRef<str>]) {
        self.numbers([texts.len()].into_iter().chain(texts.iter().map(|text| text.as_ref().len())));
        for text in texts {
            self.pending.extend(text.as_ref().as_bytes());
        }
    }

    fn flush(&mut self) {
        self.state.update(&self.pending);
        self.pending.clear();
    }
}
