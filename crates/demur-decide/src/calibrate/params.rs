//! Fitting a calibrator.

use std::sync::Arc;

use demur_core::{LabelMatrix, Observer, Warning};

use crate::calibrate::account::choose;
use crate::calibrate::calibrator::Map;
use crate::calibrate::cross_validation::{Folds, cross_validate};
use crate::calibrate::platt::Platt;
use crate::calibrate::sample::{HeldOut, Sample};
use crate::calibrate::weakness::{self, Weakness};
use crate::calibrate::{Account, Calibrator, Method, Reason};
use crate::{Error, LabelDistribution};

/// The last fit stops when about this much log-likelihood is left to gain. One standard error in one parameter is
/// worth 0.5.
const TOLERANCE: f64 = 0.005;
/// Each row beyond the first few thousand adds this much to it, which saves passes over many rows and is far below what
/// their own noise costs.
const TOLERANCE_PER_ROW: f64 = 1e-4;
const FULLY_FITTED_ROWS: usize = 5_000;

/// How to fit a [`Calibrator`].
#[derive(Clone, Debug)]
pub struct CalibratorParams {
    /// The method.
    pub method: Method,
    /// Each row's group, such as its customer or its fold. Rows with the same number stay together in the
    /// cross-validation, and more than five groups are dealt into five folds.
    pub groups: Option<Vec<usize>>,
    /// Whether to cross-validate a named method too. [`Method::Auto`] always does, to choose.
    pub wants_account: bool,
}

/// A calibrator, and what is known of its quality.
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    /// The calibrator, fitted on all rows.
    pub calibrator: Calibrator,
    /// What was chosen and why. It is `None` only for a named method without [`CalibratorParams::wants_account`].
    pub account: Option<Account>,
    weaknesses: Vec<Weakness>,
}

impl Fit {
    /// Where the fit is weak, given the labels' names.
    pub fn warnings(&self, names: &[String]) -> Vec<Warning> {
        self.weaknesses.iter().map(|weakness| weakness.warning(names)).collect()
    }
}

impl CalibratorParams {
    /// A fit by this method, with an account from five-fold cross-validation.
    pub fn new(method: Method) -> Self {
        Self { method, groups: None, wants_account: true }
    }

    /// Fits on probabilities of **rows that the model was not trained on**. Both matrices are rows × labels, and
    /// `None` is a missing truth. The observer is told of progress, and can cancel.
    ///
    /// Of sparse probabilities only those above 0 are learnt from, and the calibrator then leaves any 0 as it is.
    pub fn fit<'a, 'b>(
        &self,
        probabilities: impl Into<LabelMatrix<'a, f64>>,
        truth: impl Into<LabelMatrix<'b, Option<bool>>>,
        observer: &dyn Observer,
    ) -> Result<Fit, Error> {
        let (probabilities, truth) = (probabilities.into(), truth.into());
        let (held_out, labels) = (HeldOut { probabilities: &probabilities, truth: &truth }, truth.ncols());
        Error::check_truth((truth.nrows(), labels), (probabilities.nrows(), probabilities.ncols()))?;
        Error::check_listed(&probabilities, labels)?;
        if self.method.couples_labels() && probabilities.is_sparse() {
            return Err(Error::Invalid(format!(
                "the {} calibrator needs a score for every label, and would raise those that are not listed above 0; \
                 use platt, isotonic or auto",
                self.method
            )));
        }
        if let Some(groups) = &self.groups {
            Error::check_count("groups, one for each row", truth.nrows(), groups.len())?;
        }
        let limit = LabelDistribution::LABEL_LIMIT;
        if self.method == Method::Joint && labels > limit {
            return Err(Error::Invalid(format!(
                "the joint calibrator takes at most {limit} labels, and got {labels}; use count or auto"
            )));
        }
        // Rows without a known label have nothing to teach or to score.
        let rows =
            Vec::from_iter((0..truth.nrows()).filter(|&row| truth.row(row).any(|label| label.is_some())));
        if rows.is_empty() {
            return Err(Error::Invalid(
                "a calibrator cannot be fitted without a row whose true labels are known".into(),
            ));
        }

        let is_validated = self.wants_account || self.method == Method::Auto;
        let account = is_validated.then(|| self.account(held_out, &rows, observer)).transpose()?;
        let (sample, method) =
            (Sample::new(held_out, &rows, None), account.as_ref().map_or(self.method, |it| it.chosen));
        let tolerance = TOLERANCE + TOLERANCE_PER_ROW * rows.len().saturating_sub(FULLY_FITTED_ROWS) as f64;
        let (map, converged) =
            Map::fit(method, &sample, || Platt::fit(&sample, observer), tolerance, observer)?;
        observer.step("calibrating", 1.0)?;
        let weaknesses = weakness::find(held_out, &sample, &map, account.as_ref(), converged);
        Ok(Fit { calibrator: Calibrator { map: Arc::new(map) }, account, weaknesses })
    }

    fn account(
        &self,
        held_out: HeldOut<'_>,
        rows: &[usize],
        observer: &dyn Observer,
    ) -> Result<Account, Error> {
        let labels = held_out.truth.ncols();
        let can_couple = labels >= 2 && !held_out.probabilities.is_sparse();
        let mut methods = vec![Method::None, Method::Platt, Method::Isotonic, Method::Count, Method::Joint];
        methods.retain(|&method| match (self.method, method) {
            (Method::Auto, Method::Count) => can_couple,
            (Method::Auto, Method::Joint) => can_couple && labels <= LabelDistribution::LABEL_LIMIT,
            (Method::Auto, _) | (_, Method::None) => true,
            (named, _) => method == named,
        });
        let folds = Folds::new(rows, self.groups.as_deref());
        let candidates = cross_validate(held_out, &folds, &methods, observer)?;
        let (chosen, reason) = match self.method {
            Method::Auto => choose(&candidates),
            named => (named, Reason::Named),
        };
        Ok(Account {
            chosen,
            reason,
            rows: rows.len(),
            scored_rows: folds.scored_rows(),
            folds: folds.rows.len(),
            candidates,
        })
    }
}
