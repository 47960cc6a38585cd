//! A table of text, written as Markdown or LaTeX. The page shows the same table.

use std::fmt::Write;

use crate::results::{Rule, rule_title};
use crate::words::printable;

/// More rows than this do not fit on a page, so LaTeX gets a `longtable`.
const ROWS_ON_A_PAGE: usize = 45;
/// A `longtable` cannot be scaled, so one with more letters than this across gets smaller type.
const LETTERS_ACROSS: usize = 108;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    /// A name that says what the row is about.
    Key,
    Number,
    /// Running text, which may wrap.
    Prose,
}

#[derive(Clone, Debug)]
pub(crate) struct Column {
    /// A heading shared with the neighbours that have the same one. It may be empty.
    pub(crate) group: String,
    pub(crate) title: String,
    pub(crate) kind: Kind,
}

#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub(crate) name: String,
    pub(crate) title: String,
    pub(crate) note: String,
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: Vec<Vec<String>>,
    /// Whether a finding rests on it, so that the page shows it unasked.
    pub(crate) shown: bool,
}

impl Table {
    pub(crate) fn new(name: impl Into<String>, title: impl AsRef<str>, note: impl AsRef<str>) -> Self {
        let (title, note) = (printable(title.as_ref()), printable(note.as_ref()));
        Self { name: name.into(), title, note, columns: vec![], rows: vec![], shown: false }
    }

    pub(crate) fn shown(self) -> Self {
        Self { shown: true, ..self }
    }

    pub(crate) fn keys(self, titles: &[&str]) -> Self {
        self.with("", titles, Kind::Key)
    }

    pub(crate) fn numbers(self, group: &str, titles: &[&str]) -> Self {
        self.with(group, titles, Kind::Number)
    }

    /// The same columns for each of these rules, under its name.
    pub(crate) fn numbers_by_rule(mut self, rules: impl IntoIterator<Item = Rule>, titles: &[&str]) -> Self {
        for rule in rules {
            self = self.numbers(&rule_title(rule), titles);
        }
        self
    }

    pub(crate) fn prose(self, title: &str) -> Self {
        self.with("", &[title], Kind::Prose)
    }

    fn with(mut self, group: &str, titles: &[&str], kind: Kind) -> Self {
        let column = |title: &&str| Column { group: printable(group), title: printable(title), kind };
        self.columns.extend(titles.iter().map(column));
        self
    }

    /// Adds a row, given as runs of cells.
    pub(crate) fn push(&mut self, runs: &[&[String]]) {
        let row: Vec<_> = runs.iter().copied().flatten().map(|cell| printable(cell)).collect();
        debug_assert_eq!(row.len(), self.columns.len(), "{}", self.name);
        self.rows.push(row);
    }

    /// Drops the columns that are empty all the way down, such as PAR's in a run without it.
    pub(crate) fn prune(&mut self) {
        for at in (0..self.columns.len()).rev() {
            if self.rows.iter().all(|row| row[at].is_empty()) {
                self.columns.remove(at);
                self.rows.iter_mut().for_each(|row| drop(row.remove(at)));
            }
        }
    }

    /// The shared headings with the number of columns under each, or nothing if there are none.
    pub(crate) fn groups(&self) -> Vec<(&str, usize)> {
        let any = self.columns.iter().any(|column| !column.group.is_empty());
        let runs = self.columns.chunk_by(|a, b| a.group == b.group).filter(|_| any);
        runs.map(|run| (run[0].group.as_str(), run.len())).collect()
    }

    /// The rows as they are printed: a leading key that repeats the one above is left blank.
    pub(crate) fn printed_rows(&self) -> Vec<Vec<&str>> {
        let keys = self.columns.iter().take_while(|column| column.kind == Kind::Key).count();
        let above = [None].into_iter().chain(self.rows.iter().map(Some));
        let printed = self.rows.iter().zip(above).map(|(row, above)| {
            let same = above.map_or(0, |above| (0..keys).take_while(|&at| row[at] == above[at]).count());
            row.iter().enumerate().map(|(at, cell)| if at < same { "" } else { cell.as_str() }).collect()
        });
        printed.collect()
    }

