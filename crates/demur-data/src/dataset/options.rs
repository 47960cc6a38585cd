use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize, Serializer};

use super::{LabelValues, ListSeparator};
use crate::error::quote;
use crate::names::simplified;
use crate::table::format::{extension, uncompressed};
use crate::{Decimal, Delimiter, Encoding, Error, Long, TableOptions};

/// Which columns are labels. It parses from the text that each variant shows, and deserialises from that or
/// from a list of names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LabelChoice {
    /// `FILE.xml`: those that a MULAN file names.
    Xml(PathBuf),
    /// `first:N`, not counting identifiers, ignored columns and the fold column.
    First(usize),
    /// `last:N`, counted in the same way.
    Last(usize),
    /// `a,b,c`. A single column that holds words or lists is read as [`List`](Self::List).
    Names(Vec<String>),
    /// `list:COLUMN`: one column that lists each row's relevant labels, such as `sea,sunset`.
    List(String),
    /// `words:COLUMN`: the same, with blanks between the labels, such as `sea sunset`.
    Words(String),
}

impl LabelChoice {
    /// The one column that it names, if it names one.
    pub fn single_name(&self) -> Option<&str> {
        match self {
            Self::Names(names) if names.len() == 1 => Some(&names[0]),
            Self::List(name) | Self::Words(name) => Some(name),
            _ => None,
        }
    }
}

impl FromStr for LabelChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let wrong = || {
            Error::Invalid(format!(
                "{} does not say which columns are labels; give first:N or last:N with N from 1, names \
                 separated by commas, list:COLUMN, words:COLUMN, or an XML file",
                quote(text)
            ))
        };
        let count = |digits: &str| digits.parse().ok().filter(|&count| count > 0).ok_or_else(wrong);
        let (kind, rest) = text.split_once(':').unwrap_or_default();
        match kind.to_ascii_lowercase().as_str() {
            "first" => count(rest.trim()).map(Self::First),
            "last" => count(rest.trim()).map(Self::Last),
            "list" => Ok(Self::List(rest.trim().to_owned())),
            "words" => Ok(Self::Words(rest.trim().to_owned())),
            _ if extension(uncompressed(Path::new(text))) == "xml" => Ok(Self::Xml(text.into())),
            _ => Some(split_names(text)).filter(|names| !names.is_empty()).map(Self::Names).ok_or_else(wrong),
        }
    }
}

impl Display for LabelChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Xml(path) => path.display().fmt(f),
            Self::First(count) => write!(f, "first:{count}"),
            Self::Last(count) => write!(f, "last:{count}"),
            Self::Names(names) => f.write_str(&names.join(",")),
            Self::List(column) => write!(f, "list:{column}"),
            Self::Words(column) => write!(f, "words:{column}"),
        }
    }
}

impl Serialize for LabelChoice {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Names(names) => names.serialize(serializer),
            _ => serializer.collect_str(self),
        }
    }
}

impl<'de> Deserialize<'de> for LabelChoice {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match TextOrList::deserialize(deserializer)? {
            TextOrList::Text(text) => text.parse().map_err(de::Error::custom),
            TextOrList::List(names) => Ok(Self::Names(names)),
        }
    }
}

fn split_names(text: &str) -> Vec<String> {
    text.split(',').map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string, or a list of column names")]
enum TextOrList {
    Text(String),
    List(Vec<String>),
}

fn names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Ok(match TextOrList::deserialize(deserializer)? {
        TextOrList::Text(text) => split_names(&text),
        TextOrList::List(names) => names,
    })
}

/// What a file does not say about itself. Each field is named as its key in a config is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DataOptions {
    /// Which columns are labels. By default, a MULAN file beside the data or MEKA's `-C n` tells.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labels: Option<LabelChoice>,
    /// Columns that identify the rows, beside an unnamed index and ARFF's strings and dates, which always do.
    #[serde(deserialize_with = "names", skip_serializing_if = "Vec::is_empty")]
    pub id: Vec<String>,
    /// Columns to pass over.
    #[serde(deserialize_with = "names", skip_serializing_if = "Vec::is_empty")]
    pub ignore: Vec<String>,
    /// Features that are categories although they look like numbers.
    #[serde(deserialize_with = "names", skip_serializing_if = "Vec::is_empty")]
    pub nominal: Vec<String>,
    /// Features that are free text.
    #[serde(deserialize_with = "names", skip_serializing_if = "Vec::is_empty")]
    pub text: Vec<String>,
    /// A column with each row's fold number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fold_column: Option<String>,
    /// A file with each row's fold number: one on each line, or a table with a column `fold`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fold_file: Option<PathBuf>,
    /// See [`TableOptions::delimiter`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delimiter: Option<Delimiter>,
    /// See [`TableOptions::decimal`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal: Option<Decimal>,
    /// See [`TableOptions::header_line`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header_line: Option<u64>,
    /// See [`TableOptions::encoding`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<Encoding>,
    /// See [`TableOptions::sheet`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// See [`TableOptions::long`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub long: Option<Long>,
    /// What the file means by values of true labels such as −1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label_values: Option<LabelValues>,
    /// What separates the labels in a column of lists. By default, each of `,`, `;` and `|` does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub list_separator: Option<ListSeparator>,
    /// See [`TableOptions::unlisted_score`]. A config has no such key.
    #[serde(skip)]
    pub unlisted_score: Option<f64>,
    /// See [`TableOptions::shared`]. A config has no such key.
    #[serde(skip)]
    pub shared: bool,
    /// See [`TableOptions::live`]. A config has no such key.
    #[serde(skip)]
    pub live: bool,
}

impl DataOptions {
    /// The options that concern the table itself.
    pub fn table(&self) -> TableOptions {
        let lists = self.labels.as_ref().and_then(LabelChoice::single_name).map(simplified);
        let long = |long: Long| Long { else_lists: lists == Some(simplified(&long.label)), ..long };
        TableOptions {
            delimiter: self.delimiter,
            decimal: self.decimal,
            header_line: self.header_line,
            encoding: self.encoding,
            sheet: self.sheet.clone(),
            long: self.long.clone().map(long),
            unlisted_score: self.unlisted_score,
            shared: self.shared,
            live: self.live,
        }
    }

    /// These options with their paths taken from `folder`, as those in a config are from its own.
    pub fn relative_to(mut self, folder: &Path) -> Self {
        if let Some(LabelChoice::Xml(path)) = &mut self.labels {
            *path = folder.join(&path);
        }
        self.fold_file = self.fold_file.map(|path| folder.join(path));
        self
    }
}

impl From<TableOptions> for DataOptions {
    fn from(table: TableOptions) -> Self {
        Self {
            delimiter: table.delimiter,
            decimal: table.decimal,
            header_line: table.header_line,
            encoding: table.encoding,
            sheet: table.sheet,
            long: table.long,
            unlisted_score: table.unlisted_score,
            shared: table.shared,
            live: table.live,
            ..Self::default()
        }
    }
}
