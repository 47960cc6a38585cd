//! Rows that stay the text that they were written as, with where each cell lies in it.

use std::ops::Range;
use std::sync::Arc;

use crate::table::cell::Cell;
use crate::table::decimal;
use crate::table::spelling::Mark;

/// What the syntax around a cell's text says of it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Token {
    Bare,
    Quoted,
    /// This and the rest are JSON's.
    String,
    Integer,
    Float,
    Null,
}

/// Where a cell's text lies.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    start: u32,
    /// The token is in the top bits. The limit on lines keeps lengths far below them.
    length: u32,
}

impl Span {
    const LENGTH_BITS: u32 = 29;

    #[inline]
    pub(crate) fn new(range: Range<usize>, token: Token) -> Self {
        let length = (range.end - range.start) as u32 | (token as u32) << Self::LENGTH_BITS;
        Self { start: range.start as u32, length }
    }

    #[inline]
    fn len(self) -> usize {
        (self.length % (1 << Self::LENGTH_BITS)) as usize
    }

    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub(crate) fn token(self) -> Token {
        use Token::*;
        [Bare, Quoted, String, Integer, Float, Null, Null, Null][(self.length >> Self::LENGTH_BITS) as usize]
    }

    #[inline]
    pub(crate) fn of(self, text: &str) -> &str {
        &text[self.start as usize..][..self.len()]
    }

    /// The cell's number if it is plainly written, and else NaN.
    #[inline(always)]
    pub(crate) fn plain_number(self, text: &str, point: u8) -> f64 {
        decimal::parse(text.as_bytes(), self.start as usize, self.len(), point)
            .unwrap_or_else(|| self.any_float(text, point))
    }

    #[inline(never)]
    fn any_float(self, text: &str, point: u8) -> f64 {
        if point == b'.' { fast_float2::parse(self.of(text)).unwrap_or(f64::NAN) } else { f64::NAN }
    }

    /// The cell as a label's value, if it is `0`, `1`, `?` or empty. Which of them is as good as random, so no branch
    /// depends on it.
    #[inline(always)]
    pub(crate) fn plain_label(self, text: &str) -> Option<Option<bool>> {
        static LABELS: [Option<Option<bool>>; 256] = {
            let mut labels = [None; 256];
            labels[b'0' as usize] = Some(Some(false));
            labels[b'1' as usize] = Some(Some(true));
            labels[b'?' as usize] = Some(None);
            labels
        };
        let first = text.as_bytes().get(self.start as usize).filter(|_| self.len() <= 1)?;
        LABELS[usize::from(std::hint::select_unpredictable(self.is_empty(), b'?', *first))]
    }
}

pub(crate) struct Written {
    pub(crate) text: String,
    /// Row by row, one for each column.
    pub(crate) spans: Vec<Span>,
    /// For each column.
    pub(crate) marks: Arc<[Mark]>,
    pub(crate) lines: Vec<u64>,
}

impl Written {
    #[inline]
    pub(crate) fn get(&self, row: usize, column: usize) -> Cell<'_> {
        self.cell(self.spans[row * self.marks.len() + column], column)
    }

    #[inline]
    pub(crate) fn cell(&self, span: Span, column: usize) -> Cell<'_> {
        let text = span.of(&self.text);
        match span.token() {
            token @ (Token::Bare | Token::Quoted) => {
                Cell::Written { text, quoted: token == Token::Quoted, mark: self.marks[column] }
            }
            Token::String => Cell::Text(text),
            // A hash of 64 bits or more keeps its digits as text.
            Token::Integer => text.parse().map_or(Cell::Text(text), Cell::Integer),
            Token::Float => Cell::Number(span.plain_number(&self.text, b'.')),
            Token::Null => Cell::Missing,
        }
    }

    pub(crate) fn column(&self, column: usize) -> impl Iterator<Item = Span> {
        self.spans.iter().skip(column).step_by(self.marks.len()).copied()
    }

    /// What `read` makes of the cells in these columns, row by row. It is given the text and the decimal mark too.
    #[inline(always)]
    pub(super) fn gather<T>(&self, columns: &[usize], read: impl Fn(Span, &str, u8) -> T) -> Vec<T> {
        // Neighbouring columns with one mark are read as one slice.
        let runs = columns.chunk_by(|&a, &b| a + 1 == b && self.marks[a].point() == self.marks[b].point());
        let runs = Vec::from_iter(runs.map(|run| (run[0]..run[0] + run.len(), self.marks[run[0]].point())));
        let (text, mut values) = (self.text.as_str(), Vec::with_capacity(self.lines.len() * columns.len()));
        for spans in self.spans.chunks(self.marks.len().max(1)) {
            for &(ref run, point) in &runs {
                values.extend(spans[run.clone()].iter().map(|&span| read(span, text, point)));
            }
        }
        values
    }
}
