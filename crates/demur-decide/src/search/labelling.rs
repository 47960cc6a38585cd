//! The search for any loss of the confusion matrix.
//!
//! Given how many labels get 1 and how many get 0, such a loss depends on the truth only through tp and fn. So a
//! table over (tp, fn) scores every set, and the independent part too, whose tp and fn are independent counts.

use std::ops::Range;

use super::counts::{CountChances, NEGLIGIBLE};
use super::found::Found;
use crate::Decision::{self, Abstain, Irrelevant, Relevant};
use crate::loss::Kind;
use crate::measure::Measure;
use crate::{Confusion, LabelDistribution, Loss};

/// Seeds get more 1s until this many in a row have improved nothing.
const FRUITLESS_SEEDS: usize = 4;

/// The working memory, which is kept from row to row.
#[derive(Clone, Debug, Default)]
pub(crate) struct LabellingSearch {
    row: Row,
    /// The prediction that is being seeded or visited.
    decisions: Vec<Decision>,
    /// The independent part's counts under `decisions`.
    true_positives: CountChances,
    false_negatives: CountChances,
    /// Each set's cell in a table over (tp, fn).
    cells: Vec<usize>,
    /// The weight of the sets in each cell.
    masses: Vec<f64>,
    /// The loss in each cell after each kind of change, one table after another.
    losses: Vec<f64>,
    /// For each label, what it does to the tables.
    steps: Vec<Steps>,
    /// For each label, the risk after each of its two changes.
    neighbours: Vec<[f64; 2]>,
    /// The independent part's risk after each of two changes, by the count that the changed label belonged to.
    by_count: [Vec<IfRelevant>; 2],
    rest: Vec<f64>,
}

/// A row's distribution with weights that add up to 1, indexed both ways.
#[derive(Clone, Debug, Default)]
struct Row {
    members: Vec<usize>,
    sets: Vec<Set>,
    /// For each label, the sets that hold it.
    sets_with: Vec<Vec<usize>>,
    largest_set: usize,
    independent_share: f64,
    /// All 0 if there is no independent part.
    independent: Vec<f64>,
}

#[derive(Clone, Debug)]
struct Set {
    members: Range<usize>,
    weight: f64,
}

/// How many labels get 1, and how many get 0.
#[derive(Clone, Copy)]
struct Sizes {
    ones: usize,
    zeros: usize,
}

/// The shape of a table over (tp, fn).
#[derive(Clone, Copy)]
struct Layout {
    height: usize,
    width: usize,
}

/// Where a set that holds a label is found in `losses` after each of the label's two changes, from the set's cell.
#[derive(Clone, Copy, Debug, Default)]
struct Steps {
    /// What the label adds to the cell now.
    now: usize,
    /// The start of each change's table.
    table: [usize; 2],
    /// What the label adds to the cell after each change.
    then: [usize; 2],
}

#[derive(Clone, Copy, Debug, Default)]
struct IfRelevant {
    yes: f64,
    no: f64,
}

/// Each decision, in the order of its enum, and the two that it can be changed to.
const CHANGES: [(Decision, [Decision; 2]); 3] =
    [(Irrelevant, [Relevant, Abstain]), (Relevant, [Irrelevant, Abstain]), (Abstain, [Irrelevant, Relevant])];

impl LabellingSearch {
    pub(super) fn run(
        &mut self,
        loss: &Loss,
        distribution: &LabelDistribution,
        order: &[usize],
        found: &mut Found,
    ) {
        self.row.fill(distribution);
        let zero = loss.zero_division().unwrap_or_default().value();
        // Much of the time goes to the loss itself, so the usual ones each get their own copy of the search.
        let Kind::Measure(measure, _) = &loss.kind else {
            return self.search(order, found, |counts| f64::from(counts.wrong() > 0));
        };
        match *measure {
            Measure::FBeta(beta) => {
                self.search(order, found, |it| 1.0 - Measure::FBeta(beta).value(it, zero))
            }
            Measure::Jaccard => self.search(order, found, |it| 1.0 - Measure::Jaccard.value(it, zero)),
            _ => self.search(order, found, |it| 1.0 - measure.value(it, zero)),
        }
    }

