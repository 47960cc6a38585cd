//! Generalised loss and abstention against the cost, in the first paper's layout.

use super::cost_panels::panels;
use super::{baselines, gain, images};
use crate::paper::layout;
use crate::plot::{Block, Figure};
use crate::results::{Loss, Outcome, PENALTIES, Point, Results, Rule, rule_title, share_cell};
use crate::section::{ROWS_ON_A_PAGE, Section};
use crate::table::Table;
use crate::words::{capital, grouped, percent, significant, slug};

/// A heading, and the outcomes under it, one for each data set.
type Arm<'a> = (String, Vec<&'a Outcome>);

pub(super) fn section(results: &Results) -> Section {
    let mut section = Section::new(
        "Abstention against its cost",
        "The generalised loss is the loss on the decided labels plus a penalty for the rest. SEP charges the cost for \
         each abstention, and the other penalties are scaled to charge the same for abstaining on all K labels. MLC \
         decides every label, and ABS none.",
    );
    for (loss, outcomes) in results.learned_by_loss() {
        let drawn_here = |it: &&Outcome| it.main_penalty().is_some() && !images::in_figure(results, it);
        let outcomes = outcomes.into_iter().filter(drawn_here).collect();
        add_figures(&mut section, loss, outcomes, results);
    }
    images::add_figures(&mut section, results);
    gain::add_figure(&mut section, results);
    if results.paper_layout() {
        section
            .charts
            .sort_by_key(|chart| chart.name.starts_with("figure-").then(|| chart.name.clone()).ok_or(()));
    }
    for chart in section.charts.iter_mut().skip(1) {
        chart.folded = true;
    }
    section.add_table(overview(results));
    section.add_table(baselines::table(results));
    for (loss, outcomes) in results.by_loss() {
        section.add_table(by_cost(results, loss, &outcomes));
    }
    section.add_table(other_rules(results));
    section.findings.extend(example(results).into_iter().chain(baselines::finding(results)));
    section
}

fn add_figures(section: &mut Section, loss: &Loss, mut outcomes: Vec<&Outcome>, results: &Results) {
    let caption = format!(
        "{} with the penalty included ({}), and the share of labels abstained on, as the cost rises.",
        capital(&loss.title()),
        loss.reading()
    );
    for family in layout::FAMILIES.iter().filter(|_| results.paper_layout()) {
        let Some(number) = family.figure(loss) else { continue };
        let take = |half: &&str| {
            let taken = outcomes.extract_if(.., |outcome| layout::has_role(&outcome.setting, half));
            (half.to_uppercase(), taken.collect::<Vec<_>>())
        };
        let arms: Vec<Arm> = family.halves.iter().map(take).filter(|(_, taken)| !taken.is_empty()).collect();
        for figure in figures(&arms, results.bands()) {
            let name = format!("figure-{number:02}-{}", loss.measure);
            section.add_figure(
                &name,
                &format!("After Figure {number} of Nguyen and Hüllermeier. {caption}"),
                figure,
                false,
            );
        }
    }
    for figure in figures(&grouped(outcomes, |outcome| outcome.setting.arm()), results.bands()) {
        section.add_figure(&format!("curves-{}", slug(&loss.name)), &caption, figure, false);
    }
}

/// A lone arm has a column for each data set: its loss above its abstention.
fn lone_arm((heading, outcomes): &Arm<'_>, bands: bool) -> Vec<Figure> {
    let columns = if matches!(outcomes.len(), 3 | 5 | 6 | 9) { 3 } else { 4 };
    let block = |outcomes: &[&Outcome]| {
        let mut grid = vec![None; 2 * columns];
        for (column, outcome) in outcomes.iter().enumerate() {
            let [loss, abstention] = panels(outcome, &dataset_title(heading, outcome), &[outcome], bands);
            grid[column] = Some(loss);
            grid[columns + column] = Some(abstention.untitled());
        }
        vec![Block { heading: heading.clone(), columns, panels: grid }]
    };
    let pages = outcomes.chunks(columns * ROWS_ON_A_PAGE / 2);
    pages.map(|page| Figure::new(page.chunks(columns).map(block).collect())).collect()
}

