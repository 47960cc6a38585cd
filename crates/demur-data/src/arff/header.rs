//! Everything above the rows.

use crate::arff::tokens::{SyntaxError, Token, Tokens};
use crate::categories::Categories;
use crate::error::quote;
use crate::limits::MAX_COLUMNS;

/// What an attribute holds.
pub(crate) enum Kind {
    Numeric,
    Nominal(Categories),
    /// Any text, or a date as it is written.
    String,
}

#[derive(Default)]
pub(crate) struct Header {
    /// The relation's name, with any MEKA options in it.
    pub(crate) relation: String,
    pub(crate) attributes: Categories,
    pub(crate) kinds: Vec<Kind>,
    /// The attributes that KEEL's `@outputs` line names as the labels.
    pub(crate) outputs: Vec<usize>,
}

impl Header {
    /// Takes the next line, and tells whether that was `@data`.
    pub(crate) fn push_line(&mut self, line: &str) -> Result<bool, SyntaxError> {
        let mut tokens = Tokens::new(line);
        let keyword = match tokens.next()? {
            Token::End => return Ok(false),
            token => token.word().unwrap_or_default().to_ascii_lowercase(),
        };
        match keyword.as_str() {
            "@relation" => self.relation = relation(tokens)?,
            "@attribute" => self.push_attribute(tokens)?,
            // KEEL's inputs are whatever is no output.
            "@inputs" | "@input" => _ = self.positions(tokens)?,
            "@outputs" | "@output" => self.outputs = self.positions(tokens)?,
            "@data" if self.kinds.is_empty() => {
                return Err("no @attribute line comes before @data; declare each column".into());
            }
            "@data" if tokens.next()? != Token::End => {
                return Err("something follows @data; start the rows on the next line".into());
            }
            "@data" => return Ok(true),
            _ => {
                let found = quote(line.trim());
                return Err(format!(
                    "expected @relation, @attribute or @data, but found {found}; start a comment with %"
                )
                .into());
            }
        }
        Ok(false)
    }

    fn positions(&self, mut tokens: Tokens<'_>) -> Result<Vec<usize>, SyntaxError> {
        let mut positions = Vec::new();
        while let Some(name) = tokens.next()?.word() {
            let unknown = || SyntaxError::of(name, "no @attribute line above has this name; correct it");
            positions.push(self.attributes.position(name).ok_or_else(unknown)?);
        }
        Ok(positions)
    }

    fn push_attribute(&mut self, mut tokens: Tokens<'_>) -> Result<(), SyntaxError> {
        if self.kinds.len() == MAX_COLUMNS {
            return Err(format!("there are more than {MAX_COLUMNS} attributes, the limit").into());
        }
        let name = tokens.next()?;
        let name = name.word().ok_or("@attribute needs a name and a type")?;
        if self.attributes.insert(name) < self.kinds.len() {
            return Err(SyntaxError::of(name, "two attributes have this name; rename one of them"));
        }
        self.kinds.push(kind(tokens).map_err(|fault| SyntaxError::of(name, fault))?);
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

fn kind(mut tokens: Tokens<'_>) -> Result<Kind, String> {
    let token = tokens.next()?;
    if token == Token::Open {
        return categories(tokens).map(Kind::Nominal);
    }
    let word = token.word().unwrap_or_default();
    // A range may follow a numeric type without a blank.
    match word.split(['[', '(']).next().unwrap_or_default().to_ascii_lowercase().as_str() {
        "numeric" | "real" | "integer" => Ok(Kind::Numeric),
        "string" | "date" => Ok(Kind::String),
        "relational" => {
            Err("relational (multi-instance) attributes are not supported; flatten each bag into one row, \
             as Weka's RELAGGS filter does"
                .into())
        }
        _ => Err(format!(
            "{} is no type; write numeric, string, date or {{a,b}}, and put a name with blanks in quotes",
            quote(word)
        )),
    }
}

fn categories(mut tokens: Tokens<'_>) -> Result<Categories, String> {
    let mut categories = Categories::default();
    loop {
        let (token, count) = (tokens.next()?, categories.names().len());
        if token == Token::Close {
            return Ok(categories);
        }
        let word = token.word().ok_or("the list of values is not closed; end it with } on this line")?;
        if categories.insert(word) < count {
            let word = quote(word);
            return Err(format!(
                "the value {word} is declared twice; remove one, and put a value with blanks in quotes"
            ));
        }
    }
}
