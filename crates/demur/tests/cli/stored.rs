//! What versions 0.2.0 and 0.3.0 were the first to store, as they left it in `commands-format-2` and `-3`.

use demur_report::tables::{self, EffortRow, FrontierRow};

use crate::fixture::{Fixture, SCORED, TRAINED};
use crate::support::assert_says;

const STORED: Fixture = Fixture("commands-format-2");
const TABLES: [&str; 4] = ["summary.csv", "folds.csv", "metrics.csv", "calibration-labels.csv"];

#[test]
fn models_calibrations_policies_and_sheets_give_what_they_gave() {
    STORED.assert_commands_agree(SCORED);
}

#[test]
fn a_certificate_a_history_audits_a_count_calibration_and_a_text_model_give_what_they_gave() {
    let stored = Fixture("commands-format-3");
    stored.assert_commands_agree(TRAINED);
    let policy = demur::Policy::read(stored.sandbox().path("policy.toml")).unwrap();
    let certificate = policy.certificate().unwrap();
    let targets =
        Vec::from_iter(certificate.targets.iter().map(|target| (target.metric.name(), target.share)));
    assert_eq!(targets, [("precision", 0.9), ("recall", 0.85)]);
    assert_eq!(
        (certificate.confidence, certificate.rows, certificate.unverified),
        (Some(0.95), 1_400, false)
    );
}

#[test]
fn run_folders_report_and_resume_with_nothing_to_train() {
    let sandbox = STORED.sandbox();
    for run in ["grouped", "time"] {
        let (_, notes) = sandbox.expect(0, &format!("report {run} --out {run}-report"));
        assert_says(&notes, &["its penalties are not compared. Running its config again"]);
        assert_says(
            &sandbox.read(&format!("{run}-report/report.html")),
            &["its penalties are not compared", "baselines"],
        );

        let frontier = || tables::read::<FrontierRow>(sandbox.path(&format!("{run}/frontier.csv"))).unwrap();
        let stored = frontier();
        let (_, notes) = sandbox.expect(0, &format!("run {run}.toml --out {run}"));
        assert_says(&notes, &[" in the store, 0 to train"]);
        assert!(!notes.contains(".changed-"), "{notes}");
        assert_says(&sandbox.read(&format!("{run}/report.html")), &["if opening a row takes"]);
        for table in TABLES {
            let name = format!("{run}/{table}");
            STORED.assert_same_table(&format!("given/{name}"), &sandbox.path(&name), SCORED);
        }
        assert!(!tables::read::<EffortRow>(sandbox.path(&format!("{run}/effort.csv"))).unwrap().is_empty());

        // The stored frontiers were steps, and left an opened row's mistakes in. Their costs and ends still hold.
        let scored = frontier();
        assert_eq!(scored.len(), stored.len());
        for (now, then) in scored.iter().zip(&stored) {
            let is_close =
                |a: Option<f64>, b: Option<f64>| (a.unwrap_or(-1.0) - b.unwrap_or(-1.0)).abs() <= SCORED;
            assert_eq!((now.rule, now.axis, now.share), (then.rule, then.axis, then.share));
            assert!(is_close(now.cost, then.cost), "{now:?}, {then:?}");
            assert!(now.share > 0.0 || is_close(now.reviewed_loss, then.decided_loss), "{now:?}, {then:?}");
        }
    }
}
