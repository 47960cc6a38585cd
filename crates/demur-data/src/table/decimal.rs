//! Reads the numbers that programs write for probabilities and scaled features: a digit, its decimals, and perhaps an
//! exponent.
//!
//! A general parser spends most of its time on finding where the digits end. Here that is known, so they are taken
//! eight at a time. The result is the nearest float, or `None`, which leaves the text to fast_float2.

const ONES: u64 = u64::from_le_bytes([1; 8]);
const ZEROS: u64 = ONES * b'0' as u64;

/// The start of a number after its sign, and whatever follows it.
type Window = [u8; 32];

/// The number in `length` bytes of `text` from `start`, whose decimal mark is `point`.
#[inline(always)]
pub(crate) fn parse(text: &[u8], start: usize, length: usize, point: u8) -> Option<f64> {
    let signed: &[u8; 33] = text.get(start..start + 33)?.first_chunk()?;
    let sign = usize::from(signed[0] == b'-');
    let (window, length) = (signed[sign..].first_chunk()?, length.wrapping_sub(sign));
    let size = match significand(window, length, point) {
        // Both numbers are exact as floats, so the division rounds once.
        Some((digits, 6)) => digits.cast_signed() as f64 / 1e6,
        Some((digits, 14)) => digits.cast_signed() as f64 / 1e14,
        Some((digits, decimals)) => divided(digits, decimals)?,
        None => with_exponent(window, length, point)?,
    };
    Some(f64::from_bits(size.to_bits() | (sign as u64) << 63))
}

#[inline(never)]
fn with_exponent(window: &Window, length: usize, point: u8) -> Option<f64> {
    let (before, sign, exponent) = match *window.get(..length)? {
        [ref before @ .., b'e' | b'E', sign, tens @ b'0'..=b'9', units @ b'0'..=b'9'] => {
            (before, sign, 10 * (tens - b'0') + (units - b'0'))
        }
        [ref before @ .., b'e' | b'E', sign, units @ b'0'..=b'9'] => (before, sign, units - b'0'),
        _ => return None,
    };
    let (digits, decimals) = significand(window, before.len(), point)?;
    match sign {
        b'-' => divided(digits, decimals + usize::from(exponent)),
        b'+' => divided(digits, decimals.checked_sub(exponent.into())?),
        _ => None,
    }
}

/// The digits as a whole number, and how many of them are decimals. Zeros are added up to 6 or 14 decimals.
#[inline(always)]
fn significand(window: &Window, length: usize, point: u8) -> Option<(u64, usize)> {
    let word = |at: usize| u64::from_le_bytes(*window[at..].first_chunk().unwrap_or(&[0; 8])) ^ ZEROS;
    let first_bytes = |count: usize| u64::MAX >> (64 - 8 * count);
    let head = |mask: u64| {
        // The mark becomes a zero, and changes places with the digit before it.
        let bytes = (word(0) ^ u64::from(point ^ b'0') << 8) & mask;
        (bytes & 0xff00 == 0).then(|| eight_digits(bytes + (bytes & 0xff) * 0xff))?
    };
    match length {
        1..=8 => Some((head(first_bytes(length))?, 6)),
        9..=16 => Some((head(u64::MAX)? * POWERS[8] + eight_digits(word(8) & first_bytes(length - 8))?, 14)),
        17..=24 => {
            let first = head(u64::MAX)? * POWERS[8] + eight_digits(word(8))?;
            let last = eight_digits(word(16) << (8 * (24 - length)))?;
            Some((first.checked_mul(POWERS[length - 16])?.checked_add(last)?, length - 2))
        }
        _ => None,
    }
}

/// The number of which each byte is a digit, if none is above 9.
#[inline(always)]
fn eight_digits(bytes: u64) -> Option<u64> {
    let pairs = (bytes.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (above_nine(bytes) == 0).then_some(fours.wrapping_mul(10_000 << 32 | 1) >> 32)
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

/// `digits` / 10^`power`, by the first step of Eisel and Lemire's method: a product with the power's reciprocal.
#[inline(always)]
fn divided(digits: u64, power: usize) -> Option<f64> {
    if digits == 0 {
        return Some(0.0);
    }
    let (&(reciprocal, scale), zeros) = (RECIPROCALS.get(power)?, digits.leading_zeros());
    let product = ((u128::from(digits << zeros) * u128::from(reciprocal)) >> 64) as u64;
    let unit = f64::from_bits(u64::from(1023 + 65 - zeros - scale) << 52);
    // Truncations leave the product up to 2 too low. That matters only halfway between two floats, where its last 9
    // bits are 0.
    (product.wrapping_add(2) & 0x1ff > 2).then(|| (product >> 1 | 1).cast_signed() as f64 * unit)
}

const POWERS: [u64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// For each power of ten, the first 64 bits of its reciprocal, and the power of two by which those are too large.
const RECIPROCALS: [(u64, u32); 128] = {
    let (mut all, mut power) = ([(0, 0); 128], 0);
    let (mut reciprocal, mut scale) = (1_u128 << 127, 63);
    while power < all.len() {
        all[power] = ((reciprocal >> 64) as u64, scale);
        reciprocal /= 10;
        scale += reciprocal.leading_zeros();
        reciprocal <<= reciprocal.leading_zeros();
        power += 1;
    }
    all
};

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    fn parse(cell: &str) -> Option<f64> {
        let text = format!("{cell}{}", "7".repeat(40));
        super::parse(text.as_bytes(), 0, cell.len(), b'.')
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(20_000))]

        #[test]
        fn a_number_is_the_standard_librarys_or_left_alone(
            cell in r"-?(0|[0-9]|[0-9]{0,2})(\.0{0,6}[0-9]{0,19})?([eE][-+]?[0-9]{0,3})?|[-+.e0-9 ]{0,8}",
        ) {
            if let Some(number) = parse(&cell) {
                prop_assert_eq!(Ok(number.to_bits()), cell.parse().map(f64::to_bits));
            }
        }
    }

    #[test]
    fn usual_spellings_are_read_and_a_tie_is_left_alone() {
        for cell in
            ["1", "-0.25", "0.0", "0.30000000000000004", "0.00012345678901234567", "1.5e-07", "2.7E+0"]
        {
            assert_eq!(parse(cell), Some(cell.parse().unwrap()), "{cell}");
        }
        // 2^53 + 1 lies halfway between two floats.
        assert_eq!(parse("9.007199254740993e+15"), None);
    }
}
