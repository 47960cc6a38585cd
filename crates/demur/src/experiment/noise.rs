//! Noise on the training labels.

use demur_core::{Fold, Labels, Random};

/// What happens to a training label, and how often.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum Noise {
    None,
    Missing {
        rate: f64,
    },
    Reversing {
        rate: f64,
    },
    /// The label is drawn again, and is relevant with probability `beta`.
    Flipping {
        rate: f64,
        beta: f64,
    },
}

impl Noise {
    /// The `noise`, `rate` and `beta` columns of a table.
    pub(crate) fn columns(self) -> (&'static str, f64, Option<f64>) {
        match self {
            Self::None => ("none", 0.0, None),
            Self::Missing { rate } => ("missing", rate, None),
            Self::Reversing { rate } => ("reversing", rate, None),
            Self::Flipping { rate, beta } => ("flipping", rate, Some(beta)),
        }
    }

    /// The labels of a fold's training rows, as every learner sees them. A missing label stays missing.
    pub(crate) fn training_labels(self, labels: &Labels, fold: &Fold, seed: u64) -> Labels {
        let mut labels = labels.select(&fold.training(labels.rows()));
        if self == Self::None {
            return labels;
        }
        let mut random = Random::new(fold.seed(seed, "noise"), &[&self.to_string()]);
        for value in labels.values_mut() {
            *value = match self {
                Self::Missing { rate } if random.chance(rate) => None,
                Self::Reversing { rate } if random.chance(rate) => value.map(|relevant| !relevant),
                Self::Flipping { rate, beta } if random.chance(rate) => value.and(Some(random.chance(beta))),
                _ => *value,
            };
        }
        labels
    }
}

/// Seeds and job keys are made from this text.
impl std::fmt::Display for Noise {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.columns() {
            (kind, ..) if *self == Self::None => f.write_str(kind),
            (kind, rate, None) => write!(f, "{kind} {rate}"),
            (kind, rate, Some(beta)) => write!(f, "{kind} {rate} beta {beta}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    #[test]
    fn each_kind_hits_its_share_and_is_drawn_afresh_for_each_fold() {
        let labels =
            Labels::from(Array2::from_shape_fn((10_001, 2), |(_, label)| [Some(false), None][label]));
        let fold = |number| Fold::new(0, number, vec![0]);
        for (noise, positives, missing) in [
            (Noise::None, 0.0, 0.0),
            (Noise::Missing { rate: 0.4 }, 0.0, 0.4),
            (Noise::Reversing { rate: 0.8 }, 0.8, 0.0),
            (Noise::Flipping { rate: 0.4, beta: 0.2 }, 0.08, 0.0),
        ] {
            let noisy = noise.training_labels(&labels, &fold(0), 1);
            assert!((noisy.positives(0) as f64 / 1e4 - positives).abs() < 0.015, "{noise}");
            assert!((noisy.missing(0) as f64 / 1e4 - missing).abs() < 0.015, "{noise}");
            assert_eq!(noisy.missing(1), 10_000);
            assert_eq!(noisy, noise.training_labels(&labels, &fold(0), 1));
            assert_eq!(noisy == noise.training_labels(&labels, &fold(1), 1), noise == Noise::None);
        }
    }
}
