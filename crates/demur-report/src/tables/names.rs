//! The words in the tables' cells that stand for types.

use std::fmt;

use demur_decide::{Loss, PenaltyKind};
use serde::{Serialize, Serializer};

use crate::tables::Error;
use crate::tables::columns::{Cells, Writer};
use crate::tables::sheet::{Row, optional_text, text};

/// How a row's predictions were made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RuleName {
    /// The best prediction that decides every label.
    #[default]
    Mlc,
    /// Abstention on every label.
    Abs,
    /// The best partial prediction under a penalty, which is written under its own name.
    Penalty(PenaltyKind),
    /// A number of free abstentions in each row.
    Cap,
    /// A cost of abstention for each label.
    PerLabel,
    /// Whole rows left for review at random: the baseline of a frontier.
    Random,
}

impl RuleName {
    /// The penalty that charges the same for each abstention.
    pub const SEP: Self = Self::Penalty(PenaltyKind::Sep);
    /// The penalty that charges less for each further abstention in a row.
    pub const PAR: Self = Self::Penalty(PenaltyKind::Par);
    /// The penalty that charges once for a row with any abstention.
    pub const ROW: Self = Self::Penalty(PenaltyKind::Row);

    pub(crate) fn read(row: &Row<'_>, name: &str) -> Result<Self, Error> {
        let word = text(row, name)?;
        match word.as_str() {
            "mlc" => Ok(Self::Mlc),
            "abs" => Ok(Self::Abs),
            "cap" => Ok(Self::Cap),
            "per-label" => Ok(Self::PerLabel),
            "random" => Ok(Self::Random),
            penalty => penalty.parse().map(Self::Penalty).map_err(|_| {
                let penalties: Vec<_> = PenaltyKind::ALL.iter().map(|kind| kind.name()).collect();
                let penalties = penalties.join(", ");
                row.error(format!(
                    "`{name}` is {word:?}, not {penalties}, abs, mlc, cap, per-label or random"
                ))
            }),
        }
    }
}

impl fmt::Display for RuleName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Mlc => f.pad("mlc"),
            Self::Abs => f.pad("abs"),
            Self::Penalty(kind) => kind.fmt(f),
            Self::Cap => f.pad("cap"),
            Self::PerLabel => f.pad("per-label"),
            Self::Random => f.pad("random"),
        }
    }
}

/// What a frontier counts as review.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ReviewAxis {
    /// The labels abstained on.
    #[default]
    Labels,
    /// The rows with any abstention.
    Rows,
}

impl ReviewAxis {
    /// Both axes.
    pub const ALL: [Self; 2] = [Self::Labels, Self::Rows];

    pub(crate) fn read(row: &Row<'_>, name: &str) -> Result<Self, Error> {
        match text(row, name)?.as_str() {
            "labels" => Ok(Self::Labels),
            "rows" => Ok(Self::Rows),
            other => Err(row.error(format!("`{name}` is {other:?}, not labels or rows"))),
        }
    }
}

impl fmt::Display for ReviewAxis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Labels => "labels",
            Self::Rows => "rows",
        })
    }
}

/// What a loss measures, without its costs per label or its value of 0/0.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Measure {
    /// One of demur's.
    Known(Loss),
    /// Any other, in a table from elsewhere.
    Other(String),
}

impl Measure {
    /// The measure that a table means by this word.
    pub fn named(name: &str) -> Self {
        name.parse().map_or_else(|_| Self::Other(name.to_owned()), Self::Known)
    }

    /// Whether it is this loss.
    pub fn is(&self, loss: &Loss) -> bool {
        matches!(self, Self::Known(known) if known == loss)
    }

    /// A table from elsewhere may give only the loss's name.
    pub(crate) fn read(row: &Row<'_>, name: &str) -> Result<Self, Error> {
        match optional_text(row, name)? {
            Some(measure) => Ok(Self::named(&measure)),
            None => Ok(Self::named(&text(row, "loss")?)),
        }
    }
}

impl Default for Measure {
    fn default() -> Self {
        Self::Known(Loss::HAMMING)
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(loss) => loss.fmt(f),
            Self::Other(name) => f.pad(name),
        }
    }
}

/// In a cell and in JSON, each of these types is its word.
macro_rules! written_as_a_word {
    ($($type:ty),*) => {$(
        impl Cells for $type {
            fn write(&self, name: &'static str, writer: &mut Writer) {
                writer.text(name, self.to_string());
            }
        }

        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }
    )*};
}
written_as_a_word!(RuleName, ReviewAxis, Measure);
