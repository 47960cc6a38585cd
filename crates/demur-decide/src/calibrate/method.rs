use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

/// How probabilities are calibrated. It is parsed from, displayed as and serialised as its name in lower case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Method {
    /// Platt, unless another method is clearly better in the cross-validated log-loss of
    /// whole label sets. The count method must also be better by 0.5 %, and the joint one by 3 %.
    #[default]
    Auto,
    /// The probabilities as they are.
    None,
    /// A slope and an intercept on each label's log-odds, drawn towards those of all labels together.
    Platt,
    /// Any rising curve for each label. It needs many positives of each.
    Isotonic,
    /// A distribution over label sets, which favours those that were seen. It takes up to 1,000 labels.
    Joint,
    /// Platt's form, with a weight for each number of relevant labels. Decisions under it are exact.
    Count,
}

impl Method {
    pub(crate) const ALL: [Self; 6] =
        [Self::Auto, Self::Platt, Self::Isotonic, Self::Count, Self::Joint, Self::None];

    /// Whether it knows more of a row than each label's probability.
    pub fn couples_labels(self) -> bool {
        matches!(self, Self::Joint | Self::Count)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::None => "none",
            Self::Platt => "platt",
            Self::Isotonic => "isotonic",
            Self::Joint => "joint",
            Self::Count => "count",
        }
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let known = Self::ALL.into_iter().find(|method| method.name().eq_ignore_ascii_case(name.trim()));
        known.ok_or_else(|| {
            Error::Invalid(demur_core::unknown("calibration method", name, &Self::ALL.map(Self::name)))
        })
    }
}

impl TryFrom<String> for Method {
    type Error = Error;

    fn try_from(name: String) -> Result<Self, Error> {
        name.parse()
    }
}

impl From<Method> for String {
    fn from(method: Method) -> Self {
        method.name().into()
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
