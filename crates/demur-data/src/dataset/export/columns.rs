//! The names under which columns are written, and spoken of in notes.

use demur_core::{Column, ColumnKind};

use crate::{Dataset, Format};

/// The name that pandas gives to an index that has none, for formats in which every column needs a name.
pub(super) const INDEX_NAME: &str = "__index_level_0__";

impl Dataset {
    pub(super) fn id_names(&self, format: Format) -> impl Iterator<Item = &str> {
        let unnamed =
            if matches!(format, Format::Csv | Format::Tsv | Format::Workbook) { "" } else { INDEX_NAME };
        let names = self.ids.names.iter().enumerate();
        names.map(move |(position, name)| if position == 0 && name.is_empty() { unnamed } else { name })
    }

    pub(super) fn nominal_names(&self, test: impl Fn(&[String]) -> bool) -> Vec<&str> {
        let chosen = |column: &&Column| matches!(&column.kind, ColumnKind::Nominal(names) if test(names));
        self.features.columns().iter().filter(chosen).map(|column| column.name.as_str()).collect()
    }
}
