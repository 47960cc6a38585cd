//! What partial abstention gains over the better of deciding everything and abstaining on everything, and whether
//! harder tasks bring more: the first paper's Figure 7.

use super::panels::{ABSTENTION, rule_style};
use crate::plot::{Axis, Line, Mark, Panel, Style, lay_out_grid};
use crate::results::{Outcome, Results, Rule, across};
use crate::section::Section;
use crate::statistics::{Estimate, trend};
use crate::table::Table;
use crate::words::{capital, distinct, grouped, list};

pub(super) fn finding(results: &Results) -> Option<String> {
    let verdicts = results.by_loss(Outcome::has_curves).into_iter().filter_map(|(loss, outcomes)| {
        let gain = across(&outcomes, |outcome| outcome.gain(outcome.main_penalty()?))?;
        let [size, _] = loss.lead_cells(Some(Estimate { value: gain.value.abs(), ..gain }));
        let size = format!(" (by {size} {})", loss.lead_unit());
        Some(match gain.winner("better", "worse") {
            Some(verdict) => (verdict, loss.title() + &size),
            None => ("not clearly better or worse", loss.title()),
        })
    });
    let parts: Vec<_> = grouped(verdicts, |(verdict, _)| *verdict)
        .into_iter()
        .map(|(verdict, own)| format!("{verdict} under {}", list(own.iter().map(|(_, loss)| loss))))
        .collect();
    let penalties = distinct(results.outcomes.iter().filter_map(Outcome::main_penalty).map(Rule::title));
    (!parts.is_empty()).then(|| {
        format!(
            "Against deciding every label or none, whichever costs less, abstaining on some labels with {} is {}.",
            penalties.join(" or "),
            parts.join("; it is ")
        )
    })
}

pub(super) fn table(results: &Results) -> Table {
    let note = "The lead in generalised loss over the better of MLC and ABS at each cost, averaged over the costs. The \
                lead over MLC alone is larger, since at low costs ABS beats MLC too.";
    let mut table = Table::new("baselines", "The gain over deciding all or nothing", note)
        .keys(Results::LOSS_AND_KEY)
        .keys(&["Rule"])
        .numbers("Over the better", &["Gain", "95 % interval"])
        .numbers("", &["Over MLC"]);
    for outcome in results.in_loss_order(|_| true) {
        let (loss, key) = (&outcome.loss, results.key(&outcome.setting));
        for rule in outcome.rules() {
            let Some(over_mlc) = outcome.gain_over_mlc(rule) else { continue };
            let ([gain, interval], over_mlc) =
                (loss.lead_cells(outcome.gain(rule)), loss.format_lead(over_mlc));
            table.push(&[&[loss.lead_heading()], &key, &[rule.title(), gain, interval, over_mlc]]);
        }
    }
    table
}

pub(super) fn add_figure(section: &mut Section, results: &Results) {
    // A trend needs three points, but the paper's layout has its figure unless the run is Figure 6's alone.
    let is_papers =
        results.paper_layout() && results.outcomes.iter().any(|outcome| outcome.network.is_none());
    let (name, fewest) = if is_papers { ("figure-07-gain", 1) } else { ("gain", 3) };
    let mut losses = results.by_loss(|outcome| outcome.has_curves() && outcome.mlc().is_some());
    losses.retain(|(_, outcomes)| outcomes.len() >= fewest);
    let panels = losses.iter().flat_map(|(loss, outcomes)| {
        let gain = |over: &str| format!("Gain over {over} ({})", loss.lead_unit());
        [
            panel(outcomes, gain("MLC"), Outcome::gain_over_mlc),
            panel(outcomes, gain("MLC and ABS"), |outcome, rule| Some(outcome.gain(rule)?.value)),
            panel(outcomes, ABSTENTION.to_owned(), |outcome, rule| {
                outcome.average(rule, |point| 100.0 * point.abstention.mean())
            }),
        ]
    });
    let caption = "The gain over MLC, the gain over the better of MLC and ABS, and the abstention, each averaged over \
                   the costs. A point is one learner on one data set, and the lines are least-squares fits.";
    let networks =
        results.outcomes.iter().filter_map(|it| Some(format!("Images: {}.", it.network.as_ref()?)));
    let notes = distinct(networks.chain(results.synthetic()));
    section.add_figure(name, caption, &notes, |width| lay_out_grid(panels, 3, width));
}

fn panel(outcomes: &[&Outcome], title: String, value: fn(&Outcome, Rule) -> Option<f64>) -> Panel {
    let loss = &outcomes[0].loss;
    let x = Axis::new(format!("MLC ({})", loss.unit()));
    let mut panel = Panel::new(capital(&loss.title()), x, Axis::new(title).cover([0.0]));
    for (index, rule) in outcomes[0].rules().enumerate() {
        let points = |images: bool| -> Vec<_> {
            let own = outcomes.iter().filter(|outcome| outcome.network.is_some() == images);
            own.filter_map(|it| Some((it.loss.shown(it.mlc()?.mean()), value(it, rule)?))).collect()
        };
        let (name, style) = (rule.title(), rule_style(outcomes[0], rule));
        let fit = trend(&[points(false), points(true)].concat()).map_or(vec![], Vec::from);
        let line = if rule == Rule::SEP { Line::Solid } else { Line::Dashed };
        panel.add(format!("{name} trend"), Mark::Guide(fit, style.without_markers().line(line)));
        panel.add(&name, Mark::Series(points(false), style.line(Line::None)));
        // These markers are crosses, through which the other points show.
        let cross = Style::series(5 + index).line(Line::None);
        panel.add(format!("{name}, images"), Mark::Series(points(true), cross));
    }
    panel
}
