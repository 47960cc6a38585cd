//! The claims of Nguyen and Hüllermeier's section 9.2 and Appendix E, counted from the tables.

use super::claim::{Case, claim};
use super::figures::{paper_figure, paper_network};
use crate::results::{Outcome, PAPER_PENALTIES, Point, Results, Rule};
use crate::section::Section;
use crate::statistics::{TIE, mean, spearman};
use crate::table::Table;
use crate::words::{distinct, fixed, grouped, list};

/// "Much lower" is at least this share below the better baseline, and "often" is at this share of the costs.
const MUCH: f64 = 0.1;
const OFTEN: f64 = 0.2;
/// The paper reads its claims off figures, in which a difference of this share of the loss would not show.
const SLIGHT: f64 = 0.01;
/// A curve has reached MLC when it abstains on less than this share of the labels.
const SETTLED: f64 = 0.01;

/// One penalty's points in one of the paper's settings. There is at least one.
#[derive(Clone, Copy)]
struct Curve<'a> {
    outcome: &'a Outcome,
    rule: Rule,
    points: &'a [Point],
}

impl Curve<'_> {
    /// The abstention that is left at the highest cost.
    fn left(&self) -> f64 {
        self.points[self.points.len() - 1].abstention.mean()
    }

    /// The furthest that a quantity falls below its value at an earlier cost, if there are two costs.
    fn largest_fall(&self, quantity: fn(&Point) -> f64) -> Option<f64> {
        let earlier = self.points.iter().enumerate();
        let falls =
            earlier.flat_map(|(at, a)| self.points[at + 1..].iter().map(move |b| quantity(a) - quantity(b)));
        falls.reduce(f64::max)
    }
}

pub(super) fn add(section: &mut Section, results: &Results) {
    let outcomes: Vec<_> =
        results.outcomes.iter().filter(|outcome| paper_figure(outcome).is_some()).collect();
    let curves = outcomes.iter().flat_map(|&outcome| {
        PAPER_PENALTIES.map(|rule| Curve { outcome, rule, points: outcome.curve(rule) })
    });
    let curves: Vec<_> = curves.filter(|curve| !curve.points.is_empty()).collect();
    if curves.is_empty() {
        return;
    }
    let networks =
        distinct(outcomes.iter().filter_map(|outcome| outcome.network.as_deref()).map(paper_network));
    section.paragraphs.push(format!(
        "Claims 1 to 6 are Nguyen and Hüllermeier's, counted on {}. A case is one curve: a data set, learner and \
         penalty. The paper makes claims 1 to 4 for Hamming loss, and calls the results for the other losses similar. \
         It prints its results only as figures, so its claims are compared, not its values. {}",
        list(distinct(outcomes.iter().map(|outcome| &outcome.setting.dataset))),
        if networks.is_empty() { "Figure 6 is not counted.".to_owned() } else { format!("On images: {}", networks.join(" ")) }
    ));

    let mut add = |title: &str, rule: &str, holds: &dyn Fn(&Curve<'_>) -> Option<bool>| {
        let case = |curve: &Curve<'_>| {
            let Outcome { loss, setting, .. } = curve.outcome;
            Some(Case { kind: loss.title(), place: setting.dataset.clone(), holds: holds(curve)? })
        };
        section.add_tables([claim(title, rule, curves.iter().filter_map(case).collect())]);
    };
    add(
        "Claim 1: partial abstention often has a much lower loss than both MLC and ABS",
        "At a fifth of the costs or more, the generalised loss (1 less the measure for F1 and Jaccard) is at least a \
         tenth below that of the better baseline.",
        &|curve| {
            let is_lower =
                |at: &Point| Some(at.loss.mean() <= (1.0 - MUCH) * curve.outcome.baseline(at.at)?.mean());
            Some(mean(curve.points.iter().filter_map(is_lower).map(f64::from))? >= OFTEN)
        },
    );
    add(
        "Claim 2: the loss rises with the cost",
        "The generalised loss never falls below its value at a lower cost by over 1 % of its highest value.",
        &|curve| {
            let highest = curve.points.iter().map(|point| point.loss.mean()).fold(0.0, f64::max);
            Some(curve.largest_fall(|point| point.loss.mean())? <= SLIGHT * highest + TIE)
        },
    );
    add(
        "Claim 3: abstention falls as the cost rises",
        "Abstention never rises. This holds by construction, on any data.",
        &|curve| Some(curve.largest_fall(|point| -point.abstention.mean())? < TIE),
    );
    add(
        "Claim 4: at the highest cost, SEP and PAR have converged to MLC",
        "Under 1 % of the labels are abstained on at the highest cost. For Hamming loss at c = 0.5 this holds by \
         construction. Rank loss is claim 5.",
        &|curve| (!curve.outcome.loss.is_rank()).then(|| curve.left() < SETTLED),
    );
    section.add_tables([slower_under_rank(&curves), harder_tasks(&curves)]);
}

