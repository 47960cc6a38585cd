//! Measures that do not separate: a sum over the distributions of tp and fn, without their negligible tails.

use pulp::Simd;

use super::low_rank::Rates;
use super::{BestBySize, dot};
use crate::Confusion;
use crate::measure::Custom;

/// Less likely counts are dropped. Over 2,000 labels that loses under 1e-14 of the probability.
pub(super) const NEGLIGIBLE: f64 = 1e-18;

/// For each n, the distribution of the number of relevant labels among the first n.
#[derive(Clone, Debug, Default)]
pub(super) struct Distributions {
    chances: Vec<f64>,
    /// For each n, the least count that is kept, and where in `chances` the kept ones are.
    spans: Vec<(usize, std::ops::Range<usize>)>,
}

impl Distributions {
    fn fill(&mut self, probabilities: impl Iterator<Item = f64>, negligible: f64) {
        self.chances.clear();
        self.spans.clear();
        self.chances.push(1.0);
        let (mut least, mut span) = (0, 0..1);
        self.spans.push((least, span.clone()));
        for p in probabilities {
            let (start, mut below) = (self.chances.len(), 0.0);
            for index in span {
                let same = self.chances[index];
                self.chances.push(same * (1.0 - p) + below * p);
                below = same;
            }
            self.chances.push(below * p);
            let negligible = |chance: &&f64| **chance < negligible;
            let low = self.chances[start..].iter().take_while(negligible).count();
            let high = self.chances[start..].iter().rev().take_while(negligible).count();
            (least, span) = (least + low, start + low..self.chances.len() - high);
            self.spans.push((least, span.clone()));
        }
    }

    /// The least count that is kept among the first n labels, and the chances from there on.
    #[inline(always)]
    pub(super) fn among(&self, n: usize) -> (usize, &[f64]) {
        let (least, span) = &self.spans[n];
        (*least, &self.chances[span.clone()])
    }
}

/// The distributions of tp for each l, and of fn for each m.
#[derive(Clone, Debug, Default)]
pub(super) struct Ends {
    pub(super) top: Distributions,
    pub(super) bottom: Distributions,
}

impl Ends {
    pub(super) fn fill(&mut self, sorted: &[f64], negligible: f64) {
        self.top.fill(sorted.iter().copied(), negligible);
        self.bottom.fill(sorted.iter().rev().copied(), negligible);
    }

    /// The expectation of a function of tp and fn.
    #[inline(always)]
    pub(super) fn expected(&self, l: usize, m: usize, value: impl Fn(usize, usize) -> f64) -> f64 {
        let ((least_tp, tp_chances), (least_fn, fn_chances)) = (self.top.among(l), self.bottom.among(m));
        let given =
            |tp| (least_fn..).zip(fn_chances).map(|(fn_, chance)| chance * value(tp, fn_)).sum::<f64>();
        (least_tp..).zip(tp_chances).map(|(tp, chance)| chance * given(tp)).sum()
    }
}

/// Any monotone measure: every (l, m) is summed.
#[derive(Clone, Debug)]
pub(super) struct Exhaustive {
    measure: Custom,
    zero: f64,
    ends: Ends,
}

impl Exhaustive {
    pub(super) fn new(measure: Custom, zero: f64) -> Self {
        Self { measure, zero, ends: Ends::default() }
    }

    pub(super) fn search(&mut self, sorted: &[f64], by_size: &mut BestBySize<'_>) {
        self.ends.fill(sorted, NEGLIGIBLE);
        for l in 0..=sorted.len() {
            for m in usize::from(l == 0)..=sorted.len() - l {
                let value = |tp, fn_| self.measure.value(Confusion::new(tp, fn_, l - tp, m - fn_), self.zero);
                by_size.offer(l, m, self.ends.expected(l, m, value));
            }
        }
    }
}

