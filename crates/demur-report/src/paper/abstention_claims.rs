//! The claims of Nguyen and Hüllermeier's section 9.2 and Appendix E, counted from the tables.

use super::{FAMILIES, failures, plays, tally};
use crate::results::{Outcome, Point, Results, Rule};
use crate::sections::Section;
use crate::statistics::{TIE, spearman};
use crate::table::Table;
use crate::words::{capital, distinct, fixed, grouped, list, percent};

/// "Much lower" is at least this share below the better baseline.
const MUCH: f64 = 0.1;
/// A curve has reached MLC when it abstains on less than this share of the labels.
const SETTLED: f64 = 0.01;
/// The cost at which Hamming loss stops abstaining, which is on rank loss's grid too.
const HALF: f64 = 0.5;

/// One penalty's points in one of the paper's settings.
#[derive(Clone, Copy)]
struct Curve<'a> {
    outcome: &'a Outcome,
    rule: Rule,
    points: &'a [Point],
}

/// The curves of one figure, with the cells that name it.
type Group<'a> = ([String; 2], Vec<Curve<'a>>);

pub(super) fn add(section: &mut Section, results: &Results) {
    let mut groups: Vec<Group> = vec![];
    for (loss, outcomes) in results.by_loss() {
        for family in FAMILIES.iter().filter(|family| family.figure(loss).is_some()) {
            let own = outcomes.iter().filter(|it| family.halves.iter().any(|half| plays(&it.setting, half)));
            let curves = own.flat_map(|&outcome| {
                Rule::PENALTIES.map(|rule| Curve { outcome, rule, points: outcome.mean.of(rule) })
            });
            let curves: Vec<_> = curves.filter(|curve| !curve.points.is_empty()).collect();
            if !curves.is_empty() {
                groups.push(([capital(&loss.title()), family.title.to_owned()], curves));
            }
        }
    }
    if groups.is_empty() {
        return;
    }
    let datasets =
        distinct(groups.iter().flat_map(|(_, curves)| curves).map(|it| &it.outcome.setting.dataset));
    section.paragraphs.push(format!(
        "Claims 1 to 6 are Nguyen and Hüllermeier's, counted on {}. The paper makes claims 1 to 4 for Hamming loss with \
         logistic regression (LR), and says that the other losses and the SVMs behave alike, so each has its own row. A \
         curve is one data set, learner and penalty. The paper's result on images (Figure 6) is not counted here.",
        list(datasets)
    ));
    section.add_table(below_baselines(&groups));
    section.add_table(monotone(
        &groups,
        "Claim 2: the loss rises with the cost",
        "Curves whose generalised loss never falls from one cost to the next, with the largest fall where it does.",
        |curve, earlier, later| (earlier.loss - later.loss, step(curve.outcome, earlier.loss - later.loss)),
    ));
    section.add_table(monotone(
        &groups,
        "Claim 3: abstention falls as the cost rises",
        "Curves whose abstention never rises from one cost to the next, with the largest rise where it does.",
        |_, earlier, later| {
            (later.abstention - earlier.abstention, percent(later.abstention - earlier.abstention))
        },
    ));
    section.add_table(convergence(&groups));
    section.add_table(slower_under_rank(&groups));
    section.add_table(harder_tasks(&groups));
}

fn step(outcome: &Outcome, difference: f64) -> String {
    format!("{} {}", outcome.step_cell(difference), outcome.loss.step_unit())
}

fn claim(title: &str, rule: &str, columns: &[&str]) -> Table {
    Table::new("claim", title, rule).keys(&["Loss", "Learners"]).numbers("", columns).prose("Fails on")
}

