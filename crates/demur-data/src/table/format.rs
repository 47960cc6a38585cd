//! The formats, and what a file's name says.

use std::path::Path;

/// A file format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// Text with commas between the cells, or semicolons when it is read.
    #[default]
    Csv,
    /// Text with tabs between the cells.
    Tsv,
    /// Apache Parquet.
    Parquet,
    /// Weka's attribute-relation file format.
    Arff,
    /// LIBSVM's multi-label text.
    Libsvm,
    /// A JSON value on each line. One JSON list of rows is read too.
    JsonLines,
    /// An Excel workbook. The older and the binary kind, and OpenDocument's, are read too.
    Workbook,
    /// A NumPy array, which is only read.
    Npy,
    /// The lines of fastText, with `__label__` before each label. They are only read.
    FastText,
}

impl Format {
    /// The format that a file's extension names, in any case and under any `.gz` or `.bz2`.
    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
        match extension(uncompressed(path.as_ref())).as_str() {
            "csv" => Some(Self::Csv),
            "tsv" | "tab" => Some(Self::Tsv),
            "parquet" | "pq" => Some(Self::Parquet),
            "arff" => Some(Self::Arff),
            "svm" | "libsvm" | "svmlight" => Some(Self::Libsvm),
            "jsonl" | "ndjson" | "json" => Some(Self::JsonLines),
            "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" => Some(Self::Workbook),
            "npy" => Some(Self::Npy),
            _ => None,
        }
    }

    /// The format that is written under this name, if there is one.
    pub(crate) fn to_write(path: impl AsRef<Path>) -> Option<Self> {
        let only_read = ["json", "npy", "ods", "xls", "xlsb", "xlsm"];
        Self::of(&path).filter(|_| !only_read.contains(&extension(uncompressed(path.as_ref())).as_str()))
    }
}

pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// The file's name without `.gz` or `.bz2`.
pub(crate) fn uncompressed(path: &Path) -> &Path {
    let name =
        if matches!(extension(path).as_str(), "gz" | "bz2") { path.file_stem() } else { path.file_name() };
    Path::new(name.unwrap_or_default())
}

/// A file's name without its extensions, and that without a last part such as `-train`.
pub(crate) fn stems(path: &Path) -> (String, Option<String>) {
    let stem = uncompressed(path).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let parts = stem.rsplit_once(['-', '_', '.']);
    let shared =
        parts.filter(|(_, part)| ["train", "test"].iter().any(|name| name.eq_ignore_ascii_case(part)));
    let shared = shared.map(|(shared, _)| shared.to_owned());
    (stem, shared)
}
