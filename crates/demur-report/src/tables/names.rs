//! The words in the tables' cells that stand for types.

use std::fmt;
use std::str::FromStr;

use arrayvec::ArrayString;
use demur_decide::{Loss, PenaltyKind};

use crate::Error;
use crate::tables::columns::{Columns, single_column};
use crate::tables::row::{Cell, Cells, Row, optional_text, text};

/// A longer name would not fit a legend or the head of a column.
const MAX_NAME_BYTES: usize = 60;

/// How a row's predictions were made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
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
    /// SEP with the open cost that matches the reviewer's effort: the yardstick of the penalties.
    Matched,
    /// Any other rule or penalty, under the name that a config gives it.
    Other(ArrayString<MAX_NAME_BYTES>),
}

impl RuleName {
    /// The penalty that charges the same for each abstention.
    pub const SEP: Self = Self::Penalty(PenaltyKind::Sep);
    /// The penalty that charges less for each further abstention in a row.
    pub const PAR: Self = Self::Penalty(PenaltyKind::Par);
    /// The penalty that charges once for a row with any abstention.
    pub const ROW: Self = Self::Penalty(PenaltyKind::Row);

    /// Whether its rows in `summary.csv` are a penalty's, each at a cost.
    pub fn has_costs(self) -> bool {
        matches!(self, Self::Penalty(_) | Self::Other(_))
    }

    pub(crate) fn read(row: &Row<'_>, name: &str) -> Result<Self, Error> {
        text(row, name)?.parse().map_err(|fault| row.error(format!("`{name}`: {fault}")))
    }
}

impl FromStr for RuleName {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let fixed = [Self::Mlc, Self::Abs, Self::Cap, Self::PerLabel, Self::Random, Self::Matched];
        let mut known = PenaltyKind::ALL.iter().map(|&kind| Self::Penalty(kind)).chain(fixed);
        if let Some(rule) = known.find(|rule| rule.to_string().eq_ignore_ascii_case(word.trim())) {
            return Ok(rule);
        }
        let is_one_line = !word.is_empty() && word.trim() == word && !word.contains(char::is_control);
        let name = ArrayString::from(word).ok().filter(|_| is_one_line);
        name.map(Self::Other).ok_or_else(|| {
            format!("{word:?} is no name for a rule; give one line of at most {MAX_NAME_BYTES} bytes")
        })
    }
}

impl serde::Serialize for RuleName {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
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
            Self::Matched => f.pad("sep+open"),
            Self::Other(name) => f.pad(name),
        }
    }
}

/// What a frontier counts as review.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ReviewAxis {
    /// The labels abstained on: the reviewer answers what is asked.
    #[default]
    Labels,
    /// The rows with any abstention: the reviewer checks those whole.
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

/// What a row of `bootstrap.csv` resamples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Statistic {
    /// An area of `effort.csv`.
    #[default]
    Effort,
    /// The area under the loss after review, if opened rows are checked whole.
    Rows,
    /// A generalised loss of `summary.csv`.
    GeneralisedLoss,
}

impl Statistic {
    fn word(self) -> &'static str {
        match self {
            Self::Effort => "effort",
            Self::Rows => "rows",
            Self::GeneralisedLoss => "generalised_loss",
        }
    }

    pub(crate) fn read(row: &Row<'_>, name: &str) -> Result<Self, Error> {
        let word = text(row, name)?;
        let known =
            [Self::Effort, Self::Rows, Self::GeneralisedLoss].into_iter().find(|it| it.word() == word);
        known.ok_or_else(|| row.error(format!("`{name}` is {word:?}, not effort, rows or generalised_loss")))
    }
}

single_column! {
    RuleName: |rule| Cell::Text(rule.to_string().into());
    ReviewAxis: |axis| Cell::Text(axis.to_string().into());
    Measure: |measure| Cell::Text(measure.to_string().into());
    Statistic: |statistic| Cell::Text(statistic.word().into());
}
