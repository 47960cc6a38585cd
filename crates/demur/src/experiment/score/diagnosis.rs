//! Why abstention is behind a baseline: scoring the out-of-fold probabilities again tells.
//!
//! If recalibrating closes the gap, the cause is miscalibration. If only the joint calibrator does, it is dependence
//! between the labels. Labels drawn from the probabilities have neither fault, and show what chance alone does.

use std::collections::HashMap;

use demur_core::{Observer, Random, Silent};
use demur_decide::calibrate::{Calibrator, CalibratorParams, Method};
use demur_decide::{LabelDistribution, Sweep};
use demur_report::tables::{DiagnosisRow, PointKey, RuleName, SummaryRow};
use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::subject::Subject;
use crate::Error;
use crate::experiment::scoring::Scoring;

/// The rows are dealt into this many parts, and each part's calibrator is fitted on the others.
const PARTS: usize = 5;
/// Larger data is sampled down to these, so that a diagnosis takes seconds whatever the data's size.
const MAX_ROWS: usize = 2_500;
const MAX_CELLS: usize = 100_000;
/// On fewer rows than this, a calibrator shows nothing. With `MAX_CELLS`, that sets a limit on the labels.
const MIN_ROWS: usize = 50;

/// Some test rows, with their probabilities and truth.
#[derive(Clone)]
struct Part {
    probabilities: Array2<f64>,
    truth: Array2<Option<bool>>,
}

