//! One pair of axes and what is drawn on them, as plain data.

use super::axis::{Axis, Scale};
use super::style::Style;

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
    /// A shaded interval over the folds: x, lower y, upper y. It lies beneath every line.
    Band(Vec<(f64, f64, f64)>, Style),
    /// Bars from zero: each x and height, and how far from its x a bar starts and ends.
    Bars(Vec<(f64, f64)>, (f64, f64), Style),
}

impl Mark {
    /// The x and y of each point, as far as it has them, and the two ends of a band's span.
    pub(super) fn numbers(&self) -> Vec<[Option<f64>; 4]> {
        match self {
            Self::Series(points, _) | Self::Guide(points, _) | Self::Bars(points, ..) => {
                points.iter().map(|&(x, y)| [Some(x), Some(y), None, None]).collect()
            }
            Self::Level(y, _) => vec![[None, Some(*y), None, None]],
            Self::Upright(x, _) => vec![[Some(*x), None, None, None]],
            Self::Band(spans, _) => {
                spans.iter().map(|&(x, low, high)| [Some(x), None, Some(low), Some(high)]).collect()
            }
        }
    }

    /// The x and y values that the axes must hold.
    fn extent(&self) -> (Vec<f64>, Vec<f64>) {
        match self {
            Self::Series(points, _) => points.iter().copied().unzip(),
            Self::Guide(..) => (vec![], vec![]),
            Self::Level(y, _) => (vec![], vec![*y]),
            Self::Upright(x, _) => (vec![*x], vec![]),
            Self::Band(spans, _) => spans.iter().flat_map(|&(x, low, high)| [(x, low), (x, high)]).unzip(),
            Self::Bars(bars, (left, right), _) => {
                bars.iter().flat_map(|&(x, y)| [(x + left, 0.0), (x + right, y)]).unzip()
            }
        }
    }
}

/// One pair of axes.
#[derive(Clone, Debug)]
pub(crate) struct Panel {
    pub(crate) title: String,
    pub(crate) subtitle: String,
    pub(crate) x: Axis,
    pub(crate) y: Axis,
    /// Each mark with its name in the legend, which is empty for none.
    pub(crate) marks: Vec<(String, Mark)>,
}

impl Panel {
    pub(crate) fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self { title: title.into(), subtitle: String::new(), x, y, marks: Vec::new() }
    }

    pub(crate) fn subtitle(mut self, subtitle: impl Into<String>) -> Self {
        self.subtitle = subtitle.into();
        self
    }

    /// Adds a mark above the earlier ones. A series without points, or a band of fewer than two spans, is dropped,
    /// legend entry and all.
    pub(crate) fn add(&mut self, name: impl Into<String>, mut mark: Mark) {
        if let Mark::Series(points, _) | Mark::Guide(points, _) = &mut mark {
            points.retain(|(x, y)| x.is_finite() && y.is_finite());
        }
        if mark.numbers().len() > usize::from(matches!(mark, Mark::Band(..))) {
            self.marks.push((name.into(), mark));
        }
    }

    /// The x and y axes at these lengths, stretched to hold the marks.
    pub(super) fn scales(&self, width: f64, height: f64) -> (Scale, Scale) {
        let (xs, ys): (Vec<_>, Vec<_>) = self.marks.iter().map(|(_, mark)| mark.extent()).unzip();
        (self.x.lay_out(&xs.concat(), width, true), self.y.lay_out(&ys.concat(), height, false))
    }
}
