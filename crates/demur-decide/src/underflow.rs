//! Keeping long products of probabilities fast.

/// Zero for what is too small to matter. Subnormal numbers, which long products end in, are very slow.
#[inline(always)]
pub(crate) fn flush(value: f64) -> f64 {
    if value < 1e-100 { 0.0 } else { value }
}
