//! Arithmetic that the compiler can vectorise when several rows, or candidates, are worked on side by side.

/// Unlike `f64::max`, this is one instruction.
#[inline(always)]
pub(crate) fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// eˣ for x ≤ 0, within 1e-13 of its value. Unlike `f64::exp`, it is vectorised. It stops at e⁻²⁰⁰, so that products
/// stay clear of slow subnormal numbers.
#[inline(always)]
pub(crate) fn exp(x: f64) -> f64 {
    /// Adding this leaves the nearest integer in the low bits.
    const ROUND: f64 = 1.5 * (1_u64 << 52) as f64;
    const FACTORIALS: [f64; 12] =
        [1.0, 1.0, 2.0, 6.0, 24.0, 120.0, 720.0, 5040.0, 40320.0, 362880.0, 3628800.0, 39916800.0];
    let x = greater(x, -200.0);
    let rounded = x * std::f64::consts::LOG2_E + ROUND;
    let rest = x - (rounded - ROUND) * std::f64::consts::LN_2;
    let mut series = 0.0;
    for factorial in FACTORIALS.iter().rev() {
        series = series * rest + 1.0 / factorial;
    }
    f64::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 52))
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_is_as_exact_as_it_says() {
        for step in 0..200_000 {
            let x = f64::from(step) * -1e-3;
            assert!((super::exp(x) / x.exp() - 1.0).abs() < 1e-13, "{x}");
        }
        assert_eq!(super::exp(f64::NEG_INFINITY), super::exp(-200.0));
    }
}
