//! Expected ratios of counts for all (l, m) at once, as a product of two thin matrices.
//!
//! F-beta is (1 + w)·tp/(l·w + tp + fn) with w = β⁻², and recall is the same with w = 0. A double-exponential
//! quadrature gives 1/x = Σⱼ wⱼ·exp(−sⱼ·x) to 1e-13. Since tp and fn are independent, and with tⱼ = exp(−sⱼ),
//!
//! ```text
//! E[F](l, m) = Σⱼ (1 + w)·wⱼ·exp(−sⱼ·l·w) · E[tp·tⱼ^tp] · E[tⱼ^fn]
//! ```
//!
//! The two expectations are a generating function's derivative and a generating function, which grow by one
//! factor per label. One more term, with t = 0, is the chance of 0/0 times its value.

use std::sync::Arc;

use pulp::Simd;

use super::BestBySize;
use crate::lanes::flush;

/// How many values of l share one pass over the matrix of the m side.
pub(super) const BLOCK: usize = 4;
/// How many vectors of m are summed at a time. `BLOCK` × this many sums keep two FMA units busy.
const VECTORS: usize = 2;
/// Terms below this are dropped. Large sⱼ die out as l grows, which saves about a third of the work.
const NEGLIGIBLE: f64 = 1e-20;

#[derive(Debug)]
struct Quadrature {
    /// tⱼ.
    points: Vec<f64>,
    /// 1 − tⱼ, without the cancellation.
    complements: Vec<f64>,
    /// (1 + w)·wⱼ·exp(−sⱼ·l·w), row l after row l − 1.
    weights: Vec<f64>,
}

impl Quadrature {
    fn new(weight: f64, zero: f64, labels: usize) -> Self {
        const STEP: f64 = 0.25;
        let largest = labels as f64 * (1.0 + weight);
        let last = (36.0 * labels as f64).ln();
        let nodes: Vec<(f64, f64)> = (0..)
            .map(|index| -3.6 + STEP * f64::from(index))
            .take_while(|&u| u < last + STEP)
            .map(|u| {
                let s = (u - (-u).exp()).exp() / largest;
                (s, (1.0 + weight) * STEP * s * (1.0 + (-u).exp()))
            })
            .collect();
        let with = |first: f64, rest: &dyn Fn(f64, f64) -> f64| {
            std::iter::once(first).chain(nodes.iter().map(|&(s, w)| rest(s, w))).collect::<Vec<_>>()
        };
        let weights = (0..=labels).flat_map(|l| {
            let offset = l as f64 * weight;
            with(if offset == 0.0 { zero } else { 0.0 }, &|s, w| flush(w * (-s * offset).exp()))
        });
        Self {
            points: with(0.0, &|s, _| (-s).exp()),
            complements: with(1.0, &|s, _| -(-s).exp_m1()),
            weights: weights.collect(),
        }
    }
}

/// One of the two matrices. Its rows are stored in panels, interleaved, so that the product reads it in order.
#[derive(Clone, Debug, Default)]
struct Factor {
    panels: Vec<f64>,
    /// E[tⱼ^n], where n counts the events so far.
    generating: Vec<f64>,
    /// E[n·tⱼ^n].
    derivative: Vec<f64>,
}

impl Factor {
    /// Row i describes the first i of these independent events. `numerator` chooses the derivative.
    #[inline(always)]
    fn fill(
        &mut self,
        quadrature: &Quadrature,
        chances: impl ExactSizeIterator<Item = f64>,
        numerator: bool,
        panel_rows: usize,
    ) {
        let terms = quadrature.points.len();
        self.panels.resize((chances.len() + 1).next_multiple_of(panel_rows) * terms, 0.0);
        self.generating.clear();
        self.generating.resize(terms, 1.0);
        self.derivative.clear();
        self.derivative.resize(terms, 0.0);
        // At t = 0 the recurrence then gives P(n = 0) on either side, as the term for 0/0 needs.
        self.derivative[0] = 1.0;
        for (row, p) in std::iter::once(0.0).chain(chances).enumerate() {
            let nodes = quadrature.points.iter().zip(&quadrature.complements);
            for ((value, derivative), (t, complement)) in
                self.generating.iter_mut().zip(&mut self.derivative).zip(nodes)
            {
                let factor = 1.0 - p * complement;
                *derivative = flush(*derivative * factor + *value * p * t);
                *value = flush(*value * factor);
            }
            let panel = &mut self.panels[row / panel_rows * panel_rows * terms..];
            let values = if numerator { &self.derivative } else { &self.generating };
            for (slots, value) in panel.chunks_exact_mut(panel_rows).zip(values) {
                slots[row % panel_rows] = *value;
            }
        }
    }
}

/// The table of one ratio, a block of l at a time.
#[derive(Clone, Debug)]
pub(super) struct Ratio {
    quadrature: Arc<Quadrature>,
    /// Whether this is tn/(tn + fp), which counts irrelevant labels and has its numerator on the m side.
    mirrored: bool,
    top: Factor,
    bottom: Factor,
    /// The present block's rows, each `stride` long.
    rows: Vec<f64>,
    stride: usize,
}

