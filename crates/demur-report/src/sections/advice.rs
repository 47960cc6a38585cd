//! The answer to "SEP or PAR?". Each penalty minimises its own generalised loss, so they are compared by the loss
//! that is left after review, for an equal share of a reviewer's time.

use demur_decide::ROW_EFFORTS;

use super::comparison::{self, Comparison, Entry};
use super::panels::{featured, outcome_panel, per_dataset, rule_style};
use crate::plot::{Axis, Line, Mark, Panel, Style};
use crate::results::{Loss, Outcome, Results, Reviewer, Rule, lead_across};
use crate::section::Section;
use crate::statistics::{Estimate, TIE};
use crate::table::Table;
use crate::words::{capital, distinct, fixed, grouped, list, p_value, significant, slug};

/// Each penalty with the one that it overtakes as opening a row takes longer.
const PAIRS: [[Rule; 2]; 2] = [[Rule::PAR, Rule::SEP], [Rule::ROW, Rule::PAR]];
pub(super) const REVIEWERS: &str = "A reviewer spends h on opening a row, where answering its K labels takes K, or else checks \
                         every opened row whole.";

pub(super) fn fill(section: &mut Section, results: &Results) {
    section.introduce(
        "SEP or PAR?",
        "SEP charges for each label left to a person, PAR less for each further label of a row, and ROW once for the \
         whole row. SEP+open also charges what opening the row takes. Each is scored by the area under its curve of \
         the loss after review, from no review to all of it.",
    );
    let Some((loss, outcomes)) = results.main_loss(Outcome::has_areas) else { return };
    section.document = Some("sep-or-par");
    section.findings.extend([answer(loss, &outcomes), best_penalties(&outcomes)].into_iter().flatten());
    section.paragraphs.extend(effects(loss, &outcomes));
    section.paragraphs.push(
        "With right probabilities, SEP+open is the best at every effort by construction: under Hamming loss, and for \
         independent labels under subset and rank loss. So is SEP where opening a row is free, and ROW where rows are \
         checked whole. What the data decide is where the penalties cross, and how much is at stake."
            .to_owned(),
    );

    let panels = featured(results, &outcomes).into_iter().map(crossing_panel);
    section.add_grid("sep-or-par", &area_caption(loss), 1, panels);
    for (loss, outcomes) in results.by_loss(Outcome::has_areas) {
        let caption =
            format!("The lead of PAR and of ROW over SEP under {}, with pointwise intervals.", loss.title());
        let (name, panels) =
            (format!("sep-against-par-{}", slug(&loss.loss)), outcomes.iter().map(|it| lead_panel(it)));
        section.add_grid(&name, &caption, per_dataset(&outcomes), panels);
    }
    section.add_tables([
        advice_table(results),
        crossing_table(results, loss, &outcomes),
        pair_table(results),
    ]);
    let note = format!(
        "The loss after review, averaged over all amounts of review. {REVIEWERS} sep+open and random review are \
         yardsticks, and take no rank."
    );
    let (words, keys) =
        (["frontier-areas", "The area under each frontier", &note], ["Loss", "Learner", "Reviewer"]);
    section.add_tables(comparison::tables(results, words, &keys, &area_comparisons(results)));
}

pub(super) fn area_caption(loss: &Loss) -> String {
    let (title, reading) = (capital(&loss.title()), loss.reading());
    format!(
        "{title} after review, averaged over all amounts of review ({reading}), against the effort h of opening a row of K labels."
    )
}

/// The first rule's lead at each effort of opening a row.
fn leads_by_effort(outcome: &Outcome, pair: [Rule; 2]) -> Vec<(f64, Estimate)> {
    ROW_EFFORTS.into_iter().filter_map(|it| Some((it, outcome.lead(pair, Reviewer::Asked(it))?))).collect()
}

