//! Reads the numbers that programs write for probabilities and scaled features: a digit, its decimals, and perhaps an
//! exponent.
//!
//! A general parser spends most of its time on finding where the digits end. Here that is known, so the digits are
//! taken eight at a time and no branch depends on them, which lets the compiler work on several numbers at once. The
//! result is the nearest float, or NaN, which leaves the text to fast_float2.

use std::ops::Range;

const ONES: u64 = u64::from_le_bytes([1; 8]);
const ZEROS: u64 = ONES * b'0' as u64;

/// The low bits of a float of this size are a whole number. That converts faster than a cast, and in vectors.
const WHOLE: f64 = (1_u64 << 52) as f64;

/// How many numbers are read together.
pub(crate) const LANES: usize = 64;

/// The powers of ten that are exact as floats.
const POWERS: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
    1e19, 1e20, 1e21, 1e22,
];

/// Sets at most [`LANES`] `numbers` to those in these `cells` of `text`, whose decimal mark is `point`.
#[inline(always)]
pub(crate) fn parse(
    text: &[u8],
    cells: impl Iterator<Item = Range<usize>> + Clone,
    point: u8,
    numbers: &mut [f64],
) {
    let has_exponents = cells.clone().take(2).all(|cell| split_exponent(&text[cell]).is_some());
    // This bounds the lengths, with less work than their maximum.
    match cells.clone().fold(0, |all, cell| all | (cell.end - cell.start).wrapping_sub(1)) {
        _ if has_exponents => parse_words::<3, true>(text, cells, point, numbers),
        ..8 => parse_words::<1, false>(text, cells, point, numbers),
        8..16 => parse_words::<2, false>(text, cells, point, numbers),
        _ => parse_words::<3, false>(text, cells, point, numbers),
    }
}

/// The length before an exponent such as `e-05`, and the power of ten by which the first 15 digits are too large.
#[inline(always)]
fn split_exponent(cell: &[u8]) -> Option<(usize, f64)> {
    let (before, &[b'e' | b'E', sign, b'0', digit @ b'0'..=b'9']) = cell.split_last_chunk()? else {
        return None;
    };
    let size = usize::from(digit - b'0');
    let power = std::hint::select_unpredictable(sign == b'-', 14 + size, 14 - size);
    Some((before.len(), *POWERS.get(power).filter(|_| (sign == b'-') | (sign == b'+'))?))
}

/// For numbers of up to `WORDS` × 8 bytes after their sign.
#[inline(always)]
fn parse_words<const WORDS: usize, const EXPONENTS: bool>(
    text: &[u8],
    cells: impl Iterator<Item = Range<usize>>,
    point: u8,
    numbers: &mut [f64],
) {
    let (mut words, mut lengths, mut signs) = ([[0; LANES]; WORDS], [0; LANES], [0; LANES]);
    let mut divisors = [if WORDS == 1 { 1e6 } else { 1e14 }; LANES];
    for (lane, cell) in (0..LANES).zip(cells) {
        let Some(bytes) = text.get(cell.start..cell.start + 8 * WORDS + 1) else { continue };
        let (sign, mut length) = (usize::from(bytes[0] == b'-'), cell.end - cell.start);
        for (words, bytes) in words.iter_mut().zip(bytes[sign..][..8 * WORDS].as_chunks().0) {
            words[lane] = u64::from_le_bytes(*bytes);
        }
        if EXPONENTS && let Some(split) = split_exponent(&text[cell]) {
            (length, divisors[lane]) = split;
        }
        (lengths[lane], signs[lane]) = (length as u64, sign as u64);
    }
    for (lane, number) in (0..LANES).zip(numbers) {
        let words: [u64; WORDS] = std::array::from_fn(|at| words[at][lane]);
        let size = unsigned(words, lengths[lane].wrapping_sub(signs[lane]), point, divisors[lane]);
        *number = f64::from_bits(size.to_bits() | signs[lane] << 63);
    }
}