fn slower_under_rank(curves: &[Curve<'_>]) -> Table {
    let ranked = || curves.iter().filter(|curve| curve.outcome.loss.is_rank());
    let slower = ranked().filter_map(|rank| {
        let setting = &rank.outcome.setting;
        let hamming = curves.iter().find(|it| {
            it.outcome.loss.is_hamming() && it.rule == rank.rule && it.outcome.setting == *setting
        })?;
        let settled = hamming.points.iter().find(|point| point.abstention.mean() < SETTLED)?.at;
        let holds = rank.points.iter().find(|point| point.at >= settled)?.abstention.mean() >= SETTLED;
        Some(Case { kind: "slower than Hamming loss".to_owned(), place: setting.dataset.clone(), holds })
    });
    let methods = grouped(ranked(), |curve| (&curve.outcome.setting.learner, curve.rule));
    let slowest = methods.iter().filter(|(_, own)| own.len() > 1).filter_map(|((learner, _), own)| {
        let cal500 = own.iter().find(|curve| curve.outcome.setting.dataset == "cal500")?;
        let holds = own.iter().all(|other| other.left() <= cal500.left());
        Some(Case { kind: "slowest on cal500".to_owned(), place: (*learner).clone(), holds })
    });
    claim(
        "Claim 5: rank loss converges to MLC more slowly than Hamming loss, most of all on cal500",
        "Slower: under rank loss, a curve still abstains on 1 % of the labels or more at a cost by which it has fallen \
         below that under Hamming loss. Slowest: of a learner's data sets, cal500 has the most abstention left at the \
         highest cost.",
        slower.chain(slowest).collect(),
    )
}

fn harder_tasks(curves: &[Curve<'_>]) -> Table {
    let rule = "The paper's gain is over MLC, which ABS beats at low costs without any partial abstention, and the more \
                so the worse MLC is. So the claim is counted by the gain over the better of the two. It holds where \
                that gain is positive on average, and it and the abstention both have a positive rank correlation with \
                MLC's loss (Figure 7). Learners on one data set are not independent, so no p-value is given.";
    let title = "Claim 6: the harder the task for MLC, the more abstention and the more gain from it";
    let mut table = Table::new("", title, rule)
        .keys(&["Loss"])
        .numbers("Mean gain", &["over MLC", "of which without partial abstention", "over the better"])
        .numbers("Correlation", &["gain over MLC", "over the better", "abstention"])
        .keys(&["Claim"]);
    for (_, curves) in grouped(curves, |curve| &curve.outcome.loss.loss) {
        let measure = |value: fn(&Outcome, Rule) -> Option<f64>| {
            let point = |it: &Outcome, rule| Some((it.loss.scaled(it.mlc()?.mean()), value(it, rule)?));
            let points: Vec<_> = curves.iter().filter_map(|it| point(it.outcome, it.rule)).collect();
            mean(points.iter().map(|point| point.1)).zip(spearman(&points))
        };
        let (Some(over_mlc), Some(gain), Some(abstention)) = (
            measure(Outcome::gain_over_mlc),
            measure(|outcome, rule| Some(outcome.gain(rule)?.value)),
            measure(|outcome, rule| outcome.average(rule, |point| point.abstention.mean())),
        ) else {
            continue;
        };
        let loss = &curves[0].outcome.loss;
        let holds = gain.0 > 0.0 && gain.1 > 0.0 && abstention.1 > 0.0;
        table.push(&[
            &[loss.lead_heading()],
            &[over_mlc.0, over_mlc.0 - gain.0, gain.0].map(|gain| loss.format_lead(gain)),
            &[over_mlc.1, gain.1, abstention.1].map(|correlation| fixed(correlation, 2)),
            &[if holds { "holds" } else { "fails" }.to_owned()],
        ]);
    }
    table
}
