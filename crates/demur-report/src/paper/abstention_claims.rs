//! The claims of Nguyen and Hüllermeier's section 9.2 and Appendix E, counted from the tables.

use super::layout::{FAMILIES, has_role, network, position};
use super::scoreboard::{Scoreboard, failures, tally};
use crate::results::{Outcome, PAPER_PENALTIES, Point, Results, Rule, rule_title};
use crate::section::Section;
use crate::statistics::{TIE, spearman};
use crate::table::Table;
use crate::words::{capital, distinct, fixed, grouped, list, percent};

/// "Much lower" is at least this share below the better baseline.
const MUCH: f64 = 0.1;
/// The paper reads its claims off figures, in which a difference of this share of the loss would not show.
const SLIGHT: f64 = 0.01;
/// A curve has reached MLC when it abstains on less than this share of the labels.
const SETTLED: f64 = 0.01;
const IMAGES: &str = "Images (Figure 6)";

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
        self.points[self.points.len() - 1].abstention
    }

    /// The furthest that a quantity falls below its value at an earlier cost, if there are two costs.
    fn largest_fall(&self, quantity: fn(&Point) -> f64) -> Option<f64> {
        let earlier = self.points.iter().enumerate();
        let falls =
            earlier.flat_map(|(at, a)| self.points[at + 1..].iter().map(move |b| quantity(a) - quantity(b)));
        falls.reduce(f64::max)
    }

    /// The point of the paper's section 9.2 that covers this curve.
    fn scope(&self) -> &'static str {
        match &self.outcome.loss {
            _ if self.outcome.network.is_some() => "Images, all losses",
            loss if loss.is_hamming() => "Hamming loss",
            loss if loss.is_rank() => "Rank loss",
            _ => "Subset 0/1, F1 and Jaccard",
        }
    }

    /// The curve as a failure, by this much loss.
    fn off_by(self, loss: f64) -> (Self, f64, String) {
        (self, loss, format!("{} {}", self.outcome.step_cell(loss), self.outcome.loss.step_unit()))
    }
}

/// The curves of one figure and loss, with the cells that name them.
type Group<'a> = ([String; 2], Vec<Curve<'a>>);

fn groups(results: &Results) -> Vec<Group<'_>> {
    let family = |outcome: &Outcome| {
        let found = FAMILIES.iter().find(|it| it.halves.iter().any(|half| has_role(&outcome.setting, half)));
        let images = outcome.network.is_some() && outcome.setting.noise.is_clean();
        if images { Some(IMAGES) } else { found.map(|family| family.title) }
    };
    let mut curves = vec![];
    for outcome in results.outcomes.iter().filter(|outcome| position(&outcome.loss).is_some()) {
        let Some(family) = family(outcome) else { continue };
        let own = PAPER_PENALTIES.map(|rule| Curve { outcome, rule, points: outcome.mean.of(rule) });
        curves.extend(own.into_iter().filter(|it| !it.points.is_empty()).map(|curve| (family, curve)));
    }
    curves.sort_by_key(|&(family, curve)| (family == IMAGES, position(&curve.outcome.loss), family));
    let groups =
        grouped(curves, |(family, curve)| [capital(&curve.outcome.loss.title()), (*family).to_owned()]);
    groups.into_iter().map(|(keys, curves)| (keys, curves.into_iter().map(|(_, it)| it).collect())).collect()
}

pub(super) fn add(section: &mut Section, board: &mut Scoreboard, results: &Results) {
    let groups = groups(results);
    if groups.is_empty() {
        return;
    }
    let outcomes = || groups.iter().flat_map(|(_, curves)| curves).map(|curve| curve.outcome);
    let networks = distinct(outcomes().filter_map(|outcome| outcome.network.as_deref()).map(network));
    section.paragraphs.push(format!(
        "Claims 1 to 6 are Nguyen and Hüllermeier's, counted on {}. The paper makes claims 1 to 4 for Hamming loss with \
         logistic regression (LR), and calls the results for the other losses, the SVMs and the images similar, so each \
         has its own row. A curve is one data set, learner and penalty, and a point is a curve at one cost. The paper \
         prints its results only as figures and names no SVM kernel, so its claims are compared, not its values. {}",
        list(distinct(outcomes().map(|outcome| &outcome.setting.dataset))),
        if networks.is_empty() {
            "No image learner is among these results, so Figure 6 is not counted.".to_owned()
        } else {
            format!("On images: {}", networks.join(" "))
        }
    ));
    let claims =
        [below_baselines, rising_loss, falling_abstention, convergence, slower_under_rank, harder_tasks];
    for claim in claims {
        section.add_table(claim(&groups, board));
    }
}

fn claim(title: &str, rule: &str, columns: &[&str]) -> Table {
    Table::new("claim", title, rule).keys(&["Loss", "Learners"]).numbers("", columns).prose("Fails on")
}

