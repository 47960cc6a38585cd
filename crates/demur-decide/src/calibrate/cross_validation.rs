//! Scoring methods on rows that they did not fit.

use std::cell::LazyCell;

use demur_core::{Observer, Random, log_loss};
use rayon::prelude::*;

use crate::Error;
use crate::calibrate::calibrator::Map;
use crate::calibrate::clip::Clip;
use crate::calibrate::joint::Joint;
use crate::calibrate::likelihood::Forecasts;
use crate::calibrate::platt::Platt;
use crate::calibrate::sample::{HeldOut, Sample};
use crate::calibrate::{Candidate, Estimate, Method};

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
    let blank = Losses {
        rows: Vec::new(),
        sets: Vec::new(),
        labels: vec![CellLosses::default(); held_out.truth.ncols()],
    };
    let mut losses = vec![blank; methods.len()];
    let platt = methods.iter().position(|&method| method == Method::Platt);
    for fold in 0..folds.scored {
        // The final fit is one more step.
        observer.step("calibrating", fold as f64 / (folds.scored + 1) as f64)?;
        let others = [folds.rows[..fold].concat(), folds.rows[fold + 1..].concat()].concat();
        let (sample, scored) =
            (Sample::new(held_out, &bounded_sample(others), None), bounded_sample(folds.rows[fold].clone()));
        let platt_fit = LazyCell::new(|| Platt::fit(&sample, observer));
        for index in 0..losses.len() {
            if let (0, Method::Joint, Some(platt)) = (fold, methods[index], platt)
                && Joint::start(&sample, &(*platt_fit).clone()?).gain_without_scores(&sample)
                    < MIN_JOINT_PROMISE * estimate(&losses[platt].sets).mean
            {
                losses.pop();
                break;
            }
            let tolerance = TOLERANCE_PER_ROW * sample.rows as f64;
            let (map, _) = Map::fit(methods[index], &sample, || (*platt_fit).clone(), tolerance, observer)?;
            for rows in scored.chunks(BLOCK_ROWS) {
                observer.check_cancelled()?;
                losses[index].score(&map, sample.clip, held_out, rows);
            }
        }
    }

    let candidate = |(&method, own): (&Method, &Losses)| Candidate {
        method,
        label_log_loss: own.per_label(),
        set_log_loss: estimate(&own.sets),
        gain_over_none: own.gain_over(&losses[0]),
        gain_over_platt: platt.map(|platt| own.gain_over(&losses[platt])),
        by_label: own.labels.iter().map(|label| label.sum / label.known.max(1.0)).collect(),
    };
    Ok(methods.iter().zip(&losses).map(candidate).collect())
}

/// One method's log-losses on the rows that were scored.
#[derive(Clone)]
struct Losses {
    /// Each row's, of its whole label set.
    sets: Vec<f64>,
    rows: Vec<CellLosses>,
    labels: Vec<CellLosses>,
}

/// The log-losses of the marginals in one row or one label.
#[derive(Clone, Copy, Default)]
struct CellLosses {
    sum: f64,
    known: f64,
}

impl Losses {
    fn score(&mut self, map: &Map, clip: Clip, held_out: HeldOut<'_>, rows: &[usize]) {
        let label_by_label = |rows: &[usize]| {
            let cells = rows.iter().flat_map(|&row| held_out.cells(row));
            Forecasts {
                marginals: cells.map(|(label, p, _)| map.apply(label, p)).collect(),
                set_losses: Vec::new(),
            }
        };
        let forecasts = match map {
            Map::Joint(joint) => joint.forecasts(&Sample::new(held_out, rows, Some(clip))),
            Map::Count(count) => count.forecasts(&Sample::new(held_out, rows, Some(clip))),
            _ => rows.par_chunks(64).map(label_by_label).collect(),
        };
        let mut marginals = forecasts.iter().flat_map(|part| &part.marginals);
        let mut set_losses = forecasts.iter().flat_map(|part| &part.set_losses);
        for &row in rows {
            let mut in_row = CellLosses::default();
            for ((label, _, truth), &marginal) in held_out.cells(row).zip(&mut marginals) {
                let Some(loss) = truth.map(|relevant| log_loss(marginal, relevant)) else { continue };
                for cells in [&mut in_row, &mut self.labels[label]] {
                    cells.sum += loss;
                    cells.known += 1.0;
                }
            }
            self.sets.push(*set_losses.next().unwrap_or(&in_row.sum));
            self.rows.push(in_row);
        }
    }

    /// A ratio of sums over rows, whose standard error is that of its linear approximation.
    fn per_label(&self) -> Estimate {
        let (sums, known): (Vec<_>, Vec<_>) = self.rows.iter().map(|row| (row.sum, row.known)).unzip();
        let known = estimate(&known).mean;
        let mean = estimate(&sums).mean / known;
        let deviations: Vec<_> = self.rows.iter().map(|row| (row.sum - mean * row.known) / known).collect();
        Estimate { mean, ..estimate(&deviations) }
    }

    fn gain_over(&self, other: &Self) -> Estimate {
        estimate(&Vec::from_iter(self.sets.iter().zip(&other.sets).map(|(own, other)| other - own)))
    }
}

fn estimate(values: &[f64]) -> Estimate {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
    Estimate { mean, standard_error: (variance / count).sqrt() }
}
