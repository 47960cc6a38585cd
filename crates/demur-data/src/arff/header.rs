use std::collections::HashSet;

use crate::arff::SyntaxError;
use crate::arff::tokens::{Token, Tokens};
use crate::categories::Categories;
use crate::error::quote;
use crate::limits::MAX_COLUMNS;

/// What an attribute holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum AttributeKind {
    /// `numeric`, `real` or `integer`.
    Numeric,
    /// One of a declared list.
    Nominal(Categories),
    /// Any text, or a date as it is written.
    String,
}

/// One column of an ARFF file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Attribute {
    /// The name, without quotes or escapes.
    pub(crate) name: String,
    /// What it holds.
    pub(crate) kind: AttributeKind,
}

impl Attribute {
    /// An attribute of this name and kind.
    pub(crate) fn new(name: impl Into<String>, kind: AttributeKind) -> Self {
        Self { name: name.into(), kind }
    }
}

/// Everything above the rows. `Display` writes it, up to and including the `@data` line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Header {
    /// The relation's name, with any MEKA options in it.
    pub(crate) relation: String,
    /// The columns, in order.
    pub(crate) attributes: Vec<Attribute>,
    /// The attributes that KEEL's `@outputs` line names as the labels. `Display` leaves it out, as Weka has none.
    pub(crate) outputs: Vec<String>,
}

impl Header {
    /// A header for writing. The attributes need distinct names.
    pub(crate) fn new(relation: impl Into<String>, attributes: Vec<Attribute>) -> Self {
        Self { relation: relation.into(), attributes, outputs: Vec::new() }
    }

    /// MEKA's `-C n`, after the first colon of the relation's name: the first n attributes are labels, or
    /// the last |n| if it is negative.
    pub(crate) fn meka_labels(&self) -> Option<i64> {
        let (_, options) = self.relation.split_once(':')?;
        options.split_whitespace().skip_while(|&word| word != "-C").nth(1)?.parse().ok()
    }
}

/// Reads a [`Header`] line by line.
#[derive(Debug, Default)]
pub(crate) struct HeaderParser {
    header: Header,
    names: HashSet<String>,
}

impl HeaderParser {
    /// Takes the next line, and gives the header if that line was `@data`.
    pub(crate) fn push_line(&mut self, line: &str) -> Result<Option<Header>, SyntaxError> {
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
                return Err(SyntaxError::new("no @attribute line comes before @data; declare each column"));
            }
            "@data" if tokens.next()? != Token::End => {
                return Err(SyntaxError::new("something follows @data; start the rows on the next line"));
            }
            "@data" => return Ok(Some(std::mem::take(self).header)),
            _ => {
                return Err(SyntaxError::new(format!(
                    "expected @relation, @attribute or @data, but found {}; start a comment with %",
                    quote(line.trim())
                )));
            }
        }
        Ok(None)
    }

    fn declared_names(&self, mut tokens: Tokens<'_>) -> Result<Vec<String>, SyntaxError> {
        let mut names = Vec::new();
        while let Some(name) = tokens.next()?.word() {
            if !self.names.contains(name) {
                return Err(SyntaxError::new("no @attribute line above has this name; correct it").of(name));
            }
            names.push(name.to_owned());
        }
        Ok(names)
    }

    fn push_attribute(&mut self, mut tokens: Tokens<'_>) -> Result<(), SyntaxError> {
        if self.names.len() == MAX_COLUMNS {
            return Err(SyntaxError::new(format!("there are more than {MAX_COLUMNS} attributes, the limit")));
        }
        let name = tokens.next()?;
        let name = name.word().ok_or_else(|| SyntaxError::new("@attribute needs a name and a type"))?;
        if !self.names.insert(name.to_owned()) {
            return Err(SyntaxError::new("two attributes have this name; rename one of them").of(name));
        }
        let kind = kind(tokens).map_err(|error| error.of(name))?;
        self.header.attributes.push(Attribute::new(name, kind));
        Ok(())
    }
}

fn relation(mut tokens: Tokens<'_>) -> Result<String, SyntaxError> {
    let rest = tokens.rest().trim_start();
    if rest.starts_with(['\'', '"']) {
        return Ok(tokens.next()?.word().unwrap_or_default().to_owned());
    }
    // People leave the quotes off `name: -C 6`, and nothing else could be meant.
    Ok(rest.split('%').next().unwrap_or_default().trim_end().to_owned())
}

fn kind(mut tokens: Tokens<'_>) -> Result<AttributeKind, SyntaxError> {
    let token = tokens.next()?;
    if token == Token::Open {
        return categories(tokens).map(AttributeKind::Nominal);
    }
    let word = token.word().unwrap_or_default();
    // A range may follow a numeric type without a blank.
    match word.split(['[', '(']).next().unwrap_or_default().to_ascii_lowercase().as_str() {
        "numeric" | "real" | "integer" => Ok(AttributeKind::Numeric),
        "string" | "date" => Ok(AttributeKind::String),
        "relational" => Err(SyntaxError::new(
            "relational (multi-instance) attributes are not supported; flatten each bag into one row, \
             as Weka's RELAGGS filter does",
        )),
        _ => Err(SyntaxError::new(format!(
            "{} is no type; write numeric, string, date or {{a,b}}, and put a name with blanks in quotes",
            quote(word)
        ))),
    }
}

fn categories(mut tokens: Tokens<'_>) -> Result<Categories, SyntaxError> {
    let mut categories = Categories::default();
    loop {
        let token = tokens.next()?;
        let count = categories.names().len();
        match token.word() {
            Some(word) if categories.insert(word) < count => {
                return Err(SyntaxError::new(format!(
                    "the value {} is declared twice; remove one, and put a value with blanks in quotes",
                    quote(word)
                )));
            }
            Some(_) => {}
            None if token == Token::Close => return Ok(categories),
            None => {
                return Err(SyntaxError::new("the list of values is not closed; end it with } on this line"));
            }
        }
    }
}
