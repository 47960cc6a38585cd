use std::fmt::{self, Display, Write};

use crate::arff::tokens::ends_word;
use crate::arff::{AttributeKind, Header, Row, Value};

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
    /// Adds `row`, whose values must suit their attributes, and a newline to `text`.
    pub(crate) fn write_row(&self, row: &Row<'_>, text: &mut String) {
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
            match (&self.attributes[*index].kind, value) {
                (_, Value::Number(number)) => {
                    let mut buffer = zmij::Buffer::new();
                    let digits = buffer.format(*number);
                    text.push_str(digits.strip_suffix(".0").unwrap_or(digits));
                }
                (AttributeKind::Nominal(all), Value::Category(position)) => {
                    _ = write!(text, "{}", Word(&all.names()[*position]));
                }
                (_, Value::Text(word)) => _ = write!(text, "{}", Word(word)),
                _ => text.push('?'),
            }
        }
        text.push_str(if row.sparse { "}\n" } else { "\n" });
    }
}
