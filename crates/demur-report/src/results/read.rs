//! Reads the tables of one run's folder.

use std::collections::BTreeMap;
use std::path::Path;

use crate::tables::{
    CalibrationRow, CredalFoldRow, CredalRow, DiagnosisRow, FoldRow, FrontierFoldRow, FrontierRow,
    LabelCalibrationRow, MetricsRow, Row, RuleScores, RunRecord, SizeRow, SummaryRow, Table,
};

use super::{
    Bin, Calibration, CredalCurve, CredalPoint, Curves, Fold, FoldFrontier, Frontier, FrontierPoint, Loss,
    Measured, Outcome, Point, Results, Rule, Run, Setting,
};
use crate::Error;
use crate::words::count;

const REPEATED: &str = "an earlier row has the same setting, and results are never averaged";

/// What became of a row.
#[derive(PartialEq)]
enum Taken {
    Yes,
    /// Its setting has no means. Users may cut a summary down, so this is no error.
    Orphan,
}

type Added = Result<Taken, Error>;

impl Results {
    pub(super) fn read_folder(folder: &Path, name: String) -> Result<Self, Error> {
        if ![SummaryRow::FILE, CredalRow::FILE, RunRecord::FILE].iter().any(|file| folder.join(file).exists())
        {
            let problem =
                if folder.is_dir() { "has no summary.csv, credal.csv or run.json" } else { "is a file" };
            return Err(Error::NotARun { folder: folder.to_owned(), problem: format!("this {problem}") });
        }
        let described = folder.join(RunRecord::FILE);
        let record = if described.exists() { RunRecord::read(&described)? } else { RunRecord::default() };
        let mut results = Self { runs: vec![Run { name, record }], ..Self::default() };

        // Each table of means comes before the tables that add to it.
        results.read_table(folder, Self::add_summary)?;
        results.read_table(folder, Self::add_fold)?;
        results.read_table(folder, Self::add_size)?;
        results.read_table(folder, Self::add_frontier_point)?;
        results.read_table(folder, Self::add_frontier_fold)?;
        results.read_table(folder, Self::add_diagnosis)?;
        results.read_table(folder, Self::add_bin)?;
        results.read_table(folder, Self::add_label_bin)?;
        results.read_table(folder, Self::add_metrics)?;
        results.read_table(folder, Self::add_credal)?;
        results.read_table(folder, Self::add_credal_fold)?;
        Ok(results)
    }

