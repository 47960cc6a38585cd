//! Tables as LaTeX floats that fit an article of one column or two.

use std::fmt::Write;

use super::model::{Cell, Column, Kind, Table};

/// A longer table is continued in another float. A `longtable` would not work in two columns.
const MAX_LINES: usize = 40;
/// A table with more letters across than this spans both columns of a page that has two.
const LETTERS_IN_A_COLUMN: usize = 56;
/// A longer heading of a column is set on two lines.
const LONGEST_HEADING: usize = 9;

impl Table {
    pub(crate) fn latex(&self) -> String {
        // A first key that many rows share, such as the loss, becomes a line above them, to save its width.
        let blocks = self.rows.chunk_by(|a, b| a[0] == b[0]).count();
        let skipped = usize::from(self.leading_keys() >= 2 && 2 * blocks <= self.rows.len());
        let letters = |at: usize| {
            let heading = heading_lines(&self.columns[at].title).into_iter();
            let cells = self.rows.iter().map(|row| row[at].text.as_str()).chain(heading);
            cells.map(|cell| cell.chars().count() + 1).max().unwrap_or(0)
        };
        let is_wide = (skipped..self.columns.len()).map(letters).sum::<usize>() > LETTERS_IN_A_COLUMN;
        let float = if is_wide { "table*" } else { "table" };

        let mut text = "% Needs \\usepackage{booktabs,graphicx}.\n".to_owned();
        let floats = (self.rows.len() + skipped * blocks).div_ceil(MAX_LINES);
        for (index, rows) in self.rows.chunks(self.rows.len().div_ceil(floats)).enumerate() {
            let (title, note) = (escape(&self.title), escape(&self.note));
            let caption = match index {
                0 => format!("{{{title}. {note}}}\\label{{tab:{}}}", self.name),
                _ => format!("{{{title}, continued.}}"),
            };
            let tabular = Self { rows: rows.to_vec(), ..self.clone() }.tabular(skipped);
            let _ = write!(
                text,
                "\\begin{{{float}}}[tp]\n\\centering\n\\caption{caption}\n\
                 \\smallskip\\footnotesize\\setlength{{\\tabcolsep}}{{3pt}}\n\
                 \\resizebox{{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}}{{!}}{{%\n\
                 {tabular}}}\n\\end{{{float}}}\n"
            );
        }
        text
    }

    /// With `skipped` at 1, the first column becomes lines of their own.
    fn tabular(&self, skipped: usize) -> String {
        let line = |cells: Vec<String>| format!("{} \\\\\n", cells.join(" & "));
        let columns = &self.columns[skipped..];
        let align = |column: &Column| match column.kind {
            Kind::Key => "l",
            Kind::Number => "r",
            Kind::Prose => "p{0.2\\linewidth}",
        };
        let mut text =
            format!("\\begin{{tabular}}{{{}}}\n\\toprule\n", columns.iter().map(align).collect::<String>());

        let (mut spans, mut rules, mut start) = (vec![], String::new(), 1);
        for run in columns.chunk_by(|a, b| a.group == b.group) {
            spans.push(format!("\\multicolumn{{{}}}{{c}}{{{}}}", run.len(), escape(&run[0].group)));
            if !run[0].group.is_empty() {
                let _ = write!(rules, "\\cmidrule(lr){{{start}-{}}}", start + run.len() - 1);
            }
            start += run.len();
        }
        if !rules.is_empty() {
            text += &(line(spans) + &rules + "\n");
        }
        let heading = |column: &Column| match heading_lines(&column.title)[..] {
            [first, second] => {
                let side = if column.kind == Kind::Number { 'r' } else { 'l' };
                format!("\\shortstack[{side}]{{{}\\\\{}}}", escape(first), escape(second))
            }
            _ => escape(&column.title),
        };
        text += &(line(columns.iter().map(heading).collect()) + "\\midrule\n");

        let cell = |cell: &Cell| {
            if cell.bold { format!("\\textbf{{{}}}", escape(&cell.text)) } else { escape(&cell.text) }
        };
        for (index, row) in self.printed_rows().iter().enumerate() {
            if skipped == 1 && !row[0].text.is_empty() {
                text += if index > 0 { "\\addlinespace\n" } else { "" };
                let (span, key) = (columns.len(), cell(&row[0]));
                text += &line(vec![format!("\\multicolumn{{{span}}}{{l}}{{\\emph{{{key}}}}}")]);
            }
            text += &line(row[skipped..].iter().map(cell).collect());
        }
        text + "\\bottomrule\n\\end{tabular}"
    }
}

/// A long heading is broken at the space nearest to its middle.
fn heading_lines(title: &str) -> Vec<&str> {
    let spaces = title.match_indices(' ').map(|(at, _)| at).filter(|_| title.len() > LONGEST_HEADING);
    match spaces.min_by_key(|at| at.abs_diff(title.len() / 2)) {
        Some(at) => vec![&title[..at], &title[at + 1..]],
        None => vec![title],
    }
}

/// Text that LaTeX sets as it is. The report's own symbols become commands that need no package.
fn escape(text: &str) -> String {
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
            '•' => escaped += "$\\bullet$",
            '◦' => escaped += "$\\circ$",
            '×' => escaped += "$\\times$",
            'β' => escaped += "$\\beta$",
            'χ' => escaped += "$\\chi$",
            '²' => escaped += "$^2$",
            _ => escaped.push(letter),
        }
    }
    escaped
}
