use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::cost::check_label_costs;
use crate::measure::{Custom, Measure};
use crate::{Confusion, Cost, Error, ZeroDivision};

/// The base loss, which is charged on the decided labels.
///
/// An accuracy measure f is handled as the loss 1 − f, with f = 1 when nothing is decided. A loss is parsed
/// from, and displayed as, its name.
///
/// ```
/// use demur_decide::{Loss, ZeroDivision};
///
/// assert_eq!("f0.5".parse::<Loss>()?, Loss::f_beta(0.5)?);
/// assert_eq!(Loss::JACCARD.with_zero_division(ZeroDivision::One).to_string(), "jaccard");
/// # Ok::<(), demur_decide::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Loss {
    pub(crate) kind: Kind,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    Hamming(ErrorCosts),
    Subset,
    Rank,
    Measure(Measure, ZeroDivision),
}

/// Each label's costs of a false positive and a false negative, where they are not all 1.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ErrorCosts(Option<Arc<[LabelErrorCosts]>>);

/// What one label's mistakes cost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LabelErrorCosts {
    pub(crate) false_positive: f64,
    pub(crate) false_negative: f64,
    /// See [`Loss::with_allowed_error`].
    pub(crate) allowed_error: f64,
}

impl LabelErrorCosts {
    pub(crate) const UNIT: Self = Self { false_positive: 1.0, false_negative: 1.0, allowed_error: 0.0 };

    /// The expected loss of this answer.
    #[inline]
    pub(crate) fn risk(self, answer: bool, p: f64) -> f64 {
        if answer {
            (1.0 - p - self.allowed_error).max(0.0) * self.false_positive
        } else {
            p * self.false_negative
        }
    }

    /// The better answer, and its expected loss. A tie predicts 0.
    #[inline]
    pub(crate) fn best(self, p: f64) -> (bool, f64) {
        let (if_relevant, if_irrelevant) = (self.risk(true, p), self.risk(false, p));
        let answer = if_relevant < if_irrelevant;
        (answer, if answer { if_relevant } else { if_irrelevant })
    }

    /// The probability above which 1 is the better answer.
    pub(crate) fn line(self) -> f64 {
        (1.0 - self.allowed_error) * self.false_positive / (self.false_positive + self.false_negative)
    }

    /// At least the largest expected loss that the better answer can have.
    pub(crate) fn worst(self) -> f64 {
        let (a, b) = (self.false_positive, self.false_negative);
        if a + b > 0.0 { a * b / (a + b) } else { 0.0 }
    }
}

impl ErrorCosts {
    pub(crate) const UNIT: Self = Self(None);

    /// The cost of being wrong on this label after giving this answer.
    #[inline]
    pub(crate) fn of(&self, label: usize, answer: bool) -> f64 {
        let Some(costs) = &self.0 else { return 1.0 };
        std::hint::select_unpredictable(answer, costs[label].false_positive, costs[label].false_negative)
    }

    pub(crate) fn of_label(&self, label: usize) -> LabelErrorCosts {
        self.0.as_ref().map_or(LabelErrorCosts::UNIT, |costs| costs[label])
    }

    /// The better answer for this label, and its expected loss. A tie predicts 0.
    #[inline]
    pub(crate) fn best(&self, label: usize, p: f64) -> (bool, f64) {
        let Some(costs) = &self.0 else { return (1.0 - p < p, if 1.0 - p < p { 1.0 - p } else { p }) };
        costs[label].best(p)
    }

    /// The largest expected loss that one label can have, whatever its probability.
    pub(crate) fn worst(&self) -> f64 {
        self.0.as_ref().map_or(0.5, |costs| costs.iter().map(|label| label.worst()).fold(0.0, f64::max))
    }
}

