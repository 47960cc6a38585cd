//! Colours, markers and dashes. Series always differ in marker or dash too, so they survive print in grey.

use plotters::style::RGBColor;

/// Okabe and Ito's palette for colour-blind readers, with Tol's wine for its yellow, which is faint on white.
const INKS: [RGBColor; 8] = [
    RGBColor(0x00, 0x72, 0xB2),
    RGBColor(0xD5, 0x5E, 0x00),
    RGBColor(0x00, 0x9E, 0x73),
    RGBColor(0xCC, 0x79, 0xA7),
    RGBColor(0xE6, 0x9F, 0x00),
    RGBColor(0x56, 0xB4, 0xE9),
    RGBColor(0x88, 0x22, 0x55),
    RGBColor(0x00, 0x00, 0x00),
];
const GREY: RGBColor = RGBColor(0x80, 0x80, 0x80);
const DARK: RGBColor = RGBColor(0x30, 0x30, 0x30);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Line {
    None,
    Solid,
    /// Thin and pale, for one of many.
    Hair,
    Dashed,
    Dotted,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Shape {
    Circle,
    Square,
    Triangle,
    Diamond,
    Wedge,
    Cross,
    Plus,
    /// A large ring, to single out another series' point.
    Ring,
}

impl Shape {
    /// The corners around the origin, for a marker of about the area of a unit circle. Round shapes have none.
    pub(super) fn corners(self) -> Vec<(f64, f64)> {
        let arms = [(-0.38, -1.3), (0.38, -1.3), (0.38, -0.38)];
        let plus = || {
            let turns = [(1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0)].into_iter();
            turns.flat_map(move |(cos, sin)| arms.map(|(x, y)| (x * cos - y * sin, x * sin + y * cos)))
        };
        match self {
            Self::Circle | Self::Ring => vec![],
            Self::Square => vec![(-0.95, -0.95), (0.95, -0.95), (0.95, 0.95), (-0.95, 0.95)],
            Self::Triangle => vec![(0.0, -1.4), (1.25, 0.8), (-1.25, 0.8)],
            Self::Diamond => vec![(0.0, -1.3), (1.1, 0.0), (0.0, 1.3), (-1.1, 0.0)],
            Self::Wedge => vec![(0.0, 1.4), (1.25, -0.8), (-1.25, -0.8)],
            Self::Plus => plus().collect(),
            Self::Cross => plus().map(|(x, y)| ((x - y) * 0.72, (x + y) * 0.72)).collect(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Style {
    pub(super) colour: RGBColor,
    pub(super) line: Line,
    pub(super) shape: Option<Shape>,
    /// A hollow marker lets one beneath it show, as when SEP and PAR coincide.
    pub(super) hollow: bool,
}

impl Style {
    /// A dashed line to compare with: the conventional classifier, a target, the diagonal.
    pub(crate) const REFERENCE: Self = Self { colour: DARK, line: Line::Dashed, shape: None, hollow: false };
    /// Full abstention.
    pub(crate) const ABSTAIN: Self =
        Self { colour: GREY, line: Line::Dotted, shape: Some(Shape::Cross), hollow: false };
    /// A ring around one point.
    pub(crate) const CHOSEN: Self =
        Self { colour: INKS[7], line: Line::None, shape: Some(Shape::Ring), hollow: true };

    /// The style of the series with this index. The first 56 all differ.
    pub(crate) fn series(index: usize) -> Self {
        use Shape::{Circle, Cross, Diamond, Plus, Square, Triangle, Wedge};
        let shape = [Circle, Square, Triangle, Diamond, Wedge, Cross, Plus][index % 7];
        Self {
            colour: INKS[index % INKS.len()],
            line: if (index / INKS.len()).is_multiple_of(2) { Line::Solid } else { Line::Dashed },
            shape: Some(shape),
            hollow: index % 2 == 1 && !matches!(shape, Cross | Plus),
        }
    }

    pub(crate) fn line(self, line: Line) -> Self {
        Self { line, ..self }
    }

    pub(crate) fn without_markers(self) -> Self {
        Self { shape: None, ..self }
    }
}
