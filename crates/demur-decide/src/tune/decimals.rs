//! Short decimal numbers, so that a chosen cost reads well.

/// The nearest number with this many significant digits.
pub(super) fn significant(number: f64, digits: usize) -> f64 {
    // Parsing gives the nearest double, which prints as these same digits.
    format!("{number:.decimals$e}", decimals = digits - 1).parse().unwrap_or(number)
}

/// The least number of two significant digits that is not below this one, but for its rounding error.
pub(super) fn round_up(number: f64) -> f64 {
    let unit = 10_f64.powf(number.log10().floor() - 1.0);
    significant((number / unit - 1e-9).ceil() * unit, 2)
}