    pub(crate) fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let heading = |column: &Column| match column.group.as_str() {
            "" => markdown(&column.title),
            group => markdown(&format!("{group}: {}", column.title)),
        };
        let rule = |column: &Column| if column.kind == Kind::Number { "---:" } else { "---" }.to_owned();
        let mut text = format!("### {}\n\n{}\n\n", markdown(&self.title), markdown(&self.note));
        text += &line(self.columns.iter().map(heading).collect());
        text += &line(self.columns.iter().map(rule).collect());
        text.extend(self.rows.iter().map(|row| line(row.iter().map(|cell| markdown(cell)).collect())));
        text
    }

    pub(crate) fn latex(&self) -> String {
        let line = |cells: Vec<String>| format!("{} \\\\\n", cells.join(" & "));
        let align = |column: &Column| match column.kind {
            Kind::Key => "l",
            Kind::Number => "r",
            Kind::Prose => "p{0.25\\linewidth}",
        };
        let aligns: String = self.columns.iter().map(align).collect();

        let mut head = "\\toprule\n".to_owned();
        let (mut spans, mut rules, mut start) = (vec![], String::new(), 1);
        for (group, width) in self.groups() {
            spans.push(format!("\\multicolumn{{{width}}}{{c}}{{{}}}", latex(group)));
            if !group.is_empty() {
                let _ = write!(rules, "\\cmidrule(lr){{{start}-{}}}", start + width - 1);
            }
            start += width;
        }
        if !spans.is_empty() {
            head += &(line(spans) + &rules + "\n");
        }
        head += &(line(self.columns.iter().map(|column| latex(&column.title)).collect()) + "\\midrule\n");

        let rows = self.printed_rows();
        let blocks = rows.iter().any(|row| row[0].is_empty());
        let mut body = String::new();
        for (index, row) in rows.iter().enumerate() {
            if blocks && index > 0 && !row[0].is_empty() {
                body += "\\addlinespace\n";
            }
            body += &line(row.iter().map(|cell| latex(cell)).collect());
        }

        let caption =
            format!("\\caption{{{}. {}}}\\label{{tab:{}}}", latex(&self.title), latex(&self.note), self.name);
        if rows.len() > ROWS_ON_A_PAGE {
            let letters = |(at, column): (usize, &Column)| {
                let cells = self.rows.iter().map(|row| &row[at]).chain([&column.title]);
                cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
            };
            let wide = self.columns.iter().enumerate().map(letters).sum::<usize>() > LETTERS_ACROSS;
            let size = if wide { "tiny" } else { "scriptsize" };
            format!(
                "% Needs \\usepackage{{booktabs,longtable}}.\n{{\\{size}\\setlength{{\\tabcolsep}}{{2pt}}\n\
                 \\begin{{longtable}}{{{aligns}}}\n\
                 {caption} \\\\\n{head}\\endfirsthead\n{head}\\endhead\n{body}\\bottomrule\n\\end{{longtable}}}}\n"
            )
        } else {
            format!(
                "% Needs \\usepackage{{booktabs,graphicx}}.\n\\begin{{table}}\n\\centering\n{caption}\n\
                 \\smallskip\\footnotesize\\setlength{{\\tabcolsep}}{{3pt}}\n\
                 \\resizebox{{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}}{{!}}{{%\n\
                 \\begin{{tabular}}{{{aligns}}}\n{head}{body}\\bottomrule\n\\end{{tabular}}}}\n\\end{{table}}\n"
            )
        }
    }
}

/// A paragraph that Markdown shows as it is, even if it opens like a list, a quotation or code.
pub(crate) fn markdown_paragraph(text: &str) -> String {
    let mut escaped = markdown(printable(text).trim_start());
    let digits = escaped.bytes().take_while(u8::is_ascii_digit).count();
    let openers: &[char] = if digits == 0 { &['-', '+', '>'] } else { &['.', ')'] };
    if escaped[digits..].starts_with(openers) {
        escaped.insert(digits, '\\');
    }
    escaped + "\n"
}

/// Text that Markdown shows as it is.
fn markdown(text: &str) -> String {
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

/// Text that LaTeX sets as it is. The report's own symbols become commands that need no package.
fn latex(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        match letter {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => escaped.extend(['\\', letter]),
            // At the start of a row, these would be read as arguments of the line break before it.
            '[' | ']' | '*' => escaped.extend(['{', letter, '}']),
            '-' if escaped.ends_with('-') => escaped += "{}-",
            '\\' => escaped += "\\textbackslash{}",
            '~' => escaped += "\\textasciitilde{}",
            '^' => escaped += "\\textasciicircum{}",
            '<' => escaped += "\\textless{}",
            '>' => escaped += "\\textgreater{}",
            '|' => escaped += "\\textbar{}",
            '\u{a0}' => escaped += "~",
            '\u{fffd}' => escaped += "?",
            '−' => escaped += "$-$",
            '±' => escaped += "$\\pm$",
            '×' => escaped += "$\\times$",
            'β' => escaped += "$\\beta$",
            'χ' => escaped += "$\\chi$",
            '²' => escaped += "$^2$",
            _ => escaped.push(letter),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table() -> Table {
        let mut table =
            Table::new("t", "Title", "Note").keys(&["Data set", "Noise"]).numbers("SEP", &["Loss"]);
        table.push(&[&["[a|b_c]\n<i>50%".into(), String::new(), "−1.0".into()]]);
        table.push(&[&["[a|b_c]\n<i>50%".into(), String::new(), "2.0".into()]]);
        table.prune();
        table
    }

    #[test]
    fn markdown_keeps_names_as_text() {
        let expected = "| Data set | SEP: Loss |\n| --- | ---: |\n| \\[a\\|b\\_c\\] &lt;i>50% | −1.0 |\n";
        assert!(table().markdown().contains(expected), "{}", table().markdown());
    }

    #[test]
    fn a_paragraph_does_not_become_a_list() {
        let paragraphs = ["- a", "    > a", "12. a", "12 a-b"].map(markdown_paragraph);
        assert_eq!(paragraphs, ["\\- a\n", "\\> a\n", "12\\. a\n", "12 a-b\n"]);
    }

    #[test]
    fn latex_keeps_names_as_text() {
        let expected = "\\cmidrule(lr){2-2}\nData set & Loss \\\\\n\\midrule\n\
                        {[}a\\textbar{}b\\_c{]} \\textless{}i\\textgreater{}50\\% & $-$1.0 \\\\\n & 2.0 \\\\\n";
        assert!(table().latex().contains(expected), "{}", table().latex());
    }
}
