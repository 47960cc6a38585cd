//! The joint calibrator's formula, written plainly from its stored parameters.

use demur_decide::calibrate::Calibrator;
use serde::Deserialize;

use crate::data::Scored;

#[derive(Deserialize)]
struct Clip {
    above_zero: f64,
    below_one: f64,
}

#[derive(Deserialize)]
pub(crate) struct PlainJoint {
    clip: Clip,
    slopes: Vec<f64>,
    intercepts: Vec<f64>,
    base_log_odds: Vec<f64>,
    log_alpha: f64,
    sets: Vec<Vec<usize>>,
    counts: Vec<f64>,
}

fn exp_of_sum(values: &[f64], set: &[usize]) -> f64 {
    set.iter().map(|&label| values[label]).sum::<f64>().exp()
}

impl PlainJoint {
    pub(crate) fn new(calibrator: &Calibrator) -> Self {
        serde_json::from_value(serde_json::to_value(calibrator).unwrap()["joint"].take()).unwrap()
    }

    fn tilts(&self, p: &[f64]) -> Vec<f64> {
        let tilt = |label: usize| {
            let p = p[label].clamp(self.clip.above_zero, 1.0 - self.clip.below_one);
            self.slopes[label] * ((p / (1.0 - p)).ln() - self.base_log_odds[label]) + self.intercepts[label]
        };
        (0..p.len()).map(tilt).collect()
    }

    /// α·base(y).
    fn smoothing(&self, set: &[usize]) -> f64 {
        let empty: f64 = self.base_log_odds.iter().map(|r| 1.0 / (1.0 + r.exp())).product();
        self.log_alpha.exp() * empty * exp_of_sum(&self.base_log_odds, set)
    }

    fn normaliser(&self, tilts: &[f64]) -> f64 {
        let seen: f64 =
            self.sets.iter().zip(&self.counts).map(|(set, count)| count * exp_of_sum(tilts, set)).sum();
        let factors =
            tilts.iter().zip(&self.base_log_odds).map(|(tilt, r)| (1.0 + (tilt + r).exp()) / (1.0 + r.exp()));
        seen + self.log_alpha.exp() * factors.product::<f64>()
    }

    /// The chance of each of the 2^K sets, whose index has a bit for each label.
    pub(crate) fn chances(&self, p: &[f64]) -> Vec<f64> {
        let tilts = self.tilts(p);
        let members = |bits: usize| (0..p.len()).filter(|label| bits >> label & 1 == 1).collect::<Vec<_>>();
        let mut chances: Vec<f64> = (0..1 << p.len()).map(|bits| self.smoothing(&members(bits))).collect();
        for (set, count) in self.sets.iter().zip(&self.counts) {
            chances[set.iter().map(|label| 1 << label).sum::<usize>()] += count;
        }
        let normaliser = self.normaliser(&tilts);
        for (bits, chance) in chances.iter_mut().enumerate() {
            *chance *= exp_of_sum(&tilts, &members(bits)) / normaliser;
        }
        chances
    }

    /// What the fit minimises, with each row's own set counted once less.
    pub(crate) fn objective(&self, rows: &Scored) -> f64 {
        let squares = self.slopes.iter().zip(&self.intercepts).map(|(a, b)| (a - 1.0).powi(2) + b * b);
        let mut sum = squares.sum::<f64>() / 2.0;
        for (p, truth) in rows.p.rows().into_iter().zip(rows.truth.rows()) {
            let tilts = self.tilts(&p.to_vec());
            let own: Vec<usize> = (0..truth.len()).filter(|&label| truth[label] == Some(true)).collect();
            let count = self.counts[self.sets.iter().position(|set| *set == own).unwrap()];
            let tilt = exp_of_sum(&tilts, &own);
            sum -= ((count - 1.0 + self.smoothing(&own)) * tilt / (self.normaliser(&tilts) - tilt)).ln();
        }
        sum
    }
}
