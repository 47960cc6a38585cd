use demur_core::{Observer, Warning};
use demur_data::DataOptions;
use demur_decide::calibrate::{Account, CalibratorParams, Method};
use serde::Serialize;

use crate::review::held_out::{HeldOut, Request};
use crate::review::{Calibration, Error, Input, Scale, TruthSource};

/// A calibration, and how it did on rows that it did not fit. The calibration has [a file](Calibration::save), and
/// is not serialised with the rest.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Calibrated {
    /// The calibrator, fitted on all the rows.
    #[serde(skip)]
    pub calibration: Calibration,
    /// The labels' names.
    pub labels: Vec<String>,
    /// What was chosen and why, with each method's cross-validated log-loss.
    #[serde(flatten)]
    pub account: Account,
    /// What the user should be told.
    pub warnings: Vec<String>,
}

/// Fits a calibrator on held-out probabilities and their truth, which are matched as in [`evaluate`](crate::review::evaluate).
pub fn calibrate(
    probabilities: Input<'_, f64>,
    scale: Scale,
    truth: TruthSource<'_>,
    options: &DataOptions,
    method: Method,
    observer: &dyn Observer,
) -> Result<Calibrated, Error> {
    let mut warnings = Vec::new();
    let request = Request { wanted: None, scale, options, group: None };
    let HeldOut { labels, probabilities, truth, .. } =
        HeldOut::read(probabilities, truth, request, &mut warnings, observer)?;
    let fit = CalibratorParams::new(method).fit(probabilities.view(), truth.view(), observer);
    observer.check_cancelled()?;
    let fit = fit?;
    warnings.extend(fit.warnings(&labels));
    observer.warn(&warnings);
    Ok(Calibrated {
        calibration: Calibration::new(labels.clone(), fit.calibrator)?.fitted_on(probabilities.view()),
        labels,
        account: fit.account.expect("an account is given unless it is declined"),
        warnings: Warning::texts(&warnings),
    })
}
