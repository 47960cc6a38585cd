use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::arff::{Attribute, AttributeKind, Header, Row, Value};
use crate::files::{FinishedFile, is_same_file};
use demur_core::{ColumnKind, Message};

use crate::dataset::set::SYNTHETIC_MARK;
use crate::error::quote;
use crate::table::format::stems;
use crate::table::write::output::{CHUNK_SIZE, Output};
use crate::{Dataset, Error, Format, Place};

impl Dataset {
    pub(super) fn save_arff(&self, path: &Path) -> Result<(Vec<FinishedFile>, Vec<Message>), Error> {
        let (header, mut seen) = (self.arff_header(), HashSet::new());
        if let Some(attribute) = header.attributes.iter().find(|attribute| !seen.insert(&attribute.name)) {
            let name = quote(&attribute.name);
            return Err(
                Place::file(path).error(format_args!("two columns would be named {name}; rename one"))
            );
        }
        let label_file = self.start_label_file(path)?;
        let mut output = Output::create(path)?;
        self.write_arff(|text| output.write(text.as_bytes()))?;
        Ok((vec![output.finish()?, label_file], Vec::new()))
    }

    /// The MULAN file for `path`, unless the one that is there names these labels: it may hold a hierarchy.
    fn start_label_file(&self, path: &Path) -> Result<FinishedFile, Error> {
        let xml_path = label_file_for(path);
        if xml_path.is_file() {
            let present = crate::arff::read_label_xml(&xml_path).ok();
            let own: HashSet<_> = self.labels.names().iter().collect();
            let objection = match (present, namesake(path)) {
                (Some(names), _) if names.iter().collect::<HashSet<_>>() == own => {
                    return Ok(FinishedFile::default());
                }
                (None, _) => Some("it is no MULAN label file".to_owned()),
                (_, Some(other)) => {
                    Some(format!("it names other labels, and {} is read by it too", other.display()))
                }
                _ if self.files().iter().any(|input| is_same_file(input, &xml_path)) => {
                    Some("it names other labels, and is an input".to_owned())
                }
                // It is replaced only along with the data that it belongs to.
                _ => (!path.is_file()).then(|| "it names the labels of other data".to_owned()),
            };
            if let Some(objection) = objection {
                return Err(Place::file(&xml_path).error(format_args!(
                    "{objection}, and the label file of {} would replace it; write to another name or folder",
                    path.display()
                )));
            }
        }
        let xml = crate::arff::label_xml(self.labels.names());
        FinishedFile::with(&xml_path, xml.map_err(|error| Place::file(&xml_path).error(error))?)
    }

    fn arff_header(&self) -> Header {
        let ids = self.id_names(Format::Arff).map(|name| Attribute::new(name, AttributeKind::String));
        let features = self.features.columns().iter().map(|column| match &column.kind {
            ColumnKind::Numeric => Attribute::new(&column.name, AttributeKind::Numeric),
            ColumnKind::Text => Attribute::new(&column.name, AttributeKind::String),
            ColumnKind::Nominal(names) => {
                Attribute::new(&column.name, AttributeKind::Nominal(names.iter().collect()))
            }
        });
        let binary = AttributeKind::Nominal(["0", "1"].into_iter().collect());
        let labels = self.labels.names().iter().map(|name| Attribute::new(name, binary.clone()));
        let mark = if self.synthetic { format!(" {SYNTHETIC_MARK}") } else { String::new() };
        // With MEKA's option in its name, the file can be read without the XML too.
        let relation = format!("{}{mark}: -C -{}", self.name.replace(':', " "), self.labels.count());
        Header::new(relation, ids.chain(features).chain(labels).collect())
    }

    pub(crate) fn write_arff(&self, mut write: impl FnMut(&str) -> Result<(), Error>) -> Result<(), Error> {
        let (header, columns) = (self.arff_header(), self.features.columns());
        let (mut text, mut line) = (header.to_string(), Row::default());
        let (first_feature, sparse) = (self.ids.names.len(), self.features.matrix().is_sparse());
        line.sparse = sparse;
        let text_positions =
            Vec::from_iter((0..columns.len()).filter(|&at| columns[at].kind == ColumnKind::Text));
        for (row, labels) in self.labels.values().rows().into_iter().enumerate() {
            line.values.clear();
            line.values.extend(self.ids.row(row).map(|id| Value::Text(id.into())).enumerate());
            self.features.matrix().for_each_stored(row, |column, value| {
                let value = match columns[column].kind {
                    _ if value.is_nan() => Value::Missing,
                    ColumnKind::Numeric => Value::Number(value),
                    ColumnKind::Nominal(_) => Value::Category(value as usize),
                    ColumnKind::Text => return,
                };
                line.values.push((first_feature + column, value));
            });
            for (&at, (_, texts)) in text_positions.iter().zip(self.features.texts()) {
                let place = line.values.partition_point(|&(other, _)| other < first_feature + at);
                line.values.insert(place, (first_feature + at, Value::Text((*texts[row]).into())));
            }
            let labels = (first_feature + columns.len()..)
                .zip(labels)
                .filter(|(_, label)| !sparse || **label != Some(false));
            line.values
                .extend(labels.map(|(at, label)| {
                    (at, label.map_or(Value::Missing, |yes| Value::Category(yes.into())))
                }));
            header.write_row(&line, &mut text);
            if text.len() >= CHUNK_SIZE {
                write(&text)?;
                text.clear();
            }
        }
        write(&text)
    }
}

pub(super) fn label_file_for(path: &Path) -> PathBuf {
    path.with_file_name(format!("{}.xml", stems(path).0))
}

/// Another data file that takes its labels from the same MULAN file as `path`.
fn namesake(path: &Path) -> Option<PathBuf> {
    let (stem, folder) = (stems(path).0, std::path::absolute(path).ok()?.parent()?.read_dir().ok()?);
    let shares = |other: &PathBuf| {
        let (own, shared) = stems(other);
        let reads_xml = Format::of(other).is_some_and(|format| format != Format::Libsvm);
        other != path && reads_xml && (own == stem || shared.as_ref() == Some(&stem))
    };
    folder.flatten().map(|entry| path.with_file_name(entry.file_name())).filter(shares).min()
}
