//! What `demur calibrate` prints.

use demur_decide::calibrate::Account;

use crate::CalibrationMethod;
use crate::cli::console;

/// What was chosen and why, with the log-loss of each method.
pub fn calibrated(account: &Account) -> String {
    let choice = format!("Chose {account}.");
    if account.candidates.is_empty() {
        return choice;
    }
    let mut lines =
        vec![["method", "", "one label", "label set", "gain in label set"].map(String::from).to_vec()];
    for candidate in &account.candidates {
        let is_before = candidate.method == CalibrationMethod::None;
        let role = match (is_before, candidate.method == account.chosen) {
            (true, true) => "before and after",
            (true, false) => "before",
            (false, true) => "after",
            (false, false) => "",
        };
        lines.push(vec![
            candidate.method.to_string(),
            role.to_owned(),
            format!("{:.4}", candidate.label_log_loss.mean),
            format!("{:.3}", candidate.set_log_loss.mean),
            if is_before { String::new() } else { candidate.gain_over_none.to_string() },
        ]);
    }
    format!(
        "{choice}\n\nLog-loss on rows that the calibrator did not fit ({} of {} rows, in {} folds); lower is better:\n{}",
        account.scored_rows,
        account.rows,
        account.folds,
        console::table(&lines, 2)
    )
}
