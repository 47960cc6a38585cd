//! Made-up data with dependent labels of mixed difficulty.

use demur_core::ndarray::Array2;
use demur_core::{Features, Labels, Matrix, Random, SparseMatrix};

use crate::limits::{MAX_COLUMNS, MAX_VALUES};
use crate::{Dataset, Error, memory};

/// How many features bear on a label, where all are filled.
const CAUSES: f64 = 6.0;
/// From the clearest label to the most doubtful, the spread of the score that the features give.
const CLARITY: [f64; 6] = [6.0, 4.0, 2.8, 2.0, 1.3, 0.8];
/// What a label's parent adds to its score, or takes from it.
const PULL: f64 = 1.5;

/// The recipe for a synthetic data set. The default is the built-in `demo`.
///
/// Features are standard normal, rounded to four decimals. Each label follows a logistic model in a few of
/// them and, except for every third, in one earlier label, so that the labels depend on each other even
/// when the features are known. They range from nearly certain to nearly a toss of a coin.
#[derive(Clone, Debug, PartialEq)]
pub struct Synthetic {
    /// The number of rows. More rows leave the first ones as they are.
    pub rows: usize,
    /// The number of features.
    pub features: usize,
    /// The number of labels.
    pub labels: usize,
    /// The share of features that are not 0. Below 1, the matrix is sparse.
    pub density: f64,
    /// About how many labels are relevant in a row. By default a third of them, but at most 4.
    pub cardinality: Option<f64>,
    /// The seed of every draw.
    pub seed: u64,
}

impl Default for Synthetic {
    fn default() -> Self {
        Self { rows: 600, features: 12, labels: 6, density: 1.0, cardinality: None, seed: 0 }
    }
}

struct LabelModel {
    weights: Vec<(usize, f64)>,
    /// An earlier label, and what it adds to the score if it is relevant.
    parent: Option<(usize, f64)>,
    intercept: f64,
}

impl Synthetic {
    /// Draws the data set.
    pub fn generate(&self) -> Result<Dataset, Error> {
        self.check()?;
        self.check_memory()?;
        let mut random = Random::new(self.seed, &["synthetic", "model"]);
        let models: Vec<_> = (0..self.labels).map(|label| self.model(label, &mut random)).collect();
        let is_sparse = self.density < 1.0;
        let mut dense = Array2::zeros((if is_sparse { 0 } else { self.rows }, self.features));
        let mut sparse = SparseMatrix::new(self.features);
        let mut labels = Array2::from_elem((self.rows, self.labels), false);
        let (mut entries, mut values) = (Vec::new(), vec![0.0; self.features]);
        let mut random = Random::new(self.seed, &["synthetic", "rows"]);
        for (row, mut labels) in labels.rows_mut().into_iter().enumerate() {
            self.draw_features(&mut entries, &mut random);
            for &(feature, value) in &entries {
                values[feature] = value;
            }
            for (label, model) in models.iter().enumerate() {
                let signal: f64 =
                    model.weights.iter().map(|&(feature, weight)| weight * values[feature]).sum();
                let pull = model.parent.filter(|&(parent, _)| labels[parent]).map_or(0.0, |(_, pull)| pull);
                labels[label] = random.chance(1.0 / (1.0 + (-model.intercept - signal - pull).exp()));
            }
            for &(feature, _) in &entries {
                values[feature] = 0.0;
            }
            if is_sparse {
                sparse.push_row(entries.iter().copied()).expect("the features are drawn in order");
            } else {
                for &(feature, value) in &entries {
                    dense[[row, feature]] = value;
                }
            }
        }
        let matrix = if is_sparse { Matrix::Sparse(sparse) } else { Matrix::Dense(dense) };
        Ok(Dataset {
            synthetic: true,
            ..Dataset::new("synthetic", Features::from(matrix), Labels::from(labels))?
        })
    }

