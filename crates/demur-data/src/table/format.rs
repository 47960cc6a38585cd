//! The formats, and what a file's name says.

use std::path::Path;

/// A file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Text with commas between the cells, or semicolons when it is read.
    Csv,
    /// Text with tabs between the cells.
    Tsv,
    /// Apache Parquet.
    Parquet,
    /// Weka's attribute-relation file format.
    Arff,
    /// LIBSVM's multi-label text.
    Libsvm,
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
            _ => None,
        }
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
