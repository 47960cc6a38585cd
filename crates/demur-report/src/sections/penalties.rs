//! The penalties on common ground. Their generalised losses are different objectives, so they are compared by the
//! loss on the decided labels for an equal amount of review.

use super::advice::choice;
use super::frontier_panels::{ACROSS, difference_panel, figures, frontier_panel};
use super::panels::{ABSTENTION, arms, outcome_panel, rule_style};
use super::verdicts::Verdicts;
use super::{interpolated, sizes};
use crate::plot::{Axis, Figure, Line, Mark, Panel, Style};
use crate::results::{Frontier, Loss, Outcome, PENALTIES, Point, Results, ReviewAxis, Rule, rule_title};
use crate::section::{Section, grid};
use crate::table::Table;
use crate::words::{capital, count, grouped, p_value, slug};

pub(super) fn section(results: &Results) -> Section {
    let mut section = Section::new(
        "Penalties at equal review",
        "Each penalty has its own generalised loss, so those cannot say which is better. Here the penalty is left \
         out: for the same amount of review, which has the lower loss on the labels that it decides?",
    );
    let losses = results.learned_by_loss();
    let verdicts: Vec<_> = losses.iter().map(|(_, outcomes)| Verdicts::new(outcomes)).collect();
    for (loss, outcomes) in &losses {
        add_frontiers(&mut section, results, loss, outcomes);
    }
    for (loss, outcomes) in &losses {
        add_spread(&mut section, loss, outcomes);
    }
    section.add_table(advice_table(results, &verdicts));
    section.add_table(comparison_table(results, &verdicts));
    section.add_table(area_table(results));
    interpolated::add(&mut section, results);
    section.add_table(sizes::table(results));
    section.findings.extend(finding(&verdicts));
    section
}

fn add_frontiers(section: &mut Section, results: &Results, loss: &Loss, outcomes: &[&Outcome]) {
    let mut drawn: Vec<_> = outcomes.iter().copied().filter(|it| !it.frontiers.is_empty()).collect();
    // A data set's learners stay in one row if they fit.
    let across = match (drawn.len(), arms(&drawn)) {
        (0, _) => return,
        (all @ ..=ACROSS, _) => all,
        (_, 3) | (5 | 6, 1) => 3,
        // Three pairs would leave a row half empty, so each learner gets a row instead.
        (6, 2) => {
            drawn = grouped(drawn, |it| it.setting.arm()).into_iter().flat_map(|(_, own)| own).collect();
            3
        }
        _ => ACROSS,
    };
    let (name, title) = (slug(&loss.name), loss.title());
    let caption = format!(
        "Exact frontiers: {title} on the decided labels ({}) at the lowest cost that keeps to each amount of review.",
        loss.reading()
    );
    for figure in figures(&drawn, across, |outcome, axis| frontier_panel(outcome, axis, results.bands())) {
        let figure = loss.decided_note().into_iter().fold(figure, Figure::note);
        section.add_figure(&format!("frontier-{name}"), &caption, figure, true);
    }
    let side = if loss.higher_is_better() { "Below" } else { "Above" };
    let caption = format!("The frontiers of PAR and ROW less SEP's under {title}, with pointwise intervals.");
    for figure in figures(&drawn, across, difference_panel) {
        let figure = figure.note(format!("{side} zero, SEP is better."));
        section.add_figure(&format!("sep-against-par-{name}"), &caption, figure, true);
    }
}

