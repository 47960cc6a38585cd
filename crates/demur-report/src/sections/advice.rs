//! The answer to "SEP or PAR?", which opens the page.

use std::cmp::Reverse;

use super::frontier_panels::{ACROSS, figures, frontier_panel};
use super::verdicts::{Comparison, Verdicts};
use crate::plot::Figure;
use crate::results::{Outcome, PENALTIES, Results, ReviewAxis, Rule, Setting, rule_title};
use crate::section::Section;
use crate::words::{capital, grouped, percent};

pub(super) fn section(results: &Results) -> Section {
    let mut section = Section { title: "SEP or PAR?", document: Some("sep-or-par"), ..Section::default() };
    // Hamming loss is the plainest to read. The next section has the others.
    let losses = results
        .learned_by_loss()
        .into_iter()
        .map(|(loss, outcomes)| (loss, Verdicts::new(&outcomes), outcomes));
    let compared = losses.filter(|(_, verdicts, _)| !verdicts.0.is_empty());
    let Some((loss, verdicts, outcomes)) = compared.min_by_key(|(loss, ..)| !loss.is_hamming()) else {
        return section;
    };

    // The papers' figures start with their simplest learner. The first point of a grid may well be its worst.
    let shown = if results.paper_layout() { &verdicts.0[0].outcome.setting } else { best_setting(&verdicts) };
    let is_drawn = |it: &&Outcome| {
        it.setting.learner == shown.learner && it.setting.noise == shown.noise && !it.frontiers.is_empty()
    };
    let drawn: Vec<&Outcome> = outcomes.into_iter().filter(is_drawn).take(ACROSS).collect();
    let example = typical(&verdicts, &drawn);
    let [labels, rows] = ReviewAxis::ALL.map(|axis| match choice(&verdicts, axis) {
        Some(_) if verdicts.advised(axis) == [Rule::ROW] => {
            "use ROW, which leaves whole rows to review".to_owned()
        }
        Some(choice) => format!("use {choice}"),
        None => "these folds show no clear choice".to_owned(),
    });
    let savings: Vec<String> =
        ReviewAxis::ALL.iter().filter_map(|&axis| best_saving(&verdicts, example, axis)).collect();
    let mut answer = format!(
        "Under {}: if you pay for each label, {labels}; if you pay for each row opened, {rows}.",
        loss.title()
    );
    if !savings.is_empty() {
        answer += &format!(" For {}, {}.", example.setting.title(), savings.join(", and "));
    }
    section.answer = Some(answer);

    let mut text = "SEP charges for each label left to a person, PAR less for each further label of a row, and ROW once \
                    for the whole row. A saving is the difference in the score on the decided labels, averaged over \
                    all amounts of review"
        .to_owned();
    text += match verdicts.0.iter().filter(|it| it.estimate.is_none()).count() {
        0 => ", with its 95\u{a0}% interval in brackets. ",
        _ => ". A single split gives no interval, so its verdicts are untested. ",
    };
    text += &papers_pair(&verdicts, example);
    section.paragraphs.push(text);
    section.findings.extend(halving(example));

    let caption = format!(
        "{} on the decided labels ({}) for each amount of review, counted in labels and in rows.",
        capital(&loss.title()),
        loss.reading()
    );
    for figure in figures(&drawn, drawn.len(), |outcome, axis| frontier_panel(outcome, axis, results.bands()))
    {
        let figure = loss.decided_note().into_iter().fold(figure, Figure::note);
        section.add_figure("sep-or-par", &caption, figure, false);
    }
    section
}

/// "SEP", or "SEP or PAR". There is none if no penalty can be ruled out, which need not mean that they are alike.
pub(super) fn choice(verdicts: &Verdicts<'_>, axis: ReviewAxis) -> Option<String> {
    let advised: Vec<String> = verdicts.advised(axis).into_iter().map(rule_title).collect();
    (advised.len() < PENALTIES.len()).then(|| advised.join(" or "))
}

/// A setting of the learner that one would use: of those on the most data sets, the one that least often has another
/// ahead of it when every label is decided.
fn best_setting<'a>(verdicts: &Verdicts<'a>) -> &'a Setting {
    let compared = grouped(verdicts.0.iter().map(|it| it.outcome), |it| &it.setting);
    let outcomes: Vec<&Outcome> = compared.iter().map(|(_, same)| same[0]).collect();
    let complete_loss = |outcome: &Outcome| outcome.mean.mlc().map_or(f64::INFINITY, |point| point.loss);
    let ahead_of = |own: &&Outcome| {
        let rivals = outcomes.iter().filter(|other| other.setting.dataset == own.setting.dataset);
        rivals.filter(|other| complete_loss(other) < complete_loss(own)).count()
    };
    let arms = grouped(outcomes.iter().copied(), |it| it.setting.arm());
    let best =
        arms.iter().min_by_key(|(_, own)| (Reverse(own.len()), own.iter().map(ahead_of).sum::<usize>()));
    &best.map_or(verdicts.0[0].outcome, |(_, own)| own[0]).setting
}

