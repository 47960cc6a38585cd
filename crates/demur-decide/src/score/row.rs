//! Scoring one row's answers against its truth.

use super::counts::{Counts, Tally};
use crate::loss::{ErrorCosts, Kind};
use crate::{Answer, Loss};

pub(super) const NO_RANKING: &str = "is a labelling, but rank loss needs positions from 1";

/// How one prediction did on one row.
#[derive(Clone, Copy)]
pub(super) struct RowScore {
    pub(super) counts: Counts,
    pub(super) decided_loss: f64,
    /// The loss on all the row's labels, once the abstentions are filled in from the truth. A row left whole has none.
    pub(super) reviewed_loss: f64,
}

impl RowScore {
    /// `mistakes` are weighted by their costs, or are the misordered pairs.
    #[inline]
    pub(super) fn new(loss: &Loss, counts: Counts, mistakes: f64) -> Self {
        let decided_loss = loss.on_decided(counts.decided, mistakes);
        let (mut filled_in, mut reviewed_loss) = (counts.decided, decided_loss);
        if matches!(loss.kind, Kind::Measure(..)) && filled_in.total() > 0 {
            filled_in.true_positives += counts.abstained_positives;
            filled_in.true_negatives += counts.abstained_negatives;
            reviewed_loss = loss.on_decided(filled_in, mistakes);
        }
        Self { counts, decided_loss, reviewed_loss }
    }

    /// Scores the answers on these labels, which have this tally, or says what keeps them from being scored.
    #[inline]
    pub(super) fn of_answers<A: Copy + Into<Answer>>(
        loss: &Loss,
        tally: &Tally,
        answers: &[A],
        truth: &[Option<bool>],
        labels: impl Iterator<Item = usize>,
    ) -> Result<Self, &'static str> {
        let counts = tally.counts();
        let mut mistakes = counts.decided.wrong() as f64;
        if *loss.error_costs() != ErrorCosts::UNIT {
            let cost = |((&answer, &truth), label): ((&A, &Option<bool>), usize)| match truth {
                Some(relevant) if answer.into() == Answer::Label(!relevant) => {
                    loss.error_costs().of(label, !relevant)
                }
                _ => 0.0,
            };
            mistakes = answers.iter().zip(truth).zip(labels).map(cost).sum();
        }
        if loss.is_rank() {
            mistakes = misordered_pairs(answers, truth)?;
        } else if tally.has_positions() {
            return Err("is a ranking, which only rank loss can score");
        }
        Ok(Self::new(loss, counts, mistakes))
    }
}

fn misordered_pairs(
    answers: &[impl Copy + Into<Answer>],
    truth: &[Option<bool>],
) -> Result<f64, &'static str> {
    let mut ranking = Vec::with_capacity(answers.len());
    for (&answer, &truth) in answers.iter().zip(truth) {
        match answer.into() {
            Answer::Position(position) => ranking.push((position, truth)),
            Answer::Label(_) => return Err(NO_RANKING),
            Answer::Abstain => {}
        }
    }
    ranking.sort_unstable();
    if ranking.windows(2).any(|pair| pair[0].0 == pair[1].0) {
        return Err("gives two labels the same position");
    }
    let (mut irrelevant_above, mut pairs) = (0.0, 0.0);
    for relevant in ranking.into_iter().filter_map(|(_, truth)| truth) {
        pairs += f64::from(relevant) * irrelevant_above;
        irrelevant_above += f64::from(!relevant);
    }
    Ok(pairs)
}
