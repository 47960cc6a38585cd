//! Scoring methods on rows that they did not fit.

use demur_core::{Observer, Random, log_loss};
use rayon::prelude::*;

use crate::calibrate::calibrator::{Fitter, Map};
use crate::calibrate::joint::gain_without_scores;
use crate::calibrate::sample::{HeldOut, Sample};
use crate::calibrate::{Candidate, Estimate, Method};
use crate::{Error, LabelDistribution};

const FOLDS: usize = 5;
/// With fewer rows than this, a standard error means nothing.
const MIN_ROWS: usize = 10;
/// No further fold is scored once this many rows are. They tell the methods apart, and each fold costs a whole fit.
const ENOUGH_SCORED_ROWS: usize = 4_000;
/// Of more rows than this, a fold scores or fits a seeded sample. So comparing methods costs the same from there on.
const MAX_ROWS: usize = 8_000;
/// The log-likelihood in a row that a fold's fit may leave ungained, far below what would change the choice.
const TOLERANCE_PER_ROW: f64 = 5e-4;
/// The joint method is by far the slowest, so it is tried against Platt's only where sets repeat enough to save this
/// share of Platt's log-loss. It must save three times as much to be chosen.
const MIN_JOINT_PROMISE: f64 = 0.01;
/// Rows are scored this many at a time, which bounds the memory.
const BLOCK_ROWS: usize = 1_024;

/// The rows of each fold, and how many of the folds are scored.
pub(crate) struct Folds {
    pub(crate) rows: Vec<Vec<usize>>,
    scored: usize,
}

impl Folds {
    /// Deals these rows into folds. `groups` has a number for every held-out row, and equal numbers stay together.
    pub(crate) fn new(rows: &[usize], groups: Option<&[usize]>) -> Self {
        let group = |row: usize| groups.map_or(row, |groups| groups[row]);
        let mut distinct: Vec<usize> = rows.iter().map(|&row| group(row)).collect();
        distinct.sort_unstable();
        distinct.dedup();
        if rows.len() < MIN_ROWS || distinct.len() < 2 {
            return Self { rows: Vec::new(), scored: 0 };
        }
        // Files are often sorted, or repeat with some period.
        let places = Random::new(0, &["calibration folds"]).permutation(distinct.len());
        let mut folds = vec![Vec::new(); FOLDS.min(distinct.len())];
        for &row in rows {
            let index = distinct.partition_point(|&other| other < group(row));
            folds[places[index] % FOLDS].push(row);
        }
        let mut dealt = Self { rows: folds, scored: 0 };
        while dealt.scored < dealt.rows.len() && dealt.scored_rows() < ENOUGH_SCORED_ROWS {
            dealt.scored += 1;
        }
        dealt
    }

    pub(crate) fn scored_rows(&self) -> usize {
        self.rows[..self.scored].iter().map(|rows| rows.len().min(MAX_ROWS)).sum()
    }

    fn all_but(&self, fold: usize) -> Vec<usize> {
        [self.rows[..fold].concat(), self.rows[fold + 1..].concat()].concat()
    }
}

fn bounded_sample(mut rows: Vec<usize>) -> Vec<usize> {
    if rows.len() > MAX_ROWS {
        Random::new(0, &["calibration sample"]).shuffle(&mut rows);
        rows.truncate(MAX_ROWS);
        rows.sort_unstable();
    }
    rows
}

/// Scores each method, of which the first must be [`Method::None`], and [`Method::Joint`] the last.
/// Gives nothing if there are no folds.
pub(crate) fn cross_validate(
    held_out: HeldOut<'_>,
    folds: &Folds,
    methods: &[Method],
    observer: &dyn Observer,
) -> Result<Vec<Candidate>, Error> {
    if folds.scored == 0 {
        return Ok(Vec::new());
    }
    let mut losses = vec![Losses::new(held_out.labels()); methods.len()];
    let platt = methods.iter().position(|&method| method == Method::Platt);
    for fold in 0..folds.scored {
        // The final fit is one more step.
        observer.step("calibrating", fold as f64 / (folds.scored + 1) as f64)?;
        let sample = Sample::new(held_out, &bounded_sample(folds.all_but(fold)));
        let scored = bounded_sample(folds.rows[fold].clone());
        let mut fitter = Fitter::new(&sample, TOLERANCE_PER_ROW * sample.rows() as f64, observer);
        for index in 0..losses.len() {
            if let (0, Method::Joint, Some(platt)) = (fold, methods[index], platt)
                && gain_without_scores(&sample) < MIN_JOINT_PROMISE * losses[platt].per_set().mean
            {
                losses.pop();
                break;
            }
            let map = fitter.fit(methods[index])?;
            for rows in scored.chunks(BLOCK_ROWS) {
                observer.check_cancelled()?;
                losses[index].score(&map, held_out, rows)?;
            }
        }
    }

    let candidate = |(&method, own): (&Method, &Losses)| Candidate {
        method,
        label_log_loss: own.per_label(),
        set_log_loss: own.per_set(),
        gain_over_none: own.gain_over(&losses[0]),
        gain_over_platt: platt.map(|platt| own.gain_over(&losses[platt])),
        by_label: own.labels.iter().map(|label| label.sum / label.known.max(1.0)).collect(),
    };
    Ok(methods.iter().zip(&losses).map(candidate).collect())
}

