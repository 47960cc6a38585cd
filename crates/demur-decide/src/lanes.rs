//! Arithmetic that the compiler can vectorise when several rows, or candidates, are worked on side by side.

/// Runs `work` with the processor's best vector instructions. They serve only what is inlined into it, so mark it and
/// all that it calls `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// Unlike `f64::max`, this is one instruction.
#[inline(always)]
pub(crate) fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// Zero for what is too small to matter. Subnormal numbers, which long products end in, are very slow.
#[inline(always)]
pub(crate) fn flush(value: f64) -> f64 {
    if value < 1e-100 { 0.0 } else { value }
}

/// eˣ for x up to 200, within 1e-13 of its value. Unlike `f64::exp`, it is vectorised. It stops at e⁻²⁰⁰, so that
/// products stay clear of slow subnormal numbers.
#[inline(always)]
pub(crate) fn exp(x: f64) -> f64 {
    /// Adding this leaves the nearest integer in the low bits.
    const ROUND: f64 = 1.5 * (1_u64 << 52) as f64;
    const FACTORIALS: [f64; 12] =
        [1.0, 1.0, 2.0, 6.0, 24.0, 120.0, 720.0, 5040.0, 40320.0, 362880.0, 3628800.0, 39916800.0];
    let x = greater(x, -200.0);
    let rounded = x * std::f64::consts::LOG2_E + ROUND;
    let rest = x - (rounded - ROUND) * std::f64::consts::LN_2;
    // By Estrin's scheme, whose terms do not wait for each other.
    let square = rest * rest;
    let two = |from: usize| 1.0 / FACTORIALS[from] + rest * (1.0 / FACTORIALS[from + 1]);
    let four = |from: usize| two(from) + square * two(from + 2);
    let series = four(0) + square * square * (four(4) + square * square * four(8));
    f64::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 52))
}

/// σ(x), and 1 + e^−|x|.
#[inline(always)]
pub(crate) fn logistic(x: f64) -> (f64, f64) {
    let small = exp(-x.abs());
    (if x > 0.0 { 1.0 } else { small } / (1.0 + small), 1.0 + small)
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_is_as_exact_as_it_says() {
        for step in -200_000..200_000 {
            let x = f64::from(step) * -1e-3;
            assert!((super::exp(x) / x.exp() - 1.0).abs() < 1e-13, "{x}");
        }
        assert_eq!(super::exp(f64::NEG_INFINITY), super::exp(-200.0));
    }
}
