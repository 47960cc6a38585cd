//! The learner `auto`: `br+lr`, with the settings that it leaves to the inner folds.

use super::{CalibrationMethod, Candidate, LearnerOptions, Open, Setting, Value};

/// The values of C that `auto` chooses among: …, 0.1, 0.3, 1, 3, 10, ….
pub(crate) fn path_values() -> impl Iterator<Item = f64> {
    let value = |digit: u8, power: i32| format!("{digit}e{power}").parse().expect("this spells a number");
    (-12..12).flat_map(move |power| [value(1, power), value(3, power)])
}

impl LearnerOptions {
    pub(super) fn auto() -> Self {
        Self { auto: Some(Open::CAndScaling), calibrate: Some(CalibrationMethod::Auto), ..Self::default() }
    }

    /// Whether C is chosen along a path.
    pub(crate) fn has_path(&self) -> bool {
        self.auto >= Some(Open::C)
    }

    /// Whether `standardise` is chosen with it.
    pub(crate) fn chooses_scaling(&self) -> bool {
        self.auto == Some(Open::CAndScaling)
    }

    /// Leaves at most this much to be chosen.
    pub(super) fn narrow(&mut self, open: Open) {
        self.auto = self.auto.min(Some(open));
    }

    /// One point of the path. Its learner is still called `auto`, so that the rough probabilities of its inner folds
    /// are never taken for those of `br+lr`.
    pub(crate) fn path_candidate(&self, c: f64, standardise: bool) -> Candidate {
        let mut selected = vec![Setting { key: "c", value: Value::Number(c) }];
        if self.chooses_scaling() {
            selected.push(Setting { key: "standardise", value: Value::Switch(standardise) });
        }
        let learner = Self { auto: Some(Open::Nothing), c, standardise, ..self.without_inner_stages() };
        Candidate { selected, learner }
    }

    /// Every point that the path can end at.
    pub(super) fn path_candidates(&self) -> Vec<Candidate> {
        let scalings = if self.chooses_scaling() { vec![false, true] } else { vec![self.standardise] };
        let of_scaling = |standardise| path_values().map(move |c| self.path_candidate(c, standardise));
        scalings.into_iter().flat_map(of_scaling).collect()
    }
}
