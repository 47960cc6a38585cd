//! The embedded font, and fitting text into a width.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef};
use plotters::style::{FontStyle, register_font};

use crate::words::printable;

pub(super) const FAMILY: &str = "DejaVu Sans";
/// Plotters divides a font's size by this to get its em.
pub(super) const SIZE_PER_EM: f64 = 1.24;

static FONTS: LazyLock<[FontRef<'static>; 2]> = LazyLock::new(|| {
    [(FontStyle::Normal, dejavu::sans::regular()), (FontStyle::Bold, dejavu::sans::bold())].map(
        |(style, bytes)| {
            let registered = register_font(FAMILY, style, bytes).ok();
            registered.and(FontRef::try_from_slice(bytes).ok()).expect("the embedded font is valid")
        },
    )
});

/// A size of type, in pixels to the em, and its weight.
#[derive(Clone, Copy)]
pub(super) struct Face {
    pub(super) size: f64,
    pub(super) bold: bool,
}

impl Face {
    pub(super) const TITLE: Self = Self { size: 11.0, bold: true };
    pub(super) const LABEL: Self = Self { size: 11.0, bold: false };
    pub(super) const TICK: Self = Self { size: 10.5, bold: false };

    fn advance(self, letter: char) -> f64 {
        let font = &FONTS[usize::from(self.bold)];
        match font.glyph_id(letter) {
            // A viewer of the SVG takes such a letter from another font, most often a full em wide.
            id if id.0 == 0 => self.size,
            id => self.size * f64::from(font.h_advance_unscaled(id) / font.units_per_em().unwrap_or(2048.0)),
        }
    }

    pub(super) fn width(self, text: &str) -> f64 {
        text.chars().map(|letter| self.advance(letter)).sum()
    }

    /// The text, without its middle if it is too wide: variants of a name tend to differ at the end.
    pub(super) fn fit(self, text: &str, width: f64) -> String {
        let text = printable(text);
        if self.width(&text) <= width {
            return text;
        }
        let half = (width - self.advance('…')) / 2.0;
        let take = |letters: &mut dyn Iterator<Item = char>| -> Vec<char> {
            let mut used = 0.0;
            let fits = |letter: &char| {
                used += self.advance(*letter);
                used <= half
            };
            letters.take_while(fits).collect()
        };
        let (head, tail) = (take(&mut text.chars()), take(&mut text.chars().rev()));
        head.into_iter().chain(['…']).chain(tail.into_iter().rev()).collect()
    }

    /// The text on as many lines as it needs.
    pub(super) fn wrap(self, text: &str, width: f64) -> Vec<String> {
        let text: String = printable(text).chars().take(400).collect();
        let mut lines: Vec<String> = Vec::new();
        for word in text.split(' ').filter(|word| !word.is_empty()) {
            match lines.last_mut() {
                Some(line) if self.width(&format!("{line} {word}")) <= width => *line += &format!(" {word}"),
                _ => lines.push(self.fit(word, width)),
            }
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_name_keeps_both_ends_and_fits() {
        let fitted = Face::LABEL.fit("an-ensemble-of-chains-with-a-long-name-c=10", 120.0);
        assert!(fitted.starts_with("an-ens") && fitted.ends_with("c=10") && fitted.contains('…'), "{fitted}");
        assert!(Face::LABEL.width(&fitted) <= 120.0);
    }
}
