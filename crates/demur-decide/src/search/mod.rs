//! Risk profiles under label dependence, by local search.
//!
//! The best prediction no longer has a top-and-bottom shape, so this keeps the best one found for each number d of
//! decided labels. It starts from the predictions that would be best under independence. Then it visits the largest
//! d that has changed since its last visit, and offers each one-label change of that prediction to its own d, until
//! nothing changes. Every risk is the exact one of its prediction; what may be missed is a better prediction.

mod counts;
mod labelling;
mod ranking;
mod risk;

use self::labelling::LabellingSearch;
use self::ranking::RankingSearch;
pub(crate) use self::risk::risk_of;
use crate::{Answer, Decision, LabelDistribution, RiskProfile, TIE};

/// Shares of a row's weight below this are left out. They cannot reach the tolerance for ties.
const NEGLIGIBLE: f64 = 1e-16;

/// The working memory of a search, which is kept from row to row.
#[derive(Clone, Debug, Default)]
pub(crate) struct Search {
    found: Found,
    labelling: LabellingSearch,
    ranking: RankingSearch,
}

impl Search {
    /// Fills in a profile whose `order` already runs from the highest marginal to the lowest.
    pub(crate) fn solve(&mut self, distribution: &LabelDistribution, profile: &mut RiskProfile) {
        let labels = distribution.labels();
        self.found.reset(labels);
        let ranked = profile.loss.is_rank();
        if ranked {
            self.ranking.run(distribution, &profile.order, &mut self.found);
        } else {
            self.labelling.run(&profile.loss, distribution, &profile.order, &mut self.found);
        }

        profile.listed.clear();
        profile.listed.resize((labels + 1) * labels, Answer::Abstain);
        for (decided, answers) in profile.listed.chunks_mut(labels).enumerate() {
            // Sums that cancel can end a rounding error outside the loss's range.
            let risk = self.found.risks[decided].max(0.0);
            profile.risks[decided] = if ranked { risk } else { risk.min(1.0) };
            let decisions = self.found.decisions(decided);
            let mut position = 0;
            for &label in &profile.order {
                if ranked && decisions[label].is_decided() {
                    position += 1;
                    answers[label] = Answer::Position(position);
                } else {
                    answers[label] = decisions[label].into();
                }
            }
        }
    }
}

/// For each number of decided labels, the best prediction so far.
#[derive(Clone, Debug, Default)]
struct Found {
    labels: usize,
    risks: Vec<f64>,
    /// One prediction for each size, one after another.
    decisions: Vec<Decision>,
    /// Whether a size's prediction has changed since its neighbours were offered.
    unvisited: Vec<bool>,
}

impl Found {
    fn reset(&mut self, labels: usize) {
        self.labels = labels;
        self.risks.clear();
        self.risks.resize(labels + 1, f64::INFINITY);
        self.decisions.clear();
        self.decisions.resize((labels + 1) * labels, Decision::Abstain);
        self.unvisited.clear();
        self.unvisited.resize(labels + 1, false);
        self.risks[0] = 0.0;
        self.unvisited[0] = true;
    }

    fn decisions(&self, decided: usize) -> &[Decision] {
        &self.decisions[decided * self.labels..][..self.labels]
    }

    /// Offers a prediction. If it beats the best of its size, it is copied, and the copy is returned, so that a
    /// neighbour of `decisions` need only be written out when it wins.
    #[inline]
    fn offer(&mut self, decided: usize, risk: f64, decisions: &[Decision]) -> Option<&mut [Decision]> {
        if decided == 0 || risk >= self.risks[decided] - TIE {
            return None;
        }
        self.risks[decided] = risk;
        self.unvisited[decided] = true;
        let kept = &mut self.decisions[decided * self.labels..][..self.labels];
        kept.copy_from_slice(decisions);
        Some(kept)
    }

    /// Copies out the prediction to visit next, and gives its size.
    fn next_visit(&mut self, decisions: &mut [Decision]) -> Option<usize> {
        let decided = self.unvisited.iter().rposition(|&unvisited| unvisited)?;
        self.unvisited[decided] = false;
        decisions.copy_from_slice(self.decisions(decided));
        Some(decided)
    }
}
