//! The search for rank loss.
//!
//! Putting i above j risks P(yᵢ = 0, yⱼ = 1), and the other order risks pᵢ − pⱼ more. So whichever labels are ranked,
//! their best order is that of the marginals, and what is searched for is the d labels whose pairs risk the least.

use super::found::Found;
use crate::Decision::{self, Abstain, Relevant};
use crate::LabelDistribution;
use crate::coupling::{Coupled, ForwardBackward};

pub(super) struct RankingSearch {
    /// K × K and symmetric: the chance that two labels are misordered when they follow their marginals.
    pair_risks: Vec<f64>,
    /// The ranked labels are `Relevant`, and the others `Abstain`.
    decisions: Vec<Decision>,
    /// For each label, the risk of its pairs with the ranked labels.
    loads: Vec<f64>,
    ranked: usize,
    risk: f64,
}

impl RankingSearch {
    pub(super) fn new(distribution: &LabelDistribution, order: &[usize]) -> Self {
        let (decisions, loads) = (vec![Abstain; order.len()], vec![0.0; order.len()]);
        Self { pair_risks: pair_risks(distribution, order), decisions, loads, ranked: 0, risk: 0.0 }
    }

    pub(super) fn run(&mut self, order: &[usize], found: &mut Found) {
        self.seed_from_ends(order, found);
        self.seed_by_removal(found);
        self.seed_by_growth(found);
        let mut visited = self.decisions.clone();
        while found.next_visit(&mut visited).is_some() {
            self.visit(&visited, found);
        }
    }

    fn clear(&mut self) {
        self.decisions.fill(Abstain);
        self.loads.fill(0.0);
        self.ranked = 0;
        self.risk = 0.0;
    }

    /// Ranks a label, or takes it out again.
    #[inline]
    fn set(&mut self, label: usize, is_ranked: bool) {
        let sign = if is_ranked { 1.0 } else { -1.0 };
        self.decisions[label] = if is_ranked { Relevant } else { Abstain };
        self.ranked = if is_ranked { self.ranked + 1 } else { self.ranked - 1 };
        self.risk += sign * self.loads[label];
        let pairs = &self.pair_risks[label * self.decisions.len()..];
        for (load, pair) in self.loads.iter_mut().zip(pairs) {
            *load += sign * pair;
        }
    }

    /// A ranking of one label is not allowed.
    fn offer(&self, found: &mut Found) {
        if self.ranked >= 2 {
            found.offer(self.ranked, self.risk, &self.decisions);
        }
    }

    fn labels_that_are(&self, wanted: Decision) -> impl Iterator<Item = usize> {
        (0..self.decisions.len()).filter(move |&label| self.decisions[label] == wanted)
    }

    /// Offers the first labels of `order` together with the last.
    fn seed_from_ends(&mut self, order: &[usize], found: &mut Found) {
        for top in 1..order.len() {
            self.clear();
            for &label in &order[..top] {
                self.set(label, true);
            }
            for &label in order[top..].iter().rev() {
                self.set(label, true);
                self.offer(found);
            }
        }
    }

    /// From all labels, takes out the most expensive one again and again.
    fn seed_by_removal(&mut self, found: &mut Found) {
        self.clear();
        for label in 0..self.decisions.len() {
            self.set(label, true);
        }
        while let Some(label) =
            self.labels_that_are(Relevant).max_by(|&a, &b| self.loads[a].total_cmp(&self.loads[b]))
        {
            self.set(label, false);
            self.offer(found);
        }
    }

    /// From each label in turn, adds the cheapest one again and again.
    fn seed_by_growth(&mut self, found: &mut Found) {
        for first in 0..self.decisions.len() {
            self.clear();
            self.set(first, true);
            while let Some(label) =
                self.labels_that_are(Abstain).min_by(|&a, &b| self.loads[a].total_cmp(&self.loads[b]))
            {
                self.set(label, true);
                self.offer(found);
            }
        }
    }

    /// Offers the ranking with one label more, one fewer, or one exchanged for another.
    fn visit(&mut self, visited: &[Decision], found: &mut Found) {
        self.clear();
        for (label, decision) in visited.iter().enumerate() {
            if decision.is_decided() {
                self.set(label, true);
            }
        }
        if self.ranked < 2 {
            return;
        }
        for added in self.labels_that_are(Abstain) {
            if let Some(kept) = found.offer(self.ranked + 1, self.risk + self.loads[added], visited) {
                kept[added] = Relevant;
            }
        }
        for removed in self.labels_that_are(Relevant) {
            let without = self.risk - self.loads[removed];
            if self.ranked > 2
                && let Some(kept) = found.offer(self.ranked - 1, without, visited)
            {
                kept[removed] = Abstain;
            }
            for added in self.labels_that_are(Abstain) {
                let risk = without + self.loads[added] - self.pair_risks[removed * visited.len() + added];
                if let Some(kept) = found.offer(self.ranked, risk, visited) {
                    kept[removed] = Abstain;
                    kept[added] = Relevant;
                }
            }
        }
    }
}

fn pair_risks(distribution: &LabelDistribution, order: &[usize]) -> Vec<f64> {
    let (labels, independent) = (order.len(), &distribution.independent);
    let mut risks = vec![0.0; labels * labels];
    // First the chance in the sets that both labels are relevant, with each label's own on the diagonal.
    let (total, share) = (distribution.total_weight(), distribution.independent_share());
    for (members, weight) in distribution.sets().map(|(members, weight)| (members, weight / total)) {
        for &first in members {
            members.iter().for_each(|&second| risks[first * labels + second] += weight);
        }
    }
    let (mut pass, mut given) = (ForwardBackward::<1>::default(), independent.clone());
    let weights = distribution.coupled().map(Coupled::normalised_weights);
    for (place, &upper) in order.iter().enumerate() {
        // In the other part, the chance that the upper label is irrelevant, and the marginals given that.
        let mut irrelevant = independent.get(upper).map_or(0.0, |p| share * (1.0 - p));
        if let Some(weights) = &weights {
            given.copy_from_slice(independent);
            given[upper] = 0.0;
            irrelevant *= pass.run(given.as_chunks_mut().0, weights)[0];
        }
        for &lower in &order[place + 1..] {
            let in_sets = (risks[lower * labels + lower] - risks[upper * labels + lower]).max(0.0);
            let risk = in_sets + given.get(lower).map_or(0.0, |p| irrelevant * p);
            (risks[upper * labels + lower], risks[lower * labels + upper]) = (risk, risk);
        }
        risks[upper * labels + upper] = 0.0;
    }
    risks
}
