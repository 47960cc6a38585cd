//! Rows that stay the text that they were written as, with where each cell lies in it.

use std::ops::Range;
use std::sync::Arc;

use crate::table::cell::Cell;
use crate::table::decimal;
use crate::table::spelling::Mark;

/// What the syntax around a cell's text says of it.
#[derive(Clone, Copy)]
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
    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len()
    }

    #[inline]
    pub(crate) fn is(self, token: Token) -> bool {
        self.length >> Self::LENGTH_BITS == token as u32
    }

    /// Whether it is a number of JSON that 64 bits are sure to hold.
    #[inline]
    pub(crate) fn is_number(self) -> bool {
        self.is(Token::Float) | (self.is(Token::Integer) & (self.len() <= 18))
    }

    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub(crate) fn of(self, text: &str) -> &str {
        &text[self.range()]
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
    #[inline(always)]
    pub(crate) fn get(&self, row: usize, column: usize) -> Cell<'_> {
        self.cell(self.spans[row * self.marks.len() + column], column)
    }

    #[inline(always)]
    pub(crate) fn cell(&self, span: Span, column: usize) -> Cell<'_> {
        let text = span.of(&self.text);
        if span.is(Token::Bare) || span.is(Token::Quoted) {
            Cell::Written { text, quoted: span.is(Token::Quoted), mark: self.marks[column] }
        } else if span.is(Token::Float) {
            Cell::Number(fast_float2::parse(text).unwrap_or(f64::NAN))
        } else if span.is(Token::Integer)
            && let Ok(number) = text.parse()
        {
            Cell::Integer(number)
        } else if span.is(Token::Null) {
            Cell::Missing
        } else {
            // A hash of 64 bits or more keeps its digits in this way too.
            Cell::Text(text)
        }
    }

    pub(crate) fn column(&self, column: usize) -> impl Iterator<Item = Span> {
        self.spans.iter().skip(column).step_by(self.marks.len()).copied()
    }

    /// The cells of these columns, row by row.
    fn spans(&self, columns: &[usize]) -> Vec<Span> {
        let runs =
            Vec::from_iter(columns.chunk_by(|&a, &b| a + 1 == b).map(|run| run[0]..run[0] + run.len()));
        let mut spans = Vec::with_capacity(self.lines.len() * columns.len());
        for row in self.spans.chunks(self.marks.len().max(1)) {
            runs.iter().for_each(|run| spans.extend_from_slice(&row[run.clone()]));
        }
        spans
    }

    pub(super) fn plain_labels(&self, columns: &[usize]) -> Vec<Option<Option<bool>>> {
        self.spans(columns).iter().map(|span| span.plain_label(&self.text)).collect()
    }

    pub(super) fn plain_numbers(&self, columns: &[usize]) -> Vec<f64> {
        let points = columns.iter().map(|&column| self.marks[column].point());
        let point =
            points.reduce(|all, own| if all == own { all } else { Mark::Unknown.point() }).unwrap_or(0);
        pulp::Arch::new().dispatch(Numbers { text: self.text.as_bytes(), spans: &self.spans(columns), point })
    }
}

/// The parsing of these cells, as a job that is compiled for each set of vector instructions.
struct Numbers<'a> {
    text: &'a [u8],
    spans: &'a [Span],
    point: u8,
}

impl pulp::WithSimd for Numbers<'_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> Vec<f64> {
        let Self { text, spans, point } = self;
        let mut numbers = vec![0.0; spans.len()];
        for (numbers, spans) in numbers.chunks_mut(decimal::LANES).zip(spans.chunks(decimal::LANES)) {
            decimal::parse(text, spans.iter().map(|span| span.range()), point, numbers);
            if point == b'.' && numbers.iter().fold(false, |any, number| any | number.is_nan()) {
                parse_others(text, spans, numbers);
            }
        }
        numbers
    }
}

/// Reads the numbers that are still NaN, if they are plain in any way.
#[inline(never)]
fn parse_others(text: &[u8], spans: &[Span], numbers: &mut [f64]) {
    for (number, span) in numbers.iter_mut().zip(spans).filter(|(number, _)| number.is_nan()) {
        *number = fast_float2::parse(&text[span.range()]).unwrap_or(f64::NAN);
    }
}
