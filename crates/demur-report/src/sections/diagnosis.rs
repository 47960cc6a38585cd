//! Why abstention is behind a baseline, where it is, and what to add to the config.

use crate::results::Results;
use crate::section::Section;
use crate::table::Table;
use crate::tables::DiagnosisRow;
use crate::words::{grouped, list};

/// With fewer points behind, any rescoring may remove half of them by luck.
const MIN_BEHIND: usize = 3;

/// A rescoring explains the points if it removes at least half of them.
fn halves(before: usize, after: usize) -> bool {
    2 * after <= before
}

/// The cause, and the calibrator to advise with the points that it leaves behind. `rows` are one setting's, whose
/// points are summed over its losses, since one line of config serves them all.
fn verdict(rows: &[&DiagnosisRow], is_calibrated: bool) -> (&'static str, Option<(&'static str, usize)>) {
    let [_, behind, platt, joint, control] = totals(rows);
    // Where label sets hardly repeat, the joint calibrator learns no dependence, and only recalibrates.
    let sets_repeat = rows.iter().all(|row| row.repeated_sets.is_none_or(|share| share >= 0.1));
    let independent = if sets_repeat { platt } else { platt.min(joint) };
    // Points that are left are worth a second step if they are a quarter of the whole, and more than two.
    let will_do = |left| halves(behind, left) && !(4 * left >= behind && left > 2 && halves(left, joint));
    if behind < MIN_BEHIND {
        ("too few to tell", None)
    } else if !halves(behind, control) {
        ("chance", None)
    } else if will_do(independent) && will_do(platt) {
        // A learner that has a calibrator can only try the joint one.
        ("miscalibration", (!is_calibrated).then_some(("platt", platt)))
    } else if will_do(independent) {
        ("miscalibration", Some(("joint", joint)))
    } else if halves(behind, joint) {
        let is_both = 4 * independent <= 3 * behind;
        (if is_both { "miscalibration and dependence" } else { "label dependence" }, Some(("joint", joint)))
    } else {
        // The control is not behind, so the probabilities are at fault, but neither calibrator removes half of it.
        ("unclear", None)
    }
}

/// The points, and those behind: as run, with Platt, with the joint calibrator, and in the control. A loss for which
/// the joint calibrator was not tried counts with Platt's.
fn totals(rows: &[&DiagnosisRow]) -> [usize; 5] {
    let counts = |it: &DiagnosisRow| {
        [it.points, it.behind, it.recalibrated, it.joint.unwrap_or(it.recalibrated), it.control]
    };
    std::array::from_fn(|at| rows.iter().map(|row| counts(row)[at]).sum())
}

pub(super) fn fill(section: &mut Section, results: &Results) {
    section.introduce(
        "Where abstention falls behind",
        "With right probabilities and independent labels, partial abstention could lose to MLC or ABS only by chance. \
         Where it lost by over 1\u{a0}%, the out-of-fold probabilities were scored again to find the cause. A learner \
         that already has a joint calibrator is left out.",
    );
    let note = "The number of cases (a penalty at a cost) over 1 % behind the better baseline: as run, after Platt's \
                calibration, with the joint calibrator for the losses where Platt's was not enough, and with labels \
                drawn from the probabilities as a control. The calibrators are fitted on other folds' rows, and large \
                data is sampled down to the rows given.";
    let mut table = Table::new("diagnosis", "Cases behind a baseline, and why", note)
        .keys(Results::KEY)
        .numbers("", &["Rows", "As run", "With Platt", "With joint", "Control"])
        .keys(&["Cause", "Add to the learner"])
        .shown();
    let mut findings = Vec::new();
    let diagnosed = results.outcomes.iter().filter(|outcome| outcome.diagnosis.is_some());
    for (setting, outcomes) in grouped(diagnosed, |outcome| &outcome.setting) {
        let rows: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.diagnosis.as_ref()).collect();
        let [points, behind, platt, joint, control] = totals(&rows);
        let (cause, fix) = verdict(&rows, outcomes.iter().any(|outcome| outcome.is_calibrated));
        // Its spaces are plain ones, since it will be pasted into a config.
        let line = fix.map_or(String::new(), |(method, _)| format!("calibrate = \"{method}\""));
        if let Some((_, left)) = fix {
            let (title, losses) =
                (setting.title(), list(outcomes.iter().map(|outcome| outcome.loss.title())));
            let sentence = format!(
                "For {title} under {losses}, abstaining does worse than deciding all or nothing in {behind} of {points} \
                 cases (each a penalty at a cost), because of {cause}; with {line} in the learner's table, that falls to {left}."
            );
            findings.push((behind, sentence));
        }
        let joint = rows.iter().any(|row| row.joint.is_some()).then_some(joint);
        let counts = [rows.iter().map(|row| row.rows).max(), Some(behind), Some(platt), joint, Some(control)];
        let counts = counts.map(|count| count.map_or(String::new(), |count| count.to_string()));
        table.push(&[&results.key(setting), &counts, &[cause.to_owned(), line]]);
    }
    section.add_tables([table]);
    section
        .findings
        .extend(findings.into_iter().max_by_key(|(behind, _)| *behind).map(|(_, sentence)| sentence));
}
