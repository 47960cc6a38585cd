//! The shortest digits of floats from 0.00001 to 10, such as probabilities, for several at once.
//!
//! They are those that zmij gives, by the same rule (Schubfach): take the decimals at which the gap between two floats is
//! from 1 to 10 units. At most one multiple of 10 units reads back as the float, and if none does, the nearest unit
//! does. In this range that needs only arithmetic on floats, which the compiler vectorises.

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// How many numbers are written together.
pub(super) const LANES: usize = 32;

/// A number's text, of which a length of 0 leaves the number to zmij.
#[derive(Clone, Copy, Default)]
pub(super) struct Digits {
    pub(super) bytes: [u8; 32],
    pub(super) length: u8,
}

/// At most [`LANES`] numbers to write, as a job that is compiled for each set of vector instructions.
pub(super) struct Floats<'a> {
    pub(super) numbers: &'a [f64],
    /// Whether a whole number ends in `.0`.
    pub(super) keeps_point: bool,
    pub(super) digits: &'a mut [Digits; LANES],
}

impl pulp::WithSimd for Floats<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) {
        // Short loops over whole vectors keep the processor busiest.
        let (mut sizes, count) = ([0.0; LANES], self.numbers.len().next_multiple_of(4).min(LANES));
        sizes[..self.numbers.len()].copy_from_slice(self.numbers);
        let (mut groups, mut are_sure) = ([[0; LANES]; 3], [0; LANES]);
        for lane in 0..count {
            let (own, is_sure) = shortest(sizes[lane].abs());
            [groups[0][lane], groups[1][lane], groups[2][lane]] = own;
            are_sure[lane] = u64::from(is_sure);
        }
        for group in &mut groups {
            for number in &mut group[..count] {
                *number = eight_digits(*number);
            }
        }
        let [first, second, third] = &groups;
        for ((lane, number), digits) in (0..LANES).zip(self.numbers).zip(self.digits) {
            let (first, rest) = (first[lane], u128::from(second[lane]) | u128::from(third[lane]) << 64);
            let length = match (rest, first >> 16) {
                (0, 0) => 1 + 2 * u32::from(self.keeps_point),
                (0, _) => 8 - first.leading_zeros() / 8,
                _ => 24 - rest.leading_zeros() / 8,
            };
            let (sign, text) = (usize::from(number.is_sign_negative()), first | ZEROS);
            let text = (text & !0xffff) | u64::from(b'.') << 8 | (text >> 8) & 0xff;
            digits.bytes[0] = b'-';
            digits.bytes[sign..][..8].copy_from_slice(&text.to_le_bytes());
            digits.bytes[sign + 8..][..16]
                .copy_from_slice(&(rest | u128::from_le_bytes([b'0'; 16])).to_le_bytes());
            digits.length = if are_sure[lane] == 0 { 0 } else { (sign as u32 + length) as u8 };
        }
    }
}

/// The whole number and 22 decimals in groups of 7, 8 and 8 digits, and whether they are sure to be right.
#[inline(always)]
fn shortest(size: f64) -> ([u64; 3], bool) {
    /// Far above the errors of rounding in `rest`.
    const DOUBT: f64 = 1e-6;
    // In units of 1e-22, the size is `head` × 1e8 + `rest`.
    let mut head = rounded(size * 1e14);
    let rest = size.mul_add(1e14, -head) * 1e8;
    let gap = f64::from_bits(size.to_bits() >> 52 << 52) * (f64::EPSILON * 1e22);
    let mut unit = 10.0;
    for power in [1e2, 1e3, 1e4, 1e5, 1e6, 1e7] {
        unit = if gap >= power { power } else { unit };
    }
    let (coarse, fine) = (rounded(rest / (10.0 * unit)) * (10.0 * unit), rounded(rest / unit) * unit);
    let (coarse_margin, fine_margin) = (gap / 2.0 - (coarse - rest).abs(), unit / 2.0 - (fine - rest).abs());
    let mut tail = if coarse_margin >= 0.0 { coarse } else { fine };
    (head, tail) = if tail < 0.0 { (head - 1.0, tail + 1e8) } else { (head, tail) };

    let is_sure = (1e-5..10.0).contains(&size) & (coarse_margin.abs() > DOUBT) & (fine_margin > DOUBT);
    let top = rounded((head - 49_999_999.5) / 1e8);
    let whole = |number: f64| (number + ROUND).to_bits();
    ([whole(top), whole(head - top * 1e8), whole(tail)], is_sure | (size == 0.0))
}

/// Adding this to a smaller number leaves the nearest whole one in the low bits.
const ROUND: f64 = (3_u64 << 51) as f64;

#[inline(always)]
fn rounded(number: f64) -> f64 {
    (number + ROUND) - ROUND
}

/// A byte for each digit of the number in the low bits, the first lowest. Each product divides all parts at once.
#[inline(always)]
fn eight_digits(number: u64) -> u64 {
    let number = number & 0x7ff_ffff;
    let upper = (number * 109_951_163) >> 40;
    let fours = upper | (number - 10_000 * upper) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let pairs = hundreds | (fours - 100 * hundreds) << 16;
    let tens = ((pairs * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | (pairs - 10 * tens) << 8
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn written(number: f64) -> String {
        let mut digits = [Digits::default(); LANES];
        pulp::Arch::new().dispatch(Floats { numbers: &[number], keeps_point: true, digits: &mut digits });
        String::from_utf8(digits[0].bytes[..digits[0].length.into()].to_vec()).unwrap()
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(4_000))]

        #[test]
        fn digits_are_those_of_zmij_or_left_to_it(share in -1.0..1.0_f64, power in -7..3, decimals in 0..20_usize) {
            let number = share * 10_f64.powi(power);
            let short: f64 = format!("{number:.decimals$}").parse().unwrap();
            for number in [number, short, short.next_up(), short.next_down(), f64::from(number as f32)] {
                prop_assert!(["", zmij::Buffer::new().format(number)].contains(&written(number).as_str()));
            }
        }
    }

    #[test]
    fn usual_numbers_are_written_here() {
        assert_eq!(
            [0.0, -1.0, 0.25, 0.1 + 0.2, 1e-5].map(written),
            ["0.0", "-1.0", "0.25", "0.30000000000000004", "0.00001"]
        );
        assert_eq!([10.0, 1e-6, f64::NAN, f64::INFINITY].map(written), [""; 4]);
    }
}
