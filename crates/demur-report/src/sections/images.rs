//! An ensemble of image networks under all five losses: the first paper's Figure 6.

use super::cost_panels;
use crate::paper::layout;
use crate::plot::{Block, Figure, Panel};
use crate::results::{Outcome, Results};
use crate::section::Section;
use crate::words::{capital, grouped, slug};

/// Whether the outcome is drawn here, and not among the other learners' curves.
pub(super) fn in_figure(results: &Results, outcome: &Outcome) -> bool {
    outcome.network.is_some()
        && outcome.setting.noise.is_clean()
        && outcome.main_penalty().is_some()
        && layout::position(&outcome.loss).is_some()
        && results.paper_layout()
}

pub(super) fn add_figures(section: &mut Section, results: &Results) {
    let drawn = results.outcomes.iter().filter(|outcome| in_figure(results, outcome));
    for (setting, mut outcomes) in grouped(drawn, |outcome| &outcome.setting) {
        outcomes.sort_by_key(|outcome| layout::position(&outcome.loss));
        let network = layout::network(outcomes[0].network.as_deref().unwrap_or_default());
        let pairs = outcomes
            .iter()
            .map(|&it| cost_panels::panels(it, &capital(&it.loss.title()), &[it], results.bands()));
        let (losses, abstentions): (Vec<_>, Vec<_>) = pairs.map(|[loss, size]| (loss, size)).unzip();
        let block = Block {
            heading: format!("{}, {}", setting.dataset, setting.learner),
            columns: outcomes.len().max(2),
            panels: losses
                .into_iter()
                .chain(abstentions.into_iter().map(Panel::untitled))
                .map(Some)
                .collect(),
        };
        let caption = format!(
            "After Figure 6 of Nguyen and Hüllermeier. Each loss or measure with the penalty included, and the share \
             of labels abstained on, for {} on {}.",
            setting.learner, setting.dataset
        );
        let figure = Figure::new(vec![vec![block]]).note(network);
        section.add_figure(&format!("figure-06-{}", slug(&setting.learner)), &caption, figure, false);
    }
}