/// The paper's SVM figures hold both kernels.
fn dataset_title(heading: &str, outcome: &Outcome) -> String {
    let linear = heading.ends_with("SVM") && outcome.setting.learner.ends_with("-linear");
    format!("{}{}", outcome.setting.dataset, if linear { " (linear kernel)" } else { "" })
}

/// Two arms side by side, with a row for each data set.
fn figures(arms: &[Arm<'_>], bands: bool) -> Vec<Figure> {
    if let [arm] = arms
        && arm.1.len() > 2
    {
        return lone_arm(arm, bands);
    }
    let mut pages: Vec<(usize, Vec<Vec<Block>>)> = vec![];
    for pair in arms.chunks(2) {
        let outcomes = || pair.iter().flat_map(|(_, outcomes)| outcomes).copied();
        let datasets = grouped(outcomes(), |outcome| &outcome.setting.dataset);
        for datasets in datasets.chunks(ROWS_ON_A_PAGE) {
            let block = |(heading, own): &Arm<'_>| {
                let panels = datasets.iter().flat_map(|(dataset, beside)| {
                    let outcome = own.iter().find(|outcome| outcome.setting.dataset == **dataset);
                    outcome.map_or([None, None], |outcome| {
                        panels(outcome, &dataset_title(heading, outcome), beside, bands).map(Some)
                    })
                });
                Block { heading: heading.clone(), columns: 2, panels: panels.collect() }
            };
            let (row, height) = (pair.iter().map(block).collect(), datasets.len());
            match pages.last_mut() {
                Some((used, rows)) if *used + height <= ROWS_ON_A_PAGE => {
                    *used += height;
                    rows.push(row);
                }
                _ => pages.push((height, vec![row])),
            }
        }
    }
    let finish = |(_, mut rows): (usize, Vec<Vec<Block>>)| {
        for (block, letter) in rows.iter_mut().flatten().zip('a'..).filter(|_| arms.len() > 1) {
            block.heading = format!("({letter}) {}", block.heading);
        }
        Figure::new(rows)
    };
    pages.into_iter().map(finish).collect()
}

fn overview(results: &Results) -> Table {
    let note = "The generalised loss or measure, and the abstention in percent of the labels, each averaged over \
                the costs. MLC decides every label. For an accuracy measure such as F1, higher is better.";
    let mut table = Table::new("overview", "Results averaged over the costs", note)
        .keys(&["Loss"])
        .keys(Results::KEY)
        .numbers("", &["MLC"])
        .numbers_by_rule(PENALTIES, &["Score", "Abstention"]);
    for (loss, outcomes) in results.by_loss() {
        for outcome in outcomes {
            let cells = PENALTIES.map(|rule| {
                let score = outcome.cell(outcome.mean.average(rule, |point| point.loss));
                [score, share_cell(outcome.mean.average(rule, |point| point.abstention))]
            });
            let title = loss.heading();
            let mlc = outcome.cell(outcome.mean.mlc().map(|point| point.loss));
            table.push(&[&[title], &results.key(&outcome.setting), &[mlc], cells.as_flattened()]);
        }
    }
    table
}

const POINT: &[&str] = &["Score", "Decided", "Where decided", "Labels", "Rows"];
const POINT_NOTE: &str = "Score includes the penalty, with its standard deviation over the folds, and Decided leaves \
                          the penalty out. A row that decides nothing counts there as perfect; Where decided, given \
                          for losses between 0 and 1, leaves such rows out. Labels and Rows are the percentages of \
                          labels abstained on and of rows with any abstention.";

