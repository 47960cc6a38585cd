//! Risk profiles: for each number d of decided labels, the best prediction and its expected base loss.
//!
//! Under label independence every loss here has a best prediction of one shape (Nguyen and Hüllermeier, Lemmas 1
//! and 3): with the labels in a suitable order, it decides the first l and the last m = d − l. So a profile is an
//! order, and a risk and an l for each d.

mod cubic;
mod frontier;
mod low_rank;
mod quadratic;
mod sorted;
mod tails;

use std::borrow::Cow;

use ndarray::ArrayView2;

use self::frontier::Frontier;
pub(crate) use self::sorted::Sorter;
use crate::loss::Kind;
use crate::measure::Measure;
use crate::penalty::Charges;
use crate::{Answer, Error, Loss, Outlook, Penalty, Prediction, TIE};

/// From this many labels on, the low-rank table beats the cubic programme. `cargo bench -- crossover` measures it.
const LOW_RANK_FROM: usize = 18;

/// How the profile of an F-measure is computed. The results agree to 1e-12; other losses have one algorithm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Algorithm {
    /// Whichever is faster for the number of labels.
    #[default]
    Fastest,
    /// The paper's dynamic programme, in O(K³).
    Cubic,
    /// A product of two K × M matrices, with M between 30 and 70, in O(K²·M).
    LowRank,
}

/// For one row and one loss, the least expected base loss with exactly d labels decided, for d = 0…K.
///
/// It does not depend on the penalty, so one profile answers every penalty and cost in O(K) each.
#[derive(Clone, Debug)]
pub struct RiskProfile {
    loss: Loss,
    pub(crate) order: Vec<usize>,
    /// Infinite where d is not allowed.
    pub(crate) risks: Vec<f64>,
    /// For each d, how many of the decided labels come from the front of `order`. In a labelling they get 1.
    pub(crate) front: Vec<usize>,
}

impl RiskProfile {
    /// The risk for each d from 0 to K. It is infinite where d is not allowed: a ranking of one label.
    pub fn risks(&self) -> &[f64] {
        &self.risks
    }

    /// The best prediction that decides exactly this many labels, if there is one.
    pub fn answers(&self, decided: usize) -> Option<Vec<Answer>> {
        self.risks.get(decided).filter(|risk| risk.is_finite())?;
        let mut answers = vec![Answer::Abstain; self.order.len()];
        self.write(decided, &mut answers);
        Some(answers)
    }

    /// The prediction with the least expected generalised loss. Ties go to deciding more labels.
    ///
    /// A penalty with costs per label is refused, since it matters there which labels are left out and not only
    /// how many. [`Decider`](crate::Decider) takes it.
    pub fn best(&self, penalty: &Penalty) -> Result<Prediction, Error> {
        let Charges::ByCount(charges) = penalty.charges(&self.loss, self.order.len())? else {
            return Err(Error::setting("a risk profile's penalty", "per label", "a function of the count"));
        };
        let mut prediction = Prediction::blank(self.order.len());
        prediction.outlook = self.decide_into(&charges, &mut prediction.answers, &mut prediction.forced);
        Ok(prediction)
    }

    pub(crate) fn decide_into(
        &self,
        charges: &[f64],
        answers: &mut [Answer],
        forced: &mut [Answer],
    ) -> Outlook {
        let (labels, decided) = (self.order.len(), best_size(&self.risks, charges, 1.0));
        self.write(decided, answers);
        self.write(labels, forced);
        Outlook {
            abstained: labels - decided,
            expected_loss: self.risks[decided] + charges[decided],
            avoided_loss: self.risks[labels] - self.risks[decided],
        }
    }

    fn write(&self, decided: usize, answers: &mut [Answer]) {
        let front = self.front[decided];
        let back = self.order.len() - (decided - front);
        answers.fill(Answer::Abstain);
        for (place, &label) in self.order[..front].iter().chain(&self.order[back..]).enumerate() {
            answers[label] = if self.loss.is_rank() {
                Answer::Position(place as u32 + 1)
            } else {
                Answer::Label(place < front)
            };
        }
    }
}

