use std::collections::HashSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use demur_core::{ColumnKind, Message};

use crate::arff::Word;
use crate::dataset::set::SYNTHETIC_MARK;
use crate::error::quote;
use crate::files::{FinishedFile, is_same_file};
use crate::table::cell::Cell;
use crate::table::format::stems;
use crate::table::spelling::digits;
use crate::table::write::output::{CHUNK_SIZE, Output};
use crate::{Dataset, Error, Format, Place};

impl Dataset {
    pub(super) fn save_arff(&self, path: &Path) -> Result<(Vec<FinishedFile>, Vec<Message>), Error> {
        let mut seen = HashSet::new();
        if let Some((name, _)) = self.attributes().find(|&(name, _)| !seen.insert(name)) {
            let fault = format!("two columns would be named {}; rename one", quote(name));
            return Err(Place::file(path).error(fault));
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

    /// Each attribute's name and type.
    fn attributes(&self) -> impl Iterator<Item = (&str, String)> {
        let features = self.features.columns().iter().map(|column| match &column.kind {
            ColumnKind::Numeric => (&*column.name, "numeric".into()),
            ColumnKind::Text => (&*column.name, "string".into()),
            ColumnKind::Nominal(names) => {
                let words = Vec::from_iter(names.iter().map(|name| Word(name).to_string()));
                (&*column.name, format!("{{{}}}", words.join(",")))
            }
        });
        let labels = self.labels.names().iter().map(|name| (name.as_str(), "{0,1}".into()));
        self.id_names(Format::Arff).map(|name| (name, "string".into())).chain(features).chain(labels)
    }

    pub(crate) fn write_arff(&self, mut write: impl FnMut(&str) -> Result<(), Error>) -> Result<(), Error> {
        let mark = if self.synthetic { format!(" {SYNTHETIC_MARK}") } else { String::new() };
        // With MEKA's option in its name, the file can be read without the XML too.
        let relation = format!("{}{mark}: -C -{}", self.name.replace(':', " "), self.labels.count());
        let mut text = format!("@relation {}\n\n", Word(&relation));
        text.extend(self.attributes().map(|(name, kind)| format!("@attribute {} {kind}\n", Word(name))));
        text += "\n@data\n";

        let (columns, matrix) = (self.features.columns(), self.features.matrix());
        let (first_feature, sparse) = (self.ids.names.len(), matrix.is_sparse());
        let text_positions = (0..columns.len()).filter(|&at| columns[at].kind == ColumnKind::Text);
        let texts = Vec::from_iter(text_positions.zip(self.features.texts().map(|(_, texts)| texts)));
        let mut cells = Vec::new();
        for (row, labels) in self.labels.values().rows().into_iter().enumerate() {
            cells.extend(self.ids.row(row).map(Cell::Text).enumerate());
            matrix.for_each_stored(row, |column, value| match &columns[column].kind {
                ColumnKind::Text => {}
                ColumnKind::Nominal(names) if !value.is_nan() => {
                    cells.push((first_feature + column, Cell::Text(&names[value as usize])))
                }
                _ => cells.push((first_feature + column, Cell::Number(value))),
            });
            cells.extend(texts.iter().map(|(at, texts)| (first_feature + at, Cell::Text(&texts[row]))));
            let labels =
                labels.iter().map(|label| label.map_or(Cell::Missing, |yes| Cell::Integer(yes.into())));
            let labels = (first_feature + columns.len()..).zip(labels);
            cells.extend(labels.filter(|(_, label)| !(sparse && matches!(label, Cell::Integer(0)))));
            cells.sort_unstable_by_key(|&(index, _)| index);
            write_row(cells.drain(..), sparse, &mut text);
            if text.len() >= CHUNK_SIZE {
                write(&std::mem::take(&mut text))?;
            }
        }
        write(&text)
    }
}

fn write_row<'a>(cells: impl Iterator<Item = (usize, Cell<'a>)>, sparse: bool, text: &mut String) {
    *text += if sparse { "{" } else { "" };
    // Writing to a String cannot fail.
    for (count, (index, cell)) in cells.enumerate() {
        *text += if count > 0 { "," } else { "" };
        if sparse {
            _ = write!(text, "{index} ");
        }
        match cell {
            Cell::Text(word) => _ = write!(text, "{}", Word(word)),
            Cell::Integer(label) => text.push(if label == 1 { '1' } else { '0' }),
            Cell::Number(number) if !number.is_nan() => *text += digits(number, &mut zmij::Buffer::new()),
            _ => text.push('?'),
        }
    }
    *text += if sparse { "}\n" } else { "\n" };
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
