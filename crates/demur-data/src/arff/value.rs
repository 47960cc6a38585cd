//! What a row holds.

use std::borrow::Cow;

/// One attribute's value in one row.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value<'a> {
    /// A bare `?` or `NaN`.
    Missing,
    /// A finite number.
    Number(f64),
    /// A position among the attribute's [`Categories`](crate::categories::Categories).
    Category(usize),
    /// A string or a date.
    Text(Cow<'a, str>),
}

/// One line of data. Reuse it from line to line, and reading allocates nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Row<'a> {
    /// The attributes' positions, increasing, and their values. A dense row has them all.
    pub(crate) values: Vec<(usize, Value<'a>)>,
    /// Whether the row is written as `{index value, …}`. What it omits is 0, or the first category.
    pub(crate) sparse: bool,
    /// A trailing `{weight}`.
    pub(crate) weight: Option<f64>,
}
