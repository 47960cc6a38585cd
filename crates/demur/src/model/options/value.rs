//! A setting's value as a config or a command line gives it, and as demur records it.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::Error;

/// What stands after a key, before the key has given it a meaning.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A word. A command line has only text, so this may spell a number or a switch too.
    Text(String),
    /// A number.
    Number(f64),
    /// `true` or `false`.
    Switch(bool),
    /// Keys, each with a list of values.
    Lists(Vec<(String, Vec<Value>)>),
}

impl Value {
    pub(super) fn number(&self, key: &str, expected: &str) -> Result<f64, Error> {
        let number = match self {
            Self::Number(number) => Some(*number),
            Self::Text(text) => text.parse().ok(),
            Self::Switch(_) | Self::Lists(_) => None,
        };
        number.ok_or_else(|| self.is_not(key, expected))
    }

    pub(super) fn count(&self, key: &str, expected: &str) -> Result<usize, Error> {
        let number = self.number(key, expected)?;
        if number < 0.0 || number.fract() != 0.0 {
            return Err(self.is_not(key, expected));
        }
        Ok(number as usize)
    }

    pub(super) fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Result<T, Error> {
        let text = self.to_string();
        for &(name, choice) in choices {
            if name.eq_ignore_ascii_case(&text) {
                return Ok(choice);
            }
        }
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        Err(Error::usage(demur_core::unknown(key, &text, &names)))
    }

    /// The keys with their lists. As text they are a TOML table, such as `{ c = [0.1, 1] }`, with or without braces.
    pub(super) fn lists(&self, key: &str) -> Result<Vec<(String, Vec<Self>)>, Error> {
        let wrong = || self.is_not(key, "a table of lists, such as { c = [0.01, 0.1, 1] }");
        let text = match self {
            Self::Lists(lists) => return Ok(lists.clone()),
            Self::Text(text) if text.starts_with('{') => text.clone(),
            other => format!("{{ {other} }}"),
        };
        let Ok(toml::Value::Table(table)) = text.parse() else { return Err(wrong()) };
        let mut lists = Vec::new();
        for (key, value) in table {
            let items = value.as_array().cloned().unwrap_or(vec![value]);
            let values: Option<Vec<Self>> = items.iter().map(Self::scalar).collect();
            lists.push((key, values.ok_or_else(wrong)?));
        }
        Ok(lists)
    }

    fn scalar(value: &toml::Value) -> Option<Self> {
        match *value {
            toml::Value::String(ref text) => Some(text.as_str().into()),
            toml::Value::Integer(number) => Some(Self::Number(number as f64)),
            toml::Value::Float(number) => Some(Self::Number(number)),
            toml::Value::Boolean(switch) => Some(Self::Switch(switch)),
            _ => None,
        }
    }

    fn is_not(&self, key: &str, expected: &str) -> Error {
        Error::usage(format!("`{key}` must be {expected}, not {:?}", self.to_string()))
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
            Self::Lists(lists) => {
                let item = |value: &Self| match value {
                    Self::Text(text) => format!("{text:?}"),
                    // TOML takes a long run of digits for an integer that is too large.
                    Self::Number(number) if number.abs() >= 1e15 => format!("{number:e}"),
                    other => other.to_string(),
                };
                let mut entries = Vec::new();
                for (key, values) in lists {
                    let items: Vec<_> = values.iter().map(item).collect();
                    entries.push(format!("{key} = [{}]", items.join(", ")));
                }
                write!(f, "{{ {} }}", entries.join(", "))
            }
        }
    }
}

/// Stored jobs are found by a hash of this form, so it must never change.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Text(text) => serializer.serialize_str(text),
            Self::Switch(switch) => serializer.serialize_bool(*switch),
            Self::Lists(lists) => serializer.collect_map(lists.iter().map(|(key, values)| (key, values))),
            // A whole number has no decimal point. Its digits are those that `Display` gives, which above 2⁵³ are
            // not those of a cast.
            Self::Number(number) => match number.to_string().parse() {
                Ok(whole) => serializer.serialize_u64(whole),
                Err(_) => serializer.serialize_f64(*number),
            },
        }
    }
}