    fn search(&mut self, order: &[usize], found: &mut Found, loss: impl Fn(Confusion) -> f64) {
        self.decisions.resize(order.len(), Abstain);
        self.seed_from_ends(order, found, &loss);
        self.seed_heaviest_set(found, &loss);
        while found.next_visit(&mut self.decisions).is_some() {
            self.visit(found, &loss);
        }
    }

    /// Offers the predictions with 1 on the first labels of `order` and 0 on the last.
    fn seed_from_ends(&mut self, order: &[usize], found: &mut Found, loss: &impl Fn(Confusion) -> f64) {
        let mut fruitless = 0;
        for ones in 0..=order.len() {
            self.decisions.fill(Abstain);
            for &label in &order[..ones] {
                self.decisions[label] = Relevant;
            }
            // Wide enough for any number of zeros, so that the sets can move along as zeros are added.
            self.count_independent();
            let mut sizes = Sizes { ones, zeros: 0 };
            let layout =
                Layout { height: ones.min(self.row.largest_set) + 1, width: self.row.largest_set + 1 };
            self.place_sets(layout);

            let mut improved = found.offer(ones, self.risk(sizes, layout, loss), &self.decisions).is_some();
            for &label in order[ones..].iter().rev() {
                self.decisions[label] = Irrelevant;
                sizes.zeros += 1;
                self.false_negatives.add(self.row.independent[label]);
                for &set in &self.row.sets_with[label] {
                    let weight = self.row.sets[set].weight;
                    self.masses[self.cells[set]] -= weight;
                    self.cells[set] += 1;
                    self.masses[self.cells[set]] += weight;
                }
                let risk = self.risk(sizes, layout, loss);
                improved |= found.offer(sizes.decided(), risk, &self.decisions).is_some();
            }
            fruitless = if improved { 0 } else { fruitless + 1 };
            if fruitless == FRUITLESS_SEEDS {
                break;
            }
        }
    }

    fn seed_heaviest_set(&mut self, found: &mut Found, loss: &impl Fn(Confusion) -> f64) {
        let Some(heaviest) = self.row.sets.iter().min_by(|a, b| b.weight.total_cmp(&a.weight)) else {
            return;
        };
        self.decisions.fill(Irrelevant);
        for &label in &self.row.members[heaviest.members.clone()] {
            self.decisions[label] = Relevant;
        }
        let (sizes, layout) = self.prepare();
        found.offer(sizes.decided(), self.risk(sizes, layout, loss), &self.decisions);
    }

    /// Counts tp and fn under the present decisions, in a table with room for one more of each.
    fn prepare(&mut self) -> (Sizes, Layout) {
        let count = |wanted| self.decisions.iter().filter(|&&decision| decision == wanted).count();
        let sizes = Sizes { ones: count(Relevant), zeros: count(Irrelevant) };
        self.count_independent();
        let layout = Layout {
            height: sizes.ones.min(self.row.largest_set).max(self.true_positives.most()) + 2,
            width: sizes.zeros.min(self.row.largest_set).max(self.false_negatives.most()) + 2,
        };
        self.place_sets(layout);
        (sizes, layout)
    }

    fn count_independent(&mut self) {
        self.true_positives.fill(&self.decisions, Relevant, &self.row.independent);
        self.false_negatives.fill(&self.decisions, Irrelevant, &self.row.independent);
    }

    fn place_sets(&mut self, layout: Layout) {
        self.steps.clear();
        for &decision in &self.decisions {
            self.steps.push(Steps { now: layout.step(decision), ..Steps::default() });
        }
        self.masses.clear();
        self.masses.resize(layout.cells(), 0.0);
        self.cells.clear();
        for set in &self.row.sets {
            let cell = self.row.members[set.members.clone()].iter().map(|&label| self.steps[label].now).sum();
            self.cells.push(cell);
            self.masses[cell] += set.weight;
        }
    }