const NAMED: [(&str, Loss); 12] = [
    ("hamming", Loss::HAMMING),
    ("subset", Loss::SUBSET),
    ("rank", Loss::RANK),
    ("f1", Loss::F1),
    ("jaccard", Loss::JACCARD),
    ("recall", Loss::RECALL),
    ("specificity", Loss::SPECIFICITY),
    ("precision", Loss::PRECISION),
    ("npv", Loss::NPV),
    ("gmean", Loss::G_MEAN),
    ("informedness", Loss::INFORMEDNESS),
    ("markedness", Loss::MARKEDNESS),
];

impl Loss {
    /// The number of wrong labels.
    pub const HAMMING: Self = Self { kind: Kind::Hamming(ErrorCosts::UNIT) };
    /// 1 if any label is wrong, else 0.
    pub const SUBSET: Self = Self { kind: Kind::Subset };
    /// The number of pairs in which an irrelevant label is ranked above a relevant one.
    pub const RANK: Self = Self { kind: Kind::Rank };
    /// 2·tp / (2·tp + fn + fp).
    pub const F1: Self = Self::measure(Measure::FBeta(1.0));
    /// tp / (tp + fn + fp).
    pub const JACCARD: Self = Self::measure(Measure::Jaccard);
    /// tp / (tp + fn).
    pub const RECALL: Self = Self::measure(Measure::Recall);
    /// tn / (tn + fp).
    pub const SPECIFICITY: Self = Self::measure(Measure::Specificity);
    /// tp / (tp + fp).
    pub const PRECISION: Self = Self::measure(Measure::Precision);
    /// The negative predictive value, tn / (tn + fn).
    pub const NPV: Self = Self::measure(Measure::Npv);
    /// √(recall · specificity).
    pub const G_MEAN: Self = Self::measure(Measure::GMean);
    /// (recall + specificity) / 2. This is the paper's scale, [0, 1]; others stretch it to [−1, 1].
    pub const INFORMEDNESS: Self = Self::measure(Measure::Informedness);
    /// (precision + NPV) / 2. This is the paper's scale, [0, 1]; others stretch it to [−1, 1].
    pub const MARKEDNESS: Self = Self::measure(Measure::Markedness);

    const fn measure(measure: Measure) -> Self {
        Self { kind: Kind::Measure(measure, ZeroDivision::Zero) }
    }

    /// (1 + β²)·tp / ((1 + β²)·tp + β²·fn + fp), for β from 0.001 to 1,000.
    pub fn f_beta(beta: f64) -> Result<Self, Error> {
        if (1e-3..=1e3).contains(&beta) {
            Ok(Self::measure(Measure::FBeta(beta)))
        } else {
            Err(Error::setting("the beta of an F-measure", beta, "between 0.001 and 1000"))
        }
    }

    /// Any accuracy measure on [0, 1] that does not fall when a mistake is put right. NaN stands for 0/0.
    ///
    /// Range and monotonicity are checked on all confusion matrices with counts up to 5.
    ///
    /// ```
    /// use demur_decide::Loss;
    ///
    /// let fowlkes_mallows = Loss::custom("fowlkes-mallows", |counts| {
    ///     let tp = counts.true_positives as f64;
    ///     tp / ((tp + counts.false_positives as f64) * (tp + counts.false_negatives as f64)).sqrt()
    /// })?;
    /// # Ok::<(), demur_decide::Error>(())
    /// ```
    pub fn custom(
        name: &str,
        measure: impl Fn(Confusion) -> f64 + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        Ok(Self::measure(Measure::Custom(Custom::new(name, measure)?)))
    }

    /// Any loss on [0, 1] that does not rise when a mistake is put right, from a function that is slow or can fail.
    /// NaN stands for 0/0.
    ///
    /// It is called once for each confusion matrix of up to this many labels, and checked on them all.
    pub fn tabulated(
        name: &str,
        labels: usize,
        loss: impl FnMut(Confusion) -> Result<f64, Error>,
    ) -> Result<Self, Error> {
        /// The table then has 4.6 million values.
        const MAX_LABELS: usize = 100;
        if labels > MAX_LABELS {
            return Err(Error::Invalid(format!(
                "a loss from a function takes at most {MAX_LABELS} labels, and got {labels}; use fewer labels or a built-in loss"
            )));
        }
        Ok(Self::measure(Measure::Custom(Custom::tabulated(name, labels, loss)?)))
    }

