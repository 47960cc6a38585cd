//! One chart of a trade-off, for callers that have points and no run folder.

use crate::Error;
use crate::plot::{Axis, Grid, Line, Mark, Panel, Picture, Style, Width};

const WIDTH: Width = Width { inches: 4.8 };

/// A chart of one quantity against another, such as errors against the share of labels left for review.
///
/// Values are drawn as given, so pass percentages where a title says so. Points that are not finite are left out.
///
/// ```
/// use demur_report::TradeOff;
///
/// let svg = TradeOff::new("Labels left for review (%)", "Wrong among the decided (%)")
///     .series("Held-out rows", [(0.0, 11.0), (20.0, 4.6), (45.0, 1.9)])
///     .y_target("Target", 5.0)
///     .chosen("Cost 0.2", vec![(20.0, 4.6)])
///     .svg()?;
/// assert!(svg.starts_with(b"<svg"));
/// # Ok::<(), demur_report::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct TradeOff {
    title: String,
    axes: (String, String),
    marks: Vec<(String, Mark)>,
}

impl TradeOff {
    /// An empty chart with these axis titles. Both axes reach to zero.
    pub fn new(x_title: impl Into<String>, y_title: impl Into<String>) -> Self {
        Self { title: String::new(), axes: (x_title.into(), y_title.into()), marks: vec![] }
    }

    /// Sets the title above the chart.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// Adds points (x, y), joined in the order given, with a colour and marker of their own.
    pub fn series(self, name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let is_curve = |mark: &Mark| matches!(mark, Mark::Series(_, style) if *style != Style::CHOSEN);
        let index = self.marks.iter().filter(|(_, mark)| is_curve(mark)).count();
        self.with(name, Mark::Series(points.into_iter().collect(), Style::series(index)))
    }

    /// Adds a horizontal line at a target for the series that was added last, in its colour.
    pub fn y_target(self, name: impl Into<String>, y: f64) -> Self {
        let series = self.marks.iter().rev().find_map(|(_, mark)| match mark {
            Mark::Series(_, style) => Some(style.without_markers()),
            _ => None,
        });
        // The dashes differ too, for print in grey and for two targets at one height.
        let earlier = self.marks.iter().filter(|(_, mark)| matches!(mark, Mark::Level(..))).count();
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
        self.draw().map(String::into_bytes)
    }

    /// The chart as a PNG file.
    pub fn png(&self) -> Result<Vec<u8>, Error> {
        Picture::new(&self.draw()?)?.png()
    }

    /// The chart as a PDF file.
    pub fn pdf(&self) -> Result<Vec<u8>, Error> {
        Picture::new(&self.draw()?)?.pdf()
    }

    fn with(mut self, name: impl Into<String>, mark: Mark) -> Self {
        self.marks.push((name.into(), mark));
        self
    }

    pub(crate) fn draw(&self) -> Result<String, Error> {
        let [x, y] = [&self.axes.0, &self.axes.1].map(|title| Axis::new(title).cover([0.0]));
        let mut panel = Panel::new(&self.title, x, y);
        for (name, mark) in &self.marks {
            panel.add(name, mark.clone());
        }
        Grid { panels: vec![panel], group: 1 }.lay_out(WIDTH)[0].svg()
    }
}
