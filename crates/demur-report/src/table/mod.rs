//! A table of text, written as Markdown or LaTeX. The page shows the same table.

mod latex;
mod markdown;
mod model;

pub(crate) use self::markdown::markdown_paragraph;
pub(crate) use self::model::Table;
