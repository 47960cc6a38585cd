//! Reads the tables of one run's folder.

use std::collections::BTreeMap;
use std::path::Path;

use self::Refused::{Malformed, Orphan};
use super::model::{Bin, Calibration, CredalCurve, CredalPoint, Results};
use super::outcome::{Outcome, Point, Reviewer};
use super::run::Run;
use crate::Error;
use crate::statistics::Sample;
use crate::tables::*;
use crate::words::counted;

/// Why a row was not taken.
enum Refused {
    /// Its setting has no means. Users may cut a summary down, so this is no error.
    Orphan,
    Malformed(String),
}

type Added = Result<(), Refused>;

pub(super) fn read_folder(folder: &Path, name: String) -> Result<Results, Error> {
    if ![SummaryRow::FILE, CredalRow::FILE, RunRecord::FILE].iter().any(|file| folder.join(file).exists()) {
        let problem =
            if folder.is_dir() { "has no summary.csv, credal.csv or run.json" } else { "is a file" };
        return Err(Error::not_a_run(folder, format!("this {problem}")));
    }
    let described = folder.join(RunRecord::FILE);
    let record = if described.exists() { RunRecord::read(&described)? } else { RunRecord::default() };
    let mut results = Results { runs: vec![Run { name, record }], ..Results::default() };

    // Each table of means comes before the tables that add to it.
    results.read_table(folder, Results::add_summary)?;
    results.read_table(folder, Results::add_fold)?;
    results.read_table(folder, Results::add_size)?;
    results.read_table(folder, Results::add_diagnosis)?;
    results.read_table(folder, Results::add_bin)?;
    results.read_table(folder, Results::add_label_bin)?;
    results.read_table(folder, Results::add_metrics)?;
    results.read_table(folder, Results::add_credal)?;
    results.read_table(folder, Results::add_credal_fold)?;
    // Frontiers that come without this table charged for an opened row but left its mistakes in.
    if folder.join(EffortFoldRow::FILE).exists() {
        results.read_table(folder, Results::add_effort_fold)?;
        results.read_table(folder, Results::add_frontier_point)?;
        results.read_table(folder, Results::add_frontier_fold)?;
        results.read_table(folder, Results::add_risk_coverage)?;
    } else if !results.outcomes.is_empty() && !results.runs[0].record.demur.is_empty() {
        results.remarks.push(format!(
            "The run {} has no {}, so its penalties are not compared. Running its config again makes that table, \
             and trains nothing that is in its store.",
            results.runs[0].name,
            EffortFoldRow::FILE
        ));
    }
    results.read_table(folder, Results::add_bootstrap)?;
    Ok(results)
}

impl Results {
    fn read_table<T: Table>(&mut self, folder: &Path, add: fn(&mut Self, T) -> Added) -> Result<(), Error> {
        let (path, mut orphans) = (folder.join(T::FILE), Vec::new());
        if path.exists() {
            read_each(&path, |cells, row| {
                match add(self, cells) {
                    Ok(()) => {}
                    Err(Orphan) => orphans.push(row.number),
                    Err(Malformed(problem)) => return Err(row.error(problem)),
                }
                Ok(())
            })?;
        }
        if let Some(first) = orphans.first() {
            let (run, file, rows) = (&self.runs[0].name, T::FILE, counted(orphans.len(), "row"));
            self.remarks.push(format!(
                "{run}/{file} has {rows} whose setting is not among the run's means, first row {first}. The report \
                 leaves out such rows."
            ));
        }
        Ok(())
    }

    /// Rows of one outcome mostly follow each other, so the search runs backwards.
    fn outcome(&mut self, setting: &SettingKey, loss: &str) -> Result<&mut Outcome, Refused> {
        self.outcomes.iter_mut().rfind(|it| it.loss.loss == loss && it.setting == *setting).ok_or(Orphan)
    }

    fn point(&mut self, setting: &SettingKey, loss: &str, key: &PointKey) -> Result<&mut Point, Refused> {
        let points = self.outcome(setting, loss)?.points.get_mut(&key.rule).ok_or(Orphan)?;
        let at = points.binary_search_by(|point| point.at.total_cmp(&key.position()));
        Ok(&mut points[at.map_err(|_| Orphan)?])
    }

