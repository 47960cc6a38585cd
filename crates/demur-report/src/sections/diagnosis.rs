//! Why abstention is behind a baseline, where it is, and what to add to the config.

use crate::results::{Outcome, Results, Setting};
use crate::section::Section;
use crate::table::Table;
use crate::tables::DiagnosisRow;
use crate::words::{grouped, list};

/// With fewer points behind, any rescoring may remove half of them by luck.
const MIN_BEHIND: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Cause {
    Miscalibration,
    Dependence,
    Both,
    Chance,
    /// The control is not behind, so the probabilities are at fault, but neither calibrator removes half of it.
    Unclear,
    TooFew,
}

impl Cause {
    fn title(self) -> &'static str {
        match self {
            Self::Miscalibration => "miscalibration",
            Self::Dependence => "label dependence",
            Self::Both => "miscalibration and dependence",
            Self::Chance => "chance",
            Self::Unclear => "unclear",
            Self::TooFew => "too few to tell",
        }
    }
}

/// One setting's points that are behind, summed over its losses, since one line of config serves them all.
struct Case<'a> {
    setting: &'a Setting,
    is_calibrated: bool,
    rows: usize,
    losses: Vec<String>,
    points: usize,
    behind: usize,
    recalibrated: usize,
    /// A loss for which the joint calibrator was not tried counts as recalibrated.
    joint: usize,
    joint_was_tried: bool,
    /// Where label sets hardly repeat, the joint calibrator learns no dependence, and only recalibrates.
    sets_repeat: bool,
    control: usize,
}

impl<'a> Case<'a> {
    fn new(setting: &'a Setting, outcomes: &[&Outcome]) -> Self {
        let rows = || outcomes.iter().filter_map(|outcome| outcome.diagnosis.as_ref());
        let total = |of: fn(&DiagnosisRow) -> usize| rows().map(of).sum();
        Self {
            setting,
            is_calibrated: outcomes.iter().any(|outcome| outcome.is_calibrated),
            rows: rows().map(|row| row.rows).max().unwrap_or(0),
            losses: outcomes.iter().map(|outcome| outcome.loss.title()).collect(),
            points: total(|row| row.points),
            behind: total(|row| row.behind),
            recalibrated: total(|row| row.recalibrated),
            joint: total(|row| row.joint.unwrap_or(row.recalibrated)),
            joint_was_tried: rows().any(|row| row.joint.is_some()),
            sets_repeat: rows().all(|row| row.repeated_sets.is_none_or(|share| share >= 0.1)),
            control: total(|row| row.control),
        }
    }

    fn cause(&self) -> Cause {
        let independent =
            if self.sets_repeat { self.recalibrated } else { self.recalibrated.min(self.joint) };
        if self.behind < MIN_BEHIND {
            Cause::TooFew
        } else if !halves(self.behind, self.control) {
            Cause::Chance
        } else if halves(self.behind, independent) {
            if self.joint_improves_on(independent) { Cause::Both } else { Cause::Miscalibration }
        } else if halves(self.behind, self.joint) {
            if 4 * independent <= 3 * self.behind { Cause::Both } else { Cause::Dependence }
        } else {
            Cause::Unclear
        }
    }

    /// Whether the points left are worth a second step, being a quarter of the whole and more than two, and the joint
    /// calibrator halves them.
    fn joint_improves_on(&self, left: usize) -> bool {
        4 * left >= self.behind && left > 2 && halves(left, self.joint)
    }

    /// The calibrator to advise, and the points that it leaves behind. A learner that has one can only try joint.
    fn fix(&self) -> Option<(&'static str, usize)> {
        let platt_will_do =
            halves(self.behind, self.recalibrated) && !self.joint_improves_on(self.recalibrated);
        match self.cause() {
            Cause::Miscalibration if platt_will_do => {
                (!self.is_calibrated).then_some(("platt", self.recalibrated))
            }
            Cause::Miscalibration | Cause::Dependence | Cause::Both => Some(("joint", self.joint)),
            Cause::Unclear | Cause::Chance | Cause::TooFew => None,
        }
    }

    /// The line for the learner's table. Its spaces are plain ones, since it will be pasted into a config.
    fn line(&self) -> Option<String> {
        self.fix().map(|(method, _)| format!("calibrate = \"{method}\""))
    }
}

/// A rescoring explains the points if it removes at least half of them.
fn halves(before: usize, after: usize) -> bool {
    2 * after <= before
}

pub(super) fn section(results: &Results) -> Section {
    let mut section = Section::new(
        "Where abstention falls behind",
        "With right probabilities and independent labels, partial abstention could lose to MLC or ABS only by chance. \
         Where it lost by over 1\u{a0}%, the out-of-fold probabilities were scored again to find the cause. A learner \
         that already has a joint calibrator is left out.",
    );
    let diagnosed = results.outcomes.iter().filter(|outcome| outcome.diagnosis.is_some());
    let settings = grouped(diagnosed, |outcome| &outcome.setting);
    let cases: Vec<_> = settings.iter().map(|(setting, outcomes)| Case::new(setting, outcomes)).collect();

    let note = "The number of cases (a penalty at a cost) over 1 % behind the better baseline: as run, after Platt's \
                calibration, with the joint calibrator for the losses where Platt's was not enough, and with labels \
                drawn from the probabilities as a control. The calibrators are fitted on other folds' rows, and large \
                data is sampled down to the rows given.";
    let mut table = Table::new("diagnosis", "Cases behind a baseline, and why", note)
        .keys(Results::KEY)
        .numbers("", &["Rows", "As run", "With Platt", "With joint", "Control"])
        .keys(&["Cause", "Add to the learner"])
        .shown();
    for case in &cases {
        let joint = case.joint_was_tried.then_some(case.joint);
        let counts = [Some(case.rows), Some(case.behind), Some(case.recalibrated), joint, Some(case.control)]
            .map(|count| count.map_or(String::new(), |count| count.to_string()));
        let cause = case.cause();
        let words = [cause.title().to_owned(), case.line().unwrap_or_default()];
        table.push(&[&results.key(case.setting), &counts, &words]);
    }
    section.add_table(table);

    section.findings.extend(
        cases.iter().filter_map(finding).max_by_key(|(behind, _)| *behind).map(|(_, sentence)| sentence),
    );
    section
}

/// The sentence for a case that a calibrator mends, with its number of points behind.
fn finding(case: &Case<'_>) -> Option<(usize, String)> {
    let sentence = format!(
        "For {} under {}, abstaining does worse than deciding all or nothing in {} of {} cases (each a penalty at a \
         cost), because of {}; with {} in the learner's table, that falls to {}.",
        case.setting.title(),
        list(&case.losses),
        case.behind,
        case.points,
        case.cause().title(),
        case.line()?,
        case.fix()?.1
    );
    Some((case.behind, sentence))
}
