//! Calibration files. One that opens must calibrate and decide, with its labels in any order.

#![no_main]

use demur::{Calibration, Policy};
use demur_decide::{Cost, Loss, PenaltyKind};
use demur_fuzz::decisions::{assert_probabilities, decide, probabilities};
use demur_fuzz::{file, sealed_again, start};

libfuzzer_sys::fuzz_target!(init: start(), |input: &[u8]| {
    let Ok(calibration) = Calibration::open(file("sample.calibration", sealed_again(input))) else { return };
    let labels: Vec<String> = calibration.labels().iter().rev().cloned().collect();
    let calibrator = calibration.calibrator(&labels).unwrap();
    assert_probabilities(&calibrator.marginals(probabilities(labels.len()).view()).unwrap());

    // Sealing again discards the last byte, so it is free to choose the loss.
    let losses = [Loss::HAMMING, Loss::SUBSET, Loss::RANK, Loss::F1, Loss::JACCARD];
    let loss = losses[usize::from(input[input.len() - 1]) % losses.len()].clone();
    let policy = Policy::new(loss, PenaltyKind::Par, Some(Cost::new(0.1).unwrap()));
    _ = decide(&policy.with_calibration(calibration).unwrap(), &labels);
});
