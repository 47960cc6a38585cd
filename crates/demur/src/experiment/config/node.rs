//! A TOML value that knows where it was written, so that every complaint can name its line.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::LazyLock;

use demur_core::{Message, message};
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use crate::Error;
use crate::model::Value;

/// A config's text and the file that it came from.
pub(super) struct Source<'a> {
    pub(super) path: &'a Path,
    pub(super) text: &'a str,
}

/// A line of a config, kept for faults that only show once the data is read.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    path: PathBuf,
    line: usize,
}

impl Place {
    pub(crate) fn error(&self, message: impl Into<Message>) -> Error {
        Error::invalid(message![format!("{}, line {}: ", self.path.display(), self.line), message.into()])
    }

    /// Says which learner or rule of the config met this error, and on which data set.
    pub(crate) fn blame(&self, name: impl std::fmt::Display, dataset: &str, error: Error) -> Error {
        match error {
            Error::Cancelled => error,
            _ => self.error(message![format!("{name} on {dataset}: "), error.message()]),
        }
    }
}

impl<'a> Source<'a> {
    /// Where the config's paths start from.
    pub(super) fn folder(&self) -> &'a Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    pub(super) fn parse(&self) -> Result<Spanned<DeValue<'a>>, Error> {
        let table = DeTable::parse(self.text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let place = self.place(offset);
            let line = self.text.lines().nth(place.line - 1).unwrap_or_default();
            let hint = if line.contains(['“', '”', '‘', '’']) {
                "; use straight quotes (\"), not typographic ones"
            } else if line.contains(|c: char| c.is_whitespace() && !c.is_ascii()) {
                "; replace the no-break space in this line with a plain one"
            } else if line.contains('\\') {
                "; write a path with / or in single quotes"
            } else {
                ""
            };
            let shown: String = line.trim().chars().take(100).collect();
            let (fault, shown) = (error.message(), shown.replace(char::is_control, " "));
            place.error(format!("this is not valid TOML: {fault}{hint}\n    {shown}"))
        })?;
        Ok(Spanned::new(0..0, DeValue::Table(table.into_inner())))
    }

    fn place(&self, offset: usize) -> Place {
        let before = &self.text.as_bytes()[..offset.min(self.text.len())];
        Place { path: self.path.into(), line: 1 + before.iter().filter(|&&byte| byte == b'\n').count() }
    }
}

