//! The expected loss of one given labelling, which need not be the best of its size.

use super::counts::CountChances;
use crate::coupling::{average_over, weight_of};
use crate::{Answer, Confusion, Error, LabelDistribution, Loss};

/// For any loss but rank loss.
pub(crate) fn risk_of(
    loss: &Loss,
    answers: &[Answer],
    distribution: &LabelDistribution,
) -> Result<f64, Error> {
    if !loss.is_hamming() {
        return Ok(by_counts(loss, answers, distribution));
    }
    let mut risk = 0.0;
    for (label, p) in distribution.marginals()?.into_iter().enumerate() {
        if let Answer::Label(answer) = answers[label] {
            risk += loss.error_costs().of_label(label).risk(answer, p);
        }
    }
    Ok(risk)
}

/// Subset 0/1 loss and the measures depend on the truth only through tp and fn.
fn by_counts(loss: &Loss, answers: &[Answer], distribution: &LabelDistribution) -> f64 {
    let count = |answer| answers.iter().filter(|&&given| given == Answer::Label(answer)).count();
    let (ones, zeros) = (count(true), count(false));
    let loss_at = |tp, fn_| loss.on_decided(Confusion::new(tp, fn_, ones - tp, zeros - fn_), 0.0);

    let mut in_sets = 0.0;
    for (members, weight) in distribution.sets() {
        let count = |answer| members.iter().filter(|&&label| answers[label] == Answer::Label(answer)).count();
        in_sets += weight * loss_at(count(true), count(false));
    }

    // What an outcome is reweighted by, given its number of relevant labels among the decided ones.
    let mut weights = vec![1.0];
    if let Some(coupled) = distribution.coupled() {
        weights = coupled.normalised_weights();
        for (_, &chance) in
            answers.iter().zip(coupled.chances).filter(|(answer, _)| **answer == Answer::Abstain)
        {
            average_over(&mut weights, chance);
        }
    }

    let (mut true_positives, mut false_negatives) = (CountChances::default(), CountChances::default());
    true_positives.fill(answers, Answer::Label(true), &distribution.independent);
    false_negatives.fill(answers, Answer::Label(false), &distribution.independent);
    let mut if_independent = 0.0;
    for (tp, tp_chance) in true_positives.chances.iter().enumerate() {
        for (fn_, fn_chance) in false_negatives.chances.iter().enumerate() {
            if_independent += tp_chance * fn_chance * weight_of(&weights, tp + fn_) * loss_at(tp, fn_);
        }
    }
    in_sets / distribution.total_weight() + distribution.independent_share() * if_independent
}
