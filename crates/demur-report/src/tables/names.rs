//! The words in the tables' cells that stand for types.

use std::fmt;
use std::str::FromStr;

use arrayvec::ArrayString;
use demur_decide::PenaltyKind;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::tables::columns::{Columns, single_column};
use crate::tables::row::{Cell, Cells, Row};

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
    pub const SEP: Self = Self::Penalty(PenaltyKind::Sep);
    pub const PAR: Self = Self::Penalty(PenaltyKind::Par);
    pub const ROW: Self = Self::Penalty(PenaltyKind::Row);

    /// The built-in penalties.
    pub fn penalties() -> impl Iterator<Item = Self> + Clone {
        PenaltyKind::ALL.iter().copied().map(Self::Penalty)
    }

    /// Whether its rows in `summary.csv` are a penalty's, each at a cost.
    pub fn has_costs(self) -> bool {
        matches!(self, Self::Penalty(_) | Self::Other(_))
    }

    /// Its name in a figure or a sentence.
    pub fn title(self) -> String {
        match self {
            Self::Cap => "Hard cap".to_owned(),
            Self::PerLabel => "Per-label costs".to_owned(),
            Self::Random => "Random rows".to_owned(),
            Self::Matched => "SEP+open".to_owned(),
            Self::Other(name) => name.to_string(),
            rule => rule.to_string().to_uppercase(),
        }
    }
}

impl FromStr for RuleName {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let fixed = [Self::Mlc, Self::Abs, Self::Cap, Self::PerLabel, Self::Random, Self::Matched];
        let mut known = Self::penalties().chain(fixed);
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

impl Serialize for RuleName {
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReviewAxis {
    /// The labels abstained on: the reviewer answers what is asked.
    #[default]
    Labels,
    /// The rows with any abstention: the reviewer checks those whole.
    Rows,
}

/// What a row of `bootstrap.csv` resamples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Statistic {
    /// An area of `effort.csv`.
    #[default]
    Effort,
    /// The area under the loss after review, if opened rows are checked whole.
    Rows,
    /// A generalised loss of `summary.csv`.
    GeneralisedLoss,
}

fn read_word<T: DeserializeOwned>(row: &Row<'_>, name: &str) -> Result<T, Error> {
    serde_json::from_value(String::read(row, name)?.into())
        .map_err(|fault| row.error(format!("`{name}`: {fault}")))
}

fn word(value: impl Serialize) -> Cell<'static> {
    Cell::Text(serde_json::json!(value).as_str().unwrap_or_default().to_owned().into())
}

fn read_rule(row: &Row<'_>, name: &str) -> Result<RuleName, Error> {
    String::read(row, name)?.parse().map_err(|fault| row.error(format!("`{name}`: {fault}")))
}

single_column! {
    RuleName: read_rule, |rule| Cell::Text(rule.to_string().into());
    ReviewAxis: read_word, |axis| word(axis);
    Statistic: read_word, |statistic| word(statistic);
}
