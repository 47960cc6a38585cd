//! The exact profile of independent labels, by whichever algorithm suits the loss.

use super::{BestBySize, RiskProfile, Sorter, cubic, low_rank, quadratic, sorted, tails};
use crate::Loss;
use crate::loss::Kind;
use crate::measure::Measure;

/// From this many labels on, the low-rank table beats the cubic programme. `cargo bench -- crossover` measures it.
const LOW_RANK_FROM: usize = 18;

/// How the profile of an F-measure is computed. The results agree to 1e-12; other losses have one algorithm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Algorithm {
    /// Whichever is faster for the number of labels.
    #[default]
    Fastest,
    /// The paper's dynamic programme, in O(K³).
    Cubic,
    /// A product of two K × M matrices, with M between 30 and 70, in O(K²·M).
    LowRank,
}

/// The working memory for one loss and one number of labels.
#[derive(Clone, Debug)]
pub(crate) struct IndependentSolver {
    sorter: Sorter,
    /// The row's probabilities from high to low.
    sorted: Vec<f64>,
    table: Option<Table>,
    vectors: pulp::Arch,
}

/// The ways to search all (l, m), for the measures that need it.
#[derive(Clone, Debug)]
enum Table {
    Cubic(cubic::FBeta),
    LowRank(low_rank::Ratio),
    Jaccard(quadratic::Jaccard),
    Markedness { zero: f64 },
    Informedness(low_rank::Rates),
    GMean(Box<tails::GMean>),
    Custom(tails::Exhaustive),
}

impl IndependentSolver {
    pub(crate) fn new(loss: &Loss, labels: usize, algorithm: Algorithm) -> Self {
        let cubic =
            algorithm == Algorithm::Cubic || (algorithm == Algorithm::Fastest && labels < LOW_RANK_FROM);
        let table = match &loss.kind {
            Kind::Measure(measure, zero_division) => {
                Table::new(measure, zero_division.value(), labels, cubic)
            }
            _ => None,
        };
        Self { sorter: Sorter::default(), sorted: Vec::new(), table, vectors: pulp::Arch::new() }
    }

    /// Whether a row takes quadratic time or more.
    pub(crate) fn has_table(&self) -> bool {
        self.table.is_some()
    }

    /// Puts the labels in order from the highest probability to the lowest.
    pub(crate) fn sort(&mut self, probabilities: &[f64], order: &mut Vec<usize>) {
        order.clear();
        order.extend(self.sorter.ascending(probabilities.iter().map(|p| -p)));
    }

    pub(crate) fn solve(&mut self, probabilities: &[f64], profile: &mut RiskProfile) {
        let RiskProfile { loss, order, risks, front, listed } = profile;
        listed.clear();
        let mut by_size = BestBySize { values: risks, front };
        if let Kind::Hamming(_) | Kind::Subset = loss.kind {
            sorted::by_certainty(loss, probabilities, &mut self.sorter, order, by_size);
            return;
        }
        self.sort(probabilities, order);
        self.sorted.clear();
        self.sorted.extend(order.iter().map(|&label| probabilities[label]));
        match (&loss.kind, &mut self.table) {
            (_, Some(table)) => self.vectors.dispatch(TableSearch { table, sorted: &self.sorted, by_size }),
            (Kind::Measure(measure, zero_division), None) => {
                sorted::one_sided(measure, zero_division.value(), &self.sorted, &mut by_size);
            }
            _ => sorted::rank(&self.sorted, by_size),
        }
    }
}

impl Table {
    fn new(measure: &Measure, zero: f64, labels: usize, cubic: bool) -> Option<Self> {
        Some(match measure {
            Measure::FBeta(beta) if cubic => Self::Cubic(cubic::FBeta::new(*beta, zero, labels)),
            Measure::FBeta(beta) => Self::LowRank(low_rank::Ratio::f_beta(*beta, zero, labels)),
            Measure::Jaccard => Self::Jaccard(quadratic::Jaccard::new(zero, labels)),
            Measure::Markedness => Self::Markedness { zero },
            Measure::Informedness => Self::Informedness(low_rank::Rates::new(zero, labels)),
            Measure::GMean => Self::GMean(Box::new(tails::GMean::new(zero, labels))),
            Measure::Custom(custom) => Self::Custom(tails::Exhaustive::new(custom.clone(), zero)),
            Measure::Recall | Measure::Specificity | Measure::Precision | Measure::Npv => return None,
        })
    }
}

/// One row's search. All that it calls is inlined, so that it is compiled once for each instruction set.
struct TableSearch<'a> {
    table: &'a mut Table,
    sorted: &'a [f64],
    by_size: BestBySize<'a>,
}

impl pulp::WithSimd for TableSearch<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, simd: S) {
        let Self { table, sorted, mut by_size } = self;
        by_size.clear();
        match table {
            Table::Cubic(table) => table.search(simd, sorted, &mut by_size),
            Table::LowRank(table) => table.search(simd, sorted, &mut by_size),
            Table::Jaccard(table) => table.search(sorted, &mut by_size),
            Table::Markedness { zero } => quadratic::markedness(*zero, sorted, &mut by_size),
            Table::Informedness(table) => table.search_mean(simd, sorted, &mut by_size),
            Table::GMean(table) => table.search(simd, sorted, &mut by_size),
            Table::Custom(table) => table.search(sorted, &mut by_size),
        }
        by_size.finish();
    }
}
