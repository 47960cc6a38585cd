//! A setting's value as a config or a command line gives it, and as demur records it.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::OptionError;

/// What stands after a key, before the key has given it a meaning.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A word. A command line has only text, so this may spell a number or a switch too.
    Text(String),
    /// A number.
    Number(f64),
    /// `true` or `false`.
    Switch(bool),
}

impl Value {
    pub(super) fn number(&self, key: &str, expected: &str) -> Result<f64, OptionError> {
        let number = match self {
            Self::Number(number) => Some(*number),
            Self::Text(text) => text.parse().ok(),
            Self::Switch(_) => None,
        };
        number.ok_or_else(|| self.is_not(key, expected))
    }

    pub(super) fn count(&self, key: &str, expected: &str) -> Result<usize, OptionError> {
        let number = self.number(key, expected)?;
        if number < 0.0 || number.fract() != 0.0 {
            return Err(self.is_not(key, expected));
        }
        Ok(number as usize)
    }

    pub(super) fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Result<T, OptionError> {
        let text = self.to_string();
        for &(name, choice) in choices {
            if name.eq_ignore_ascii_case(&text) {
                return Ok(choice);
            }
        }
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        Err(OptionError::new(key, demur_core::unknown(key, &text, &names)))
    }

    fn is_not(&self, key: &str, expected: &str) -> OptionError {
        OptionError::new(key, format!("`{key}` must be {expected}, not {:?}", self.to_string()))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.trim().to_owned())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Switch(switch) => switch.fmt(f),
        }
    }
}

/// Stored jobs are found by a hash of this form, so it must never change.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Text(text) => serializer.serialize_str(text),
            Self::Switch(switch) => serializer.serialize_bool(*switch),
            // A whole number has no decimal point. Its digits are those that `Display` gives, which above 2⁵³ are
            // not those of a cast.
            Self::Number(number) => match number.to_string().parse() {
                Ok(whole) => serializer.serialize_u64(whole),
                Err(_) => serializer.serialize_f64(*number),
            },
        }
    }
}
