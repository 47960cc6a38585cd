//! Chains on a linfa classifier that demur knows nothing about: Gaussian naive Bayes, on synthetic data.
//!
//! ```text
//! cargo run -p demur-learn --example naive_bayes_chains
//! ```

use demur_core::Random;
use demur_learn::linfa::prelude::*;
use demur_learn::ndarray::{Array2, ArrayView1, Axis};
use demur_learn::{Chains, Classifier, Error};
use linfa_bayes::{GaussianNb, NaiveBayes};

/// The one thing that demur has to be told: how to ask the fitted model for the probability of `true`.
fn probability(model: &GaussianNb<f64, bool>, row: ArrayView1<'_, f64>) -> f64 {
    let log_likelihoods = model.joint_log_likelihood(row.insert_axis(Axis(0)));
    1.0 / (1.0 + (log_likelihoods[&false][0] - log_likelihoods[&true][0]).exp())
}

/// Four labels, each of which follows two neighbouring features.
fn synthetic(rows: usize, random: &mut Random) -> (Array2<f64>, Array2<bool>) {
    let x = Array2::from_shape_simple_fn((rows, 5), || random.normal());
    let y = Array2::from_shape_fn((rows, 4), |(row, label)| {
        x[[row, label]] + x[[row, label + 1]] + 0.5 * random.normal() > 0.0
    });
    (x, y)
}

/// The share of new rows' labels that the chains get right.
fn accuracy() -> Result<f64, Error> {
    let mut random = Random::new(0, &["example"]);
    let (features, labels) = synthetic(400, &mut random);
    let (new_features, truth) = synthetic(200, &mut random);

    let learner = Classifier::params().chains(Chains::new(10)).adapt(GaussianNb::params(), probability)?;
    let classifier = learner.fit(&Dataset::new(features, labels))?;
    let probabilities: Array2<Pr> = classifier.predict(&new_features);

    let right = probabilities.iter().zip(&truth).filter(|&(&p, &relevant)| (*p > 0.5) == relevant).count();
    Ok(right as f64 / truth.len() as f64)
}

fn main() -> Result<(), Error> {
    println!("Ten chains of naive Bayes get {:.1} % of the synthetic labels right.", 100.0 * accuracy()?);
    Ok(())
}

#[test]
fn is_far_better_than_chance() {
    assert!(accuracy().unwrap() > 0.8);
}
