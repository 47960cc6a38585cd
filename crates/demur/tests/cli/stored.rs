//! What version 0.2.0 stores and 0.1.0 did not, as it left it in `commands-format-2`.

use crate::fixture::{Fixture, SCORED};
use crate::support::assert_says;

const STORED: Fixture = Fixture("commands-format-2");
const TABLES: [&str; 6] = [
    "summary.csv",
    "folds.csv",
    "frontier.csv",
    "frontier-folds.csv",
    "metrics.csv",
    "calibration-labels.csv",
];

#[test]
fn models_calibrations_policies_and_sheets_give_what_they_gave() {
    STORED.assert_commands_agree(SCORED);
}

#[test]
fn run_folders_report_and_resume_with_nothing_to_train() {
    let sandbox = STORED.sandbox();
    for run in ["grouped", "time"] {
        sandbox.ok(&format!("report {run} --out {run}-report"));
        assert_says(&sandbox.read(&format!("{run}-report/report.html")), &["if you pay for each row"]);

        let (_, notes) = sandbox.expect(0, &format!("run {run}.toml --out {run}"));
        assert_says(&notes, &[" in the store, 0 to train"]);
        assert!(!notes.contains(".changed-"), "{notes}");
        for table in TABLES {
            let name = format!("{run}/{table}");
            STORED.assert_same_table(&format!("given/{name}"), &sandbox.path(&name), SCORED);
        }
    }
}
