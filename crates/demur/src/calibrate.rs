use std::path::{Path, PathBuf};

use crate::review::{Calibrated, Input, TruthSource};
use demur_core::Observer;
use demur_decide::calibrate::Method;

use crate::recorder::Recorder;
use crate::{Error, ReadOptions};

/// How [`calibrate`] reads and fits, and where it saves.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CalibrateOptions {
    /// How the probabilities and the truth are read.
    pub read: ReadOptions,
    /// The calibrator; by default `auto`, which chooses one by cross-validation.
    pub method: Method,
    /// The calibration file to write.
    pub output: Option<PathBuf>,
}

/// Fits a calibrator on a model's held-out probabilities and their truth.
///
/// Give the result's [`calibration`](Calibrated::calibration) to a [`Policy`](crate::Policy), and that model's
/// probabilities go through it before they are decided.
///
/// ```
/// use demur::ndarray::Array2;
/// use demur::{CalibrateOptions, Cost, Loss, PenaltyKind, Policy, ReadOptions, Silent};
///
/// // A synthetic model that says 0.99 where it is right three times in four.
/// let probabilities = Array2::from_shape_fn((400, 1), |(row, _)| if row % 2 == 0 { 0.99 } else { 0.01 });
/// let truth = Array2::from_shape_fn((400, 1), |(row, _)| Some((row % 2 == 0) != (row % 8 < 2)));
///
/// let mut policy = Policy::new(Loss::HAMMING, PenaltyKind::Sep, Some(Cost::new(0.1)?));
/// let abstained = |policy: &Policy| {
///     demur::decide(&probabilities, policy, &ReadOptions::default(), &Silent).map(|all| all.summary.abstained)
/// };
/// assert_eq!(abstained(&policy)?, 0);
///
/// let calibrated = demur::calibrate(&probabilities, &truth, &CalibrateOptions::default(), &Silent)?;
/// policy.calibration = Some(calibrated.calibration);
/// assert_eq!(abstained(&policy)?, 400);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn calibrate<'a, 'b>(
    probabilities: impl Into<Input<'a, f64>>,
    truth: impl Into<TruthSource<'b>>,
    options: &CalibrateOptions,
    observer: &dyn Observer,
) -> Result<Calibrated, Error> {
    let (probabilities, truth, read) = (probabilities.into(), truth.into(), &options.read);
    if let Some(output) = &options.output {
        if output == "-" {
            return Err(Error::usage("a calibration is binary, and needs a file; give its name"));
        }
        let inputs: Vec<&Path> = probabilities.path().into_iter().chain(truth.path()).collect();
        demur_data::files::refuse_overwrite(output, &inputs)?;
    }

    let recorder = Recorder::new(observer);
    let dataset = read.named_truth(truth, probabilities.path(), &recorder)?;
    let truth = dataset.as_ref().map_or(truth, TruthSource::Dataset);
    let mut calibrated =
        crate::review::calibrate(probabilities, read.scale, truth, &read.data, options.method, &recorder)?;
    calibrated.warnings = recorder.warnings();
    if let Some(output) = &options.output {
        recorder.refuse_overwrite(output)?;
        calibrated.calibration.save(output)?;
    }
    Ok(calibrated)
}
