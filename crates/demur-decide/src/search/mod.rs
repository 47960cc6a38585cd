//! Risk profiles under label dependence, by local search.
//!
//! The best prediction no longer has a top-and-bottom shape, so this keeps the best one found for each number d of
//! decided labels. It starts from the predictions that would be best under independence. Then it visits the largest
//! d that has changed since its last visit, and offers each one-label change of that prediction to its own d, until
//! nothing changes. Every risk is the exact one of its prediction; what may be missed is a better prediction.

mod counts;
mod found;
mod labelling;
mod ranking;
mod risk;

use self::found::Found;
use self::labelling::LabellingSearch;
use self::ranking::RankingSearch;
pub(crate) use self::risk::risk_of;
use crate::{Answer, LabelDistribution, RiskProfile};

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
