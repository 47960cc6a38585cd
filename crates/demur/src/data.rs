//! Where the rows to train on or to predict are.

use std::path::{Path, PathBuf};

use demur_core::{Features, Labels};
use demur_data::{Dataset, Identifiers, MemoryTable, TableSource};

/// Rows to train on or to predict.
///
/// A path, a string, a [`Dataset`], [`Features`], and features paired with [`Labels`] or [`Identifiers`] all
/// convert to it.
#[derive(Clone, Copy, Debug)]
pub enum Data<'a> {
    /// A file, a data set's name, or `-` for standard input.
    Path(&'a Path),
    /// Named columns in memory, such as a data frame's, which are read as a file's are.
    Memory(&'a MemoryTable),
    /// A data set in memory.
    Dataset(&'a Dataset),
    /// Features in memory, with their labels if they are to be trained on.
    Arrays(&'a Features, Option<&'a Labels>),
    /// Features in memory to predict from, with identifiers that pass through to the results.
    Identified(&'a Features, &'a Identifiers),
}

macro_rules! conversions {
    ($($given:pat, $type:ty => $data:expr;)*) => {$(
        impl<'a> From<$type> for Data<'a> {
            fn from($given: $type) -> Self {
                $data
            }
        }
    )*};
}

conversions! {
    path, &'a Path => Self::Path(path);
    path, &'a PathBuf => Self::Path(path);
    path, &'a str => Self::Path(Path::new(path));
    dataset, &'a Dataset => Self::Dataset(dataset);
    features, &'a Features => Self::Arrays(features, None);
    (features, labels), (&'a Features, &'a Labels) => Self::Arrays(features, Some(labels));
    (features, ids), (&'a Features, &'a Identifiers) => Self::Identified(features, ids);
    source, &'a TableSource => match source {
        TableSource::File(path) => Self::Path(path),
        TableSource::Memory(table) => Self::Memory(table),
    };
}
