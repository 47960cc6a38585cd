use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Error;

/// How the decided labels compare with the truth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Confusion {
    /// Predicted 1, and relevant.
    pub true_positives: u64,
    /// Predicted 0, but relevant.
    pub false_negatives: u64,
    /// Predicted 1, but irrelevant.
    pub false_positives: u64,
    /// Predicted 0, and irrelevant.
    pub true_negatives: u64,
}

impl Confusion {
    /// How many labels are counted.
    pub fn total(self) -> u64 {
        self.true_positives + self.true_negatives + self.wrong()
    }

    /// How many of them are wrong.
    pub fn wrong(self) -> u64 {
        self.false_positives + self.false_negatives
    }

    pub(crate) fn new(tp: usize, fn_: usize, fp: usize, tn: usize) -> Self {
        Self {
            true_positives: tp as u64,
            false_negatives: fn_ as u64,
            false_positives: fp as u64,
            true_negatives: tn as u64,
        }
    }
}

/// The value that 0/0 takes inside an accuracy measure. It is written as the number 0 or 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "i64", into = "i64")]
pub enum ZeroDivision {
    /// As in scikit-learn and the paper's algorithms. Best where every row has a label.
    #[default]
    Zero,
    /// As in MULAN. Right where many rows have no label, since it rewards saying so.
    One,
}

impl ZeroDivision {
    pub(crate) fn value(self) -> f64 {
        i64::from(self) as f64
    }
}

impl From<ZeroDivision> for i64 {
    fn from(value: ZeroDivision) -> Self {
        (value == ZeroDivision::One).into()
    }
}

impl TryFrom<i64> for ZeroDivision {
    type Error = Error;

    fn try_from(value: i64) -> Result<Self, Error> {
        value.to_string().parse()
    }
}

impl std::str::FromStr for ZeroDivision {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.trim() {
            "0" => Ok(Self::Zero),
            "1" => Ok(Self::One),
            _ => Err(Error::setting("zero_division", text, "0 or 1")),
        }
    }
}

impl fmt::Display for ZeroDivision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        i64::from(*self).fmt(f)
    }
}

/// An accuracy measure of the confusion matrix, on [0, 1].
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Measure {
    FBeta(f64),
    Jaccard,
    Recall,
    Specificity,
    Precision,
    Npv,
    GMean,
    Informedness,
    Markedness,
    Custom(Custom),
}

impl Measure {
    /// The measure's value on at least one decided label; `zero` stands for 0/0.
    #[inline(always)]
    pub(crate) fn value(&self, confusion: Confusion, zero: f64) -> f64 {
        let (tp, fn_) = (confusion.true_positives as f64, confusion.false_negatives as f64);
        let (fp, tn) = (confusion.false_positives as f64, confusion.true_negatives as f64);
        let share = |right: f64, wrong: f64| if right + wrong > 0.0 { right / (right + wrong) } else { zero };
        match self {
            Self::FBeta(beta) => share((1.0 + beta * beta) * tp, beta * beta * fn_ + fp),
            Self::Jaccard => share(tp, fn_ + fp),
            Self::Recall => share(tp, fn_),
            Self::Specificity => share(tn, fp),
            Self::Precision => share(tp, fp),
            Self::Npv => share(tn, fn_),
            Self::GMean => (share(tp, fn_) * share(tn, fp)).sqrt(),
            Self::Informedness => (share(tp, fn_) + share(tn, fp)) / 2.0,
            Self::Markedness => (share(tp, fp) + share(tn, fn_)) / 2.0,
            Self::Custom(custom) => custom.value(confusion, zero),
        }
    }
}

/// A user's own measure.
#[derive(Clone)]
pub(crate) struct Custom {
    pub(crate) name: Arc<str>,
    function: Arc<dyn Fn(Confusion) -> f64 + Send + Sync>,
}

impl Custom {
    /// Tries the function on every small confusion matrix: a wrong one would give wrong decisions silently.
    pub(crate) fn new(
        name: &str,
        function: impl Fn(Confusion) -> f64 + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        const COUNTS: usize = 6;
        for code in 1..COUNTS.pow(4) {
            let [tp, fn_, fp, tn] = [0, 1, 2, 3].map(|digit| code / COUNTS.pow(digit) % COUNTS);
            let value = function(Confusion::new(tp, fn_, fp, tn));
            let refuse = |expected| {
                let what = format!("the measure {name:?} at tp = {tp}, fn = {fn_}, fp = {fp}, tn = {tn}");
                Err(Error::setting(what, value, expected))
            };
            if !value.is_nan() && !(0.0..=1.0).contains(&value) {
                return refuse("between 0 and 1, or NaN for 0/0");
            }
            let falls = |fixed| function(fixed) < value - crate::TIE;
            if (fp > 0 && falls(Confusion::new(tp + 1, fn_, fp - 1, tn)))
                || (fn_ > 0 && falls(Confusion::new(tp, fn_ - 1, fp, tn + 1)))
            {
                return refuse("monotone: no higher than with one mistake fewer");
            }
        }
        Ok(Self { name: name.into(), function: Arc::new(function) })
    }

    #[inline]
    pub(crate) fn value(&self, confusion: Confusion, zero: f64) -> f64 {
        let value = (self.function)(confusion);
        if value.is_nan() { zero } else { value.clamp(0.0, 1.0) }
    }
}

impl PartialEq for Custom {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.function, &other.function)
    }
}

impl fmt::Debug for Custom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}