    fn read_table<T: Table>(
        &mut self,
        folder: &Path,
        add: fn(&mut Self, T, &Row<'_>) -> Added,
    ) -> Result<(), Error> {
        let path = folder.join(T::FILE);
        if !path.exists() {
            return Ok(());
        }
        let mut orphans = Vec::new();
        crate::tables::read_each(&path, |cells, row| {
            if add(self, cells, row)? == Taken::Orphan {
                orphans.push(row.number());
            }
            Ok(())
        })?;
        if let Some(first) = orphans.first() {
            self.remarks.push(format!(
                "{}/{} has {} whose setting is not among the run's means, first row {first}. The report leaves out \
                 such rows.",
                self.runs[0].name,
                T::FILE,
                count(orphans.len(), "row"),
            ));
        }
        Ok(())
    }

    /// Rows of one outcome mostly follow each other, so the search runs backwards.
    fn find_outcome(&mut self, setting: &Setting, loss: &str) -> Option<&mut Outcome> {
        self.outcomes.iter_mut().rfind(|outcome| outcome.loss.name == loss && outcome.setting == *setting)
    }

    fn add_summary(&mut self, cells: SummaryRow, row: &Row<'_>) -> Added {
        let key = cells.loss;
        let loss = Loss {
            name: key.loss,
            measure: key.measure,
            zero_division: key.zero_division,
            open_cost: key.open_cost,
        };
        if self.outcomes.iter().any(|outcome| outcome.loss.name == loss.name && outcome.loss != loss) {
            return Err(row.error(format!("an earlier row means another loss by the name {:?}", loss.name)));
        }
        let Some(mut point) = point(&cells.point, cells.generalised_loss, &cells.scores) else {
            return Ok(Taken::Yes);
        };
        point.sd = cells.sd;
        let setting = Setting::from(cells.setting);
        if let Some(outcome) = self.find_outcome(&setting, &loss.name) {
            return insert(&mut outcome.mean, cells.point.rule, point, row);
        }

        let labels = row.need("labels", key.labels)?;
        if labels == 0 {
            return Err(row.error("`labels` is 0"));
        }
        let run = &self.runs[0];
        let mut outcome = Outcome {
            protocol: run.protocol(&setting.dataset),
            network: run.network(&setting.learner),
            is_prior: run.is_prior(&setting.learner),
            is_calibrated: run.is_calibrated(&setting.learner),
            frontiers: Vec::new(),
            diagnosis: None,
            setting,
            loss,
            labels: labels as f64,
            mean: Curves::default(),
            folds: BTreeMap::new(),
        };
        outcome.mean.of_mut(cells.point.rule).push(point);
        self.outcomes.push(outcome);
        Ok(Taken::Yes)
    }

    fn add_fold(&mut self, cells: FoldRow, row: &Row<'_>) -> Added {
        let Some(point) = point(&cells.point, cells.generalised_loss, &cells.scores) else {
            return Ok(Taken::Yes);
        };
        let Some(outcome) = self.find_outcome(&cells.setting.into(), &cells.loss.loss) else {
            return Ok(Taken::Orphan);
        };
        let fold =
            outcome.folds.entry(fold_id(cells.fold)).or_insert_with(|| fold(cells.fold, Curves::default()));
        insert(&mut fold.result, cells.point.rule, point, row)
    }

    fn add_size(&mut self, cells: SizeRow, row: &Row<'_>) -> Added {
        let rule @ Rule::Penalty(_) = cells.point.rule else { return Ok(Taken::Yes) };
        let Some(outcome) = self.find_outcome(&cells.setting.into(), &cells.loss) else {
            return Ok(Taken::Orphan);
        };
        if cells.abstained as f64 > outcome.labels {
            let (abstained, labels) = (cells.abstained, outcome.labels);
            return Err(row.error(format!("`abstained` is {abstained}, of only {labels} labels")));
        }
        let points = outcome.mean.of_mut(rule);
        if let Ok(at) = points.binary_search_by(|point| point.at.total_cmp(&cells.point.position()))
            && cells.rows > 0
            && points[at].sizes.insert(cells.abstained, cells.rows as f64).is_some()
        {
            return Err(row.error(REPEATED));
        }
        Ok(Taken::Yes)
    }

    fn add_frontier_point(&mut self, cells: FrontierRow, row: &Row<'_>) -> Added {
        let Some(loss) = cells.decided_loss else { return Ok(Taken::Yes) };
        let Some(outcome) = self.find_outcome(&cells.setting.into(), &cells.loss) else {
            return Ok(Taken::Orphan);
        };
        let point = FrontierPoint {
            share: cells.share,
            loss,
            abstention: cells.abstention,
            rows_with_abstention: cells.rows_with_abstention,
        };
        let (rule, axis) = (cells.rule, cells.axis);
        if let Some(frontier) = outcome.frontiers.iter_mut().find(|it| it.rule == rule && it.axis == axis) {
            return insert_by(&mut frontier.points, point, |point| point.share, row);
        }
        outcome.frontiers.push(Frontier { rule, axis, points: vec![point], folds: BTreeMap::new() });
        Ok(Taken::Yes)
    }

    fn add_frontier_fold(&mut self, cells: FrontierFoldRow, row: &Row<'_>) -> Added {
        let Some(area) = cells.area else { return Ok(Taken::Yes) };
        let outcome = self.find_outcome(&cells.setting.into(), &cells.loss);
        let mut frontiers = outcome.into_iter().flat_map(|outcome| &mut outcome.frontiers);
        let Some(frontier) = frontiers.find(|it| it.rule == cells.rule && it.axis == cells.axis) else {
            return Ok(Taken::Orphan);
        };
        let own = fold(cells.fold, FoldFrontier { area, curve: cells.at });
        match frontier.folds.insert(fold_id(cells.fold), own) {
            Some(_) => Err(row.error(REPEATED)),
            None => Ok(Taken::Yes),
        }
    }

    fn add_diagnosis(&mut self, cells: DiagnosisRow, row: &Row<'_>) -> Added {
        let Some(outcome) = self.find_outcome(&cells.setting.clone().into(), &cells.loss) else {
            return Ok(Taken::Orphan);
        };
        match outcome.diagnosis.replace(cells) {
            Some(_) => Err(row.error(REPEATED)),
            None => Ok(Taken::Yes),
        }
    }

    fn add_metrics(&mut self, cells: MetricsRow, row: &Row<'_>) -> Added {
        let setting = Setting::from(cells.setting);
        if !self.settings().any(|other| *other == setting) {
            return Ok(Taken::Orphan);
        }
        if self.measured.iter().any(|other| other.setting == setting) {
            return Err(row.error(REPEATED));
        }
        self.measured.push(Measured {
            setting,
            metrics: cells.metrics,
            prior_brier_score: cells.prior_brier_score,
        });
        Ok(Taken::Yes)
    }

    fn add_label_bin(&mut self, cells: LabelCalibrationRow, row: &Row<'_>) -> Added {
        let setting = Setting::from(cells.setting);
        let Some(calibration) = self.calibrations.iter_mut().rfind(|other| other.setting == setting) else {
            return Ok(Taken::Orphan);
        };
        if cells.count == 0 {
            return Ok(Taken::Yes);
        }
        let (mean_probability, positive_share) = (cells.mean_probability, cells.positive_share);
        let bin = Bin { count: cells.count as f64, mean_probability, positive_share };
        insert_by(calibration.labels.entry(cells.label).or_default(), bin, |bin| bin.mean_probability, row)
    }

    fn add_bin(&mut self, cells: CalibrationRow, row: &Row<'_>) -> Added {
        let (1.., Some(mean_probability), Some(positive_share)) =
            (cells.count, cells.mean_probability, cells.positive_share)
        else {
            return Ok(Taken::Yes);
        };
        let bin = Bin { count: cells.count as f64, mean_probability, positive_share };
        let setting = Setting::from(cells.setting);
        if let Some(calibration) = self.calibrations.iter_mut().rfind(|other| other.setting == setting) {
            return insert_by(&mut calibration.bins, bin, |bin| bin.mean_probability, row);
        }
        self.calibrations.push(Calibration { setting, bins: vec![bin], labels: BTreeMap::new() });
        Ok(Taken::Yes)
    }

    fn find_credal(&mut self, setting: &Setting, strategy: &str) -> Option<&mut CredalCurve> {
        self.credal.iter_mut().rfind(|curve| curve.strategy == strategy && curve.setting == *setting)
    }

    fn add_credal(&mut self, cells: CredalRow, row: &Row<'_>) -> Added {
        // Parsing has made sure of all five scores.
        let scores = cells.scores;
        let point = CredalPoint {
            s: cells.s,
            incorrectness: scores.incorrectness.unwrap_or_default(),
            completeness: scores.completeness.unwrap_or_default(),
            minimax: scores.minimax.unwrap_or_default(),
            minimax_rounded: scores.minimax_rounded.unwrap_or_default(),
            precise: scores.precise.unwrap_or_default(),
            rows_with_abstention: scores.rows_with_abstention,
            folds: BTreeMap::new(),
        };
        let setting = Setting::from(cells.setting);
        if let Some(curve) = self.find_credal(&setting, &cells.strategy) {
            return insert_by(&mut curve.points, point, |point| point.s, row);
        }
        self.credal.push(CredalCurve { setting, strategy: cells.strategy, points: vec![point] });
        Ok(Taken::Yes)
    }

    fn add_credal_fold(&mut self, cells: CredalFoldRow, row: &Row<'_>) -> Added {
        let Some(curve) = self.find_credal(&cells.setting.into(), &cells.strategy) else {
            return Ok(Taken::Orphan);
        };
        let (Some(minimax), Some(precise)) = (cells.scores.minimax, cells.scores.precise) else {
            return Ok(Taken::Yes);
        };
        let Some(point) = curve.points.iter_mut().find(|point| point.s == cells.s) else {
            return Ok(Taken::Orphan);
        };
        match point.folds.insert(fold_id(cells.fold), fold(cells.fold, minimax - precise)) {
            Some(_) => Err(row.error(REPEATED)),
            None => Ok(Taken::Yes),
        }
    }
}

/// Nothing if the loss is empty, as for a fold whose test labels are all missing.
fn point(key: &crate::tables::PointKey, loss: Option<f64>, scores: &RuleScores) -> Option<Point> {
    Some(Point {
        at: key.position(),
        cost: key.cost,
        loss: loss?,
        sd: None,
        decided_loss: scores.decided_loss,
        decided_loss_where_decided: scores.decided_loss_where_decided,
        expected_loss: scores.expected_loss,
        abstention: scores.abstention?,
        rows_with_abstention: scores.rows_with_abstention,
        incorrectness: scores.incorrectness,
        completeness: scores.completeness,
        sizes: BTreeMap::new(),
    })
}

fn fold_id(fold: crate::tables::FoldKey) -> (usize, usize) {
    (fold.repeat, fold.fold)
}

fn fold<T>(fold: crate::tables::FoldKey, result: T) -> Fold<T> {
    // Without training rows, nothing overlaps.
    let ratio = if fold.train_rows > 0 { fold.test_rows as f64 / fold.train_rows as f64 } else { 0.0 };
    Fold { ratio, result }
}

fn insert(curves: &mut Curves, rule: Rule, point: Point, row: &Row<'_>) -> Added {
    insert_by(curves.of_mut(rule), point, |point| point.at, row)
}

/// Inserts in order of the key, which must be new.
fn insert_by<T>(items: &mut Vec<T>, item: T, key: fn(&T) -> f64, row: &Row<'_>) -> Added {
    match items.binary_search_by(|other| key(other).total_cmp(&key(&item))) {
        Ok(_) => Err(row.error(REPEATED)),
        Err(at) => {
            items.insert(at, item);
            Ok(Taken::Yes)
        }
    }
}