fn point_cells(outcome: &Outcome, point: Option<&Point>) -> [String; 5] {
    let Some(point) = point else { return Default::default() };
    let spread = point.sd.map_or(String::new(), |sd| format!("\u{a0}±\u{a0}{}", outcome.step_cell(sd)));
    [
        outcome.cell(Some(point.loss)) + &spread,
        outcome.cell(point.decided_loss),
        outcome.cell(point.decided_loss_where_decided.filter(|_| outcome.loss.is_share())),
        share_cell(point.abstention),
        share_cell(point.rows_with_abstention),
    ]
}

fn by_cost(results: &Results, loss: &Loss, outcomes: &[&Outcome]) -> Table {
    let note = format!("Scores are {}. {POINT_NOTE} The cost is SEP's.", loss.reading());
    let mut table =
        Table::new(format!("curves-{}", slug(&loss.name)), capital(&loss.title()) + " at each cost", note)
            .keys(Results::KEY)
            .numbers("", &["Cost", "MLC", "ABS"])
            .numbers_by_rule(PENALTIES, POINT);
    for outcome in outcomes {
        let (curves, key) = (&outcome.mean, results.key(&outcome.setting));
        for cost in curves.costs() {
            let baselines =
                [curves.mlc(), curves.at(Rule::Abs, cost)].map(|it| outcome.cell(it.map(|it| it.loss)));
            let cells = PENALTIES.map(|rule| point_cells(outcome, curves.at(rule, cost)));
            table.push(&[&key, &[significant(cost, 4)], &baselines, cells.as_flattened()]);
        }
    }
    table
}

fn other_rules(results: &Results) -> Table {
    let mut table = Table::new("other-rules", "Hard caps and per-label costs", POINT_NOTE)
        .keys(&["Loss"])
        .keys(Results::KEY)
        .keys(&["Rule"])
        .numbers("", &["Cap"])
        .numbers("", POINT);
    for (loss, outcomes) in results.by_loss() {
        let title = [loss.heading()];
        for (outcome, rule) in outcomes.iter().flat_map(|it| [(it, Rule::Cap), (it, Rule::PerLabel)]) {
            for point in outcome.mean.of(rule) {
                let cap = if rule == Rule::Cap { significant(point.at, 6) } else { String::new() };
                let (key, cells) = (results.key(&outcome.setting), point_cells(outcome, Some(point)));
                table.push(&[&title, &key, &[rule_title(rule), cap], &cells]);
            }
        }
    }
    table
}

/// One concrete operating point: the first setting at the cost that comes nearest to abstaining on a quarter.
fn example(results: &Results) -> Option<String> {
    let scored = results.learned().filter(|outcome| outcome.main_penalty().is_some());
    let outcome = scored.min_by_key(|outcome| !outcome.loss.is_hamming())?;
    let (rule, mlc) = (outcome.main_penalty()?, outcome.mean.mlc()?);
    let distance = |point: &Point| (point.abstention - 0.25).abs();
    let point = outcome.mean.of(rule).iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
    let effect = match (point.incorrectness, mlc.incorrectness) {
        (Some(some), Some(all)) if outcome.loss.is_hamming() => {
            format!("gets {} of a row's other labels wrong, against {}", percent(some), percent(all))
        }
        _ => format!(
            "scores {} with the penalty ({}), against {}",
            outcome.cell(Some(point.loss)),
            outcome.loss.reading(),
            outcome.cell(Some(mlc.loss))
        ),
    };
    let rows = point
        .rows_with_abstention
        .map_or(String::new(), |rows| format!(", in {} of the rows,", percent(rows)));
    Some(format!(
        "On {}, {} under {} with {} at cost {} leaves {} of the labels{rows} for review and {effect} when it \
         decides them all.",
        outcome.setting.task(),
        outcome.setting.learner,
        outcome.loss.title(),
        rule_title(rule),
        significant(point.cost.unwrap_or(if rule == Rule::PAR { 2.0 * point.at } else { point.at }), 4),
        percent(point.abstention),
    ))
}
