//! NLU++ banking, which its makers publish as twenty JSON files. demur keeps it as a training and a test table.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::files::RemoteFile;
use crate::{ColumnType, DataOptions, Dialect, Error, LabelChoice, Place, TableWriter};

const SOURCE: &str = "https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/nlupp/data/banking";

/// Each table's name, the folds that go into it, and the rows that they have.
const TABLES: [(&str, Range<usize>, usize); 2] =
    [("banking-train.csv", 0..14, 1_450), ("banking-test.csv", 14..20, 621)];

#[derive(Deserialize)]
struct Example {
    text: String,
    #[serde(default)]
    intents: Vec<String>,
}

/// The folds. Their checksums are not known, so [`convert`] checks what they hold.
pub(super) fn files() -> Vec<RemoteFile> {
    let file =
        |name| RemoteFile { addresses: vec![format!("{SOURCE}/{name}")], name, ..RemoteFile::default() };
    (0..TABLES[1].1.end).map(fold_name).map(file).collect()
}

fn fold_name(fold: usize) -> String {
    format!("fold{fold}.json")
}

/// The training and the test table in this folder.
pub(super) fn tables(folder: &Path) -> [PathBuf; 2] {
    TABLES.map(|(name, ..)| folder.join(name))
}

/// Writes each table that the folder lacks, from the folds in it.
pub(super) fn convert(folder: &Path) -> Result<(), Error> {
    for (name, folds, expected) in TABLES.into_iter().filter(|(name, ..)| !folder.join(name).is_file()) {
        let columns = ["id", "text", "tags"].map(|name| (name, ColumnType::Text));
        let mut writer = TableWriter::create_in(folder.join(name), columns, Dialect::default())?;
        let (mut rows, mut count) = (writer.rows(), 0);
        for fold in folds {
            let path = folder.join(fold_name(fold));
            let examples: Vec<Example> =
                serde_json::from_str(&crate::read_text(&path)?).map_err(|error| {
                    Place::file(&path)
                        .error(format_args!("it is no fold of NLU++ ({error}); delete it to download that"))
                })?;
            for (number, Example { text, intents }) in examples.into_iter().enumerate() {
                [format!("b{fold}-{number}"), text, intents.join(";")]
                    .iter()
                    .for_each(|cell| rows.text(cell));
                count += 1;
            }
        }
        if count != expected {
            return Err(Place::file(folder).error(format_args!(
                "the folds for {name} have {count} rows, and not {expected}; delete them to download them again"
            )));
        }
        writer.write(rows)?;
        writer.finish()?;
    }
    Ok(())
}

/// These options, which say what the tables' columns are unless they name labels of their own.
pub(super) fn options(given: &DataOptions) -> DataOptions {
    let mut options = given.clone();
    if options.labels.is_none() {
        options.labels = Some(LabelChoice::List("tags".into()));
        let is_free = |name: &String| ![&given.id, &given.ignore].iter().any(|names| names.contains(name));
        options.id.extend(Some("id".to_owned()).filter(is_free));
        options.text.extend(Some("text".to_owned()).filter(is_free));
    }
    options
}