/// One method's log-losses on the rows that were scored.
#[derive(Clone)]
struct Losses {
    rows: Vec<RowLoss>,
    labels: Vec<CellLosses>,
}

#[derive(Clone, Copy)]
struct RowLoss {
    set: f64,
    cells: CellLosses,
}

/// The log-losses of the marginals in one row or one label.
#[derive(Clone, Copy, Default)]
struct CellLosses {
    sum: f64,
    known: f64,
}

impl CellLosses {
    fn add(&mut self, loss: f64) {
        self.sum += loss;
        self.known += 1.0;
    }
}

/// What a calibrator says of one row.
struct Forecast {
    /// One for each of the row's [cells](HeldOut::cells).
    marginals: Vec<f64>,
    /// The log-loss of the whole set, unless it is the sum of the labels'.
    set_log_loss: Option<f64>,
}

impl Losses {
    fn new(labels: usize) -> Self {
        Self { rows: Vec::new(), labels: vec![CellLosses::default(); labels] }
    }

    fn score(&mut self, map: &Map, held_out: HeldOut<'_>, rows: &[usize]) -> Result<(), Error> {
        let forecasts =
            rows.par_iter().map_with(LabelDistribution::new(held_out.labels()), |distribution, &row| {
                if !map.method().couples_labels() {
                    let marginals = held_out.cells(row).map(|(label, p, _)| map.apply(label, p)).collect();
                    return Ok(Forecast { marginals, set_log_loss: None });
                }
                let marginals = map.marginals(held_out.probabilities.row(row).values(), distribution)?;
                let truth = Vec::from_iter(held_out.truth.row(row).all_values());
                Ok(Forecast { marginals, set_log_loss: Some(distribution.log_loss(&truth)) })
            });
        for (forecast, &row) in forecasts.collect::<Result<Vec<_>, Error>>()?.into_iter().zip(rows) {
            let mut cells = CellLosses::default();
            for ((label, _, truth), &marginal) in held_out.cells(row).zip(&forecast.marginals) {
                if let Some(relevant) = truth {
                    let loss = log_loss(marginal, relevant);
                    cells.add(loss);
                    self.labels[label].add(loss);
                }
            }
            self.rows.push(RowLoss { set: forecast.set_log_loss.unwrap_or(cells.sum), cells });
        }
        Ok(())
    }

    fn per_set(&self) -> Estimate {
        estimate(self.rows.iter().map(|row| row.set))
    }

    /// A ratio of sums over rows, whose standard error is that of its linear approximation.
    fn per_label(&self) -> Estimate {
        let known = estimate(self.rows.iter().map(|row| row.cells.known)).mean;
        let mean = estimate(self.rows.iter().map(|row| row.cells.sum)).mean / known;
        let deviations = self.rows.iter().map(|row| (row.cells.sum - mean * row.cells.known) / known);
        Estimate { mean, standard_error: estimate(deviations).standard_error }
    }

    fn gain_over(&self, other: &Self) -> Estimate {
        estimate(self.rows.iter().zip(&other.rows).map(|(own, other)| other.set - own.set))
    }
}

fn estimate(values: impl ExactSizeIterator<Item = f64> + Clone) -> Estimate {
    let count = values.len() as f64;
    let mean = values.clone().sum::<f64>() / count;
    let variance = values.map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
    Estimate { mean, standard_error: (variance / count).sqrt() }
}
