//! A figure as plain data, and its rendering by plotters as SVG or PNG.
//!
//! Lengths are in CSS pixels. Plotters works in whole numbers, so it is given [`UNITS`] to each pixel, and
//! both formats scale back down.

mod axis;
mod draw;
mod raster;
mod style;
mod text;

use plotters::prelude::{IntoDrawingArea, SVGBackend};

pub(crate) use self::axis::Axis;
pub(crate) use self::style::{Line, Style};
use crate::Error;

const UNITS: f64 = 10.0;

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
    /// A shaded interval: x, lower y, upper y.
    Band(Vec<(f64, f64, f64)>, Style),
    /// Bars from zero: left x, right x, height.
    Bars(Vec<(f64, f64, f64)>, Style),
}

impl Mark {
    /// The x and y values that the axes must hold.
    fn extent(&self) -> (Vec<f64>, Vec<f64>) {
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
    title: String,
    subtitle: String,
    x: Axis,
    y: Axis,
    /// Each mark with its name in the legend, which is empty for none.
    marks: Vec<(String, Mark)>,
}

impl Panel {
    pub(crate) fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self { title: title.into(), subtitle: String::new(), x, y, marks: Vec::new() }
    }

    pub(crate) fn subtitle(mut self, subtitle: impl Into<String>) -> Self {
        self.subtitle = subtitle.into();
        self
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
    rows: Vec<Vec<Block>>,
    /// The width and height inside a panel's axes.
    panel_size: (f64, f64),
    /// Sentences at the foot, for what must not be parted from the picture.
    notes: Vec<String>,
}

impl Figure {
    /// The fewer the columns, the larger the panels, so that text keeps its size in print.
    pub(crate) fn new(rows: Vec<Vec<Block>>) -> Self {
        let columns = rows.iter().map(|row| row.iter().map(|block| block.columns).sum::<usize>()).max();
        let panel_size = match columns.unwrap_or(0) {
            0 | 1 => (380.0, 260.0),
            2 => (290.0, 195.0),
            3 => (205.0, 155.0),
            4 => (158.0, 128.0),
            _ => (128.0, 122.0),
        };
        Self { rows, panel_size, notes: vec![] }
    }

    pub(crate) fn grid(panels: Vec<Panel>, columns: usize) -> Self {
        let columns = columns.min(panels.len()).max(1);
        let panels = panels.into_iter().map(Some).collect();
        Self::new(vec![vec![Block { heading: String::new(), columns, panels }]])
    }

    pub(crate) fn panel_size(mut self, width: f64, height: f64) -> Self {
        self.panel_size = (width, height);
        self
    }

    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    fn panels(&self) -> impl Iterator<Item = &Panel> {
        self.rows.iter().flatten().flat_map(|block| block.panels.iter().flatten())
    }

    pub(crate) fn svg(&self) -> Result<String, Error> {
        let layout = draw::Layout::new(self);
        let (width, height) = layout.size;
        let mut svg = String::new();
        {
            let root = SVGBackend::with_string(&mut svg, units(layout.size)).into_drawing_area();
            layout.draw(&root).and_then(|()| root.present()).map_err(Error::drawing)?;
        }
        // The root element gets its size in pixels, and the attributes that plotters repeats on every
        // element. Names cannot match these patterns, since their quotes are escaped.
        let body = svg
            .split_once('\n')
            .map_or("", |(_, body)| body)
            .replace(" opacity=\"1\"", "")
            .replace(" stroke=\"none\"", "")
            .replace(&format!(" font-family=\"{}\"", text::FAMILY), "");
        let (view_width, view_height) = units(layout.size);
        Ok(format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {view_width} {view_height}\" font-family=\"{}, Verdana, Arial, sans-serif\" \
             stroke-linecap=\"round\" stroke-linejoin=\"round\">\n{body}",
            text::FAMILY
        ))
    }

    pub(crate) fn png(&self) -> Result<Vec<u8>, Error> {
        let layout = draw::Layout::new(self);
        let mut canvas = raster::Canvas::new(units(layout.size));
        layout.draw(&(&mut canvas).into_drawing_area()).map_err(Error::drawing)?;
        canvas.encode().map_err(Error::drawing)
    }
}

fn units((width, height): (f64, f64)) -> (u32, u32) {
    ((width * UNITS) as u32, (height * UNITS) as u32)
}
