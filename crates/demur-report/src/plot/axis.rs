//! An axis as asked for, and as laid out: its range, and round ticks whose labels do not touch.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

use super::text::Face;
use crate::words::significant;

/// Values are held within this, so that no range overflows.
const LARGEST: f64 = 1e100;
/// How far a label may reach past the end of its axis.
const MAX_OVERHANG: f64 = 10.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Transform {
    #[default]
    Linear,
    Log,
    /// Linear from 0 to about this value, and logarithmic beyond it.
    Asinh(f64),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Axis {
    pub(super) title: String,
    covered: Vec<f64>,
    transform: Transform,
    whole: bool,
    /// Ticks that replace the round ones.
    ticks: Vec<(f64, String)>,
}

impl Axis {
    pub(crate) fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// An axis from 0 to 100.
    pub(crate) fn percent(title: impl Into<String>) -> Self {
        Self::new(title).cover([0.0, 100.0])
    }

    /// An axis for 0 and a geometric sequence from `first`, with these ticks.
    pub(crate) fn geometric(title: &str, first: f64, ticks: &[(f64, &str)]) -> Self {
        let ticks = ticks.iter().map(|&(at, label)| (at, label.to_owned())).collect();
        Self { transform: Transform::Asinh(first), ticks, ..Self::new(title) }
    }

    /// Stretches the axis to hold these values as well as its marks.
    pub(crate) fn cover(mut self, values: impl IntoIterator<Item = f64>) -> Self {
        self.covered.extend(values);
        self
    }

    /// Covers a grid of values, on a logarithmic scale if a linear one would crowd many of them at its start.
    pub(crate) fn grid(mut self, values: &[f64]) -> Self {
        let (low, high) = bounds(values.iter().copied());
        let within_first = |part: f64| values.iter().filter(|&&value| value <= high / part).count();
        let is_crowded = 3 * within_first(8.0) >= values.len() || 2 * within_first(4.0) > values.len();
        if low > 0.0 && high >= 50.0 * low && within_first(8.0) >= 2 && is_crowded {
            self.transform = Transform::Log;
        }
        self.cover(values.iter().copied())
    }

    /// Puts ticks on whole numbers only.
    pub(crate) fn whole(self) -> Self {
        Self { whole: true, ..self }
    }

    pub(super) fn lay_out(&self, values: &[f64], length: f64, horizontal: bool) -> Scale {
        let mut scale = Scale { low: 0.0, high: 1.0, transform: self.transform, ticks: self.ticks.clone() };
        let (low, high) = bounds(self.covered.iter().chain(values).map(|&value| scale.forward(value)));
        let size = low.abs().max(high.abs());
        let margin = match high - low {
            span if span > 1e-9 * size && span > 1e-100 => 0.05 * span,
            _ if size > 1e-100 => 0.25 * size,
            _ => 1.0,
        };
        (scale.low, scale.high) = (low - margin, high + margin);
        if scale.ticks.is_empty() {
            scale.ticks = scale.round_ticks(length, horizontal, self.whole);
        }
        scale
    }
}

/// The least and greatest finite value, or 0 and 1 if there is none.
fn bounds(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let finite = values.filter(|value| value.is_finite()).map(|value| value.clamp(-LARGEST, LARGEST));
    finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0))
}

/// An axis with its range and ticks settled. `low` and `high` are transformed values.
#[derive(Clone)]
pub(super) struct Scale {
    low: f64,
    high: f64,
    transform: Transform,
    ticks: Vec<(f64, String)>,
}

impl Scale {
    fn forward(&self, value: f64) -> f64 {
        match self.transform {
            Transform::Linear => value,
            Transform::Log => value.log10(),
            Transform::Asinh(first) => (value / first).asinh(),
        }
    }

    fn inverse(&self, value: f64) -> f64 {
        match self.transform {
            Transform::Linear => value,
            Transform::Log => 10f64.powf(value),
            Transform::Asinh(first) => first * value.sinh(),
        }
    }

    /// Where a value lies, from 0 at the start of the axis to 1 at its end.
    pub(super) fn share(&self, value: f64) -> f64 {
        (self.forward(value).clamp(-LARGEST, LARGEST) - self.low) / (self.high - self.low)
    }

