//! Tables and paragraphs as Markdown.

use super::model::{Cell, Column, Kind, Table};
use crate::words::printable;

impl Table {
    pub(crate) fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let heading = |column: &Column| match column.group.as_str() {
            "" => escape(&column.title),
            group => escape(&format!("{group}: {}", column.title)),
        };
        let rule = |column: &Column| if column.kind == Kind::Number { "---:" } else { "---" }.to_owned();
        let cell =
            |cell: &Cell| if cell.bold { format!("**{}**", escape(&cell.text)) } else { escape(&cell.text) };
        let mut text = format!("### {}\n\n{}\n", escape(&self.title), markdown_paragraph(&self.note));
        text += &line(self.columns.iter().map(heading).collect());
        text += &line(self.columns.iter().map(rule).collect());
        text.extend(self.rows.iter().map(|row| line(row.iter().map(cell).collect())));
        text
    }
}

/// A paragraph that Markdown shows as it is, even if it opens like a list, a quotation or code.
pub(crate) fn markdown_paragraph(text: &str) -> String {
    let mut escaped = escape(printable(text).trim_start());
    let digits = escaped.bytes().take_while(u8::is_ascii_digit).count();
    let openers: &[char] = if digits == 0 { &['-', '+', '>'] } else { &['.', ')'] };
    if escaped[digits..].starts_with(openers) {
        escaped.insert(digits, '\\');
    }
    escaped + "\n"
}

/// Text that Markdown shows as it is.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        match letter {
            '<' => escaped += "&lt;",
            '&' => escaped += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' => escaped.extend(['\\', letter]),
            _ => escaped.push(letter),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paragraph_does_not_become_a_list() {
        let paragraphs = ["- a", "    > a", "12. a", "12 a-b"].map(markdown_paragraph);
        assert_eq!(paragraphs, ["\\- a\n", "\\> a\n", "12\\. a\n", "12 a-b\n"]);
    }
}
