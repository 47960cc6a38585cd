use demur_core::{Features, Labels, Random};

use crate::Error;
use crate::credal::chain::CredalChain;
use crate::credal::counts::{Stored, check_epsilon};
use crate::credal::{bins, counts};

/// The settings of a fit. The defaults reproduce the paper.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CredalParams {
    /// How many equal-frequency bins a numeric feature gets, from 2 to 256.
    pub bins: usize,
    /// The weight of the uniform distribution in each conditional probability. Without it, one value that a class
    /// never showed in training would outweigh all other evidence.
    pub epsilon: f64,
}

impl Default for CredalParams {
    fn default() -> Self {
        Self { bins: 6, epsilon: 0.001 }
    }
}

impl CredalParams {
    /// Refuses settings that no data could be fitted with.
    pub fn check(&self) -> Result<(), Error> {
        if !(2..=256).contains(&self.bins) {
            return Err(Error::parameter("bins", "from 2 to 256", self.bins));
        }
        check_epsilon(self.epsilon)
    }

    /// Bins the features and counts. Features and labels may be missing. The seed draws the labels' order.
    pub fn fit(&self, features: &Features, labels: &Labels, seed: u64) -> Result<CredalChain, Error> {
        self.check()?;
        Error::check_training_rows(features.rows(), labels)?;
        if let Some((column, _)) = features.texts().next() {
            return Err(Error::Data(format!(
                "a credal model cannot learn from the texts in {:?}; take another learner, or ignore the column",
                column.name
            )));
        }
        let order = Random::new(seed, &["credal order"]).permutation(labels.count());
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
