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

    /// The same predictions, had the truth made one mistake right.
    fn with_one_mistake_fewer(self) -> impl Iterator<Item = Self> {
        let Self { true_positives, false_negatives, false_positives, true_negatives } = self;
        let applied = false_positives.checked_sub(1).map(|false_positives| Self {
            true_positives: true_positives + 1,
            false_positives,
            ..self
        });
        let rejected = false_negatives.checked_sub(1).map(|false_negatives| Self {
            true_negatives: true_negatives + 1,
            false_negatives,
            ..self
        });
        applied.into_iter().chain(rejected)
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

impl fmt::Display for Confusion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { true_positives, false_negatives, false_positives, true_negatives } = self;
        write!(
            f,
            "tp = {true_positives}, fn = {false_negatives}, fp = {false_positives}, tn = {true_negatives}"
        )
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
    pub(crate) label_limit: usize,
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
            let counts = Confusion::new(tp, fn_, fp, tn);
            let value = function(counts);
            let refuse =
                |expected| Err(Error::setting(format!("the measure {name:?} at {counts}"), value, expected));
            if !value.is_nan() && !(0.0..=1.0).contains(&value) {
                return refuse("between 0 and 1, or NaN for 0/0");
            }
            if counts.with_one_mistake_fewer().any(|fixed| function(fixed) < value - crate::TIE) {
                return refuse("monotone: no higher than with one mistake fewer");
            }
        }
        Ok(Self { name: name.into(), function: Arc::new(function), label_limit: 1_000 })
    }

    /// 1 less a loss, which is called once for each confusion matrix of up to this many labels, and checked on them all.
    pub(crate) fn tabulated(
        name: &str,
        labels: usize,
        mut loss: impl FnMut(Confusion) -> Result<f64, Error>,
    ) -> Result<Self, Error> {
        let mut table = vec![0.0];
        for total in 1..=labels {
            for counts in with_total(total) {
                table.push(loss(counts)?);
            }
            // A mistake that is put right keeps the total, so a fault shows before the larger totals are spent on it.
            with_total(total).try_for_each(|counts| check_loss(&table, counts))?;
        }
        let function = move |counts| 1.0 - table[table_index(counts)];
        Ok(Self { name: name.into(), function: Arc::new(function), label_limit: labels })
    }

    #[inline]
    pub(crate) fn value(&self, confusion: Confusion, zero: f64) -> f64 {
        let value = (self.function)(confusion);
        if value.is_nan() { zero } else { value.clamp(0.0, 1.0) }
    }
}

/// Every confusion matrix of this many labels, in the order of [`table_index`].
fn with_total(total: usize) -> impl Iterator<Item = Confusion> {
    (0..=total).flat_map(move |without_tn| {
        (0..=without_tn).flat_map(move |relevant| {
            (0..=relevant)
                .map(move |tp| Confusion::new(tp, relevant - tp, without_tn - relevant, total - without_tn))
        })
    })
}

/// Numbers the confusion matrices without gaps, by the combinatorial number system of their running sums.
#[inline]
fn table_index(counts: Confusion) -> usize {
    let a = counts.true_positives;
    let b = a + counts.false_negatives;
    let c = b + counts.false_positives;
    let d = c + counts.true_negatives;
    (a + b * (b + 1) / 2 + c * (c + 1) * (c + 2) / 6 + d * (d + 1) * (d + 2) * (d + 3) / 24) as usize
}

fn check_loss(table: &[f64], counts: Confusion) -> Result<(), Error> {
    // 0/0 makes a measure 0, and so its loss 1.
    let at = |counts| Some(table[table_index(counts)]).filter(|loss| !loss.is_nan()).unwrap_or(1.0);
    let loss = at(counts);
    if !(-crate::TIE..=1.0 + crate::TIE).contains(&loss) {
        let expected = "between 0 and 1; divide a count by the largest that it can be";
        return Err(Error::setting(format!("the loss at {counts}"), loss, expected));
    }
    match counts.with_one_mistake_fewer().find(|&fixed| at(fixed) > loss + crate::TIE) {
        None => Ok(()),
        Some(fixed) => Err(Error::Invalid(format!(
            "the loss is not monotone: it is {loss} at {counts}, and {} with one mistake fewer, at {fixed}; give a \
             measure such as F1 as 1 − F1, and a number for 0/0 where that should not be a loss of 1",
            at(fixed)
        ))),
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
