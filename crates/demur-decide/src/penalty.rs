use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::cost::check_label_costs;
use crate::loss::Kind;
use crate::{Cost, Error, Loss};

/// A penalty before its cost is given: Nguyen and Hüllermeier's two, and whole-row rejection. a is the number of
/// abstentions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", try_from = "String")]
pub enum PenaltyKind {
    /// g(a) = a·c: every abstention costs the same.
    Sep,
    /// g(a) = a·K·c/(K + a): each further abstention in a row costs less.
    Par,
    /// g(a) = c if a > 0: a row is decided whole, or opened and checked whole.
    ///
    /// Ties go to deciding more, so an opened row still has answers for labels that carry no risk at all.
    Row,
}

impl PenaltyKind {
    /// Every penalty, in the order of tables and figures.
    pub const ALL: &[Self] = &[Self::Sep, Self::Par, Self::Row];

    /// Its name in flags, configs and tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sep => "sep",
            Self::Par => "par",
            Self::Row => "row",
        }
    }

    /// The penalty with this constant in its own formula.
    pub fn with_cost(self, cost: Cost) -> Penalty {
        Penalty { shape: Shape::Formula(self, cost), ..Penalty::FREE }
    }

    /// The constant at which this penalty charges as much for full abstention as SEP does at `sep_cost`.
    pub fn matching(self, sep_cost: Cost) -> Cost {
        match self {
            Self::Sep => sep_cost,
            Self::Par => sep_cost.times(2.0),
            Self::Row => sep_cost.times_k(),
        }
    }

    /// The charges at a cost of 1, by the number of decided labels.
    pub(crate) fn unit_charges(self, labels: usize) -> Vec<f64> {
        (0..=labels).rev().map(|abstentions| self.charge(1.0, abstentions, labels)).collect()
    }

    /// What this many abstentions cost, in a row of this many labels.
    pub fn charge(self, cost: f64, abstentions: usize, labels: usize) -> f64 {
        let (a, k) = (abstentions as f64, labels as f64);
        match self {
            Self::Sep => a * cost,
            Self::Par => a * k * cost / (k + a),
            Self::Row if abstentions > 0 => cost,
            Self::Row => 0.0,
        }
    }
}

impl FromStr for PenaltyKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let known = Self::ALL.iter().copied().find(|kind| kind.name().eq_ignore_ascii_case(name.trim()));
        let names: Vec<_> = Self::ALL.iter().map(|kind| kind.name()).collect();
        known.ok_or_else(|| Error::Invalid(demur_core::unknown("penalty", name, &names)))
    }
}

impl TryFrom<String> for PenaltyKind {
    type Error = Error;

    fn try_from(name: String) -> Result<Self, Error> {
        name.parse()
    }
}

impl fmt::Display for PenaltyKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Loss {
    /// The costs worth trying under this penalty. Below them nearly every label is left for review, and above
    /// them nearly none.
    pub fn useful_costs(&self, penalty: PenaltyKind, labels: usize) -> RangeInclusive<f64> {
        let k = labels.max(1) as f64;
        let (low, high) = match &self.kind {
            Kind::Hamming(costs) => (costs.worst() / 500.0, costs.worst()),
            Kind::Rank => (0.01, (k / 4.0).max(1.0)),
            Kind::Subset => (0.01 / k, 5.0 / k),
            Kind::Measure(..) => (0.01 / k, 2.5 / k),
        };
        match penalty {
            PenaltyKind::Sep => low..=high,
            PenaltyKind::Par => 2.0 * low..=2.0 * high,
            // A row is opened when its whole risk is above the cost, and that risk may all lie in one label.
            PenaltyKind::Row => match self.kind {
                Kind::Hamming(_) => low..=high * k,
                Kind::Rank => low..=(k * (k - 1.0) / 8.0).max(0.25),
                Kind::Subset | Kind::Measure(..) => 0.01..=1.0,
            },
        }
    }
}

/// What abstaining costs: the g that is added to the loss on the decided labels.
///
/// ```
/// use demur_decide::{Cost, Penalty, PenaltyKind};
///
/// let linear = Penalty::sep(Cost::new(0.2)?);
/// let concave_and_capped = PenaltyKind::Par.with_cost("1/K".parse()?).with_cap(3);
/// // Opening a row at all is what takes the reviewer's time.
/// let call_out = Penalty::sep(Cost::new(0.05)?).with_open_cost(Cost::new(0.3)?);
/// let quadratic = Penalty::custom(|a, _labels| 0.02 * (a * a) as f64);
/// # Ok::<(), demur_decide::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Penalty {
    shape: Shape,
    cap: Option<usize>,
    open_cost: Cost,
}

#[derive(Clone)]
enum Shape {
    Formula(PenaltyKind, Cost),
    PerLabel(Arc<[f64]>),
    Custom(Arc<dyn Fn(usize, usize) -> f64 + Send + Sync>),
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Formula(kind, cost) => write!(f, "{kind} at {cost}"),
            Self::PerLabel(costs) => costs.fmt(f),
            Self::Custom(_) => f.write_str("custom"),
        }
    }
}