    /// The risk of the present decisions.
    fn risk(&self, sizes: Sizes, layout: Layout, loss: &impl Fn(Confusion) -> f64) -> f64 {
        if sizes.decided() == 0 {
            return 0.0;
        }
        let mut risk = 0.0;
        for (tp, masses) in self.masses.chunks(layout.width).enumerate().take(sizes.ones + 1) {
            for (fn_, &mass) in masses.iter().enumerate().take(sizes.zeros + 1) {
                if mass != 0.0 {
                    risk += mass * loss(sizes.confusion(tp, fn_));
                }
            }
        }
        for (tp, tp_chance) in self.true_positives.chances.iter().enumerate() {
            let mut given_tp = 0.0;
            for (fn_, fn_chance) in self.false_negatives.chances.iter().enumerate() {
                given_tp += fn_chance * loss(sizes.confusion(tp, fn_));
            }
            risk += self.row.independent_share * tp_chance * given_tp;
        }
        risk
    }

    /// Offers every one-label change of the present decisions.
    fn visit(&mut self, found: &mut Found, loss: &impl Fn(Confusion) -> f64) {
        let (sizes, layout) = self.prepare();
        self.losses.clear();
        self.losses.resize(6 * layout.cells(), 0.0);
        self.neighbours.resize(self.decisions.len(), [0.0; 2]);

        for (kind, (from, targets)) in CHANGES.into_iter().enumerate() {
            if !self.decisions.contains(&from) {
                continue;
            }
            let steps = Steps {
                now: layout.step(from),
                table: [0, 1].map(|change| (2 * kind + change) * layout.cells()),
                then: targets.map(|to| layout.step(to)),
            };
            // At first every set is taken to lack the changed label, and so to stay in its cell.
            let mut without_label = [0.0; 2];
            for change in 0..2 {
                let table = &mut self.losses[steps.table[change]..][..layout.cells()];
                layout.fill(table, sizes.changed(from, targets[change]), loss);
                without_label[change] = table.iter().zip(&self.masses).map(|(loss, mass)| loss * mass).sum();
            }
            for label in 0..self.decisions.len() {
                if self.decisions[label] == from {
                    self.steps[label] = steps;
                    self.neighbours[label] = without_label;
                }
            }
            if self.row.independent_share > 0.0 {
                self.add_independent_part(from, steps, layout);
            }
        }
        self.move_sets_with_label();

        for (label, (&from, risks)) in self.decisions.iter().zip(&self.neighbours).enumerate() {
            for (to, &risk) in CHANGES[from as usize].1.into_iter().zip(risks) {
                if let Some(kept) = found.offer(sizes.changed(from, to).decided(), risk, &self.decisions) {
                    kept[label] = to;
                }
            }
        }
    }

    /// Corrects each label's two risks for the sets that hold it, which move to another cell.
    fn move_sets_with_label(&mut self) {
        for (label, sets) in self.row.sets_with.iter().enumerate() {
            let steps = self.steps[label];
            let mut corrections = [0.0; 2];
            for &set in sets {
                let (cell, weight) = (self.cells[set], self.row.sets[set].weight);
                for (change, correction) in corrections.iter_mut().enumerate() {
                    let stayed = steps.table[change] + cell;
                    let moved = stayed - steps.now + steps.then[change];
                    *correction += weight * (self.losses[moved] - self.losses[stayed]);
                }
            }
            for (risk, correction) in self.neighbours[label].iter_mut().zip(corrections) {
                *risk += correction;
            }
        }
    }

