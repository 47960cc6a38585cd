use serde::{Deserialize, Serialize};

/// What a partial prediction says of one label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    /// The label does not apply; written `0`.
    Irrelevant,
    /// The label applies; written `1`.
    Relevant,
    /// The label is left to a person; written `?`.
    Abstain,
}

impl Decision {
    /// Whether the label is said to apply, or `None` for an abstention.
    #[inline]
    pub fn answer(self) -> Option<bool> {
        match self {
            Self::Irrelevant => Some(false),
            Self::Relevant => Some(true),
            Self::Abstain => None,
        }
    }

    /// Whether this is anything but an abstention.
    #[inline]
    pub fn is_decided(self) -> bool {
        self != Self::Abstain
    }
}

impl From<bool> for Decision {
    #[inline]
    fn from(relevant: bool) -> Self {
        if relevant { Self::Relevant } else { Self::Irrelevant }
    }
}

impl From<Option<bool>> for Decision {
    #[inline]
    fn from(answer: Option<bool>) -> Self {
        answer.map_or(Self::Abstain, Self::from)
    }
}

impl std::fmt::Display for Decision {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Irrelevant => "0",
            Self::Relevant => "1",
            Self::Abstain => "?",
        })
    }
}