    /// Hamming loss in which each label has its own cost of a false positive and of a false negative.
    /// Any other loss is refused.
    pub fn with_error_costs(self, false_positive: &[f64], false_negative: &[f64]) -> Result<Self, Error> {
        self.require_hamming("false-positive and false-negative costs")?;
        Error::check_count("false-negative costs", false_positive.len(), false_negative.len())?;
        check_label_costs("false-positive", false_positive)?;
        check_label_costs("false-negative", false_negative)?;
        Ok(Self::weighted(false_positive.iter().zip(false_negative).map(
            |(&false_positive, &false_negative)| LabelErrorCosts {
                false_positive,
                false_negative,
                allowed_error: 0.0,
            },
        )))
    }

    pub(crate) fn weighted(costs: impl Iterator<Item = LabelErrorCosts>) -> Self {
        Self { kind: Kind::Hamming(ErrorCosts(Some(costs.collect()))) }
    }

    /// Hamming loss on this many labels, under which a 1 is a risk only as far as its chance of being wrong exceeds
    /// `allowed`. Call it after [`Self::with_error_costs`]. It changes decisions and expected losses, but no score.
    ///
    /// A target on precision allows some wrong 1s, so nothing is gained by asking a person about the safer ones.
    pub fn with_allowed_error(self, allowed: f64, labels: usize) -> Result<Self, Error> {
        self.require_hamming("an allowed error")?;
        self.check_listed(labels)?;
        if !(0.0..1.0).contains(&allowed) {
            return Err(Error::setting("the allowed error", allowed, "from 0 to below 1"));
        }
        let costs = |label| LabelErrorCosts { allowed_error: allowed, ..self.error_costs().of_label(label) };
        Ok(Self::weighted((0..labels).map(costs)))
    }

    /// The same loss with this value for 0/0. It changes nothing where [`Self::zero_division`] is `None`.
    #[must_use]
    pub fn with_zero_division(mut self, value: ZeroDivision) -> Self {
        if let Kind::Measure(_, zero_division) = &mut self.kind {
            *zero_division = value;
        }
        self
    }

    /// The value of 0/0, or `None` for Hamming, subset and rank loss, which never divide.
    pub fn zero_division(&self) -> Option<ZeroDivision> {
        match self.kind {
            Kind::Measure(_, zero_division) => Some(zero_division),
            _ => None,
        }
    }

    /// Whether this is Hamming loss, with or without costs per label.
    pub fn is_hamming(&self) -> bool {
        matches!(self.kind, Kind::Hamming(_))
    }

    /// Whether predictions are rankings instead of labellings.
    pub fn is_rank(&self) -> bool {
        matches!(self.kind, Kind::Rank)
    }

    /// The most labels that the loss takes.
    pub fn label_limit(&self) -> usize {
        match &self.kind {
            Kind::Measure(Measure::Custom(custom), _) => custom.label_limit,
            Kind::Measure(Measure::GMean, _) => 2_000,
            Kind::Measure(Measure::FBeta(_) | Measure::Informedness, _) => 10_000,
            Kind::Measure(Measure::Jaccard | Measure::Markedness, _) => 50_000,
            _ => 1_000_000,
        }
    }

    /// Checks that the loss can be used on this many labels.
    pub fn check(&self, labels: usize) -> Result<(), Error> {
        self.check_within(labels, self.label_limit())
    }

    /// The same for scoring, and for rows that list only some labels, where the limit is that of Hamming loss.
    pub fn check_listed(&self, labels: usize) -> Result<(), Error> {
        self.check_within(labels, Self::HAMMING.label_limit())
    }