    fn add_rule(&mut self, rule: RuleName) {
        if matches!(rule, RuleName::Other(_)) && !self.others.contains(&rule) {
            self.others.push(rule);
        }
    }

    fn add_summary(&mut self, row: SummaryRow) -> Added {
        let SummaryRow { setting, loss, point: key, sd, scores, .. } = row;
        let (Some(mean), Some(abstention)) = (row.generalised_loss, scores.abstention) else { return Ok(()) };
        if self.outcome(&setting, &loss.loss).is_err() {
            if loss.labels.unwrap_or(0) == 0 {
                return Err(Malformed("`labels` must be the number of labels".to_owned()));
            }
            self.outcomes.push(self.runs[0].outcome(setting.clone(), loss.clone()));
        }
        if self.outcomes.iter().any(|other| other.loss.loss == loss.loss && !other.loss.is_same(&loss)) {
            return Err(Malformed(format!("an earlier row means another loss by the name {:?}", loss.loss)));
        }
        self.add_rule(key.rule);
        let [mean, abstention] = [mean, abstention].map(Sample::with_mean);
        let point = Point { at: key.position(), loss: mean, sd, abstention, scores, sizes: BTreeMap::new() };
        insert(self.outcome(&setting, &loss.loss)?.points.entry(key.rule).or_default(), point, |it| it.at)
    }

    fn add_fold(&mut self, row: FoldRow) -> Added {
        // A fold whose test labels are all missing has no loss.
        let (Some(loss), Some(abstention)) = (row.generalised_loss, row.scores.abstention) else {
            return Ok(());
        };
        let point = self.point(&row.setting, &row.loss.loss, &row.point)?;
        once(point.loss.add_fold(row.fold, loss) && point.abstention.add_fold(row.fold, abstention))
    }

    fn add_size(&mut self, row: SizeRow) -> Added {
        let (RuleName::Penalty(_), 1..) = (row.point.rule, row.rows) else { return Ok(()) };
        let labels = self.outcome(&row.setting, &row.loss)?.loss.labels.unwrap_or(0);
        if row.abstained > labels {
            return Err(Malformed(format!("`abstained` is {}, of only {labels} labels", row.abstained)));
        }
        let sizes = &mut self.point(&row.setting, &row.loss, &row.point)?.sizes;
        once(sizes.insert(row.abstained, row.rows as f64).is_none())
    }

    fn add_effort_fold(&mut self, row: EffortFoldRow) -> Added {
        self.add_rule(row.rule);
        let reviewer = Reviewer::Asked(row.row_effort);
        add_area(self.outcome(&row.setting, &row.loss)?, (row.rule, reviewer), row.fold, row.area)
    }

    fn add_frontier_fold(&mut self, row: FrontierFoldRow) -> Added {
        let area = row.reviewed_loss.filter(|_| row.axis == ReviewAxis::Rows);
        add_area(self.outcome(&row.setting, &row.loss)?, (row.rule, Reviewer::WholeRows), row.fold, area)
    }

    fn add_frontier_point(&mut self, row: FrontierRow) -> Added {
        let frontiers = &mut self.outcome(&row.setting, &row.loss)?.frontiers;
        insert(frontiers.entry((row.rule, row.axis)).or_default(), row, |it| it.share)
    }

    fn add_risk_coverage(&mut self, row: RiskCoverageRow) -> Added {
        let rows = &mut self.outcome(&row.setting, &row.loss)?.risk_coverage;
        once(rows.iter().all(|other| (other.rule, other.axis) != (row.rule, row.axis)))?;
        rows.push(row);
        Ok(())
    }

    fn add_bootstrap(&mut self, row: BootstrapRow) -> Added {
        let sample = if row.statistic == Statistic::GeneralisedLoss {
            &mut self.point(&row.setting, &row.loss, &row.point)?.loss
        } else {
            let key = (row.point.rule, row.row_effort.map_or(Reviewer::WholeRows, Reviewer::Asked));
            let mut areas = self.outcome(&row.setting, &row.loss)?.areas.iter_mut();
            &mut areas.find(|it| (it.0, it.1) == key).ok_or(Orphan)?.2
        };
        once(std::mem::replace(&mut sample.bootstrap, row.samples.0).is_empty())
    }

