//! Where a fit had little to learn from.

use demur_core::{Warning, WarningKind, some_of};

use crate::calibrate::Account;
use crate::calibrate::calibrator::Map;
use crate::calibrate::sample::{HeldOut, Sample};

/// With fewer rows, even a frequency of a half has a standard error above 0.05.
const FEW_ROWS: usize = 100;

/// A reason to trust a calibrator less. A fit knows its labels by position only, so `{labels}` stands for their names.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Weakness {
    kind: WarningKind,
    text: String,
    labels: Vec<usize>,
}

impl Weakness {
    pub(super) fn warning(&self, names: &[String]) -> Warning {
        let name =
            |&label: &usize| names.get(label).cloned().unwrap_or_else(|| format!("label index {label}"));
        let names: Vec<_> = self.labels.iter().map(name).collect();
        Warning::new(self.kind, self.text.replace("{labels}", &some_of(&names)))
    }
}

pub(super) fn find(
    held_out: HeldOut<'_>,
    sample: &Sample,
    map: &Map,
    account: Option<&Account>,
    converged: bool,
) -> Vec<Weakness> {
    let mut found = Vec::new();
    let mut note = |text: &str, labels| {
        found.push(Weakness { kind: WarningKind::Calibration, text: text.into(), labels })
    };
    if let rows @ ..FEW_ROWS = sample.rows {
        let plural = if rows == 1 { "" } else { "s" };
        let text = format!(
            "the calibrator was fitted on only {rows} row{plural}, so it is rough; give it several hundred"
        );
        note(&text, Vec::new());
    }
    if held_out.probabilities.values().iter().all(|&p| p == 0.0 || p == 1.0) {
        let text = "every probability is 0 or 1, so the calibrator cannot tell sure cases from doubtful ones; give the \
                    model's probabilities instead of its predictions";
        note(text, Vec::new());
    }

    // Among very many labels most are seldom listed, and Platt's method gives them what the others teach.
    let with_classes = |seen: [bool; 2]| {
        let has_them =
            move |&label: &usize| sample.columns[label].each_ref().map(|class| !class.is_empty()) == seen;
        (0..sample.labels).filter(has_them).filter(|_| !sample.is_listed)
    };
    let lacks = [
        ([false, false], "truth for {labels}, so it could not learn from them"),
        ([true, false], "positive of {labels}, so it cannot tell how far to trust a high probability there"),
        ([false, true], "negative of {labels}, so it cannot tell how far to trust a low probability there"),
    ];
    for (seen, lack) in lacks.into_iter().filter(|&(seen, _)| with_classes(seen).next().is_some()) {
        note(&format!("the calibrator saw no {lack}"), with_classes(seen).collect());
    }
    let is_flat = |&label: &usize| matches!(map, Map::Platt(platt) if platt.slopes[label] == 0.0);
    let flat: Vec<_> = with_classes([true, true]).filter(is_flat).collect();
    if !flat.is_empty() {
        let text = "higher probabilities of {labels} were no more often right, so the calibrator makes them constant";
        // Any model has a few such labels, but rows in another order make about half of them so.
        let hint = if 4 * flat.len() > sample.labels {
            "; check that rows and labels line up with the truth"
        } else {
            ""
        };
        note(&[text, hint].concat(), flat);
    }

    if matches!(map, Map::Joint(_)) && 2 * sample.complete_rows() < sample.rows {
        let text =
            "the joint calibrator learns label sets from rows with no missing label, and there are only";
        note(&format!("{text} {}", sample.complete_rows()), Vec::new());
    }
    if let Some(after) = account.and_then(Account::after)
        && after.gain_over_none.mean < -after.gain_over_none.standard_error
    {
        let method = after.method;
        let text = format!(
            "on rows that it did not fit, {method} made the probabilities worse; auto would compare the methods"
        );
        note(&text, Vec::new());
    }
    if !converged {
        let text = "the calibrator stopped before it converged; platt is the safe choice".into();
        found.push(Weakness { kind: WarningKind::Convergence, text, labels: Vec::new() });
    }
    found
}
