//! How people and their tools spell numbers, labels, lists and missing values.

use super::Decimal;

/// What is known about a column's decimal mark. It matters only for cells such as `1,234` and `1.234`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    Known(Decimal),
    /// Nothing speaks against the point, but `1,234` could still be either.
    LikelyPoint,
    Unknown,
    /// The column's first rows do not show it, and the rest of the file suggests this one, or none. A later cell
    /// that shows the other is refused, since in a shorter file it would have changed how `1.234` was read.
    Assumed(Option<Decimal>),
}

impl Mark {
    /// The byte that is surely the decimal mark wherever it stands before decimals, or else one that no text has.
    #[inline]
    pub(crate) fn point(self) -> u8 {
        match self {
            Self::Known(Decimal::Comma) | Self::Assumed(Some(Decimal::Comma)) => b',',
            Self::Unknown => 0xff,
            _ => b'.',
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum NotANumber {
    Text,
    Ambiguous,
    /// It has another decimal mark than the one that was assumed.
    OtherMark,
}

/// Whether pandas, R, Weka, a database or a spreadsheet means "no value" by this.
#[inline]
pub(crate) fn is_missing(text: &str) -> bool {
    matches!(
        text,
        "" | "?" | "NA" | "N/A" | "n/a" | "#N/A" | "<NA>" | "NaN" | "nan" | "NULL" | "null" | "\\N"
    )
}

/// The same where a number or a label is due, so that these cannot be names.
fn is_missing_value(text: &str) -> bool {
    is_missing(text)
        || ["-", "–", "—", ".", "na", "n/a", "none", "nan"].iter().any(|t| t.eq_ignore_ascii_case(text))
}

fn truth(text: &str, yes: &str, no: &str) -> Option<bool> {
    let yes = text.eq_ignore_ascii_case(yes);
    (yes || text.eq_ignore_ascii_case(no)).then_some(yes)
}

/// A number, or NaN for a missing one.
#[inline]
pub(crate) fn number(text: &str, mark: Mark) -> Result<f64, NotANumber> {
    if mark.point() == b'.'
        && let Ok(number) = fast_float2::parse(text)
    {
        return Ok(number);
    }
    formatted_number(text.trim(), mark)
}

fn formatted_number(text: &str, mark: Mark) -> Result<f64, NotANumber> {
    // Some exporters guard even a signed number against being run as a formula.
    let text = text.strip_prefix('\'').filter(|rest| rest.starts_with(['+', '-'])).unwrap_or(text);
    // Identifiers come here by the million.
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic());
    match if is_word { (None, None) } else { (read(text, Decimal::Point), read(text, Decimal::Comma)) } {
        (Some(point), Some(comma)) if point != comma => match mark {
            Mark::Known(Decimal::Point) | Mark::Assumed(Some(Decimal::Point)) => Ok(point),
            Mark::Known(Decimal::Comma) | Mark::Assumed(Some(Decimal::Comma)) => Ok(comma),
            Mark::LikelyPoint | Mark::Assumed(None) if !text.contains(',') => Ok(point),
            _ => Err(NotANumber::Ambiguous),
        },
        (Some(_), None) if mark == Mark::Assumed(Some(Decimal::Comma)) => Err(NotANumber::OtherMark),
        (None, Some(_)) if matches!(mark, Mark::Assumed(None | Some(Decimal::Point))) => {
            Err(NotANumber::OtherMark)
        }
        (Some(number), _) | (_, Some(number)) => Ok(number),
        _ if is_missing_value(text) => Ok(f64::NAN),
        _ => match truth(text, "true", "false") {
            Some(truth) => Ok(truth.into()),
            None => fast_float2::parse(text).map_err(|_| NotANumber::Text),
        },
    }
}

/// The decimal mark that `text` must have if it is a number.
pub(crate) fn evident_mark(text: &str) -> Option<Decimal> {
    memchr::memchr2(b'.', b',', text.as_bytes())?;
    match (read(text.trim(), Decimal::Point), read(text.trim(), Decimal::Comma)) {
        (Some(_), None) => Some(Decimal::Point),
        (None, Some(_)) => Some(Decimal::Comma),
        _ => None,
    }
}

/// Reads a number as a spreadsheet shows it: with thousands in groups, a typographic minus or a per cent sign.
fn read(text: &str, decimal: Decimal) -> Option<f64> {
    let (mark, other) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let (text, shift) = text.strip_suffix('%').map_or((text, 0), |rest| (rest.trim_end(), -2));
    let (text, negative) = match text.strip_prefix(['-', '−']) {
        Some(rest) => (rest, true),
        None => (text.strip_prefix('+').unwrap_or(text), false),
    };
    let (text, exponent) = match text.split_once(['e', 'E']) {
        Some((text, exponent)) => (text, exponent.parse::<i16>().ok()?.into()),
        None => (text, 0_i32),
    };
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    let groups = whole.split([other, ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’']);
    let mut sizes = groups.clone().map(str::len);
    let first = sizes.next()?;
    let grouped = (1..=3).contains(&first) && !whole.starts_with('0') && sizes.all(|size| size == 3);
    if first != whole.len() && !grouped {
        return None;
    }
    // The digits and a power of ten are parsed at once, so that 93% is exactly what 0.93 is.
    let mut plain = [0; 64];
    let mut length = 0;
    for digit in groups.flat_map(str::bytes).chain(fraction.bytes()) {
        *plain.get_mut(length)? = digit.is_ascii_digit().then_some(digit)?;
        length += 1;
    }
    let mut power = itoa::Buffer::new();
    for byte in [b'e'].into_iter().chain(power.format(exponent + shift - fraction.len() as i32).bytes()) {
        *plain.get_mut(length)? = byte;
        length += 1;
    }
    fast_float2::parse(&plain[..length]).ok().map(|number: f64| if negative { -number } else { number })
}

/// A label's value, which may be missing, or `None` if `text` is no such thing.
#[inline]
pub(crate) fn label(text: &str) -> Option<Option<bool>> {
    match text.as_bytes() {
        b"0" | b"0.0" | b"False" | b"false" => Some(Some(false)),
        b"1" | b"1.0" | b"True" | b"true" => Some(Some(true)),
        _ => match truth(text.trim(), "yes", "no") {
            Some(truth) => Some(Some(truth)),
            // With the mark open, 1.000 would be ambiguous; but only one reading is a label.
            None => [Decimal::Point, Decimal::Comma]
                .into_iter()
                .find_map(|decimal| numeric_label(number(text, Mark::Known(decimal)).ok()?)),
        },
    }
}

#[inline]
pub(crate) fn numeric_label(number: f64) -> Option<Option<bool>> {
    // Which of them it is cannot be foreseen, so it is looked up.
    let position =
        usize::from(number == 0.0) + 2 * usize::from(number == 1.0) + 3 * usize::from(number.is_nan());
    [None, Some(Some(false)), Some(Some(true)), Some(None)][position % 4]
}

/// Whether a spreadsheet could run `text` as a formula, now or once its leading apostrophes are gone.
/// The writer puts one more apostrophe before just such text, and the reader takes one off just there.
pub(crate) fn is_formula_like(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    bare.starts_with(['=', '+', '-', '@', '\t', '\r']) && !fast_float2::parse(bare).is_ok_and(f64::is_finite)
}

/// The shortest digits that read back as `number`, without a needless `.0`.
pub(crate) fn digits(number: f64, buffer: &mut zmij::Buffer) -> &str {
    let digits = buffer.format(number);
    digits.strip_suffix(".0").unwrap_or(digits)
}

/// Blanks of every kind, and the invisible marks that come with pasted text.
pub(crate) fn is_padding(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{feff}' | '\u{200b}')
}