    fn check(&self) -> Result<(), Error> {
        let per_row = (self.features as f64 * self.density).max(self.labels as f64);
        let fault = if self.rows == 0 || self.features == 0 || self.labels == 0 {
            "at least one row, one feature and one label".into()
        } else if !(self.density > 0.0 && self.density <= 1.0) {
            "a density above 0 and at most 1".into()
        } else if self.cardinality.is_some_and(|count| !(count > 0.0 && count < self.labels as f64)) {
            "a cardinality above 0 and below the number of labels".into()
        } else if self.features.saturating_add(self.labels) > MAX_COLUMNS
            || self.rows as f64 * per_row > MAX_VALUES as f64
        {
            format!("at most {MAX_COLUMNS} columns and {MAX_VALUES} values")
        } else {
            return Ok(());
        };
        Err(Error::Invalid(format!("synthetic data needs {fault}")))
    }

    fn check_memory(&self) -> Result<(), Error> {
        // A sparse value has its column beside it, and a growing vector has room to spare.
        let bytes_each = if self.density < 1.0 { 24.0 } else { 8.0 };
        let features = self.features as f64 * (self.rows as f64 * self.density * bytes_each + 100.0);
        // Labels are drawn as booleans and then copied, and each has its weights.
        let weights = 16.0 * (CAUSES / self.density).min(self.features as f64).min(2000.0);
        let labels = self.labels as f64 * (2.0 * self.rows as f64 + weights + 100.0);
        memory::check((features + labels) as u64).map_err(|lack| {
            Error::Invalid(format!("these synthetic rows {lack}; ask for fewer rows, features or labels"))
        })
    }

    fn model(&self, label: usize, random: &mut Random) -> LabelModel {
        let clarity = CLARITY[label % CLARITY.len()];
        // A sparse row must still meet some of a label's causes.
        let causes = ((CAUSES / self.density) as usize).min(self.features).min(2000);
        let start = random.below(self.features);
        let mut weights: Vec<_> =
            (0..causes).map(|cause| ((start + cause) % self.features, random.normal())).collect();
        let spread = (self.density * weights.iter().map(|(_, weight)| weight * weight).sum::<f64>()).sqrt();
        for (_, weight) in &mut weights {
            *weight *= clarity / spread;
        }

        let labels = self.labels as f64;
        let mean_share = self.cardinality.unwrap_or((labels / 3.0).min(4.0)) / labels;
        let share = mean_share + (random.uniform() - 0.5) * mean_share.min(1.0 - mean_share);
        let pull = if label % 3 == 1 { PULL } else { -PULL };
        let parent = (!label.is_multiple_of(3)).then(|| (label - 1, pull));
        LabelModel {
            weights,
            parent,
            intercept: intercept(share, clarity) - parent.map_or(0.0, |_| pull * mean_share),
        }
    }

    fn draw_features(&self, entries: &mut Vec<(usize, f64)>, random: &mut Random) {
        entries.clear();
        let mut feature = 0_usize;
        loop {
            if self.density < 1.0 {
                // The gaps between filled features are geometric, so a row costs only what it holds.
                feature = feature
                    .saturating_add(((1.0 - random.uniform()).ln() / (-self.density).ln_1p()) as usize);
            }
            if feature >= self.features {
                return;
            }
            entries.push((feature, (random.normal() * 1e4).round() / 1e4 + 0.0));
            feature += 1;
        }
    }
}

/// The b for which the mean of σ(b + spread · z), over a standard normal z, is `share`. Found by bisection.
fn intercept(share: f64, spread: f64) -> f64 {
    let grid = || (-30..=30).map(|step| f64::from(step) / 5.0).map(|z| (z, (-z * z / 2.0).exp()));
    let target = share * grid().map(|(_, weight)| weight).sum::<f64>();
    let (mut low, mut high) = (-60.0, 60.0);
    for _ in 0..20 {
        let middle: f64 = (low + high) / 2.0;
        let mean: f64 = grid().map(|(z, weight)| weight / (1.0 + (-middle - spread * z).exp())).sum();
        if mean < target {
            low = middle;
        } else {
            high = middle;
        }
    }
    low
}