/// The effort from which the first rule stays ahead of the second, by a straight line between two of the efforts.
/// Unless it is clearly behind before that and clearly ahead after, the crossing may be noise, and there is none.
fn crossing(outcome: &Outcome, pair: [Rule; 2]) -> Option<f64> {
    let leads = leads_by_effort(outcome, pair);
    let (before, after) = leads.split_at(leads.iter().rposition(|it| it.1.value <= TIE)? + 1);
    let wins =
        |rule, leads: &[(f64, Estimate)]| leads.iter().any(|it| it.1.winner(pair[0], pair[1]) == Some(rule));
    let ((x0, y0), (x1, y1)) = (*before.last()?, *after.first()?);
    (wins(pair[1], before) && wins(pair[0], after))
        .then(|| x0 + (x1 - x0) * y0.value.abs() / (y1.value - y0.value))
}

/// SEP against PAR alone. Another penalty may beat both, which [`best_penalties`] says.
fn answer(loss: &Loss, outcomes: &[&Outcome]) -> Option<String> {
    let winner =
        |effort| Some(lead_across(outcomes, PAIRS[0], Reviewer::Asked(effort))?.winner(Rule::PAR, Rule::SEP));
    let winners = [winner(0.0)?, winner(1.0)?];
    let [if_free, if_slow] = winners.map(|winner| match winner {
        Some(Rule::PAR) => "PAR beats SEP",
        Some(_) => "SEP beats PAR",
        None => "neither is clearly better",
    });
    let mut sentence = format!(
        "The penalty SEP charges the same for each label left to a reviewer, and PAR less for each further one in a \
         row: under {}, {if_free} if opening a row takes no time, and {if_slow} if it takes as long as answering all \
         the row's labels",
        loss.title()
    );
    let crossings = || outcomes.iter().filter_map(|outcome| crossing(outcome, PAIRS[0]));
    let ends = [f64::min, f64::max].into_iter().filter_map(|pick| crossings().reduce(pick));
    let ends = distinct(ends.map(|effort| significant(100.0 * effort, if effort < 0.1 { 1 } else { 2 })));
    if winners == [Some(Rule::SEP), Some(Rule::PAR)] && !ends.is_empty() {
        let all_cross = crossings().count() == outcomes.len();
        let which = if all_cross { "they cross" } else { "where they clearly cross, it is" };
        sentence += &format!(" ({which} at {}\u{a0}% of that time)", ends.join(" to "));
    }
    Some(sentence + ".")
}

/// For each kind of reviewer, the penalties that no other clearly beats.
fn best_penalties(outcomes: &[&Outcome]) -> Option<String> {
    let best = |yardstick: Option<Rule>, reviewer| {
        let scored = |rule: &Rule| outcomes.iter().any(|it| it.area(*rule, reviewer).is_some());
        let rules: Vec<_> = Rule::penalties().chain(yardstick).filter(scored).collect();
        let beats =
            |other, rule| lead_across(outcomes, [other, rule], reviewer).is_some_and(Estimate::is_ahead);
        let unbeaten = rules.iter().copied().filter(|&rule| !rules.iter().any(|&other| beats(other, rule)));
        let names: Vec<_> = unbeaten.map(Rule::title).collect();
        let is_clear = (1..rules.len()).contains(&names.len());
        (rules.len() > 1)
            .then(|| if is_clear { list(names).replace(" and ", " or ") } else { "unclear".to_owned() })
    };
    // Where opening a row is free, SEP+open is SEP.
    let free = best(None, Reviewer::Asked(0.0))?;
    let slow = best(Some(Rule::Matched), Reviewer::Asked(1.0))?;
    let whole = best(None, Reviewer::WholeRows)
        .map(|best| format!("; for a reviewer who checks every opened row whole, it is {best}"));
    Some(format!(
        "Counting also ROW, which leaves whole rows, and SEP+open, which is SEP with a cost for opening a row, the best \
         penalty is {free} if opening takes no time, and {slow} if it takes as long as the row's labels{}.",
        whole.unwrap_or_default()
    ))
}

