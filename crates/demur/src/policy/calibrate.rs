//! Fitting a calibrator on held-out rows.

use std::path::PathBuf;

use demur_core::Observer;
use demur_decide::calibrate::{Account, CalibratorParams, Method};
use serde::Serialize;

use super::calibration::Calibration;
use crate::Error;
use crate::context::Context;
use crate::matching::held_out::HeldOut;
use crate::matching::{Input, ReadOptions, TruthSource};

/// How [`calibrate`] reads and fits, and where it saves.
#[derive(Clone, Debug, Default)]
pub struct CalibrateOptions {
    /// How the probabilities and the truth are read.
    pub read: ReadOptions,
    /// The calibrator; by default `auto`, which chooses one by cross-validation.
    pub method: Method,
    /// The calibration file to write.
    pub output: Option<PathBuf>,
}

/// A calibration, and how it did on rows that it did not fit. The calibration has [a file](Calibration::save), and
/// is not serialised with the rest.
#[derive(Clone, Debug, Serialize)]
pub struct Calibrated {
    /// The calibrator, fitted on all the rows.
    #[serde(skip)]
    pub calibration: Calibration,
    /// The labels' names.
    pub labels: Vec<String>,
    /// The number of rows that have no true label.
    pub rows_without_labels: usize,
    /// What was chosen and why, with each method's cross-validated log-loss.
    #[serde(flatten)]
    pub account: Account,
    /// What the user should be told.
    pub warnings: Vec<String>,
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
    let (probabilities, truth, context) = (probabilities.into(), truth.into(), &Context::new(observer));
    if options.output.as_ref().is_some_and(|output| output == "-") {
        return Err(Error::usage("a calibration is binary, and needs a file; give its name"));
    }
    context.add_inputs(probabilities.path().into_iter().chain(truth.path()));
    context.refuse_overwrite(&options.output)?;
    let held_out = HeldOut::read(probabilities, truth, None, None, &options.read, context)?;
    held_out.refuse_training_rows()?;
    let HeldOut { labels, probabilities, aligned, .. } = held_out;
    context.refuse_overwrite(&options.output)?;

    let fit = CalibratorParams::new(options.method).fit(probabilities.view(), &aligned.truth, context)?;
    context.warn_all(fit.warnings(&labels));
    let calibration = Calibration::new(labels.clone(), fit.calibrator)?.fitted_on(&probabilities);
    if let Some(output) = &options.output {
        context.warn_all(calibration.save(output)?);
    }
    Ok(Calibrated {
        calibration,
        labels,
        rows_without_labels: aligned.rows_without_labels(),
        account: fit.account.expect("an account is given unless it is declined"),
        warnings: context.warnings(),
    })
}
