//! A data set written out again, in any format.

use std::fmt::Write;
use std::path::Path;

use demur_arff::{Attribute, AttributeKind, Header, Row, Value};
use demur_core::{Column, ColumnKind};

use super::Dataset;
use super::layout::stems;
use crate::error::{quote, some_of};
use crate::table::output::Output;
use crate::table::spelling::{self, Mark};
use crate::{AtomicFile, ColumnType, Error, Format, Place, TableWriter};

/// Text is handed to the file in pieces of about this size, and table rows in this many cells.
const PIECE: usize = 1 << 16;
/// The name that pandas gives to an index that has none, for formats in which every column needs a name.
const INDEX_NAME: &str = "__index_level_0__";

impl Dataset {
    /// Writes the identifiers, the features and the labels, in this order, in the format that the extension
    /// names. ARFF gets a MULAN file beside it; `.gz` or `.bz2` compresses; `-` is CSV on standard output.
    ///
    /// Gives notes on what the format cannot hold. Given folds and a split are never written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<Vec<String>, Error> {
        let path = path.as_ref();
        match Format::of(path) {
            Some(Format::Arff) => self.save_arff(path),
            Some(Format::Libsvm) => self.save_libsvm(path),
            Some(format) => self.save_table(path, format),
            None if path == Path::new("-") => self.save_table(path, Format::Csv),
            None => Err(Error::Invalid(format!(
                "{} names no format; end it with .arff, .csv, .tsv, .parquet or .svm",
                path.display()
            ))),
        }
    }

    fn id_names(&self, format: Format) -> impl Iterator<Item = &str> {
        let unnamed = if matches!(format, Format::Csv | Format::Tsv) { "" } else { INDEX_NAME };
        let names = self.ids.names.iter().enumerate();
        names.map(move |(position, name)| if position == 0 && name.is_empty() { unnamed } else { name })
    }

    fn save_table(&self, path: &Path, format: Format) -> Result<Vec<String>, Error> {
        let columns = self.features.columns();
        let kind = |column: &Column| {
            if column.kind == ColumnKind::Numeric { ColumnType::Float } else { ColumnType::Text }
        };
        let ids = self.id_names(format).map(|name| (name, ColumnType::Text));
        let features = columns.iter().map(|column| (column.name.as_str(), kind(column)));
        let labels = self.labels.names().iter().map(|name| (name.as_str(), ColumnType::Integer));
        let mut writer = TableWriter::create(path, ids.chain(features).chain(labels))?;
        let (mut rows, mut values) = (writer.rows(), vec![0.0; columns.len()]);
        let rows_at_once = PIECE.div_ceil(columns.len() + self.labels.count() + 1);
        for (row, labels) in self.labels.values().rows().into_iter().enumerate() {
            self.ids.row(row).for_each(|id| rows.text(id));
            values.fill(0.0);
            self.features.matrix().for_each_stored(row, |column, value| values[column] = value);
            for (column, &value) in columns.iter().zip(&values) {
                match &column.kind {
                    _ if value.is_nan() => rows.null(),
                    ColumnKind::Numeric => rows.float(value),
                    ColumnKind::Nominal(names) => rows.text(&names[value as usize]),
                }
            }
            for label in labels {
                match label {
                    Some(relevant) => rows.integer(i64::from(*relevant)),
                    None => rows.null(),
                }
            }
            if (row + 1) % rows_at_once == 0 {
                writer.write(std::mem::replace(&mut rows, writer.rows()))?;
            }
        }
        writer.write(rows)?;
        writer.finish()?;
        Ok(self.table_notes(format))
    }

    fn table_notes(&self, format: Format) -> Vec<String> {
        let mut notes = vec![format!(
            "a table does not say which columns are labels; read it with --labels last:{}",
            self.labels.count()
        )];
        let ids: Vec<_> =
            self.id_names(format).filter(|name| !name.is_empty() && *name != INDEX_NAME).collect();
        if !ids.is_empty() {
            notes.push(format!("a table does not mark identifiers; name {} with --id", some_of(&ids)));
        }
        let numeric =
            |name: &String| spelling::number(name, Mark::LikelyPoint) != Err(spelling::NotANumber::Text);
        let like_numbers = self.nominal_names(|names| format != Format::Parquet && names.iter().any(numeric));
        if !like_numbers.is_empty() {
            notes.push(format!(
                "categories that look like numbers are read as numbers; name {} with --nominal",
                some_of(&like_numbers)
            ));
        }
        let with_empty =
            self.nominal_names(|names| format != Format::Parquet && names.iter().any(String::is_empty));
        if !with_empty.is_empty() {
            notes.push(format!("the empty category of {} is read back as missing", some_of(&with_empty)));
        }
        if !self.nominal_names(|_| true).is_empty() {
            notes.push("a table keeps neither the order of categories nor those that no row has".into());
        }
        if self.features.matrix().is_sparse() {
            notes.push("a table spells out every zero, and is read back as dense".into());
        }
        notes
    }

    fn nominal_names(&self, test: impl Fn(&[String]) -> bool) -> Vec<&str> {
        let chosen = |column: &&Column| matches!(&column.kind, ColumnKind::Nominal(names) if test(names));
        self.features.columns().iter().filter(chosen).map(|column| column.name.as_str()).collect()
    }

    fn save_arff(&self, path: &Path) -> Result<Vec<String>, Error> {
        if let Some(name) =
            repeated(self.arff_header().attributes.iter().map(|attribute| attribute.name.as_str()))
        {
            return Err(Place::file(path)
                .error(format_args!("two columns would be named {}; rename one", quote(name))));
        }
        let xml_path = path.with_file_name(format!("{}.xml", stems(path).0));
        let xml = demur_arff::write_label_xml(self.labels.names());
        let mut xml_file = AtomicFile::create(&xml_path)?;
        xml_file.append(xml.map_err(|error| Place::file(&xml_path).arff_error(error))?)?;
        let mut output = Output::create(path)?;
        self.write_arff(|text| output.write(text.as_bytes()))?;
        output.commit()?;
        xml_file.commit().map(|()| Vec::new())
    }

    fn arff_header(&self) -> Header {
        let ids = self.id_names(Format::Arff).map(|name| Attribute::new(name, AttributeKind::String));
        let features = self.features.columns().iter().map(|column| match &column.kind {
            ColumnKind::Numeric => Attribute::new(&column.name, AttributeKind::Numeric),
            ColumnKind::Nominal(names) => {
                Attribute::new(&column.name, AttributeKind::Nominal(names.iter().collect()))
            }
        });
        let binary = AttributeKind::Nominal(["0", "1"].into_iter().collect());
        let labels = self.labels.names().iter().map(|name| Attribute::new(name, binary.clone()));
        let mark = if self.synthetic { format!(" {}", crate::synthetic::MARK) } else { String::new() };
        // With MEKA's option in its name, the file can be read without the XML too.
        let relation = format!("{}{mark}: -C -{}", self.name.replace(':', " "), self.labels.count());
        Header::new(relation, ids.chain(features).chain(labels).collect())
    }

    pub(crate) fn write_arff(&self, mut write: impl FnMut(&str) -> Result<(), Error>) -> Result<(), Error> {
        let (header, columns) = (self.arff_header(), self.features.columns());
        let (mut text, mut line) = (header.to_string(), Row::default());
        let (first_feature, sparse) = (self.ids.names.len(), self.features.matrix().is_sparse());
        line.sparse = sparse;
        for (row, labels) in self.labels.values().rows().into_iter().enumerate() {
            line.values.clear();
            line.values.extend(self.ids.row(row).map(|id| Value::Text(id.into())).enumerate());
            self.features.matrix().for_each_stored(row, |column, value| {
                let value = match columns[column].kind {
                    _ if value.is_nan() => Value::Missing,
                    ColumnKind::Numeric => Value::Number(value),
                    ColumnKind::Nominal(_) => Value::Category(value as usize),
                };
                line.values.push((first_feature + column, value));
            });
            let labels = (first_feature + columns.len()..)
                .zip(labels)
                .filter(|(_, label)| !sparse || **label != Some(false));
            line.values
                .extend(labels.map(|(at, label)| {
                    (at, label.map_or(Value::Missing, |yes| Value::Category(yes.into())))
                }));
            header
                .write_row(&line, &mut text)
                .map_err(|error| Place::file(Path::new(&self.name)).arff_error(error))?;
            if text.len() >= PIECE {
                write(&text)?;
                text.clear();
            }
        }
        write(&text)
    }

    fn save_libsvm(&self, path: &Path) -> Result<Vec<String>, Error> {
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

    fn libsvm_notes(&self, header: bool, missing_features: bool) -> Vec<String> {
        let nominal = self.nominal_names(|_| true);
        let missing: usize = (0..self.labels.count()).map(|label| self.labels.missing(label)).sum();
        let notes = [
            (true, "LIBSVM has no names, so those of the features and labels are dropped".into()),
            (!self.ids.names.is_empty(), format!("the identifiers {} are dropped", some_of(&self.ids.names))),
            (!nominal.is_empty(), format!("the categories of {} become their positions, from 0", some_of(&nominal))),
            (missing > 0, format!("missing labels ({missing} in all) become irrelevant")),
            (missing_features, "missing features are written as NaN, which not every tool reads".into()),
            (header, "the file starts with the line \"rows features labels\", and counts features from 0, since its rows do not show its shape".into()),
        ];
        notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect()
    }
}

fn repeated<'a>(mut names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let mut seen = std::collections::HashSet::new();
    names.find(|name| !seen.insert(*name))
}