fn effects(loss: &Loss, outcomes: &[&Outcome]) -> Option<String> {
    let words = |pair, effort| Some(loss.lead_words(lead_across(outcomes, pair, Reviewer::Asked(effort))?));
    let datasets = distinct(outcomes.iter().map(|outcome| &outcome.setting.dataset)).len();
    let medians = (datasets > 1).then(|| format!(" These are medians over {datasets} data sets."));
    Some(format!(
        "Where opening a row is free, SEP's lead over PAR is {}. Where it takes as long as the row's labels, PAR's lead \
         over SEP is {}, and that of SEP+open over PAR is {}.{}",
        words([Rule::SEP, Rule::PAR], 0.0)?,
        words([Rule::PAR, Rule::SEP], 1.0)?,
        words([Rule::Matched, Rule::PAR], 1.0)?,
        medians.unwrap_or_default()
    ))
}

fn effort_axis() -> Axis {
    let ticks = [(0.0, "0"), (0.0625, "1/16"), (0.25, "1/4"), (1.0, "1"), (4.0, "4")];
    Axis::geometric("Effort of opening a row (h/K)", 1.0 / 64.0, &ticks)
}

pub(super) fn area_panel(outcome: &Outcome, rules: impl Iterator<Item = Rule>) -> Panel {
    let mut panel =
        outcome_panel(outcome, effort_axis(), Axis::new(outcome.loss.axis("Average ", " after review")));
    for rule in rules {
        let point =
            |effort| Some((effort, outcome.loss.shown(outcome.area(rule, Reviewer::Asked(effort))?.mean())));
        let line = ROW_EFFORTS.into_iter().filter_map(point).collect();
        let over_random = leads_by_effort(outcome, [rule, Rule::Random]);
        let is_behind_random = !over_random.is_empty() && over_random.iter().all(|it| it.1.value < 0.0);
        let mark =
            if matches!(rule, Rule::Other(_)) && is_behind_random { Mark::Guide } else { Mark::Series };
        panel.add(rule.title(), mark(line, rule_style(outcome, rule)));
    }
    panel
}

fn crossing_panel(outcome: &Outcome) -> Panel {
    let mut panel = area_panel(outcome, Rule::penalties().chain([Rule::Matched]));
    for (pair, line) in PAIRS.into_iter().zip([Line::Dashed, Line::Dotted]) {
        if let Some(effort) = crossing(outcome, pair) {
            let name = pair.map(Rule::title).join(" overtakes ");
            panel.add(name, Mark::Upright(effort, rule_style(outcome, pair[0]).without_markers().line(line)));
        }
    }
    panel
}

fn lead_panel(outcome: &Outcome) -> Panel {
    let y = Axis::new(format!("Lead over SEP ({})", outcome.loss.lead_unit()));
    let mut panel = outcome_panel(outcome, effort_axis(), y);
    for rule in [Rule::PAR, Rule::ROW] {
        let leads = leads_by_effort(outcome, [rule, Rule::SEP]);
        let band = leads.iter().filter_map(|(x, lead)| lead.interval.map(|(low, high)| (*x, low, high)));
        panel.add(rule.title(), Mark::Band(band.collect(), rule_style(outcome, rule)));
        let line = leads.iter().map(|(x, lead)| (*x, lead.value));
        panel.add(rule.title(), Mark::Series(line.collect(), rule_style(outcome, rule)));
    }
    panel.add("No difference", Mark::Level(0.0, Style::REFERENCE));
    panel
}

fn pair_titles() -> [String; 2] {
    PAIRS.map(|pair| pair.map(Rule::title).join(" over "))
}

/// The lead, its interval, and the better of the two.
fn verdict_cells(loss: &Loss, pair: [Rule; 2], lead: Option<Estimate>) -> [String; 3] {
    let [value, interval] = loss.lead_cells(lead);
    let winner = lead.map(|lead| match lead.winner(pair[0], pair[1]) {
        Some(rule) => rule.title(),
        None if lead.interval.is_some() => "unclear".to_owned(),
        None => "untested".to_owned(),
    });
    [value, interval, winner.unwrap_or_default()]
}

