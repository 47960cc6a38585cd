//! The usual measures of each learner, without abstention.

use crate::results::{Results, share_cell};
use crate::table::Table;
use crate::words::fixed;

pub(super) fn table(results: &Results) -> Table {
    let note = "Means over the folds, with every label decided at a probability of one half. All but the last three are \
                in percent. AUC and AP, the average precision, are means over the labels. In macro F1, a label that \
                a fold neither has nor predicts counts as 0. Prior is the Brier score of each label's training frequency, which a learner should beat.";
    let mut table = Table::new("metrics", "The usual measures, without abstention", note)
        .keys(Results::KEY)
        .numbers("F1", &["Micro", "Macro", "Example"])
        .numbers("", &["AUC", "AP"])
        .numbers("Loss", &["Hamming", "Subset", "Ranking", "Log"])
        .numbers("Brier score", &["Own", "Prior"])
        .shown();
    for measured in &results.measured {
        let it = measured.metrics;
        let scores =
            [it.micro_f1, it.macro_f1, it.example_f1, it.roc_auc, it.average_precision].map(share_cell);
        let losses = [it.hamming_loss, it.subset_loss, it.ranking_loss].map(share_cell);
        let plain = [it.log_loss, it.brier_score, measured.prior_brier_score]
            .map(|value| value.map_or(String::new(), |value| fixed(value, 4)));
        table.push(&[&results.key(&measured.setting), &scores, &losses, &plain]);
    }
    table
}