/// The outcome with the median difference between SEP and PAR at equal labels, so that the example is not the best case.
fn typical<'a>(verdicts: &Verdicts<'a>, drawn: &[&'a Outcome]) -> &'a Outcome {
    let is_drawn = |it: &&Comparison<'a>| drawn.iter().any(|outcome| outcome.setting == it.outcome.setting);
    let mut own: Vec<_> =
        verdicts.between(ReviewAxis::Labels, Rule::SEP, Rule::PAR).filter(is_drawn).collect();
    own.sort_by(|a, b| a.outcome.step(a.difference).total_cmp(&b.outcome.step(b.difference)));
    own.get(own.len() / 2).map_or(drawn[0], |it| it.outcome)
}

/// What the advised penalty saves against the next best.
fn best_saving(verdicts: &Verdicts<'_>, example: &Outcome, axis: ReviewAxis) -> Option<String> {
    let (advised, others): (Vec<Rule>, Vec<Rule>) =
        PENALTIES.into_iter().partition(|rule| verdicts.advised(axis).contains(rule));
    let least_area = |rules: Vec<Rule>| {
        let areas = rules.into_iter().filter_map(|rule| Some((rule, example.frontier(rule, axis)?.area()?)));
        Some(areas.min_by(|a, b| a.1.total_cmp(&b.1))?.0)
    };
    saving(verdicts, example, axis, least_area(advised)?, least_area(others)?)
}

/// "PAR saves 3.20 points (2.90 to 3.50) against SEP at equal rows reviewed".
fn saving(
    verdicts: &Verdicts<'_>,
    example: &Outcome,
    axis: ReviewAxis,
    mut rule: Rule,
    mut rival: Rule,
) -> Option<String> {
    let comparison = verdicts.between(axis, rule, rival).find(|it| it.outcome.setting == example.setting)?;
    // The example may go against the other settings, and nothing saves a negative amount.
    if comparison.saving(rule).0 < 0.0 && !example.prints_as_zero(comparison.difference) {
        std::mem::swap(&mut rule, &mut rival);
    }
    let (saved, interval) = comparison.saving(rule);
    let interval = interval.map_or(String::new(), |(low, high)| {
        format!(" ({}\u{a0}to\u{a0}{})", example.step_cell(low), example.step_cell(high))
    });
    Some(format!(
        "{} saves {}\u{a0}{}{interval} against {} at equal {axis} reviewed",
        rule_title(rule),
        example.step_cell(saved),
        example.loss.step_unit(),
        rule_title(rival)
    ))
}

/// The question as the paper puts it, without ROW.
fn papers_pair(verdicts: &Verdicts<'_>, example: &Outcome) -> String {
    let settings = verdicts.between(ReviewAxis::Rows, Rule::SEP, Rule::PAR).count();
    let in_all = if settings > 1 { " in all" } else { "" };
    let [labels, rows] = ReviewAxis::ALL.map(|axis| {
        let winners =
            match (verdicts.wins(axis, Rule::SEP, Rule::PAR), verdicts.wins(axis, Rule::PAR, Rule::SEP)) {
                (0, 0) => "neither is clearly better".to_owned(),
                (sep, _) if sep == settings => format!("SEP is better{in_all}"),
                (_, par) if par == settings => format!("PAR is better{in_all}"),
                (sep, 0) => format!("SEP is better in {sep}"),
                (0, par) => format!("PAR is better in {par}"),
                (sep, par) => format!("SEP is better in {sep} and PAR in {par}"),
            };
        format!("at equal {axis} {winners}")
    });
    let scope = if settings > 1 { format!(", across {settings} settings") } else { String::new() };
    let mut text = format!("SEP against PAR alone{scope}: {labels}, and {rows}.");
    if verdicts.advised(ReviewAxis::Rows) == [Rule::ROW]
        && verdicts.beats(ReviewAxis::Rows, Rule::PAR, Rule::SEP)
        && let Some(saving) = saving(verdicts, example, ReviewAxis::Rows, Rule::PAR, Rule::SEP)
    {
        text += &format!(" For {}, {saving}.", example.setting.title());
    }
    text
}

/// The review, in labels and in rows, with which each penalty halves the loss of deciding everything.
fn halving(example: &Outcome) -> Option<String> {
    let half = example.frontier(Rule::Random, ReviewAxis::Labels)?.points.first()?.loss / 2.0;
    let needs = |rule: Rule| {
        // Between them the two axes give a finer choice than either.
        let points = example.frontiers.iter().filter(|it| it.rule == rule).flat_map(|it| &it.points);
        let enough = points.filter(|point| point.loss <= half);
        let shares = enough.filter_map(|point| point.abstention.zip(point.rows_with_abstention));
        let (labels, rows) = shares.min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(format!(
            "{} of the labels in {} of the rows under {}",
            percent(labels),
            percent(rows),
            rule_title(rule)
        ))
    };
    let needs: Vec<String> = PENALTIES.into_iter().filter_map(needs).collect();
    let what = if example.loss.higher_is_better() { "the shortfall in " } else { "the " };
    (half > 0.0 && !needs.is_empty()).then(|| {
        format!(
            "To halve {what}{} of {}, a person must review {}.",
            example.loss.title(),
            example.setting.title(),
            needs.join(", or ")
        )
    })
}
