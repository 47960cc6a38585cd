//! What is to be read, by name, so that it can be asked of any file.

use std::path::PathBuf;

use demur_core::Column;

use super::LabelValues;
use super::list_syntax::ListSyntax;

#[derive(Clone, Default)]
pub(super) struct Layout {
    /// A nominal one has the categories known so far.
    pub(super) features: Vec<Column>,
    pub(super) labels: Vec<String>,
    pub(super) label_values: LabelValues,
    /// A column of label lists, in place of `labels`.
    pub(super) list: Option<(String, ListSyntax)>,
    /// Beside merged answers' list of what applies, the one of the labels that nobody answered, which are missing.
    pub(super) open_list: Option<String>,
    pub(super) ids: Vec<String>,
    pub(super) fold: Option<String>,
    /// The MULAN file that named the labels.
    pub(super) label_file: Option<PathBuf>,
}
