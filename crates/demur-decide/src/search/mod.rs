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
pub(crate) use self::labelling::LabellingSearch;
use self::ranking::RankingSearch;
pub(crate) use self::risk::risk_of;
use crate::{Answer, LabelDistribution, RiskProfile};

/// Fills in a profile whose `order` already runs from the highest marginal to the lowest.
pub(crate) fn search(
    distribution: &LabelDistribution,
    profile: &mut RiskProfile,
    memory: &mut LabellingSearch,
) {
    let (labels, ranked) = (distribution.labels(), profile.loss.is_rank());
    let mut found = Found::new(labels);
    if ranked {
        RankingSearch::new(distribution, &profile.order).run(&profile.order, &mut found);
    } else {
        memory.run(&profile.loss, distribution, &profile.order, &mut found);
    }

    profile.listed.resize((labels + 1) * labels, Answer::Abstain);
    for (decided, answers) in profile.listed.chunks_mut(labels).enumerate() {
        // Sums that cancel can end a rounding error outside the loss's range.
        profile.risks[decided] = found.risks[decided].clamp(0.0, if ranked { f64::INFINITY } else { 1.0 });
        let mut position = 0;
        for &label in &profile.order {
            let decision = found.decisions(decided)[label];
            position += u32::from(decision.is_decided());
            answers[label] =
                if ranked && decision.is_decided() { Answer::Position(position) } else { decision.into() };
        }
    }
}
