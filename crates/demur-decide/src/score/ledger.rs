//! How each of a profile's predictions does against the row's truth.

use super::counts::{Counts, Tally};
use super::row::RowScore;
use super::switches::{Effect, LabelChange, OWN_RULE, Switch, Switches};
use crate::{Confusion, RiskProfile};

/// What is true of the first few labels from one end of a profile's order.
#[derive(Clone, Copy, Default)]
struct Run {
    relevant: usize,
    irrelevant: usize,
    /// The weighted mistakes, or the misordered pairs within the run.
    loss: f64,
}

/// One row's scores, and the working memory that finds them in O(K).
#[derive(Clone, Default)]
pub(super) struct Ledger {
    /// By the number of decided labels.
    pub(super) scores: Vec<RowScore>,
    /// The irrelevant and the relevant labels, each in the profile's order.
    by_truth: [Vec<usize>; 2],
    /// The runs from the back of that order, which a labelling answers with 0, and those from its front.
    runs: [Vec<Run>; 2],
}

impl Ledger {
    pub(super) fn fill(&mut self, profile: &RiskProfile, truth: &[Option<bool>]) {
        let RiskProfile { loss, order, listed, .. } = profile;
        self.scores.clear();
        if !listed.is_empty() {
            let score = |answers| RowScore::of_answers(loss, &Tally::of(answers, truth), answers, truth, 0..);
            let scores = listed.chunks(truth.len()).map(score);
            return self.scores.extend(scores.map(|score| score.expect("a profile suits its loss")));
        }
        self.by_truth.iter_mut().for_each(Vec::clear);
        for &label in order {
            if let Some(relevant) = truth[label] {
                self.by_truth[usize::from(relevant)].push(label);
            }
        }
        self.accumulate(profile, false, order.iter().rev(), truth);
        self.accumulate(profile, true, order.iter(), truth);
        let ([back, front], [irrelevant, relevant]) = (&self.runs, &self.by_truth);
        self.scores.extend(profile.front.iter().enumerate().map(|(decided, &ones)| {
            let (front, back) = (front[ones], back[decided - ones]);
            let mut counts = Counts {
                decided: Confusion::new(front.relevant, back.relevant, front.irrelevant, back.irrelevant),
                abstained_positives: (relevant.len() - front.relevant - back.relevant) as u64,
                abstained_negatives: (irrelevant.len() - front.irrelevant - back.irrelevant) as u64,
            };
            let mut mistakes = front.loss + back.loss;
            if loss.is_rank() {
                mistakes += (front.irrelevant * back.relevant) as f64;
                counts.decided = Confusion::default();
            }
            RowScore::new(loss, counts, mistakes)
        }));
    }

    /// `answer` is what a labelling says at this end.
    #[inline(always)]
    fn accumulate<'a>(
        &mut self,
        profile: &RiskProfile,
        answer: bool,
        labels: impl Iterator<Item = &'a usize>,
        truth: &[Option<bool>],
    ) {
        let (errors, is_ranking) = (profile.loss.error_costs(), profile.loss.is_rank());
        let (mut run, runs) = (Run::default(), &mut self.runs[usize::from(answer)]);
        runs.clear();
        runs.push(run);
        runs.extend(labels.map(|&label| {
            let (relevant, irrelevant) = (truth[label] == Some(true), truth[label] == Some(false));
            let (right, wrong) = if answer { (relevant, irrelevant) } else { (irrelevant, relevant) };
            run.loss += if is_ranking {
                // A label that belongs at this end is misordered with each one before it that does not.
                (usize::from(right) * if answer { run.irrelevant } else { run.relevant }) as f64
            } else {
                f64::from(wrong) * errors.of(label, answer)
            };
            run.relevant += usize::from(relevant);
            run.irrelevant += usize::from(irrelevant);
            run
        }));
    }
}

/// A solved row with its truth.
pub(super) struct ScoredRow<'a> {
    pub(super) index: usize,
    pub(super) profile: &'a RiskProfile,
    pub(super) ledger: &'a Ledger,
    pub(super) truth: &'a [Option<bool>],
    /// [`RiskProfile::tie_break`].
    pub(super) tie_break: f32,
}

impl ScoredRow<'_> {
    /// Adds the switch from the best prediction of one size to that of a larger one.
    #[inline(always)]
    pub(super) fn switch(&self, from: usize, to: usize, cost: f64, rules: u16, switches: &mut Switches) {
        if from == to || !switches.costs.contains(&cost) {
            return;
        }
        let (scores, decided, closes) = (&self.ledger.scores, (to - from) as i32, to == self.truth.len());
        let switch =
            Switch { cost, row: self.index as u32, decided, closes: closes.into(), rules, effect: 0 };
        let effect =
            Effect::between(&scores[from], &scores[to], decided, if closes { self.tie_break } else { 0.0 });
        let counted = |size: usize| Confusion { true_negatives: 0, ..scores[size].counts.decided };
        switches.push(switch, effect, |changes| {
            if rules & OWN_RULE != 0 && (counted(from) != counted(to) || !self.profile.listed.is_empty()) {
                self.add_label_changes(from, to, changes);
            }
        });
    }

    fn add_label_changes(&self, from: usize, to: usize, changes: &mut Vec<LabelChange>) {
        if !self.profile.listed.is_empty() {
            let answers = |size: usize| &self.profile.listed[size * self.truth.len()..];
            return LabelChange::between(answers(from), answers(to), self.truth, changes);
        }
        // The true and false positives are the first of their lists, and the false negatives the last.
        let [irrelevant, relevant] = &self.ledger.by_truth;
        let [before, after] = [from, to].map(|size| self.ledger.scores[size].counts.decided);
        let mut add = |kind, count: fn(Confusion) -> u64, label: &dyn Fn(usize) -> usize| {
            let (before, after) = (count(before) as usize, count(after) as usize);
            let places = before.min(after)..before.max(after);
            changes.extend(places.map(|place| LabelChange::new(label(place), kind, after > before)));
        };
        add(LabelChange::TRUE_POSITIVE, |counts| counts.true_positives, &|place| relevant[place]);
        add(LabelChange::FALSE_POSITIVE, |counts| counts.false_positives, &|place| irrelevant[place]);
        let from_back = |place: usize| relevant[relevant.len() - 1 - place];
        add(LabelChange::FALSE_NEGATIVE, |counts| counts.false_negatives, &from_back);
    }
}
