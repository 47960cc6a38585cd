//! A figure that has been laid out: where everything goes, in pixels from the top left, and the numbers that it shows.

use super::panel::{Mark, Panel};
use super::text::Face;
use super::width::Width;
use crate::words::{printable, significant};

/// The length of a line's sample in the legend.
pub(super) const SAMPLE: f64 = 24.0;
pub(super) const TICK: f64 = 3.0;
/// The room for the tick labels beneath a panel.
pub(super) const BELOW_AXIS: f64 = 19.0;
pub(super) const MARGIN: f64 = 4.0;
pub(super) const LINE_HEIGHT: f64 = 13.5;

pub(super) type Position = (f64, f64);

#[derive(Clone, Copy)]
pub(super) enum Align {
    Left,
    Right,
    Centre,
    /// Centred, and reading upwards.
    Sideways,
}

pub(super) struct PlacedPanel {
    pub(super) panel: Panel,
    /// The top left corner of the axes, and their lengths.
    pub(super) corner: Position,
    pub(super) size: (f64, f64),
    /// The room for the tick labels on the left.
    pub(super) tick_labels: f64,
}

/// It is filled from the top down, so `height` is where the next part goes.
#[derive(Default)]
pub(crate) struct Canvas {
    pub(super) width: f64,
    pub(super) height: f64,
    pub(super) panels: Vec<PlacedPanel>,
    /// The legend's samples, each with its left end.
    pub(super) samples: Vec<(Position, Mark)>,
    /// Paths with their weights.
    pub(super) lines: Vec<(Vec<Position>, f64)>,
    pub(super) texts: Vec<(String, Face, Position, Align)>,
    /// The rows of [`Self::csv`].
    pub(super) numbers: Vec<([String; 5], [Option<f64>; 4])>,
}

impl Canvas {
    pub(super) fn new(width: Width) -> Self {
        Self { width: width.pixels(), height: MARGIN, ..Self::default() }
    }

    pub(super) fn write(&mut self, text: impl Into<String>, face: Face, at: Position, align: Align) {
        self.texts.push((text.into(), face, at, align));
    }

    /// Adds a paragraph at the foot, for what must not be parted from the picture.
    pub(crate) fn add_note(&mut self, note: &str) {
        self.add_paragraph(note, Face::LABEL);
    }

    pub(super) fn add_paragraph(&mut self, text: &str, face: Face) {
        for line in face.wrap(text, self.width - 2.0 * MARGIN) {
            self.write(line, face, (MARGIN, self.height + LINE_HEIGHT / 2.0), Align::Left);
            self.height += LINE_HEIGHT + 1.0;
        }
    }

    /// Every point that is drawn, in the units of the axes.
    pub(crate) fn csv(&self) -> String {
        let mut csv = "panel,subtitle,series,x_title,y_title,x,y,low,high\n".to_owned();
        for (names, numbers) in &self.numbers {
            let quoted = |name: &String| {
                format!("\"{}\"", printable(name).replace('\u{a0}', " ").replace('"', "\"\""))
            };
            let numbers = numbers.map(|number| number.map_or(String::new(), |number| significant(number, 8)));
            csv += &format!("{},{}\n", names.each_ref().map(quoted).join(","), numbers.join(","));
        }
        csv
    }
}
