//! Whether harder tasks bring more abstention and more gain from it: the first paper's Figure 7.

use super::panels::{ABSTENTION, rule_style};
use crate::plot::{Axis, Block, Figure, Line, Mark, Panel, Style};
use crate::results::{Loss, Outcome, PENALTIES, Results, Rule, rule_title};
use crate::section::Section;
use crate::statistics::trend;
use crate::words::{capital, distinct};

pub(super) fn add_figure(section: &mut Section, results: &Results) {
    let mut losses = results.learned_by_loss();
    // A trend needs three points, but the paper's layout has its figure unless the run is Figure 6's alone.
    let (name, lead, fewest) = if results.paper_layout() {
        let images_alone = results.outcomes.iter().all(|outcome| outcome.network.is_some());
        ("figure-07-gain", "After Figure 7 of Nguyen and Hüllermeier. ", if images_alone { 3 } else { 1 })
    } else {
        ("gain", "", 3)
    };
    losses.retain(|(_, outcomes)| {
        outcomes.iter().filter(|it| it.main_penalty().and_then(|rule| it.gain(rule)).is_some()).count()
            >= fewest
    });
    let caption = format!(
        "{lead}The gain over MLC and the abstention, each averaged over the costs, against MLC's own score. Each \
         point is one learner on one data set, and the lines are least-squares fits."
    );
    for losses in losses.chunks(5) {
        let block = |heading: &str, panel: &dyn Fn(&Loss, &[&Outcome]) -> Panel| Block {
            heading: heading.to_owned(),
            columns: losses.len(),
            panels: losses.iter().map(|(loss, outcomes)| Some(panel(loss, outcomes))).collect(),
        };
        // One title serves the row, so that its columns line up with those beneath.
        let units = distinct(losses.iter().map(|(loss, _)| loss.step_unit())).join(", or ");
        let gain = block("(a) Average gain", &|loss, outcomes| {
            let y = Axis::new(format!("Gain over MLC ({units})")).cover([0.0]);
            panel(loss, outcomes, y, |outcome, rule| Some(outcome.step(outcome.gain(rule)?)))
        });
        let abstention = block("(b) Average abstention", &|loss, outcomes| {
            let y = Axis::new(ABSTENTION).cover([0.0]);
            panel(loss, outcomes, y, |outcome, rule| {
                outcome.mean.average(rule, |point| 100.0 * point.abstention)
            })
        });
        let rows =
            if losses.len() <= 2 { vec![vec![gain, abstention]] } else { vec![vec![gain], vec![abstention]] };
        let networks = losses.iter().flat_map(|(_, outcomes)| outcomes).filter_map(|outcome| {
            Some(format!("Ringed: {}, {}.", outcome.setting.task(), outcome.network.as_ref()?))
        });
        let figure =
            distinct(networks).into_iter().chain(results.synthetic()).fold(Figure::new(rows), Figure::note);
        section.add_figure(name, &caption, figure, false);
    }
}

fn panel(
    loss: &Loss,
    outcomes: &[&Outcome],
    y: Axis,
    value: impl Fn(&Outcome, Rule) -> Option<f64>,
) -> Panel {
    let x = Axis::new(format!(
        "MLC's {} ({})",
        if loss.higher_is_better() { "score" } else { "loss" },
        loss.unit()
    ));
    let mut panel = Panel::new(capital(&loss.title()), x, y);
    let mut ringed = vec![];
    for rule in PENALTIES {
        let point =
            |outcome: &&Outcome| Some((outcome.shown(outcome.mean.mlc()?.loss), value(outcome, rule)?));
        let (points, style): (Vec<_>, _) = (outcomes.iter().filter_map(point).collect(), rule_style(rule));
        ringed.extend(outcomes.iter().filter(|outcome| outcome.network.is_some()).filter_map(point));
        let fit = trend(&points).map_or(vec![], Vec::from);
        let line = if rule == Rule::SEP { Line::Solid } else { Line::Dashed };
        panel.add(rule_title(rule), Mark::Series(points, style.line(Line::None)));
        panel
            .add(format!("{} trend", rule_title(rule)), Mark::Guide(fit, style.without_markers().line(line)));
    }
    panel.add("Image networks", Mark::Series(ringed, Style::CHOSEN));
    panel
}