    pub(super) fn value_at(&self, share: f64) -> f64 {
        self.inverse(self.low + share * (self.high - self.low))
    }

    pub(super) fn label_width(&self) -> f64 {
        self.ticks.iter().map(|(_, label)| Face::TICK.width(label)).fold(0.0, f64::max)
    }

    /// The finest round step at which the labels have room, or failing that the last one with two ticks.
    fn round_ticks(&self, length: f64, horizontal: bool, whole: bool) -> Vec<(f64, String)> {
        let span = self.high - self.low;
        let finest = (span / 20.0).log10().floor() as i32;
        let finest = if whole || self.transform == Transform::Log { finest.max(0) } else { finest };
        let mut best = vec![];
        for (power, digit) in (finest..finest + 4).flat_map(|power| [1.0, 2.0, 5.0].map(|d| (power, d))) {
            let step = digit * 10f64.powi(power);
            let multiples = (self.low / step).ceil() as i64..=(self.high / step).floor() as i64;
            let ticks: Vec<(f64, String)> = multiples
                .map(|multiple| self.inverse(multiple as f64 * step))
                .map(|value| match power {
                    -5..=5 if self.transform == Transform::Linear => {
                        (value, format!("{value:.*}", (-power).max(0) as usize))
                    }
                    _ => (value, significant(value, 10)),
                })
                .map(|(value, label)| (value, label.replace('-', "−")))
                .collect();
            if ticks.len() < 2 && !best.is_empty() {
                break;
            }
            let widest = ticks.iter().map(|(_, label)| Face::TICK.width(label)).fold(0.0, f64::max);
            let room = if horizontal { (widest + 7.0).max(length / 9.0) } else { (length / 9.0).max(18.0) };
            best = ticks;
            if step / span * length >= room {
                break;
            }
        }
        // A long label at the very end would run into the next panel.
        let overhang =
            |(at, label): &(f64, String)| Face::TICK.width(label) / 2.0 - (1.0 - self.share(*at)) * length;
        if horizontal && best.len() > 2 {
            best.pop_if(|last| overhang(last) > MAX_OVERHANG);
        }
        best
    }
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (start, end): (i32, i32)) -> i32 {
        start + (self.share(*value).clamp(0.0, 1.0) * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let minor = hint.weight().allow_light_points();
        self.ticks.iter().filter(|_| !minor).map(|(value, _)| *value).collect()
    }

    fn range(&self) -> Range<f64> {
        self.value_at(0.0)..self.value_at(1.0)
    }
}

impl ValueFormatter<f64> for Scale {
    fn format_ext(&self, value: &f64) -> String {
        self.ticks.iter().find(|(at, _)| at == value).map(|(_, label)| label.clone()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis, values: &[f64]) -> Vec<String> {
        axis.lay_out(values, 158.0, true).ticks.into_iter().map(|(_, label)| label).collect()
    }

    #[test]
    fn ticks_are_round() {
        assert_eq!(labels(&Axis::new(""), &[0.05, 0.5]), ["0.1", "0.2", "0.3", "0.4", "0.5"]);
        assert_eq!(labels(&Axis::new(""), &[-2.0, 2.0]), ["−2", "−1", "0", "1", "2"]);
        assert_eq!(labels(&Axis::new("").whole(), &[0.0, 1.0]), ["0", "1"]);
        assert_eq!(labels(&Axis::new("").grid(&[0.001, 0.01, 0.1]), &[]), ["0.001", "0.01", "0.1"]);
        let transform = |values| Axis::new("").grid(values).transform;
        assert_eq!(transform(&[0.1, 5.0, 14.0, 16.0, 18.0, 20.0, 100.0]), Transform::Log);
        assert_eq!(transform(&[0.1, 10.0, 20.0, 40.0, 60.0, 80.0, 100.0]), Transform::Linear);
    }

    #[test]
    fn every_range_gets_a_few_ticks() {
        let ranges: [&[f64]; 7] =
            [&[], &[0.0], &[0.2], &[f64::NAN], &[f64::MIN, f64::MAX], &[0.0, 5e-324], &[1.0, 1.0 + 1e-8]];
        for values in ranges {
            assert!((2..=10).contains(&labels(&Axis::new(""), values).len()), "{values:?}");
        }
    }
}
