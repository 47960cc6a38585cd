//! Scoring one row's answers against its truth.

use super::{Outcome, decided_loss};
use crate::{Answer, Loss};

/// The ranked labels' positions and truths: working memory for [`score_answers`].
pub(super) type Ranking = Vec<(u32, Option<bool>)>;

/// All of an outcome but the penalty and the expected loss, or what keeps these answers from being scored.
pub(super) fn score_answers(
    loss: &Loss,
    answers: &[Answer],
    truth: &[Option<bool>],
    ranking: &mut Ranking,
) -> Result<Outcome, &'static str> {
    let mut outcome = score_labelling(loss, answers, truth);
    if loss.is_rank() {
        outcome.decided_loss = misordered_pairs(answers, truth, ranking)?;
    } else if answers.iter().any(|answer| matches!(answer, Answer::Position(_))) {
        return Err("is a ranking, which only rank loss can score");
    }
    Ok(outcome)
}

/// The labels that are left for review and whose truth is known: those that the penalty is charged on.
pub(super) fn unresolved(answers: &[Answer], truth: &[Option<bool>]) -> impl Iterator<Item = usize> {
    (0..answers.len()).filter(|&label| answers[label] == Answer::Abstain && truth[label].is_some())
}

/// [`score_answers`] for answers that are known to be no ranking.
pub(super) fn score_labelling(loss: &Loss, answers: &[Answer], truth: &[Option<bool>]) -> Outcome {
    let (mut outcome, mut mistakes) = (Outcome::default(), 0.0);
    for (label, (&answer, truth)) in answers.iter().zip(truth).enumerate() {
        outcome.abstained += usize::from(answer == Answer::Abstain);
        if let Some(relevant) = *truth {
            outcome.counts.record(answer, relevant);
            if answer == Answer::Label(!relevant) {
                mistakes += loss.error_costs().of(label, !relevant);
            }
        }
    }
    Outcome { decided_loss: decided_loss(loss, outcome.counts.decided, mistakes), ..outcome }
}

fn misordered_pairs(
    answers: &[Answer],
    truth: &[Option<bool>],
    ranking: &mut Ranking,
) -> Result<f64, &'static str> {
    ranking.clear();
    for (answer, &truth) in answers.iter().zip(truth) {
        match *answer {
            Answer::Position(position) => ranking.push((position, truth)),
            Answer::Label(_) => return Err("is a labelling, but rank loss needs positions from 1"),
            Answer::Abstain => {}
        }
    }
    ranking.sort_unstable();
    if ranking.windows(2).any(|pair| pair[0].0 == pair[1].0) {
        return Err("gives two labels the same position");
    }
    let (mut irrelevant_above, mut pairs) = (0.0, 0.0);
    for (_, truth) in ranking {
        match truth {
            Some(true) => pairs += irrelevant_above,
            Some(false) => irrelevant_above += 1.0,
            None => {}
        }
    }
    Ok(pairs)
}
