//! Rows survive their files, and their means are the plain ones.

use demur_report::tables::{
    self, EffortRow, FoldRow, FrontierFoldRow, RuleName, SettingKey, SummaryRow, mean_over_folds,
};

fn setting() -> SettingKey {
    let (dataset, learner, noise) = ("007".to_owned(), "a, \"b\"".to_owned(), "none".to_owned());
    SettingKey { dataset, learner, noise, ..SettingKey::default() }
}

fn fold(rule: RuleName, loss: Option<f64>) -> FoldRow {
    let mut row = FoldRow { setting: setting(), generalised_loss: loss, ..FoldRow::default() };
    row.loss.loss = "recall-first".to_owned();
    row.loss.measure = "f2".to_owned();
    row.point.rule = rule;
    row.point.sep_cost = Some(0.1);
    row.scores.abstention = Some(0.1);
    row
}

/// Writes the rows, checks that they come back, and gives the header.
fn header<T: tables::Table + PartialEq + std::fmt::Debug>(rows: &[T]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(T::FILE);
    tables::write(rows, &path).unwrap();
    assert_eq!(tables::read::<T>(&path).unwrap(), rows);
    std::fs::read_to_string(path).unwrap().lines().next().unwrap().to_owned()
}

#[test]
fn rows_come_back_from_their_file() {
    let mut rows = [fold(RuleName::PAR, Some(1.0 / 3.0)), fold(RuleName::PAR, None)];
    for share in [None, Some(0.5)] {
        rows[1].setting.train_share = share;
        assert_eq!(header(&rows).contains("train_share"), share.is_some());
    }
}

#[test]
fn the_effort_table_names_noise_only_if_there_is_any() {
    let (loss, rule) = ("f1".to_owned(), RuleName::Matched);
    let mut rows = [EffortRow { setting: setting(), loss, rule, row_effort: 2.0, area: Some(0.1) }];
    assert_eq!(header(&rows), "dataset,learner,loss,rule,row_effort,area");
    rows[0].setting.noise = "missing".to_owned();
    assert_eq!(header(&rows), "dataset,learner,noise,rate,beta,loss,rule,row_effort,area");
}

#[test]
fn json_has_the_keys_of_the_table() {
    let row = fold(RuleName::PAR, Some(1.0));
    let json = serde_json::to_value(&row).unwrap();
    assert!(header(&[row]).split(',').all(|name| json.get(name).is_some()), "{json}");
    assert_eq!((json["rule"].as_str(), json["measure"].as_str()), (Some("par"), Some("f2")));
    let frontier = FrontierFoldRow { at: tables::FoldCurve(vec![None; 101]), ..Default::default() };
    assert!(serde_json::to_value(frontier).unwrap().get("at_100").is_some());
}

#[test]
fn a_fold_without_a_loss_is_left_out_of_the_mean() {
    let mut folds = [Some(1.0), None, Some(4.0)].map(|loss| fold(RuleName::PAR, loss)).to_vec();
    folds.insert(1, fold(RuleName::SEP, Some(7.0)));
    folds.push(fold(RuleName::ROW, None));
    let means: Vec<SummaryRow> = mean_over_folds(&folds, &["rule", "sep_cost", "cap"]).unwrap();
    let found: Vec<_> = means.iter().map(|row| (row.point.rule, row.generalised_loss, row.sd)).collect();
    let par = (RuleName::PAR, Some(2.5), Some(4.5f64.sqrt()));
    assert_eq!(found, [par, (RuleName::SEP, Some(7.0), None), (RuleName::ROW, None, None)]);
    // Three times 0.1, divided by 3, is not 0.1.
    assert_eq!((means[0].scores.abstention, means[0].scores.incorrectness), (Some(0.1), None));
    assert_eq!(means[0].setting, setting());
}
