//! Rows survive their files, and their means are the plain ones.

use demur_decide::PenaltyKind;
use demur_report::tables::{FoldRow, FrontierFoldRow, Measure, RuleName, SummaryRow, to_frame};

fn fold(number: usize, loss: Option<f64>) -> FoldRow {
    let mut row = FoldRow::default();
    row.setting.dataset = "007".to_owned();
    row.setting.learner = "a, \"b\"".to_owned();
    row.setting.noise = "none".to_owned();
    row.loss.loss = "recall-first".to_owned();
    row.loss.measure = Measure::named("f2");
    row.point.rule = RuleName::Penalty(PenaltyKind::Par);
    row.point.sep_cost = Some(0.1);
    row.fold.fold = number;
    row.generalised_loss = loss;
    row.scores.abstention = Some(0.1);
    row
}

#[test]
fn rows_come_back_from_their_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("folds.csv");
    let mut rows = vec![fold(0, Some(1.0 / 3.0)), fold(1, None)];
    for share in [None, Some(0.5)] {
        rows[1].setting.train_share = share;
        let frame = to_frame(&rows).unwrap();
        assert_eq!(frame.has("train_share"), share.is_some());
        frame.write(&path).unwrap();
        assert_eq!(demur_report::tables::read::<FoldRow>(&path).unwrap(), rows);
    }
}

#[test]
fn json_has_the_keys_of_the_table() {
    let mut row = fold(0, Some(1.0));
    row.setting.train_share = Some(1.0);
    let json = serde_json::to_value(&row).unwrap();
    let frame = to_frame(&[row]).unwrap();
    assert!(frame.names().iter().all(|name| json.get(name).is_some()), "{json}");
    assert_eq!((json["rule"].as_str(), json["measure"].as_str()), (Some("par"), Some("f2")));

    let row = FrontierFoldRow::default();
    let json = serde_json::to_value(&row).unwrap();
    assert!(to_frame(&[row]).unwrap().names().iter().all(|name| json.get(name).is_some()), "{json}");
}

#[test]
fn a_fold_without_a_loss_is_left_out_of_the_mean() {
    let mean = SummaryRow::mean_of(&[fold(0, Some(1.0)), fold(1, None), fold(2, Some(4.0))]).unwrap();
    assert_eq!((mean.generalised_loss, mean.sd), (Some(2.5), Some(4.5f64.sqrt())));
    // Three times 0.1, divided by 3, is not 0.1.
    assert_eq!((mean.scores.abstention, mean.scores.incorrectness), (Some(0.1), None));
}