    fn add_diagnosis(&mut self, row: DiagnosisRow) -> Added {
        once(self.outcome(&row.setting, &row.loss)?.diagnosis.replace(row).is_none())
    }

    fn add_metrics(&mut self, row: MetricsRow) -> Added {
        self.settings().find(|other| **other == row.setting).ok_or(Orphan)?;
        once(self.metrics.iter().all(|other| other.setting != row.setting))?;
        self.metrics.push(row);
        Ok(())
    }

    fn calibration(&mut self, setting: &SettingKey) -> Result<&mut Calibration, Refused> {
        self.calibrations.iter_mut().rfind(|other| other.setting == *setting).ok_or(Orphan)
    }

    fn add_bin(&mut self, row: CalibrationRow) -> Added {
        let shares = row.mean_probability.zip(row.positive_share).filter(|_| row.count > 0);
        let Some((mean_probability, positive_share)) = shares else { return Ok(()) };
        if self.calibration(&row.setting).is_err() {
            let setting = row.setting.clone();
            self.calibrations.push(Calibration { setting, bins: Vec::new(), labels: BTreeMap::new() });
        }
        let bin = Bin { count: row.count as f64, mean_probability, positive_share };
        insert(&mut self.calibration(&row.setting)?.bins, bin, |bin| bin.mean_probability)
    }

    fn add_label_bin(&mut self, row: LabelCalibrationRow) -> Added {
        let LabelCalibrationRow { setting, label, count, mean_probability, positive_share, .. } = row;
        let bin = Bin { count: count as f64, mean_probability, positive_share };
        let bins = self.calibration(&setting)?.labels.entry(label);
        if count == 0 { Ok(()) } else { insert(bins.or_default(), bin, |bin| bin.mean_probability) }
    }

    fn credal_curve(&mut self, setting: &SettingKey, strategy: &str) -> Result<&mut CredalCurve, Refused> {
        self.credal.iter_mut().rfind(|it| it.strategy == strategy && it.setting == *setting).ok_or(Orphan)
    }

    fn add_credal(&mut self, CredalRow { setting, strategy, s, scores, .. }: CredalRow) -> Added {
        // Parsing has made sure of all five scores.
        let point = CredalPoint {
            s,
            incorrectness: scores.incorrectness.unwrap_or_default(),
            completeness: scores.completeness.unwrap_or_default(),
            minimax: scores.minimax.unwrap_or_default(),
            minimax_rounded: scores.minimax_rounded.unwrap_or_default(),
            precise: scores.precise.unwrap_or_default(),
            minimax_less_precise: Sample::default(),
        };
        if let Ok(curve) = self.credal_curve(&setting, &strategy) {
            return insert(&mut curve.points, point, |point| point.s);
        }
        self.credal.push(CredalCurve { setting, strategy, points: vec![point] });
        Ok(())
    }

    fn add_credal_fold(&mut self, row: CredalFoldRow) -> Added {
        let (Some(minimax), Some(precise)) = (row.scores.minimax, row.scores.precise) else { return Ok(()) };
        let mut points = self.credal_curve(&row.setting, &row.strategy)?.points.iter_mut();
        let point = points.find(|point| point.s == row.s).ok_or(Orphan)?;
        once(point.minimax_less_precise.add_fold(row.fold, minimax - precise))
    }
}

fn add_area(outcome: &mut Outcome, key: (RuleName, Reviewer), fold: FoldKey, area: Option<f64>) -> Added {
    let Some(area) = area else { return Ok(()) };
    let sample = match outcome.areas.iter_mut().rfind(|it| (it.0, it.1) == key) {
        Some((.., sample)) => sample,
        None => &mut outcome.areas.push_mut((key.0, key.1, Sample::default())).2,
    };
    once(sample.add_fold(fold, area))
}

fn once(is_new: bool) -> Added {
    let problem = "an earlier row has the same setting, and results are never averaged";
    if is_new { Ok(()) } else { Err(Malformed(problem.to_owned())) }
}

/// Inserts in order of the key, which must be new.
fn insert<T>(items: &mut Vec<T>, item: T, key: fn(&T) -> f64) -> Added {
    let free = items.binary_search_by(|other| key(other).total_cmp(&key(&item))).err();
    once(free.map(|at| items.insert(at, item)).is_some())
}
