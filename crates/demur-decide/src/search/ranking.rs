//! The search for rank loss.
//!
//! Putting i above j risks P(yᵢ = 0, yⱼ = 1), and the other order risks pᵢ − pⱼ more. So whichever labels are ranked,
//! their best order is that of the marginals, and what is searched for is the d labels whose pairs risk the least.

use super::found::Found;
use crate::Decision::{self, Abstain, Relevant};
use crate::LabelDistribution;
use crate::coupling::ForwardBackward;

#[derive(Clone, Debug, Default)]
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
    pub(super) fn run(&mut self, distribution: &LabelDistribution, order: &[usize], found: &mut Found) {
        self.fill_pair_risks(distribution, order);
        self.seed_from_ends(order, found);
        self.seed_by_removal(found);
        self.seed_by_growth(found);
        let mut visited = self.decisions.clone();
        while found.next_visit(&mut visited).is_some() {
            self.visit(&visited, found);
        }
    }

    fn fill_pair_risks(&mut self, distribution: &LabelDistribution, order: &[usize]) {
        let (labels, total) = (order.len(), distribution.total_weight());
        self.pair_risks.clear();
        self.pair_risks.resize(labels * labels, 0.0);
        self.decisions.resize(labels, Abstain);
        self.loads.resize(labels, 0.0);
        if let Some(coupled) = distribution.coupled() {
            let mut pass = ForwardBackward::<1>::default();
            let [total] = pass.run(coupled.chances.to_vec().as_chunks_mut().0, coupled.weights);
            for (place, &upper) in order.iter().enumerate() {
                // The marginals given that the upper label is irrelevant.
                self.loads.copy_from_slice(coupled.chances);
                self.loads[upper] = 0.0;
                let [given_total] = pass.run(self.loads.as_chunks_mut().0, coupled.weights);
                for &lower in &order[place + 1..] {
                    let risk = (1.0 - coupled.chances[upper]) * given_total / total * self.loads[lower];
                    self.pair_risks[upper * labels + lower] = risk;
                    self.pair_risks[lower * labels + upper] = risk;
                }
            }
            return;
        }
        // First the chance in the sets that both labels are relevant, with each label's own on the diagonal.
        for (members, weight) in distribution.sets() {
            let weight = weight / total;
            for &first in members {
                for &second in members {
                    self.pair_risks[first * labels + second] += weight;
                }
            }
        }
        let (share, independent) = (distribution.independent_share(), &distribution.independent);
        for (place, &lower) in order.iter().enumerate() {
            let relevant = std::mem::take(&mut self.pair_risks[lower * labels + lower]);
            for &upper in &order[..place] {
                let mut risk = (relevant - self.pair_risks[upper * labels + lower]).max(0.0);
                if share > 0.0 {
                    risk += share * (1.0 - independent[upper]) * independent[lower];
                }
                self.pair_risks[upper * labels + lower] = risk;
                self.pair_risks[lower * labels + upper] = risk;
            }
        }
    }

    fn clear(&mut self) {
        self.decisions.fill(Abstain);
        self.loads.fill(0.0);
        self.ranked = 0;
        self.risk = 0.0;
    }

    fn add(&mut self, label: usize) {
        self.decisions[label] = Relevant;
        self.ranked += 1;
        self.risk += self.loads[label];
        let pairs = &self.pair_risks[label * self.decisions.len()..];
        for (load, pair) in self.loads.iter_mut().zip(pairs) {
            *load += pair;
        }
    }

    fn remove(&mut self, label: usize) {
        self.decisions[label] = Abstain;
        self.ranked -= 1;
        self.risk -= self.loads[label];
        let pairs = &self.pair_risks[label * self.decisions.len()..];
        for (load, pair) in self.loads.iter_mut().zip(pairs) {
            *load -= pair;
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
                self.add(label);
            }
            for &label in order[top..].iter().rev() {
                self.add(label);
                self.offer(found);
            }
        }
    }

    /// From all labels, takes out the most expensive one again and again.
    fn seed_by_removal(&mut self, found: &mut Found) {
        self.clear();
        for label in 0..self.decisions.len() {
            self.add(label);
        }
        while let Some(label) =
            self.labels_that_are(Relevant).max_by(|&a, &b| self.loads[a].total_cmp(&self.loads[b]))
        {
            self.remove(label);
            self.offer(found);
        }
    }

    /// From each label in turn, adds the cheapest one again and again.
    fn seed_by_growth(&mut self, found: &mut Found) {
        for first in 0..self.decisions.len() {
            self.clear();
            self.add(first);
            while let Some(label) =
                self.labels_that_are(Abstain).min_by(|&a, &b| self.loads[a].total_cmp(&self.loads[b]))
            {
                self.add(label);
                self.offer(found);
            }
        }
    }

    /// Offers the ranking with one label more, one fewer, or one exchanged for another.
    fn visit(&mut self, visited: &[Decision], found: &mut Found) {
        self.clear();
        for (label, decision) in visited.iter().enumerate() {
            if decision.is_decided() {
                self.add(label);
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