impl Penalty {
    /// Abstaining costs nothing.
    pub const FREE: Self =
        Self { shape: Shape::Formula(PenaltyKind::Sep, Cost::ZERO), cap: None, open_cost: Cost::ZERO };

    /// g(a) = a·c.
    pub fn sep(cost: Cost) -> Self {
        PenaltyKind::Sep.with_cost(cost)
    }

    /// A hard cap: up to this many abstentions a row are free, and more are forbidden.
    pub fn cap(abstentions: usize) -> Self {
        Self::FREE.with_cap(abstentions)
    }

    /// Each label has its own cost of abstention, and a row pays their sum. For Hamming loss only.
    pub fn per_label(costs: Vec<f64>) -> Result<Self, Error> {
        check_label_costs("abstention", &costs)?;
        Ok(Self { shape: Shape::PerLabel(costs.into()), ..Self::FREE })
    }

    /// Any function `g(abstentions, labels)`. It must not be negative, and infinity forbids that many abstentions.
    pub fn custom(g: impl Fn(usize, usize) -> f64 + Send + Sync + 'static) -> Self {
        Self { shape: Shape::Custom(Arc::new(g)), ..Self::FREE }
    }

    /// The same penalty, but no row may have more abstentions than this.
    #[must_use]
    pub fn with_cap(self, abstentions: usize) -> Self {
        Self { cap: Some(abstentions), ..self }
    }

    /// The same penalty, plus a fixed charge for each row that has any abstention.
    #[must_use]
    pub fn with_open_cost(self, open_cost: Cost) -> Self {
        Self { open_cost, ..self }
    }

    /// Checks that this penalty can be used with this loss on this many labels.
    pub fn check(&self, loss: &Loss, labels: usize) -> Result<(), Error> {
        self.charges(loss, labels).map(drop)
    }

    /// Each label's cost of abstention, if the penalty is their sum.
    pub(crate) fn label_costs(&self, labels: usize) -> Option<Arc<[f64]>> {
        if self.open_cost.resolve(labels) > 0.0 {
            return None;
        }
        match &self.shape {
            Shape::Formula(PenaltyKind::Sep, cost) => Some(vec![cost.resolve(labels); labels].into()),
            Shape::PerLabel(costs) => Some(Arc::clone(costs)),
            _ => None,
        }
    }

    /// Like [`Self::charges`], but label by label wherever that gives the same decisions, which saves the sort.
    pub(crate) fn fastest_charges(&self, loss: &Loss, labels: usize) -> Result<Charges, Error> {
        let charges = self.charges(loss, labels)?;
        Ok(match self.label_costs(labels) {
            Some(costs) if loss.is_hamming() && self.cap.is_none() => {
                Charges::ByLabel(LabelCharges { costs, cap: labels, open_cost: 0.0 })
            }
            _ => charges,
        })
    }

    pub(crate) fn charges(&self, loss: &Loss, labels: usize) -> Result<Charges, Error> {
        let (cap, open_cost) = (self.cap.unwrap_or(labels), self.open_cost.resolve(labels));
        let g: &dyn Fn(usize, usize) -> f64 = match &self.shape {
            Shape::Formula(kind, cost) => &|a, labels| kind.charge(cost.resolve(labels), a, labels),
            Shape::Custom(g) => &**g,
            Shape::PerLabel(costs) => {
                loss.require_hamming("abstention costs per label")?;
                Error::check_count("abstention costs, one for each label", labels, costs.len())?;
                return Ok(Charges::ByLabel(LabelCharges { costs: Arc::clone(costs), cap, open_cost }));
            }
        };
        let mut charges = Vec::with_capacity(labels + 1);
        for abstentions in (0..=labels).rev() {
            let charge = if abstentions > cap { f64::INFINITY } else { g(abstentions, labels) };
            let valid = charge >= 0.0 && (abstentions > 0 || charge.is_finite());
            if !valid {
                let what = format!("the penalty for {abstentions} abstentions");
                return Err(Error::setting(what, charge, "0 or more, and finite for no abstentions"));
            }
            charges.push(if abstentions > 0 { charge + open_cost } else { charge });
        }
        Ok(Charges::ByCount(charges))
    }
}

/// A penalty, worked out for K labels.
#[derive(Clone, Debug)]
pub(crate) enum Charges {
    /// g(K − d) at index d, so that it lines up with a risk profile.
    ByCount(Vec<f64>),
    ByLabel(LabelCharges),
}

#[derive(Clone, Debug)]
pub(crate) struct LabelCharges {
    pub(crate) costs: Arc<[f64]>,
    pub(crate) cap: usize,
    pub(crate) open_cost: f64,
}

impl Charges {
    /// The charge for abstaining on these labels.
    pub(crate) fn on(&self, abstained: impl Iterator<Item = usize>) -> f64 {
        match self {
            Self::ByCount(charges) => charges[charges.len() - 1 - abstained.count()],
            Self::ByLabel(charges) => {
                match abstained.fold((0, 0.0), |(count, sum), label| (count + 1, sum + charges.costs[label]))
                {
                    (0, _) => 0.0,
                    (count, _) if count > charges.cap => f64::INFINITY,
                    (_, sum) => sum + charges.open_cost,
                }
            }
        }
    }
}