/// The first `length` bytes as a number, with zeros added to fill the words. Up to 15 digits are divided by `divisor`.
#[inline(always)]
fn unsigned<const WORDS: usize>(mut words: [u64; WORDS], length: u64, point: u8, divisor: f64) -> f64 {
    let mut faults = u64::from(length.wrapping_sub(1) >= 8 * WORDS as u64);
    words[0] ^= u64::from(point ^ b'0') << 8;
    for (at, word) in words.iter_mut().enumerate() {
        let bits = length.saturating_sub(8 * at as u64).wrapping_mul(8);
        *word = (*word ^ ZEROS) & !(if bits < 64 { u64::MAX << bits } else { 0 });
        faults |= above_nine(*word);
    }
    // The mark has become a zero, and changes places with the digit before it.
    faults |= words[0] & 0xff00;
    words[0] = (words[0] & !0xffff) | (words[0] & 0xff) << 8;
    let digits = if WORDS == 1 { value(words[0]) } else { value(words[0]) * 1e8 + value(words[1]) };
    // Both are exact as floats, so the division rounds once.
    let mut size = digits / divisor;
    if WORDS == 3 {
        // The remainder is exact too. What it and the last digits add is nearly so, and if the doubt in that could
        // change the rounding, the number is left alone.
        let (remainder, rest) = (size.mul_add(-divisor, digits), value(words[2]) * 1e-8);
        let (added, doubt) =
            ((remainder + rest) * (1.0 / divisor), (remainder.abs() + rest) * (1e-14 / divisor));
        let most = size + (added + doubt);
        size += added - doubt;
        faults |= size.to_bits() ^ most.to_bits();
    }
    if faults == 0 { size } else { f64::NAN }
}

/// The number of which each byte is a digit, the first lowest.
#[inline(always)]
fn value(bytes: u64) -> f64 {
    let pairs = bytes.wrapping_mul(10).wrapping_add(bytes >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = ((pairs & 0x0000_00ff_0000_00ff) * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    f64::from_bits(((fours & 0xffff_ffff) * 10_000 + (fours >> 32)) | WHOLE.to_bits()) - WHOLE
}

/// Its lowest set bit is in the first byte that is above 9.
#[inline(always)]
fn above_nine(bytes: u64) -> u64 {
    (bytes.wrapping_add(ONES * (0x7f - 9)) | bytes) & (ONES << 7)
}

/// Where the digits that start at `at` end.
#[inline(always)]
pub(crate) fn digits_end(text: &[u8], mut at: usize) -> usize {
    while let Some(word) = text[at..].first_chunk() {
        match above_nine(u64::from_le_bytes(*word) ^ ZEROS) {
            0 => at += 8,
            found => return at + found.trailing_zeros() as usize / 8,
        }
    }
    at + text[at..].iter().take_while(|byte| byte.is_ascii_digit()).count()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    fn parse(cell: &str) -> f64 {
        let (text, mut number) = (format!("{cell}{}", "7".repeat(40)), [0.0]);
        super::parse(text.as_bytes(), std::iter::once(0..cell.len()), b'.', &mut number);
        number[0]
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(4_000))]

        #[test]
        fn a_number_is_the_standard_librarys_or_left_alone(
            cell in r"-?(0|[0-9]|[0-9]{0,2})\.0{0,6}[0-9]{0,19}([eE][-+][01][0-9])?|[-+.e0-9 ]{0,8}",
        ) {
            let number = parse(&cell);
            prop_assert!(number.is_nan() || cell.parse().map(f64::to_bits) == Ok(number.to_bits()));
        }
    }

    #[test]
    fn usual_spellings_take_the_short_way() {
        for cell in
            ["1", "-0.25", "0.0", "0.30000000000000004", "0.00012345678901234567", "1.5e-07", "2.7E+01"]
        {
            assert_eq!(parse(cell), cell.parse::<f64>().unwrap(), "{cell}");
        }
    }
}
