//! How the learner `auto` chooses C, and whether to standardise.
//!
//! Each inner fold is solved for rising C, every solution starting from the one before. The first fold goes on until its
//! loss has turned, and the later ones try only the values that are still in the running.

use demur_core::{Features, Fold, Labels, Matrix, Observer};
use demur_learn::LogisticPath;
use ndarray::{Array2, Axis, concatenate};

use crate::Error;
use crate::model::encoder::Encoder;
use crate::model::options::{Candidate, path_values};
use crate::model::{LearnerOptions, TrainingSet};

/// The ends of the path, as C times the features' total variance. At the first, the weights are still close to 0.
const RANGE: (f64, f64) = (0.02, 2e4);
/// After one fold, a scaling is given up if its loss is higher than the other's by this share. It halves with each fold.
const MARGIN: f64 = 0.05;

/// The values of C that are in the running, for features that are standardised or not.
struct Scaling {
    standardise: bool,
    /// Rising in C. It is empty before the first fold.
    points: Vec<Point>,
}

struct Point {
    c: f64,
    /// Summed over the folds so far.
    loss: f64,
    probabilities: Vec<Array2<f64>>,
}

impl LearnerOptions {
    /// The candidate with the least log-loss, and its probabilities for the folds' test rows, fold after fold.
    pub(super) fn walk_path(
        &self,
        set: &TrainingSet<'_>,
        folds: &[Fold],
        observer: &dyn Observer,
    ) -> Result<(Candidate, Array2<f64>), Error> {
        let choices = if self.chooses_scaling() { scalings(set.features) } else { vec![self.standardise] };
        let mut scalings = Vec::from_iter(
            choices.into_iter().map(|standardise| Scaling { standardise, points: Vec::new() }),
        );
        for (done, fold) in folds.iter().enumerate() {
            let observer: &dyn Observer = &self.observe_fit(done, observer);
            observer.step("training", 0.0)?;
            for scaling in &mut scalings {
                scaling.add_fold(set, fold, observer)?;
                scaling.keep_near_best(if done == 0 { 2 } else { 1 });
            }
            let least = scalings.iter().map(Scaling::loss).fold(f64::INFINITY, f64::min);
            scalings.retain(|scaling| scaling.loss() <= least * (1.0 + MARGIN * 0.5_f64.powi(done as i32)));
        }
        let scaling =
            scalings.iter().min_by(|a, b| a.loss().total_cmp(&b.loss())).expect("the best one stays");
        let point = &scaling.points[scaling.best()];
        let by_fold = Vec::from_iter(point.probabilities.iter().map(Array2::view));
        let probabilities = concatenate(Axis(0), &by_fold).expect("every fold has all labels");
        Ok((self.path_candidate(point.c, scaling.standardise), probabilities))
    }
}

impl Scaling {
    fn add_fold(&mut self, set: &TrainingSet<'_>, fold: &Fold, observer: &dyn Observer) -> Result<(), Error> {
        let rows = fold.training(set.labels.rows());
        let (training, test) = (set.features.select(&rows), set.features.select(&fold.test));
        let (encoder, matrix) = Encoder::fit(&training, self.standardise)?;
        let (held_out, truth) = (encoder.encode(&test)?, set.labels.select(&fold.test));
        let mut path = LogisticPath::new(&matrix, &set.labels.select(&rows), observer)?;

        let is_first = self.points.is_empty();
        let values =
            if is_first { values_for(&matrix) } else { self.points.iter().map(|point| point.c).collect() };
        for (at, c) in values.into_iter().enumerate() {
            if is_first {
                if at > self.best() + 2 {
                    break;
                }
                self.points.push(Point { c, loss: 0.0, probabilities: Vec::new() });
            }
            let probabilities = path.probabilities(c, &held_out)?;
            self.points[at].loss += log_loss(&probabilities, &truth);
            self.points[at].probabilities.push(probabilities);
        }
        Ok(())
    }

    /// The position of the first point with the least loss.
    fn best(&self) -> usize {
        (0..self.points.len())
            .min_by(|&a, &b| self.points[a].loss.total_cmp(&self.points[b].loss))
            .unwrap_or(0)
    }

    fn loss(&self) -> f64 {
        self.points[self.best()].loss
    }

    fn keep_near_best(&mut self, steps: usize) {
        let best = self.best();
        self.points.truncate(best + steps + 1);
        self.points.drain(..best.saturating_sub(steps));
    }
}

/// Which of raw and standardised features are worth trying.
fn scalings(features: &Features) -> Vec<bool> {
    if Encoder::gives_only_indicators(features) {
        // Standardising would give the rarest of them the most weight.
        vec![false]
    } else if features.texts().next().is_some() {
        // A text's weights have a scale of their own, which other numbers must be brought to.
        vec![true]
    } else {
        vec![true, false]
    }
}

/// The values of C to try on these features, of which there is at least one.
fn values_for(matrix: &Matrix) -> Vec<f64> {
    let (rows, mut means) = (matrix.rows() as f64, vec![0.0; matrix.columns()]);
    (0..matrix.rows()).for_each(|row| matrix.for_each_stored(row, |column, x| means[column] += x / rows));
    let (mut variance, mut zeros) = (0.0, vec![rows; matrix.columns()]);
    for row in 0..matrix.rows() {
        matrix.for_each_stored(row, |column, x| {
            variance += (x - means[column]).powi(2) / rows;
            zeros[column] -= 1.0;
        });
    }
    variance += means.iter().zip(zeros).map(|(mean, zeros)| mean * mean * zeros / rows).sum::<f64>();
    let values = Vec::from_iter(path_values().filter(|c| (RANGE.0..RANGE.1).contains(&(c * variance))));
    if values.is_empty() { vec![1.0] } else { values }
}

/// The sum over the known labels.
pub(super) fn log_loss(probabilities: &Array2<f64>, truth: &Labels) -> f64 {
    let pairs = probabilities.iter().zip(truth.values());
    pairs.filter_map(|(&p, label)| label.map(|relevant| demur_core::log_loss(p, relevant))).sum()
}
