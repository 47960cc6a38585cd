use std::path::Path;

use demur_core::{Argument, Column, ColumnKind, Message, message};

use super::INDEX_NAME;
use crate::error::some_of;
use crate::files::FinishedFile;
use crate::table::spelling::{self, Mark};
use crate::table::write::output::CHUNK_SIZE;
use crate::{ColumnType, Dataset, Decimal, Dialect, Error, Format, TableWriter};

impl Dataset {
    pub(super) fn save_table(
        &self,
        path: &Path,
        format: Format,
        dialect: Dialect,
    ) -> Result<(Vec<FinishedFile>, Vec<Message>), Error> {
        let columns = self.features.columns();
        let kind = |column: &Column| {
            if column.kind == ColumnKind::Numeric { ColumnType::Float } else { ColumnType::Text }
        };
        let ids = self.id_names(format).map(|name| (name, ColumnType::Text));
        let features = columns.iter().map(|column| (column.name.as_str(), kind(column)));
        let labels = self.labels.names().iter().map(|name| (name.as_str(), ColumnType::Integer));
        let mut writer = TableWriter::create_in(path, ids.chain(features).chain(labels), dialect)?;
        let (mut rows, mut values) = (writer.rows(), vec![0.0; columns.len()]);
        let numbers = columns.iter().take_while(|column| column.kind == ColumnKind::Numeric).count();
        let rows_at_once = CHUNK_SIZE.div_ceil(columns.len() + self.labels.count() + 1);
        for (row, labels) in self.labels.values().rows().into_iter().enumerate() {
            for id in self.ids.row(row) {
                rows.text(id);
            }
            values.fill(0.0);
            self.features.matrix().for_each_stored(row, |column, value| values[column] = value);
            let mut texts = self.features.texts().map(|(_, texts)| &*texts[row]);
            rows.floats(&values[..numbers]);
            for (column, &value) in columns.iter().zip(&values).skip(numbers) {
                match &column.kind {
                    _ if value.is_nan() => rows.null(),
                    ColumnKind::Numeric => rows.float(value),
                    ColumnKind::Nominal(names) => rows.text(&names[value as usize]),
                    ColumnKind::Text => rows.text(texts.next().unwrap_or_default()),
                }
            }
            // A row of nothing but empty cells would be read as no row.
            let missing = if labels.iter().all(Option::is_none) { "NA" } else { "" };
            rows.labels(labels.iter().copied(), missing);
            if (row + 1) % rows_at_once == 0 {
                writer.write(std::mem::replace(&mut rows, writer.rows()))?;
            }
        }
        writer.write(rows)?;
        Ok((vec![writer.complete()?], self.table_notes(format, dialect)))
    }

    fn table_notes(&self, format: Format, dialect: Dialect) -> Vec<Message> {
        let is_typed = matches!(format, Format::Parquet | Format::JsonLines);
        let last = Argument::Labels.set(format!("last:{}", self.labels.count()));
        let mut notes = vec![message!["a table does not say which columns are labels; read it with ", last]];
        let ids: Vec<_> =
            self.id_names(format).filter(|name| !name.is_empty() && *name != INDEX_NAME).collect();
        if !ids.is_empty() {
            notes.push(message![
                "a table does not mark identifiers; name ",
                some_of(&ids),
                " with ",
                Argument::Id
            ]);
        }
        let numeric =
            |name: &String| spelling::number(name, Mark::LikelyPoint) != Err(spelling::NotANumber::Text);
        let like_numbers = self.nominal_names(|names| !is_typed && names.iter().any(numeric));
        if !like_numbers.is_empty() {
            notes.push(message![
                "categories that look like numbers are read as numbers; name ",
                some_of(&like_numbers),
                " with ",
                Argument::Nominal
            ]);
        }
        let like_comma = |text: &str| spelling::evident_mark(text) == Some(Decimal::Comma);
        if matches!(format, Format::Csv | Format::Tsv)
            && dialect.decimal == Decimal::Point
            && (self.ids.columns.iter().any(|column| column.iter().any(like_comma))
                || !self.nominal_names(|names| names.iter().any(|name| like_comma(name))).is_empty())
        {
            notes.push(message![
                "some text looks like a decimal comma; read the table with ",
                Argument::Decimal.set("point")
            ]);
        }
        let with_empty = self.nominal_names(|names| !is_typed && names.iter().any(String::is_empty));
        if !with_empty.is_empty() {
            notes.push(
                format!("the empty category of {} is read back as missing", some_of(&with_empty)).into(),
            );
        }
        if !self.nominal_names(|_| true).is_empty() {
            notes.push("a table keeps neither the order of categories nor those that no row has".into());
        }
        if self.features.matrix().is_sparse() {
            notes.push("a table spells out every zero, and is read back as dense".into());
        }
        notes
    }
}
