//! The shares that `evaluate` and `tune` both print.

use demur_decide::Counts;

use crate::cli::console::percent;

/// The figures that every report of mistakes gives together, since true negatives can hide any one of them.
pub(super) fn error_figures(counts: &Counts) -> [(&'static str, Option<f64>); 3] {
    [
        ("label error", counts.label_error()),
        ("precision", counts.precision()),
        ("missed positives", counts.missed_positives()),
    ]
}

/// The lines of a table with the shares of labels and of rows to review, and the [`error_figures`].
pub(super) fn share_lines(
    abstention: f64,
    rows_with_abstention: f64,
    counts: Option<&Counts>,
) -> Vec<Vec<String>> {
    let review = [("labels to review", Some(abstention)), ("rows to review", Some(rows_with_abstention))];
    let figures = review.into_iter().chain(counts.into_iter().flat_map(error_figures));
    figures.map(|(name, share)| vec![name.to_owned(), percent(share)]).collect()
}
