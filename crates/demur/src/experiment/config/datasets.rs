//! The `datasets` list.

use std::path::{Path, PathBuf};

use demur_data::DataOptions;
use serde::Serialize;

use super::node::{Node, Place};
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

const KEYS: [&str; 23] = [
    "name",
    "path",
    "test",
    "file",
    "images",
    "optional",
    "labels",
    "id",
    "ignore",
    "nominal",
    "text",
    "group",
    "time",
    "fold_column",
    "fold_file",
    "delimiter",
    "decimal",
    "header_line",
    "encoding",
    "sheet",
    "long",
    "label_values",
    "list_separator",
];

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
    for (at, DatasetEntry { name, place, .. }) in entries.iter().enumerate() {
        if entries[..at].iter().any(|earlier| earlier.name == *name) {
            return Err(place.error(format!(
                "two data sets are named {name:?}; remove one, or give it a `name` of its own"
            )));
        }
    }
    Ok(entries)
}

fn entry(node: Node) -> Result<DatasetEntry, Error> {
    let plain = |name, location| DatasetEntry {
        name,
        location,
        images: None,
        group: None,
        time: None,
        options: DataOptions::default(),
        optional: false,
        place: node.place(),
    };
    if !node.is_table() {
        let name = node.name()?;
        let path = node.path()?;
        let is_path = name.contains(['/', '\\']) || Path::new(&name).extension().is_some();
        return Ok(if is_path {
            plain(stem(&path), Location::Path { path, test: None })
        } else {
            plain(name, Location::Named { test: false })
        });
    }

    node.only(&KEYS)?;
    let location = location(node)?;
    let name = match (&location, node.get("name")) {
        (Location::Path { path, .. }, None) => stem(path),
        _ => node.require("name", "\"emotions\", or give a `path`")?.name()?,
    };
    let within = matches!(location, Location::Within { .. });
    let images =
        node.read("images", |folder| if within { folder.text().map(PathBuf::from) } else { folder.path() })?;
    if images.is_some() {
        if matches!(location, Location::Named { .. }) {
            return Err(node.error("images need a table that names them; give it as `path` or `file`"));
        }
        if let Some(key) =
            ["test", "fold_column", "fold_file", "nominal", "text"].into_iter().find_map(|key| node.get(key))
        {
            return Err(key.error(format!("`{}` does not apply to images; remove it", key.key)));
        }
    }
    if let (Some(_), Some(folds)) = (node.get("test"), node.get("fold_column").or(node.get("fold_file"))) {
        return Err(folds.error(format!("`test` and `{}` both say how to validate; keep one", folds.key)));
    }
    let optional = node.read("optional", Node::switch)?.unwrap_or(false);
    let (group, time) = (node.read("group", Node::name)?, node.read("time", Node::name)?);
    if group.is_some() && time.is_some() {
        return Err(node.error("`group` and `time` both say how to split the rows; keep one"));
    }
    Ok(DatasetEntry { images, group, time, optional, options: options(node)?, ..plain(name, location) })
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
    let names = |key| {
        Ok::<_, Error>(
            table.read(key, |list| list.each(|name| name.text().map(String::from)))?.unwrap_or_default(),
        )
    };
    let mut options = DataOptions::default();
    (options.id, options.ignore, options.nominal) = (names("id")?, names("ignore")?, names("nominal")?);
    options.text = names("text")?;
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