/// A value, with the key that it stands under.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    pub(super) source: &'a Source<'a>,
    pub(super) key: &'a str,
    pub(super) value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Node<'a> {
    pub(super) fn place(self) -> Place {
        self.source.place(self.value.span().start)
    }

    pub(super) fn error(self, message: impl Into<Message>) -> Error {
        self.place().error(message)
    }

    pub(super) fn expected(self, what: &str) -> Error {
        let found = match self.value.get_ref() {
            DeValue::Array(_) => "a list",
            DeValue::Table(_) => "a table",
            _ => self.source.text.get(self.value.span()).unwrap_or("this"),
        };
        self.error(format!("`{}` must be {what}, not {found}", self.key))
    }

    pub(super) fn is_table(self) -> bool {
        self.value.get_ref().is_table()
    }

    /// A table's values, in the order written.
    pub(super) fn entries(self) -> impl Iterator<Item = Self> {
        let table = self.value.get_ref().as_table().into_iter().flatten();
        table.map(move |(key, value)| Self { key: key.get_ref(), value, ..self })
    }

    pub(super) fn get(self, key: &str) -> Option<Self> {
        self.entries().find(|entry| entry.key == key)
    }

    /// The value under `key`, read by `read`, if there is one.
    pub(super) fn read<T>(
        self,
        key: &str,
        read: impl FnOnce(Self) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        self.get(key).map(read).transpose()
    }

    pub(super) fn require(self, key: &str, example: &str) -> Result<Self, Error> {
        self.get(key)
            .ok_or_else(|| self.error(format!("`{key}` is missing; add, for example, {key} = {example}")))
    }

    /// The table under `key`, with no keys but these. One that is absent reads as an empty one.
    pub(super) fn section(self, key: &'a str, keys: &[&str]) -> Result<Self, Error> {
        static EMPTY: LazyLock<Spanned<DeValue<'_>>> =
            LazyLock::new(|| Spanned::new(0..0, DeValue::Table(DeTable::new())));
        self.get(key).map_or(Ok(Self { key, value: &EMPTY, ..self }), |table| table.only(keys))
    }

    /// Insists on a table with no keys but these.
    pub(super) fn only(self, keys: &[&str]) -> Result<Self, Error> {
        if !self.is_table() {
            return Err(self.expected("a table"));
        }
        match self.entries().find(|entry| !keys.contains(&entry.key)) {
            None => Ok(self),
            Some(entry) => Err(entry.error(demur_core::unknown("key", entry.key, keys))),
        }
    }

    /// A list's items, read by `read`. A lone value is a list of one; an empty list is an error.
    pub(super) fn each<T>(self, read: impl FnMut(Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        match self.value.get_ref().as_array() {
            None => [self].into_iter().map(read).collect(),
            Some(items) if items.is_empty() => {
                Err(self.error(format!("`{}` is empty; give at least one value", self.key)))
            }
            Some(items) => items.iter().map(|value| Self { value, ..self }).map(read).collect(),
        }
    }

    /// [`each`](Self::each), where a value given twice would be counted twice.
    pub(super) fn distinct<T: PartialEq>(
        self,
        mut read: impl FnMut(Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut values = Vec::new();
        for item in self.each(Ok)? {
            let value = read(item)?;
            if values.contains(&value) {
                return Err(item.error(format!("`{}` has this value twice; remove one", self.key)));
            }
            values.push(value);
        }
        Ok(values)
    }

    pub(super) fn deserialize<T: serde::de::DeserializeOwned>(self) -> Result<T, Error> {
        T::deserialize(ValueDeserializer::from(self.value.clone()))
            .map_err(|error| self.error(format!("`{}`: {}", self.key, error.message())))
    }

    pub(super) fn text(self) -> Result<&'a str, Error> {
        self.value.get_ref().as_str().ok_or_else(|| self.expected("text in quotes"))
    }

    /// Text, as its type parses it.
    pub(super) fn parsed<T: FromStr<Err: ToString>>(self) -> Result<T, Error> {
        self.text()?.parse().map_err(|error| self.error(error))
    }

    pub(super) fn name(self) -> Result<String, Error> {
        let name = self.text()?.trim();
        if name.is_empty() { Err(self.expected("a name")) } else { Ok(name.to_owned()) }
    }

    /// A path, which is relative to the config.
    pub(super) fn path(self) -> Result<PathBuf, Error> {
        Ok(self.source.folder().join(self.text()?))
    }

    pub(super) fn switch(self) -> Result<bool, Error> {
        self.value.get_ref().as_bool().ok_or_else(|| self.expected("true or false"))
    }

    pub(super) fn whole(self, range: std::ops::RangeInclusive<usize>) -> Result<usize, Error> {
        let number = self.deserialize().ok().filter(|number| range.contains(number));
        let (low, high) = range.into_inner();
        number.ok_or_else(|| self.expected(&format!("a whole number from {low} to {high}")))
    }

    pub(super) fn share(self) -> Result<f64, Error> {
        let number = self.deserialize().ok().filter(|number| (0.0..=1.0).contains(number));
        number.ok_or_else(|| self.expected("a number from 0 to 1"))
    }

    /// A text, number or switch.
    pub(super) fn scalar(self) -> Result<Value, Error> {
        match self.value.get_ref() {
            DeValue::String(text) => Ok(Value::from(text.as_ref())),
            DeValue::Boolean(switch) => Ok(Value::Switch(*switch)),
            DeValue::Integer(_) | DeValue::Float(_) => self.deserialize().map(Value::Number),
            _ => Err(self.expected("a number, true, false or text in quotes")),
        }
    }

    /// A table of lists of scalars.
    pub(super) fn lists(self) -> Result<Value, Error> {
        if !self.is_table() {
            return Err(self.expected("a table of lists, such as { c = [0.01, 0.1, 1] }"));
        }
        let list = |entry: Self| Ok((entry.key.to_owned(), entry.distinct(Node::scalar)?));
        self.entries().map(list).collect::<Result<_, _>>().map(Value::Lists)
    }

    pub(super) fn choice<T: Copy>(self, what: &str, choices: &[(&str, T)]) -> Result<T, Error> {
        let text = self.text()?;
        let exact = choices.iter().find(|(name, _)| *name == text);
        let found = exact.or_else(|| choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)));
        found.map(|&(_, choice)| choice).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
            self.error(demur_core::unknown(what, text, &names))
        })
    }
}

/// Refuses the second of two entries with one name. `what` is their plural.
pub(super) fn check_distinct<'a>(
    what: &str,
    mut entries: impl Iterator<Item = (&'a String, &'a Place)>,
) -> Result<(), Error> {
    let mut seen = HashSet::new();
    entries.find(|(name, _)| !seen.insert(*name)).map_or(Ok(()), |(name, place)| {
        Err(place.error(format!("two {what} are named {name:?}; remove one, or give it a `name` of its own")))
    })
}