/// The figures that follow the run's own costs.
fn add_spread(section: &mut Section, loss: &Loss, outcomes: &[&Outcome]) {
    let (name, title, run) = (slug(&loss.name), loss.title(), arms(outcomes));
    let panels: Vec<_> = outcomes.iter().filter_map(|outcome| trade_off_panel(outcome)).collect();
    let caption = format!(
        "{} on the decided labels ({}) against abstention, at each cost.",
        capital(&title),
        loss.reading()
    );
    let second =
        outcomes.iter().flat_map(|it| it.mean.mlc()).any(|it| it.decided_loss_where_decided.is_some());
    let note = loss.decided_note().map(|note| match second {
        true => note + " The dashed lines leave such rows out, and end by 90\u{a0}% abstention.",
        false => note,
    });
    for figure in grid(&panels, run) {
        section.add_figure(
            &format!("trade-off-{name}"),
            &caption,
            note.iter().fold(figure, Figure::note),
            true,
        );
    }

    let panels: Vec<_> = outcomes.iter().filter_map(|outcome| sizes::panel(outcome)).collect();
    let caption = format!(
        "The spread of abstentions over the rows under {title}, at the costs where SEP and PAR abstain most alike. \
         Up to 1\u{a0}% of the rows lie beyond the axis."
    );
    section.add_grid(&format!("abstention-sizes-{name}"), &caption, &panels, run, true);
}

fn trade_off_panel(outcome: &Outcome) -> Option<Panel> {
    let (x, y) = (Axis::new(ABSTENTION).cover([0.0]), Axis::new(outcome.loss.decided_axis()));
    let mut panel = outcome_panel(outcome, x, y);
    let mut any = false;
    for rule in PENALTIES.into_iter().chain([Rule::Cap, Rule::PerLabel, Rule::Mlc]) {
        let line = |loss: fn(&Point) -> Option<f64>| -> Vec<_> {
            let place = |point: &Point| Some((100.0 * point.abstention, outcome.shown(loss(point)?)));
            outcome.mean.of(rule).iter().filter_map(place).collect()
        };
        let points = line(|point| point.decided_loss);
        any |= rule != Rule::Mlc && !points.is_empty();
        let style = match rule {
            Rule::Mlc => Style::CHOSEN,
            Rule::PerLabel => rule_style(rule).line(Line::None),
            _ => rule_style(rule),
        };
        panel.add(rule_title(rule), Mark::Series(points, style));
        if outcome.loss.is_share() && PENALTIES.contains(&rule) {
            // Near full abstention, the few rows that are left would only add noise.
            let points = line(|point| point.decided_loss_where_decided.filter(|_| point.abstention <= 0.9));
            panel.add("", Mark::Series(points, style.without_markers().line(Line::Dashed)));
        }
    }
    any.then_some(panel)
}

