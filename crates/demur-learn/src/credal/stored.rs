//! What a fitted chain consists of.

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::credal::bins::{Attribute, Cells};
use crate::credal::links::{ByClass, Links};

/// Model files hold these fields in this order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stored {
    pub(crate) epsilon: f64,
    pub(crate) order: Vec<usize>,
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) classes: Vec<ByClass>,
    pub(crate) features: Vec<ByClass>,
    pub(crate) links: Links,
}

impl Stored {
    /// Whether parts that were read from a file fit together.
    pub(crate) fn is_valid(&self) -> bool {
        let labels = self.classes.len();
        check_epsilon(self.epsilon).is_ok()
            && is_permutation(&self.order, labels)
            && Cells::new(&self.attributes).count().checked_mul(labels) == Some(self.features.len())
            && self.links.pairs.len() == labels * labels.saturating_sub(1) / 2
    }
}

pub(crate) fn check_epsilon(epsilon: f64) -> Result<(), Error> {
    // The floor keeps ε/V, and so every logarithm, finite.
    if (1e-100..=1.0).contains(&epsilon) {
        Ok(())
    } else {
        Err(Error::parameter("epsilon", "above 0 and at most 1", epsilon))
    }
}

fn is_permutation(order: &[usize], length: usize) -> bool {
    let mut sorted = order.to_vec();
    sorted.sort_unstable();
    sorted.into_iter().eq(0..length)
}