fn advice_table(results: &Results) -> Table {
    let note = format!(
        "Leads in the area under the loss after review, as medians over the data sets. {REVIEWERS} {}",
        results.synthetic().unwrap_or_default()
    );
    let mut table = Table::new("advice", "Which penalty to use", note)
        .keys(&["Loss", "Reviewer"])
        .numbers_by(pair_titles(), &["Lead", "95 % interval", "Better"])
        .numbers("SEP+open over", &Vec::from_iter(Rule::penalties().map(Rule::title)))
        .shown();
    for (loss, outcomes) in results.by_loss(Outcome::has_areas) {
        for (reviewer, title) in Reviewer::TABULATED {
            let verdicts =
                PAIRS.map(|pair| verdict_cells(loss, pair, lead_across(&outcomes, pair, reviewer)));
            let matched =
                Rule::penalties().map(|rule| lead_across(&outcomes, [Rule::Matched, rule], reviewer));
            let matched =
                Vec::from_iter(matched.map(|it| it.map_or(String::new(), |it| loss.format_lead(it.value))));
            table.push(&[&[loss.lead_heading(), title.to_owned()], verdicts.as_flattened(), &matched]);
        }
    }
    table
}

fn crossing_table(results: &Results, loss: &Loss, outcomes: &[&Outcome]) -> Table {
    let note = format!(
        "The effort h/K of opening a row from which one penalty stays ahead, under {}. A crossing is given \
         only where that penalty is clearly behind at a smaller effort, and clearly ahead at a larger one.",
        loss.title()
    );
    let mut table =
        Table::new("", "Where the penalties cross", note).keys(Results::KEY).numbers("", &pair_titles());
    for outcome in outcomes {
        let efforts = PAIRS
            .map(|pair| crossing(outcome, pair).map_or("no clear crossing".to_owned(), |it| fixed(it, 3)));
        table.push(&[&results.key(&outcome.setting), &efforts]);
    }
    table
}

fn pair_table(results: &Results) -> Table {
    let note = format!(
        "Leads in the area under the loss after review, from a paired test on each setting. {REVIEWERS}"
    );
    let mut table = Table::new("sep-against-par", "The penalties against each other", note)
        .keys(Results::LOSS_AND_KEY)
        .keys(&["Reviewer"])
        .numbers_by(pair_titles(), &["Lead", "95 % interval", "Better", "p"]);
    for outcome in results.in_loss_order(Outcome::has_areas) {
        for (reviewer, title) in Reviewer::TABULATED {
            let cells = PAIRS.map(|pair| {
                let lead = outcome.lead(pair, reviewer);
                let [value, interval, winner] = verdict_cells(&outcome.loss, pair, lead);
                [value, interval, winner, p_value(lead.and_then(|lead| lead.p))]
            });
            let key = results.key(&outcome.setting);
            table.push(&[&[outcome.loss.lead_heading()], &key, &[title.to_owned()], cells.as_flattened()]);
        }
    }
    table
}

/// The rules' areas, for each loss, learner and reviewer.
pub(super) fn area_comparisons(results: &Results) -> Vec<Comparison<'_>> {
    let mut comparisons = Vec::new();
    for (loss, outcomes) in results.by_loss(Outcome::has_areas) {
        for (method, outcomes) in grouped(outcomes, |outcome| outcome.setting.method()) {
            for (reviewer, title) in Reviewer::TABULATED {
                let entries = outcomes.iter().flat_map(|&outcome| {
                    outcome.areas.iter().filter(move |it| it.1 == reviewer).map(move |(rule, _, loss)| {
                        let is_ranked = !matches!(rule, Rule::Matched | Rule::Random);
                        Entry { method: rule.to_string(), outcome, loss, is_ranked }
                    })
                });
                let keys = vec![loss.heading(), method.clone(), title.to_owned()];
                comparisons.push(Comparison { keys, entries: entries.collect() });
            }
        }
    }
    comparisons
}