/// The failing curves by data set, each with the worst of its amounts.
fn places(failed: Vec<(Curve<'_>, f64, String)>) -> String {
    let describe = |(dataset, failed): (&String, Vec<(Curve<'_>, f64, String)>)| {
        let arms = grouped(&failed, |(curve, ..)| &curve.outcome.setting.learner).into_iter().map(
            |(learner, own)| {
                format!("{learner} {}", distinct(own.iter().map(|(curve, ..)| curve.rule.title())).join("/"))
            },
        );
        let worst = failed.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or("", |(.., amount)| amount);
        format!("{dataset} ({}: up to {worst})", arms.collect::<Vec<_>>().join(", "))
    };
    failures(
        grouped(failed, |(curve, ..)| &curve.outcome.setting.dataset).into_iter().map(describe).collect(),
    )
}

fn below_baselines(groups: &[Group<'_>]) -> Table {
    let mut table = claim(
        "Claim 1: partial abstention often has a much lower loss than both MLC and ABS",
        "Points of the curves whose generalised loss is no higher than the better baseline's, and those where it is at \
         least a tenth lower. The last column gives the curves with a point above that baseline, and by how much.",
        &["No higher", "A tenth lower"],
    );
    for (keys, curves) in groups {
        let (mut cases, mut much, mut failed) = (0, 0, vec![]);
        for (curve, point) in
            curves.iter().flat_map(|curve| curve.points.iter().map(move |point| (curve, point)))
        {
            let Some(baseline) = curve.outcome.baseline(point.at) else { continue };
            let excess = point.loss - baseline;
            cases += 1;
            much += usize::from(excess < -TIE && point.loss <= (1.0 - MUCH) * baseline);
            failed.extend((excess > TIE).then(|| (*curve, excess, step(curve.outcome, excess))));
        }
        if cases > 0 {
            table.push(&[keys, &[tally(cases - failed.len(), cases), tally(much, cases), places(failed)]]);
        }
    }
    table
}

/// `wrong_way` gives how far two neighbouring points go against the claim, as a number and in words.
fn monotone(
    groups: &[Group<'_>],
    title: &str,
    rule: &str,
    wrong_way: impl Fn(&Curve<'_>, &Point, &Point) -> (f64, String),
) -> Table {
    let mut table = claim(title, rule, &["Holds in"]);
    for (keys, curves) in groups {
        let worst = curves.iter().filter_map(|curve| {
            let steps = curve.points.windows(2).map(|pair| wrong_way(curve, &pair[0], &pair[1]));
            steps.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(amount, words)| (*curve, amount, words))
        });
        let (failed, held): (Vec<_>, Vec<_>) = worst.partition(|(_, amount, _)| *amount > TIE);
        if !failed.is_empty() || !held.is_empty() {
            table.push(&[keys, &[tally(held.len(), held.len() + failed.len()), places(failed)]]);
        }
    }
    table
}

fn convergence(groups: &[Group<'_>]) -> Table {
    let mut table = claim(
        "Claim 4: at the highest cost, SEP and PAR have converged to MLC",
        "Curves that abstain on under 1 % of the labels at the highest cost, with the abstention that remains in the \
         others. The paper states this for Hamming loss, and expects rank loss to take longer.",
        &["Holds in"],
    );
    for (keys, curves) in groups {
        let ends = curves.iter().map(|curve| (*curve, curve.points[curve.points.len() - 1].abstention));
        let failed: Vec<_> =
            ends.filter(|end| end.1 >= SETTLED).map(|(it, left)| (it, left, percent(left))).collect();
        table.push(&[keys, &[tally(curves.len() - failed.len(), curves.len()), places(failed)]]);
    }
    table
}

fn slower_under_rank(groups: &[Group<'_>]) -> Table {
    let rule = "First, the curves that abstain more under rank loss than under Hamming loss at c = 0.5. Second, the \
                learners and penalties for which cal500 is the data set with the most abstention left at the highest cost.";
    let title = "Claim 5: rank loss converges to MLC more slowly than Hamming loss, most of all on cal500";
    let mut table = Table::new("claim", title, rule)
        .keys(&["Learners", "Part"])
        .numbers("", &["Holds in"])
        .prose("Fails on");
    let all = || groups.iter().flat_map(|(_, curves)| curves);
    let abstention = |curve: &Curve<'_>| Some(curve.outcome.mean.at(curve.rule, HALF)?.abstention);
    for ([_, family], curves) in groups.iter().filter(|(_, curves)| curves[0].outcome.loss.name == "rank") {
        let mut push = |part: &str, cases: Vec<(bool, String)>| {
            let failed: Vec<_> = cases.iter().filter(|case| !case.0).map(|case| case.1.clone()).collect();
            if !cases.is_empty() {
                let held = tally(cases.len() - failed.len(), cases.len());
                table.push(&[&[family.clone(), part.to_owned(), held, failures(failed)]]);
            }
        };
        let slower = curves.iter().filter_map(|rank| {
            let setting = &rank.outcome.setting;
            let twin = |it: &&Curve<'_>| {
                it.outcome.loss.name == "hamming" && it.rule == rank.rule && it.outcome.setting == *setting
            };
            let place = format!("{} ({} {})", setting.dataset, setting.learner, rank.rule.title());
            Some((abstention(rank)? > abstention(all().find(twin)?)? + TIE, place))
        });
        push("Slower than Hamming loss", slower.collect());

        let left = |curve: &Curve<'_>| curve.points[curve.points.len() - 1].abstention;
        let arms = grouped(curves, |curve| (&curve.outcome.setting.learner, curve.rule));
        let slowest = arms.iter().filter(|(_, own)| own.len() > 1).filter_map(|((learner, rule), own)| {
            let cal500 = own.iter().find(|curve| curve.outcome.setting.dataset == "cal500")?;
            let most = own.iter().max_by(|a, b| left(a).total_cmp(&left(b)))?;
            let place = format!("{learner} {} ({} has more)", rule.title(), most.outcome.setting.dataset);
            Some((left(cal500) >= left(most), place))
        });
        push("Slowest on cal500", slowest.collect());
    }
    table
}

fn harder_tasks(groups: &[Group<'_>]) -> Table {
    let rule = "Spearman's rank correlation of MLC's loss with the gain over MLC and with the abstention, both averaged \
                over the costs, across data sets and learners (Figure 7). The claim holds where it is positive. Learners \
                on one data set are not independent, so no p-value is given.";
    let title = "Claim 6: the harder the task for MLC, the more abstention and the more gain from it";
    let mut table = Table::new("claim", title, rule)
        .keys(&["Loss", "Penalty"])
        .numbers("", &["Points"])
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
        let failed = [("gain", gain), ("abstention", abstention)].into_iter().filter(|(_, rho)| *rho <= 0.0);
        let failed = Some(list(failed.map(|(name, _)| name))).filter(|names| !names.is_empty());
        let keys = [loss.clone(), rule.title().to_owned(), curves.len().to_string()];
        table.push(&[&keys, &[fixed(gain, 2), fixed(abstention, 2), failed.unwrap_or("neither".to_owned())]]);
    }
    table
}