    /// Adds the independent part's risks for the labels whose decision is `from`.
    fn add_independent_part(&mut self, from: Decision, steps: Steps, layout: Layout) {
        // The count that such a label is part of is kept apart, and the other one is summed over once for all.
        let (own, own_step, other, other_step) = if from == Irrelevant {
            (&self.false_negatives, 1, &self.true_positives, layout.width)
        } else {
            (&self.true_positives, layout.width, &self.false_negatives, 1)
        };
        for (change, by_count) in self.by_count.iter_mut().enumerate() {
            by_count.clear();
            for own_count in 0..=own.most() {
                let mut risk = IfRelevant::default();
                for (other_count, chance) in other.chances.iter().enumerate() {
                    let cell = steps.table[change] + own_count * own_step + other_count * other_step;
                    risk.no += chance * self.losses[cell];
                    risk.yes += chance * self.losses[cell + steps.then[change]];
                }
                by_count.push(risk);
            }
        }
        for (label, &p) in self.row.independent.iter().enumerate() {
            if self.decisions[label] != from {
                continue;
            }
            // An abstained label is in neither count, so there is nothing to take out.
            own.without(if from == Abstain { 0.0 } else { p }, &mut self.rest);
            for (neighbour, by_count) in self.neighbours[label].iter_mut().zip(&self.by_count) {
                let mut risk = 0.0;
                for (chance, given) in self.rest.iter().zip(by_count) {
                    risk += chance * (p * given.yes + (1.0 - p) * given.no);
                }
                *neighbour += self.row.independent_share * risk;
            }
        }
    }
}

impl Row {
    fn fill(&mut self, distribution: &LabelDistribution) {
        let (labels, total) = (distribution.labels(), distribution.total_weight());
        self.members.clear();
        self.sets.clear();
        self.sets_with.resize(labels, Vec::new());
        self.sets_with.iter_mut().for_each(Vec::clear);
        self.largest_set = 0;
        for (members, weight) in distribution.sets() {
            let weight = weight / total;
            if weight < NEGLIGIBLE {
                continue;
            }
            for &label in members {
                self.sets_with[label].push(self.sets.len());
            }
            let start = self.members.len();
            self.members.extend_from_slice(members);
            self.sets.push(Set { members: start..self.members.len(), weight });
            self.largest_set = self.largest_set.max(members.len());
        }
        self.independent_share = distribution.independent_share();
        self.independent.clear();
        if self.independent_share > 0.0 {
            self.independent.extend_from_slice(&distribution.independent);
        }
        self.independent.resize(labels, 0.0);
    }
}

impl Sizes {
    fn decided(self) -> usize {
        self.ones + self.zeros
    }

    fn changed(self, from: Decision, to: Decision) -> Self {
        Self {
            ones: self.ones + usize::from(to == Relevant) - usize::from(from == Relevant),
            zeros: self.zeros + usize::from(to == Irrelevant) - usize::from(from == Irrelevant),
        }
    }

    #[inline]
    fn confusion(self, tp: usize, fn_: usize) -> Confusion {
        Confusion::new(tp, fn_, self.ones - tp, self.zeros - fn_)
    }
}

impl Layout {
    fn cells(self) -> usize {
        self.height * self.width
    }

    /// How far a relevant label with this decision moves a set: one more tp, one more fn, or nowhere.
    fn step(self, decision: Decision) -> usize {
        match decision {
            Relevant => self.width,
            Irrelevant => 1,
            Abstain => 0,
        }
    }

    /// Writes the loss into each cell that can occur. The others keep their 0, and their terms cancel.
    fn fill(self, table: &mut [f64], sizes: Sizes, loss: &impl Fn(Confusion) -> f64) {
        if sizes.decided() == 0 {
            return;
        }
        for (tp, cells) in table.chunks_mut(self.width).enumerate().take(sizes.ones + 1) {
            for (fn_, cell) in cells.iter_mut().enumerate().take(sizes.zeros + 1) {
                *cell = loss(sizes.confusion(tp, fn_));
            }
        }
    }
}