/// The last index at which risk + charge·scale is tied with the least such total.
#[inline]
pub(crate) fn best_size(risks: &[f64], charges: &[f64], scale: f64) -> usize {
    // Four running minima, because the compiler may not reorder a floating-point reduction itself.
    let lesser = |a: f64, b: f64| if b < a { b } else { a };
    let ((risk_blocks, risk_rest), (charge_blocks, charge_rest)) =
        (risks.as_chunks::<4>(), charges.as_chunks::<4>());
    let mut least = [f64::INFINITY; 4];
    for (risks, charges) in risk_blocks.iter().zip(charge_blocks) {
        least = std::array::from_fn(|lane| lesser(least[lane], risks[lane] + charges[lane] * scale));
    }
    let rest = risk_rest.iter().zip(charge_rest).map(|(risk, charge)| risk + charge * scale);
    let tied = rest.fold(lesser(lesser(least[0], least[1]), lesser(least[2], least[3])), lesser) + TIE;
    risks.iter().zip(charges).rposition(|(risk, charge)| risk + charge * scale <= tied).unwrap_or(0)
}

/// Computes risk profiles for one loss and one number of labels. It keeps its working memory from row to row;
/// clone it for each thread.
///
/// ```
/// use demur_decide::{Cost, Loss, Penalty, Profiler};
///
/// let mut profiler = Profiler::new(&Loss::RANK, 4)?;
/// let profile = profiler.profile(&[0.9, 0.8, 0.7, 0.3])?;
/// assert!((profile.risks()[4] - 0.47).abs() < 1e-12);
/// assert_eq!(profile.best(&Penalty::sep(Cost::new(0.03)?))?.to_string(), "1 ? ? 2");
/// assert_eq!(profile.best(&Penalty::sep(Cost::new(0.2)?))?.to_string(), "1 2 ? 3");
/// # Ok::<(), demur_decide::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Profiler {
    profile: RiskProfile,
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
    Markedness(quadratic::Markedness),
    Informedness(low_rank::Rates),
    GMean(Box<tails::GMean>),
    Custom(tails::Exhaustive),
}

impl Profiler {
    /// Checks the loss against the number of labels.
    pub fn new(loss: &Loss, labels: usize) -> Result<Self, Error> {
        Self::with_algorithm(loss, labels, Algorithm::Fastest)
    }

    /// The same with a chosen algorithm, to compare them.
    pub fn with_algorithm(loss: &Loss, labels: usize, algorithm: Algorithm) -> Result<Self, Error> {
        loss.check(labels)?;
        let cubic =
            algorithm == Algorithm::Cubic || (algorithm == Algorithm::Fastest && labels < LOW_RANK_FROM);
        let table = match &loss.kind {
            Kind::Measure(measure, zero_division) => {
                Table::new(measure, zero_division.value(), labels, cubic)
            }
            _ => None,
        };
        let (risks, front) = (vec![0.0; labels + 1], vec![0; labels + 1]);
        let profile = RiskProfile { loss: loss.clone(), order: vec![0; labels], risks, front };
        Ok(Self { profile, sorter: Sorter::default(), sorted: Vec::new(), table, vectors: pulp::Arch::new() })
    }

    /// The profile of one row, given each label's probability of being relevant.
    pub fn profile(&mut self, probabilities: &[f64]) -> Result<&RiskProfile, Error> {
        self.check(probabilities)?;
        Ok(self.solve(probabilities))
    }

    /// The profile of a row that has been checked.
    pub(crate) fn solve(&mut self, probabilities: &[f64]) -> &RiskProfile {
        let RiskProfile { loss, order, risks, front } = &mut self.profile;
        let mut frontier = Frontier { values: risks, front };
        if let Kind::Hamming(_) | Kind::Subset = loss.kind {
            sorted::by_certainty(loss, probabilities, &mut self.sorter, order, frontier);
            return &self.profile;
        }
        order.clear();
        order.extend(self.sorter.ascending(probabilities.iter().map(|p| -p)));
        self.sorted.clear();
        self.sorted.extend(order.iter().map(|&label| probabilities[label]));
        match (&loss.kind, &mut self.table) {
            (_, Some(table)) => self.vectors.dispatch(Search { table, sorted: &self.sorted, frontier }),
            (Kind::Measure(measure, zero_division), None) => {
                sorted::one_sided(measure, zero_division.value(), &self.sorted, &mut frontier);
            }
            _ => sorted::rank(&self.sorted, frontier),
        }
        &self.profile
    }

    pub(crate) fn loss(&self) -> &Loss {
        &self.profile.loss
    }

    pub(crate) fn sort_buffer(&mut self) -> &mut Sorter {
        &mut self.sorter
    }

    /// How many rows are worth handing to another thread. It depends on the loss and K alone, so sums that are
    /// taken task by task do not depend on the threads.
    pub(crate) fn rows_per_task(&self) -> usize {
        let labels = self.profile.order.len();
        let work = if self.table.is_some() { labels * labels.div_ceil(16) } else { labels };
        (16_384 / work).clamp(1, 512)
    }

