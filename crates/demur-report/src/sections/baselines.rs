//! Partial abstention against the better of deciding everything and abstaining on everything.

use crate::tables::DiagnosisRow;

use crate::results::{Loss, Outcome, PENALTIES, Results};
use crate::statistics::TIE;
use crate::table::Table;
use crate::words::{capital, count, distinct, grouped};

/// A penalty at a cost.
struct Margin {
    loss: f64,
    baseline: f64,
}

fn margins<'a>(outcomes: impl IntoIterator<Item = &'a Outcome>) -> Vec<Margin> {
    let mut margins = Vec::new();
    for outcome in outcomes {
        for point in PENALTIES.into_iter().flat_map(|rule| outcome.mean.of(rule)) {
            margins.extend(outcome.baseline(point.at).map(|baseline| Margin { loss: point.loss, baseline }));
        }
    }
    margins
}

/// "52 of 60": the points that are not over 1 % behind.
fn held(outcomes: &[&Outcome]) -> String {
    let margins = margins(outcomes.iter().copied());
    let held = margins.iter().filter(|it| !DiagnosisRow::is_behind(it.loss, it.baseline)).count();
    if margins.is_empty() { String::new() } else { format!("{held} of {}", margins.len()) }
}

pub(super) fn table(results: &Results) -> Table {
    let note = "Each loss or measure with the penalty included, under SEP (or the run's first penalty) and averaged over \
                the costs. The last column counts the points, each a penalty at a cost, that are ahead of both MLC and \
                ABS or within 1 % of the better one.";
    let losses = distinct(results.outcomes.iter().map(|outcome| &outcome.loss));
    let mut table = Table::new("baselines", "Each setting against the baselines", note).keys(Results::KEY);
    for loss in &losses {
        table = table.numbers("", &[&format!("{} ({})", capital(&loss.title()), loss.unit())]);
    }
    table = table.numbers("", &["Not behind"]);

    let scored = || results.outcomes.iter().filter(|outcome| outcome.main_penalty().is_some());
    for (setting, outcomes) in grouped(scored(), |outcome| &outcome.setting) {
        let score = |loss: &Loss| {
            let outcome = outcomes.iter().find(|outcome| outcome.loss == *loss)?;
            Some(outcome.cell(outcome.mean.average(outcome.main_penalty()?, |point| point.loss)))
        };
        let scores: Vec<String> = losses.iter().map(|&loss| score(loss).unwrap_or_default()).collect();
        table.push(&[&results.key(setting), &scores, &[held(&outcomes)]]);
    }
    if distinct(scored().map(|outcome| &outcome.setting.dataset)).len() > 1 {
        for ((learner, noise), outcomes) in grouped(scored(), |it| (&it.setting.learner, &it.setting.noise)) {
            let key = ["All".to_owned(), learner.clone(), results.noise_title(noise)];
            table.push(&[&key, &vec![String::new(); losses.len()], &[held(&outcomes)]]);
        }
    }
    table
}

pub(super) fn finding(results: &Results) -> Option<String> {
    let margins = margins(results.learned());
    let better = margins.iter().filter(|it| it.baseline - it.loss > TIE).count();
    let worse = margins.iter().filter(|it| it.loss - it.baseline > TIE).count();
    let far = margins.iter().filter(|it| DiagnosisRow::is_behind(it.loss, it.baseline)).count();
    let losses = distinct(results.outcomes.iter().map(|outcome| &outcome.loss)).len();
    (!margins.is_empty()).then(|| {
        format!(
            "Across {} of setting, {}penalty and cost, partial abstention beats both deciding everything and \
             abstaining on everything in {better}, ties with the better of the two in {}, and is behind it in {worse}.{}",
            count(margins.len(), "combination"),
            if losses > 1 { "loss, " } else { "" },
            margins.len() - better - worse,
            if worse > 0 { format!(" The gap is over 1\u{a0}% in {far}.") } else { String::new() },
        )
    })
}
