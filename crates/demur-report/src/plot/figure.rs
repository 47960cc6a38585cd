//! A figure as plain data. Lengths are in CSS pixels.

use super::axis::Axis;
use super::style::Style;

#[derive(Clone, Copy, Debug)]
pub(super) struct Size {
    pub(super) width: f64,
    pub(super) height: f64,
}

/// Something drawn inside a panel, in the panel's own coordinates.
#[derive(Clone, Debug)]
pub(crate) enum Mark {
    /// Points and the line through them. The axes stretch to hold them.
    Series(Vec<(f64, f64)>, Style),
    /// A series that may leave the panel, so that it does not squeeze the others.
    Guide(Vec<(f64, f64)>, Style),
    /// A horizontal line across the panel.
    Level(f64, Style),
    /// A vertical line across the panel.
    Upright(f64, Style),
    /// The line y = x.
    Diagonal(Style),
    /// A shaded interval over the folds: x, lower y, upper y. It lies beneath every line.
    Band(Vec<(f64, f64, f64)>, Style),
    /// Bars from zero: left x, right x, height.
    Bars(Vec<(f64, f64, f64)>, Style),
}

impl Mark {
    /// The x and y values that the axes must hold.
    pub(super) fn extent(&self) -> (Vec<f64>, Vec<f64>) {
        match self {
            Self::Series(points, _) => points.iter().copied().unzip(),
            Self::Guide(..) | Self::Diagonal(_) => (vec![], vec![]),
            Self::Level(y, _) => (vec![], vec![*y]),
            Self::Upright(x, _) => (vec![*x], vec![]),
            Self::Band(spans, _) => spans.iter().flat_map(|&(x, low, high)| [(x, low), (x, high)]).unzip(),
            Self::Bars(bars, _) => {
                bars.iter().flat_map(|&(left, right, y)| [(left, 0.0), (right, y)]).unzip()
            }
        }
    }
}

/// One pair of axes.
#[derive(Clone, Debug)]
pub(crate) struct Panel {
    pub(super) title: String,
    pub(super) subtitle: String,
    pub(super) x: Axis,
    pub(super) y: Axis,
    /// Each mark with its name in the legend, which is empty for none.
    pub(super) marks: Vec<(String, Mark)>,
}

impl Panel {
    pub(crate) fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self { title: title.into(), subtitle: String::new(), x, y, marks: Vec::new() }
    }

    pub(crate) fn subtitle(mut self, subtitle: impl Into<String>) -> Self {
        self.subtitle = subtitle.into();
        self
    }

    /// For a panel beneath one that already names it.
    pub(crate) fn untitled(self) -> Self {
        Self { title: String::new(), subtitle: String::new(), ..self }
    }

    /// Adds a mark above the earlier ones. A series without points is dropped, legend entry and all.
    pub(crate) fn add(&mut self, name: impl Into<String>, mut mark: Mark) {
        if let Mark::Series(points, _) | Mark::Guide(points, _) = &mut mark {
            points.retain(|(x, y)| x.is_finite() && y.is_finite());
            if points.is_empty() {
                return;
            }
        }
        self.marks.push((name.into(), mark));
    }

    /// Adds a band, unless it has fewer than two spans. All bands share one entry in the legend.
    pub(crate) fn add_band(&mut self, spans: Vec<(f64, f64, f64)>, style: Style) {
        if spans.len() >= 2 {
            self.marks.push((String::new(), Mark::Band(spans, style)));
        }
    }
}

/// A grid of panels under one heading, filled row by row. `None` leaves a gap.
#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub(crate) heading: String,
    pub(crate) columns: usize,
    pub(crate) panels: Vec<Option<Panel>>,
}

/// Rows of blocks under one legend, which is gathered from the named marks and lies outside every panel.
#[derive(Clone, Debug)]
pub(crate) struct Figure {
    pub(super) rows: Vec<Vec<Block>>,
    /// The width and height inside a panel's axes.
    pub(super) panel_size: Size,
    /// Sentences at the foot, for what must not be parted from the picture.
    pub(super) notes: Vec<String>,
}

impl Figure {
    /// The fewer the columns, the larger the panels, so that text keeps its size in print.
    pub(crate) fn new(rows: Vec<Vec<Block>>) -> Self {
        let columns = rows.iter().map(|row| row.iter().map(|block| block.columns).sum::<usize>()).max();
        let (width, height) = match columns.unwrap_or(0) {
            0 | 1 => (380.0, 260.0),
            2 => (290.0, 195.0),
            3 => (205.0, 155.0),
            4 => (166.0, 128.0),
            _ => (136.0, 122.0),
        };
        Self { rows, panel_size: Size { width, height }, notes: vec![] }
    }

    pub(crate) fn grid(panels: Vec<Panel>, columns: usize) -> Self {
        let columns = columns.min(panels.len()).max(1);
        let panels = panels.into_iter().map(Some).collect();
        Self::new(vec![vec![Block { heading: String::new(), columns, panels }]])
    }

    pub(crate) fn panel_size(mut self, width: f64, height: f64) -> Self {
        self.panel_size = Size { width, height };
        self
    }

    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub(super) fn panels(&self) -> impl Iterator<Item = &Panel> {
        self.rows.iter().flatten().flat_map(|block| block.panels.iter().flatten())
    }
}
