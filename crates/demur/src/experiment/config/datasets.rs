//! The `datasets` list.

use std::path::{Path, PathBuf};

use demur_data::DataOptions;
use serde::Serialize;

use super::node::{Node, Place, check_distinct};
use crate::Error;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct DatasetEntry {
    pub(crate) name: String,
    #[serde(flatten)]
    pub(crate) location: Location,
    /// The folder of images that the table names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) images: Option<PathBuf>,
    #[serde(flatten)]
    pub(crate) options: DataOptions,
    /// The column whose equal cells mark rows that must not be split.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) group: Option<String>,
    /// The column with each row's date, time, or place in time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) time: Option<String>,
    /// Whether the run goes on without this set where it cannot be had.
    pub(crate) optional: bool,
    #[serde(skip)]
    pub(crate) place: Place,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub(crate) enum Location {
    /// In the data folder, under the set's name. `test` asks for its published train/test pair.
    Named {
        test: bool,
    },
    /// This file in the set's own folder within the data folder, where its images are too.
    Within {
        file: PathBuf,
    },
    Path {
        path: PathBuf,
        test: Option<PathBuf>,
    },
}

impl DatasetEntry {
    /// Whether the set brings its own folds or test file, so that `[validation]` does not split it.
    pub(crate) fn has_own_split(&self) -> bool {
        let is_pair =
            matches!(self.location, Location::Named { test: true } | Location::Path { test: Some(_), .. });
        is_pair || self.options.fold_column.is_some() || self.options.fold_file.is_some()
    }

    /// The column of groups or of times.
    pub(crate) fn split_column(&self) -> Option<&String> {
        self.group.as_ref().or(self.time.as_ref())
    }
}

pub(super) fn read(list: Node) -> Result<Vec<DatasetEntry>, Error> {
    let entries = list.each(entry)?;
    check_distinct("data sets", entries.iter().map(|entry| (&entry.name, &entry.place)))?;
    Ok(entries)
}

/// A string has none of the keys, so all but its name and location are the defaults.
fn entry(node: Node) -> Result<DatasetEntry, Error> {
    let (name, location) = if node.is_table() {
        let own = ["name", "path", "test", "file", "images", "optional", "group", "time"];
        let columns = ["labels", "id", "ignore", "nominal", "text", "label_values", "list_separator"];
        let table = ["delimiter", "decimal", "header_line", "encoding", "sheet", "long"];
        node.only(&[&own[..], &columns, &["fold_column", "fold_file"], &table].concat())?;
        match (location(node)?, node.get("name")) {
            (Location::Path { path, test }, None) => (stem(&path), Location::Path { path, test }),
            (location, _) => (node.require("name", "\"emotions\", or give a `path`")?.name()?, location),
        }
    } else {
        let (name, path) = (node.name()?, node.path()?);
        let is_path = name.contains(['/', '\\']) || Path::new(&name).extension().is_some();
        if is_path {
            (stem(&path), Location::Path { path, test: None })
        } else {
            (name, Location::Named { test: false })
        }
    };
    let first_of = |keys: &[&str]| keys.iter().find_map(|key| node.get(key));
    let images = node.read("images", |folder| match location {
        Location::Named { .. } => {
            Err(node.error("images need a table that names them; give it as `path` or `file`"))
        }
        Location::Within { .. } => folder.text().map(PathBuf::from),
        Location::Path { .. } => folder.path(),
    })?;
    if let Some(key) = images.as_ref().and(first_of(&["test", "fold_column", "fold_file", "nominal", "text"]))
    {
        return Err(key.error(format!("`{}` does not apply to images; remove it", key.key)));
    }
    if let Some(folds) = node.get("test").and(first_of(&["fold_column", "fold_file"])) {
        return Err(folds.error(format!("`test` and `{}` both say how to validate; keep one", folds.key)));
    }
    let (group, time) = (node.read("group", Node::name)?, node.read("time", Node::name)?);
    if group.is_some() && time.is_some() {
        return Err(node.error("`group` and `time` both say how to split the rows; keep one"));
    }
    // That column is read as an identifier, and an image table's first identifier names the files.
    if images.is_some() && first_of(&["group", "time"]).is_some() && node.get("id").is_none() {
        return Err(node.error("beside `group` or `time`, name the column of images with `id`"));
    }
    let (options, optional) = (options(node)?, node.read("optional", Node::switch)?.unwrap_or(false));
    Ok(DatasetEntry { name, location, images, options, group, time, optional, place: node.place() })
}

fn location(table: Node) -> Result<Location, Error> {
    match (table.get("path"), table.get("file"), table.get("test")) {
        (Some(path), None, test) => {
            Ok(Location::Path { path: path.path()?, test: test.map(Node::path).transpose()? })
        }
        (None, None, test) => {
            let pair = |test: Node| {
                test.switch().map_err(|_| test.error("`test` names a file only beside `path`; for a set's published pair, write test = true"))
            };
            Ok(Location::Named { test: test.map(pair).transpose()?.unwrap_or(false) })
        }
        (None, Some(file), None) => Ok(Location::Within { file: file.text()?.into() }),
        (_, Some(file), _) => {
            Err(file.error("`file` is looked up in the data folder, and goes with neither `path` nor `test`"))
        }
    }
}

/// Each key is read alone, so that a complaint names that key's line.
fn options(table: Node) -> Result<DataOptions, Error> {
    let mut options = DataOptions::default();
    let DataOptions { id, ignore, nominal, text, .. } = &mut options;
    for (key, names) in [("id", id), ("ignore", ignore), ("nominal", nominal), ("text", text)] {
        *names = table.read(key, |list| list.each(|name| name.text().map(String::from)))?.unwrap_or_default();
    }
    options.labels = table.read("labels", Node::deserialize)?;
    options.fold_column = table.read("fold_column", Node::name)?;
    options.fold_file = table.read("fold_file", Node::deserialize)?;
    options.delimiter = table.read("delimiter", Node::deserialize)?;
    options.decimal = table.read("decimal", Node::deserialize)?;
    options.header_line = table.read("header_line", Node::deserialize)?;
    options.encoding = table.read("encoding", Node::deserialize)?;
    options.sheet = table.read("sheet", Node::deserialize)?;
    options.long = table.read("long", Node::deserialize)?;
    options.label_values = table.read("label_values", Node::deserialize)?;
    options.list_separator = table.read("list_separator", Node::deserialize)?;
    Ok(options.relative_to(table.source.folder()))
}

/// `tickets` for `data/tickets.csv.gz`.
fn stem(path: &Path) -> String {
    let compressed = path.extension().is_some_and(|extension| extension == "gz" || extension == "bz2");
    let inner = if compressed { path.with_extension("") } else { path.to_owned() };
    inner.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