/// Diagnoses each loss that has a point behind a baseline in `summary`, which holds this series's rows.
pub(super) fn diagnose(
    subject: &Subject,
    scorings: &[Scoring],
    probabilities: &[ArrayView2<'_, f64>],
    summary: &[SummaryRow],
    observer: &dyn Observer,
) -> Result<Vec<DiagnosisRow>, Error> {
    let is_behind = |scoring: &&Scoring| {
        let own = summary.iter().filter(|row| row.loss.loss == scoring.key.loss);
        count_behind(own.filter_map(|row| Some((&row.point, row.generalised_loss?))).collect()) > 0
    };
    let behind: Vec<&Scoring> = scorings.iter().filter(is_behind).collect();
    if behind.is_empty() {
        return Ok(Vec::new());
    }
    let Some(parts) = sample(subject, probabilities) else { return Ok(Vec::new()) };
    let (mut drawn, mut random) = (parts.clone(), Random::new(subject.series.seed, &["diagnosis", "labels"]));
    for Part { probabilities, truth } in &mut drawn {
        // A missing label stays missing.
        for (label, p) in truth.iter_mut().zip(probabilities) {
            *label = label.and(Some(random.chance(*p)));
        }
    }
    let platt = cross_fit(&parts, Method::Platt)?;
    let mut joint = Vec::new();

    let mut rows = Vec::new();
    for scoring in behind {
        observer.check_cancelled()?;
        let mut row = DiagnosisRow {
            setting: subject.setting.clone(),
            loss: scoring.key.loss.clone(),
            rows: parts.iter().map(|part| part.truth.nrows()).sum(),
            points: scoring.points.iter().filter(|it| it.key.rule.has_costs()).count(),
            behind: rescore(scoring, &parts, &[])?,
            recalibrated: rescore(scoring, &parts, &platt)?,
            joint: None,
            control: rescore(scoring, &drawn, &[])?,
            repeated_sets: Some(repeated_sets(&parts)),
        };

        // The joint calibrator takes by far the longest, and Hamming loss needs only each label's own probability.
        let can_be_joint = (2..=LabelDistribution::LABEL_LIMIT).contains(&subject.series.data.labels.count());
        if row.recalibrated > row.control && !scoring.loss.is_hamming() && can_be_joint {
            if joint.is_empty() {
                joint = cross_fit(&parts, Method::Joint)?;
            }
            row.joint = Some(rescore(scoring, &parts, &joint)?);
        }
        rows.push(row);
    }
    Ok(rows)
}

/// The number of the penalties' points whose generalised loss is over 1 % above the better of MLC's and ABS's.
fn count_behind(losses: Vec<(&PointKey, f64)>) -> usize {
    let of = |rule: RuleName| losses.iter().filter(move |(point, _)| point.rule == rule);
    let Some(&(_, mlc)) = of(RuleName::Mlc).next() else { return 0 };
    let abs: HashMap<u64, f64> =
        of(RuleName::Abs).map(|(point, loss)| (point.position().to_bits(), *loss)).collect();
    let is_behind = |(point, loss): &&(&PointKey, f64)| {
        let baseline = abs.get(&point.position().to_bits()).map_or(mlc, |abs| abs.min(mlc));
        // The last term is for sums that differ only in their order.
        point.rule.has_costs() && *loss > 1.01 * baseline + 1e-9
    };
    losses.iter().filter(is_behind).count()
}

/// The first repeat's test rows, or a sample of them, in parts. Nothing if there are too few.
fn sample(subject: &Subject, probabilities: &[ArrayView2<'_, f64>]) -> Option<Vec<Part>> {
    let (folds, truth) = (&subject.series.data.folds, subject.series.data.labels.values());
    // Each as its fold's position, and its own position in that fold.
    let mut places = Vec::new();
    for (position, fold) in folds.iter().enumerate().filter(|(_, fold)| fold.repeat == 0) {
        let known = (0..fold.test.len()).filter(|&at| truth.row(fold.test[at]).iter().any(Option::is_some));
        places.extend(known.map(|at| (position, at)));
    }
    let most = MAX_ROWS.min(MAX_CELLS / truth.ncols());
    if places.len() > most {
        Random::new(subject.series.seed, &["diagnosis", "rows"]).shuffle(&mut places);
        places.truncate(most);
        places.sort_unstable();
    }
    if places.len() < MIN_ROWS {
        return None;
    }

    // Whole folds make a part if there are enough, so that related rows stay together. Else runs of rows do.
    let by_fold: Vec<_> = places.chunk_by(|a, b| a.0 == b.0).collect();
    let mut dealt = vec![Vec::new(); PARTS];
    if by_fold.len() >= PARTS {
        for (number, fold) in by_fold.into_iter().enumerate() {
            dealt[number % PARTS].extend_from_slice(fold);
        }
    } else {
        for (number, &place) in places.iter().enumerate() {
            dealt[number * PARTS / places.len()].push(place);
        }
    }
    let part = |places: Vec<(usize, usize)>| {
        let shape = (places.len(), truth.ncols());
        let rows: Vec<usize> = places.iter().map(|&(fold, at)| folds[fold].test[at]).collect();
        let probability = |(row, label): (usize, usize)| probabilities[places[row].0][[places[row].1, label]];
        Part { probabilities: Array2::from_shape_fn(shape, probability), truth: truth.select(Axis(0), &rows) }
    };
    Some(dealt.into_iter().map(part).collect())
}

/// The share of the rows whose set of labels another row has too.
fn repeated_sets(parts: &[Part]) -> f64 {
    let mut counts: HashMap<Vec<Option<bool>>, usize> = HashMap::new();
    for row in parts.iter().flat_map(|part| part.truth.rows()) {
        *counts.entry(row.to_vec()).or_default() += 1;
    }
    let repeated: usize = counts.values().filter(|&&count| count > 1).sum();
    repeated as f64 / counts.values().sum::<usize>() as f64
}

/// For each part, a calibrator fitted on the other parts.
fn cross_fit(parts: &[Part], method: Method) -> Result<Vec<Calibrator>, Error> {
    let fit = |own: usize| {
        let others = || parts.iter().enumerate().filter(|&(at, _)| at != own).map(|(_, part)| part);
        let probabilities: Vec<_> = others().map(|part| part.probabilities.view()).collect();
        let truth: Vec<_> = others().map(|part| part.truth.view()).collect();
        let probabilities = ndarray::concatenate(Axis(0), &probabilities).expect("every part has all labels");
        let truth = ndarray::concatenate(Axis(0), &truth).expect("every part has all labels");
        let fit = CalibratorParams { method, groups: None, wants_account: false }.fit(
            probabilities.view(),
            truth.view(),
            &Silent,
        );
        Ok(fit?.calibrator)
    };
    (0..parts.len()).into_par_iter().map(fit).collect()
}

/// The number of points that are behind on these rows, with each part's calibrator if there are any.
fn rescore(scoring: &Scoring, parts: &[Part], calibrators: &[Calibrator]) -> Result<usize, Error> {
    let rules = &scoring.rules();
    let by_part = parts.par_iter().enumerate().map(|(at, part)| {
        let sweep =
            Sweep { rules, calibrator: calibrators.get(at).map(Calibrator::model), ..scoring.sweep() };
        sweep.run(part.probabilities.view(), part.truth.view(), &Silent)
    });
    let by_part = by_part.collect::<Result<Vec<_>, _>>()?;

    let rows: usize = parts.iter().map(|part| part.truth.nrows()).sum();
    let mut losses = Vec::new();
    for (at, point) in scoring.points.iter().enumerate() {
        let totals =
            by_part.iter().map(|swept| swept.scores[at].generalised_loss * swept.scores[at].rows as f64);
        losses.push((&point.key, totals.sum::<f64>() / rows as f64));
    }
    Ok(count_behind(losses))
}