/// G-mean, by branch and bound. E[√(recall·specificity)]² ≤ E[recall]·E[specificity] by Cauchy–Schwarz, and the
/// low-rank tables give that bound for all (l, m). Only the candidates that it does not rule out are summed.
#[derive(Clone, Debug)]
pub(super) struct GMean {
    rates: Rates,
    sum: GMeanSum,
    /// For each size, the value of the candidate with the highest bound.
    floors: Vec<f64>,
}

impl GMean {
    pub(super) fn new(zero: f64, labels: usize) -> Self {
        let roots: Vec<f64> = (0..=labels).map(|count| (count as f64).sqrt()).collect();
        let inverse_roots = roots.iter().map(|&root| if root > 0.0 { 1.0 / root } else { 0.0 }).collect();
        let sum = GMeanSum {
            zero,
            ends: Ends::default(),
            roots,
            inverse_roots,
            by_fn: Vec::new(),
            by_total: Vec::new(),
        };
        Self { rates: Rates::new(zero, labels), sum, floors: vec![0.0; labels + 1] }
    }

    #[inline(always)]
    pub(super) fn search<S: Simd>(&mut self, simd: S, sorted: &[f64], by_size: &mut BestBySize<'_>) {
        let labels = sorted.len();
        self.rates.prepare::<S>(sorted);
        self.sum.ends.fill(sorted, NEGLIGIBLE);
        for l in 0..=labels {
            by_size.offer_ones(
                l,
                self.rates.row(simd, l, labels).map(|(recall, specificity)| recall * specificity),
            );
        }
        for decided in 1..=labels {
            let l = by_size.front[decided];
            self.floors[decided] = self.sum.expected(simd, l, decided - l);
        }
        by_size.clear();
        for l in 0..=labels {
            for (m, (recall, specificity)) in self.rates.row(simd, l, labels).enumerate() {
                // The slack covers the error of the bound.
                if l + m > 0 && recall * specificity * (1.0 + 1e-9) + 1e-15 >= self.floors[l + m].powi(2) {
                    by_size.offer(l, m, self.sum.expected(simd, l, m));
                }
            }
        }
    }
}

/// With s = tp + fn, G-mean is √tp · √tn / √(s·(d − s)), so the inner sum is a dot product.
#[derive(Clone, Debug)]
struct GMeanSum {
    zero: f64,
    ends: Ends,
    roots: Vec<f64>,
    /// 1/√count, but 0 at 0.
    inverse_roots: Vec<f64>,
    by_fn: Vec<f64>,
    by_total: Vec<f64>,
}

impl GMeanSum {
    #[inline(always)]
    fn expected<S: Simd>(&mut self, simd: S, l: usize, m: usize) -> f64 {
        let ((least_tp, tp_chances), (least_fn, fn_chances)) =
            (self.ends.top.among(l), self.ends.bottom.among(m));
        let (decided, least) = (l + m, least_tp + least_fn);
        let most = least + tp_chances.len() + fn_chances.len() - 2;
        self.by_fn.clear();
        self.by_fn
            .extend(fn_chances.iter().zip(self.roots[..=m - least_fn].iter().rev()).map(|(a, b)| a * b));
        self.by_total.clear();
        let irrelevant = self.inverse_roots[..=decided - least].iter().rev();
        self.by_total.extend(self.inverse_roots[least..=most].iter().zip(irrelevant).map(|(a, b)| a * b));
        let mut sum = 0.0;
        for (index, (chance, root)) in tp_chances.iter().zip(&self.roots[least_tp..]).enumerate() {
            sum += chance * root * dot(simd, &self.by_fn, &self.by_total[index..]);
        }
        // Recall is 0/0 if no decided label is relevant, and specificity if all are.
        let undefined = self.zero * self.inverse_roots[decided];
        if least == 0 {
            sum += undefined * self.roots[m] * tp_chances[0] * fn_chances[0];
        }
        if most == decided {
            sum += undefined * self.roots[l] * tp_chances[l - least_tp] * fn_chances[m - least_fn];
        }
        sum
    }
}