    pub(crate) fn check(&self, probabilities: &[f64]) -> Result<(), Error> {
        Error::check_count("probabilities in a row", self.profile.order.len(), probabilities.len())?;
        Error::check_probabilities(0, probabilities)
    }

    /// Checks a matrix of probabilities, and gives its rows one after another.
    pub(crate) fn check_rows<'a>(&self, probabilities: ArrayView2<'a, f64>) -> Result<Cow<'a, [f64]>, Error> {
        let labels = self.profile.order.len();
        Error::check_count("probabilities in a row", labels, probabilities.ncols())?;
        let values = row_major(probabilities);
        values
            .chunks(labels)
            .enumerate()
            .try_for_each(|(row, values)| Error::check_probabilities(row, values))?;
        Ok(values)
    }
}

pub(crate) fn row_major<T: Clone>(matrix: ArrayView2<'_, T>) -> Cow<'_, [T]> {
    matrix.to_slice().map_or_else(|| matrix.iter().cloned().collect(), Cow::Borrowed)
}

impl Table {
    fn new(measure: &Measure, zero: f64, labels: usize, cubic: bool) -> Option<Self> {
        Some(match measure {
            Measure::FBeta(beta) if cubic => Self::Cubic(cubic::FBeta::new(*beta, zero, labels)),
            Measure::FBeta(beta) => Self::LowRank(low_rank::Ratio::f_beta(*beta, zero, labels)),
            Measure::Jaccard => Self::Jaccard(quadratic::Jaccard::new(zero, labels)),
            Measure::Markedness => Self::Markedness(quadratic::Markedness::new(zero, labels)),
            Measure::Informedness => Self::Informedness(low_rank::Rates::new(zero, labels)),
            Measure::GMean => Self::GMean(Box::new(tails::GMean::new(zero, labels))),
            Measure::Custom(custom) => Self::Custom(tails::Exhaustive::new(custom.clone(), zero)),
            Measure::Recall | Measure::Specificity | Measure::Precision | Measure::Npv => return None,
        })
    }
}

/// One row's search. All that it calls is inlined, so that it is compiled once for each instruction set.
struct Search<'a> {
    table: &'a mut Table,
    sorted: &'a [f64],
    frontier: Frontier<'a>,
}

impl pulp::WithSimd for Search<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, simd: S) {
        let Self { table, sorted, mut frontier } = self;
        frontier.clear();
        match table {
            Table::Cubic(table) => table.search(simd, sorted, &mut frontier),
            Table::LowRank(table) => table.search(simd, sorted, &mut frontier),
            Table::Jaccard(table) => table.search(sorted, &mut frontier),
            Table::Markedness(table) => table.search(sorted, &mut frontier),
            Table::Informedness(table) => table.search_mean(simd, sorted, &mut frontier),
            Table::GMean(table) => table.search(simd, sorted, &mut frontier),
            Table::Custom(table) => table.search(sorted, &mut frontier),
        }
        frontier.finish();
    }
}

/// Σ aᵢ·bᵢ over the length of `a`.
#[inline(always)]
fn dot<S: pulp::Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let ((a_vectors, _), (b_vectors, _)) = (S::as_simd_f64s(a), S::as_simd_f64s(&b[..a.len()]));
    let (a_blocks, b_blocks) = (a_vectors.as_chunks::<4>(), b_vectors.as_chunks::<4>());
    let mut sums = [simd.splat_f64s(0.0); 4];
    for (a, b) in a_blocks.0.iter().zip(b_blocks.0) {
        for lane in 0..4 {
            sums[lane] = simd.mul_add_e_f64s(a[lane], b[lane], sums[lane]);
        }
    }
    let mut sum = simd.add_f64s(simd.add_f64s(sums[0], sums[1]), simd.add_f64s(sums[2], sums[3]));
    for (&a, &b) in a_blocks.1.iter().zip(b_blocks.1) {
        sum = simd.mul_add_e_f64s(a, b, sum);
    }
    let done = a_vectors.len() * S::F64_LANES;
    a[done..].iter().zip(&b[done..]).fold(simd.reduce_sum_f64s(sum), |sum, (a, b)| sum + a * b)
}

/// Zero for what is too small to matter. Subnormal numbers, which long products end in, are very slow.
#[inline(always)]
fn flush(value: f64) -> f64 {
    if value < 1e-100 { 0.0 } else { value }
}
