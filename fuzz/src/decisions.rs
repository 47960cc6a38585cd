//! Using what a file gave.

use std::path::{Path, PathBuf};

use demur::{Array, Cost, Decisions, Error, Loss, Outputs, PenaltyKind, Policy, ReadOptions};
use demur_core::Silent;
use demur_core::ndarray::Array2;

/// Three rows of probabilities, with the extremes and a tie among them.
pub fn probabilities(labels: usize) -> Array2<f64> {
    const VALUES: [f64; 7] = [0.0, 0.97, 0.5, 1e-300, 1.0, 0.3, 0.5];
    Array2::from_shape_fn((3, labels), |(row, label)| VALUES[(3 * row + label) % VALUES.len()])
}

/// Fails unless all of these are probabilities.
pub fn assert_probabilities(values: &Array2<f64>) {
    assert!(values.iter().all(|p| (0.0..=1.0).contains(p)), "{values}");
}

/// Decides some rows with these labels.
pub fn decide(policy: &Policy, labels: &[String]) -> Result<Decisions, Error> {
    let probabilities = probabilities(labels.len());
    let input = Array::new(probabilities.view()).labels(labels);
    let decisions = demur::decide(input, policy, &ReadOptions::default(), &Silent)?;
    // Where a safeguard overrules the best prediction, the expected loss may not be known.
    let is_overruled = policy.max_applied.is_some()
        || policy.apply_from.is_some()
        || policy.drop_up_to.is_some()
        || !policy.thresholds.is_empty();
    for outlook in &decisions.outlooks {
        assert!(outlook.expected_loss.is_finite() || is_overruled, "{outlook:?}");
        assert!(outlook.abstained <= policy.cap.unwrap_or(labels.len()), "{outlook:?}");
    }
    Ok(decisions)
}

/// Decides the rows of a file of scores, into lists of labels.
pub fn decide_file(path: &Path) {
    let policy = Policy::new(Loss::HAMMING, PenaltyKind::Sep, Cost::new(0.2).ok());
    let mut outputs = Outputs::default();
    outputs.decisions = PathBuf::new();
    outputs.lists = true;
    _ = demur::decide_to(path, &policy, &ReadOptions::default(), &outputs, &Silent);
}
