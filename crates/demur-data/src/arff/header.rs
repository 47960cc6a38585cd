use std::collections::HashSet;

use crate::arff::error::excerpt;
use crate::arff::tokens::{Token, Tokens};
use crate::arff::{Categories, Error};

/// The most attributes that a header may declare.
pub const MAX_ATTRIBUTES: usize = 5_000_000;

/// What an attribute holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AttributeKind {
    /// `numeric`, `real` or `integer`.
    Numeric,
    /// One of a declared list.
    Nominal(Categories),
    /// Any text.
    String,
    /// A date, which is kept as it is written.
    Date,
}

/// One column of an ARFF file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attribute {
    /// The name, without quotes or escapes.
    pub name: String,
    /// What it holds.
    pub kind: AttributeKind,
}

impl Attribute {
    /// An attribute of this name and kind.
    pub fn new(name: impl Into<String>, kind: AttributeKind) -> Self {
        Self { name: name.into(), kind }
    }
}

/// Everything above the rows. `Display` writes it, up to and including the `@data` line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// The relation's name, with any MEKA options in it.
    pub relation: String,
    /// The columns, in order.
    pub attributes: Vec<Attribute>,
    /// The attributes that KEEL's `@outputs` line names as the labels. `Display` leaves it out, as Weka has none.
    pub outputs: Vec<String>,
}

impl Header {
    /// A header for writing. The attributes need distinct names.
    pub fn new(relation: impl Into<String>, attributes: Vec<Attribute>) -> Self {
        Self { relation: relation.into(), attributes, outputs: Vec::new() }
    }

    /// MEKA's `-C n`, after the first colon of the relation's name: the first n attributes are labels, or
    /// the last |n| if it is negative.
    pub fn meka_labels(&self) -> Option<i64> {
        let (_, options) = self.relation.split_once(':')?;
        options.split_whitespace().skip_while(|&word| word != "-C").nth(1)?.parse().ok()
    }
}

/// Reads a [`Header`] line by line.
#[derive(Debug, Default)]
pub struct HeaderParser {
    header: Header,
    names: HashSet<String>,
}

impl HeaderParser {
    /// A parser at the top of a file.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the next line, and gives the header if that line was `@data`.
    pub fn push_line(&mut self, line: &str) -> Result<Option<Header>, Error> {
        let mut tokens = Tokens::new(line);
        let keyword = match tokens.next()? {
            Token::End => return Ok(None),
            token => token.word().unwrap_or_default().to_ascii_lowercase(),
        };
        match keyword.as_str() {
            "@relation" => self.header.relation = relation(tokens)?,
            "@attribute" => self.push_attribute(tokens)?,
            // KEEL's inputs are whatever is no output.
            "@inputs" | "@input" => _ = self.declared_names(tokens)?,
            "@outputs" | "@output" => self.header.outputs = self.declared_names(tokens)?,
            "@data" if self.header.attributes.is_empty() => {
                return Err(Error::new("no @attribute line comes before @data; declare each column"));
            }
            "@data" if tokens.next()? != Token::End => {
                return Err(Error::new("something follows @data; start the rows on the next line"));
            }
            "@data" => return Ok(Some(std::mem::take(self).header)),
            _ => {
                return Err(Error::new(format!(
                    "expected @relation, @attribute or @data, but found {}; start a comment with %",
                    excerpt(line.trim())
                )));
            }
        }
        Ok(None)
    }

    fn declared_names(&self, mut tokens: Tokens<'_>) -> Result<Vec<String>, Error> {
        let mut names = Vec::new();
        while let Some(name) = tokens.next()?.word() {
            if !self.names.contains(name) {
                return Err(Error::new("no @attribute line above has this name; correct it").of(name));
            }
            names.push(name.to_owned());
        }
        Ok(names)
    }

    fn push_attribute(&mut self, mut tokens: Tokens<'_>) -> Result<(), Error> {
        if self.names.len() == MAX_ATTRIBUTES {
            return Err(Error::new(format!("there are more than {MAX_ATTRIBUTES} attributes, the limit")));
        }
        let name = tokens.next()?;
        let name = name.word().ok_or_else(|| Error::new("@attribute needs a name and a type"))?;
        if !self.names.insert(name.to_owned()) {
            return Err(Error::new("two attributes have this name; rename one of them").of(name));
        }
        let kind = kind(tokens).map_err(|error| error.of(name))?;
        self.header.attributes.push(Attribute::new(name, kind));
        Ok(())
    }
}

fn relation(mut tokens: Tokens<'_>) -> Result<String, Error> {
    let rest = tokens.rest().trim_start();
    if rest.starts_with(['\'', '"']) {
        return Ok(tokens.next()?.word().unwrap_or_default().to_owned());
    }
    // People leave the quotes off `name: -C 6`, and nothing else could be meant.
    Ok(rest.split('%').next().unwrap_or_default().trim_end().to_owned())
}

fn kind(mut tokens: Tokens<'_>) -> Result<AttributeKind, Error> {
    let token = tokens.next()?;
    if token == Token::Open {
        return categories(tokens).map(AttributeKind::Nominal);
    }
    let word = token.word().unwrap_or_default();
    // A range may follow a numeric type without a blank.
    match word.split(['[', '(']).next().unwrap_or_default().to_ascii_lowercase().as_str() {
        "numeric" | "real" | "integer" => Ok(AttributeKind::Numeric),
        "string" => Ok(AttributeKind::String),
        "date" => Ok(AttributeKind::Date),
        "relational" => Err(Error::new(
            "relational (multi-instance) attributes are not supported; flatten each bag into one row, \
             as Weka's RELAGGS filter does",
        )),
        _ => Err(Error::new(format!(
            "{} is no type; write numeric, string, date or {{a,b}}, and put a name with blanks in quotes",
            excerpt(word)
        ))),
    }
}

fn categories(mut tokens: Tokens<'_>) -> Result<Categories, Error> {
    let mut categories = Categories::default();
    loop {
        let token = tokens.next()?;
        let count = categories.names().len();
        match token.word() {
            Some(word) if categories.insert(word) < count => {
                return Err(Error::new(format!(
                    "the value {} is declared twice; remove one, and put a value with blanks in quotes",
                    excerpt(word)
                )));
            }
            Some(_) => {}
            None if token == Token::Close => return Ok(categories),
            None => return Err(Error::new("the list of values is not closed; end it with } on this line")),
        }
    }
}
