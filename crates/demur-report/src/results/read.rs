//! Reads the tables of one run's folder.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::Path;

use super::sheet::{Row, Sheet};
use super::{
    Bin, Calibration, CredalCurve, CredalPoint, Curves, Fold, Loss, Noise, Outcome, Point, Results, Rule,
    Run, Setting,
};
use crate::Error;

const REPEATED: &str = "an earlier row has the same setting, and results are never averaged";

impl Results {
    pub(super) fn read_folder(folder: &Path, name: String) -> Result<Self, Error> {
        if !["summary.csv", "credal.csv", "run.json"].iter().any(|file| folder.join(file).exists()) {
            let problem =
                if folder.is_dir() { "has no summary.csv, credal.csv or run.json" } else { "is a file" };
            return Err(Error::NotARun { folder: folder.to_owned(), problem: format!("this {problem}") });
        }
        let described = folder.join("run.json");
        let run = Run { name, ..if described.exists() { Run::read(&described)? } else { Run::default() } };
        let mut results = Self { runs: vec![run], ..Self::default() };

        type Reader = fn(&mut Results, &Row<'_>) -> Result<(), Error>;
        let tables: [(&str, Reader); 6] = [
            ("summary.csv", Self::add_summary),
            ("folds.csv", Self::add_fold),
            ("abstention-sizes.csv", Self::add_size),
            ("calibration.csv", Self::add_bin),
            ("credal.csv", Self::add_credal),
            ("credal-folds.csv", Self::add_credal_fold),
        ];
        for (file, add) in tables {
            let path = folder.join(file);
            if path.exists() {
                let sheet = Sheet::read(&path)?;
                sheet.rows().try_for_each(|row| add(&mut results, &row))?;
                results.remarks.extend(sheet.remark(&format!("{}/{file}", results.runs[0].name)));
            }
        }
        Ok(results)
    }

    /// The place of the row's outcome. Rows of one outcome mostly follow each other, so the search runs backwards.
    fn find_outcome(&self, row: &Row<'_>) -> Result<Option<usize>, Error> {
        let (setting, loss) = (setting(row)?, row.text("loss")?);
        Ok(self.outcomes.iter().rposition(|outcome| outcome.loss.name == loss && outcome.setting == setting))
    }

    fn add_summary(&mut self, row: &Row<'_>) -> Result<(), Error> {
        let name = row.text("loss")?.to_owned();
        let measure = row.optional_text("measure").unwrap_or(&name).to_owned();
        let loss = Loss { name, measure, zero_division: row.optional_number("zero_division")? };
        if self.outcomes.iter().any(|outcome| outcome.loss.name == loss.name && outcome.loss != loss) {
            return Err(row.error(format!("an earlier row means another loss by the name {:?}", loss.name)));
        }
        let Some((rule, point)) = point(row)? else { return Ok(()) };
        let at = match self.find_outcome(row)? {
            Some(at) => at,
            None => {
                let labels = row.whole("labels")? as f64;
                if labels == 0.0 {
                    return Err(row.error("`labels` is 0"));
                }
                let (setting, run) = (setting(row)?, &self.runs[0]);
                let (protocol, network) = (run.protocol(&setting.dataset), run.network(&setting.learner));
                let (mean, folds) = Default::default();
                self.outcomes.push(Outcome { setting, loss, labels, mean, folds, protocol, network });
                self.outcomes.len() - 1
            }
        };
        insert(&mut self.outcomes[at].mean, rule, point, row)
    }

    fn add_fold(&mut self, row: &Row<'_>) -> Result<(), Error> {
        let Some((rule, point)) = point(row)? else { return Ok(()) };
        let Some(at) = self.find_outcome(row)? else { return row.leave_out() };
        let (id, ratio) = fold(row)?;
        let fold =
            self.outcomes[at].folds.entry(id).or_insert_with(|| Fold { ratio, result: Curves::default() });
        insert(&mut fold.result, rule, point, row)
    }

    fn add_size(&mut self, row: &Row<'_>) -> Result<(), Error> {
        let rule @ (Rule::Sep | Rule::Par) = rule(row)? else { return Ok(()) };
        let Some(at) = self.find_outcome(row)? else { return row.leave_out() };
        let (cost, abstained, outcome) =
            (row.number("sep_cost")?, row.whole("abstained")?, &mut self.outcomes[at]);
        if abstained as f64 > outcome.labels {
            return Err(row.error(format!("`abstained` is {abstained}, of only {} labels", outcome.labels)));
        }
        let rows = row.whole("rows")? as f64;
        let point = outcome.mean.0[rule as usize].iter_mut().find(|point| point.at == cost);
        match point.filter(|_| rows > 0.0).and_then(|point| point.sizes.insert(abstained, rows)) {
            Some(_) => Err(row.error(REPEATED)),
            None => Ok(()),
        }
    }

    fn add_bin(&mut self, row: &Row<'_>) -> Result<(), Error> {
        let (setting, count) = (setting(row)?, row.whole("count")? as f64);
        if count == 0.0 {
            return Ok(());
        }
        let (mean_probability, positive_share) =
            (row.share("mean_probability")?, row.share("positive_share")?);
        let at = self.calibrations.iter().rposition(|other| other.setting == setting).unwrap_or_else(|| {
            self.calibrations.push(Calibration { setting, bins: vec![] });
            self.calibrations.len() - 1
        });
        let bin = Bin { count, mean_probability, positive_share };
        insert_by(&mut self.calibrations[at].bins, bin, |bin| bin.mean_probability, row)
    }

    fn find_credal(&self, row: &Row<'_>) -> Result<Option<usize>, Error> {
        let (setting, strategy) = (setting(row)?, row.text("strategy")?);
        Ok(self.credal.iter().rposition(|curve| curve.strategy == strategy && curve.setting == setting))
    }

    fn add_credal(&mut self, row: &Row<'_>) -> Result<(), Error> {
        let point = CredalPoint {
            s: row.number("s")?,
            incorrectness: row.share("incorrectness")?,
            completeness: row.share("completeness")?,
            minimax: row.share("minimax")?,
            minimax_rounded: row.share("minimax_rounded")?,
            precise: row.share("precise")?,
            folds: BTreeMap::new(),
        };
        if let Some(at) = self.find_credal(row)? {
            return insert_by(&mut self.credal[at].points, point, |point| point.s, row);
        }
        let strategy = row.text("strategy")?.to_owned();
        self.credal.push(CredalCurve { setting: setting(row)?, strategy, points: vec![point] });
        Ok(())
    }

    fn add_credal_fold(&mut self, row: &Row<'_>) -> Result<(), Error> {
        let scores = row.optional_share("minimax")?.zip(row.optional_share("precise")?);
        let Some(at) = self.find_credal(row)? else { return row.leave_out() };
        let Some((minimax, precise)) = scores else { return Ok(()) };
        let (s, (id, ratio)) = (row.number("s")?, fold(row)?);
        match self.credal[at].points.iter_mut().find(|point| point.s == s).map(|point| point.folds.entry(id))
        {
            Some(Entry::Occupied(_)) => return Err(row.error(REPEATED)),
            Some(Entry::Vacant(entry)) => drop(entry.insert(Fold { ratio, result: minimax - precise })),
            None => row.leave_out()?,
        }
        Ok(())
    }
}

fn setting(row: &Row<'_>) -> Result<Setting, Error> {
    let noise = Noise {
        kind: row.optional_text("noise").unwrap_or("none").to_owned(),
        rate: row.optional_share("rate")?.unwrap_or(0.0),
        beta: row.optional_share("beta")?,
    };
    let learner = if row.optional_text("strategy").is_some() {
        row.optional_text("learner").unwrap_or("credal")
    } else {
        row.text("learner")?
    };
    Ok(Setting { dataset: row.text("dataset")?.to_owned(), learner: learner.to_owned(), noise })
}

fn rule(row: &Row<'_>) -> Result<Rule, Error> {
    Ok(match row.text("rule")? {
        "sep" => Rule::Sep,
        "par" => Rule::Par,
        "abs" => Rule::Abs,
        "mlc" => Rule::Mlc,
        "cap" => Rule::Cap,
        "per-label" => Rule::PerLabel,
        other => {
            return Err(row.error(format!("`rule` is {other:?}, not sep, par, abs, mlc, cap or per-label")));
        }
    })
}

/// Nothing if the loss is empty, as for a fold whose test labels are all missing.
fn point(row: &Row<'_>) -> Result<Option<(Rule, Point)>, Error> {
    let Some(loss) = row.optional_number("generalised_loss")? else {
        return if row.has("generalised_loss") { Ok(None) } else { Err(row.absent("generalised_loss")) };
    };
    let rule = rule(row)?;
    let point = Point {
        at: match rule {
            Rule::Sep | Rule::Par | Rule::Abs => row.number("sep_cost")?,
            Rule::Cap => row.number("cap")?,
            Rule::Mlc | Rule::PerLabel => 0.0,
        },
        cost: row.optional_number("cost")?,
        loss,
        sd: row.optional_number("sd")?,
        decided_loss: row.optional_number("decided_loss")?,
        expected_loss: row.optional_number("expected_loss")?,
        abstention: row.share("abstention")?,
        rows_with_abstention: row.optional_share("rows_with_abstention")?,
        incorrectness: row.optional_share("incorrectness")?,
        completeness: row.optional_share("completeness")?,
        sizes: BTreeMap::new(),
    };
    Ok(Some((rule, point)))
}

/// The repeat and fold, and the ratio of test to training rows. Without training rows, nothing overlaps.
fn fold(row: &Row<'_>) -> Result<((u64, u64), f64), Error> {
    let (train, test) = (row.whole("train_rows")? as f64, row.whole("test_rows")? as f64);
    Ok(((row.whole("repeat")?, row.whole("fold")?), if train > 0.0 { test / train } else { 0.0 }))
}

fn insert(curves: &mut Curves, rule: Rule, point: Point, row: &Row<'_>) -> Result<(), Error> {
    insert_by(&mut curves.0[rule as usize], point, |point| point.at, row)
}

/// Inserts in order of the key, which must be new.
fn insert_by<T>(items: &mut Vec<T>, item: T, key: fn(&T) -> f64, row: &Row<'_>) -> Result<(), Error> {
    let at = items.binary_search_by(|other| key(other).total_cmp(&key(&item))).err();
    items.insert(at.ok_or_else(|| row.error(REPEATED))?, item);
    Ok(())
}