fn advice_table(results: &Results, verdicts: &[Verdicts<'_>]) -> Table {
    let note = "The counts are of settings, each a learner on a data set. A penalty is not advised if another's wins over \
                it exceed its losses by a quarter of the settings or more.";
    let note = results.synthetic().map_or(note.to_owned(), |warning| format!("{note} {warning}"));
    let mut table = Table::new("advice", "Which penalty to use", note)
        .keys(&["Loss", "Paying for", "Use"])
        .numbers("", &["Settings", "SEP beats PAR", "PAR beats SEP", "ROW beats both"])
        .shown();
    for verdicts in verdicts {
        let Some(first) = verdicts.0.first() else { continue };
        for (axis, paid) in ReviewAxis::ALL.into_iter().zip(["each label", "each row opened"]) {
            let advice = choice(verdicts, axis).unwrap_or("no clear choice".to_owned());
            let keys = [capital(&first.outcome.loss.title()), paid.to_owned(), advice];
            let counts = [
                verdicts.between(axis, Rule::SEP, Rule::PAR).count(),
                verdicts.wins(axis, Rule::SEP, Rule::PAR),
                verdicts.wins(axis, Rule::PAR, Rule::SEP),
                row_wins(verdicts, axis),
            ];
            table.push(&[&keys, &counts.map(|count| count.to_string())]);
        }
    }
    table
}

/// The number of settings in which ROW is better than both SEP and PAR.
fn row_wins(verdicts: &Verdicts<'_>, axis: ReviewAxis) -> usize {
    let beating = |rival| {
        let won = verdicts.between(axis, Rule::ROW, rival).filter(|it| it.winner() == Some(Rule::ROW));
        won.map(|it| &it.outcome.setting)
    };
    beating(Rule::SEP).filter(|setting| beating(Rule::PAR).any(|other| other == *setting)).count()
}

fn comparison_table(results: &Results, verdicts: &[Verdicts<'_>]) -> Table {
    const CELLS: &[&str] = &["Difference", "95 % interval", "p", "Better"];
    let note = "The difference of two areas under the frontier, which is the mean difference in the score on the decided \
                labels over all amounts of review. Intervals are from the corrected resampled t-test over the folds, and \
                p is adjusted by Holm's method for all the comparisons under one loss. A verdict without p is untested.";
    let mut table = Table::new("sep-against-par", "The penalties against each other", note)
        .keys(&["Loss"])
        .keys(Results::KEY)
        .keys(&["Pair"])
        .numbers("At equal labels", CELLS)
        .numbers("At equal rows", CELLS);
    for verdicts in verdicts {
        for on_labels in verdicts.0.iter().filter(|it| it.axis == ReviewAxis::Labels) {
            let (outcome, first, second) = (on_labels.outcome, on_labels.first, on_labels.second);
            let on_rows = verdicts
                .between(ReviewAxis::Rows, first, second)
                .find(|it| it.outcome.setting == outcome.setting);
            let [labels, rows] = [Some(on_labels), on_rows].map(|comparison| match comparison {
                None => Default::default(),
                Some(it) => [
                    outcome.change_cell(it.difference),
                    outcome.interval_cell(it.estimate),
                    it.estimate.map_or(String::new(), |estimate| p_value(estimate.p)),
                    it.winner().map_or("neither".to_owned(), rule_title),
                ],
            });
            let loss = format!("{}, {}", capital(&outcome.loss.title()), outcome.loss.step_unit());
            let pair = format!("{} − {}", rule_title(first), rule_title(second));
            table.push(&[&[loss], &results.key(&outcome.setting), &[pair], &labels, &rows]);
        }
    }
    table
}

fn area_table(results: &Results) -> Table {
    let titles = PENALTIES.map(rule_title);
    let titles = titles.each_ref().map(String::as_str);
    let note = "The score on the decided labels, averaged over all amounts of review from none to all. A row with nothing \
                decided counts as perfect. Random leaves whole rows to chance, which is the same on both axes.";
    let mut table = Table::new("frontier-areas", "The area under each frontier", note)
        .keys(&["Loss"])
        .keys(Results::KEY)
        .numbers("", &["Random"])
        .numbers("Against labels", &titles)
        .numbers("Against rows", &titles);
    for (loss, outcomes) in results.by_loss() {
        for outcome in outcomes.into_iter().filter(|it| it.frontiers.iter().any(|it| !it.folds.is_empty())) {
            let area = |rule, axis| outcome.cell(outcome.frontier(rule, axis).and_then(Frontier::area));
            let [labels, rows] = ReviewAxis::ALL.map(|axis| PENALTIES.map(|rule| area(rule, axis)));
            let random = [area(Rule::Random, ReviewAxis::Labels)];
            table.push(&[&[loss.heading()], &results.key(&outcome.setting), &random, &labels, &rows]);
        }
    }
    table
}

/// The counts over all losses, where the opening has given those of one.
fn finding(verdicts: &[Verdicts<'_>]) -> Option<String> {
    if verdicts.iter().filter(|it| !it.0.is_empty()).count() < 2 {
        return None;
    }
    let total = |of: &dyn Fn(&Verdicts<'_>) -> usize| verdicts.iter().map(of).sum::<usize>();
    let [labels, rows] = ReviewAxis::ALL.map(|axis| {
        format!(
            "at equal {axis} reviewed, SEP beats PAR in {}, PAR beats SEP in {}, and ROW beats both in {}",
            total(&|it| it.wins(axis, Rule::SEP, Rule::PAR)),
            total(&|it| it.wins(axis, Rule::PAR, Rule::SEP)),
            total(&|it| row_wins(it, axis)),
        )
    });
    let all = total(&|it| it.between(ReviewAxis::Labels, Rule::SEP, Rule::PAR).count());
    Some(format!("Of {} of setting and loss: {labels}; {rows}.", count(all, "combination")))
}
