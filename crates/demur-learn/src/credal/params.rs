use demur_core::{Features, Labels, Random};

use crate::credal::chain::CredalChain;
use crate::credal::stored::{Stored, check_epsilon, is_permutation};
use crate::credal::{Error, bins, counts};

/// The settings of a fit. The defaults reproduce the paper.
#[derive(Clone, Debug, PartialEq)]
pub struct CredalParams {
    bins: usize,
    epsilon: f64,
    seed: u64,
    order: Option<Vec<usize>>,
}

impl Default for CredalParams {
    fn default() -> Self {
        Self { bins: 6, epsilon: 0.001, seed: 0, order: None }
    }
}

impl CredalChain {
    /// The paper's settings, to change and then fit.
    pub fn params() -> CredalParams {
        CredalParams::default()
    }
}

impl CredalParams {
    /// How many equal-frequency bins a numeric feature gets, from 2 to 256. The default is 6.
    pub fn bins(self, bins: usize) -> Self {
        Self { bins, ..self }
    }

    /// The weight of the uniform distribution in each conditional probability. The default is 0.001.
    ///
    /// Without it, one value that a class never showed in training would outweigh all other evidence.
    pub fn epsilon(self, epsilon: f64) -> Self {
        Self { epsilon, ..self }
    }

    /// The seed of the random label order.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Chains the labels in this order rather than a random one.
    pub fn order(self, order: Vec<usize>) -> Self {
        Self { order: Some(order), ..self }
    }

    /// Refuses settings that no data could be fitted with.
    pub fn check(&self) -> Result<(), Error> {
        if !(2..=256).contains(&self.bins) {
            return Err(Error::parameter("bins", "from 2 to 256", self.bins));
        }
        check_epsilon(self.epsilon)
    }

    /// Bins the features and counts. Features and labels may be missing.
    pub fn fit(&self, features: &Features, labels: &Labels) -> Result<CredalChain, Error> {
        self.check()?;
        if features.rows() != labels.rows() {
            return Err(Error::Rows { features: features.rows(), labels: labels.rows() });
        }
        let order = match &self.order {
            None => Random::new(self.seed, &["credal order"]).permutation(labels.count()),
            Some(order) if is_permutation(order, labels.count()) => order.clone(),
            Some(order) => return Err(Error::parameter("order", "each label's index, once", order)),
        };
        let attributes = bins::fit(features, self.bins);
        let classes = counts::classes(labels);
        Ok(CredalChain::new(Stored {
            epsilon: self.epsilon,
            features: counts::features(&bins::Cells::new(&attributes), features.matrix(), labels, &classes),
            links: counts::links(labels, &order),
            order,
            attributes,
            classes,
        }))
    }
}