    /// Whether a label with the probability 0 can be answered 0 at no loss, however many such labels there are.
    pub(crate) fn drops_impossible_labels(&self) -> bool {
        use Measure::{FBeta, Jaccard, Precision, Specificity};
        matches!(
            self.kind,
            Kind::Hamming(_) | Kind::Subset | Kind::Measure(FBeta(_) | Jaccard | Precision | Specificity, _)
        )
    }

    fn check_within(&self, labels: usize, limit: usize) -> Result<(), Error> {
        let needed = if self.is_rank() { 2 } else { 1 };
        if labels < needed {
            let needed = if needed == 1 { "1 label" } else { "2 labels" };
            return Err(Error::Invalid(format!("the loss {self} needs at least {needed}, and got {labels}")));
        }
        if labels > limit {
            return Err(Error::Invalid(format!(
                "the loss {self} takes at most {limit} labels, and got {labels}; use fewer labels or a cheaper loss"
            )));
        }
        if let Kind::Hamming(ErrorCosts(Some(costs))) = &self.kind {
            Error::check_count("pairs of error costs, one for each label", labels, costs.len())?;
        }
        Ok(())
    }

    /// The ten SEP costs of the paper's experiments, from low to high. Measures that it leaves out get F1's.
    pub fn paper_costs(&self) -> [Cost; 10] {
        // Dividing whole numbers gives the double nearest to each decimal.
        let (steps_per_unit, over_k) = match self.kind {
            Kind::Hamming(_) => (20.0, false),
            Kind::Rank => (10.0, false),
            Kind::Subset => (4.0, true),
            Kind::Measure(..) => (10.0, true),
        };
        std::array::from_fn(|step| Cost::trusted((step + 1) as f64 / steps_per_unit, over_k))
    }

    pub(crate) fn require_hamming(&self, what: &'static str) -> Result<(), Error> {
        let refusal = || Error::unsupported(what, self, "only hamming is decided label by label");
        self.is_hamming().then_some(()).ok_or_else(refusal)
    }

    /// The loss on a row's decided labels. `count` is its weighted mistakes or misordered pairs.
    #[inline]
    pub(crate) fn on_decided(&self, confusion: Confusion, count: f64) -> f64 {
        match &self.kind {
            Kind::Hamming(_) | Kind::Rank => count,
            Kind::Subset => f64::from(confusion.wrong() > 0),
            Kind::Measure(..) if confusion.total() == 0 => 0.0,
            Kind::Measure(measure, zero_division) => 1.0 - measure.value(confusion, zero_division.value()),
        }
    }

    /// The cost of being wrong on each label: all 1 unless this is weighted Hamming loss.
    pub(crate) fn error_costs(&self) -> &ErrorCosts {
        static UNIT: ErrorCosts = ErrorCosts::UNIT;
        if let Kind::Hamming(costs) = &self.kind { costs } else { &UNIT }
    }
}

impl FromStr for Loss {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let name = text.trim().to_lowercase();
        if let Some((_, loss)) = NAMED.into_iter().find(|(known, _)| *known == name) {
            return Ok(loss);
        }
        match name.strip_prefix('f').and_then(|beta| beta.parse().ok()) {
            Some(beta) => Self::f_beta(beta),
            None => {
                let unknown = demur_core::unknown("loss", text, &NAMED.map(|(known, _)| known));
                Err(Error::Invalid(format!("{unknown}, and F at any other beta, such as f2 or f0.5")))
            }
        }
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plain = match &self.kind {
            Kind::Measure(Measure::FBeta(beta), _) => return f.pad(&format!("f{beta}")),
            Kind::Measure(Measure::Custom(custom), _) => return f.pad(&custom.name),
            Kind::Hamming(_) => Self::HAMMING,
            _ => self.clone().with_zero_division(ZeroDivision::Zero),
        };
        f.pad(NAMED.into_iter().find(|(_, loss)| *loss == plain).map_or("", |(name, _)| name))
    }
}
