use super::counts::Counts;
use super::row::{Ranking, RowScore, score_answers};
use crate::{Confusion, Loss, RiskProfile};

/// What is true of the first few labels from one end of a profile's order.
#[derive(Clone, Copy, Debug, Default)]
struct Run {
    relevant: usize,
    irrelevant: usize,
    /// The weighted mistakes, or the misordered pairs within the run.
    loss: f64,
}

/// A row's truth, summed up so that its profile's prediction of any size is scored in O(1).
#[derive(Clone, Debug, Default)]
pub(crate) struct Ledger {
    known: usize,
    /// The sums from both ends of the profile's order.
    front: Vec<Run>,
    back: Vec<Run>,
    /// Instead of them, how each prediction did, if the profile lists its predictions.
    listed: Vec<RowScore>,
    ranking: Ranking,
}

impl Ledger {
    pub(crate) fn fill(&mut self, loss: &Loss, profile: &RiskProfile, truth: &[Option<bool>]) {
        self.listed.clear();
        if profile.listed.is_empty() {
            accumulate(&mut self.front, loss, true, profile.order.iter().copied(), truth);
            accumulate(&mut self.back, loss, false, profile.order.iter().rev().copied(), truth);
            let all = self.front[truth.len()];
            self.known = all.relevant + all.irrelevant;
        } else {
            for answers in profile.listed.chunks(truth.len()) {
                let outcome = score_answers(loss, answers, truth, &mut self.ranking);
                self.listed.push(outcome.expect("a profile's predictions suit its loss"));
            }
            self.known = truth.iter().flatten().count();
        }
    }

    /// How many labels have a known truth.
    pub(crate) fn known(&self) -> usize {
        self.known
    }

    fn ends(&self, profile: &RiskProfile, decided: usize) -> (Run, Run) {
        (self.front[profile.front[decided]], self.back[decided - profile.front[decided]])
    }

    /// The counts of the best labelling of this size.
    pub(crate) fn counts(&self, profile: &RiskProfile, decided: usize) -> Counts {
        if let Some(outcome) = self.listed.get(decided) {
            return outcome.counts;
        }
        let ((front, back), all) = (self.ends(profile, decided), self.front[profile.order.len()]);
        Counts {
            decided: Confusion::new(front.relevant, back.relevant, front.irrelevant, back.irrelevant),
            abstained_positives: (all.relevant - front.relevant - back.relevant) as u64,
            abstained_negatives: (all.irrelevant - front.irrelevant - back.irrelevant) as u64,
        }
    }

    /// The counts and the base loss of the best prediction of this size.
    pub(super) fn score(&self, loss: &Loss, profile: &RiskProfile, decided: usize) -> (Counts, f64) {
        if let Some(outcome) = self.listed.get(decided) {
            return (outcome.counts, outcome.decided_loss);
        }
        let ((front, back), mut counts) = (self.ends(profile, decided), self.counts(profile, decided));
        let mut count = front.loss + back.loss;
        if loss.is_rank() {
            count += (front.irrelevant * back.relevant) as f64;
            counts.decided = Confusion::default();
        }
        (counts, loss.on_decided(counts.decided, count))
    }
}

/// `answer` is what a labelling says at this end.
fn accumulate(
    runs: &mut Vec<Run>,
    loss: &Loss,
    answer: bool,
    labels: impl Iterator<Item = usize>,
    truth: &[Option<bool>],
) {
    let (errors, ranking) = (loss.error_costs(), loss.is_rank());
    let mut run = Run::default();
    runs.clear();
    runs.push(run);
    runs.extend(labels.map(|label| {
        let (relevant, irrelevant) = (truth[label] == Some(true), truth[label] == Some(false));
        let (right, wrong) = if answer { (relevant, irrelevant) } else { (irrelevant, relevant) };
        run.loss += if ranking {
            // A label that belongs at this end is misordered with each one before it that does not.
            (usize::from(right) * if answer { run.irrelevant } else { run.relevant }) as f64
        } else {
            f64::from(wrong) * errors.of(label, answer)
        };
        run.relevant += usize::from(relevant);
        run.irrelevant += usize::from(irrelevant);
        run
    }));
}
