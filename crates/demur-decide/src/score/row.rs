//! Scoring one row's answers against its truth.

use super::counts::Counts;
use crate::loss::Kind;
use crate::{Answer, Loss};

/// How one prediction did on one row.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RowScore {
    pub(super) counts: Counts,
    pub(super) abstained: usize,
    pub(super) decided_loss: f64,
    pub(super) penalty: f64,
    pub(super) expected_loss: f64,
}

/// The ranked labels' positions and truths: working memory for [`score_answers`].
pub(super) type Ranking = Vec<(u32, Option<bool>)>;

/// All of an outcome but the penalty and the expected loss, or what keeps these answers from being scored.
pub(super) fn score_answers(
    loss: &Loss,
    answers: &[Answer],
    truth: &[Option<bool>],
    ranking: &mut Ranking,
) -> Result<RowScore, &'static str> {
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
pub(super) fn score_labelling(loss: &Loss, answers: &[Answer], truth: &[Option<bool>]) -> RowScore {
    let (mut outcome, mut mistakes) = (RowScore::default(), 0.0);
    for (label, (&answer, truth)) in answers.iter().zip(truth).enumerate() {
        outcome.abstained += usize::from(answer == Answer::Abstain);
        if let Some(relevant) = *truth {
            outcome.counts.record(answer, relevant);
            if answer == Answer::Label(!relevant) {
                mistakes += loss.error_costs().of(label, !relevant);
            }
        }
    }
    RowScore { decided_loss: loss.on_decided(outcome.counts.decided, mistakes), ..outcome }
}

/// The loss on all of a row's labels, once the abstentions are filled in from the truth. A row left whole has none.
pub(super) fn reviewed_loss(loss: &Loss, counts: Counts, on_decided: f64) -> f64 {
    let mut filled_in = counts.decided;
    if !matches!(loss.kind, Kind::Measure(..)) || filled_in.total() == 0 {
        return on_decided;
    }
    filled_in.true_positives += counts.abstained_positives;
    filled_in.true_negatives += counts.abstained_negatives;
    loss.on_decided(filled_in, 0.0)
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
