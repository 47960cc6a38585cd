//! One chart of a trade-off, for callers that have points and no run folder.

use crate::Error;
use crate::plot::{Axis, Canvas, Line, Mark, Panel, Picture, Style, Width, lay_out_grid};

const WIDTH: Width = Width { inches: 4.8 };

/// A chart of one quantity against another, such as errors against the share of labels left for review.
///
/// Values are drawn as given, so pass percentages where a title says so. Points that are not finite are left out.
#[derive(Clone, Debug)]
#[must_use]
pub struct TradeOff(Panel);

impl TradeOff {
    /// An empty chart with these axis titles. Both axes reach to zero.
    pub fn new(x_title: impl Into<String>, y_title: impl Into<String>) -> Self {
        Self(Panel::new("", Axis::new(x_title).cover([0.0]), Axis::new(y_title).cover([0.0])))
    }

    /// Sets the title above the chart.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self(Panel { title: title.into(), ..self.0 })
    }

    /// Adds points (x, y), joined in the order given, with a colour and marker of their own.
    pub fn series(self, name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let is_curve = |mark: &Mark| matches!(mark, Mark::Series(_, style) if *style != Style::CHOSEN);
        let index = self.0.marks.iter().filter(|(_, mark)| is_curve(mark)).count();
        self.with(name, Mark::Series(points.into_iter().collect(), Style::series(index)))
    }

    /// Adds a horizontal line at a target for the series that was added last, in its colour.
    pub fn y_target(self, name: impl Into<String>, y: f64) -> Self {
        let series = self.0.marks.iter().rev().find_map(|(_, mark)| match mark {
            Mark::Series(_, style) => Some(style.without_markers()),
            _ => None,
        });
        // The dashes differ too, for print in grey and for two targets at one height.
        let earlier = self.0.marks.iter().filter(|(_, mark)| matches!(mark, Mark::Level(..))).count();
        let line = if earlier % 2 == 0 { Line::Dashed } else { Line::Dotted };
        self.with(name, Mark::Level(y, series.unwrap_or(Style::REFERENCE).line(line)))
    }

    /// Adds a vertical line at a target for x.
    pub fn x_target(self, name: impl Into<String>, x: f64) -> Self {
        self.with(name, Mark::Upright(x, Style::REFERENCE))
    }

    /// Draws a ring around each point (x, y).
    pub fn chosen(self, name: impl Into<String>, points: Vec<(f64, f64)>) -> Self {
        self.with(name, Mark::Series(points, Style::CHOSEN))
    }

    /// The chart as an SVG file.
    pub fn svg(&self) -> Result<Vec<u8>, Error> {
        self.canvas().svg().map(String::into_bytes)
    }

    /// The chart as a PNG file.
    pub fn png(&self) -> Result<Vec<u8>, Error> {
        Picture::new(&self.canvas().svg()?)?.png()
    }

    /// The chart as a PDF file.
    pub fn pdf(&self) -> Result<Vec<u8>, Error> {
        Picture::new(&self.canvas().svg()?)?.pdf()
    }

    fn with(mut self, name: impl Into<String>, mark: Mark) -> Self {
        self.0.add(name, mark);
        self
    }

    pub(crate) fn canvas(&self) -> Canvas {
        lay_out_grid([self.0.clone()], 1, WIDTH).remove(0)
    }
}
