//! Why abstention is behind a baseline, where it is, and what to add to the config.

use demur_results::DiagnosisRow;

use crate::results::{Outcome, Results, Setting};
use crate::section::Section;
use crate::table::Table;
use crate::words::{capital, count, grouped, list};

/// A finding names no more settings than this for one cause.
const MOST_NAMED: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Cause {
    Miscalibration,
    Dependence,
    Both,
    Chance,
    /// The control is not behind, so the probabilities are at fault, but neither calibrator removes half of it.
    Unclear,
}

impl Cause {
    fn title(self) -> &'static str {
        match self {
            Self::Miscalibration => "miscalibration",
            Self::Dependence => "label dependence",
            Self::Both => "miscalibration and dependence",
            Self::Chance => "chance",
            Self::Unclear => "unclear",
        }
    }

    /// The line to add to the learner's table.
    fn line(self) -> Option<&'static str> {
        match self {
            Self::Miscalibration => Some("calibrate\u{a0}=\u{a0}\"platt\""),
            Self::Dependence | Self::Both => Some("calibrate\u{a0}=\u{a0}\"joint\""),
            Self::Unclear => Some("calibrate\u{a0}=\u{a0}\"auto\""),
            Self::Chance => None,
        }
    }
}

/// One setting's points that are behind, summed over its losses, since one line of config serves them all.
struct Case<'a> {
    setting: &'a Setting,
    losses: Vec<String>,
    behind: usize,
    recalibrated: usize,
    /// A loss for which the joint calibrator was not tried counts as recalibrated.
    joint: usize,
    control: usize,
}

impl<'a> Case<'a> {
    fn new(setting: &'a Setting, outcomes: &[&Outcome]) -> Self {
        let rows = || outcomes.iter().filter_map(|outcome| outcome.diagnosis.as_ref());
        let total = |of: fn(&DiagnosisRow) -> usize| rows().map(of).sum();
        Self {
            setting,
            losses: outcomes.iter().map(|outcome| outcome.loss.name.clone()).collect(),
            behind: total(|row| row.behind),
            recalibrated: total(|row| row.recalibrated),
            joint: total(|row| row.joint.unwrap_or(row.recalibrated)),
            control: total(|row| row.control),
        }
    }

    /// A rescoring explains the points if it removes at least half of them.
    fn cause(&self) -> Cause {
        let halves = |before: usize, after: usize| 2 * after <= before;
        if !halves(self.behind, self.control) || self.behind == 0 {
            Cause::Chance
        } else if halves(self.behind, self.recalibrated) {
            // What is left counts as a second cause only if it is a quarter of the whole, and more than a point or two.
            let much_is_left = 4 * self.recalibrated >= self.behind && self.recalibrated > 2;
            if much_is_left && halves(self.recalibrated, self.joint) {
                Cause::Both
            } else {
                Cause::Miscalibration
            }
        } else if halves(self.behind, self.joint) {
            if 4 * self.recalibrated <= 3 * self.behind { Cause::Both } else { Cause::Dependence }
        } else {
            Cause::Unclear
        }
    }

    /// The points that stay behind with the advised calibrator.
    fn left(&self) -> usize {
        if self.cause() == Cause::Miscalibration { self.recalibrated } else { self.joint }
    }
}

pub(super) fn section(results: &Results) -> Section {
    let mut section = Section::new(
        "Where abstention falls behind",
        "With right probabilities and independent labels, partial abstention could lose to MLC or ABS only by chance. \
         Where it lost by over 1\u{a0}%, the out-of-fold probabilities were scored three more times to find the cause.",
    );
    let diagnosed = results.outcomes.iter().filter(|outcome| outcome.diagnosis.is_some());
    let settings = grouped(diagnosed, |outcome| &outcome.setting);
    let cases: Vec<_> = settings.iter().map(|(setting, outcomes)| Case::new(setting, outcomes)).collect();

    let note = "The number of points (a penalty at a cost) over 1 % behind the better baseline: as run, after Platt's \
                calibration, with the joint calibrator, and with labels drawn from the probabilities as a control. \
                The calibrators are fitted on other folds' rows, and large data is sampled.";
    let mut table = Table::new("diagnosis", "Points behind a baseline, and why", note)
        .keys(Results::KEY)
        .numbers("Points behind", &["As run", "Platt", "Joint", "Control"])
        .keys(&["Cause", "Add to the learner"])
        .prose("Losses")
        .shown();
    for case in &cases {
        let counts =
            [case.behind, case.recalibrated, case.joint, case.control].map(|count| count.to_string());
        let cause = case.cause();
        let words =
            [cause.title().to_owned(), cause.line().unwrap_or_default().to_owned(), case.losses.join(", ")];
        table.push(&[&results.key(case.setting), &counts, &words]);
    }
    section.add_table(table);

    let mut causes = grouped(&cases, |case| case.cause());
    causes.sort_by_key(|(cause, _)| *cause as u8);
    section.findings.extend(causes.into_iter().filter_map(|(cause, cases)| finding(cause, cases)));
    section
}

fn finding(cause: Cause, mut cases: Vec<&Case<'_>>) -> Option<String> {
    cases.sort_by_key(|case| std::cmp::Reverse(case.behind));
    let mut names: Vec<String> = cases.iter().take(MOST_NAMED).map(|case| case.setting.title()).collect();
    if cases.len() > MOST_NAMED {
        names.push(count(cases.len() - MOST_NAMED, "more setting"));
    }
    let behind = cases.iter().map(|case| case.behind).sum::<usize>();
    let left = cases.iter().map(|case| case.left()).sum::<usize>();
    let place = format!(
        "abstention over 1\u{a0}% behind a baseline at {} of {}",
        count(behind, "point"),
        list(names)
    );
    Some(match cause {
        Cause::Chance if behind == 0 => return None,
        Cause::Chance => format!("Chance is enough to put {place}."),
        Cause::Unclear => {
            format!("Neither calibrator explains {place}. Try {} in the learner's table.", cause.line()?)
        }
        _ => format!(
            "{} put{} {place}. Add {} to the learner's table: in a trial, that left {left}.",
            capital(cause.title()),
            if cause == Cause::Both { "" } else { "s" },
            cause.line()?
        ),
    })
}
