//! Penalties as rules: each gives the Bayes-optimal predictions at all its costs.

use std::sync::Arc;

use super::{Kind, Levels, Rule, TestFold};
use crate::{Cost, Error, Penalty, PenaltyKind};

impl Rule for PenaltyKind {
    fn levels(&self, fold: &TestFold<'_>) -> Result<Levels, Error> {
        Ok(Levels(Kind::Optimal(self.unit_charges(fold.probabilities.ncols()).into())))
    }
}

/// Any penalty g(a) on K labels, before its cost is given. At the cost c it charges c·K·g(a)/g(K), so that full
/// abstention costs what it does under SEP.
#[derive(Clone, Debug)]
pub struct PenaltyShape {
    /// At a cost of 1, by the number of decided labels.
    charges: Arc<[f64]>,
}

impl PenaltyShape {
    /// From g(0), g(1) … g(K). They must start at 0, be above 0 and finite after that, and never fall.
    pub fn new(g: &[f64]) -> Result<Self, Error> {
        let labels = g.len().saturating_sub(1);
        if labels == 0 {
            return Err(Error::Invalid("a penalty needs at least 1 label".into()));
        }
        for (a, &charge) in g.iter().enumerate() {
            let expected = match a {
                0 if charge != 0.0 => "0".to_owned(),
                1.. if charge < g[a - 1] => {
                    format!("at least the {} at a = {}, since a penalty must not fall", g[a - 1], a - 1)
                }
                1.. if !(charge.is_finite() && charge > 0.0) => "finite and above 0".to_owned(),
                _ => continue,
            };
            let what = format!("the penalty at a = {a} and K = {labels}");
            return Err(Error::setting(what, charge, &expected));
        }
        // Past this, the cost at which a row decides its last label would overflow.
        if g[labels] / g[1] > 1e100 {
            return Err(Error::setting("the penalty's g(K)/g(1)", g[labels] / g[1], "at most 1e100"));
        }
        Ok(Self { charges: g.iter().rev().map(|charge| charge / g[labels] * labels as f64).collect() })
    }

    /// g(a) = c·K·(a/K)^power, which is SEP at a power of 1 and ROW at 0.
    pub fn power(power: f64, labels: usize) -> Result<Self, Error> {
        let g = |a: usize| if a == 0 { 0.0 } else { (a as f64).powf(power) };
        Self::new(&(0..=labels).map(g).collect::<Vec<_>>())
    }

    /// The penalty at this cost, for the same number of labels.
    pub fn with_cost(&self, cost: Cost) -> Penalty {
        let charges = Arc::clone(&self.charges);
        // With another number of labels it is NaN, which is refused.
        let unit = move |a: usize, labels: usize| {
            if labels + 1 == charges.len() { charges[labels - a] } else { f64::NAN }
        };
        Penalty::custom(move |a, labels| cost.resolve(labels) * unit(a, labels))
    }
}

impl Rule for PenaltyShape {
    fn levels(&self, _: &TestFold<'_>) -> Result<Levels, Error> {
        Ok(Levels(Kind::Optimal(Arc::clone(&self.charges))))
    }
}
