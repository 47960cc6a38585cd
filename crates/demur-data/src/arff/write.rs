use std::fmt::{self, Display, Write};

use crate::arff::error::excerpt;
use crate::arff::tokens::ends_word;
use crate::arff::{AttributeKind, Error, Header, Row, Value};

/// A name or a value, in quotes if it would not be read back without them.
struct Word<'a>(&'a str);

impl Display for Word<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let awkward = |byte| ends_word(byte) || byte == b'\\' || !byte.is_ascii();
        if !matches!(self.0, "" | "?" | "NaN") && !self.0.bytes().any(awkward) {
            return f.write_str(self.0);
        }
        f.write_char('\'')?;
        for character in self.0.chars() {
            match character {
                '\'' | '"' | '\\' => write!(f, "\\{character}")?,
                '\n' => f.write_str("\\n")?,
                '\r' => f.write_str("\\r")?,
                '\t' => f.write_str("\\t")?,
                ..' ' => write!(f, "\\{:03o}", u32::from(character))?,
                _ => f.write_char(character)?,
            }
        }
        f.write_char('\'')
    }
}

impl Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "@relation {}\n", Word(&self.relation))?;
        for attribute in &self.attributes {
            write!(f, "@attribute {} ", Word(&attribute.name))?;
            match &attribute.kind {
                AttributeKind::Numeric => writeln!(f, "numeric")?,
                AttributeKind::String => writeln!(f, "string")?,
                AttributeKind::Date => writeln!(f, "date")?,
                AttributeKind::Nominal(categories) => {
                    let words: Vec<_> =
                        categories.names().iter().map(|name| Word(name).to_string()).collect();
                    writeln!(f, "{{{}}}", words.join(","))?;
                }
            }
        }
        writeln!(f, "\n@data")
    }
}

impl Header {
    /// Adds `row` and a newline to `text`. It is an error if a value does not suit its attribute.
    pub fn write_row(&self, row: &Row<'_>, text: &mut String) -> Result<(), Error> {
        let in_order = row.values.is_sorted_by(|(a, _), (b, _)| a < b);
        let in_range = row.values.last().is_none_or(|(last, _)| *last < self.attributes.len());
        if !(in_order && in_range && (row.sparse || row.values.len() == self.attributes.len())) {
            return Err(Error::new(
                "a row needs its attributes in order, and all of them unless it is sparse",
            ));
        }
        if row.sparse {
            text.push('{');
        }
        // Writing to a String cannot fail.
        for (count, (index, value)) in row.values.iter().enumerate() {
            if count > 0 {
                text.push(',');
            }
            if row.sparse {
                _ = write!(text, "{index} ");
            }
            let attribute = &self.attributes[*index];
            match (&attribute.kind, value) {
                (_, Value::Missing) => text.push('?'),
                (AttributeKind::Numeric, Value::Number(number)) if number.is_finite() => {
                    let mut buffer = zmij::Buffer::new();
                    let digits = buffer.format_finite(*number);
                    text.push_str(digits.strip_suffix(".0").unwrap_or(digits));
                }
                (AttributeKind::Nominal(all), Value::Category(position)) if *position < all.names().len() => {
                    _ = write!(text, "{}", Word(&all.names()[*position]));
                }
                (AttributeKind::String | AttributeKind::Date, Value::Text(word)) => {
                    _ = write!(text, "{}", Word(word));
                }
                _ => {
                    let message = format!("{} does not suit the attribute", excerpt(&format!("{value:?}")));
                    return Err(Error::new(message).of(&attribute.name));
                }
            }
        }
        if row.sparse {
            text.push('}');
        }
        if let Some(weight) = row.weight {
            _ = write!(text, ",{{{weight}}}");
        }
        text.push('\n');
        Ok(())
    }
}
