//! What a file, or the MULAN file beside it, says that its labels are.

use std::path::{Path, PathBuf};

use demur_core::message;

use crate::table::format::stems;
use crate::table::schema::Schema;
use crate::{Error, Format, TableReader};

/// What a file itself says of its labels.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Declared {
    /// Their positions, increasing: those of a MULAN file, of MEKA's `-C n`, of KEEL's `@outputs`, of a LIBSVM file or of a long
    /// table, or the only list of labels and scores. It is empty if nothing is said.
    pub labels: Vec<usize>,
    /// The MULAN file, if there is one.
    pub label_file: Option<PathBuf>,
}

impl TableReader {
    /// What the file says that its labels are. It is an error if that cannot be so.
    pub fn declared(&self) -> Result<Declared, Error> {
        let schema = &self.schema;
        let label_file = label_file(schema);
        let mut labels = match (&label_file, &schema.labels) {
            (Some(path), _) => labels_in(path, schema)?,
            (None, Some(labels)) => labels.clone().map_err(|message| schema.error(message))?,
            (None, None) => Vec::new(),
        };
        labels.sort_unstable();
        labels.dedup();
        Ok(Declared { labels, label_file })
    }
}

/// The columns that a MULAN file names.
pub(super) fn labels_in(path: &Path, schema: &Schema) -> Result<Vec<usize>, Error> {
    let names = crate::arff::read_label_xml(path)?;
    schema.find_all(&names, &message![", which ", path.display(), " names"])
}

/// The MULAN file beside the data.
pub(super) fn label_file(schema: &Schema) -> Option<PathBuf> {
    if schema.format == Format::Libsvm || schema.files.is_empty() || !schema.path.is_file() {
        return None;
    }
    let (own, shared) = stems(&schema.path);
    let names =
        [own].into_iter().chain(shared).flat_map(|stem| [format!("{stem}.xml"), format!("{stem}.XML")]);
    names.map(|name| schema.path.with_file_name(name)).find(|path| path.is_file())
}
