//! The usual cells of a dense row, read without the tokenizer: numbers and one-letter categories between commas.

use crate::arff::Kind;
use crate::table::cells::Entries;

/// With at most this many digits, a number and its power of ten are exact, so their quotient is rounded rightly.
const EXACT_DIGITS: usize = 15;
const POWERS: [f64; EXACT_DIGITS + 1] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// Adds values from `index` on for as long as `text` goes on with such cells, and gives the bytes that they take.
pub(super) fn plain_values(kinds: &[Kind], index: &mut usize, text: &[u8], row: &mut Entries) -> usize {
    let Some(mut rest) = text.strip_prefix(b",") else { return 0 };
    for kind in &kinds[*index..] {
        let found = match (kind, rest) {
            (Kind::Numeric, _) => short_decimal(rest).or_else(|| any_number(rest)),
            (Kind::Nominal(categories), &[letter, b',', ..]) if letter.is_ascii_alphanumeric() => {
                categories.position_of_byte(letter).map(|position| (f64::from(position as u32), 1))
            }
            _ => None,
        };
        let Some((value, length)) = found else { break };
        row.push(*index, value);
        *index += 1;
        rest = &rest[length + 1..];
    }
    // The last comma is left for the tokenizer, which looks out for a second.
    text.len() - rest.len() - 1
}

/// A number such as `-0.25` before a comma, and its length. The sign takes no branch, since it cannot be predicted.
#[inline]
fn short_decimal(text: &[u8]) -> Option<(f64, usize)> {
    let negative = *text.first()? == b'-';
    let (mut at, mut mantissa) = (usize::from(negative), 0_i64);
    let mut digits = |at: &mut usize| {
        let start = *at;
        while let Some(digit @ 0..=9) = text.get(*at).map(|byte| byte.wrapping_sub(b'0')) {
            mantissa = mantissa.wrapping_mul(10).wrapping_add(digit.into());
            *at += 1;
        }
        *at - start
    };
    let whole = digits(&mut at);
    at += usize::from(text.get(at) == Some(&b'.'));
    let decimals = digits(&mut at);
    if text.get(at) != Some(&b',') || !(1..=EXACT_DIGITS).contains(&(whole + decimals)) {
        return None;
    }
    let size = mantissa as f64 / POWERS[decimals];
    Some((f64::from_bits(size.to_bits() | u64::from(negative) << 63), at))
}

fn any_number(text: &[u8]) -> Option<(f64, usize)> {
    let parsed = fast_float2::parse_partial::<f64, _>(text).ok();
    parsed.filter(|&(number, length)| number.is_finite() && text.get(length) == Some(&b','))
}
