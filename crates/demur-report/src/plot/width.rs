//! The width of a figure on paper.

use std::str::FromStr;

use crate::Error;

/// Figures are laid out in pixels of this size, at which their smallest type has 7 points.
pub(super) const PIXELS_PER_INCH: f64 = 108.0;
const UNITS_PER_INCH: [(&str, f64); 4] = [("in", 1.0), ("cm", 2.54), ("mm", 25.4), ("pt", 72.27)];

/// The width of a figure, parsed from text such as `3.3in`, `8.4cm`, `84mm` or `240pt`.
///
/// Type keeps its size at any width: a narrow figure has fewer panels in a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Width {
    pub(crate) inches: f64,
}

impl Width {
    pub(super) fn pixels(self) -> f64 {
        self.inches * PIXELS_PER_INCH
    }
}

impl Default for Width {
    fn default() -> Self {
        Self { inches: 6.5 }
    }
}

impl FromStr for Width {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let in_unit = |(unit, per_inch): (&str, f64)| {
            Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? / per_inch)
        };
        match UNITS_PER_INCH.into_iter().find_map(in_unit) {
            Some(inches) if (2.0..=20.0).contains(&inches) => Ok(Self { inches }),
            _ => Err(Error::new(format!(
                "{text:?} is not a width from 2 to 20 inches; give it with in, cm, mm or pt, as in \"3.3in\""
            ))),
        }
    }
}
