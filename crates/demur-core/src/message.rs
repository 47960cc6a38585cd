//! Text for a person, with the hints in it kept as types.

use serde::{Serialize, Serializer};

use crate::{Argument, Hint};

/// What an error or a warning says. The command line words its [`Hint`]s as flags, and another front end in its
/// own way.
///
/// It has no `Display`, so that `format!` cannot lose its hints. Join messages with [`message!`](crate::message).
///
/// ```
/// use demur_core::{Argument, Hint, message};
///
/// let message = message!["1,234 may have decimals; give ", Argument::Decimal.set("comma")];
/// assert_eq!(message.plain(), "1,234 may have decimals; give decimal = \"comma\"");
///
/// let as_flag = |hint: &Hint| match hint {
///     Hint::Value(argument, value) => format!("--{} {value}", argument.name()),
///     other => other.plain(),
/// };
/// assert_eq!(message.worded(as_flag), "1,234 may have decimals; give --decimal comma");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message {
    parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Text(String),
    Hint(Hint),
}

/// Joins texts, [`Argument`]s, [`Hint`]s and other [`Message`]s into one message.
#[macro_export]
macro_rules! message {
    ($($part:expr),+ $(,)?) => {
        $crate::Message::default()$(.then($part))+
    };
}

impl Message {
    /// This message, and then another.
    #[must_use]
    pub fn then(mut self, next: impl Into<Self>) -> Self {
        self.parts.extend(next.into().parts);
        self
    }

    /// What the message points to, in order.
    pub fn hints(&self) -> impl Iterator<Item = &Hint> {
        self.parts.iter().filter_map(|part| match part {
            Part::Hint(hint) => Some(hint),
            Part::Text(_) => None,
        })
    }

    /// The text, with each hint as `word` spells it.
    pub fn worded(&self, word: impl Fn(&Hint) -> String) -> String {
        let mut whole = String::new();
        for part in &self.parts {
            match part {
                Part::Text(text) => whole.push_str(text),
                Part::Hint(hint) => whole.push_str(&word(hint)),
            }
        }
        whole
    }

    /// The text, with each hint as a config would spell it.
    pub fn plain(&self) -> String {
        self.worded(Hint::plain)
    }
}

impl<T: ToString> From<T> for Message {
    fn from(text: T) -> Self {
        Self { parts: vec![Part::Text(text.to_string())] }
    }
}

impl From<Hint> for Message {
    fn from(hint: Hint) -> Self {
        Self { parts: vec![Part::Hint(hint)] }
    }
}

impl From<Argument> for Message {
    fn from(argument: Argument) -> Self {
        Hint::Argument(argument).into()
    }
}

impl Serialize for Message {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.plain())
    }
}