impl Ratio {
    pub(super) fn f_beta(beta: f64, zero: f64, labels: usize) -> Self {
        Self::new(Arc::new(Quadrature::new(beta.powi(-2), zero, labels)), false)
    }

    fn new(quadrature: Arc<Quadrature>, mirrored: bool) -> Self {
        Self {
            quadrature,
            mirrored,
            top: Factor::default(),
            bottom: Factor::default(),
            rows: Vec::new(),
            stride: 0,
        }
    }

    #[inline(always)]
    pub(super) fn search<S: Simd>(&mut self, simd: S, sorted: &[f64], by_size: &mut BestBySize<'_>) {
        self.prepare::<S>(sorted);
        for l in 0..=sorted.len() {
            by_size.offer_ones(l, self.row(simd, l, sorted.len()).iter().copied());
        }
    }

    #[inline(always)]
    fn prepare<S: Simd>(&mut self, sorted: &[f64]) {
        let (mirrored, width) = (self.mirrored, VECTORS * S::F64_LANES);
        let chances = sorted.iter().map(|&p| if mirrored { 1.0 - p } else { p });
        self.top.fill(&self.quadrature, chances.clone(), !mirrored, BLOCK);
        self.bottom.fill(&self.quadrature, chances.rev(), mirrored, width);
        let terms = self.quadrature.points.len();
        let blocks = self.top.panels.as_chunks_mut::<BLOCK>().0.chunks_exact_mut(terms);
        for (block, weights) in blocks.zip(self.quadrature.weights.chunks(BLOCK * terms)) {
            for (row, weights) in weights.chunks_exact(terms).enumerate() {
                block.iter_mut().zip(weights).for_each(|(slots, weight)| slots[row] *= weight);
            }
        }
        self.stride = (sorted.len() + 1).next_multiple_of(width);
        self.rows.resize(BLOCK * self.stride, 0.0);
    }

    /// The expected ratio for m = 0…K − l. Calls must go through l = 0, 1, … in order.
    #[inline(always)]
    fn row<S: Simd>(&mut self, simd: S, l: usize, labels: usize) -> &[f64] {
        let columns = labels - l + 1;
        if l.is_multiple_of(BLOCK) {
            self.multiply(simd, l, columns);
        }
        &self.rows[l % BLOCK * self.stride..][..columns]
    }

    #[inline(always)]
    fn multiply<S: Simd>(&mut self, simd: S, first: usize, columns: usize) {
        let (terms, width) = (self.quadrature.points.len(), VECTORS * S::F64_LANES);
        let top = self.top.panels[first * terms..][..BLOCK * terms].as_chunks::<BLOCK>().0;
        let active =
            top.iter().rposition(|term| term.iter().any(|&a| a > NEGLIGIBLE)).map_or(0, |last| last + 1);
        for (index, panel) in
            self.bottom.panels.chunks_exact(width * terms).take(columns.div_ceil(width)).enumerate()
        {
            let mut sums = [[simd.splat_f64s(0.0); VECTORS]; BLOCK];
            for (a, b) in top[..active].iter().zip(S::as_simd_f64s(panel).0.as_chunks::<VECTORS>().0) {
                for row in 0..BLOCK {
                    for vector in 0..VECTORS {
                        sums[row][vector] =
                            simd.mul_add_e_f64s(simd.splat_f64s(a[row]), b[vector], sums[row][vector]);
                    }
                }
            }
            for (row, sums) in sums.iter().enumerate() {
                let target = &mut self.rows[row * self.stride + index * width..][..width];
                S::as_mut_simd_f64s(target).0.copy_from_slice(sums);
            }
        }
    }
}

/// The tables of recall and specificity, side by side.
#[derive(Clone, Debug)]
pub(super) struct Rates(Box<[Ratio; 2]>);

impl Rates {
    pub(super) fn new(zero: f64, labels: usize) -> Self {
        let quadrature = Arc::new(Quadrature::new(0.0, zero, labels));
        Self(Box::new([false, true].map(|mirrored| Ratio::new(Arc::clone(&quadrature), mirrored))))
    }

    /// Informedness.
    #[inline(always)]
    pub(super) fn search_mean<S: Simd>(&mut self, simd: S, sorted: &[f64], by_size: &mut BestBySize<'_>) {
        self.prepare::<S>(sorted);
        for l in 0..=sorted.len() {
            let rates = self.row(simd, l, sorted.len());
            by_size.offer_ones(l, rates.map(|(recall, specificity)| (recall + specificity) / 2.0));
        }
    }

    #[inline(always)]
    pub(super) fn prepare<S: Simd>(&mut self, sorted: &[f64]) {
        for ratio in self.0.iter_mut() {
            ratio.prepare::<S>(sorted);
        }
    }

    /// Expected recall and specificity for m = 0…K − l. Calls must go through l = 0, 1, … in order.
    #[inline(always)]
    pub(super) fn row<S: Simd>(
        &mut self,
        simd: S,
        l: usize,
        labels: usize,
    ) -> impl Iterator<Item = (&f64, &f64)> {
        let [recall, specificity] = &mut *self.0;
        recall.row(simd, l, labels).iter().zip(specificity.row(simd, l, labels))
    }
}