/// The failing curves by data set, each with the worst of its amounts.
fn places(failed: Vec<(Curve<'_>, f64, String)>) -> String {
    let describe = |(dataset, failed): (&String, Vec<(Curve<'_>, f64, String)>)| {
        let arms = grouped(&failed, |(curve, ..)| &curve.outcome.setting.learner).into_iter().map(
            |(learner, own)| {
                format!(
                    "{learner} {}",
                    distinct(own.iter().map(|(curve, ..)| rule_title(curve.rule))).join("/")
                )
            },
        );
        let worst = failed.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or("", |(.., amount)| amount);
        format!("{dataset} ({}: up to {worst})", arms.collect::<Vec<_>>().join(", "))
    };
    failures(
        grouped(failed, |(curve, ..)| &curve.outcome.setting.dataset).into_iter().map(describe).collect(),
    )
}

fn below_baselines(groups: &[Group<'_>], board: &mut Scoreboard) -> Table {
    const TITLE: &str = "Claim 1: partial abstention often has a much lower loss than both MLC and ABS";
    let mut table = claim(
        TITLE,
        "Each point's generalised loss (1 less the measure for F1 and Jaccard) against the better baseline's. A point \
         equals a baseline where it abstains on nothing or on everything. The paper says \"often\", not always; the last \
         column gives the curves with a point more than 1 % higher, and by how much.",
        &["Points", "Lower", "By a tenth or more", "Equal", "Higher", "By over 1 %"],
    );
    for (keys, curves) in groups {
        let (mut counts, mut failed) = ([0; 6], vec![]);
        for (curve, point) in curves.iter().flat_map(|curve| curve.points.iter().map(move |at| (curve, at))) {
            let Some(baseline) = curve.outcome.baseline(point.at) else { continue };
            let excess = point.loss - baseline;
            let (lower, higher) = (excess < -TIE, excess > TIE);
            let (much, fails) = (lower && -excess >= MUCH * baseline, higher && excess > SLIGHT * baseline);
            for (count, holds) in counts.iter_mut().zip([true, lower, much, !lower && !higher, higher, fails])
            {
                *count += usize::from(holds);
            }
            failed.extend(fails.then(|| curve.off_by(excess)));
            board.add(TITLE, format!("{}: points a tenth lower than both", curve.scope()), much);
            board.add(
                TITLE,
                format!("{}: points at most 1 % above the better of the two", curve.scope()),
                !fails,
            );
        }
        if counts[0] > 0 {
            table.push(&[keys, &counts.map(|count| count.to_string()), &[places(failed)]]);
        }
    }
    table
}

fn rising_loss(groups: &[Group<'_>], board: &mut Scoreboard) -> Table {
    const TITLE: &str = "Claim 2: the loss rises with the cost";
    let rule = "Curves whose generalised loss never falls below its value at a lower cost, and those where it never \
                falls by more than 1 % of the curve's highest loss. The last column gives the largest fall of the rest.";
    let mut table = claim(TITLE, rule, &["Never falls", "By at most 1 %"]);
    for (keys, curves) in groups {
        let (mut cases, mut strict, mut failed) = (0, 0, vec![]);
        for curve in curves {
            let Some(fall) = curve.largest_fall(|point| point.loss) else { continue };
            let highest = curve.points.iter().map(|point| point.loss).fold(0.0, f64::max);
            let fails = fall > SLIGHT * highest + TIE;
            (cases, strict) = (cases + 1, strict + usize::from(fall <= TIE));
            failed.extend(fails.then(|| curve.off_by(fall)));
            board.add(TITLE, format!("{}: curves that never fall by over 1 %", curve.scope()), !fails);
        }
        if cases > 0 {
            table.push(&[keys, &[tally(strict, cases), tally(cases - failed.len(), cases), places(failed)]]);
        }
    }
    table
}

/// A claim that fails for a curve where a share of the labels, if it has one, reaches the limit.
fn share_below(
    (title, rule, counted): (&'static str, &str, &str),
    groups: &[Group<'_>],
    board: &mut Scoreboard,
    limit: f64,
    share: fn(&Curve<'_>) -> Option<f64>,
) -> Table {
    let mut table = claim(title, rule, &["Holds in"]);
    for (keys, curves) in groups {
        let cases: Vec<_> = curves.iter().filter_map(|curve| Some((*curve, share(curve)?))).collect();
        cases.iter().for_each(|case| board.add(title, counted, case.1 < limit));
        let failed: Vec<_> =
            cases.iter().filter(|case| case.1 >= limit).map(|&(it, by)| (it, by, percent(by))).collect();
        if !cases.is_empty() {
            table.push(&[keys, &[tally(cases.len() - failed.len(), cases.len()), places(failed)]]);
        }
    }
    table
}

fn falling_abstention(groups: &[Group<'_>], board: &mut Scoreboard) -> Table {
    let words = (
        "Claim 3: abstention falls as the cost rises",
        "Curves whose abstention never rises. This follows from the decision rule on any data, so it checks demur \
         rather than the paper.",
        "Curves whose abstention never rises",
    );
    share_below(words, groups, board, TIE, |curve| curve.largest_fall(|point| -point.abstention))
}

fn convergence(groups: &[Group<'_>], board: &mut Scoreboard) -> Table {
    let words = (
        "Claim 4: at the highest cost, SEP and PAR have converged to MLC",
        "Curves that abstain on under 1 % of the labels at the highest cost, with the abstention that remains in the \
         others. For Hamming loss at c = 0.5 this follows from the decision rule. The paper expects rank loss to take \
         longer, which is claim 5.",
        "Curves that end below 1 % abstention, rank loss aside",
    );
    share_below(words, groups, board, SETTLED, |curve| (!curve.outcome.loss.is_rank()).then(|| curve.left()))
}

fn slower_under_rank(groups: &[Group<'_>], board: &mut Scoreboard) -> Table {
    const TITLE: &str =
        "Claim 5: rank loss converges to MLC more slowly than Hamming loss, most of all on cal500";
    let rule = "Slower: under rank loss, a curve still abstains on 1 % of the labels or more at a cost by which it has \
                fallen below that under Hamming loss. Slowest: for one learner and penalty, cal500 is the data set with \
                the most abstention left at the highest cost.";
    let mut table = Table::new("claim", TITLE, rule)
        .keys(&["Learners", "Part"])
        .numbers("", &["Holds in"])
        .prose("Fails on");
    let all = || groups.iter().flat_map(|(_, curves)| curves);
    for ([_, family], curves) in groups.iter().filter(|(_, curves)| curves[0].outcome.loss.is_rank()) {
        let mut push = |part: &str, cases: Vec<(bool, String)>| {
            cases.iter().for_each(|case| board.add(TITLE, part, case.0));
            let failed: Vec<_> = cases.iter().filter(|case| !case.0).map(|case| case.1.clone()).collect();
            if !cases.is_empty() {
                let held = tally(cases.len() - failed.len(), cases.len());
                table.push(&[&[family.clone(), part.to_owned(), held, failures(failed)]]);
            }
        };
        let slower = curves.iter().filter_map(|rank| {
            let setting = &rank.outcome.setting;
            let hamming = all().find(|it| {
                it.outcome.loss.is_hamming() && it.rule == rank.rule && it.outcome.setting == *setting
            })?;
            let settled = hamming.points.iter().find(|point| point.abstention < SETTLED)?.at;
            let later = rank.points.iter().find(|point| point.at >= settled)?;
            let place = format!("{} ({} {})", setting.dataset, setting.learner, rule_title(rank.rule));
            Some((later.abstention >= SETTLED, place))
        });
        push("Slower than Hamming loss", slower.collect());

        let arms = grouped(curves, |curve| (&curve.outcome.setting.learner, curve.rule));
        let slowest = arms.iter().filter(|(_, own)| own.len() > 1).filter_map(|((learner, rule), own)| {
            let cal500 = own.iter().find(|curve| curve.outcome.setting.dataset == "cal500")?;
            let most = own.iter().max_by(|a, b| a.left().total_cmp(&b.left()))?;
            let place =
                format!("{learner} {} ({} has more)", rule_title(*rule), most.outcome.setting.dataset);
            Some((cal500.left() >= most.left(), place))
        });
        push("Slowest on cal500", slowest.collect());
    }
    table
}

fn harder_tasks(groups: &[Group<'_>], board: &mut Scoreboard) -> Table {
    const TITLE: &str = "Claim 6: the harder the task for MLC, the more abstention and the more gain from it";
    let rule = "Spearman's rank correlation of MLC's loss with the gain over MLC and with the abstention, both averaged \
                over the costs, across pairs of data set and learner (Figure 7, where the paper has 21). The claim holds \
                where it is positive. Learners on one data set are not independent, so no p-value is given.";
    let mut table = Table::new("claim", TITLE, rule)
        .keys(&["Loss", "Penalty"])
        .numbers("", &["Pairs"])
        .numbers("Correlation", &["Gain", "Abstention"])
        .prose("Fails for");
    let curves = groups.iter().flat_map(|([loss, _], curves)| curves.iter().map(move |curve| (loss, curve)));
    for ((loss, rule), curves) in grouped(curves, |(loss, curve)| (*loss, curve.rule)) {
        let correlation = |value: &dyn Fn(&Outcome) -> Option<f64>| {
            let point = |outcome: &Outcome| Some((outcome.step(outcome.mean.mlc()?.loss), value(outcome)?));
            spearman(&curves.iter().filter_map(|(_, curve)| point(curve.outcome)).collect::<Vec<_>>())
        };
        let gain = correlation(&|outcome| Some(outcome.step(outcome.gain(rule)?)));
        let abstention = correlation(&|outcome| outcome.mean.average(rule, |point| point.abstention));
        let (Some(gain), Some(abstention)) = (gain, abstention) else { continue };
        let parts = [("gain", gain), ("abstention", abstention)];
        for (name, rho) in parts {
            board.add(TITLE, format!("Losses and penalties with a rising trend in {name}"), rho > 0.0);
        }
        let failed = list(parts.iter().filter(|(_, rho)| *rho <= 0.0).map(|(name, _)| name));
        let failed = if failed.is_empty() { "neither".to_owned() } else { failed };
        let keys = [loss.clone(), rule_title(rule), curves.len().to_string()];
        table.push(&[&keys, &[fixed(gain, 2), fixed(abstention, 2), failed]]);
    }
    table
}
